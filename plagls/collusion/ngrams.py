"""Hashes n-grams, and counts the owners of each. An owner is one independent author."""

from collections.abc import Sequence

import numpy as np

from plagls.analysis.tokenizer import HASH_MULTIPLIER, HashArray
from plagls.core.arrays import IndexArray, find_equal_runs

_OWNER_MASK = np.uint64((1 << 20) - 1)  # the bits of an n-gram hash that store its owner's id


def hash_ngrams(hashes: HashArray, length: int) -> HashArray:
    """Hash the `length` tokens from each token, by prefix doubling. Clear `_OWNER_MASK`."""
    hashes = hashes * HASH_MULTIPLIER
    hashed_length = 1
    while hashed_length < length:
        step = min(hashed_length, length - hashed_length)
        prefixes = hashes[:-step]
        hashes = (prefixes ^ prefixes >> np.uint64(29)) * HASH_MULTIPLIER + hashes[step:]
        hashed_length += step
    return hashes * HASH_MULTIPLIER & ~_OWNER_MASK


def find_shared_ngrams(
    ngrams: Sequence[HashArray], owner_ids: Sequence[int]
) -> tuple[HashArray, HashArray]:
    """Return the sorted, distinct (hash, owner id) pairs of the n-grams with several owners."""
    packed = np.concatenate(
        [hashes | np.uint64(owner_id) for hashes, owner_id in zip(ngrams, owner_ids, strict=True)]
    )
    packed.sort()
    differences = packed[1:] ^ packed[:-1]
    is_owner_change = (differences > 0) & (differences <= _OWNER_MASK)
    is_selected = np.zeros(len(packed), np.bool_)
    is_selected[1:] = is_owner_change
    is_selected[:-1] |= is_owner_change
    shared = packed[is_selected]
    shared = shared[find_equal_runs(shared)[0]]
    return shared & ~_OWNER_MASK, shared & _OWNER_MASK


class OwnerCounts:
    """The number of owners of each n-gram that has several."""

    def __init__(self, ngrams: Sequence[HashArray], owner_ids: Sequence[int]) -> None:
        """`ngrams` and `owner_ids` have one element for each file."""
        shared, _ = find_shared_ngrams(ngrams, owner_ids)
        starts, self._counts = find_equal_runs(shared)
        self._ngrams = shared[starts]
        self.owner_count = len(set(owner_ids))

    def get_counts(self, ngrams: HashArray) -> IndexArray:
        """Return the owner count of each of `ngrams`, or 1 for one that is not shared."""
        if not len(self._ngrams):
            return np.ones(len(ngrams), np.intp)
        indices = np.minimum(self._ngrams.searchsorted(ngrams), len(self._ngrams) - 1)
        return np.where(self._ngrams[indices] == ngrams, self._counts[indices], 1)
