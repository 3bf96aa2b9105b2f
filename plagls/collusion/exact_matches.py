"""Findings from exact runs alone, which cost far less than a run of the detectors."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

from plagls.analysis.exact_runs import find_exact_runs
from plagls.analysis.segmentation import TokenSequence
from plagls.attribution.classifier import classify_attribution
from plagls.collusion.common_text import MIN_COMMON_RUN_WORDS, MIN_LONG_RUN_WORDS
from plagls.collusion.passage_context import PerTokenMask
from plagls.core.arrays import find_true_ranges
from plagls.core.findings import Finding, FindingCode, Severity
from plagls.core.spans import Span
from plagls.detection.matching import AlignedPassage, build_match, merge_passages
from plagls.detection.overlap_resolution import narrow_match
from plagls.detection.stock_wording.match_filter import is_stock_match
from plagls.index.reader import IndexReader
from plagls.parsing.document import MaskedText

_MAX_GAP_CHARS = 40  # a few changed words


def find_exact_passages(
    text: MaskedText,
    tokens: TokenSequence,
    is_excluded: PerTokenMask,
    source_id: int,
    source_text: MaskedText,
    source_tokens: TokenSequence,
) -> list[AlignedPassage]:
    """Return the runs of at least MIN_COMMON_RUN_WORDS outside `is_excluded`, and those near."""
    passages = []
    long_run_starts = []
    has_excluded = is_excluded.any()
    for offset, source_offset, length in find_exact_runs(tokens.hashes, source_tokens.hashes):
        parts = [[0, length]]
        if has_excluded:
            parts = find_true_ranges(~is_excluded[offset : offset + length]).tolist()
        for start, end in parts:
            span = tokens.get_span(text.masked, offset + start, offset + end)
            source_span = source_tokens.get_span(
                source_text.masked, source_offset + start, source_offset + end
            )
            passages.append(AlignedPassage(span, source_id, source_span, 1))
            if end - start >= MIN_COMMON_RUN_WORDS:
                long_run_starts.append(span.start)
    return [
        passage
        for passage in merge_passages(passages, _MAX_GAP_CHARS, _MAX_GAP_CHARS)
        if bisect_left(long_run_starts, passage.span.start)
        < bisect_left(long_run_starts, passage.span.end)
    ]


class ExactFindingFactory:
    """Classifies each span of one file once, however many of its classmates have that span."""

    def __init__(self, text: MaskedText, tokens: TokenSequence, index: IndexReader) -> None:
        self._text = text
        self._tokens = tokens
        self._index = index
        self._findings_by_span: dict[Span, list[Finding]] = {}

    def create_findings(self, passage: AlignedPassage) -> list[Finding]:
        tokens, index = self._tokens, self._index
        if (findings := self._findings_by_span.get(passage.span)) is None:
            findings = list(_classify_passage(self._text, tokens, passage, index))
            self._findings_by_span[passage.span] = findings
            return findings
        if all(finding.span == passage.span for finding in findings):
            source = index.read_source(passage.doc_id, passage.source_span)
            return [replace(finding, source=source) for finding in findings]
        match = build_match(passage, tokens, index)
        return [
            replace(finding, source=narrow_match(match, finding.span, tokens).source)
            for finding in findings
        ]


def _classify_passage(
    text: MaskedText, tokens: TokenSequence, passage: AlignedPassage, index: IndexReader
) -> Iterator[Finding]:
    """Classify `passage`. A long one in a bibliography, which a check omits, gives a hint."""
    match = build_match(passage, tokens, index)
    if findings := classify_attribution(text, tokens, match):
        if not is_stock_match(text, tokens, match, index):
            yield from findings
    elif len(tokens[tokens.find_range(passage.span)]) >= MIN_LONG_RUN_WORDS:
        yield Finding(
            FindingCode.COPIED,
            passage.span,
            1,
            Severity.HINT,
            source=match.source,
            is_reference_list=True,
        )
