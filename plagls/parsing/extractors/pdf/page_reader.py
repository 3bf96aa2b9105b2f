"""Reads the visible lines of each PDF page, from its text layer or by OCR."""

import re
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from statistics import median
from typing import TYPE_CHECKING

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]

from plagls.parsing.document import HiddenReason
from plagls.parsing.extractors.pdf.bulk_calls import Boxes
from plagls.parsing.extractors.pdf.chars import LINE_END_HYPHEN, PageChars
from plagls.parsing.extractors.pdf.garbled_text import find_garbled_lines
from plagls.parsing.extractors.pdf.glyphs import PageGlyphs, TextLine
from plagls.parsing.extractors.pdf.hidden_runs import HiddenRunTable
from plagls.parsing.extractors.pdf.page_objects import PageObjects, compute_areas, list_page_objects
from plagls.parsing.extractors.pdf.pictures import (
    MAX_STAMP_CHARS,
    compute_magnification,
    find_text_pictures,
    get_text_handles,
)
from plagls.parsing.extractors.pdf.reading_order import read_lines
from plagls.parsing.extractors.pdf.rendering import PageRegion, deactivate_objects
from plagls.parsing.extractors.pdf.suspect_text import inspect_text_objects
from plagls.parsing.extractors.pdf.typed_text import count_typed_chars, format_typed_text_notice
from plagls.parsing.extractors.pdf.visibility import HiddenChars, PageVisibility, find_hidden_chars
from plagls.parsing.ocr.result import OcrText
from plagls.parsing.ocr.session import ImageRequest, compute_render_scale, recognize_images

if TYPE_CHECKING:
    from PIL.Image import Image

# Decoding every page of a scanned book would exceed the parser's timeout. After this many OCR
# layers have matched their scans, and none has failed to, only every nth is compared.
_MIN_VERIFIED_LAYERS = 30
_LAYER_SAMPLE_INTERVAL = 10
_MIN_PICTURE_WORDS = 8  # fewer are the labels of a chart or a logo
_MIN_COMPARED_WORDS = 10
_MAX_FALSE_LAYER_OVERLAP = 0.2  # the share of its words that OCR also finds
_LONG_WORD = re.compile(r"[^\W\d_]{4,}")
_DIGITS_AND_SPACES = re.compile(r"[\d\s]+")
_TRAILING_HYPHEN = re.compile(r"(?<=[^\W\d_])-$")


@dataclass(slots=True)
class PageText:
    lines: list[TextLine]
    detached_placeholders: list[str]  # of hidden runs on no visible line


@dataclass(slots=True)
class _PendingPage:
    """A page that needs OCR."""

    index: int
    boxes: list[Boxes]
    is_whole_page: bool
    is_garbled: bool = False  # then the image includes the text layer, and replaces it
    overlay_words: set[str] = field(default_factory=set)
    without_overlay: PageText | None = None
    with_overlay_hidden: PageText | None = None


def _find_long_words(text: str) -> set[str]:
    return set(_LONG_WORD.findall(text.lower()))


