"""Edits to a draft, and the quick fixes that consist of them."""

from collections.abc import Iterable
from typing import NamedTuple

from plagls.attribution.citation_scope import ATTRIBUTION_CONTEXT_CHARS
from plagls.attribution.reference_lists import BLANK_LINE
from plagls.core.spans import Span


class TextEdit(NamedTuple):
    span: Span
    text: str

    def shift_by(self, delta: int) -> TextEdit:
        return TextEdit(self.span.shift_by(delta), self.text)


class CatalogAddition(NamedTuple):
    path: str  # of a .bib file
    text: str  # to append to it


class QuickFix(NamedTuple):
    title: str
    edits: tuple[TextEdit, ...]  # sorted and disjoint
    catalog_addition: CatalogAddition | None = None

    def apply_edits(self, text: str) -> str:
        for (start, end), replacement in reversed(self.edits):
            text = text[:start] + replacement + text[end:]
        return text


def expand_to_paragraphs(text: str, span: Span) -> Span:
    """Expand `span` to the blank line on each side, by at most ATTRIBUTION_CONTEXT_CHARS."""
    min_start = max(0, span.start - ATTRIBUTION_CONTEXT_CHARS)
    max_end = min(len(text), span.end + ATTRIBUTION_CONTEXT_CHARS)
    paragraph_starts = [line.end() for line in BLANK_LINE.finditer(text, min_start, span.start)]
    next_blank_line = BLANK_LINE.search(text, span.end, max_end)
    return Span(
        paragraph_starts[-1] if paragraph_starts else min_start,
        next_blank_line.start() if next_blank_line else max_end,
    )


def create_insertion(offset: int, text: str) -> TextEdit:
    return TextEdit(Span(offset, offset), text)


def merge_edits(edits: Iterable[TextEdit]) -> tuple[TextEdit, ...]:
    """Sort `edits`, keeping the order of insertions at one offset, and join those that touch.

    Editors differ in the order in which they apply adjacent edits.
    """
    merged_edits: list[TextEdit] = []
    for edit in sorted(edits, key=lambda edit: edit.span.start):
        if merged_edits and merged_edits[-1].span.end >= edit.span.start:
            previous = merged_edits.pop()
            span = Span(previous.span.start, max(previous.span.end, edit.span.end))
            edit = TextEdit(span, previous.text + edit.text)
        merged_edits.append(edit)
    return tuple(merged_edits)
