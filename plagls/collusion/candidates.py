"""Selects the pairs of files to align, by a self-join of the class's inverted index."""

import numpy as np

from plagls.collusion.common_text import SECTION_OWNER_COUNT
from plagls.config import Sensitivity
from plagls.core.arrays import concatenate_ranges, find_equal_runs
from plagls.index.fingerprints import POSITION_BITS, POSITION_MASK, WORD_FLAG
from plagls.index.reader import IndexReader
from plagls.index.segments import BLOCK_BITS

# Fingerprints that two windows of two blocks must share. A copied sentence of 15 words gives about
# 15, and the most heavily reworded of Clough and Stevenson's answers gives 18.
_MIN_SHARED_FINGERPRINTS: dict[Sensitivity, int] = {"low": 16, "normal": 12, "high": 8}
# A fingerprint with more postings is probably a stock phrase, and has half the weight.
_MAX_RARE_POSTINGS = 8
_BLOCK_ID_BITS = POSITION_BITS - BLOCK_BITS
_FIRST_BLOCK_STRIDE = 1 << _BLOCK_ID_BITS


def find_candidate_pairs(index: IndexReader, sensitivity: Sensitivity) -> set[tuple[int, int]]:
    """Return the doc id pairs that share enough fingerprints in one window, each in one order."""
    [segment] = index.segments
    list_starts, list_sizes = find_equal_runs(segment.postings >> np.uint64(POSITION_BITS))
    is_shared = (list_sizes > 1) & (list_sizes <= SECTION_OWNER_COUNT)
    is_shared &= segment.postings[list_starts] & WORD_FLAG == 0
    list_starts = list_starts[is_shared]
    list_sizes = list_sizes[is_shared]
    postings = segment.postings[concatenate_ranges(list_starts, list_sizes)]
    blocks = (postings & POSITION_MASK).view(np.int64) >> BLOCK_BITS
    indices = np.arange(len(blocks))
    # For each posting, the number of later postings in its list.
    successor_counts = list_sizes.cumsum().repeat(list_sizes) - indices - 1
    # A cell packs two blocks that share a fingerprint, with the earlier one in the high bits.
    cells = blocks.repeat(successor_counts) << _BLOCK_ID_BITS
    cells |= blocks[concatenate_ranges(indices + 1, successor_counts)]
    # A rare fingerprint is counted twice, and the counts are then halved.
    is_rare = (list_sizes <= _MAX_RARE_POSTINGS).repeat(list_sizes).repeat(successor_counts)
    cells, counts = np.unique(np.concatenate((cells, cells[is_rare])), return_counts=True)
    cells = cells[counts > 2]
    weights = counts[counts > 2] / 2
    # Each cell contributes to the four 2 × 2 windows that contain it.
    offsets = np.array([0, 1, _FIRST_BLOCK_STRIDE, _FIRST_BLOCK_STRIDE + 1])
    _, windows = np.unique((cells[:, None] - offsets).ravel(), return_inverse=True)
    totals = np.bincount(windows, weights.repeat(len(offsets)))[windows].reshape(-1, len(offsets))
    selected_cells = cells[totals.max(axis=1) >= _MIN_SHARED_FINGERPRINTS[sensitivity]]
    first_blocks = index.documents.columns.first_blocks
    first_ids, second_ids = (
        first_blocks.searchsorted(block_ids, "right") - 1
        for block_ids in divmod(selected_cells, _FIRST_BLOCK_STRIDE)
    )
    return set(zip(first_ids.tolist(), second_ids.tolist(), strict=True))
