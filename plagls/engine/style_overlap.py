"""Keeps style shifts out of the paragraphs that a source finding already explains."""

from dataclasses import replace
from itertools import chain

import numpy as np

from plagls.analysis.segmentation import PARAGRAPH_START, TokenSequence
from plagls.core.findings import Finding, FindingCode
from plagls.core.spans import Span, merge_spans

# On each side of a finding. Text that has lost its paragraph breaks is not one paragraph.
_MAX_PARAGRAPH_TOKENS = 250
_MIN_REMAINDER_TOKENS = 20


def _extend_to_paragraph(tokens: TokenSequence, span: Span) -> Span:
    """Return the token range of `span`, extended on each side to a nearby paragraph bound."""
    token_range = tokens.find_range(span)
    start, end = token_range.start, token_range.stop
    low = max(0, start - _MAX_PARAGRAPH_TOKENS)
    high = min(len(tokens), end + _MAX_PARAGRAPH_TOKENS)
    bounds = (np.flatnonzero(tokens.flags[low:high] & PARAGRAPH_START) + low).tolist()
    if high == len(tokens):
        bounds.append(high)
    return Span(
        max((bound for bound in bounds if bound <= start), default=start),
        min((bound for bound in bounds if bound >= end), default=end),
    )


def trim_style_findings(
    findings: list[Finding], masked: str, tokens: TokenSequence
) -> list[Finding]:
    """Return `findings`, with each style shift cut to the paragraphs that have no source."""
    shifts = [finding for finding in findings if finding.code is FindingCode.STYLE_SHIFT]
    if not shifts or not len(tokens):
        return findings
    trimmed = [finding for finding in findings if finding.code is not FindingCode.STYLE_SHIFT]
    source_spans = [finding.span for finding in trimmed if finding.source]
    starts, ends = np.fromiter(chain.from_iterable(source_spans), np.intp).reshape(-1, 2).T
    for shift in shifts:
        token_range = tokens.find_range(shift.span)
        shift_range = Span(token_range.start, token_range.stop)
        nearby_span = Span(
            int(tokens.starts.take(shift_range.start - _MAX_PARAGRAPH_TOKENS, mode="clip")),
            int(tokens.ends.take(shift_range.end + _MAX_PARAGRAPH_TOKENS, mode="clip")),
        )
        nearby = np.flatnonzero((starts < nearby_span.end) & (ends > nearby_span.start))
        paragraphs = merge_spans(_extend_to_paragraph(tokens, source_spans[i]) for i in nearby)
        edges = [edge for span in paragraphs if span.get_overlap(shift_range) for edge in span]
        if not edges:
            trimmed.append(shift)
            continue
        edges = [shift_range.start, *edges, shift_range.end]
        trimmed += [
            replace(shift, span=tokens.get_span(masked, start, end))
            for start, end in zip(edges[0::2], edges[1::2], strict=True)
            if end - start >= _MIN_REMAINDER_TOKENS
        ]
    return trimmed
