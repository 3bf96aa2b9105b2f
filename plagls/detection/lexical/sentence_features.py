"""The sentence classifier's input: how each query sentence of a region relates to the source."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import PARAGRAPH_START, SENTENCE_START
from plagls.analysis.terms import TermArrays
from plagls.core.arrays import intersect_arrays
from plagls.detection.lexical.boundaries import MIN_ANCHOR_RUN_TOKENS, MIN_PASSAGE_TOKENS
from plagls.detection.lexical.features import TokenFeatures

MIN_ANCHOR_COSINE = 0.3  # for a sentence's best source sentence to be its position in the source


class SentenceFeatures(NamedTuple):
    bounds: NDArray[np.intp]  # (sentences + 1,) each first token's index, then the token count
    source_bounds: NDArray[np.intp]  # the same for the source's sentences
    best_source_indices: NDArray[np.intp]  # (sentences,) of the most similar source sentence
    cosines: NDArray[np.float64]  # (sentences,) with that source sentence
    matrix: NDArray[np.float64]  # (sentences, features)


def _find_sentence_bounds(flags: NDArray[np.uint8]) -> NDArray[np.intp]:
    return np.concatenate(([0], 1 + np.flatnonzero(flags[1:] & SENTENCE_START), [len(flags)]))


def _compute_means(values: NDArray[np.generic], bounds: NDArray[np.intp]) -> NDArray[np.float64]:
    return np.asarray(np.add.reduceat(values.astype(np.float64), bounds[:-1]) / np.diff(bounds))


def _build_term_vectors(
    terms: TermArrays, bounds: NDArray[np.intp], shared_stems: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the surprisal of `shared_stems` in each sentence, and each sentence's L2 norm.

    The norm is over all of a sentence's content stems. A repeated stem counts once.
    """
    sentence_count = len(bounds) - 1
    rows = np.arange(sentence_count).repeat(np.diff(bounds))[terms.is_content]
    stems, bits = terms.stems[terms.is_content], terms.surprisal_bits[terms.is_content]
    _, firsts = np.unique(rows.astype(np.int64) << 32 | stems, return_index=True)
    rows, stems, bits = rows[firsts], stems[firsts], bits[firsts]
    columns = shared_stems.searchsorted(stems)
    is_shared = np.append(shared_stems, -1)[columns] == stems
    vectors = np.zeros((sentence_count, len(shared_stems)))
    vectors[rows[is_shared], columns[is_shared]] = bits[is_shared]
    return vectors, np.sqrt(np.bincount(rows, bits**2, sentence_count).clip(1))


def _compute_order_features(
    best_indices: NDArray[np.intp], is_anchor: NDArray[np.bool_]
) -> list[NDArray[np.generic]]:
    """Compare each sentence's position in the source with those of the nearest other anchors."""
    indices = np.arange(len(best_indices))
    anchors = np.flatnonzero(is_anchor)
    # The sentinel at index -1 and at len(anchors) stands for "no anchor on this side".
    anchor_rows = np.append(anchors, -1)
    before = anchor_rows[anchors.searchsorted(indices) - 1]
    after = anchor_rows[anchors.searchsorted(indices, "right")]
    step_before, step_after = (
        best_indices - best_indices[before],
        best_indices[after] - best_indices,
    )
    skipped_count = best_indices[after] - best_indices[before] - 1
    is_enclosed = (before >= 0) & (after >= 0)
    return [
        np.where(before >= 0, 1 / np.maximum(indices - before, 1), 0),
        np.where(after >= 0, 1 / np.maximum(after - indices, 1), 0),
        (before >= 0) & (step_before > 0) & (step_before <= indices - before + 1),
        (after >= 0) & (step_after > 0) & (step_after <= after - indices + 1),
        is_enclosed & (skipped_count == 0),  # the source has nothing there to be reworded
        is_enclosed & (skipped_count == after - before - 1),
    ]


def compute_sentence_features(
    features: TokenFeatures,
    query_terms: TermArrays,
    source_terms: TermArrays,
    token_logits: NDArray[np.float32],
    is_in_passage: NDArray[np.bool_],
) -> SentenceFeatures:
    """Describe the query's sentences. `is_in_passage` marks the query tokens decoded so far."""
    query_length = features.query_length
    bounds = _find_sentence_bounds(features.flags[:query_length])
    source_bounds = _find_sentence_bounds(features.flags[query_length:])
    shared_stems = intersect_arrays(
        query_terms.stems[query_terms.is_content], source_terms.stems[source_terms.is_content]
    )
    vectors, norms = _build_term_vectors(query_terms, bounds, shared_stems)
    source_vectors, source_norms = _build_term_vectors(source_terms, source_bounds, shared_stems)
    all_cosines = vectors @ source_vectors.T / norms[:, None] / source_norms
    best_indices, cosines = all_cosines.argmax(1), all_cosines.max(1)
    is_in_source = source_vectors > 0
    best_vectors = vectors * is_in_source[best_indices]
    # A stem that many source sentences have is the topic, and says little about any one of them.
    specific_bits = best_vectors @ (1 / is_in_source.sum(0))

    run_lengths = features.run_lengths[:query_length]
    mean_logits = _compute_means(token_logits[:query_length], bounds)
    coverage = _compute_means(is_in_passage, bounds)
    is_paragraph_start = features.flags[bounds[:-1]] & PARAGRAPH_START > 0
    paragraph_indices = is_paragraph_start.cumsum()
    paragraph_sizes = np.bincount(paragraph_indices)[paragraph_indices]
    paragraph_coverage = np.bincount(paragraph_indices, coverage)[paragraph_indices] - coverage
    verbatim_fractions = _compute_means(run_lengths >= MIN_PASSAGE_TOKENS, bounds)
    # The trained weights depend on the order and the scale of these columns.
    shared_with_neighbours = np.array(
        [mean_logits / 5, 2 * cosines, coverage, verbatim_fractions, is_paragraph_start]
    )
    padded = np.pad(shared_with_neighbours, ((0, 0), (1, 1)))
    columns = (
        *shared_with_neighbours,
        *padded[:, :-2],
        *padded[:, 2:],
        np.log(np.diff(bounds)) - 2.5,
        np.sqrt(best_vectors.sum(1)) / 6,
        np.sqrt(specific_bits) / 5,
        np.linalg.norm(best_vectors, axis=1) / norms,
        np.linalg.norm(vectors, axis=1) / norms,
        2 * (all_cosines.max(0)[best_indices] - cosines),  # another sentence explains it better
        _compute_means(token_logits[query_length:], source_bounds)[best_indices] / 5,
        _compute_means(run_lengths >= MIN_ANCHOR_RUN_TOKENS, bounds),
        _compute_means(run_lengths > 0, bounds),
        paragraph_coverage / np.maximum(paragraph_sizes - 1, 1),
        np.full(len(cosines), np.log(np.clip(is_in_passage.sum(), 8, 200)) - 4),
        np.full(len(cosines), verbatim_fractions @ coverage / coverage.sum()),
        *_compute_order_features(best_indices, (cosines >= MIN_ANCHOR_COSINE) & (coverage > 0.5)),
    )
    return SentenceFeatures(
        bounds, source_bounds, best_indices, cosines, np.array(columns, float).T
    )
