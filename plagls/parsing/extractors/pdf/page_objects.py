"""Lists the objects of a PDF page in painting order, with their bounds in page space."""

import ctypes
from collections.abc import Iterator
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]
from numpy.typing import NDArray

from plagls.parsing.extractors.pdf.bulk_calls import (
    Boxes,
    declare_function,
    get_address,
    read_object_values,
)

_MAX_FIGURE_AREA_RATIO = 0.6  # of the page; a larger form is an imported page
_MAX_SKIPPED_FIGURE_CHARS = 1000  # a figure with more could hold padding, so its objects are listed
_MAX_WRAPPER_OBJECTS = 4  # a form with so few may only wrap a picture
_UNBOUNDED = (-1e9, -1e9, 1e9, 1e9)


class PageObjects(NamedTuple):
    """Each array has one element per object. A form is replaced by its objects, or is a figure."""

    handles: NDArray[np.uintp]
    types: NDArray[np.int_]  # FPDF_PAGEOBJ_*
    bounds: Boxes
    clip_bounds: Boxes  # only read for text and forms
    is_in_figure: NDArray[np.bool_]
    is_in_transparent_form: NDArray[np.bool_]


def compute_areas[T: np.number](boxes: NDArray[T]) -> NDArray[T]:
    # As Any, because mypy takes a minute to resolve NumPy's operators on a generic dtype.
    edges: Any = boxes
    sizes = (edges[..., 2:] - edges[..., :2]).clip(0)
    areas: NDArray[T] = sizes[..., 0] * sizes[..., 1]
    return areas


def intersect_boxes(boxes: Boxes, other: Boxes) -> Boxes:
    return np.concatenate(
        [np.maximum(boxes[..., :2], other[..., :2]), np.minimum(boxes[..., 2:], other[..., 2:])], -1
    )


def contains_centers(containers: Boxes, boxes: Boxes) -> NDArray[np.bool_]:
    """Return whether the centre of each of `boxes` is in `containers`, with broadcasting."""
    x = (boxes[..., 0] + boxes[..., 2]) / 2
    y = (boxes[..., 1] + boxes[..., 3]) / 2
    is_within_width = (containers[..., 0] <= x) & (x <= containers[..., 2])
    return np.asarray(is_within_width & (containers[..., 1] <= y) & (y <= containers[..., 3]))


def _transform_boxes(boxes: Boxes, matrix: pdfium.PdfMatrix) -> Boxes:
    x, y = boxes[:, [0, 0, 2, 2]], boxes[:, [1, 3, 1, 3]]
    x, y = matrix.a * x + matrix.c * y + matrix.e, matrix.b * x + matrix.d * y + matrix.f
    return np.stack([x.min(1), y.min(1), x.max(1), y.max(1)], 1)


def _read_clip_bounds(handles: list[int]) -> Boxes:
    """Return the intersection of the bounding boxes of each object's clipping paths."""
    bounds = np.full((len(handles), 4), _UNBOUNDED, np.float32)
    clips = list(map(declare_function("FPDFPageObj_GetClipPath", "pp"), handles))
    path_counts = list(map(declare_function("FPDFClipPath_CountPaths", "ip"), clips))
    if max(path_counts, default=0) <= 0:
        return bounds
    get_segment = declare_function("FPDFClipPath_GetPathSegment", "ppii")
    rows_by_path: dict[int, tuple[int, list[int]]] = {}  # objects share the segments of a path
    for row, path_count in enumerate(path_counts):
        for path_index in range(path_count):
            first_segment = get_segment(clips[row], path_index, 0)
            rows_by_path.setdefault(first_segment, (path_index, []))[1].append(row)
    x, y = ctypes.c_float(), ctypes.c_float()
    get_point = declare_function("FPDFPathSegment_GetPoint", "ippp")
    count_segments = declare_function("FPDFClipPath_CountPathSegments", "ipi")
    clipped_rows: list[int] = []
    path_bounds: list[tuple[float, float, float, float]] = []
    for path_index, rows in rows_by_path.values():
        clip = clips[rows[0]]
        points = []
        for segment_index in range(count_segments(clip, path_index)):
            segment = get_segment(clip, path_index, segment_index)
            get_point(segment, ctypes.addressof(x), ctypes.addressof(y))
            points.append((x.value, y.value))
        if points:
            xs, ys = zip(*points, strict=True)
            clipped_rows += rows
            path_bounds += [(min(xs), min(ys), max(xs), max(ys))] * len(rows)
    path_boxes = np.array(path_bounds, np.float32).reshape(-1, 4)
    np.maximum.at(bounds[:, :2], np.array(clipped_rows, np.intp), path_boxes[:, :2])
    np.minimum.at(bounds[:, 2:], np.array(clipped_rows, np.intp), path_boxes[:, 2:])
    return bounds


