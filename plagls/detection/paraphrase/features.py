"""The classifier's inputs for one region: a row for each content word, and for each sentence.

No feature names a word or measures style, so the classifier sees only how two texts relate.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import (
    CAPITALIZED,
    HAS_DIGIT,
    PARAGRAPH_START,
    SENTENCE_START,
    TokenSequence,
)
from plagls.core.arrays import IndexArray
from plagls.detection.paraphrase.similarity import ContentWords, FloatArray, SentenceAlignment

_CONTEXT_WORDS = 3  # on each side of a word, whose alignment supports its own
_CONTEXT_WEIGHT = 0.5
_NEIGHBOUR_OFFSETS = np.array([0, -1, 1, -2, 2])[:, None]
_JUMP_LOWER_BOUNDS = np.array([-1, 0, 1, 2, 4])[:, None]  # in source sentences


class Passage(NamedTuple):
    """One side of a region."""

    tokens: TokenSequence
    sentence_bounds: IndexArray
    words: ContentWords

    def get_sentence_lengths(self) -> IndexArray:
        """Return the token count of each sentence that has a content word."""
        indices = self.words.sentence_indices
        return self.sentence_bounds[indices + 1] - self.sentence_bounds[indices]


class RegionContext(NamedTuple):
    """What the index and the rest of the checked document say about a region."""

    topic_bits: FloatArray  # (region tokens,) see `Retrieval`
    document_stems: NDArray[np.int64]  # (document tokens,) sorted
    is_anchored: NDArray[np.bool_]  # (region sentences,) its best window is in this source
    gate_logits: FloatArray  # (region sentences,) of its best window, in any source
    anchor_features: FloatArray  # of the region's best anchor


class RegionFeatures(NamedTuple):
    words: FloatArray  # (content words, features)
    sentences: FloatArray  # (sentences with a content word, features)
    word_counts: IndexArray  # (sentences,)
    paragraph_numbers: IndexArray  # (sentences,) ascending

    def select_sentences(self, is_selected: NDArray[np.bool_]) -> RegionFeatures:
        return RegionFeatures(
            self.words[is_selected.repeat(self.word_counts)],
            self.sentences[is_selected],
            self.word_counts[is_selected],
            self.paragraph_numbers[is_selected],
        )


def _count_occurrences(sorted_values: NDArray[np.int64], values: NDArray[np.int64]) -> IndexArray:
    return sorted_values.searchsorted(values, "right") - sorted_values.searchsorted(values)


def _compute_diagonal_support(strengths: FloatArray) -> tuple[FloatArray, FloatArray]:
    """For each pair of words, sum the `strengths` of the pairs just before it, and after it."""
    rows, columns = strengths.shape
    margin = _CONTEXT_WORDS + 1
    padded = np.zeros((rows + 2 * margin, columns + 2 * margin), np.float32)
    padded[margin:-margin, margin:-margin] = strengths
    # A neighbour may be one word off the diagonal, where a word was added or dropped.
    dilated = np.maximum(np.maximum(padded[:, :-2], padded[:, 2:]), padded[:, 1:-1])
    before, after = np.zeros((2, rows, columns), np.float32)
    for distance in range(1, margin):
        for total, start in ((before, margin - distance), (after, margin + distance)):
            total += dilated[start : start + rows, start - 1 : start - 1 + columns]
    return before, after


def _compute_word_features(
    query: Passage, source: Passage, alignment: SentenceAlignment, context: RegionContext
) -> FloatArray:
    words, source_words = query.words, source.words
    similarities = alignment.word_similarities
    indices = np.arange(len(words.stems))
    best_sentences = alignment.best_sources[words.sentence_numbers]
    last_sentence = len(source_words.sentence_starts) - 1
    nearby_sentences = (best_sentences + _NEIGHBOUR_OFFSETS[:3]).clip(0, last_sentence)
    nearby_similarities = alignment.best_by_sentence[indices, nearby_sentences]
    before, after = _compute_diagonal_support(similarities * similarities * words.weights[:, None])
    supported = similarities * (1 + _CONTEXT_WEIGHT * (before + after))
    partners = supported.argmax(1)
    # Unlike `similarities`, these neighbours include stop words.
    neighbours = query.tokens.hashes.take(words.token_indices + _NEIGHBOUR_OFFSETS, mode="clip")
    source_indices = source_words.token_indices[partners] + _NEIGHBOUR_OFFSETS
    is_neighbour_equal = neighbours == source.tokens.hashes.take(source_indices, mode="clip")
    jumps = np.zeros(len(indices) + 1)
    jumps[1:-1] = 1 / (1 + abs(partners[1:] - partners[:-1] - 1))
    source_counts = _count_occurrences(np.sort(source_words.stems), words.stems)
    region_counts = _count_occurrences(np.sort(words.stems), words.stems)
    document_counts = _count_occurrences(context.document_stems, words.stems)
    flags = query.tokens.flags[words.token_indices]
    columns = (
        words.weights,
        flags & (CAPITALIZED | SENTENCE_START) == CAPITALIZED,
        flags & HAS_DIGIT > 0,
        words.table_rows < 0,
        context.topic_bits[words.token_indices] / 4,
        alignment.best_by_sentence.max(1),
        alignment.best_by_sentence.mean(1),
        nearby_similarities[0],
        nearby_similarities.max(0),
        nearby_similarities.max(0) == 1,
        source_counts > 0,
        np.log1p(source_counts),
        np.log(region_counts),
        np.log1p(np.maximum(document_counts - region_counts, 0)),
        similarities[indices, partners],
        before[indices, partners],
        after[indices, partners],
        source_words.weights[partners],
        supported.argmax(0)[partners] == indices,
        abs(source_words.sentence_numbers[partners] - best_sentences) <= 1,
        jumps[:-1],
        jumps[1:],
        words.vectors @ (words.weights @ words.vectors) / words.weights.sum(),
        *is_neighbour_equal,
    )
    return np.array(columns, np.float32).T


def _compute_sentence_features(
    query: Passage, source: Passage, alignment: SentenceAlignment, context: RegionContext
) -> FloatArray:
    best = alignment.best_sources
    indices = np.arange(len(best))
    source_count = len(source.words.sentence_starts)
    is_distant = abs(np.arange(source_count) - best[:, None]) > 1
    matrices = np.array(
        (alignment.recall, alignment.precision, alignment.cosines, alignment.centred_cosines)
    )
    jumps = np.zeros((len(_JUMP_LOWER_BOUNDS), len(best) + 1))
    jumps[:, 1:-1] = best[1:] - best[:-1] >= _JUMP_LOWER_BOUNDS
    lengths = query.get_sentence_lengths()
    sentence_indices = query.words.sentence_indices
    columns = (
        *matrices[:, indices, best],
        *np.where(is_distant, matrices, 0).max(2),
        *matrices.mean(2),
        *jumps[:, :-1],
        *jumps[:, 1:],
        alignment.scores.argmax(1) == best,
        alignment.scores.argmax(0)[best] == indices,
        alignment.scores.mean(0)[best],
        np.log(np.bincount(best)[best]),
        np.log(lengths) - 3,
        np.log(lengths / source.get_sentence_lengths()[best]),
        context.is_anchored[sentence_indices],
        context.gate_logits[sentence_indices] / 4,
        np.full(len(best), np.log(source_count) - 2),
        *np.outer(context.anchor_features / 4, np.ones(len(best))),
    )
    return np.array(columns, np.float32).T


def compute_features(
    query: Passage, source: Passage, alignment: SentenceAlignment, context: RegionContext
) -> RegionFeatures:
    paragraph_numbers = (query.tokens.flags & PARAGRAPH_START).cumsum(dtype=np.intp)
    return RegionFeatures(
        _compute_word_features(query, source, alignment, context),
        _compute_sentence_features(query, source, alignment, context),
        np.bincount(query.words.sentence_numbers),
        paragraph_numbers[query.sentence_bounds[query.words.sentence_indices]],
    )
