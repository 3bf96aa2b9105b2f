"""The style representation, and the features that compare a window's style with the rest's.

A chunk's vector is its weighted n-gram counts, less their expectation, less its components along
the directions in which subjects and genres differ. The map is linear, so the inner products of all
windows follow from the Gram matrix of the chunks, and the dense vectors are never built.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from plagls.core.arrays import find_equal_runs
from plagls.detection.stylometry.ngram_counts import BackgroundModel, Float32Array, NgramCounts
from plagls.detection.stylometry.windows import CandidateWindows, compute_prefix_sums

KEY_GROUPS = FUNCTION_WORDS, SYNTAX, SENTENCE_FORM, CONTENT_WORDS = range(4)
_MIN_DISTANT_TOKENS = 300  # chunks this far apart share an author more than a subject
_SMOOTHING_TOKEN_PAIRS = 1000
_SIMILARITY_SCALE_TOKENS = 1000
_EPSILON = 1e-3


@dataclass(frozen=True, eq=False)
class StyleRepresentation:
    """Row 0 of the per-row arrays is zero, and stands for every key without a weight."""

    row_ids: NDArray[np.uint16]  # (background keys,)
    key_weights: Float32Array  # (rows,) per occurrence
    key_groups: NDArray[np.uint8]  # (rows,)
    mean_vector: Float32Array  # (rows,) per token
    subject_directions: NDArray[np.float16]  # (rows, directions) orthonormal

    @cached_property
    def basis(self) -> Float32Array:
        """(rows, 1 + directions): what is subtracted from a vector is a combination of these."""
        return np.ascontiguousarray(np.column_stack((self.mean_vector, self.subject_directions)))

    @cached_property
    def basis_grams(self) -> Float32Array:
        """(groups, 1 + directions, 1 + directions)"""
        parts = (self.basis[self.key_groups == group] for group in KEY_GROUPS)
        return np.stack([part.T @ part for part in parts])

    def remove_keys(self, background_indices: NDArray[np.int32]) -> StyleRepresentation:
        """Return a representation in which these keys have no effect."""
        is_kept = np.ones(len(self.key_weights), np.bool_)
        is_kept[self.row_ids[background_indices]] = False
        return replace(
            self,
            key_weights=self.key_weights * is_kept,
            mean_vector=self.mean_vector * is_kept,
            subject_directions=self.subject_directions * is_kept[:, None],
        )


def _compute_grams(
    ngrams: NgramCounts,
    background: BackgroundModel,
    representation: StyleRepresentation,
    chunk_sizes: Float32Array,
) -> Float32Array:
    """Return the (groups, chunks, chunks) inner products of the chunks' vectors."""
    row_ids = representation.row_ids.take(background.find_indices(ngrams.keys))
    postings = np.flatnonzero(row_ids > 0)
    row_ids = row_ids[postings].astype(np.intp)
    values = representation.key_weights.take(row_ids) * ngrams.counts[postings]
    run_starts, run_lengths = find_equal_runs(row_ids)
    used_rows = row_ids[run_starts]
    # Order the used rows by group, so that each group is one slice of `vectors`.
    groups = representation.key_groups[used_rows]
    order = groups.argsort(kind="stable")
    positions = np.empty_like(order)
    positions[order] = np.arange(len(order))
    vectors = np.zeros((len(order), len(chunk_sizes)), np.float32)
    row_offsets = np.repeat(positions * len(chunk_sizes), run_lengths)
    vectors.put(row_offsets + ngrams.chunk_ids[postings], values)
    splits = groups[order].searchsorted(KEY_GROUPS[1:])
    group_vectors = np.split(vectors, splits)
    group_bases = np.split(representation.basis.take(used_rows[order], 0), splits)
    products = [part.T @ basis for part, basis in zip(group_vectors, group_bases, strict=True)]

    basis_grams = representation.basis_grams
    coefficients = np.sum(products, 0) - chunk_sizes[:, None] * basis_grams[:, 0].sum(0)
    coefficients[:, 0] = chunk_sizes
    grams = []
    for part, product, basis_gram in zip(group_vectors, products, basis_grams, strict=True):
        correction = (product - coefficients @ basis_gram / 2) @ coefficients.T
        grams.append(part.T @ part - correction - correction.T)
    return np.stack(grams)


def _sum_blocks(matrices: Float32Array, windows: CandidateWindows) -> Float32Array:
    """Sum symmetric (k, chunks, chunks) `matrices` within each window, across it, and outside.

    The result has shape (3, k, windows).
    """
    bound_count = matrices.shape[1] + 1
    # A summed-area table. Two matrix products are faster than `cumsum` at this size.
    prefixes = np.tri(bound_count, bound_count - 1, -1, np.float32)
    table = (prefixes @ matrices @ prefixes.T).reshape(len(matrices), -1)
    diagonal, last_row = table[:, :: bound_count + 1], table[:, -bound_count:]
    start, end = windows
    within = diagonal.take(end, 1) + diagonal.take(start, 1)
    within -= 2 * table.take(start * bound_count + end, 1)
    across = last_row.take(end, 1) - last_row.take(start, 1) - within
    return np.stack((within, across, table[:, -1:] - within - 2 * across))


def compute_style_features(
    ngrams: NgramCounts,
    background: BackgroundModel,
    representation: StyleRepresentation,
    bounds: Float32Array,
    windows: CandidateWindows,
) -> Float32Array:
    """Return a (windows, features) array: similarities by group of keys, and over all keys."""
    chunk_sizes = np.diff(bounds)
    grams = _compute_grams(ngrams, background, representation, chunk_sizes)
    grams = np.concatenate((grams, grams.sum(0, keepdims=True)))
    # In units of the text's own variance per token, so that all genres have one scale.
    grams /= np.maximum(grams.trace(axis1=1, axis2=2) / bounds[-1], _EPSILON)[:, None, None]
    midpoints = bounds[:-1] + chunk_sizes / 2
    is_distant = abs(midpoints[:, None] - midpoints) >= _MIN_DISTANT_TOKENS
    pairs = np.concatenate((grams, [np.outer(chunk_sizes, chunk_sizes)]))
    sums = _sum_blocks(np.concatenate((pairs, pairs[-2:] * is_distant)), windows)
    all_sums, distant_sums = sums[:, :-2], sums[:, -2:]
    energy_sums = compute_prefix_sums(pairs.diagonal(axis1=1, axis2=2).T).T
    window_energy = energy_sums.take(windows.ends, 1) - energy_sums.take(windows.starts, 1)
    size = bounds[windows.ends] - bounds[windows.starts]
    rest_size = bounds[-1] - size

    within, across, outside = all_sums[:, :-1]
    within, outside = np.maximum(within, _EPSILON), np.maximum(outside, _EPSILON)
    squared_distance = within / size**2 + outside / rest_size**2 - 2 * across / size / rest_size
    features = [
        across / np.sqrt(within * outside),
        np.log(np.maximum(squared_distance * size * rest_size / bounds[-1], _EPSILON)),
        np.log(np.maximum(window_energy[:-1] / size, _EPSILON)),
    ]

    # Mean similarities per pair of tokens in different chunks, and in distant chunks.
    all_sums[0] -= window_energy
    all_sums[2] -= energy_sums[:, -1:] - window_energy
    for selected in (all_sums, distant_sums):
        scales = _SIMILARITY_SCALE_TOKENS / (selected[:, -1:] + _SMOOTHING_TOKEN_PAIRS)
        means = selected[:, :-1] * scales
        features += map(np.arcsinh, (*means, means[2] - means[1]))
    return np.vstack(features, dtype=np.float32).T
