"""Dice's coefficient over all pairs of chunks, as a sparse matrix product."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from plagls.core.arrays import IndexArray
from plagls.detection.baselines.bag_of_words import compact_columns, select_columns


class ChunkIndex:
    """An inverted index from terms to source chunks."""

    def __init__(self, source_sets: csr_array[np.float32]) -> None:
        self._vocabulary, compacted = compact_columns(source_sets)
        self._postings = compacted.T.tocsr()  # (vocabulary, chunks)
        self._set_sizes = np.diff(source_sets.indptr)

    def find_similar_pairs(
        self, query_sets: csr_array[np.float32], threshold: float, pairs_per_batch: int = 1 << 22
    ) -> Iterator[tuple[IndexArray, IndexArray, NDArray[np.float64]]]:
        """Yield batches of (query chunks, source chunks, coefficients of at least `threshold`)."""
        projected = select_columns(query_sets, self._vocabulary)
        query_sizes = np.diff(query_sets.indptr)
        batch_size = pairs_per_batch // (len(self._set_sizes) + 1) + 1
        for start in range(0, len(query_sizes), batch_size):
            shared = projected[start : start + batch_size] @ self._postings
            query_indices = np.repeat(np.arange(shared.shape[0]) + start, np.diff(shared.indptr))
            size_sums = query_sizes[query_indices] + self._set_sizes[shared.indices]
            dice = 2 * shared.data.astype(np.float64) / size_sums
            hits = np.flatnonzero(dice >= threshold)
            yield query_indices[hits], shared.indices[hits].astype(np.intp), dice[hits]
