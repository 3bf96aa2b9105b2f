"""The view model of two students' texts side by side, which is also that of their case file."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from plagls.collusion.results import PairMatch
from plagls.core.findings import Severity
from plagls.core.spans import Span
from plagls.reports.evidence import EvidenceRow, build_evidence
from plagls.reports.finding_labels import MATCH_LABELS, format_finding_label
from plagls.reports.highlighting import find_shared_spans, split_shared_fragments
from plagls.reports.record import FileRecord, ReportRecord, get_file_name, list_file_records
from plagls.reports.review import NO_REVIEW, Review, ReviewState
from plagls.reports.view_model import (
    BlockView,
    Mark,
    StudentWork,
    build_block_views,
    normalize_evidence,
)


class _Side(NamedTuple):
    path: str
    span: Span

    def has_overlap(self, other: _Side) -> bool:
        return self.path == other.path and self.span.get_overlap(other.span) > 0

    def extend_to(self, other: _Side) -> _Side:
        start, end = min(self.span.start, other.span.start), max(self.span.end, other.span.end)
        return _Side(self.path, Span(start, end))


class _Passage(NamedTuple):
    sides: tuple[_Side, _Side]  # the first student's, then the second's
    matches: list[PairMatch]


class PassageView(NamedTuple):
    element_id: str
    number: int
    label: str
    is_warning: bool
    state: ReviewState
    locations: tuple[str, str]
    texts: tuple[str, str]
    match: PairMatch
    is_match_exact: bool  # `match` is the first student's, and has exactly these texts

    def build_evidence_rows(self) -> list[EvidenceRow]:
        """Only a case file shows the rows, so they are built on demand."""
        if self.is_match_exact:
            return normalize_evidence(build_evidence(self.match.finding, *self.texts))
        first, second = self.texts
        row = EvidenceRow(
            split_shared_fragments(first, second), split_shared_fragments(second, first)
        )
        return normalize_evidence([row])


class PaneDocument(NamedTuple):
    name: str
    number: int  # in the student's files, 1-based
    blocks: list[BlockView]


class PaneView(NamedTuple):
    name: str
    url: str
    share: float
    documents: list[PaneDocument]


class PairView(NamedTuple):
    element_id: str
    panes: tuple[PaneView, PaneView]
    passages: list[PassageView]
    review: Review
    record: ReportRecord | None
    files: list[FileRecord]
    notices: list[str]
    previous_url: str
    next_url: str


def build_pair_view(
    first: StudentWork,
    second: StudentWork,
    shares: tuple[float, float],
    *,
    review: Review | None = None,
    record: ReportRecord | None = None,
    previous_url: str = "",
    next_url: str = "",
    element_id: str = "pair",
) -> PairView:
    """`shares` are fractions of each student's words. `element_id` prefixes every id."""
    review = review or NO_REVIEW
    works = first, second
    views = []
    # Both are keyed by the student's index and the file's path.
    marks: dict[tuple[int, str], list[Mark]] = defaultdict(list)
    shared_spans: dict[tuple[int, str], list[Span]] = defaultdict(list)
    for number, passage in enumerate(_find_passages(first, second), 1):
        view = _build_passage_view(passage, number, works, review, element_id)
        views.append(view)
        underline_class = "shared" if view.is_warning else "hint"
        if view.state.decision:
            underline_class = "dismissed"
        for index, (path, span) in enumerate(passage.sides):
            marks[index, path].append(
                Mark(span, view.element_id, number, underline_class, view.label)
            )
            if not view.state.decision:
                words = find_shared_spans(view.texts[index], view.texts[1 - index])
                shared_spans[index, path] += (word.shift_by(span.start) for word in words)

    def build_pane(index: int) -> PaneView:
        work = works[index]
        documents = [
            PaneDocument(
                get_file_name(path),
                number,
                build_block_views(
                    layout,
                    marks[index, path],
                    shared_spans[index, path],
                    work.common_spans.get(path, ()),
                ),
            )
            for number, (path, layout) in enumerate(work.layouts.items(), 1)
        ]
        return PaneView(work.name, work.url, shares[index], documents)

    files = [file for work in works for file in list_file_records(work.name, work.results, record)]
    notices = [
        f"{work.name}, {get_file_name(result.path)}: {notice}"
        for work in works
        for result in work.results
        for notice in result.notices
    ]
    panes = build_pane(0), build_pane(1)
    return PairView(
        element_id, panes, views, review, record, files, notices, previous_url, next_url
    )


def count_passages(first: StudentWork, second: StudentWork) -> int:
    """Return the number of passages in the pair's view, without building it."""
    return len(_find_passages(first, second))


def _build_passage_view(
    passage: _Passage,
    number: int,
    works: tuple[StudentWork, StudentWork],
    review: Review,
    pair_id: str,
) -> PassageView:
    first, second = passage.sides
    first_layout, second_layout = works[0].layouts[first.path], works[1].layouts[second.path]
    match = passage.matches[0]
    finding = match.finding
    label = MATCH_LABELS.get(finding.code)
    return PassageView(
        f"{pair_id}-p{number}",
        number,
        label if label and not finding.is_reference_list else format_finding_label(finding),
        any(m.finding.severity is Severity.WARNING for m in passage.matches),
        review.get_state(passage.matches),
        (
            first_layout.format_location(first.span.start),
            second_layout.format_location(second.span.start),
        ),
        (first.span.get_text(first_layout.text), second.span.get_text(second_layout.text)),
        match,
        is_match_exact=_get_sides(match) == passage.sides,
    )


def _find_passages(first: StudentWork, second: StudentWork) -> list[_Passage]:
    """Return the passages in the order of `first`'s text. One that both directions find is one."""
    passages = [_Passage(_get_sides(match), [match]) for match in _find_matches(first, second)]
    forward_count = len(passages)
    for match in _find_matches(second, first):
        second_side, first_side = _get_sides(match)
        overlapping = [
            index
            for index, (sides, _) in enumerate(passages[:forward_count])
            if sides[0].has_overlap(first_side) and sides[1].has_overlap(second_side)
        ]
        if not overlapping:
            passages.append(_Passage((first_side, second_side), [match]))
        for index in overlapping:
            sides, matches = passages[index]
            if len(overlapping) == 1:
                sides = sides[0].extend_to(first_side), sides[1].extend_to(second_side)
            passages[index] = _Passage(sides, [*matches, match])
    paths = list(first.layouts)
    return sorted(passages, key=lambda p: (paths.index(p.sides[0].path), p.sides[0].span))


def _find_matches(work: StudentWork, partner: StudentWork) -> Iterator[PairMatch]:
    """Yield the findings in `work` that name `partner`, each with that as its only source."""
    partner_paths = {result.path for result in partner.results}
    for result in work.results:
        for finding in result.findings:
            for source in finding.sources:
                if source.path in partner_paths:
                    yield PairMatch(result.path, replace(finding, source=source, other_sources=()))


def _get_sides(match: PairMatch) -> tuple[_Side, _Side]:
    source = match.finding.sources[0]
    return _Side(match.path, match.finding.span), _Side(source.path or "", source.span)
