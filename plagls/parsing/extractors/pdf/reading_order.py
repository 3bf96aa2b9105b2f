"""Detects the columns of a PDF page, and sorts its lines in reading order."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from itertools import pairwise

from plagls.parsing.extractors.pdf.glyphs import RIGHT_TO_LEFT, PageGlyphs, TextLine

_MIN_PROSE_LINE_CHARS = 18  # shorter fragments are labels or cells, and do not indicate a column
_MIN_COLUMN_LINES = 4
_MAX_COLUMN_CHANGES = 4  # a page drawn in reading order crosses its gutter no more often


def _find_gutter(fragments: list[TextLine]) -> float | None:
    """Return the x coordinate with the most prose on both sides and little across it, or None."""
    prose_fragments = [
        fragment for fragment in fragments if len(fragment.text) >= _MIN_PROSE_LINE_CHARS
    ]
    best_x = None
    best_score = _MIN_COLUMN_LINES - 1.0
    lefts = sorted(fragment.left for fragment in prose_fragments)
    rights = sorted(fragment.right for fragment in prose_fragments)
    for x in sorted({math.floor(left) - 1 for left in lefts}):
        left_count = bisect_right(rights, x)
        right_count = len(lefts) - bisect_left(lefts, x)
        if (
            score := min(left_count, right_count)
            - (len(prose_fragments) - left_count - right_count) / 10
        ) > best_score:
            best_x, best_score = x, score
    return best_x


def _sort_in_reading_order(fragments: list[TextLine], is_right_to_left: bool) -> list[TextLine]:
    """Keep the drawing order if it is plausible: it is usually more reliable than geometry."""
    if (gutter := _find_gutter(fragments)) is None:
        return fragments
    column_fragments = [
        fragment
        for fragment in fragments
        if len(fragment.text) >= _MIN_PROSE_LINE_CHARS
        and not fragment.left < gutter < fragment.right
    ]
    is_in_second_column = [
        (fragment.left >= gutter) != is_right_to_left for fragment in column_fragments
    ]
    ordered: list[TextLine] = []
    columns: tuple[list[TextLine], list[TextLine]] = [], []
    if (
        not is_in_second_column[0]
        and sum(previous != current for previous, current in pairwise(is_in_second_column))
        <= _MAX_COLUMN_CHANGES
    ):
        return fragments
    for fragment in _sort_by_rows(fragments, is_right_to_left):
        if fragment.left < gutter < fragment.right:
            ordered += (
                fragment
                for column in columns
                for fragment in _sort_in_reading_order(column, is_right_to_left)
            )
            ordered.append(fragment)
            columns = [], []
        else:
            columns[(fragment.left >= gutter) != is_right_to_left].append(fragment)
    return ordered + [
        fragment
        for column in columns
        for fragment in _sort_in_reading_order(column, is_right_to_left)
    ]


def _sort_by_rows(fragments: list[TextLine], is_right_to_left: bool) -> list[TextLine]:
    rows: list[list[TextLine]] = []
    for fragment in sorted(fragments, key=lambda fragment: fragment.top):
        if rows and rows[-1][0].is_on_same_row(fragment):
            rows[-1].append(fragment)
        else:
            rows.append([fragment])
    return [
        fragment
        for row in rows
        for fragment in sorted(row, key=lambda fragment: fragment.left, reverse=is_right_to_left)
    ]


def _merge_fragments(
    fragments: list[TextLine], is_same_line: Callable[[TextLine, TextLine], bool]
) -> list[TextLine]:
    lines: list[TextLine] = []
    for fragment in fragments:
        if lines and is_same_line(lines[-1], fragment):
            lines[-1] = lines[-1].merge_with(fragment)
        else:
            lines.append(fragment)
    return lines


def read_lines(glyphs: PageGlyphs) -> list[TextLine]:
    """Return the lines of a page in reading order, with rotated lines last."""
    is_right_to_left = sum(map(len, RIGHT_TO_LEFT.findall(glyphs.text))) > len(glyphs.text) / 3
    fragments = list(glyphs.iter_fragments())
    upright = _merge_fragments(
        [fragment for fragment in fragments if not fragment.is_rotated], TextLine.is_adjacent_to
    )
    lines = _merge_fragments(
        _sort_in_reading_order(upright, is_right_to_left), TextLine.is_on_same_row
    )
    return lines + [fragment for fragment in fragments if fragment.is_rotated]
