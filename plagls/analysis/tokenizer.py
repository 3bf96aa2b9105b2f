"""A language-independent tokenizer, and token hashes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.char_folding import SEPARATOR_BYTE, FoldedText, fold_text

HashArray = NDArray[np.uint64]

HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, so multiplying spreads low bits to the top
_SUFFIX_MULTIPLIER = np.uint64(0xC2B2AE3D27D4EB4F)
MAX_FULLY_HASHED_BYTES = 16
_PREFIX_STEM_BYTES = 5
_LOW_BYTE_MASKS = np.array([(1 << 8 * byte_count) - 1 for byte_count in range(9)], np.uint64)
_COLLISION_MARKER = 1


class Tokens(NamedTuple):
    """Each array has shape (tokens,)."""

    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    hashes: HashArray  # of the folded token
    prefix_stems: HashArray  # its first folded bytes, without a plural "s"


def tokenize_text(text: FoldedText) -> Tokens:
    """Split `text` at separators. A hash covers a token's length and first and last 8 bytes."""
    padded = np.full(text.folded_bytes.size + 9, SEPARATOR_BYTE, np.uint8)
    padded[1:-8] = text.folded_bytes
    is_token_byte = padded != SEPARATOR_BYTE
    bounds = np.flatnonzero(is_token_byte[1:] != is_token_byte[:-1])
    starts, ends = bounds[0::2].copy(), bounds[1::2].copy()
    lengths = ends - starts
    # An unaligned view of 8 bytes at every offset, so that one gather reads each token's prefix.
    windows = np.ndarray(padded.size - 8, "<u8", padded.data, 1, (1,))
    prefixes = windows[starts] & _LOW_BYTE_MASKS.take(lengths, mode="clip")
    hashes = prefixes * HASH_MULTIPLIER
    long_indices = np.flatnonzero(lengths > 8)
    suffixes = windows[ends[long_indices] - 8]
    hashes[long_indices] ^= (suffixes + lengths[long_indices].view(np.uint64)) * _SUFFIX_MULTIPLIER
    hashes ^= hashes >> np.uint64(32)
    lengths -= padded[ends] == ord("s")
    prefixes &= _LOW_BYTE_MASKS[: _PREFIX_STEM_BYTES + 1].take(lengths, mode="clip")
    if text.char_offsets is not None:
        starts, ends = text.char_offsets[starts], text.char_offsets[ends - 1] + 1
    return Tokens(starts, ends, hashes, prefixes)


def hash_words(words: list[str]) -> HashArray:
    """Return the token hash of each of `words`, or 0 for one that is not exactly one token."""
    tokens = tokenize_text(fold_text(" ".join(words)))
    word_ends = np.cumsum([len(word) + 1 for word in words])
    word_indices = np.searchsorted(word_ends, tokens.starts, "right")
    hashes = np.zeros(len(words), np.uint64)
    hashes[word_indices] = tokens.hashes
    hashes[np.bincount(word_indices, minlength=len(words)) != 1] = 0
    return hashes


class HashedWordSet:
    """An immutable hash table of words, for membership tests on arrays of token hashes."""

    def __init__(self, words: list[str]) -> None:
        hashes = np.array(sorted(set(hash_words(words).tolist()) - {0}), np.uint64)
        slot_bits = (16 * len(hashes) + 1).bit_length()
        self._shift = np.uint64(64 - slot_bits)
        slot_indices = hashes >> self._shift
        self._slots = np.zeros(1 << slot_bits, np.uint64)
        self._slots[slot_indices] = hashes
        # The few hashes that share a slot are found by binary search instead.
        self._slots[slot_indices[self._slots[slot_indices] != hashes]] = _COLLISION_MARKER
        self._colliding_hashes = hashes[self._slots[slot_indices] == _COLLISION_MARKER]

    def contains(self, hashes: HashArray) -> NDArray[np.bool_]:
        slots = self._slots.take((hashes >> self._shift).view(np.int64))
        is_member: NDArray[np.bool_] = slots == hashes
        if (collisions := np.flatnonzero(slots == _COLLISION_MARKER)).size:
            indices = self._colliding_hashes.searchsorted(hashes[collisions])
            candidates = self._colliding_hashes.take(indices, mode="clip")
            is_member[collisions] = candidates == hashes[collisions]
        return is_member
