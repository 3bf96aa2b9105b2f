"""The view model of a marked text, which the student view and the pair view share."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from plagls.core.spans import Span
from plagls.engine.result import Result
from plagls.reports.escaping import shorten_text
from plagls.reports.evidence import EvidenceRow
from plagls.reports.finding_labels import UNDERLINE_CLASSES
from plagls.reports.highlighting import HighlightedText
from plagls.reports.layout import Block, DocumentLayout, build_layout, normalize_breaks

_MAX_EXCERPT_CHARS = 110


@dataclass(frozen=True)
class StudentWork:
    """The files of one student, or of one check."""

    name: str
    results: Sequence[Result]
    url: str = ""  # of the student's view
    common_spans: Mapping[str, Sequence[Span]] = field(default_factory=dict)  # by path

    @cached_property
    def layouts(self) -> dict[str, DocumentLayout]:
        return {result.path: build_layout(result.path, result.document) for result in self.results}


class Mark(NamedTuple):
    """An underlined passage."""

    span: Span
    element_id: str  # of the finding or passage that it links to
    number: int  # 1-based
    underline_class: str  # one of UNDERLINE_CLASSES
    label: str


class TextRange(NamedTuple):
    """A range of one block that has one underline."""

    starting_marks: list[Mark]
    marks: list[Mark]  # those that cover it, by descending priority
    is_common: bool
    fragments: HighlightedText


class BlockView(NamedTuple):
    kind: str
    rows: list[list[list[TextRange]]]  # by row and column; only a table has more than one cell
    starting_marks: list[Mark]
    is_marked: bool


class _Segment(NamedTuple):
    span: Span
    marks: list[Mark]
    is_common: bool
    is_shared: bool


def build_block_views(
    layout: DocumentLayout,
    marks: Sequence[Mark],
    shared_spans: Sequence[Span],
    common_spans: Sequence[Span],
) -> list[BlockView]:
    """Return each block of `layout`. Every mark starts in exactly one range."""
    segments = _split_segments(len(layout.text), marks, shared_spans, common_spans)
    segment_starts = [segment.span.start for segment in segments]
    pending_marks = sorted(marks, key=lambda mark: (mark.span.start, mark.number), reverse=True)

    def build_ranges(cell: Span) -> list[TextRange]:
        ranges: list[TextRange] = []
        if cell.start == cell.end:
            return ranges
        first = max(0, bisect_right(segment_starts, cell.start) - 1)
        for segment in segments[first : bisect_left(segment_starts, cell.end)]:
            span = Span(max(segment.span.start, cell.start), min(segment.span.end, cell.end))
            starting_marks = []
            while pending_marks and pending_marks[-1].span.start < span.end:
                starting_marks.append(pending_marks.pop())
            layers = segment.marks, segment.is_common
            if starting_marks or not ranges or (ranges[-1].marks, ranges[-1].is_common) != layers:
                ranges.append(TextRange(starting_marks, *layers, []))
            text = normalize_breaks(span.get_text(layout.text))
            ranges[-1].fragments.append((text, segment.is_shared))
        return ranges

    views = []
    for block in layout.blocks or [Block("paragraph", Span(0, 0), "", [])]:
        rows = [list(map(build_ranges, row)) for row in block.rows or [[block.span]]]
        ranges = [text_range for row in rows for cell in row for text_range in cell]
        starting_marks = [mark for text_range in ranges for mark in text_range.starting_marks]
        is_marked = bool(starting_marks) or any(text_range.marks for text_range in ranges)
        views.append(BlockView(block.kind, rows, starting_marks, is_marked))
    if pending_marks:  # they are in hidden text after the last block
        pending_marks.reverse()
        views[-1].rows[-1][-1].append(TextRange(pending_marks, [], is_common=False, fragments=[]))
        views[-1].starting_marks.extend(pending_marks)
    return views


def normalize_evidence(rows: Sequence[EvidenceRow]) -> list[EvidenceRow]:
    return [
        EvidenceRow(*([(normalize_breaks(text), mark) for text, mark in side] for side in row))
        for row in rows
    ]


def format_excerpt(text: str) -> str:
    return shorten_text(normalize_breaks(text[: 4 * _MAX_EXCERPT_CHARS]), _MAX_EXCERPT_CHARS)


def _split_segments(
    length: int, marks: Sequence[Mark], shared_spans: Sequence[Span], common_spans: Sequence[Span]
) -> list[_Segment]:
    """Split the text with a sweep line. Marks overlap if, say, a classmate and a reading match."""
    # A layer is "shared", "common", or an index into `marks`.
    layered_spans: list[tuple[str | int, Span]] = [
        *(("shared", span) for span in shared_spans),
        *(("common", span) for span in common_spans),
        *enumerate(mark.span for mark in marks),
    ]
    events: dict[int, list[tuple[str | int, int]]] = defaultdict(list)
    for layer, span in layered_spans:
        events[span.start].append((layer, 1))
        events[span.end].append((layer, -1))
    depths = Counter[str | int]()
    segments = []
    for start, end in pairwise(sorted({0, length, *events})):
        for layer, delta in events[start]:
            depths[layer] += delta
        depths = +depths  # removes the zero counts
        covering_marks = sorted(
            (marks[layer] for layer in depths if isinstance(layer, int)),
            key=lambda mark: UNDERLINE_CLASSES.index(mark.underline_class),
        )
        segments.append(
            _Segment(Span(start, end), covering_marks, "common" in depths, "shared" in depths)
        )
    return segments
