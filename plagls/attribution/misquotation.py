"""Compares the wording of a quotation with its source.

Ellipses, brackets, citations and paragraph breaks split a quotation into segments. Each segment
must be one unbroken passage of the source.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from plagls.analysis.language_detection import detect_language
from plagls.analysis.segmentation import PARAGRAPH_START, UNSPACED, TokenSequence, analyze_text
from plagls.analysis.terms import get_lexicon
from plagls.attribution.library import ReferenceLibrary
from plagls.attribution.match_context import NO_INDEX, MatchContext
from plagls.attribution.spelling_variants import are_spelling_variants
from plagls.core.attribution_faults import WordDifference
from plagls.core.spans import Span
from plagls.parsing.document import INLINE_MASK

# An ellipsis, or brackets with the word that they are attached to. It is searched in raw text.
EDITORIAL_MARK = re.compile(
    r"\.\s?\.\s?\.|…|⋯|\\[lc]?dots|\\textel\w+|&hellip;|\w*+[\[［][^\[\]]{0,200}+[\]］]\w*+"
    r"|\((?:sic|[^()]{0,20}(?:emphasis|italics)[^()]{0,20})\)",
    re.IGNORECASE,
)
_MIN_ALIGNED_FRACTION = 0.7  # of a segment's tokens; with fewer, it may quote another edition
_MIN_ANCHOR_TOKENS = 4  # equal tokens that confirm the alignment after a long difference
_MAX_SHORT_DIFFERENCE_TOKENS = 2
_MAX_DIFFERENCE_TOKENS = 40
_MAX_UNSPACED_DIFFERENCES = 2  # more suggest simplified characters for traditional ones
_SOURCE_CHARS_PER_TOKEN = 12
_QUOTATION_MARKS = frozenset("\"'“”„‘’«»‹›「」『』`<>")
_SOURCE_CITATION = re.compile(r"[(\[][^()\[\]]*\d[^()\[\]]*[)\]]")
_SYMBOLS_BY_WORD = {"and": "&", "percent": "%", "per": "%", "cent": "%", "to": "–"}


class _TokenDifference(NamedTuple):
    """Half-open token ranges."""

    start: int
    end: int
    source_start: int
    source_end: int


class QuotationComparison(NamedTuple):
    differences: list[WordDifference]  # with spans in the context's text
    span: Span  # of the segments that differ
    source_span: Span


def compare_quotation(
    context: MatchContext, start_token: int, end_token: int, library: ReferenceLibrary
) -> QuotationComparison | None:
    """Compare the quotation that a token range of the match is in. None means no difference."""
    quotation = context.quotations[context.quotation_indices[start_token]]
    comparisons = [
        comparison
        for start, end in _split_segments(context, quotation)
        if start < end_token and start_token < end
        if (comparison := _compare_segment(context, start, end, library))
    ]
    if not comparisons:
        return None
    source_spans = [comparison.source_span for comparison in comparisons]
    return QuotationComparison(
        [difference for comparison in comparisons for difference in comparison.differences],
        Span(comparisons[0].span.start, comparisons[-1].span.end),
        Span(min(source_spans).start, max(span.end for span in source_spans)),
    )


def _split_segments(context: MatchContext, quotation: Span) -> Iterator[tuple[int, int]]:
    tokens = context.tokens
    token_range = tokens.find_range(quotation)
    is_excluded = context.is_parenthetical.copy()
    is_boundary = tokens.flags & PARAGRAPH_START > 0
    for mark in EDITORIAL_MARK.finditer(context.raw_text, *quotation):
        # In Typst, brackets enclose the quotation itself.
        if 2 * len(mark[0]) < quotation.end - quotation.start:
            mark_range = tokens.find_range(Span(*mark.span()))
            is_excluded[mark_range] = True
            is_boundary[mark_range.start : mark_range.start + 1] = True
    is_boundary |= np.diff(is_excluded, prepend=False)
    inner = np.flatnonzero(is_boundary[token_range][1:]) + token_range.start + 1
    for start, end in pairwise([token_range.start, *inner.tolist(), token_range.stop]):
        if start < end and not is_excluded[start]:
            yield start, end


def _compare_segment(
    context: MatchContext, start: int, end: int, library: ReferenceLibrary
) -> QuotationComparison | None:
    run_indices = context.run_indices[start:end]
    is_in_run = run_indices != NO_INDEX
    if not is_in_run.any() or (run_indices == run_indices[0]).all():
        return None
    match, tokens = context.match, context.tokens[start:end]
    assert match.source.path
    anchor = int(np.argmax(run_indices == np.bincount(run_indices[is_in_run]).argmax()))
    anchor_offset = context.map_token_to_source(start + anchor).start
    margin = (len(tokens) + _MAX_DIFFERENCE_TOKENS) * _SOURCE_CHARS_PER_TOKEN
    window_start = max(0, anchor_offset - margin)
    source_text = library.read_text(match.source.path, Span(window_start, anchor_offset + margin))
    source_tokens = analyze_text(source_text)
    span = Span(int(tokens.starts[0]), int(tokens.ends[-1]))
    is_closed = (
        not _QUOTATION_MARKS.isdisjoint(context.text[max(0, span.start - 2) : span.start]),
        not _QUOTATION_MARKS.isdisjoint(context.text[span.end : span.end + 2]),
    )
    alignment = _align_tokens(tokens, source_tokens, is_closed)
    if alignment is None:
        return None
    token_differences, source_start, source_end = alignment
    comparer = _WordComparer(context, tokens, source_text, source_tokens)
    differences = [
        comparer.describe_difference(d) for d in token_differences if comparer.is_real(d)
    ]
    if not differences:
        return None
    if (tokens.flags & UNSPACED).any() and len(differences) > _MAX_UNSPACED_DIFFERENCES:
        return None
    # A refrain, or another edition among the references, may have the quoted wording.
    paths = [source.path for source in (match.source, *match.other_sources) if source.path]
    has_numbers = any(re.search(r"\d", d.quoted_text + d.source_text) for d in differences)
    words = span.get_text(context.text)
    if not has_numbers and any(library.contains_words(path, words) for path in paths):
        return None
    source_span = source_tokens.get_span(source_text, source_start, source_end)
    return QuotationComparison(differences, span, source_span.shift_by(window_start))


def _align_tokens(
    tokens: TokenSequence, source_tokens: TokenSequence, is_closed: tuple[bool, bool]
) -> tuple[list[_TokenDifference], int, int] | None:
    """Return the differences and the source's token range, or None if too little is aligned.

    The alignment grows from the longest equal block. `is_closed` says whether a quotation mark
    stands at each end; otherwise the words there may be the writer's.
    """
    blocks = SequenceMatcher(
        a=tokens.hashes.tolist(), b=source_tokens.hashes.tolist(), autojunk=False
    ).get_matching_blocks()[:-1]
    if not blocks:
        return None
    gaps = [
        _TokenDifference(left.a + left.size, right.a, left.b + left.size, right.b)
        for left, right in pairwise(blocks)
    ]
    first = last = max(range(len(blocks)), key=lambda index: blocks[index].size)
    while first and _is_bridged(gaps[first - 1], blocks[first - 1].size):
        first -= 1
    while last < len(gaps) and _is_bridged(gaps[last], blocks[last + 1].size):
        last += 1
    if sum(block.size for block in blocks[first : last + 1]) < _MIN_ALIGNED_FRACTION * len(tokens):
        return None
    differences = gaps[first:last]
    start, source_start = blocks[first].a, blocks[first].b
    end, source_end = blocks[last].a + blocks[last].size, blocks[last].b + blocks[last].size
    if is_closed[0] and 0 < start <= min(_MAX_SHORT_DIFFERENCE_TOKENS, source_start):
        differences.insert(0, _TokenDifference(0, start, source_start - start, source_start))
        source_start -= start
    count = len(tokens) - end
    if is_closed[1] and 0 < count <= min(
        _MAX_SHORT_DIFFERENCE_TOKENS, len(source_tokens) - source_end
    ):
        differences.append(_TokenDifference(end, end + count, source_end, source_end + count))
        source_end += count
    return differences, source_start, source_end


def _is_bridged(gap: _TokenDifference, block_size: int) -> bool:
    """Return whether an equal block of `block_size` tokens beyond `gap` is more than chance."""
    length = max(gap.end - gap.start, gap.source_end - gap.source_start)
    if block_size >= _MIN_ANCHOR_TOKENS:
        return length <= _MAX_DIFFERENCE_TOKENS
    return length <= _MAX_SHORT_DIFFERENCE_TOKENS * block_size


class _WordComparer:
    def __init__(
        self,
        context: MatchContext,
        tokens: TokenSequence,
        source_text: str,
        source_tokens: TokenSequence,
    ) -> None:
        self._context = context
        self._tokens = tokens
        self._source_text = source_text
        self._source_tokens = source_tokens
        self._lexicon = get_lexicon(detect_language(source_tokens.hashes))
        self._source_citations = [Span(*m.span()) for m in _SOURCE_CITATION.finditer(source_text)]

    def is_real(self, difference: _TokenDifference) -> bool:
        """Return False for spelling, an omitted citation, and noise from extracting the text."""
        start, end, source_start, source_end = difference
        gap = _get_gap(self._tokens, start, end)
        source_gap = _get_gap(self._source_tokens, source_start, source_end)
        quoted_gap_text = gap.get_text(self._context.raw_text)
        source_gap_text = source_gap.get_text(self._source_text)
        # A page break can put a header or a footnote inside a sentence, and a formula is masked.
        if re.search(r"\n\s*\n|\u2029|[\ufffd□]|\s{4}", source_gap_text) or "$" in quoted_gap_text:
            return False
        words = self._list_words(self._context.text, self._tokens[start:end])
        source_words = self._list_words(
            self._source_text, self._source_tokens[source_start:source_end], self._source_citations
        )
        if words and source_words:
            return not (
                are_spelling_variants(words, source_words, self._lexicon)
                or (self._context.match.source.is_ocr and not self._are_listed(source_words))
            )
        other_gap_text = source_gap_text if words else quoted_gap_text
        lone_words = [
            word
            for word in words or source_words
            if not word.isdecimal() and _SYMBOLS_BY_WORD.get(word, word) not in other_gap_text
        ]
        is_unspaced = bool((self._tokens.flags & UNSPACED).any())
        return any(
            is_unspaced or (self._are_listed([word]) and len(word) > 1) or len(word) > 3
            for word in lone_words
        )

    def describe_difference(self, difference: _TokenDifference) -> WordDifference:
        start, end, source_start, source_end = difference
        span = _get_span(self._tokens, start, end)
        source_span = _get_span(self._source_tokens, source_start, source_end)
        quoted, source = (
            " ".join(text.replace(INLINE_MASK, "").split())
            for text in (span.get_text(self._context.text), source_span.get_text(self._source_text))
        )
        return WordDifference(span, quoted, source)

    def _are_listed(self, words: Sequence[str]) -> bool:
        return all(map(self._lexicon.is_listed_word, words))

    def _list_words(
        self, text: str, tokens: TokenSequence, excluded_spans: Sequence[Span] = ()
    ) -> list[str]:
        spans = map(Span, tokens.starts.tolist(), tokens.ends.tolist(), strict=True)
        return [
            self._lexicon.normalize_word(span.get_text(text))
            for span in spans
            if not any(map(span.get_overlap, excluded_spans))
        ]


def _get_span(tokens: TokenSequence, start: int, end: int) -> Span:
    """An empty range lies at the end of the token before it."""
    end_offset = int(tokens.ends[end - 1])
    return Span(int(tokens.starts[start]) if start < end else end_offset, end_offset)


def _get_gap(tokens: TokenSequence, start: int, end: int) -> Span:
    """Return the span of a token range, with the separators on each side of it."""
    return Span(
        int(tokens.ends[start - 1] if start else tokens.starts[0]),
        int(tokens.starts[end] if end < len(tokens) else tokens.ends[-1]),
    )
