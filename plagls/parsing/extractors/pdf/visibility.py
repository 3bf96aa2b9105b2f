"""Finds the characters of a PDF page that a reader cannot see.

A suspect character is hidden if rendering the page without it changes none of its pixels. If the
page shows other ink in its position, it belongs to an overlay, such as the OCR layer of a scan.
"""

from dataclasses import dataclass, field

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]
from numpy.typing import NDArray

from plagls.parsing.document import HiddenReason
from plagls.parsing.extractors.pdf.bulk_calls import Boxes, read_char_objects, read_tight_char_boxes
from plagls.parsing.extractors.pdf.chars import PageChars
from plagls.parsing.extractors.pdf.page_objects import PageObjects, compute_areas, contains_centers
from plagls.parsing.extractors.pdf.rendering import (
    PageRegion,
    compute_channel_distance,
    count_pixels,
    deactivate_objects,
    erase_boxes,
    find_edges,
)
from plagls.parsing.extractors.pdf.suspect_text import MAX_SIMILAR_COLOR_DISTANCE, TextObjects

type HiddenChars = dict[int, HiddenReason | None]  # by index; None omits a character unreported

_MIN_VISIBLE_DISTANCE = 20  # of 255; #eee on white has 17
_MAX_TINY_HEIGHT_POINTS = 2.6  # of the advance box, which is about 1.15 times the font size
_MAX_TINY_HEIGHT_RATIO = 0.004  # of the page's longer side, for pages that are scaled down
_MAX_LABEL_DISTANCE_POINTS = 25  # from the paths of its drawing
_MAX_GLYPH_OFFSET_POINTS = 12  # of a glyph outline from the centre of its advance box
_MAX_FONT_SIZE_SAMPLES = 200
_MIN_INSET_WIDTH_PIXELS = 6  # a box this wide is inset, to exclude its neighbours' antialiasing
_MIN_OVERLAY_INK_RATIO = 0.3  # of the invisible characters of a line
_MIN_OVERLAY_PADDING_CHARS = 100  # fewer on blank paper are noise in an OCR layer
_MIN_WORD_GAPS = 8
_MAX_GAP_INK_RATIO = 0.6  # edge density between words, relative to that within words


@dataclass(slots=True)
class PageVisibility:
    hidden: HiddenChars = field(default_factory=dict)
    overlay: HiddenChars = field(default_factory=dict)  # invisible, but positioned on ink
    is_overlay_aligned: bool = True  # its word gaps coincide with gaps in the ink


def find_hidden_chars(
    page: pdfium.PdfPage, chars: PageChars, objects: PageObjects, texts: TextObjects
) -> PageVisibility:
    indices = chars.nonblank_indices
    boxes = np.asfortranarray(chars.boxes.take(indices, 0))  # its columns are used separately
    is_off_page = ~contains_centers(chars.page_box, boxes)
    page_side = (chars.page_box[2:] - chars.page_box[:2]).max()
    max_tiny_height = min(_MAX_TINY_HEIGHT_POINTS, page_side * _MAX_TINY_HEIGHT_RATIO)
    is_small = np.maximum(*(boxes[:, 2:] - boxes[:, :2]).T) < max_tiny_height
    visibility = PageVisibility()
    is_candidate = is_off_page | is_small
    if texts.is_suspect.any():
        bounds = texts.bounds[texts.is_suspect]
        margin = (bounds[:, 2:] - bounds[:, :2]).min(1).max() + _MAX_GLYPH_OFFSET_POINTS
        is_candidate |= contains_centers(_enclose_boxes(bounds, float(margin)), boxes)
    if not is_candidate.any():
        return visibility
    rows = _find_object_rows(chars, indices[is_candidate], texts)
    indices, is_off_page = indices[is_candidate], is_off_page[is_candidate]
    is_in_figure = (rows < 0) | texts.is_in_figure[rows]
    is_tiny = is_small[is_candidate] & ~is_in_figure
    is_suspect = (rows >= 0) & texts.is_suspect[rows] & ~is_off_page
    if is_suspect.any():
        _compare_renderings(page, chars, indices[is_suspect], rows[is_suspect], texts, visibility)
    for index in _select_tiny_chars(chars, indices[is_tiny], objects):
        if index not in visibility.overlay:
            visibility.hidden[index] = HiddenReason.TINY
    visibility.hidden |= dict.fromkeys(indices[is_off_page].tolist(), HiddenReason.OFF_PAGE)
    for index in indices[is_in_figure].tolist():
        if index in visibility.hidden:
            visibility.hidden[index] = None
    return visibility


