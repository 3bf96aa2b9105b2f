"""Index ranges in NumPy arrays.

`np.diff` with `prepend`, and `np.stack`, would serve too, but on arrays the size of an edit their
own overhead is most of the cost.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

IndexArray = NDArray[np.intp]


def concatenate_ranges(starts: IndexArray, counts: IndexArray) -> IndexArray:
    """Return `range(start, start + count)` for each start and count, concatenated."""
    ends = counts.cumsum()
    indices = np.arange(ends[-1] if len(ends) else 0)
    indices += (starts - ends + counts).repeat(counts)
    return indices


def find_equal_runs(values: NDArray[Any]) -> tuple[IndexArray, IndexArray]:
    """Return the start index and the length of each run of equal values."""
    is_boundary = np.ones(len(values) + 1, np.bool_)
    is_boundary[1:-1] = values[1:] != values[:-1]
    bounds = is_boundary.nonzero()[0]
    return bounds[:-1], bounds[1:] - bounds[:-1]


def sort_distinct[Element: np.generic](values: NDArray[Element]) -> NDArray[Element]:
    """Return `np.unique(values)`, whose hash table is several times slower than a sort."""
    values = np.sort(values)
    distinct: NDArray[Element] = values[find_equal_runs(values)[0]]
    return distinct


def intersect_arrays[Element: np.generic](
    first: NDArray[Element], second: NDArray[Element]
) -> NDArray[Element]:
    """Return `np.intersect1d(first, second)`, which calls `np.unique`."""
    return np.intersect1d(sort_distinct(first), sort_distinct(second), assume_unique=True)


def find_true_ranges(mask: NDArray[np.bool_]) -> IndexArray:
    """Return (ranges, 2): the start and the exclusive end of each run of True in `mask`."""
    padded = np.zeros(len(mask) + 2, np.bool_)
    padded[1:-1] = mask
    edges: IndexArray = (padded[1:] != padded[:-1]).nonzero()[0]
    return edges.reshape(-1, 2)


def interleave_arrays[Element: np.generic](
    evens: NDArray[Element], odds: NDArray[Element]
) -> NDArray[Element]:
    interleaved = np.empty(2 * len(evens), evens.dtype)
    interleaved[0::2] = evens
    interleaved[1::2] = odds
    return interleaved
