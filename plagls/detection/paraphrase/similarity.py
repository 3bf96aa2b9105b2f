"""Soft alignment of two English texts: word by word, and sentence by sentence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.language_detection import get_stop_set
from plagls.analysis.segmentation import TokenSequence
from plagls.core.arrays import IndexArray, find_equal_runs
from plagls.detection.paraphrase.word_table import VECTOR_SCALE, load_word_table

type FloatArray = NDArray[np.float32]

_UNRELATED_COSINE = 0.15  # word similarity rises from 0 here to 1 at a cosine of 1
_UNINFORMATIVE_BITS = 7.0  # a word's weight rises from here, by 1 for each _BITS_PER_WEIGHT
_BITS_PER_WEIGHT = 8.0
_MIN_WEIGHT = 0.15
_PRIOR_WEIGHT = 1.0  # added to a sentence's, so that a very short one is never well covered
_ORDER_WEIGHT = 0.35  # of the neighbouring sentences' scores, if they continue the alignment


class ContentWords(NamedTuple):
    """The words of a text that are not stop words. The first axis is (words,) unless stated."""

    token_indices: IndexArray
    table_rows: IndexArray
    stems: NDArray[np.int64]
    surprisal_bits: FloatArray
    weights: FloatArray
    vectors: FloatArray
    # Only the sentences that have a content word are numbered.
    sentence_indices: IndexArray  # (sentences,) into the text's sentence bounds
    sentence_starts: IndexArray  # (sentences,) the index of each one's first content word
    sentence_numbers: IndexArray

    def sum_by_sentence(self, values: FloatArray) -> FloatArray:
        return np.add.reduceat(values, self.sentence_starts)


class SentenceAlignment(NamedTuple):
    """`word_similarities` is (query words, source words); the others are indexed by sentence."""

    word_similarities: FloatArray
    best_by_sentence: FloatArray  # (query words, source sentences): the most similar word's value
    recall: FloatArray  # (query, source): the weighted fraction of the query sentence in the source
    precision: FloatArray  # (query, source): and the reverse
    cosines: FloatArray  # (query, source), of the sentences' mean vectors
    centred_cosines: FloatArray  # the same, without the direction that the whole source shares
    scores: FloatArray  # (query, source): those four combined
    best_sources: IndexArray  # (query,) the source sentence that each one follows most closely


def get_stems(tokens: TokenSequence, table_rows: IndexArray) -> NDArray[np.int64]:
    """Return an id for each token's stem. An unlisted word is its own stem."""
    stem_ids = load_word_table().stem_ids[table_rows]
    stems = np.where(table_rows < 0, tokens.hashes.view(np.int64), stem_ids)
    return np.asarray(stems, np.int64)


def extract_content_words(tokens: TokenSequence, sentence_bounds: IndexArray) -> ContentWords:
    table = load_word_table()
    all_rows = table.find_rows(tokens.hashes)
    indices = np.flatnonzero(~get_stop_set("en").contains(tokens.hashes))
    rows = all_rows[indices]
    surprisal_bits = table.surprisal_bits[rows]
    sentences = sentence_bounds.searchsorted(indices, "right") - 1
    sentence_starts, word_counts = find_equal_runs(sentences)
    return ContentWords(
        indices,
        rows,
        get_stems(tokens, all_rows)[indices],
        surprisal_bits,
        np.maximum((surprisal_bits - _UNINFORMATIVE_BITS) / _BITS_PER_WEIGHT, _MIN_WEIGHT),
        table.vectors[rows] * np.float32(1 / VECTOR_SCALE),
        sentences[sentence_starts],
        sentence_starts,
        np.arange(len(sentence_starts)).repeat(word_counts),
    )


def _normalize_rows(vectors: FloatArray) -> FloatArray:
    norms: FloatArray = np.sqrt((vectors * vectors).sum(-1, keepdims=True))
    return vectors / np.maximum(norms, np.float32(1e-6))


def _compute_coverage(words: ContentWords, best_by_sentence: FloatArray) -> FloatArray:
    covered = words.sum_by_sentence(best_by_sentence * words.weights[:, None])
    return covered / (words.sum_by_sentence(words.weights)[:, None] + np.float32(_PRIOR_WEIGHT))


def align_sentences(query: ContentWords, source: ContentWords) -> SentenceAlignment:
    """Each text must have a content word."""
    similarities = query.vectors @ source.vectors.T
    similarities -= _UNRELATED_COSINE
    similarities *= 1 / (1 - _UNRELATED_COSINE)
    similarities.clip(0, np.inf, out=similarities)
    similarities[query.stems[:, None] == source.stems] = 1
    best_by_sentence = np.maximum.reduceat(similarities, source.sentence_starts, 1)
    recall = _compute_coverage(query, best_by_sentence)
    best_by_query_sentence = np.maximum.reduceat(similarities, query.sentence_starts).T
    precision = _compute_coverage(source, best_by_query_sentence).T
    query_vectors, source_vectors = (
        _normalize_rows(words.sum_by_sentence(words.vectors * words.weights[:, None]))
        for words in (query, source)
    )
    cosines = query_vectors @ source_vectors.T
    topic = _normalize_rows(source_vectors.sum(0))
    query_vectors, source_vectors = (
        _normalize_rows(vectors - np.float32(0.8) * np.outer(vectors @ topic, topic))
        for vectors in (query_vectors, source_vectors)
    )
    centred_cosines = query_vectors @ source_vectors.T
    scores = (3 * recall + precision + cosines + centred_cosines) / 6
    # A sentence continues its predecessor's source sentence, or starts the next one.
    padded = np.zeros((len(scores) + 2, scores.shape[1] + 2), np.float32)
    padded[1:-1, 1:-1] = scores
    neighbours = np.maximum(padded[:-2, :-2], padded[:-2, 1:-1])
    neighbours += np.maximum(padded[2:, 2:], padded[2:, 1:-1])
    best_sources = (scores + _ORDER_WEIGHT * neighbours).argmax(1)
    return SentenceAlignment(
        similarities,
        best_by_sentence,
        recall,
        precision,
        cosines,
        centred_cosines,
        scores,
        best_sources,
    )
