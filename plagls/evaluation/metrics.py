"""The metrics of Potthast et al., "An Evaluation Framework for Plagiarism Detection" (2010)."""

import math
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import NamedTuple

from plagls.core.spans import Span, merge_spans

SCORE_COLUMNS = ("plagdet", "precision", "recall", "granularity", "f1", "cases", "detections")


class Case(NamedTuple):
    """A true or a detected passage. Documents are named without directory and extension."""

    document: str
    span: Span
    source: str = ""  # empty for intrinsic detection
    source_span: Span = Span(0, 0)

    def overlaps(self, other: Case) -> bool:
        """Return True if they overlap in the document and, if both have one, in the source."""
        if self.document != other.document or not self.span.get_overlap(other.span):
            return False
        if self.source and other.source:
            return (
                self.source == other.source and self.source_span.get_overlap(other.source_span) > 0
            )
        return True


class Score(NamedTuple):
    precision: float
    recall: float
    granularity: float  # the mean number of detections per detected case
    cases: int
    detections: int

    @property
    def f1(self) -> float:
        total = self.precision + self.recall
        return 2 * self.precision * self.recall / total if total else 0.0

    @property
    def plagdet(self) -> float:
        return self.f1 / math.log2(1 + self.granularity)

    def format_cells(self) -> list[str]:
        """Return the values of SCORE_COLUMNS as text."""
        values = (getattr(self, name) for name in SCORE_COLUMNS)
        return [f"{value:.4f}" if isinstance(value, float) else str(value) for value in values]


def _compute_coverage(case: Case, others: list[Case]) -> float:
    """Return the fraction of the document and source characters of `case` that `others` cover."""
    document_spans = merge_spans(other.span for other in others)
    source_spans = merge_spans(other.source_span for other in others)
    covered = sum(map(case.span.get_overlap, document_spans)) + sum(
        map(case.source_span.get_overlap, source_spans)
    )
    total_chars = case.span.end - case.span.start + case.source_span.end - case.source_span.start
    return covered / total_chars if total_chars else 0.0


def find_overlaps(truth: Iterable[Case], detections: Iterable[Case]) -> list[tuple[Case, Case]]:
    """Return every overlapping (true case, detection) pair."""
    by_document = defaultdict(list)
    for detection in detections:
        by_document[detection.document].append(detection)
    return [
        (case, detection)
        for case in truth
        for detection in by_document[case.document]
        if case.overlaps(detection)
    ]


def compute_score(truth: Iterable[Case], detections: Iterable[Case]) -> Score:
    """Return character-level metrics, macro-averaged: each passage has the same weight."""
    detections_by_case: dict[Case, list[Case]] = {case: [] for case in truth}
    cases_by_detection: dict[Case, list[Case]] = {detection: [] for detection in detections}
    counts = len(detections_by_case), len(cases_by_detection)
    if not all(counts):
        trivial_score = float(not any(counts))
        return Score(trivial_score, trivial_score, 1.0, *counts)
    for case, detection in find_overlaps(detections_by_case, cases_by_detection):
        detections_by_case[case].append(detection)
        cases_by_detection[detection].append(case)
    return Score(
        fmean(_compute_coverage(*item) for item in cases_by_detection.items()),
        fmean(_compute_coverage(*item) for item in detections_by_case.items()),
        fmean(
            [len(overlapping) for overlapping in detections_by_case.values() if overlapping] or [1]
        ),
        *counts,
    )
