"""Builds a `ParsedDocument` from extracted paragraphs, annotations, notes and pages."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from plagls.core.metadata import DocumentMetadata
from plagls.parsing.document import (
    INLINE_MASK,
    Annotation,
    AnnotationKind,
    HiddenReason,
    MaskedText,
    ParsedDocument,
)

if TYPE_CHECKING:
    from plagls.parsing.extractors.zip_container import XmlElement

_MAX_COLUMN_INDEX = 63  # bounds the cost of counting the cells before one
_MIN_QUOTATION_INDENT_POINTS = 20  # relative to the body margin; style guides ask for 36
_MAX_STRAY_HANGING_POINTS = 6  # dragging the ruler leaves less; a list or an entry has more
_NOTE_NUMBERS = re.compile(r"([\d\s,–-]+)((?:\(.*)?)")
_WHITESPACE = re.compile(r"[ \t\r\n\f\v]{2,}|[\t\r\n\f\v]")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_CITATION_KINDS = (AnnotationKind.CITATION, AnnotationKind.CITATION_FIELD)
_STYLE_KINDS = (
    (re.compile(r"bibliograph|literaturverz|works cited"), AnnotationKind.BIBLIOGRAPHY),
    (re.compile(r"quot|^block ?text|zitat|^cita(?:tion|zione|at)?$"), AnnotationKind.QUOTATION),
    (re.compile(r"^(?:heading|title|subtitle)"), AnnotationKind.HEADING),
    (re.compile(r"^(?:list|toc|contents)"), AnnotationKind.LIST),
)


@lru_cache(1024)
def classify_style(name: str) -> AnnotationKind | None:
    """Return the annotation kind that a word processor's paragraph style `name` implies."""
    return next((kind for pattern, kind in _STYLE_KINDS if pattern.search(name.lower())), None)


def to_superscript(number: str) -> str:
    return number.translate(_SUPERSCRIPTS)


def raise_note_numbers(text: str) -> str:
    """Return a raised run with superscript digits, if it is like "3,5-7" or "3(p12)"."""
    match = _NOTE_NUMBERS.fullmatch(text)
    return to_superscript(match[1]) + match[2] if match else text


def get_block_indent(left_points: float, first_line_points: float) -> float:
    """Return the indent of a paragraph's block. A hanging one, as in a bibliography, has none."""
    return 0 if first_line_points < -_MAX_STRAY_HANGING_POINTS else max(0, left_points)


