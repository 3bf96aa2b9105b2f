"""Splits a match at quotation marks and paragraphs, and classifies each fragment's usage."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from plagls.analysis.language_detection import get_multilingual_stop_set
from plagls.attribution.citation_scope import CitationScope, CitationTest, ScopedCitation
from plagls.attribution.match_context import NO_INDEX, MatchContext
from plagls.attribution.patchwriting import find_patchwriting
from plagls.core.findings import FindingCode
from plagls.core.spans import Span

_MIN_QUOTATION_WORDS = 4  # fewer are a term in scare quotes, not a separate fragment
_MIN_UNQUOTED_SHARED_WORDS = 4  # next to a quotation; fewer are shared by chance
_MIN_UNQUOTED_CONTENT_WORDS = 2  # of those shared words, excluding stop words
_MIN_SHARED_LEAD_IN_WORDS = 8  # next to a quotation that the source also quotes
_MIN_FRAGMENT_WORDS = 8  # a shorter unquoted fragment is filler, unless it is the whole match
# A reworded fragment counts as copied if it has one long run, or if its medium runs add up to a
# long run and to most of the fragment.
_MIN_LONG_RUN_WORDS = 12
_MIN_MEDIUM_RUN_WORDS = 6

_QUOTATION_MARK = re.compile(r"[\"“”„«»「」‘]|(?<!\w)'|['’](?!\w)|``")
_MAX_MARK_DISTANCE_CHARS = 3  # between a quotation mark and the first or last quoted word


class UsageKind(Enum):
    QUOTED = auto()
    COPIED = auto()  # the source's words, outside quotation marks
    REWORDED = auto()
    PATCHWRITTEN = auto()  # cited, with the source's sentence structure and most of its words
    FILLER = auto()  # a lead-in, a citation, or a few words that are shared by chance
    REFERENCE_LIST = auto()


class MatchFragment(NamedTuple):
    start_token: int  # a half-open range of MatchContext.tokens
    end_token: int
    usage: UsageKind
    word_count: float
    citations: tuple[ScopedCitation, ...] = ()
    kept_fraction: float = 0  # of the words, if the usage is PATCHWRITTEN


def split_match(context: MatchContext, leads_to_source: CitationTest | None) -> list[MatchFragment]:
    """Return consecutive fragments that cover the match, with their usage and citations."""
    fragments = _split_by_layout(context)
    usages = [
        _classify_usage(
            context,
            fragment,
            neighbors=fragments[max(0, index - 1) : index + 2],
            is_whole_match=len(fragments) == 1,
        )
        for index, fragment in enumerate(fragments)
    ]
    if all(usage is UsageKind.FILLER for usage in usages):
        usage = UsageKind.COPIED if context.match.code is FindingCode.COPIED else UsageKind.REWORDED
        fragments = [MatchFragment(fragments[0].start_token, fragments[-1].end_token, usage, 1)]
        usages = [usage]
    scope = CitationScope(context, leads_to_source)
    has_copied_fragment = UsageKind.COPIED in usages
    classified_fragments: list[MatchFragment] = []
    for fragment, usage in zip(fragments, usages, strict=True):
        citations = []
        if usage not in (UsageKind.FILLER, UsageKind.REFERENCE_LIST):
            citations = scope.find_covering_citations(
                fragment.start_token,
                fragment.end_token,
                is_quoted=usage is UsageKind.QUOTED,
                is_reworded=usage is UsageKind.REWORDED,
            )
        # Marks and citations that were copied with the text around them are not attribution.
        own_citations = [citation for citation in citations if not citation.is_copied]
        if (
            usage is UsageKind.QUOTED
            and has_copied_fragment
            and not own_citations
            and is_quoted_in_source(context, fragment)
        ):
            usage = UsageKind.COPIED
        if usage is UsageKind.COPIED:
            citations = own_citations
        fragment = fragment._replace(usage=usage, citations=tuple(citations))
        if usage is UsageKind.REWORDED and citations:
            classified_fragments += _split_patchwriting(context, fragment)
        else:
            classified_fragments.append(fragment)
    return classified_fragments


def _split_patchwriting(context: MatchContext, fragment: MatchFragment) -> Iterator[MatchFragment]:
    """Yield `fragment`, with each sentence that keeps the source's structure as one of its own."""

    def create_part(start: int, end: int, kept_fraction: float = 0) -> MatchFragment:
        word_count = float(context.word_weights[start:end].sum())
        usage = UsageKind.REWORDED if word_count >= _MIN_FRAGMENT_WORDS else UsageKind.FILLER
        usage = UsageKind.PATCHWRITTEN if kept_fraction else usage
        return MatchFragment(start, end, usage, word_count, fragment.citations, kept_fraction)

    offset = fragment.start_token
    for start, end, kept_fraction in find_patchwriting(context, offset, fragment.end_token):
        if offset < start:
            yield create_part(offset, start)
        yield create_part(start, end, kept_fraction)
        offset = end
    if offset == fragment.start_token:
        yield fragment
    elif offset < fragment.end_token:
        yield create_part(offset, fragment.end_token)


