"""Renders a region of a PDF page, and measures the pixels within boxes."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]
from numpy.typing import NDArray

from plagls.parsing.extractors.pdf.bulk_calls import Boxes, declare_function

type PixelBoxes = NDArray[np.intp]  # (count, 4): left, top, right, bottom; the ends are exclusive

_PIXELS_PER_POINT = 2
_MAX_PIXELS = 8_000_000
_MARGIN_POINTS = 2
_MIN_EDGE_CONTRAST = 32  # of 255, between horizontally adjacent pixels


@contextmanager
def deactivate_objects(handles: list[int]) -> Iterator[None]:
    """Exclude the page objects `handles` from rendering, for the duration of the context."""
    set_is_active = declare_function("FPDFPageObj_SetIsActive", "ipi")
    for handle in handles:
        set_is_active(handle, False)
    try:
        yield
    finally:
        for handle in handles:
            set_is_active(handle, True)


class PageRegion:
    """A rectangle of a page as a pixel grid. It is in page space, so /Rotate is not applied."""

    def __init__(
        self, page: pdfium.PdfPage, box: Boxes, scale: float | None = None, magnification: float = 1
    ) -> None:
        """`scale` is in pixels per point. Its default, which `magnification` multiplies,
        suffices to tell ink from background.
        """
        self._page = page
        self._left, bottom, right, self._top = map(float, box)
        width, height = max(right - self._left, 1), max(self._top - bottom, 1)
        self.scale = scale or min(
            _PIXELS_PER_POINT * magnification, math.sqrt(_MAX_PIXELS / (width * height))
        )
        self._width, self._height = math.ceil(width * self.scale), math.ceil(height * self.scale)

    @classmethod
    def enclose_boxes(cls, page: pdfium.PdfPage, boxes: Boxes, page_box: Boxes) -> PageRegion:
        """Return the region of `page_box` around `boxes`, aligned to the page's pixel grid."""
        origin = page_box[[0, 3]]
        lower = np.floor(np.maximum(boxes[:, :2].min(0), page_box[:2]) - origin) - _MARGIN_POINTS
        upper = np.ceil(np.minimum(boxes[:, 2:].max(0), page_box[2:]) - origin) + _MARGIN_POINTS
        return cls(page, np.concatenate([lower + origin, upper + origin]))

    def render_pixels(self, *, is_grayscale: bool = False) -> NDArray[np.uint8]:
        """Return BGR values in shape (height, width, 3), or gray levels in (height, width)."""
        page = self._page
        rotation = page.get_rotation()
        left, bottom, right, top = page.get_bbox()
        pixel_format = raw.FPDFBitmap_Gray if is_grayscale else raw.FPDFBitmap_BGR
        bitmap = pdfium.PdfBitmap.new_native(self._width, self._height, pixel_format)
        with closing(bitmap):
            bitmap.fill_rect((255, 255, 255, 255), 0, 0, self._width, self._height)
            raw.FPDF_RenderPageBitmap(
                bitmap.raw,
                page.raw,
                round((left - self._left) * self.scale),
                round((self._top - top) * self.scale),
                round((right - left) * self.scale),
                round((top - bottom) * self.scale),
                -rotation // 90 % 4,
                raw.FPDF_ANNOT,
            )
            pixels = np.array(bitmap.to_numpy())
        return pixels.reshape(pixels.shape[:2]) if is_grayscale else pixels

    def to_pixel_boxes(self, boxes: Boxes) -> PixelBoxes:
        """Return the smallest pixel boxes that contain `boxes`, clipped to the region."""
        x = (boxes[:, [0, 2]] - self._left) * self.scale
        y = (self._top - boxes[:, [3, 1]]) * self.scale
        edges = [np.floor(x[:, 0]), np.floor(y[:, 0]), np.ceil(x[:, 1]), np.ceil(y[:, 1])]
        return np.clip(np.stack(edges, 1), 0, [self._width, self._height] * 2).astype(np.intp)


def compute_channel_distance(
    first: NDArray[np.uint8], second: NDArray[np.uint8]
) -> NDArray[np.uint8]:
    """Return the largest absolute difference along the last axis, which has the colour channels."""
    difference = np.maximum(first, second) - np.minimum(first, second)
    return np.maximum(np.maximum(difference[..., 0], difference[..., 1]), difference[..., 2])


def find_edges(levels: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Return whether each of the gray `levels` differs from its left neighbour."""
    edges = np.zeros(levels.shape, np.bool_)
    left, right = levels[:, :-1], levels[:, 1:]
    edges[:, 1:] = np.maximum(left, right) - np.minimum(left, right) >= _MIN_EDGE_CONTRAST
    return edges


def erase_boxes(mask: NDArray[np.bool_], boxes: PixelBoxes, margin: int = 1) -> None:
    """Clear each of `boxes` in `mask`, with a `margin` in pixels."""
    boxes = boxes[(boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])]
    padded_boxes = np.maximum(boxes + np.array([-margin, -margin, margin, margin]), 0)
    for left, top, right, bottom in padded_boxes.tolist():
        mask[top:bottom, left:right] = False


def count_pixels(mask: NDArray[np.bool_], boxes: PixelBoxes) -> NDArray[np.intp]:
    """Return the number of true pixels of `mask` in each of `boxes`."""
    return np.array(
        [
            np.count_nonzero(mask[top:bottom, left:right])
            for left, top, right, bottom in boxes.tolist()
        ],
        np.intp,
    )