class TextBuilder:
    def __init__(self) -> None:
        self._fragments: list[str] = []
        self.length = 0
        self._annotations: list[Annotation] = []
        self.page_starts: list[int] = []
        self._notes: list[str] = []
        self._title = ""
        self._paragraph_indents: list[tuple[float, int, int]] = []  # indent, start, end
        self._hidden_fragments: dict[int, str] = {}  # the raw text, by index in `_fragments`
        self._note_builders: dict[int, TextBuilder] = {}  # of notes with hidden text, by number

    def write_text(self, text: str | None) -> None:
        """Append `text` to the current paragraph, collapsing each run of whitespace to a space."""
        if not text:
            return
        if "  " in text or not text.isprintable():  # much faster than a search that finds nothing
            text = _WHITESPACE.sub(" ", text)
        last_index = len(self._fragments) - 1
        if last_index < 0 or (
            self._fragments[-1][-1] in " \n" and last_index not in self._hidden_fragments
        ):
            text = text.lstrip(" ")
        self._append_fragment(text)

    def write_hidden_text(
        self, text: str | None, reason: HiddenReason, *, leaves_gap: bool | None = None
    ) -> None:
        """Append `text` to `raw` only: it is masked, and annotated as `HIDDEN` with `reason`.

        If `leaves_gap`, the mask separates the adjacent words; otherwise it joins them. By default
        only text that is hidden by its colour, or covered, leaves a gap.
        """
        text = _WHITESPACE.sub(" ", text or "")
        if leaves_gap is None:
            leaves_gap = reason in (HiddenReason.COLOR, HiddenReason.COVERED)
        if not text.strip():
            self.write_text(text)
        else:
            self._append_hidden_fragment(text, reason, leaves_gap)

    def write_run(
        self, text: str | None, reason: HiddenReason | None, *, leaves_gap: bool = False
    ) -> None:
        """Append `text`, which is hidden if there is a `reason`. Even a space can be hidden."""
        if not reason or not text:
            self.write_text(text)
        elif leaves_gap or reason not in (HiddenReason.TINY, HiddenReason.FORMATTING):
            self.write_hidden_text(text, reason, leaves_gap=True)
        else:
            self._append_hidden_fragment(_WHITESPACE.sub(" ", text), reason, leaves_gap=False)

    def reveal_uncertain_text(self, start: int) -> None:
        """Unmask the text from `start` that is hidden by colour, unless most of it is legible.

        Call it on a paragraph that may lie over a picture. Black text that outweighs the white text
        shows that the picture is light.
        """
        first_index = len(self._annotations)
        while first_index and self._annotations[first_index - 1].end > start:
            first_index -= 1
        annotations = self._annotations[first_index:]
        hidden = {
            a.start: a.end - a.start
            for a in annotations
            if a.kind is AnnotationKind.HIDDEN and a.label == HiddenReason.COLOR
        }
        if not hidden or 2 * sum(hidden.values()) < self.length - start:
            return
        self._annotations[first_index:] = [
            a for a in annotations if a.kind is not AnnotationKind.HIDDEN or a.start not in hidden
        ]
        index, offset = len(self._fragments), self.length
        while offset > start:
            index -= 1
            offset -= len(self._fragments[index])
            if offset in hidden:
                self._fragments[index] = self._hidden_fragments.pop(index)

    def _append_hidden_fragment(self, text: str, reason: HiddenReason, leaves_gap: bool) -> None:
        start = self.length
        self._hidden_fragments[len(self._fragments)] = text
        self._append_fragment((" " if leaves_gap else INLINE_MASK) * len(text))
        self.add_annotation(AnnotationKind.HIDDEN, start, reason)

    def _append_fragment(self, text: str) -> None:
        if text:
            self._fragments.append(text)
            self.length += len(text)

    def end_line(self) -> None:
        if self._fragments and self._fragments[-1][-1] != "\n":
            self._append_fragment("\n")

    def end_paragraph(
        self, start: int = 0, kind: AnnotationKind | None = None, indent: float | None = None
    ) -> None:
        """End the paragraph that began at `start`.

        Pass `indent`, in points, if it could indicate a block quotation.
        """
        self.add_annotation(kind, start)
        if kind is None and indent is not None and self.length > start:
            self._paragraph_indents.append((indent, start, self.length))
        self.end_line()
        if self._fragments and self._fragments[-1] != "\n\n":
            self._fragments[-1] = "\n\n"
            self.length += 1

    def start_page(self) -> None:
        self.page_starts.append(self.length)

    def add_annotation(self, kind: AnnotationKind | None, start: int, label: str = "") -> None:
        """Annotate the text from `start` to the end, unless it is empty or `kind` is None."""
        if kind in _CITATION_KINDS and self._is_hidden_from(start):
            return
        if kind and self.length > start:
            self._annotations.append(Annotation(kind, start, self.length, label))

    def _is_hidden_from(self, start: int) -> bool:
        has_hidden_text = bool(self._hidden_fragments)
        return has_hidden_text and not self.get_text(start).replace(INLINE_MASK, "").strip()

    @contextmanager
    def annotate_range(self, kind: AnnotationKind | None, label: str = "") -> Iterator[None]:
        start = self.length
        yield
        self.add_annotation(kind, start, label)

    def annotate_table_part(
        self, element: XmlElement, is_row: bool
    ) -> AbstractContextManager[None]:
        """Annotate the text of `element`, which is a row or else a cell."""
        if is_row:
            return self.annotate_range(AnnotationKind.TABLE_ROW)
        preceding_cells = element.itersiblings(str(element.tag), preceding=True)
        column = sum(1 for _ in islice(preceding_cells, _MAX_COLUMN_INDEX))
        return self.annotate_range(AnnotationKind.TABLE_CELL, str(column))

    @contextmanager
    def open_paragraph(
        self, kind: AnnotationKind | None = None, indent: float | None = None
    ) -> Iterator[None]:
        self.end_paragraph()
        start = self.length
        yield
        self.end_paragraph(start, kind, indent)

    def propose_title(self, start: int) -> None:
        """Use the text from `start` as the title, unless one was already proposed.

        It overrides the title property of the file, which may be inherited from a template.
        """
        self._title = self._title or self.get_text(start).replace(INLINE_MASK, "")

    def write_note_reference(self, number: str, note: str) -> None:
        with self.annotate_range(AnnotationKind.CITATION, note):
            self.write_text(to_superscript(number))

    def add_built_note(self, note: TextBuilder, reference_reason: HiddenReason | None) -> None:
        """Write a note reference. `note` is written last, so that it splits no sentence."""
        number = len(self._notes) + 1
        self._notes.append(" ".join(note.get_text(0).replace(INLINE_MASK, "").split()))
        if note._hidden_fragments:
            self._note_builders[number] = note
        if reference_reason:
            self.write_run(to_superscript(str(number)), reference_reason)
        else:
            self.write_note_reference(str(number), self._notes[-1])

    def _write_note_fragments(self, note: TextBuilder) -> None:
        reasons = (a.label for a in note._annotations if a.kind is AnnotationKind.HIDDEN)
        for index, fragment in enumerate(note._fragments):
            if text := note._hidden_fragments.get(index):
                self._append_hidden_fragment(text, HiddenReason(next(reasons)), fragment.isspace())
            else:
                self.write_text(fragment)

    def get_text(self, start: int) -> str:
        """Return the text from `start`, with hidden text masked."""
        index = len(self._fragments)
        offset = self.length
        while offset > start:
            index -= 1
            offset -= len(self._fragments[index])
        return "".join(self._fragments[index:])[start - offset :]

    def _find_indented_quotations(self) -> list[Annotation]:
        char_counts = Counter[float]()
        for indent, start, end in self._paragraph_indents:
            char_counts[indent] += end - start
        # The margin is the smallest indent with at least 10% of the text of the most common one.
        min_char_count = max(char_counts.values(), default=0) / 10
        margin = min(
            (indent for indent, count in char_counts.items() if count >= min_char_count), default=0
        )
        return [
            Annotation(AnnotationKind.QUOTATION, start, end)
            for indent, start, end in self._paragraph_indents
            if indent - max(0, margin) >= _MIN_QUOTATION_INDENT_POINTS
        ]

    def build_document(self, metadata: DocumentMetadata, page_unit: str = "page") -> ParsedDocument:
        for number, note in enumerate(self._notes, 1):
            with self.open_paragraph(AnnotationKind.NOTE):
                self.write_text(f"{to_superscript(str(number))} ")
                if note_builder := self._note_builders.get(number):
                    self._write_note_fragments(note_builder)
                else:
                    self.write_text(note)
        text = self.get_text(0)
        annotations = sorted(
            self._annotations + self._find_indented_quotations(),
            key=lambda annotation: (annotation.start, -annotation.end),
        )
        raw = text
        if self._hidden_fragments:
            raw = "".join(
                self._hidden_fragments.get(index, fragment)
                for index, fragment in enumerate(self._fragments)
            )
        masked_text = MaskedText(raw, text, tuple(annotations))
        metadata = metadata._replace(title=self._title or metadata.title)
        return ParsedDocument(
            masked_text, metadata, tuple(self.page_starts), page_unit, is_extracted=True
        )
