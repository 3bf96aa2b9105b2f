"""The layout, vocabulary and cohesion features of each window, vectorized over windows.

They are the classifier's inputs, so any change here requires `python -m training.style`.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.core.arrays import IndexArray
from plagls.detection.stylometry.ngram_counts import (
    KEY_KIND_MASK,
    NAME,
    STEM,
    VOCABULARY_KINDS,
    WORD,
    WORD_BIGRAM,
    BackgroundModel,
    Float32Array,
    NgramCounts,
)
from plagls.detection.stylometry.windows import (
    MAX_WINDOW_CHUNKS,
    CandidateWindows,
    compute_prefix_sums,
)

_FAMILY_COUNT = len(VOCABULARY_KINDS) + 1  # one family per kind of key, and one for common words
_MAX_COMMON_WORD_IDF_BITS = 2.5  # of author IDF; exclusive
_IS_TOPIC_FAMILY = np.isin(np.arange(_FAMILY_COUNT), (STEM, NAME, WORD_BIGRAM))
_BOUNDARY_RADII_CHUNKS = 1, 4  # on each side of a window's boundary
_SMOOTHING_TOKEN_PAIRS = 400  # added to each block, so that a small or empty one is near the mean


class _RepeatedKeys(NamedTuple):
    """The postings of the keys that occur in more than one chunk."""

    key_ids: IndexArray  # (postings,) indices into the per-key arrays
    chunk_ids: IndexArray  # (postings,)
    posting_starts: IndexArray  # (keys,) the index of the first posting
    chunk_counts: IndexArray  # (keys,) the number of chunks that contain the key
    families: IndexArray
    chunk_idf: Float32Array
    author_idf: Float32Array


def _find_repeated_keys(ngrams: NgramCounts, background: BackgroundModel) -> _RepeatedKeys:
    keys, chunk_ids, _ = ngrams
    equals_previous = np.zeros(len(keys) + 1, np.bool_)
    equals_previous[1:-1] = keys[1:] == keys[:-1]
    is_vocabulary = keys & KEY_KIND_MASK < len(VOCABULARY_KINDS)
    postings = np.flatnonzero((equals_previous[1:] | equals_previous[:-1]) & is_vocabulary)
    posting_starts = np.flatnonzero(~equals_previous[postings])
    chunk_counts = np.diff(posting_starts, append=len(postings))
    keys = keys[postings[posting_starts]]
    indices = background.find_indices(keys)
    families = (keys & KEY_KIND_MASK).astype(np.intp)
    chunk_idf = background.chunk_idf.take(indices)
    author_idf = background.author_idf.take(indices)
    families[(families == WORD) & (author_idf < _MAX_COMMON_WORD_IDF_BITS)] = len(VOCABULARY_KINDS)
    key_ids = np.repeat(np.arange(len(posting_starts)), chunk_counts)
    return _RepeatedKeys(
        key_ids, chunk_ids[postings], posting_starts, chunk_counts, families, chunk_idf, author_idf
    )


def _compute_vocabulary_features(
    repeated: _RepeatedKeys, bounds: Float32Array, windows: CandidateWindows
) -> list[Float32Array]:
    """Return three (windows, families) arrays of key weights.

    They measure the keys that a window shares with the rest, its coverage of the text's
    characteristic keys, and the keys that are repeated only within the window.
    """
    key_ids, chunk_ids, posting_starts, chunk_counts, families, chunk_idf, author_idf = repeated
    chunk_count = len(bounds) - 1
    extents = windows.ends - windows.starts - 1
    sizes = (bounds[windows.ends] - bounds[windows.starts])[:, None]

    def get_flat_indices(
        low_chunks: IndexArray, high_chunks: IndexArray, family_ids: IndexArray
    ) -> IndexArray:
        distances: IndexArray = np.minimum(high_chunks - low_chunks, MAX_WINDOW_CHUNKS)
        return (distances * chunk_count + low_chunks) * _FAMILY_COUNT + family_ids

    # Inclusion-exclusion counts a shared key once: +1 per posting in the window, -1 per pair of
    # consecutive postings in it, and -1 if it contains both the first and the last posting.
    first_chunks = chunk_ids[posting_starts]
    last_chunks = chunk_ids[posting_starts + chunk_counts - 1]
    low_chunks = np.roll(chunk_ids, 1)
    low_chunks[posting_starts] = first_chunks
    high_chunks = chunk_ids.copy()
    high_chunks[posting_starts] = last_chunks
    family_ids = families[key_ids]
    occurrences = chunk_ids * _FAMILY_COUNT + family_ids
    ranges = get_flat_indices(low_chunks, high_chunks, family_ids)
    key_weights = np.log1p((chunk_counts - 1) / chunk_count * np.exp2(chunk_idf) / 4)
    total_weights = key_weights * (chunk_counts - 1)
    size = (MAX_WINDOW_CHUNKS + 1) * chunk_count * _FAMILY_COUNT
    histograms = [
        np.bincount(occurrences, weights, size) - np.bincount(ranges, weights, size)
        for weights in (key_weights[key_ids], total_weights[key_ids])
    ]
    histograms.append(
        np.bincount(
            get_flat_indices(first_chunks, last_chunks, families),
            author_idf * np.sqrt(chunk_counts - 1),
            size,
        )
    )
    # Shape (extent, start chunk, histogram, family). Sum the ranges that each window contains.
    table = np.stack(
        [t.reshape(-1, chunk_count, _FAMILY_COUNT) for t in histograms], 2, dtype=np.float32
    )
    row_sums = table[0].copy()
    for extent in range(1, MAX_WINDOW_CHUNKS):
        row_sums += table[extent]
        np.add(row_sums[:-1], table[extent - 1, 1:], out=table[extent, :-1])
    shared, covered, exclusive = np.maximum(table[extents, windows.starts], 0).transpose(1, 0, 2)
    family_totals = np.bincount(families, total_weights, _FAMILY_COUNT).astype(np.float32) + 1
    return [
        np.log(shared / sizes + 0.01),
        covered / family_totals * np.sqrt(bounds[-1] / sizes),
        np.sqrt(exclusive / sizes),
    ]


def _compute_chunk_similarity(repeated: _RepeatedKeys, chunk_count: int) -> Float32Array:
    """Return the (chunks, chunks) weight of shared topic keys, with a zero diagonal."""
    is_topic_key = _IS_TOPIC_FAMILY[repeated.families]
    weights = np.sqrt(repeated.author_idf / np.sqrt(repeated.chunk_counts))
    topic_postings = np.flatnonzero(is_topic_key[repeated.key_ids])
    key_ids = repeated.key_ids[topic_postings]
    vectors = np.zeros((chunk_count, np.count_nonzero(is_topic_key)), np.float32)
    vectors[repeated.chunk_ids[topic_postings], (is_topic_key.cumsum() - 1)[key_ids]] = weights[
        key_ids
    ]
    similarity = vectors @ vectors.T
    np.fill_diagonal(similarity, 0)
    return np.asarray(similarity)


def _compute_cohesion_features(
    similarity: Float32Array, bounds: Float32Array, windows: CandidateWindows
) -> Float32Array:
    """Return the similarity within each window, to its neighbors, and between its neighbors."""
    chunk_count = len(similarity)
    start, end = windows
    mean_similarity = similarity.sum() / bounds[-1] ** 2 + 1e-6
    column_sums = compute_prefix_sums(similarity / mean_similarity)
    # A summed-area table: each block (top, bottom, left, right) costs four lookups.
    sums = compute_prefix_sums(column_sums.T).ravel()
    text_start, text_end = np.zeros_like(start), np.full_like(start, chunk_count)
    blocks = [
        (start, end, start, end),
        (text_start, start, start, end),
        (start, end, end, text_end),
    ]
    blocks.append((text_start, start, end, text_end))
    for radius in _BOUNDARY_RADII_CHUNKS:
        before, after = np.maximum(start - radius, 0), np.minimum(end + radius, chunk_count)
        head, tail = np.minimum(start + radius, end), np.maximum(end - radius, start)
        blocks += [(before, start, start, head), (tail, end, end, after)]
        blocks += [(before, start, start, end), (start, end, end, after)]
        blocks.append((before, start, end, after))
    top, bottom, left, right = np.array(list(zip(*blocks, strict=True)))
    area = (bounds[bottom] - bounds[top]) * (bounds[right] - bounds[left])
    top, bottom = top * (chunk_count + 1), bottom * (chunk_count + 1)
    block_sums = sums[bottom + right] - sums[top + right] - sums[bottom + left] + sums[top + left]
    # An introduction or a summary may be the only text that is similar to a digression.
    scaled_sums = (column_sums / (np.diff(bounds) + 30)).T
    cross_similarity = scaled_sums.take(end, 1) - scaled_sums.take(start, 1)
    is_before = np.tri(chunk_count + 1, chunk_count, -1, np.bool_).T  # (chunks, bounds)
    cross_similarity *= is_before.take(start, 1) == is_before.take(end, 1)
    cross_statistics = np.stack(
        (cross_similarity.max(0), cross_similarity.sum(0) / (chunk_count - end + start))
    )
    ratios = (
        (np.maximum(block_sums, 0) + _SMOOTHING_TOKEN_PAIRS) / (area + _SMOOTHING_TOKEN_PAIRS),
        cross_statistics / (bounds[end] - bounds[start]),
    )
    features: Float32Array = np.vstack(
        (np.log(np.vstack(ratios) + 0.1), np.full(len(start), np.log(mean_similarity)))
    ).T
    return features


def compute_layout_features(
    is_paragraph_bound: NDArray[np.bool_], bounds: Float32Array, windows: CandidateWindows
) -> Float32Array:
    """Return each window's size, position and alignment with paragraph bounds."""
    start, end = windows
    token_count = bounds[-1]
    sizes = bounds[end] - bounds[start]
    paragraph_ids = is_paragraph_bound.cumsum() - is_paragraph_bound[0]
    paragraph_counts = paragraph_ids[end] - paragraph_ids[start]
    features = [
        np.log(sizes),
        np.full(len(sizes), np.log(token_count)),
        np.full(len(sizes), np.log(token_count / (len(is_paragraph_bound) - 1))),
        sizes / token_count,
        bounds[start] / token_count,
        start == 0,
        end == len(is_paragraph_bound) - 1,
        is_paragraph_bound[start],
        is_paragraph_bound[end],
        is_paragraph_bound[start] & is_paragraph_bound[end],
        np.full(len(sizes), is_paragraph_bound.mean()),
        np.log(
            (paragraph_counts + 0.5)
            / sizes
            * (token_count - sizes)
            / (paragraph_ids[-1] - paragraph_counts + 0.5)
        ),
    ]
    return np.array(features, np.float32).T


def compute_wording_features(
    ngrams: NgramCounts,
    background: BackgroundModel,
    bounds: Float32Array,
    windows: CandidateWindows,
) -> Float32Array:
    """Return a (windows, features) array of the wording that a window shares with the rest."""
    repeated = _find_repeated_keys(ngrams, background)
    similarity = _compute_chunk_similarity(repeated, len(bounds) - 1)
    features = [
        *_compute_vocabulary_features(repeated, bounds, windows),
        _compute_cohesion_features(similarity, bounds, windows),
    ]
    return np.hstack(features, dtype=np.float32)
