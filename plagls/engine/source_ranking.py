"""Decides which source a passage is reported against, if several kinds contain it.

Readings come first, then other students' work, then the student's own, then later work. A search
keeps only a few candidates for each passage, so a kind that may be crowded out is searched alone.
"""

from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from functools import cache

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import TokenSequence
from plagls.core.findings import Match
from plagls.core.metadata import DocumentMetadata
from plagls.core.spans import Span, merge_spans
from plagls.detection.detector import Detection, Query
from plagls.detection.overlap_resolution import add_other_sources, subtract_spans
from plagls.engine.exclusion import remove_spans, split_detection
from plagls.engine.source_kinds import SourcePartition
from plagls.index.doc_id_set import DocIdSet

# A student's work outranks a reading if the passage has that student's wording of the reading:
# exact runs of _MIN_STUDENT_RUN_WORDS or more cover this many tokens that the reading lacks. The
# word counts are those at which attribution treats a rewording as copied.
_MIN_STUDENT_RUN_WORDS = 6
_MIN_STUDENT_WORDING_TOKENS = 12
_MIN_STUDENT_WORDING_FRACTION = 0.25  # of the passage; a shared lead-in and citation are less


class SearchKind(Enum):
    """Each has its own detector sessions, so that their caches survive an edit."""

    PRIMARY = auto()  # readings and other students' work together
    READINGS = auto()
    STUDENTS = auto()
    OWN = auto()
    BEFORE_OWN = auto()
    LATER = auto()


type DetectorCall = Callable[[SearchKind, Query], Detection]


