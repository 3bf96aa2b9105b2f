"""Finds the regions of a PDF page that show text without a text layer."""

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]
from numpy.typing import NDArray

from plagls.parsing.extractors.pdf.bulk_calls import Boxes, declare_function
from plagls.parsing.extractors.pdf.page_objects import PageObjects, compute_areas, intersect_boxes
from plagls.parsing.extractors.pdf.rendering import (
    PageRegion,
    deactivate_objects,
    erase_boxes,
    find_edges,
)

MAX_STAMP_CHARS = 500  # a scanned page may have a stamp, a header or a page number as text
_MAX_PAGE_NUMBER_CHARS = 80
_MIN_SCAN_AREA_RATIO = 0.5  # of the page
_MIN_SOLE_PICTURE_AREA_RATIO = 0.15  # of a page that has no other content
_MIN_TALL_ASPECT_RATIO = 1.6
_TEXT_COLUMN_POINTS = 470
_MAX_MAGNIFICATION = 3
_MIN_PICTURE_AREA_RATIO = 0.02  # two lines across the page
_MIN_PICTURE_SIDE_POINTS = 160  # the longer side
_MAX_TILE_GAP_POINTS = 12  # between the strips or lines of one picture
_MIN_OUTLINE_SEGMENTS = 2000  # of all paths; a glyph that is converted to outlines has about 25

# A row of pixels through a line of text crosses many strokes, and one between lines crosses few.
_STRIP_WIDTH_POINTS = 40
_MIN_TEXT_ROW_EDGES = 12  # in one strip
_MAX_BLANK_ROW_EDGES = 4
_LINE_HEIGHT_RANGE_POINTS = (2, 24)
_MIN_LINE_STRIPS = 5  # a shorter line is a label
_MIN_PROSE_STRIPS = 20  # about two lines across the page
_MIN_SCAN_EDGE_RATIO = 0.01
_MIN_SCAN_BLANK_RATIO = 0.6


def _merge_tiles(boxes: Boxes) -> list[Boxes]:
    """Merge each box into its predecessor if they touch, as the strips of a banded image do."""
    merged: list[list[float]] = []
    for box in boxes.tolist():
        previous = merged[-1] if merged else None
        if previous and all(
            max(box[axis], previous[axis]) - min(box[axis + 2], previous[axis + 2])
            <= _MAX_TILE_GAP_POINTS
            for axis in (0, 1)
        ):
            previous[:] = [*np.minimum(box, previous)[:2], *np.maximum(box, previous)[2:]]
        else:
            merged.append(box)
    return list(np.array(merged, np.float32))


def _count_prose_strips(edges: NDArray[np.bool_], scale: float) -> int:
    """Return the total length, in strips, of the long horizontal text lines in `edges`."""
    strip_width = max(round(_STRIP_WIDTH_POINTS * scale), 1)
    strip_count = edges.shape[1] // strip_width
    strips = edges[:, : strip_count * strip_width].reshape(len(edges), strip_count, strip_width)
    min_height, max_height = (points * scale for points in _LINE_HEIGHT_RANGE_POINTS)
    line_lengths = np.zeros(len(edges), np.intp)  # of the line that reaches each row from the left
    total = 0
    is_inked = np.zeros(len(edges) + 2, np.bool_)
    for edge_counts in strips.view(np.uint8).sum(2, np.uint16).T:
        is_inked[1:-1] = edge_counts > _MAX_BLANK_ROW_EDGES
        previous_lengths, line_lengths = line_lengths, np.zeros_like(line_lengths)
        for top, bottom in np.flatnonzero(np.diff(is_inked)).reshape(-1, 2).tolist():
            text_row_count = np.count_nonzero(edge_counts[top:bottom] >= _MIN_TEXT_ROW_EDGES)
            if text_row_count >= min_height and bottom - top <= max_height:
                line_lengths[top:bottom] = length = previous_lengths[top:bottom].max() + 1
                if length >= _MIN_LINE_STRIPS:
                    total += _MIN_LINE_STRIPS if length == _MIN_LINE_STRIPS else 1
    return total


