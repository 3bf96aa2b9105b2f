"""Maps offsets in the extracted text of a Word document back to its XML."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple

from plagls.core.spans import Span
from plagls.parsing.document import AnnotationKind, ParsedDocument
from plagls.parsing.extractors.docx import DocxReader
from plagls.parsing.extractors.text_builder import TextBuilder
from plagls.parsing.extractors.zip_container import XmlElement, ZipContainer, get_local_name
from plagls.parsing.ocr.session import OcrSession
from plagls.parsing.ocr.status import OcrMode


class XmlPosition(NamedTuple):
    element: XmlElement  # a child of a run in the main part
    char_index: int | None  # in `element.text`; None if the text is elsewhere, as for a picture


class _Anchor(NamedTuple):
    start: int
    end: int
    element: XmlElement


class _AnchorRecorder(DocxReader):
    def __init__(self, container: ZipContainer) -> None:
        super().__init__(container)
        self.builder = TextBuilder()  # a note is written to another one
        self.anchors: list[_Anchor] = []  # sorted by start
        self.note_references: list[XmlElement] = []  # in the order of the notes

    def _write_text(self, element: XmlElement, builder: TextBuilder) -> None:
        start = builder.length
        super()._write_text(element, builder)
        if builder is self.builder and builder.length > start:
            self.anchors.append(_Anchor(start, builder.length, element))

    def _write_note(self, tag: str, reference: XmlElement, builder: TextBuilder) -> None:
        start = builder.length
        super()._write_note(tag, reference, builder)
        if builder is self.builder and builder.length > start:
            self.anchors.append(_Anchor(start, builder.length, reference))
            self.note_references.append(reference)


class DocxAnchors:
    """The XML tree of a document's main part, and where its extracted text came from."""

    def __init__(self, data: bytes) -> None:
        """`data` must have been parsed before, so that its OCR results are cached."""
        self.container = ZipContainer(data)
        document = OcrSession(data, OcrMode.CACHE_ONLY).run_extractor(self._extract_document)
        self.text = document.text.raw
        self.main_part = self._recorder.main_part
        self.root = self._recorder.document
        notes = [a for a in document.text.annotations if a.kind is AnnotationKind.NOTE]
        self._anchors = self._recorder.anchors + [
            _Anchor(note.start, note.end, reference)
            for note, reference in zip(notes, self._recorder.note_references, strict=False)
        ]

    def _extract_document(self, data: bytes) -> ParsedDocument:
        container = ZipContainer(data)
        self._recorder = _AnchorRecorder(container)
        self._recorder.write_body(self._recorder.builder)
        return self._recorder.builder.build_document(container.read_core_properties())

    def find_range(self, span: Span) -> tuple[XmlPosition, XmlPosition] | None:
        """Return the start and end of `span`, or None if the main part has no text.

        A note stands for its reference. Text without an element, such as that of a picture or of
        imported content, stands for the element before it.
        """
        if not self._anchors:
            return None
        first_index = bisect_right(self._anchors, span.start, key=lambda anchor: anchor.end)
        last_index = bisect_left(self._anchors, span.end, key=lambda anchor: anchor.start) - 1
        if first_index > last_index:
            position = XmlPosition(_get_body_element(self._anchors[max(last_index, 0)]), None)
            return position, position
        first, last = self._anchors[first_index], self._anchors[last_index]
        return self._locate_offset(first, span.start, True), self._locate_offset(
            last, span.end, False
        )

    def _locate_offset(self, anchor: _Anchor, offset: int, is_start: bool) -> XmlPosition:
        element = _get_body_element(anchor)
        if element is not anchor.element or get_local_name(element) != "t":
            return XmlPosition(element, None)
        # Extraction changes only whitespace, so the other characters correspond one to one.
        prefix = self.text[anchor.start : max(anchor.start, min(offset, anchor.end))]
        char_count = sum(not char.isspace() for char in prefix)
        text = element.text or ""
        indices = [index for index, char in enumerate(text) if not char.isspace()]
        if is_start:
            return XmlPosition(element, [*indices, len(text)][char_count])
        return XmlPosition(element, [-1, *indices][char_count] + 1)


def _get_body_element(anchor: _Anchor) -> XmlElement:
    """Return the ancestor that is a child of the outermost run. A text box allows no comment."""
    element = anchor.element
    for ancestor in (anchor.element, *anchor.element.iterancestors()):
        parent = ancestor.getparent()
        if parent is not None and get_local_name(parent) == "r":
            element = ancestor
    return element