def _split_by_layout(context: MatchContext) -> list[MatchFragment]:
    """Return a fragment for each quotation, reference list, and paragraph between them.

    The paragraphs have the provisional usage REWORDED.
    """
    match_range = context.match_range
    weights = context.word_weights[match_range]
    quotation_indices = context.quotation_indices[match_range]
    is_in_reference_list = context.is_in_reference_list[match_range]
    quotation_word_counts = np.bincount(quotation_indices + 1, weights)
    min_word_count = min(_MIN_QUOTATION_WORDS, weights.sum() / 2)
    is_quoted = (quotation_indices != NO_INDEX) & (
        quotation_word_counts[quotation_indices + 1] >= min_word_count
    )
    # Labels are -1 in a reference list, below -1 in a quotation, and otherwise paragraph numbers.
    labels = np.where(is_quoted, -2 - quotation_indices, context.paragraph_numbers[match_range])
    labels[is_in_reference_list] = -1
    boundaries = [0, *(np.flatnonzero(np.diff(labels)) + 1).tolist(), len(labels)]
    fragments = []
    for start, end in pairwise(boundaries):
        if is_in_reference_list[start]:
            usage = UsageKind.REFERENCE_LIST
        else:
            usage = UsageKind.QUOTED if is_quoted[start] else UsageKind.REWORDED
        word_count = float(weights[start:end].sum())
        fragments.append(
            MatchFragment(match_range.start + start, match_range.start + end, usage, word_count)
        )
    return fragments


def _classify_usage(
    context: MatchContext,
    fragment: MatchFragment,
    neighbors: list[MatchFragment],
    is_whole_match: bool,
) -> UsageKind:
    """Return the usage of `fragment`. `neighbors` are the adjacent fragments, and itself."""
    if fragment.usage is not UsageKind.REWORDED:
        return fragment.usage
    code = context.match.code
    quotations = [neighbor for neighbor in neighbors if neighbor.usage is UsageKind.QUOTED]
    is_long_enough = fragment.word_count >= _MIN_FRAGMENT_WORDS or is_whole_match
    if code is FindingCode.COPIED and not quotations:
        return UsageKind.COPIED if is_long_enough else UsageKind.FILLER
    if code is not FindingCode.TRANSLATED and _has_source_wording(context, fragment, quotations):
        return UsageKind.COPIED
    return UsageKind.REWORDED if is_long_enough else UsageKind.FILLER


def _has_source_wording(
    context: MatchContext, fragment: MatchFragment, adjacent_quotations: list[MatchFragment]
) -> bool:
    """Return whether the exact runs in `fragment` are long enough for it to count as copied."""
    token_range = slice(fragment.start_token, fragment.end_token)
    run_indices = context.run_indices[token_range]
    weights = context.word_weights[token_range]
    is_shared = (run_indices != NO_INDEX) & (context.quotation_indices[token_range] == NO_INDEX)
    if not is_shared.any():
        return False
    shared_run_indices = run_indices[is_shared]
    run_lengths = np.bincount(shared_run_indices - shared_run_indices.min(), weights[is_shared])
    medium_run_word_count = run_lengths[run_lengths >= _MIN_MEDIUM_RUN_WORDS].sum()
    if run_lengths.max() >= _MIN_LONG_RUN_WORDS or (
        medium_run_word_count >= _MIN_LONG_RUN_WORDS
        and 2 * medium_run_word_count > fragment.word_count
    ):
        return True
    if not adjacent_quotations:
        return False
    # The thresholds are lower where the copied text continues past a quotation mark.
    if 2 * run_lengths.sum() <= fragment.word_count:
        adjacent_run_indices = [
            _get_adjacent_run_index(context, fragment, quotation)
            for quotation in adjacent_quotations
        ]
        is_shared &= np.isin(run_indices, adjacent_run_indices)
    is_stop_word = get_multilingual_stop_set().contains(context.tokens.hashes[token_range])
    shared_word_count = weights[is_shared].sum()
    if (
        shared_word_count < _MIN_UNQUOTED_SHARED_WORDS
        or weights[is_shared & ~is_stop_word].sum() < _MIN_UNQUOTED_CONTENT_WORDS
    ):
        return False
    return shared_word_count >= _MIN_SHARED_LEAD_IN_WORDS or not all(
        is_quoted_in_source(context, quotation) for quotation in adjacent_quotations
    )


def _get_adjacent_run_index(
    context: MatchContext, fragment: MatchFragment, quotation: MatchFragment
) -> int:
    """Return the run index of the word of `fragment` that is nearest to `quotation`."""
    weights = context.word_weights[fragment.start_token : fragment.end_token]
    token_indices = fragment.start_token + np.flatnonzero(weights)
    if not token_indices.size:
        return NO_INDEX
    follows_quotation = quotation.start_token < fragment.start_token
    return int(context.run_indices[token_indices[0] if follows_quotation else token_indices[-1]])


def is_quoted_in_source(context: MatchContext, quotation: MatchFragment) -> bool:
    """Return whether the source has a quotation mark where `quotation` starts or ends."""
    source = context.match.source
    if not source.text:
        return False
    for token_index, is_end in ((quotation.start_token, False), (quotation.end_token - 1, True)):
        if context.run_indices[token_index] == NO_INDEX:
            continue
        word = context.map_token_to_source(token_index).shift_by(-source.span.start)
        if is_end:
            boundary = word.end
            window = Span(boundary, boundary + _MAX_MARK_DISTANCE_CHARS)
        else:
            boundary = word.start
            window = Span(boundary - _MAX_MARK_DISTANCE_CHARS, boundary)
        # The pattern's lookahead needs the text after the window.
        search_end = boundary + _MAX_MARK_DISTANCE_CHARS + 1
        mark = _QUOTATION_MARK.search(source.text, max(0, window.start), search_end)
        if mark and mark.start() < window.end:
            return True
    return False