def compute_magnification(box: Boxes) -> float:
    """Return the factor that restores a tall picture, which was shrunk to fit, to a text column."""
    width, height = (box[2:] - box[:2]).tolist()
    if height < width * _MIN_TALL_ASPECT_RATIO:
        return 1
    return float(np.clip(_TEXT_COLUMN_POINTS / max(width, 1), 1, _MAX_MAGNIFICATION))


def _shows_prose(page: pdfium.PdfPage, box: Boxes, overlay_boxes: Boxes, is_scan: bool) -> bool:
    """Return whether `box` has lines of text outside `overlay_boxes`."""
    magnification = compute_magnification(box)
    region = PageRegion(page, box, magnification=magnification)
    scale = region.scale / magnification
    pixels = region.render_pixels(is_grayscale=True)
    edges = find_edges(pixels)
    erase_boxes(edges, region.to_pixel_boxes(overlay_boxes), margin=3)
    if _count_prose_strips(edges, scale) >= _MIN_PROSE_STRIPS:
        return True
    if len(overlay_boxes):
        return False
    if is_scan and edges.mean() >= _MIN_SCAN_EDGE_RATIO:  # handwriting or skewed print on paper
        brightness = pixels[::4, ::4]
        is_paper = np.abs(brightness - np.median(brightness)) < 32
        if is_paper.mean() >= _MIN_SCAN_BLANK_RATIO:
            return True
    sideways_edges = find_edges(np.ascontiguousarray(pixels.T))
    return _count_prose_strips(sideways_edges, scale) >= _MIN_PROSE_STRIPS


def _count_path_segments(objects: PageObjects) -> int:
    handles = objects.handles[objects.types == raw.FPDF_PAGEOBJ_PATH].tolist()
    return sum(map(declare_function("FPDFPath_CountSegments", "ip"), handles))


def get_text_handles(objects: PageObjects) -> list[int]:
    handles: list[int] = objects.handles[objects.types == raw.FPDF_PAGEOBJ_TEXT].tolist()
    return handles


def find_text_pictures(
    page: pdfium.PdfPage, objects: PageObjects, page_box: Boxes, char_count: int, overlay: Boxes
) -> list[Boxes]:
    """Return the boxes that need OCR, on a page with `char_count` characters in its text layer.

    `overlay` has the boxes of invisible characters, which account for the ink beneath them.
    """
    is_image = objects.types == raw.FPDF_PAGEOBJ_IMAGE
    has_little_text = char_count <= MAX_STAMP_CHARS
    if not (has_little_text or is_image.any()):
        return []
    page_area = compute_areas(page_box)
    image_boxes = intersect_boxes(objects.bounds[is_image], page_box)
    is_scan = bool(compute_areas(image_boxes).sum() > page_area * _MIN_SCAN_AREA_RATIO)
    if is_scan and char_count < _MAX_PAGE_NUMBER_CHARS:
        return [page_box]
    boxes = [
        box
        for box in _merge_tiles(image_boxes)
        if compute_areas(box) >= page_area * _MIN_PICTURE_AREA_RATIO
        and (box[2:] - box[:2]).max() >= _MIN_PICTURE_SIDE_POINTS
    ]
    picture_area = sum(map(compute_areas, boxes))
    if (
        char_count < _MAX_PAGE_NUMBER_CHARS
        and picture_area > page_area * _MIN_SOLE_PICTURE_AREA_RATIO
    ):
        return boxes
    is_scan &= len(boxes) == 1
    if has_little_text and (is_scan or _count_path_segments(objects) >= _MIN_OUTLINE_SEGMENTS):
        boxes = [page_box]
    if not boxes:
        return []
    with deactivate_objects(get_text_handles(objects)):
        return [box for box in boxes if _shows_prose(page, box, overlay, is_scan)]