class RankedSearch:
    """The searches for one version of a document. Most documents need only the primary one."""

    def __init__(
        self,
        run_detectors: DetectorCall,
        partition: SourcePartition,
        query: Query,
        excluded_spans: Sequence[Span],
    ) -> None:
        self._run_detectors = run_detectors
        self._partition = partition
        self._query = query
        self._excluded_spans = excluded_spans
        self._detections: list[Detection] = []

    def detect(self) -> Detection:
        """Return matches outside `excluded_spans`. Those of different kinds do not overlap."""
        partition = self._partition
        matches = self._find_matches(
            SearchKind.PRIMARY, partition.readings | partition.other_students
        )
        matches = self._prefer_readings(matches)
        if partition.own:
            own_matches = self._find_matches(SearchKind.OWN, partition.own)
            matches = self._remove_copies_of_own_work(matches, own_matches)
            matches = self._fill_gaps(matches, own_matches)
        if partition.later:
            matches = self._fill_gaps(
                matches, self._find_matches(SearchKind.LATER, partition.later)
            )
        failures = dict.fromkeys(f for detection in self._detections for f in detection.failures)
        return self._detections[0]._replace(matches=matches, failures=list(failures))

    def _find_matches(
        self, kind: SearchKind, doc_ids: DocIdSet, spans: Sequence[Span] = ()
    ) -> list[Match]:
        """Search the references `doc_ids`, for the text outside `spans`."""
        spans = merge_spans([*self._excluded_spans, *spans])
        query = remove_spans(self._query, spans)
        query = query._replace(excluded_doc_ids=self._partition.snapshot.doc_ids - doc_ids)
        detection = split_detection(self._run_detectors(kind, query), spans, query)
        self._detections.append(detection)
        return list(detection.matches)

    def _prefer_readings(self, matches: list[Match]) -> list[Match]:
        student_matches = [match for match in matches if match.source.metadata.is_submission]
        if not (student_matches and self._partition.readings):
            return matches
        reading_matches = self._find_matches(SearchKind.READINGS, self._partition.readings)
        outranking = []
        for reading_match in reading_matches:
            student_spans = merge_spans(
                match.span
                for match in student_matches
                if _has_student_wording(match, reading_match, self._query.tokens)
            )
            outranking += subtract_spans(reading_match, student_spans, self._query.tokens)
        spans = [match.span for match in outranking]
        if any(span.get_overlap(match.span) for span in spans for match in student_matches):
            outranking = [add_other_sources(match, matches) for match in outranking]
            # Without the readings' text, which would extend a match over an honest lead-in.
            doc_ids = self._partition.other_students
            student_matches = self._find_matches(SearchKind.STUDENTS, doc_ids, spans)
        return self._fill_gaps(outranking + student_matches, reading_matches)

    def _remove_copies_of_own_work(
        self, matches: list[Match], own_matches: list[Match]
    ) -> list[Match]:
        """Drop earlier work as the source of a passage that the student had submitted before it."""
        spans_by_newer_ids: dict[DocIdSet, list[Span]] = {}
        find_newer_ids = cache(self._find_earlier_work_after)
        for own_match in own_matches:
            for source in (own_match.source, *own_match.other_sources):
                if newer_ids := find_newer_ids(source.metadata):
                    spans_by_newer_ids.setdefault(newer_ids, []).append(own_match.span)
        # The oldest own work comes last, so that no later search restores what it removes.
        for newer_ids in sorted(spans_by_newer_ids, key=len):
            own_spans = merge_spans(spans_by_newer_ids[newer_ids])
            matches = self._replace_sources(matches, newer_ids, own_spans)
        return matches

    def _find_earlier_work_after(self, own_work: DocumentMetadata) -> DocIdSet:
        partition = self._partition
        table = partition.snapshot.submissions
        classmate_ids = table.find_by_assignment(partition.context.metadata.assignment_id)
        return (partition.other_students - classmate_ids) & table.find_later_work(own_work)

    def _replace_sources(
        self, matches: list[Match], newer_doc_ids: DocIdSet, own_spans: list[Span]
    ) -> list[Match]:
        """Within `own_spans`, replace each of `newer_doc_ids` with another source, if any."""
        partition, index = self._partition, self._query.reader
        remaining = []
        for match in matches:
            is_newer = index.find_doc_ids([match.source.path or ""]) & newer_doc_ids
            remaining += subtract_spans(match, own_spans if is_newer else (), self._query.tokens)
        if remaining == matches:
            return matches
        doc_ids = partition.readings | (partition.other_students - newer_doc_ids)
        taken_spans = [match.span for match in remaining]
        return remaining + self._find_matches(SearchKind.BEFORE_OWN, doc_ids, taken_spans)

    def _fill_gaps(self, matches: list[Match], candidates: Iterable[Match]) -> list[Match]:
        """Return `matches`, and the parts of `candidates` outside them, sorted by span."""
        spans = merge_spans(match.span for match in matches)
        tokens = self._query.tokens
        parts = [part for match in candidates for part in subtract_spans(match, spans, tokens)]
        return sorted(matches + parts, key=lambda match: match.span)


def _has_student_wording(student_match: Match, reading_match: Match, tokens: TokenSequence) -> bool:
    """Return whether the overlap of the matches follows the student more closely."""
    if not student_match.span.get_overlap(reading_match.span):
        return False
    starts, ends = zip(student_match.span, reading_match.span, strict=True)
    overlap = tokens[tokens.find_range(Span(max(starts), min(ends)))]
    is_student_wording = _mark_runs(overlap, student_match, _MIN_STUDENT_RUN_WORDS)
    is_student_wording &= ~_mark_runs(overlap, reading_match, 0)
    min_count = max(_MIN_STUDENT_WORDING_TOKENS, _MIN_STUDENT_WORDING_FRACTION * len(overlap))
    return bool(np.count_nonzero(is_student_wording) >= min_count)


def _mark_runs(tokens: TokenSequence, match: Match, min_word_count: int) -> NDArray[np.bool_]:
    is_in_run = np.zeros(len(tokens), np.bool_)
    for run in match.runs:
        if run.word_count >= min_word_count:
            is_in_run[tokens.find_range(run.span)] = True
    return is_in_run