def _iter_form_handles(form: int) -> Iterator[int]:
    count = declare_function("FPDFFormObj_CountObjects", "ip")(form)
    return map(declare_function("FPDFFormObj_GetObject", "ppi"), repeat(form), range(count))


def _list_objects(
    handles: list[int], matrix: pdfium.PdfMatrix | None, page_box: Boxes, char_boxes: Boxes
) -> PageObjects:
    """List `handles`, whose coordinates `matrix` maps to page space, and those in their forms."""
    get_type = declare_function("FPDFPageObj_GetType", "ip")
    handle_array = np.array(handles, np.uintp)
    types = np.fromiter(map(get_type, handles), np.int_, len(handles))
    bounds = read_object_values("FPDFPageObj_GetBounds", handles, np.float32)
    bounds[~np.isfinite(bounds)] = 0
    is_form = types == raw.FPDF_PAGEOBJ_FORM
    needs_clip = is_form | (types == raw.FPDF_PAGEOBJ_TEXT)
    clip_bounds = bounds.copy()
    clip_bounds[needs_clip] = _read_clip_bounds(handle_array[needs_clip].tolist())
    if matrix is not None:
        bounds = _transform_boxes(bounds, matrix)
        clip_bounds = _transform_boxes(clip_bounds, matrix)
    objects = PageObjects(
        handle_array, types, bounds, clip_bounds, np.zeros_like(is_form), np.zeros_like(is_form)
    )
    parts = []
    start = 0
    for index in np.flatnonzero(is_form).tolist():
        form = handles[index]
        visible_area = float(compute_areas(intersect_boxes(bounds[index], clip_bounds[index])))
        is_figure = visible_area < float(compute_areas(page_box)) * _MAX_FIGURE_AREA_RATIO and any(
            get_type(child) != raw.FPDF_PAGEOBJ_TEXT for child in _iter_form_handles(form)
        )
        if is_figure:
            objects.is_in_figure[index] = True
            child_count = declare_function("FPDFFormObj_CountObjects", "ip")(form)
            char_count = contains_centers(bounds[index], char_boxes).sum()
            if child_count > _MAX_WRAPPER_OBJECTS and char_count <= _MAX_SKIPPED_FIGURE_CHARS:
                continue
        raw_matrix = raw.FS_MATRIX()
        declare_function("FPDFPageObj_GetMatrix", "ipp")(form, ctypes.addressof(raw_matrix))
        form_matrix = pdfium.PdfMatrix.from_raw(raw_matrix)
        if matrix is not None:
            form_matrix = form_matrix.multiply(matrix)
        children = _list_objects(list(_iter_form_handles(form)), form_matrix, page_box, char_boxes)
        children.clip_bounds[:] = intersect_boxes(children.clip_bounds, clip_bounds[index])
        if is_figure:
            children.is_in_figure[:] = True
        if declare_function("FPDFPageObj_HasTransparency", "ip")(form):
            children.is_in_transparent_form[:] = True
        parts += [[array[start:index] for array in objects], list(children)]
        start = index + 1
    if not parts:
        return objects
    parts.append([array[start:] for array in objects])
    return PageObjects(*map(np.concatenate, zip(*parts, strict=True)))


def list_page_objects(page: pdfium.PdfPage, page_box: Boxes, char_boxes: Boxes) -> PageObjects:
    get_object = declare_function("FPDFPage_GetObject", "ppi")
    indices = range(raw.FPDFPage_CountObjects(page.raw))
    handles = list(map(get_object, repeat(get_address(page.raw)), indices))
    return _list_objects(handles, None, page_box, char_boxes)
