"""Joins the lines of a PDF into paragraphs, which may continue across columns and pages."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import pairwise
from statistics import median

import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from plagls.core.errors import PlaglsError
from plagls.core.metadata import DocumentMetadata
from plagls.parsing.document import AnnotationKind, ParsedDocument
from plagls.parsing.extractors.pdf.block_quotations import (
    LIST_ITEM_START,
    Paragraph,
    find_quoted_paragraphs,
)
from plagls.parsing.extractors.pdf.chars import LINE_END_HYPHEN
from plagls.parsing.extractors.pdf.dehyphenation import Dehyphenator
from plagls.parsing.extractors.pdf.glyphs import TextLine
from plagls.parsing.extractors.pdf.hidden_runs import PLACEHOLDER, HiddenRunTable
from plagls.parsing.extractors.pdf.page_labels import find_page_labels, read_declared_labels
from plagls.parsing.extractors.pdf.page_layout import (
    SUPERSCRIPT_NUMBER,
    PageLayout,
    compute_body_line_height,
    remove_headers_and_footers,
    separate_notes,
)
from plagls.parsing.extractors.pdf.page_reader import read_pages
from plagls.parsing.extractors.text_builder import TextBuilder, to_superscript
from plagls.parsing.rejections import ENCRYPTED

_MIN_PARAGRAPH_SPACING_RATIO = 1.35  # relative to the median line spacing
_MIN_FONT_CHANGE_RATIO = 1.2
_MAX_HEADING_CHARS = 120
_MAX_HEADING_WIDTH_RATIO = 0.5  # at the top of a page, where no spacing marks a heading

_SENTENCE_END = re.compile(r"[.!?:。！？؟][\"'”’»)\]]*[⁰¹²³⁴-⁹]*$")
_FINAL_BRACKETS = re.compile(r" ?[(\[][^()\[\]]*+[)\]]$")
_UNSPACED_SCRIPT_PAIR = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]{2}")


def _open_pdf(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise PlaglsError(ENCRYPTED) from None
        raise


def _is_ocr_paragraph_break(previous: TextLine, line: TextLine) -> bool:
    """Keep Tesseract's paragraphs, but continue a sentence across columns and pages."""
    if not (previous.ocr_paragraph and line.ocr_paragraph):
        return True
    return previous.ocr_paragraph != line.ocr_paragraph and not line.text[:1].islower()


def _is_paragraph_break(
    previous: TextLine, line: TextLine, line_spacing: float, width: float
) -> bool:
    """Return whether `line` starts a paragraph. A false positive would split a sentence."""
    if LIST_ITEM_START.match(line.text):
        return True
    if previous.ocr_paragraph or line.ocr_paragraph:
        return _is_ocr_paragraph_break(previous, line)
    min_height, max_height = sorted((previous.height, line.height))
    if line.text[:1].islower() or previous.text.endswith(LINE_END_HYPHEN):
        return previous.height > line.height * _MIN_FONT_CHANGE_RATIO**2  # only after a heading
    is_below = line.top > previous.top
    if max_height > min_height * _MIN_FONT_CHANGE_RATIO or (
        is_below and line.top - previous.top > line_spacing * _MIN_PARAGRAPH_SPACING_RATIO
    ):
        return True
    sentence_end = _SENTENCE_END.search(_FINAL_BRACKETS.sub("", previous.text)[-8:])
    if previous.width < width * (0.8 if sentence_end else 0.6):
        return True
    if not sentence_end:
        return False
    if is_below:
        return abs(line.left - previous.left) > min_height / 2
    return line.width < width * _MAX_HEADING_WIDTH_RATIO and line.text[-1:].isalpha()


def _ends_indented_block(paragraph: Paragraph, following: list[TextLine]) -> bool:
    """Return whether `following` starts with an indented first line, level with the block above."""
    if len(paragraph) < 2 or len(following) < 2 or not _ends_sentence(paragraph):
        return False
    line, next_line = following
    tolerance = line.height / 2
    return (
        all(abs(line.left - other.left) < tolerance for _, other in paragraph[-2:])
        and next_line.top > line.top
        and line.left - next_line.left > 2 * tolerance
        and not line.text[:1].islower()
    )


def _ends_sentence(paragraph: Paragraph) -> bool:
    """A block quotation has its citation after the period."""
    tail = " ".join(line.text for _, line in paragraph[-2:])
    return bool(_SENTENCE_END.search(_FINAL_BRACKETS.sub("", tail)[-8:]))


def _is_unfinished(paragraph: Paragraph) -> bool:
    """Return whether `paragraph` ends with a colon, or inside double quotation marks."""
    text = "".join(line.text for _, line in paragraph)
    return text.endswith(":") or text.count("“") > text.count("”") or text.count('"') % 2 == 1


def _group_paragraphs(pages: list[PageLayout]) -> Iterator[Paragraph]:
    """Yield the lines of each paragraph, each paired with its page index."""
    paragraph: Paragraph = []
    for page_index, (lines, _) in enumerate(pages):
        spacings = [
            current.top - previous.top
            for previous, current in pairwise(lines)
            if current.top > previous.top
        ]
        line_spacing = median(spacings) if spacings else 0
        for line_index, line in enumerate(lines):
            if paragraph:
                nearby_lines = [paragraph[-1][1], *lines[max(0, line_index - 2) : line_index + 2]]
                width = max(other.width for other in nearby_lines)
                if _is_paragraph_break(
                    paragraph[-1][1], line, line_spacing, width
                ) or _ends_indented_block(paragraph, lines[line_index : line_index + 2]):
                    yield paragraph
                    paragraph = []
            paragraph.append((page_index, line))
    if paragraph:
        yield paragraph


