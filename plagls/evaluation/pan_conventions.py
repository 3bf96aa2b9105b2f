"""Converts matches to the way that PAN's text-alignment corpora label a case.

These rules are fitted to the labels of PAN 2013's training corpus, and find nothing. They raise
plagdet, and would mislead a reader of a report, so only `align` and `sweep` apply them.
"""

from collections.abc import Sequence
from dataclasses import replace

from plagls.core.findings import Match
from plagls.core.spans import Span
from plagls.detection.matching import get_bounding_span, get_gap_chars
from plagls.index.reader import IndexReader

_MIN_CASE_CHARS = 150  # the corpus has no shorter case
# A case is one span on each side, and the granularity measure penalizes detecting it in parts.
_MAX_GAP_CHARS = 200
_MAX_SOURCE_GAP_CHARS = 3000
# The labelled source of a summary is the whole document.
_MIN_SUMMARY_FRACTION = 0.5  # of a case's characters, in matches that are summaries
_MAX_SUMMARY_COMPRESSION_RATIO = 25  # of source characters to case characters


def apply_pan_conventions(matches: Sequence[Match], source_index: IndexReader) -> list[Match]:
    """Return one match per case. `source_index` contains only the source of `matches`."""
    cases = (_merge_group(group, source_index) for group in _group_matches(matches))
    return [case for case in cases if case.span.end - case.span.start >= _MIN_CASE_CHARS]


def _get_source_bounds(group: Sequence[Match]) -> Span:
    spans = [match.source.span for match in group]
    return Span(min(span.start for span in spans), max(span.end for span in spans))


def _group_matches(matches: Sequence[Match]) -> list[list[Match]]:
    groups: list[list[Match]] = []
    for match in sorted(matches, key=lambda match: match.span):
        if groups and _continues_group(groups[-1], match):
            groups[-1].append(match)
        else:
            groups.append([match])
    return groups


def _continues_group(group: Sequence[Match], match: Match) -> bool:
    if get_gap_chars(group[-1].span, match.span) > _MAX_GAP_CHARS:
        return False
    if match.is_summary or group[-1].is_summary:
        return True
    return get_gap_chars(_get_source_bounds(group), match.source.span) <= _MAX_SOURCE_GAP_CHARS


def _merge_group(group: Sequence[Match], source_index: IndexReader) -> Match:
    span = get_bounding_span(group[0].span, group[-1].span)
    source_span = _get_source_bounds(group)
    case_chars = span.end - span.start
    summary_chars = sum(match.span.end - match.span.start for match in group if match.is_summary)
    if summary_chars >= _MIN_SUMMARY_FRACTION * case_chars:
        text = source_index.read_document(0).text.masked
        if len(text) <= _MAX_SUMMARY_COMPRESSION_RATIO * case_chars:
            source_span = Span(len(text) - len(text.lstrip()), len(text.rstrip()))
    return replace(
        group[0],
        span=span,
        source=source_index.read_source(0, source_span),
        runs=tuple(run for match in group for run in match.runs),
    )
