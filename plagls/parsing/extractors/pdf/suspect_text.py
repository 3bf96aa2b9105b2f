"""Finds the text objects that may be invisible, so that only their regions need rendering."""

import ctypes
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pypdfium2 as pdfium  # type: ignore[import-untyped]
import pypdfium2.raw as raw  # type: ignore[import-untyped]
from numpy.typing import NDArray

from plagls.parsing.extractors.pdf.bulk_calls import Boxes, declare_function, read_object_values
from plagls.parsing.extractors.pdf.page_objects import PageObjects, compute_areas
from plagls.parsing.extractors.pdf.rendering import compute_channel_distance

MAX_SIMILAR_COLOR_DISTANCE = 48  # of 255, in the RGB channel that differs most
_MIN_SHAPE_POINTS = 2.5  # a thinner path is a rule or an underline
_MIN_OVERLAP_POINTS = 1.5
_MAX_PAIRS_PER_BATCH = 1_000_000
_MIN_CLIPPED_RATIO = 0.4  # of the text height; a table cell often clips the descenders
_OC_TAG = "OC\0".encode("utf-16-le")
_WHITE = np.full(3, 255, np.uint8)
_UNPAINTED_MODES = (raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP)
_OPAQUE_ANNOTATIONS = (
    raw.FPDF_ANNOT_SQUARE,
    raw.FPDF_ANNOT_CIRCLE,
    raw.FPDF_ANNOT_POLYGON,
    raw.FPDF_ANNOT_STAMP,
    raw.FPDF_ANNOT_FREETEXT,
    raw.FPDF_ANNOT_INK,
)


class TextObjects(NamedTuple):
    """Each array has one element per text object, in painting order."""

    handles: NDArray[np.uintp]
    bounds: Boxes
    colors: NDArray[np.uint8]  # (count, 3)
    is_in_figure: NDArray[np.bool_]
    is_unpainted: NDArray[np.bool_]  # by its render mode
    is_optional: NDArray[np.bool_]  # in an optional content group, which may be switched off
    is_transparent: NDArray[np.bool_]
    is_clipped: NDArray[np.bool_]
    is_overpainted: NDArray[np.bool_]
    is_suspect: NDArray[np.bool_]  # any of the last five, or its backdrop may have its colour


def _read_annotation_bounds(page: pdfium.PdfPage) -> Boxes:
    bounds = []
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        if raw.FPDFAnnot_GetSubtype(annotation) in _OPAQUE_ANNOTATIONS:
            box = raw.FS_RECTF()
            raw.FPDFAnnot_GetRect(annotation, box)
            bounds.append((box.left, box.bottom, box.right, box.top))
        raw.FPDFPage_CloseAnnot(annotation)
    return np.array(bounds, np.float32).reshape(-1, 4)


def _is_filled(path: int) -> bool:
    fill_mode, is_stroked = ctypes.c_int(), ctypes.c_int()
    get_draw_mode = declare_function("FPDFPath_GetDrawMode", "ippp")
    get_draw_mode(path, ctypes.addressof(fill_mode), ctypes.addressof(is_stroked))
    stroke_width = ctypes.c_float()
    declare_function("FPDFPageObj_GetStrokeWidth", "ipp")(path, ctypes.addressof(stroke_width))
    return bool(fill_mode.value or stroke_width.value >= _MIN_SHAPE_POINTS)


def _find_optional_content(handles: list[int]) -> NDArray[np.bool_]:
    """Return whether each object is in a marked-content sequence with the tag OC."""
    is_optional = np.zeros(len(handles), np.bool_)
    get_mark = declare_function("FPDFPageObj_GetMark", "ppi")
    get_name = declare_function("FPDFPageObjMark_GetName", "ippip")
    name, name_size = ctypes.create_string_buffer(len(_OC_TAG)), ctypes.c_ulong()
    counts = np.fromiter(map(declare_function("FPDFPageObj_CountMarks", "ip"), handles), np.intp)
    for index in range(counts.max()):
        rows = np.flatnonzero(counts > index)
        marks = list(map(get_mark, [handles[row] for row in rows.tolist()], repeat(index)))
        optional_marks = set()
        for mark in set(marks):
            get_name(mark, name, len(name), ctypes.addressof(name_size))
            if name_size.value == len(name) and name.raw == _OC_TAG:
                optional_marks.add(mark)
        if optional_marks:
            is_optional[rows] |= [mark in optional_marks for mark in marks]
    return is_optional