def _enclose_boxes(boxes: Boxes, margin: float) -> Boxes:
    return np.concatenate([boxes[:, :2].min(0) - margin, boxes[:, 2:].max(0) + margin])


def _find_object_rows(
    chars: PageChars, indices: NDArray[np.intp], texts: TextObjects
) -> NDArray[np.intp]:
    """Return each character's row in `texts`, or -1 if it is in a figure that was not listed."""
    rows_by_handle = {handle: row for row, handle in enumerate(texts.handles.tolist())}
    handles = read_char_objects(chars.address, indices.tolist())
    return np.array([rows_by_handle.get(handle, -1) for handle in handles], np.intp)


def _select_tiny_chars(
    chars: PageChars, indices: NDArray[np.intp], objects: PageObjects
) -> list[int]:
    """Exclude labels of drawings, and punctuation whose font has no ascent and descent."""
    if not len(indices):
        return []
    is_drawing = objects.types == raw.FPDF_PAGEOBJ_PATH
    drawing_bounds = objects.bounds[is_drawing]
    extent = _enclose_boxes(chars.boxes[indices], _MAX_LABEL_DISTANCE_POINTS)
    if contains_centers(extent, drawing_bounds).sum() * 10 > len(indices):
        return []
    # A Type 3 font may have any nominal size, and its full stop has a tiny box.
    other_indices = np.setdiff1d(chars.nonblank_indices, indices, assume_unique=True)
    sample = other_indices[:: len(other_indices) // _MAX_FONT_SIZE_SAMPLES + 1].tolist()
    legible_sizes = {_read_font_size(chars, index) for index in sample}
    return [
        index
        for index in indices.tolist()
        if (size := _read_font_size(chars, index)) < _MAX_TINY_HEIGHT_POINTS
        and (size not in legible_sizes or chars.text[index].isalnum())
    ]


def _read_font_size(chars: PageChars, index: int) -> float:
    """Return the font size of the character at `index` in page space, to 0.01 points."""
    matrix = raw.FS_MATRIX()
    raw.FPDFText_GetMatrix(chars.text_page.raw, index, matrix)
    size = raw.FPDFText_GetFontSize(chars.text_page.raw, index) * np.hypot(matrix.c, matrix.d)
    return round(abs(float(size)), 2)


def _compare_renderings(
    page: pdfium.PdfPage,
    chars: PageChars,
    indices: NDArray[np.intp],
    rows: NDArray[np.intp],
    texts: TextObjects,
    visibility: PageVisibility,
) -> None:
    """Add those of the suspect characters `indices` that are invisible to `visibility`."""
    loose_boxes = chars.boxes[indices]
    region = PageRegion.enclose_boxes(page, loose_boxes, chars.page_box)
    is_unpainted = texts.is_unpainted[rows]
    if is_unpainted.all():
        edges = find_edges(region.render_pixels(is_grayscale=True))
        unpainted: HiddenChars = dict.fromkeys(indices.tolist(), HiddenReason.FORMATTING)
        _separate_overlay(chars, unpainted, region, edges, visibility)
        return
    pixels = region.render_pixels()
    tight_boxes = read_tight_char_boxes(chars.address, indices.tolist())
    pixel_boxes = region.to_pixel_boxes(tight_boxes)
    pixel_boxes[pixel_boxes[:, 2] - pixel_boxes[:, 0] >= _MIN_INSET_WIDTH_PIXELS] += (1, 0, -1, 0)
    with deactivate_objects(texts.handles[texts.is_suspect].tolist()):
        backdrop = region.render_pixels()
    is_changed = compute_channel_distance(pixels, backdrop) >= _MIN_VISIBLE_DISTANCE
    has_outline = (tight_boxes[:, 2:] - tight_boxes[:, :2]).min(1) > 0.01
    is_invisible = is_unpainted | has_outline & (count_pixels(is_changed, pixel_boxes) == 0)
    invisible: HiddenChars = {}
    for position in np.flatnonzero(is_invisible).tolist():
        left, top, right, bottom = pixel_boxes[position].tolist()
        color = pixels[max((top + bottom - 1) // 2, 0), max((left + right - 1) // 2, 0)]
        if reason := _explain_invisibility(texts, rows[position], color[::-1]):
            invisible[int(indices[position])] = reason
    if invisible:
        levels = pixels[..., 0] // 4 + pixels[..., 1] // 2 + pixels[..., 2] // 4
        _separate_overlay(chars, invisible, region, find_edges(levels), visibility)


def _explain_invisibility(
    texts: TextObjects, row: int, rendered_color: NDArray[np.uint8]
) -> HiddenReason | None:
    """Return None if there is no cause, as when this machine lacks a font that is not embedded."""
    if texts.is_unpainted[row] or texts.is_optional[row]:
        return HiddenReason.FORMATTING
    if compute_channel_distance(texts.colors[row], rendered_color) <= MAX_SIMILAR_COLOR_DISTANCE:
        return HiddenReason.COLOR
    if texts.is_overpainted[row]:
        return HiddenReason.COVERED
    if texts.is_clipped[row]:
        return HiddenReason.OFF_PAGE
    return HiddenReason.COLOR if texts.is_transparent[row] else None


def _separate_overlay(
    chars: PageChars,
    invisible: HiddenChars,
    region: PageRegion,
    edges: NDArray[np.bool_],
    visibility: PageVisibility,
) -> None:
    """Assign each line of `invisible` characters to the overlay if it lies on ink."""
    indices = np.fromiter(invisible, np.intp)
    visible_indices = np.setdiff1d(chars.nonblank_indices, indices, assume_unique=True)
    erase_boxes(edges, region.to_pixel_boxes(chars.boxes[visible_indices]))
    edge_counts = count_pixels(edges, region.to_pixel_boxes(chars.boxes[indices]))
    line_numbers = np.cumsum(chars.code_points == ord("\n"))[indices]
    inked_counts = np.bincount(line_numbers, edge_counts > 0)[line_numbers]
    is_overlay = inked_counts >= np.bincount(line_numbers)[line_numbers] * _MIN_OVERLAY_INK_RATIO
    is_overlay &= inked_counts > 2  # a border may cross one character
    off_ink_count = np.count_nonzero(~is_overlay)
    if off_ink_count < min(_MIN_OVERLAY_PADDING_CHARS, int(is_overlay.sum())):
        is_overlay[:] = True
    for index, is_in_overlay in zip(indices.tolist(), is_overlay.tolist(), strict=True):
        (visibility.overlay if is_in_overlay else visibility.hidden)[index] = invisible[index]
    if is_overlay.any():
        word_boxes = region.to_pixel_boxes(chars.boxes[indices[is_overlay]])
        word_density = edge_counts[is_overlay].sum() / max(int(compute_areas(word_boxes).sum()), 1)
        gap_boxes = region.to_pixel_boxes(_find_word_gaps(chars, indices[is_overlay]))
        gap_boxes += (1, 1, -1, -1)
        gap_boxes = gap_boxes[compute_areas(gap_boxes) > 0]
        if len(gap_boxes) >= _MIN_WORD_GAPS:
            gap_densities = count_pixels(edges, gap_boxes) / compute_areas(gap_boxes)
            ink_limit = float(word_density) * _MAX_GAP_INK_RATIO
            visibility.is_overlay_aligned = float(gap_densities.mean()) < ink_limit


def _find_word_gaps(chars: PageChars, indices: NDArray[np.intp]) -> Boxes:
    """Return the box between each two characters of `indices` that one space separates."""
    before = indices[:-1][np.diff(indices) == 2]
    before = before[chars.code_points[before + 1] == ord(" ")]
    corners = np.concatenate([chars.boxes[before], chars.boxes[before + 2]], 1).reshape(-1, 4, 2)
    return np.sort(corners, 1)[:, 1:3].reshape(-1, 4)  # the inner two edges on each axis
