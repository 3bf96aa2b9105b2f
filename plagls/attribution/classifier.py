"""Converts a match to findings, each of which is quoted, cited, both or neither."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby

import numpy as np

from plagls.analysis.segmentation import TokenSequence
from plagls.attribution.citation_check import CitationChecker
from plagls.attribution.citation_scope import get_cited_words
from plagls.attribution.draft_works import NO_WORKS, DraftWorks
from plagls.attribution.library import ReferenceLibrary
from plagls.attribution.match_context import NO_INDEX, MatchContext
from plagls.attribution.match_splitting import MatchFragment, UsageKind, split_match
from plagls.attribution.reference_lists import find_reference_lists
from plagls.attribution.third_party_text import CitedPassage
from plagls.attribution.verification import verify_finding
from plagls.bibliography.names import get_family_name, split_normalized_words
from plagls.core.arrays import find_equal_runs
from plagls.core.attribution_faults import Patchwriting
from plagls.core.findings import Attribution, Finding, FindingCode, Match, Severity, Source
from plagls.parsing.document import MaskedText

# Fractions of a finding's words.
_MIN_QUOTED_FRACTION = 0.5
_MIN_CITED_FRACTION = 0.8
_UNATTRIBUTED_USAGES = (UsageKind.COPIED, UsageKind.PATCHWRITTEN)
_ATTRIBUTION_BY_QUOTED_AND_CITED = {
    (False, False): Attribution.NONE,
    (False, True): Attribution.CITED,
    (True, False): Attribution.QUOTED,
    (True, True): Attribution.QUOTED_AND_CITED,
}


def classify_attribution(
    masked_text: MaskedText,
    tokens: TokenSequence,
    match: Match,
    is_citable: Callable[[CitedPassage], bool] | None = None,
    works: DraftWorks = NO_WORKS,
    library: ReferenceLibrary | None = None,
) -> list[Finding]:
    """Return one finding, several if only part of `match` is attributed, or none in a bibliography.

    `masked_text` and `tokens` need only cover ATTRIBUTION_CONTEXT_CHARS on each side of `match`.
    Pass `is_citable` if the source is a student's work. A citation of anyone but that student then
    excuses only the passages that it accepts. With a `library`, citations are resolved through
    `works` and checked against the source, and so is the wording of quotations.
    """
    context = MatchContext(masked_text, tokens, match, find_reference_lists(masked_text))
    match_range = context.match_range
    if context.is_in_reference_list[match_range].all():
        return []
    checker = CitationChecker(context, works, library) if library else None
    fragments = split_match(context, checker.leads_to_source if checker else None)
    groups = list(_group_fragments(fragments))
    is_whole_match = len(groups) == 1 and all(
        fragment.usage is not UsageKind.REFERENCE_LIST for fragment in fragments
    )
    # A citation at either end can match the source's title page, and is then trimmed.
    if is_whole_match and _is_attributed(groups[0][0]):
        end_tokens = [match_range.start, match_range.stop - 1]
        is_whole_match = not context.is_parenthetical[end_tokens].any()
    findings = []
    for group in groups:
        finding = _create_finding(context, group, is_whole_match)
        if is_citable and finding.severity is Severity.HINT:
            passage = _locate_in_source(context, group, finding)
            if not (_cites_submitter(passage, match.source) or is_citable(passage)):
                finding = replace(finding, severity=Severity.WARNING)
        if library and checker:
            finding = verify_finding(finding, context, group, checker, library)
        findings.append(finding)
    return findings


def _locate_in_source(
    context: MatchContext, group: list[MatchFragment], finding: Finding
) -> CitedPassage:
    is_quoted = finding.attribution is Attribution.QUOTED_AND_CITED
    source_spans = []
    if is_quoted:
        quotations = [fragment for fragment in group if fragment.usage is UsageKind.QUOTED]
        source_spans = [
            context.narrow_source(start + fragment.start_token, end + fragment.start_token - 1).span
            for fragment in quotations
            for start, end in _find_run_ranges(context, fragment)
        ]
    # A citation inside the quotation marks is the source's.
    citations = (
        scoped.citation
        for fragment in group
        for scoped in fragment.citations
        if not any(scoped.citation.span.get_overlap(span) for span in context.quotations)
    )
    source_spans = source_spans or [context.match.source.span]
    return CitedPassage(source_spans, get_cited_words(citations), is_quoted)


def _find_run_ranges(context: MatchContext, fragment: MatchFragment) -> list[tuple[int, int]]:
    """Return the token range of each exact run in `fragment`, counted from its start."""
    run_indices = context.run_indices[fragment.start_token : fragment.end_token]
    starts, lengths = find_equal_runs(run_indices)
    return [
        (start, start + length)
        for start, length in zip(starts.tolist(), lengths.tolist(), strict=True)
        if run_indices[start] != NO_INDEX
    ]


def _cites_submitter(passage: CitedPassage, source: Source) -> bool:
    """This is False for a redacted source, so a result cannot confirm a guess at the name."""
    author = source.metadata.submitted_by
    family_words = split_normalized_words(get_family_name(author.name)) if author else []
    return not passage.cited_words.isdisjoint(family_words[-1:])


def _is_attributed(fragment: MatchFragment) -> bool:
    return bool(fragment.citations) and fragment.usage not in _UNATTRIBUTED_USAGES


def _get_group_key(fragment: MatchFragment) -> tuple[bool, bool, object]:
    """Passages with different citations are judged separately."""
    spans = [scoped.citation.span for scoped in fragment.citations]
    return (
        fragment.usage is UsageKind.REFERENCE_LIST,
        fragment.usage is UsageKind.PATCHWRITTEN,
        spans if _is_attributed(fragment) else None,
    )


def _group_fragments(fragments: list[MatchFragment]) -> Iterator[list[MatchFragment]]:
    """Group adjacent fragments that need the same fix. Filler and reference lists are dropped."""
    for (is_reference_list, *_), grouped_fragments in groupby(
        (fragment for fragment in fragments if fragment.usage is not UsageKind.FILLER),
        _get_group_key,
    ):
        group = list(grouped_fragments)
        if any(fragment.usage is UsageKind.COPIED for fragment in group):
            for _, subgroup in groupby(group, lambda fragment: fragment.usage is UsageKind.QUOTED):
                yield list(subgroup)
        elif not is_reference_list:
            yield group


def _compute_word_fraction(subset: list[MatchFragment], group: list[MatchFragment]) -> float:
    """Return the fraction of the words of `group` in `subset`, or of fragments if it has none."""
    total_word_count = sum(fragment.word_count for fragment in group)
    if not total_word_count:
        return len(subset) / len(group)
    return sum(fragment.word_count for fragment in subset) / total_word_count


def _create_finding(
    context: MatchContext, group: list[MatchFragment], is_whole_match: bool
) -> Finding:
    """Unless `is_whole_match`, the span and the source are narrowed to `group`."""
    match = context.match
    quoted_fragments = [fragment for fragment in group if fragment.usage is UsageKind.QUOTED]
    cited_fragments = [fragment for fragment in group if fragment.citations]
    is_copied = any(fragment.usage is UsageKind.COPIED for fragment in group)
    is_quoted = _compute_word_fraction(quoted_fragments, group) >= _MIN_QUOTED_FRACTION
    is_cited = _compute_word_fraction(cited_fragments, group) >= _MIN_CITED_FRACTION
    # A group that is neither copied nor quoted needs only a citation, even in a copied match.
    code = FindingCode.COPIED if is_copied else match.code
    if code is FindingCode.COPIED and not (is_copied or is_quoted):
        code = FindingCode.REWORDED
    kept_fraction = min(fragment.kept_fraction for fragment in group)
    span = match.span
    source = match.source
    is_obfuscated = match.is_obfuscated
    if not is_whole_match:
        start_token, end_token = group[0].start_token, group[-1].end_token
        token_indices = np.arange(start_token, end_token)
        if not context.is_parenthetical[token_indices].all():
            token_indices = token_indices[~context.is_parenthetical[token_indices]]
        span = context.get_span(int(token_indices[0]), int(token_indices[-1]) + 1)
        shared_indices = token_indices[context.run_indices[token_indices] != NO_INDEX].tolist()
        if shared_indices and (is_copied or is_quoted or kept_fraction):
            source = context.narrow_source(shared_indices[0], shared_indices[-1])
        elif match.code is not FindingCode.TRANSLATED:
            source = context.find_reworded_source(start_token, end_token)
        is_obfuscated = is_obfuscated and context.is_range_obfuscated(start_token, end_token)
    return Finding(
        code,
        span,
        match.score,
        Severity.HINT if _is_attributed(group[0]) else Severity.WARNING,
        _ATTRIBUTION_BY_QUOTED_AND_CITED[is_quoted, is_cited],
        source,
        match.other_sources,
        is_obfuscated=is_obfuscated,
        is_paraphrase=match.is_paraphrase and code is FindingCode.REWORDED,
        attribution_fault=Patchwriting(round(kept_fraction, 2)) if kept_fraction else None,
    )
