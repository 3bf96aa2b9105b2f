"""Sentences or chunks as bags of words in a sparse matrix, for the two published methods."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from plagls.core.arrays import IndexArray, find_equal_runs
from plagls.index.doc_id_set import DocIdSet

Vocabulary = NDArray[np.int32]  # sorted column indices

# A term's column is its hash modulo this, so bags from any two texts compare without a dictionary.
HASHED_COLUMN_COUNT = 2**31 - 1


class Bags(NamedTuple):
    spans: NDArray[np.intp]  # (bags, 2) the character range of each bag in its text
    weights: csr_array[np.float32]  # (bags, COLUMNS) with no empty row


class CorpusBags(NamedTuple):
    """The bags of all indexed documents, concatenated in doc id order."""

    spans: NDArray[np.intp]
    weights: csr_array[np.float32]
    doc_ids: IndexArray  # (bags,) the doc id of each bag

    def is_included(self, bag_indices: IndexArray, excluded_doc_ids: DocIdSet) -> NDArray[np.bool_]:
        return ~excluded_doc_ids.mark_members(self.doc_ids[bag_indices])


def count_terms(
    spans: NDArray[np.intp], span_indices: IndexArray, hashes: NDArray[np.uint64]
) -> Bags:
    """Return the term frequencies of each span. Spans without tokens are dropped.

    `span_indices` and `hashes` have one element for each token.
    """
    # The row is in the high 32 bits and the column in the low 32, so sorting gives CSR order.
    packed_cells = span_indices << 32 | (hashes % HASHED_COLUMN_COUNT).view(np.int64)
    cells, counts = np.unique(packed_cells, return_counts=True)
    row_starts, _ = find_equal_runs(cells >> 32)
    indptr = np.append(row_starts, len(cells)).astype(np.int32)
    csr_arrays = counts.astype(np.float32), cells.astype(np.int32), indptr
    shape = len(row_starts), HASHED_COLUMN_COUNT
    return Bags(spans[cells[row_starts] >> 32], csr_array(csr_arrays, shape=shape))


def select_top_per_group(
    groups: IndexArray, scores: NDArray[np.float64], tie_breakers: IndexArray, count: int
) -> IndexArray:
    """Return the indices of the `count` highest `scores` in each group, ordered by group.

    Among equal scores, the lowest of `tie_breakers` is first.
    """
    order = np.lexsort((tie_breakers, -scores, groups))
    sorted_groups = groups[order]
    return order[np.arange(len(order)) - sorted_groups.searchsorted(sorted_groups) < count]


def concatenate_bags(parts: Sequence[Bags]) -> Bags:
    if len(parts) == 1:
        return parts[0]
    if not parts:
        return Bags(
            np.empty((0, 2), np.intp), csr_array(np.empty((0, HASHED_COLUMN_COUNT), np.float32))
        )
    spans, weights = zip(*parts, strict=True)
    return Bags(np.concatenate(spans), vstack(weights, format="csr"))


def compact_columns(weights: csr_array[np.float32]) -> tuple[Vocabulary, csr_array[np.float32]]:
    """Return the non-empty columns of `weights`, and the matrix with only those columns."""
    vocabulary, columns = np.unique(weights.indices, return_inverse=True)
    csr_arrays = weights.data, columns.astype(np.int32), weights.indptr
    return vocabulary, csr_array(csr_arrays, shape=(weights.shape[0], len(vocabulary)))


def select_columns(weights: csr_array[np.float32], vocabulary: Vocabulary) -> csr_array[np.float32]:
    """Return `weights` with one column for each term of `vocabulary`. Other terms are dropped."""
    columns = vocabulary.searchsorted(weights.indices)
    kept = np.flatnonzero(np.append(vocabulary, [-1])[columns] == weights.indices)
    indptr = kept.searchsorted(weights.indptr).astype(np.int32)
    csr_arrays = weights.data[kept], columns[kept].astype(np.int32), indptr
    return csr_array(csr_arrays, shape=(weights.shape[0], len(vocabulary)))
