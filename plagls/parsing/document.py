"""The output of parsing: masked text, its annotations, and document metadata."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from plagls.core.metadata import DocumentMetadata
from plagls.core.spans import Span
from plagls.parsing.ocr.status import OcrStatus

# Masks markup inside a word, as in caf\'e or **b**old, where a space would split the word.
INLINE_MASK = "\N{WORD JOINER}"


class AnnotationKind(StrEnum):
    """The structural meaning that markup assigns to a range."""

    HEADING = "heading"
    QUOTATION = "quotation"  # a block quote, \enquote, <q>
    CITATION = "citation"  # \cite, a Pandoc key, a footnote reference, a link
    CITATION_FIELD = "citation-field"  # of a reference manager; the label has a line for each work
    NOTE = "note"  # the text of a footnote
    BIBLIOGRAPHY = "bibliography"
    LIST = "list"
    TABLE = "table"
    TABLE_ROW = "table-row"  # only in Word and OpenDocument files
    TABLE_CELL = "table-cell"  # likewise; the label is the index of its column
    FORMULA = "formula"
    OCR = "ocr"  # the recognized text of a picture
    HIDDEN = "hidden"  # text that a reader cannot see; the label is a `HiddenReason`


class HiddenReason(StrEnum):
    """Why a reader cannot see a range of text."""

    COLOR = "color"  # too little contrast with its background, or transparent
    TINY = "tiny"
    FORMATTING = "formatting"  # Word's hidden attribute, `display: none`, a PDF render mode
    OFF_PAGE = "off-page"
    COVERED = "covered"
    ASSISTIVE = "assistive"  # meant for screen readers, or shown on demand, like a tooltip


class Annotation(NamedTuple):
    kind: AnnotationKind
    start: int
    end: int
    label: str = ""  # of a citation: its keys, its target, or the text of its note


class MaskedText(NamedTuple):
    """`masked` is `raw` with everything except prose masked. Both have the same offsets."""

    raw: str
    masked: str
    annotations: tuple[Annotation, ...] = ()  # sorted by start; they may nest

    @classmethod
    def from_plain_text(cls, text: str) -> MaskedText:
        return cls(text, text)

    def get_slice(self, start: int, end: int) -> MaskedText:
        """Return the range from `start` to `end`, with annotations clipped and rebased to it."""
        annotations = (
            Annotation(
                kind, max(annotation_start, start) - start, min(annotation_end, end) - start, label
            )
            for kind, annotation_start, annotation_end, label in self.annotations
            if annotation_start < end and start <= annotation_end
        )
        return MaskedText(self.raw[start:end], self.masked[start:end], tuple(annotations))


@dataclass(frozen=True, slots=True)
class ParsedDocument:
    """A parsed file. If `is_extracted`, `text.raw` is the extracted text, not the file content."""

    text: MaskedText
    metadata: DocumentMetadata = DocumentMetadata()  # noqa: RUF009
    page_starts: tuple[int, ...] = ()  # the offset of each page or slide
    page_unit: str = "page"
    is_extracted: bool = False
    notice: str = ""  # names any part of the file that could not be parsed, and the remedy
    ocr_spans: tuple[Span, ...] = ()  # recognized by OCR; sorted and disjoint
    ocr_status: OcrStatus = OcrStatus.NOT_NEEDED
    page_labels: tuple[str, ...] = ()  # the printed number of each page, unless they count from 1

    def list_notices(self) -> list[str]:
        """Return `notice`, and the share of the text that OCR recognized, if there are any."""
        notices = [self.notice] if self.notice else []
        if ocr_length := sum(end - start for start, end in self.ocr_spans):
            percent = max(round(100 * ocr_length / len(self.text.raw)), 1)
            notices.append(f"{percent}% of the text was read by OCR, which can misread words")
        return notices