class _PageReader:
    def __init__(self, run_table: HiddenRunTable) -> None:
        self._run_table = run_table
        self._layer_count = 0
        self._has_false_layer = False
        self.pending_pages: list[_PendingPage] = []

    def read_page(self, page: pdfium.PdfPage, index: int) -> PageText:
        """Return the text layer of `page`, and add to `pending_pages` if it needs OCR."""
        chars = PageChars(page)
        objects = list_page_objects(page, chars.page_box, chars.boxes)
        visibility = self._check_visibility(page, chars, objects)
        text = self._lay_out_text(chars, visibility.hidden if visibility else {})
        if garbled_indices := find_garbled_lines([line.text for line in text.lines]):
            self.pending_pages.append(_PendingPage(index, [chars.page_box], True, is_garbled=True))
            text.lines = [line for row, line in enumerate(text.lines) if row not in garbled_indices]
        elif visibility:
            text = self._find_pictures(page, index, chars, objects, visibility) or text
        return text

    def _lay_out_text(self, chars: PageChars, hidden: HiddenChars) -> PageText:
        glyphs = PageGlyphs(chars, hidden, self._run_table)
        return PageText(read_lines(glyphs), glyphs.detached_placeholders)

    def _check_visibility(
        self, page: pdfium.PdfPage, chars: PageChars, objects: PageObjects
    ) -> PageVisibility | None:
        """Return None for a scan whose OCR layer is trusted without rendering."""
        if not (objects.types == raw.FPDF_PAGEOBJ_TEXT).any():
            return PageVisibility()
        texts = inspect_text_objects(page, objects)
        if (texts.is_unpainted | texts.is_overpainted).mean() > 0.5:
            image_area = compute_areas(objects.bounds[objects.types == raw.FPDF_PAGEOBJ_IMAGE])
            if image_area.sum() > compute_areas(chars.page_box) / 2:
                self._layer_count += 1
                is_sampled = self._layer_count % _LAYER_SAMPLE_INTERVAL == 0
                is_trusted = self._layer_count > _MIN_VERIFIED_LAYERS and not self._has_false_layer
                if is_trusted and not is_sampled:
                    return None
        return find_hidden_chars(page, chars, objects, texts)

    def _find_pictures(
        self,
        page: pdfium.PdfPage,
        index: int,
        chars: PageChars,
        objects: PageObjects,
        visibility: PageVisibility,
    ) -> PageText | None:
        """Queue the pictures of text on `page`. Return its text if the overlay is hidden text."""
        overlay, hidden = visibility.overlay, visibility.hidden
        char_count = len(chars.nonblank_indices) - len(hidden)
        aligned_boxes = chars.boxes[list(overlay) if visibility.is_overlay_aligned else []]
        boxes = find_text_pictures(page, objects, chars.page_box, char_count, aligned_boxes)
        is_false_layer = not visibility.is_overlay_aligned
        if is_false_layer and not boxes and HiddenReason.FORMATTING not in overlay.values():
            return self._lay_out_text(chars, hidden | overlay)  # behind a photograph or a drawing
        if not (boxes or is_false_layer):
            return None
        is_whole_page = char_count - len(overlay) <= MAX_STAMP_CHARS
        if overlay:
            boxes = [chars.page_box]
        pending = _PendingPage(index, boxes, is_whole_page)
        if overlay:
            self._has_false_layer |= is_false_layer
            is_kept = np.ones(len(chars.text), np.bool_)
            is_kept[chars.nonblank_indices] = False
            is_kept[list(overlay)] = True
            overlay_text = "".join(chars.text[kept] for kept in np.flatnonzero(is_kept).tolist())
            pending.overlay_words = _find_long_words(overlay_text) if is_false_layer else set()
            pending.without_overlay = self._lay_out_text(chars, hidden | dict.fromkeys(overlay))
            pending.with_overlay_hidden = self._lay_out_text(chars, hidden | overlay)
        self.pending_pages.append(pending)
        return None


def _compute_ocr_scale(box: Boxes) -> float:
    magnification = compute_magnification(box)
    return compute_render_scale(*((box[2:] - box[:2]) * magnification).tolist()) * magnification


def _render_image(pdf: pdfium.PdfDocument, pending: _PendingPage, box: Boxes) -> Image:
    """Render `box` as it is displayed, but without a text layer that has been read."""
    from PIL.Image import fromarray

    with closing(pdf[pending.index]) as page:
        page_box = np.array(page.get_bbox(), np.float32)
        objects = list_page_objects(page, page_box, np.zeros((0, 4), np.float32))
        with deactivate_objects([] if pending.is_garbled else get_text_handles(objects)):
            pixels = PageRegion(page, box, _compute_ocr_scale(box)).render_pixels(is_grayscale=True)
        return fromarray(pixels).rotate(-page.get_rotation(), expand=True)


def _convert_ocr_lines(text: OcrText, box: Boxes, image_id: tuple[int, int]) -> list[TextLine]:
    """Convert to points. All lines get one height, because an OCR box depends on its letters."""
    scale = _compute_ocr_scale(box)
    heights = [line.bottom - line.top for lines in text.paragraphs for line in lines]
    height = median(heights) / scale if heights else 0
    x, y = float(box[0]), -float(box[3])
    return [
        TextLine(
            _TRAILING_HYPHEN.sub(LINE_END_HYPHEN, line.text),
            x + line.left / scale,
            x + line.right / scale,
            y + line.top / scale,
            y + line.top / scale + height,
            ocr_paragraph=(*image_id, paragraph_index),
        )
        for paragraph_index, lines in enumerate(text.paragraphs)
        for line in lines
    ]


