"""Removes excluded text, such as a template's, from a query before any detector sees it."""

import copy
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plagls.analysis.segmentation import PARAGRAPH_START, SENTENCE_START, TokenSequence
from plagls.core.arrays import IndexArray, concatenate_ranges
from plagls.core.findings import Finding
from plagls.core.spans import Span
from plagls.detection.detector import Detection, Query
from plagls.detection.overlap_resolution import MIN_REMAINDER_TOKENS, subtract_spans
from plagls.parsing.document import MaskedText


def remove_spans(query: Query, spans: Sequence[Span]) -> Query:
    """Mask `spans`, which are sorted and disjoint, and drop their tokens. Offsets do not change."""
    if not spans:
        return query
    masked = mask_spans(query.text.masked, spans)
    if isinstance(query.text, MaskedText):
        query = query._replace(text=query.text._replace(masked=masked))
    else:
        parser = copy.copy(query.text)  # shares the parsed blocks, so it must not be updated
        parser.masked = masked
        query = query._replace(text=parser)
    return query._replace(tokens=drop_tokens(query.tokens, spans))


def split_detection(detection: Detection, spans: Sequence[Span], query: Query) -> Detection:
    """Split each result that continues across one of `spans`. `query` is from `remove_spans`."""
    if not spans:
        return detection
    return detection._replace(
        matches=[
            part
            for match in detection.matches
            for part in subtract_spans(match, spans, query.tokens)
        ],
        findings=[
            part for finding in detection.findings for part in _split_finding(finding, spans, query)
        ],
    )


def mask_spans(masked: str, spans: Sequence[Span]) -> str:
    """Replace `spans`, which are sorted and disjoint, with spaces."""
    parts: list[str] = []
    offset = 0
    for start, end in spans:
        parts += (masked[offset:start], " " * (end - start))
        offset = end
    return "".join((*parts, masked[offset:]))


def drop_tokens(tokens: TokenSequence, spans: Sequence[Span]) -> TokenSequence:
    """Return the tokens that overlap none of `spans`. The one after a gap starts a paragraph."""
    span_starts, span_ends = np.array(spans).T
    # Without these annotations, mypy takes 40 s to resolve the overloads below.
    gap_starts: IndexArray = tokens.ends.searchsorted(span_starts, "right")
    gap_ends: IndexArray = tokens.starts.searchsorted(span_ends)
    flags = tokens.flags.copy()
    flags[gap_ends[gap_ends < len(tokens)]] |= PARAGRAPH_START | SENTENCE_START
    is_kept = np.ones(len(tokens), np.bool_)
    is_kept[concatenate_ranges(gap_starts, gap_ends - gap_starts)] = False
    return TokenSequence(
        tokens.starts[is_kept],
        tokens.ends[is_kept],
        tokens.hashes[is_kept],
        tokens.prefix_stems[is_kept],
        flags[is_kept],
    )


def _split_finding(finding: Finding, spans: Sequence[Span], query: Query) -> list[Finding]:
    overlapping = [span for span in spans if span.get_overlap(finding.span)]
    if not overlapping:
        return [finding]
    edges = [finding.span.start, *(edge for span in overlapping for edge in span), finding.span.end]
    parts = []
    for gap in map(Span, edges[0::2], edges[1::2], strict=True):
        token_range = query.tokens.find_range(gap)
        if token_range.stop - token_range.start >= MIN_REMAINDER_TOKENS:
            span = query.tokens.get_span(query.text.masked, token_range.start, token_range.stop)
            parts.append(replace(finding, span=span))
    return parts
