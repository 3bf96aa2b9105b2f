"""Finds the runs of tokens that two texts share."""

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.tokenizer import HASH_MULTIPLIER, HashArray
from plagls.core.arrays import concatenate_ranges, find_equal_runs

MIN_RUN_WORDS = 3
_MAX_TRIGRAM_OCCURRENCES = 8  # in the source, for each query trigram


def find_equal_pairs(
    query_values: HashArray | NDArray[np.int64],
    source_values: HashArray | NDArray[np.int64],
    max_occurrences: int,
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the sorted indices i and j at which `query_values[i] == source_values[j]`.

    Each i is paired with its first `max_occurrences` values of j.
    """
    order = source_values.argsort(kind="stable")
    sorted_values = source_values[order]
    starts = sorted_values.searchsorted(query_values)
    run_starts, run_lengths = find_equal_runs(sorted_values)
    counts_by_start = np.zeros(len(order) + 1, np.intp)
    counts_by_start[run_starts] = np.minimum(run_lengths, max_occurrences)
    counts = counts_by_start[starts]
    if len(order):
        counts[sorted_values.take(starts, mode="clip") != query_values] = 0
    return np.arange(len(query_values)).repeat(counts), order[concatenate_ranges(starts, counts)]


def _hash_trigrams(hashes: HashArray) -> HashArray:
    return (hashes[:-2] * HASH_MULTIPLIER + hashes[1:-1]) * HASH_MULTIPLIER + hashes[2:]


def find_exact_runs(
    query_hashes: HashArray, source_hashes: HashArray
) -> list[tuple[int, int, int]]:
    """Return the common runs as (query start index, source start index, token count), sorted.

    This is greedy string tiling: the longest runs are taken first, and none overlap in the query.
    """
    query_length = len(query_hashes)
    query_indices, source_indices = find_equal_pairs(
        _hash_trigrams(query_hashes), _hash_trigrams(source_hashes), _MAX_TRIGRAM_OCCURRENCES
    )
    # Number the dot plot's cells along its diagonals, so that a run is consecutive integers.
    stride = query_length + 1
    cells = np.sort((source_indices - query_indices + query_length) * stride + query_indices)
    first_cells, lengths = find_equal_runs(cells - np.arange(len(cells)))
    lengths += MIN_RUN_WORDS - 1
    diagonals, starts = np.divmod(cells[first_cells], stride)
    runs = []
    is_covered = bytearray(query_length)
    order = np.lexsort((starts, -lengths))
    for start, length, diagonal in np.array((starts, lengths, diagonals)).T[order].tolist():
        end = start + length
        # A longer run can cover only an end of this one, or all of it.
        start, end = is_covered.find(0, start, end), is_covered.rfind(0, start, end) + 1
        if start >= 0 and end - start >= MIN_RUN_WORDS:
            is_covered[start:end] = b"\1" * (end - start)
            runs.append((start, start + diagonal - query_length, end - start))
    return sorted(runs)