def _join_lines(lines: list[str]) -> str:
    """Join `lines` with spaces, except in scripts that do not separate words with spaces."""
    separators = (
        "" if _UNSPACED_SCRIPT_PAIR.match(previous[-1:] + current[:1]) else " "
        for previous, current in pairwise([*lines, ""])
    )
    return "".join(
        line + separator for line, separator in zip(lines, separators, strict=True)
    ).rstrip()


def _split_by_page(paragraph: Paragraph) -> dict[int, list[str]]:
    """Group lines by page index. A word that is hyphenated across pages goes to the first."""
    lines_by_page: dict[int, list[str]] = {}
    lines = [""]
    for page_index, line in paragraph:
        text = line.text
        if lines[-1].endswith(LINE_END_HYPHEN):
            rest_of_word, _, text = text.partition(" ")
            lines[-1] += rest_of_word
        lines = lines_by_page.setdefault(page_index, [])
        lines.append(text)
    return lines_by_page


class _PageWriter:
    def __init__(
        self,
        pages: list[PageLayout],
        detached_placeholders: list[list[str]],
        dehyphenator: Dehyphenator,
        run_table: HiddenRunTable,
    ) -> None:
        self._builder = TextBuilder()
        self._pages = pages
        self._detached_placeholders = detached_placeholders  # by page index
        self._repair_text = dehyphenator.repair_text
        self._run_table = run_table

    def write_pages(self, body_line_height: float) -> TextBuilder:
        builder = self._builder
        next_note_page = 0
        paragraphs = list(_group_paragraphs(self._pages))
        quoted_indices = find_quoted_paragraphs(paragraphs, self._pages)
        for index, paragraph in enumerate(paragraphs):
            first_page_index, first_line = paragraph[0]
            # A page's notes are deferred until the paragraph that continues from it has ended.
            # They split no quotation either, nor separate it from its lead-in.
            if not (index in quoted_indices or (index and _is_unfinished(paragraphs[index - 1]))):
                self._write_notes(range(next_note_page, first_page_index))
                next_note_page = first_page_index
            is_short = sum(len(line.text) for _, line in paragraph) < _MAX_HEADING_CHARS
            is_large = first_line.height > body_line_height * _MIN_FONT_CHANGE_RATIO
            is_ocr = first_line.ocr_paragraph is not None
            kind = AnnotationKind.HEADING if is_short and is_large and not is_ocr else None
            if not kind and index in quoted_indices:
                kind = AnnotationKind.QUOTATION
            with (
                builder.open_paragraph(kind),
                builder.annotate_range(AnnotationKind.OCR if is_ocr else None),
            ):
                for page_index, lines in _split_by_page(paragraph).items():
                    builder.write_text(" ")
                    self._start_page(page_index)
                    text = self._repair_text(_join_lines(lines))
                    self._write_body_text(text, self._pages[page_index].notes)
        self._write_notes(range(next_note_page, len(self._pages)))
        return builder

    def _start_page(self, page_index: int) -> None:
        while len(self._builder.page_starts) <= page_index:
            self._builder.start_page()

    def _write_notes(self, page_indices: range) -> None:
        """Write the notes of each page, then its hidden text that is on no visible line."""
        for page_index in page_indices:
            for number, note in self._pages[page_index].notes.items():
                with self._builder.open_paragraph(AnnotationKind.NOTE):
                    text = f"{to_superscript(number)} {self._repair_text(note)}"
                    self._run_table.write_text(self._builder, text)
            for placeholders in self._detached_placeholders[page_index]:
                with self._builder.open_paragraph():
                    self._start_page(page_index)
                    self._run_table.write_text(self._builder, placeholders)

    def _write_body_text(self, text: str, notes: dict[str, str]) -> None:
        for index, fragment in enumerate(SUPERSCRIPT_NUMBER.split(text)):
            if index % 2 and (number := unicodedata.normalize("NFKC", fragment)) in notes:
                note = PLACEHOLDER.sub(" ", notes[number].replace(f"{LINE_END_HYPHEN} ", ""))
                self._builder.write_note_reference(number, note.strip())
            else:
                self._run_table.write_text(self._builder, fragment)


def extract_document(data: bytes) -> ParsedDocument:
    run_table = HiddenRunTable()
    with closing(_open_pdf(data)) as pdf:
        page_texts, notice = read_pages(pdf, run_table)
        declared_labels = read_declared_labels(pdf)
        metadata = DocumentMetadata(
            pdf.get_metadata_value("Title"), (pdf.get_metadata_value("Author"),)
        )
    all_lines = remove_headers_and_footers([page.lines for page in page_texts])
    body_line_height = compute_body_line_height(all_lines)
    writer = _PageWriter(
        [separate_notes(lines, body_line_height) for lines in all_lines],
        [page.detached_placeholders for page in page_texts],
        Dehyphenator(" ".join(line.text for lines in all_lines for line in lines)),
        run_table,
    )
    document = writer.write_pages(body_line_height).build_document(metadata)
    labels = find_page_labels(declared_labels, [page.lines for page in page_texts])
    return replace(document, page_labels=labels, notice=notice)
