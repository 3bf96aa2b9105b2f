"""Windows of chunks. Each is one hypothesis: that exactly this passage has another author."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.core.arrays import IndexArray
from plagls.detection.stylometry.ngram_counts import Float32Array
from plagls.detection.stylometry.preprocessing import AuthoredText

MAX_WINDOW_CHUNKS = 22


class CandidateWindows(NamedTuple):
    """Half-open ranges of chunks."""

    starts: IndexArray
    ends: IndexArray

    def select_subset(self, selector: IndexArray | NDArray[np.bool_]) -> CandidateWindows:
        return CandidateWindows(self.starts[selector], self.ends[selector])


def list_windows(text: AuthoredText, start: int, end: int, min_tokens: int) -> CandidateWindows:
    """Return the windows that start in chunks [start, end), of `min_tokens` to half the text."""
    sizes = text.chunk_bounds[None, :] - text.chunk_bounds[start:end, None]
    starts, ends = np.nonzero((sizes >= min_tokens) & (sizes * 2 <= text.chunk_bounds[-1]))
    starts += start
    return CandidateWindows(starts, ends).select_subset(ends - starts <= MAX_WINDOW_CHUNKS)


def compute_prefix_sums(array: NDArray[np.floating]) -> Float32Array:
    """Return the sums of the first 0 to `len(array)` elements along axis 0."""
    sums = np.zeros((len(array) + 1, *array.shape[1:]), np.float32)
    np.cumsum(array, 0, out=sums[1:])
    return sums
