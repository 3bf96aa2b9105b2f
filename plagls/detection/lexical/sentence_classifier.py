"""Decides which whole sentences around a detected passage are borrowed.

The token classifier smooths over its neighbours, so it bridges an original sentence between two
copies, and it stops early in a loose paraphrase. A network with one hidden layer corrects both.
`training.sentence_classifier` trains its weights.
"""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import PARAGRAPH_START, UNSPACED
from plagls.detection.lexical.boundaries import MAX_CHANCE_TOKENS, MIN_PASSAGE_TOKENS
from plagls.detection.lexical.features import TokenFeatures
from plagls.detection.lexical.sentence_features import SentenceFeatures
from plagls.detection.lexical.thresholds import LexicalThresholds

WEIGHTS_PATH = Path(__file__).with_name("sentence_weights.npz")
_MIN_REMOVED_SENTENCE_TOKENS = 2  # a single token is a list number or an initial
# Cosines with the most similar source sentence.
_MAX_UNRELATED_COSINE = 0.1  # less than one shared word gives in sentences of ordinary length
_MIN_RELATED_COSINE = 0.2  # about two shared words in sentences of ordinary length
# Against 0.15, this flags 0.5% and not 0.7% of original paragraphs beside a paraphrase, and 93.0%
# and not 93.6% of medium paraphrases.
_MIN_ADDED_COSINE = 0.25
_MIN_CLOSE_COSINE = 0.5  # about half of the content words are shared
_MIN_ADDED_SENTENCES_PER_PARAGRAPH = 2
# In all passages of a region. Honest essays on one prompt share a sentence or two that restate it,
# which is no reason to suspect their other sentences.
_MIN_EXTENDED_PASSAGE_TOKENS = 40
# The rest of a partly labelled sentence. In the training drafts most shorter rests are borrowed,
# and most longer ones are another sentence with no boundary before it.
_MAX_COMPLETION_TOKENS = 14


@cache
def _load_weights() -> dict[str, NDArray[np.float64]]:
    with np.load(WEIGHTS_PATH) as archive:
        return {name: archive[name] for name in archive.files}


def compute_sentence_logits(
    weights: Mapping[str, NDArray[np.float64]], matrix: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return (sentences,) logits that each row of `SentenceFeatures.matrix` is borrowed."""
    hidden = np.tanh(matrix @ weights["hidden"] + weights["hidden_bias"])
    logits = hidden @ weights["output"] + matrix @ weights["linear"] + weights["output_bias"]
    return np.asarray(logits)


def relabel_sentences(
    features: TokenFeatures,
    sentences: SentenceFeatures,
    is_in_passage: NDArray[np.bool_],
    thresholds: LexicalThresholds,
) -> NDArray[np.bool_]:
    """Return `is_in_passage` without original sentences, and with reworded ones added whole."""
    query_length = features.query_length
    starts, lengths = sentences.bounds[:-1], np.diff(sentences.bounds)
    logits = compute_sentence_logits(_load_weights(), sentences.matrix)
    is_verbatim = features.run_lengths[:query_length] >= MIN_PASSAGE_TOKENS
    verbatim_counts, passage_counts, unspaced_counts = np.add.reduceat(
        [is_verbatim, is_in_passage, features.flags[:query_length] & UNSPACED > 0],
        starts,
        axis=1,
        dtype=np.intp,
    )
    has_copy = (verbatim_counts > MAX_CHANCE_TOKENS) | (verbatim_counts == lengths)
    is_removed = logits < thresholds.min_retained_sentence_logit
    is_removed &= lengths >= _MIN_REMOVED_SENTENCE_TOKENS
    is_removed |= _find_insertions(features, sentences, is_verbatim)
    paragraph_indices = (features.flags[starts] & PARAGRAPH_START > 0).cumsum()
    is_removed |= _find_original_paragraphs(sentences, paragraph_indices)
    is_removed &= ~has_copy
    # A copy inside a sentence stays bounded by its words. The weights were trained on words, and
    # would take the characters that any two Chinese sentences share for evidence.
    is_candidate = (logits > thresholds.min_added_sentence_logit) & ~is_removed
    is_candidate &= (2 * verbatim_counts <= passage_counts) & (unspaced_counts == 0)
    is_candidate &= (passage_counts == 0) | (lengths - passage_counts <= _MAX_COMPLETION_TOKENS)
    is_candidate &= passage_counts.sum() >= _MIN_EXTENDED_PASSAGE_TOKENS
    is_added = is_candidate & (sentences.cosines >= _MIN_ADDED_COSINE)
    # One similar sentence in a paragraph that has no passage is often chance.
    added_counts = np.bincount(paragraph_indices, is_added)[paragraph_indices]
    has_passage = np.bincount(paragraph_indices, passage_counts)[paragraph_indices] > 0
    is_added &= has_passage | (added_counts >= _MIN_ADDED_SENTENCES_PER_PARAGRAPH)
    # Without evidence of its own, a sentence is added only between two borrowed sentences.
    is_borrowed = np.pad(is_added | ((passage_counts > 0) & ~is_removed), 1)
    is_added |= is_candidate & is_borrowed[:-2] & is_borrowed[2:]
    return (is_in_passage & ~is_removed.repeat(lengths)) | is_added.repeat(lengths)


def _find_original_paragraphs(
    sentences: SentenceFeatures, paragraph_indices: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Mark the paragraphs of several sentences in which none resembles a source sentence.

    Both classifiers rely on context, so they keep such a paragraph between two passages.
    """
    related_counts = np.bincount(paragraph_indices, sentences.cosines >= _MIN_RELATED_COSINE)
    is_original = (related_counts == 0) & (np.bincount(paragraph_indices) > 1)
    return np.asarray(is_original[paragraph_indices])


def _find_insertions(
    features: TokenFeatures, sentences: SentenceFeatures, is_verbatim: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Mark the sentences that interrupt a copy, or a close rewording of consecutive sentences."""
    cosines, best_indices = sentences.cosines, sentences.best_source_indices
    before, after = sentences.bounds[1:-2] - 1, sentences.bounds[2:-1]
    skipped_counts = features.aligned_indices[after] - features.aligned_indices[before] - 1
    interrupts_copy = cosines[1:-1] < _MIN_CLOSE_COSINE
    interrupts_copy |= np.abs(skipped_counts) <= MAX_CHANCE_TOKENS
    interrupts_copy &= is_verbatim[before] & is_verbatim[after]
    interrupts_rewording = np.minimum(cosines[:-2], cosines[2:]) >= _MIN_CLOSE_COSINE
    interrupts_rewording &= best_indices[2:] == best_indices[:-2] + 1
    interrupts_rewording &= cosines[1:-1] <= _MAX_UNRELATED_COSINE
    is_insertion = np.zeros(len(cosines), np.bool_)
    is_insertion[1:-1] = interrupts_copy | interrupts_rewording
    return is_insertion
