"""The terms of the inverted index.

Skip-bigrams (unordered pairs of nearby content words) survive rewording. Winnowed n-grams need no
stop list, and are looked up even when thousands of documents share them. Single rare words survive
a paraphrase that leaves no skip-bigram.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.language_detection import (
    get_multilingual_stop_set,
    get_multilingual_stop_words,
)
from plagls.analysis.tokenizer import HASH_MULTIPLIER, HashArray, HashedWordSet
from plagls.analysis.word_frequencies import load_frequency_bands

NGRAM_TOKENS = 6  # any 2 * NGRAM_TOKENS - 2 shared tokens contain an n-gram that both texts select
INDEXED_SKIP_DISTANCE = 2  # the content words that an indexed skip-bigram may skip, plus one
MAX_BIGRAM_SPAN_TOKENS = 16  # exclusive bound on the distance between a skip-bigram's tokens

POSITION_BITS = 28
POSITION_MASK = np.uint64((1 << POSITION_BITS) - 1)
WORD_FLAG = np.uint64(1 << POSITION_BITS)  # set in a single word's fingerprint, and in no other
_HASH_MASK = ~(POSITION_MASK | WORD_FLAG)
_FREQUENT_BAND_COUNT = 390  # the 830 most frequent English words are not indexed singly
_SECOND_MULTIPLIER = np.uint64(0xD6E8FEB86659FD93)
_THIRD_MULTIPLIER = np.uint64(0xA0761D6478BD642F)


class Fingerprints(NamedTuple):
    hashes: HashArray  # (fingerprints,) with the low POSITION_BITS zero
    token_indices: NDArray[np.intp]  # (fingerprints,) of each one's first token


def compute_skip_bigrams(
    hashes: HashArray, prefix_stems: HashArray, positions: NDArray[np.intp], max_distance: int
) -> Fingerprints:
    """Pair each content word with each of the next `max_distance` ones. Arrays are (tokens,)."""
    content_indices = np.flatnonzero(~get_multilingual_stop_set().contains(hashes))
    content_positions = positions[content_indices]
    terms = prefix_stems[content_indices] * HASH_MULTIPLIER
    terms ^= terms >> np.uint64(29)
    terms *= _SECOND_MULTIPLIER
    bigrams = []
    token_indices = []
    for distance in range(1, max_distance + 1):
        spans = content_positions[distance:] - content_positions[:-distance]
        is_near = spans < MAX_BIGRAM_SPAN_TOKENS
        bigrams.append((terms[:-distance] + terms[distance:])[is_near])
        token_indices.append(content_indices[:-distance][is_near])
    return Fingerprints(np.concatenate(bigrams) & _HASH_MASK, np.concatenate(token_indices))


def compute_winnowed_ngrams(hashes: HashArray, positions: NDArray[np.intp]) -> Fingerprints:
    """Select the n-grams whose minimum token hash is their first or last: a third of them."""
    if len(hashes) < NGRAM_TOKENS:
        return Fingerprints(hashes[:0], positions[:0])
    pair_minima = np.minimum(hashes[1:-2], hashes[2:-1])
    inner_minima = np.minimum(pair_minima[:-2], pair_minima[2:])
    is_selected = np.minimum(hashes[:-5], hashes[5:]) <= inner_minima
    starts = np.flatnonzero(is_selected & (positions[5:] - positions[:-5] == 5))
    bigrams = hashes[:-1] * HASH_MULTIPLIER + hashes[1:]
    ngrams = (bigrams[starts] * _SECOND_MULTIPLIER + bigrams[starts + 2]) * _THIRD_MULTIPLIER
    ngrams += bigrams[starts + 4] * HASH_MULTIPLIER
    return Fingerprints(ngrams & _HASH_MASK, starts)


@cache
def _get_frequent_word_set() -> HashedWordSet:
    bands = load_frequency_bands("en")[:_FREQUENT_BAND_COUNT]
    return HashedWordSet([*get_multilingual_stop_words(), *(w for band in bands for w in band)])


def compute_rare_words(hashes: HashArray) -> Fingerprints:
    """Select the tokens that are neither stop words nor frequent in English."""
    indices = np.flatnonzero(~_get_frequent_word_set().contains(hashes))
    return Fingerprints(hashes[indices] * _SECOND_MULTIPLIER & _HASH_MASK | WORD_FLAG, indices)
