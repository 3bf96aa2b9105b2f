"""A small residual network that labels the borrowed tokens of a region.

Each layer mean-pools four ranges for each token, such as its neighbours, its sentence, or its
aligned token on the other side. `training.matcher` trains the weights.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import SENTENCE_START
from plagls.detection.lexical.features import TokenFeatures

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")
_WINDOW_TOKENS = np.array([1, 5, 14, 48])[:, None]
# The rows of `PoolingRanges`. _LEFT and _RIGHT have one row for each of _WINDOW_TOKENS.
_RANGE_COUNT = 14
_LEFT, _RIGHT = range(4), range(4, 8)
_ALIGNED, _SENTENCE, _PREVIOUS_SENTENCE, _NEXT_SENTENCE, _SENTENCE_PREFIX, _SENTENCE_SUFFIX = range(
    8, _RANGE_COUNT
)
RANGE_ROWS_BY_LAYER = (
    [_LEFT[0], _RIGHT[0], _LEFT[1], _RIGHT[1]],
    [_ALIGNED, _SENTENCE, _LEFT[2], _RIGHT[2]],
    [_PREVIOUS_SENTENCE, _NEXT_SENTENCE, _LEFT[3], _RIGHT[3]],
    [_ALIGNED, _SENTENCE, _LEFT[2], _RIGHT[2]],
    [_SENTENCE_PREFIX, _SENTENCE_SUFFIX, _LEFT[0], _RIGHT[0]],
)


class PoolingRanges(NamedTuple):
    """Half-open token ranges, possibly empty. Each array has shape (_RANGE_COUNT, tokens)."""

    starts: NDArray[np.intp]
    ends: NDArray[np.intp]


class TokenLogits(NamedTuple):
    """Each array has shape (tokens,)."""

    borrowed: NDArray[np.float32]
    summary: NDArray[np.float32]  # that the token is in a summary of a much longer text


def compute_pooling_ranges(features: TokenFeatures) -> PoolingRanges:
    """Return the ranges of each token. Only _ALIGNED crosses between the query and the source."""
    token_count = len(features.flags)
    indices = np.arange(token_count)
    is_query = indices < features.query_length
    side_starts = np.where(is_query, 0, features.query_length)
    side_ends = np.where(is_query, features.query_length, token_count)
    starts_sentence = (features.flags & SENTENCE_START > 0) | (indices == side_starts)
    bounds = np.concatenate(([0], indices[starts_sentence], [token_count, token_count]))
    sentence_numbers = starts_sentence.cumsum()
    previous_start, sentence_start, sentence_end, next_end = (
        bounds[sentence_numbers + step] for step in (-1, 0, 1, 2)
    )
    starts, ends = np.empty((2, _RANGE_COUNT, token_count), np.intp)
    starts[:4], ends[:4] = np.maximum(indices - _WINDOW_TOKENS, side_starts), indices
    starts[4:8], ends[4:8] = indices + 1, np.minimum(indices + 1 + _WINDOW_TOKENS, side_ends)
    aligned = features.aligned_indices
    for row, row_starts, row_ends in (
        (_ALIGNED, aligned, aligned + (aligned != indices)),
        (_SENTENCE, sentence_start, sentence_end),
        (_PREVIOUS_SENTENCE, np.maximum(previous_start, side_starts), sentence_start),
        (_NEXT_SENTENCE, sentence_end, np.minimum(next_end, side_ends)),
        (_SENTENCE_PREFIX, sentence_start, indices + 1),
        (_SENTENCE_SUFFIX, indices, sentence_end),
    ):
        starts[row], ends[row] = row_starts, row_ends
    return PoolingRanges(starts, ends)


def compute_logits(
    weights: Mapping[str, Any],
    feature_matrix: Any,
    ranges: PoolingRanges,
    pool_means: Callable[..., Any],
) -> Any:
    """Run the forward pass, and return (tokens, 2) logits in the order of `TokenLogits`.

    Training calls this too, with torch tensors and its own `pool_means`. A ReLU is `clip` with both
    bounds, which NumPy runs twice as fast as `maximum`.
    """
    state = (feature_matrix @ weights["input"] + weights["input_bias"]).clip(0, math.inf)
    for layer, rows in enumerate(RANGE_ROWS_BY_LAYER):
        values = state @ weights[f"value{layer}"]
        context = pool_means(values, ranges.starts[rows].T, ranges.ends[rows].T)
        hidden = state @ weights[f"state{layer}"]
        hidden += context @ weights[f"context{layer}"]
        hidden += weights[f"bias{layer}"]
        update = hidden.clip(0, math.inf) @ weights[f"residual{layer}"]
        update += state
        state = update
    return state @ weights["output"] + weights["output_bias"]


def compute_range_means(
    values: NDArray[np.float32], starts: NDArray[np.intp], ends: NDArray[np.intp]
) -> NDArray[np.float32]:
    """Return the mean of `values` (tokens, width) over each range, as (rows, ranges * width)."""
    prefix_sums = np.zeros((len(values) + 1, values.shape[1]), np.float32)
    values.cumsum(0, out=prefix_sums[1:])
    means = prefix_sums.take(ends, 0)
    means -= prefix_sums.take(starts, 0)
    means /= np.maximum(ends - starts, 1).astype(np.float32)[:, :, None]
    return means.reshape(len(starts), -1)


@cache
def _load_weights() -> dict[str, NDArray[np.float32]]:
    with np.load(WEIGHTS_PATH) as archive:
        return {name: archive[name].astype(np.float32) for name in archive.files}


def classify_tokens(features: TokenFeatures) -> TokenLogits:
    ranges = compute_pooling_ranges(features)
    return TokenLogits(
        *compute_logits(_load_weights(), features.matrix, ranges, compute_range_means).T
    )
