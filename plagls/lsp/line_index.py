"""Conversion between LSP positions and code point offsets, updated incrementally."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plagls.core.lines import find_line_starts, get_code_points
from plagls.core.spans import Span
from plagls.lsp.types import Position, Range

# For each encoding, the code points from which a character takes one more code unit.
_WIDTH_THRESHOLDS = {"utf-32": (), "utf-16": (0x10000,), "utf-8": (0x80, 0x800, 0x10000)}
POSITION_ENCODINGS = tuple(_WIDTH_THRESHOLDS)


@dataclass(frozen=True, slots=True)
class LineIndex:
    """One version of a text. It is immutable, so a check can read it while the next is built."""

    text: str
    encoding: str
    line_starts: NDArray[np.intp]
    extra_units: NDArray[np.intp]  # a character's offset, once per code unit after its first

    @classmethod
    def from_text(cls, text: str, encoding: str) -> LineIndex:
        code_points = get_code_points(text)
        line_starts = np.append(0, find_line_starts(code_points))
        return cls(text, encoding, line_starts, _find_extra_units(code_points, encoding))

    def replace_span(self, span: Span, new_text: str) -> LineIndex:
        start, end = span
        text = "".join((self.text[:start], new_text, self.text[end:]))
        delta = len(new_text) - (end - start)
        # An edit can join or split a CRLF, so scan one more character on each side.
        scan_start = max(start - 1, 0)
        code_points = get_code_points(text[scan_start : end + delta + 1])
        new_starts = find_line_starts(code_points) + scan_start
        new_starts = new_starts[new_starts <= end + delta]
        inserted_code_points = code_points[start - scan_start :][: len(new_text)]
        new_extra_units = _find_extra_units(inserted_code_points, self.encoding) + start
        return LineIndex(
            text,
            self.encoding,
            _splice_offsets(self.line_starts, scan_start + 1, end + 1, new_starts, delta),
            _splice_offsets(self.extra_units, start, end, new_extra_units, delta),
        )

    def get_offset(self, position: Position) -> int:
        """`position` is clamped to its line, and to the text."""
        if position.line < 0:
            return 0
        if position.line >= len(self.line_starts):
            return len(self.text)
        start, end = int(self.line_starts[position.line]), len(self.text)
        if position.line + 1 < len(self.line_starts):
            end = int(self.line_starts[position.line + 1])
            end -= 2 if self.text.endswith("\r\n", 0, end) else 1
        extra_units = self.extra_units[slice(*self.extra_units.searchsorted((start, end)))]
        unit = start + min(max(position.character, 0), end - start + len(extra_units))
        trailing_units = extra_units + np.arange(1, len(extra_units) + 1)
        return unit - int(trailing_units.searchsorted(unit, "right"))

    def get_span(self, lsp_range: Range) -> Span:
        return Span(*sorted((self.get_offset(lsp_range.start), self.get_offset(lsp_range.end))))

    def get_ranges(self, spans: Sequence[Span]) -> list[Range]:
        offsets = np.array([offset for span in spans for offset in span], np.intp)
        lines = self.line_starts.searchsorted(offsets, "right") - 1
        starts = self.line_starts[lines]
        extra_counts = self.extra_units.searchsorted(offsets)
        extra_counts -= self.extra_units.searchsorted(starts)
        characters = offsets - starts + extra_counts
        positions = list(map(Position, lines.tolist(), characters.tolist(), strict=True))
        return list(map(Range, positions[::2], positions[1::2], strict=True))

    def get_range(self, span: Span) -> Range:
        return self.get_ranges([span])[0]


def _find_extra_units(code_points: NDArray[np.uint32], encoding: str) -> NDArray[np.intp]:
    offsets = [np.flatnonzero(code_points >= minimum) for minimum in _WIDTH_THRESHOLDS[encoding]]
    return np.sort(np.concatenate([np.empty(0, np.intp), *offsets]), kind="stable")


def _splice_offsets(
    offsets: NDArray[np.intp], start: int, end: int, new_offsets: NDArray[np.intp], delta: int
) -> NDArray[np.intp]:
    """Replace the sorted `offsets` from `start` to `end`, and shift the later ones by `delta`."""
    start_index, end_index = offsets.searchsorted((start, end))
    return np.concatenate((offsets[:start_index], new_offsets, offsets[end_index:] + delta))