def _find_overlaps(boxes: Boxes, others: Boxes) -> NDArray[np.bool_]:
    """Return whether each pair overlaps, in shape (len(boxes), len(others))."""
    inset = np.minimum((boxes[:, 2:] - boxes[:, :2]) / 2, _MIN_OVERLAP_POINTS)
    left, bottom = (boxes[:, :2] + inset).T[:, :, None]
    right, top = (boxes[:, 2:] - inset).T[:, :, None]
    overlaps_in_x = (left < others[:, 2]) & (others[:, 0] < right)
    return np.asarray(overlaps_in_x & (bottom < others[:, 3]) & (others[:, 1] < top))


def _read_colors(name: str, handles: NDArray[np.uintp]) -> NDArray[np.uint8]:
    return read_object_values(name, handles.tolist(), np.uint32)[:, :3].astype(np.uint8)


def _compare_with_shapes(
    objects: PageObjects, text_indices: NDArray[np.intp], colors: NDArray[np.uint8]
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Return whether each text object is under a shape, and whether on one of a similar colour."""
    is_overpainted = np.zeros(len(text_indices), np.bool_)
    is_on_similar_color = is_overpainted.copy()
    sizes = objects.bounds[:, 2:] - objects.bounds[:, :2]
    is_shape = (objects.types != raw.FPDF_PAGEOBJ_TEXT) & (sizes.min(1) >= _MIN_SHAPE_POINTS)
    shape_indices = np.flatnonzero(is_shape)
    batch_size = _MAX_PAIRS_PER_BATCH // len(text_indices) + 1
    for start in range(0, len(shape_indices), batch_size):
        batch = shape_indices[start : start + batch_size]
        overlaps = _find_overlaps(objects.bounds[text_indices], objects.bounds[batch])
        for column in np.flatnonzero(overlaps.any(0)).tolist():
            index = batch[column]
            rows = np.flatnonzero(overlaps[:, column])
            is_under = text_indices[rows] < index
            may_match = ~is_under
            if objects.types[index] == raw.FPDF_PAGEOBJ_PATH:
                if not _is_filled(int(objects.handles[index])):
                    continue
                color = _read_colors("FPDFPageObj_GetFillColor", objects.handles[index : index + 1])
                distances = compute_channel_distance(colors[rows], color)
                may_match &= distances <= MAX_SIMILAR_COLOR_DISTANCE
            is_overpainted[rows[is_under]] = True
            is_on_similar_color[rows[may_match]] = True
    return is_overpainted, is_on_similar_color


def inspect_text_objects(page: pdfium.PdfPage, objects: PageObjects) -> TextObjects:
    """Classify the text objects among `objects`, of which there must be at least one."""
    indices = np.flatnonzero(objects.types == raw.FPDF_PAGEOBJ_TEXT)
    handles = objects.handles[indices]
    handle_list = handles.tolist()
    bounds, clip_bounds = objects.bounds[indices], objects.clip_bounds[indices]
    get_mode = declare_function("FPDFTextObj_GetTextRenderMode", "ip")
    modes = np.fromiter(map(get_mode, handle_list), np.int_)
    colors = _read_colors("FPDFPageObj_GetFillColor", handles)
    is_outlined = modes % 4 == raw.FPDF_TEXTRENDERMODE_STROKE
    if is_outlined.any():
        colors[is_outlined] = _read_colors("FPDFPageObj_GetStrokeColor", handles[is_outlined])
    is_unpainted = (modes == _UNPAINTED_MODES[0]) | (modes == _UNPAINTED_MODES[1])
    is_optional = _find_optional_content(handle_list)
    has_transparency = declare_function("FPDFPageObj_HasTransparency", "ip")
    is_transparent = np.fromiter(map(has_transparency, handle_list), np.bool_)
    is_transparent |= objects.is_in_transparent_form[indices] | is_outlined
    overflow = np.maximum(clip_bounds[:, :2] - bounds[:, :2], bounds[:, 2:] - clip_bounds[:, 2:])
    is_clipped = overflow.max(1) > (bounds[:, 2:] - bounds[:, :2]).min(1) * _MIN_CLIPPED_RATIO
    is_overpainted, is_on_similar_color = _compare_with_shapes(objects, indices, colors)
    if len(annotation_bounds := _read_annotation_bounds(page)):
        is_overpainted |= _find_overlaps(bounds, annotation_bounds).any(1)
    is_suspect = is_unpainted | is_transparent | is_clipped | is_overpainted | is_on_similar_color
    is_suspect |= is_optional
    is_suspect |= compute_channel_distance(colors, _WHITE) <= MAX_SIMILAR_COLOR_DISTANCE
    is_suspect &= is_unpainted | (compute_areas(bounds) > 0)  # a space has no outline
    return TextObjects(
        handles,
        bounds,
        colors,
        objects.is_in_figure[indices],
        is_unpainted,
        is_optional,
        is_transparent,
        is_clipped,
        is_overpainted,
        is_suspect,
    )
