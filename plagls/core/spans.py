"""Character ranges, and their positions in lines and pages."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Span(NamedTuple):
    """A half-open range of code points."""

    start: int
    end: int

    def shift_by(self, delta: int) -> Span:
        return Span(self.start + delta, self.end + delta)

    def get_overlap(self, other: Span) -> int:
        """Return the number of code points in both spans."""
        return max(0, min(self.end, other.end) - max(self.start, other.start))

    def get_text(self, text: str) -> str:
        return text[self.start : self.end]


class TextChange(NamedTuple):
    """The range from `start` to `old_end` was replaced by the range from `start` to `new_end`."""

    start: int
    old_end: int
    new_end: int

    @property
    def length_delta(self) -> int:
        return self.new_end - self.old_end


def map_span(span: Span, changes: Iterable[TextChange]) -> Span:
    """Return the position of `span` after `changes`. It is empty if they replaced all of it."""
    start, end = span
    for change in changes:
        if start >= change.start:
            start = max(start + change.length_delta, change.new_end)
        if end > change.start:
            end = end + change.length_delta if end > change.old_end else change.start
    return Span(start, max(start, end))


def merge_spans(spans: Iterable[Span], max_gap: int = 0) -> list[Span]:
    """Sort `spans`, and merge those that are at most `max_gap` characters apart."""
    merged: list[Span] = []
    for span in sorted(spans):
        if merged and span.start - merged[-1].end <= max_gap:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, span.end))
        else:
            merged.append(span)
    return merged


def get_line_number(text: str, offset: int) -> int:
    """Return the 1-based line of `offset`. LF, CRLF and CR each end a line.

    This scans `text` up to `offset`. Use `core.lines.LineTable` for many offsets in one text.
    """
    count = text.count("\n", 0, offset)
    if text.find("\r", 0, offset) >= 0:
        count += text.count("\r", 0, offset) - text.count("\r\n", 0, offset + 1)
    return count + 1


def get_page_number(page_starts: Sequence[int], offset: int) -> int | None:
    """Return the 1-based page of `offset`, or None if the document has no pages."""
    return bisect_right(page_starts, offset) or None