def _insert_lines(lines: list[TextLine], new_lines: list[TextLine]) -> None:
    """Insert `new_lines` after the last upright line that is above them in their column."""
    left, right = min(line.left for line in new_lines), max(line.right for line in new_lines)
    positions = (
        position
        for position, line in enumerate(lines, 1)
        if not line.is_rotated
        and line.top < new_lines[0].top
        and line.left < right
        and left < line.right
    )
    position = max(positions, default=0)
    lines[position:position] = new_lines


def _merge_ocr_results(text: PageText, pending: _PendingPage, results: list[OcrText]) -> PageText:
    if pending.without_overlay and pending.with_overlay_hidden:
        words = _find_long_words(" ".join(results[0].join_paragraphs()))
        if not results[0].is_legible or len(words) < _MIN_COMPARED_WORDS:
            return text  # the layer may be a transcript of handwriting
        is_false_layer = len(pending.overlay_words) >= _MIN_COMPARED_WORDS and (
            len(pending.overlay_words & words)
            < min(len(pending.overlay_words), len(words)) * _MAX_FALSE_LAYER_OVERLAP
        )
        text = pending.with_overlay_hidden if is_false_layer else pending.without_overlay
    for image_index, (box, result) in enumerate(zip(pending.boxes, results, strict=True)):
        lines = _convert_ocr_lines(result, box, (pending.index, image_index))
        word_count = sum(len(line.text.split()) for line in lines)
        if pending.is_garbled:
            if lines and result.is_legible:
                text.lines = lines
        elif word_count >= (1 if pending.is_whole_page else _MIN_PICTURE_WORDS):
            _insert_lines(text.lines, lines)
    return text


def _drop_displaced_headers(texts: list[PageText], run_table: HiddenRunTable) -> None:
    """Omit a hidden line that is visible on other pages, like a header on a landscape page."""
    if not any(text.detached_placeholders for text in texts):
        return
    line_counts = Counter(
        _DIGITS_AND_SPACES.sub("", line.text) for text in texts for line in text.lines
    )
    for text in texts:
        text.detached_placeholders = [
            placeholders
            for placeholders in text.detached_placeholders
            if line_counts[_DIGITS_AND_SPACES.sub("", run_table.expand_placeholders(placeholders))]
            < 2
        ]


def _has_only_stamps(texts: list[PageText], pending_pages: list[_PendingPage]) -> bool:
    """Return whether every page needs OCR, and no more than a stamp or a header has been read."""
    if sum(pending.is_whole_page for pending in pending_pages) < len(texts):
        return False
    lines = [line for text in texts for line in text.lines]
    distinct_texts = {_DIGITS_AND_SPACES.sub("", line.text) for line in lines}
    has_ocr_text = any(line.ocr_paragraph for line in lines)
    return not has_ocr_text and sum(map(len, distinct_texts)) <= MAX_STAMP_CHARS


def read_pages(pdf: pdfium.PdfDocument, run_table: HiddenRunTable) -> tuple[list[PageText], str]:
    """Return the text of each page, and a notice if there is text outside the pages' content."""
    reader = _PageReader(run_table)
    texts = []
    typed_char_count = 0
    for index, page in enumerate(pdf):
        with closing(page):
            texts.append(reader.read_page(page, index))
            typed_char_count += count_typed_chars(page)
    notice = format_typed_text_notice(typed_char_count)
    requests = [
        ImageRequest(
            f"page {pending.index + 1} {box.round().tolist()} {pending.is_garbled}",
            partial(_render_image, pdf, pending, box),
            pending.index + 1,
            is_picture=not pending.is_whole_page,
        )
        for pending in reader.pending_pages
        for box in pending.boxes
    ]
    results = iter(recognize_images(requests))
    for pending in reader.pending_pages:
        page_results = list(islice(results, len(pending.boxes)))
        texts[pending.index] = _merge_ocr_results(texts[pending.index], pending, page_results)
    if _has_only_stamps(texts, reader.pending_pages):
        return [PageText([], []) for _ in texts], notice  # so that it is not shown as checked
    _drop_displaced_headers(texts, run_table)
    return texts, notice
