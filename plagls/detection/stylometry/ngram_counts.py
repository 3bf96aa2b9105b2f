"""The word, shape, affix and punctuation n-grams of a text, and their background frequencies."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import CAPITALIZED, HAS_DIGIT, JOINED, SENTENCE_START
from plagls.analysis.tokenizer import HASH_MULTIPLIER, HashArray, hash_words
from plagls.core.arrays import IndexArray, find_equal_runs
from plagls.detection.stylometry.preprocessing import AuthoredText

NgramKeys = NDArray[np.uint32]  # a 28-bit hash, with its kind in the low 4 bits
Float32Array = NDArray[np.float32]

# A NAME is a number, or a capitalized word within a sentence. The shape of a stop word is the word
# itself; that of another word is its POS tag. Shape n-grams include the punctuation between their
# tokens. An opening is the start of a sentence.
VOCABULARY_KINDS = WORD, NAME, STEM, WORD_BIGRAM, SHAPE_TRIGRAM, SHAPE_BIGRAM, PUNCTUATION = range(
    7
)
TAG, TAG_BIGRAM, PREFIX, SUFFIX, OPENING_WORD, OPENING_SHAPES, WORD_LENGTH, SENTENCE_LENGTH = range(
    7, 15
)
KEY_KIND_MASK = 15
NAME_SHAPE, NUMBER_SHAPE, FIRST_TAG_SHAPE, FIRST_WORD_SHAPE = 1, 2, 3, 40
_SLOT_SHIFT = 13
_CHUNK_ID_BITS = 24
_MAX_SENTENCE_TOKENS = 60
_SENTENCE_BIN_TOKENS = 6
_PRONOUN_I_HASH = hash_words(["i"])[0]


def compute_keys(hashes: HashArray, kind: int | NDArray[np.uint32]) -> NgramKeys:
    products = hashes * HASH_MULTIPLIER
    products >>= np.uint64(32)
    keys = products.astype(np.uint32)
    keys &= ~np.uint32(KEY_KIND_MASK)
    keys |= kind
    return keys


@dataclass(frozen=True)
class BackgroundModel:
    """One element per key that several authors use, rarest first. Index 0 is for unknown keys."""

    keys: NgramKeys
    chunk_idf: Float32Array  # bits: -log2 of the fraction of chunks that contain the key
    author_idf: Float32Array  # bits: -log2 of the fraction of authors who use the key
    pos_tags: NDArray[np.uint8]  # the most frequent tag of a word
    shapes: NDArray[np.uint8]  # a unique id for a stop word; otherwise the POS tag

    @cached_property
    def _hash_table(self) -> NDArray[np.int32]:
        table = np.zeros(1 << 32 - _SLOT_SHIFT, np.int32)
        np.maximum.at(table, self.keys >> _SLOT_SHIFT, np.arange(len(self.keys), dtype=np.int32))
        return table

    def find_indices(self, keys: NgramKeys) -> NDArray[np.int32]:
        """Return the index of each of `keys`, or 0 if it is unknown."""
        indices: NDArray[np.int32] = self._hash_table.take(keys >> _SLOT_SHIFT)
        # Zero the hash collisions in place, which avoids an allocation.
        indices *= self.keys.take(indices) == keys
        return indices


class NgramOccurrences(NamedTuple):
    keys: NgramKeys
    token_indices: IndexArray  # of the first token of each n-gram


class NgramCounts(NamedTuple):
    """The distinct (key, chunk) postings, sorted by key."""

    keys: NgramKeys
    chunk_ids: IndexArray
    counts: Float32Array  # square roots, which damp bursts; a page has the sum of its chunks'


def _combine_hashes(first: HashArray, *following: HashArray) -> HashArray:
    """Hash `first[i]`, `following[0][i + 1]`, `following[1][i + 2]` and so on, for each i."""
    count = max(0, len(first) - len(following))
    combined = first[:count]
    for offset, hashes in enumerate(following, 1):
        combined = combined * HASH_MULTIPLIER + hashes[offset : offset + count]
    return combined


def list_ngrams(text: AuthoredText, background: BackgroundModel) -> NgramOccurrences:
    is_name = (text.flags & (CAPITALIZED | SENTENCE_START) == CAPITALIZED) & (
        text.hashes != _PRONOUN_I_HASH
    )
    special_shapes = np.zeros(text.token_count, np.uint8)
    special_shapes[is_name] = NAME_SHAPE
    special_shapes[text.flags & HAS_DIGIT > 0] = NUMBER_SHAPE
    is_special = special_shapes > 0
    word_keys = compute_keys(text.hashes, np.where(is_special, np.uint32(NAME), np.uint32(WORD)))
    indices = background.find_indices(word_keys)
    shapes = np.maximum(background.shapes.take(indices), special_shapes).astype(np.uint64)
    tags = np.maximum(background.pos_tags.take(indices), special_shapes).astype(np.uint64)
    punctuation = text.punctuation.astype(np.uint64)
    punctuation[:-1] |= (text.flags[1:] & JOINED).astype(np.uint64) << np.uint64(32)
    punctuated_shapes = shapes | punctuation << np.uint64(8)
    shape_bigrams = _combine_hashes(punctuated_shapes, shapes)

    content = np.flatnonzero(shapes < FIRST_WORD_SHAPE)
    lowercase_content = content[~is_special[content]]
    spellings = text.spellings[lowercase_content]
    punctuated = np.flatnonzero(punctuation > 0)
    openings = np.flatnonzero(text.flags[:-1] & SENTENCE_START > 0)
    sentence_lengths = np.minimum(np.diff(openings, append=text.token_count), _MAX_SENTENCE_TOKENS)
    all_tokens = np.arange(text.token_count)
    ngrams = [
        (STEM, text.prefix_stems[content], content),
        (WORD_BIGRAM, _combine_hashes(text.hashes, text.hashes), all_tokens[:-1]),
        (
            SHAPE_TRIGRAM,
            _combine_hashes(punctuated_shapes, punctuated_shapes, shapes),
            all_tokens[:-2],
        ),
        (SHAPE_BIGRAM, shape_bigrams, all_tokens[:-1]),
        (PUNCTUATION, punctuation[punctuated], punctuated),
        (TAG, tags, all_tokens),
        (TAG_BIGRAM, _combine_hashes(tags | punctuation << np.uint64(8), tags), all_tokens[:-1]),
        (PREFIX, spellings & np.uint64(0xFFFFFF), lowercase_content),
        (SUFFIX, spellings >> np.uint64(24) & np.uint64(0xFFFFFF), lowercase_content),
        (SUFFIX, spellings >> np.uint64(32) & np.uint64(0xFFFF), lowercase_content),
        (OPENING_WORD, text.hashes[openings] + punctuation[openings], openings),
        (OPENING_SHAPES, shape_bigrams[openings], openings),
        (WORD_LENGTH, text.spellings >> np.uint64(48), all_tokens),
        (SENTENCE_LENGTH, (sentence_lengths // _SENTENCE_BIN_TOKENS).astype(np.uint64), openings),
    ]
    kinds, hashes, token_indices = zip(*ngrams, strict=True)
    key_kinds = np.repeat(np.array(kinds, np.uint32), list(map(len, hashes)))
    return NgramOccurrences(
        np.concatenate((word_keys, compute_keys(np.concatenate(hashes), key_kinds))),
        np.concatenate((all_tokens, *token_indices)),
    )


def count_ngrams(text: AuthoredText, background: BackgroundModel) -> NgramCounts:
    keys, token_indices = list_ngrams(text, background)
    unmerged_chunk_ids = text.is_chunk_start.cumsum() - 1
    # The key is in the high bits and the chunk id in the low bits, so one sort groups by key.
    packed = keys.astype(np.int64) << _CHUNK_ID_BITS | unmerged_chunk_ids[token_indices]
    packed.sort()
    starts, run_lengths = find_equal_runs(packed)
    postings, counts = packed[starts], np.sqrt(run_lengths, dtype=np.float32)
    chunk_ids = postings & (1 << _CHUNK_ID_BITS) - 1
    if unmerged_chunk_ids[-1] >= text.chunk_count:
        page_ids = text.chunk_bounds.searchsorted(np.flatnonzero(text.is_chunk_start), "right") - 1
        starts, _ = find_equal_runs(postings - chunk_ids + page_ids[chunk_ids])
        postings, chunk_ids = postings[starts], page_ids[chunk_ids[starts]]
        counts = np.add.reduceat(counts, starts)
    return NgramCounts((postings >> _CHUNK_ID_BITS).astype(np.uint32), chunk_ids, counts)
