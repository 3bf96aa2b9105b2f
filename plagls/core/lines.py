"""Line starts of a text, for converting many offsets to lines."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_LF, _CR = 10, 13


def get_code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def find_line_starts(codes: NDArray[np.unsignedinteger[Any]]) -> NDArray[np.intp]:
    """Return the offset after each LF, CRLF or CR in `codes` (code points or UTF-8 bytes)."""
    ends = np.flatnonzero(codes <= _CR)
    is_lone_cr = (codes[ends] == _CR) & (codes.take(ends + 1, mode="clip") != _LF)
    starts: NDArray[np.intp] = ends[is_lone_cr | (codes[ends] == _LF)] + 1
    return starts


class LineTable:
    def __init__(self, text: str) -> None:
        self._starts = np.append(0, find_line_starts(get_code_points(text)))

    def get_position(self, offset: int) -> tuple[int, int]:
        """Return the 1-based line and column of `offset`."""
        line = int(self._starts.searchsorted(offset, "right"))
        return line, offset - int(self._starts[line - 1]) + 1
