"""Calls a PDFium getter for many characters or objects, without a Python frame for each call."""

import ctypes
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2.raw as raw  # type: ignore[import-untyped]
from numpy.typing import NDArray

type Boxes = NDArray[np.float32]  # (count, 4): left, bottom, right, top, in page space

_C_TYPES: dict[str, Any] = {"i": ctypes.c_int, "f": ctypes.c_float, "p": ctypes.c_void_p}


@cache
def declare_function(name: str, signature: str) -> Callable[..., Any]:
    """Redeclare the PDFium function `name` to take and return addresses as integers.

    `signature` lists the result type, then the parameter types: "i" is int, "f" is float and "p"
    is a pointer.
    """
    # PYFUNCTYPE keeps the interpreter lock, whose release costs more than these getters do.
    prototype = ctypes.PYFUNCTYPE(*(_C_TYPES[code] for code in signature))
    return prototype(get_address(getattr(raw, name)))


def get_address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def _iter_column_addresses(array: NDArray[Any]) -> Iterable[range]:
    start = array.ctypes.data
    for column in range(4):
        yield range(start + column * array.itemsize, start + array.nbytes, 4 * array.itemsize)


def read_object_values(name: str, handles: Sequence[int], dtype: type[np.generic]) -> NDArray[Any]:
    """Return the four output parameters of the getter `name`, in shape (len(handles), 4)."""
    values = np.zeros((len(handles), 4), dtype)
    getter = declare_function(name, "ippppp")
    deque(map(getter, handles, *_iter_column_addresses(values), strict=True), maxlen=0)
    return values


def read_loose_char_boxes(text_page: int, count: int, indices: NDArray[np.intp]) -> Boxes:
    """Return `count` boxes: the advance box of each character in `indices`, otherwise zeros."""
    boxes = np.zeros((count, 4), np.float32)  # FS_RECTF: left, top, right, bottom
    getter = declare_function("FPDFText_GetLooseCharBox", "ipip")
    addresses = (indices * boxes.strides[0] + boxes.ctypes.data).tolist()
    deque(map(getter, repeat(text_page), indices.tolist(), addresses), maxlen=0)
    boxes[:, 1], boxes[:, 3] = boxes[:, 3].copy(), boxes[:, 1].copy()
    return boxes if np.isfinite(boxes).all() else np.nan_to_num(boxes)


def read_tight_char_boxes(text_page: int, indices: list[int]) -> Boxes:
    """Return the bounding box of the glyph outline of each character in `indices`."""
    boxes = np.zeros((len(indices), 4), np.float64)  # left, right, bottom, top
    getter = declare_function("FPDFText_GetCharBox", "ipipppp")
    deque(map(getter, repeat(text_page), indices, *_iter_column_addresses(boxes)), maxlen=0)
    return np.nan_to_num(boxes[:, [0, 2, 1, 3]].astype(np.float32))


def read_char_objects(text_page: int, indices: list[int]) -> list[int | None]:
    """Return the handle of the text object of each character in `indices`."""
    return list(map(declare_function("FPDFText_GetTextObject", "ppi"), repeat(text_page), indices))
