"""Balanced online spherical k-means."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from plagls.detection.baselines.bag_of_words import Vocabulary, compact_columns, select_columns
from plagls.detection.baselines.clusters.vectors import compute_fingerprints

_MIN_MEAN_CLUSTER_SENTENCES = 20  # a corpus too small for `l` such clusters gets fewer
_TRAINING_SENTENCES_PER_CLUSTER = 300
_MAX_TRAINING_SENTENCES = 60_000
_EPOCH_COUNT = 2
_SIZE_PENALTY_EXPONENT = 2  # similarities are divided by this power of the assignment count
_MIN_SIMILARITY = 1e-3  # lets the penalty assign a sentence with no similar centroid
_SIMILARITIES_PER_BATCH = 1 << 22

# A key sorts sentences by cluster, then by similarity to its centroid, then by fingerprint.
CLUSTER_SHIFT = 44
_SIMILARITY_SHIFT = 20
_SIMILARITY_LEVELS = 1 << 23
SortKeys = NDArray[np.int64]


class Centroids(NamedTuple):
    vocabulary: Vocabulary
    weights: NDArray[np.float32]  # (vocabulary, clusters) with columns of unit length

    @property
    def cluster_count(self) -> int:
        return int(self.weights.shape[1])

    def compute_sort_keys(self, vectors: csr_array[np.float32], nearest_count: int) -> SortKeys:
        """Return (sentences, nearest clusters) sort keys, with the nearest cluster first."""
        projected = select_columns(vectors, self.vocabulary)
        fingerprints = compute_fingerprints(vectors)
        keys = np.empty((len(fingerprints), min(nearest_count, self.cluster_count)), np.int64)
        batch_size = _SIMILARITIES_PER_BATCH // self.cluster_count
        for batch_start in range(0, len(keys), batch_size):
            batch = slice(batch_start, batch_start + batch_size)
            similarities = projected[batch] @ self.weights
            rows = np.arange(len(similarities))
            # Sentences orthogonal to every centroid would otherwise all join the first cluster.
            similarities[rows, fingerprints[batch] % self.cluster_count] += np.finfo(
                np.float32
            ).tiny
            for rank in range(keys.shape[1]):
                nearest = similarities.argmax(axis=1)
                levels = (similarities[rows, nearest] * _SIMILARITY_LEVELS).astype(np.int64)
                keys[batch, rank] = nearest << CLUSTER_SHIFT | levels << _SIMILARITY_SHIFT
                similarities[rows, nearest] = -1
        return keys | fingerprints[:, None]


def compute_cluster_count(sentence_count: int, requested_count: int) -> int:
    return max(1, min(requested_count, sentence_count // _MIN_MEAN_CLUSTER_SENTENCES))


def train_centroids(vectors: csr_array[np.float32], requested_count: int) -> Centroids:
    """Train at most `requested_count` centroids on a sample of `vectors`, with a fixed seed."""
    centroid_count = compute_cluster_count(vectors.shape[0], requested_count)
    shuffled = np.random.default_rng(0).permutation(vectors.shape[0])
    vocabulary, sample = compact_columns(
        vectors[
            shuffled[
                : min(_TRAINING_SENTENCES_PER_CLUSTER * centroid_count, _MAX_TRAINING_SENTENCES)
            ]
        ]
    )
    if not len(vocabulary):
        return Centroids(vocabulary, np.zeros((0, 1), np.float32))
    # A centroid is stored as the unnormalised sum of its sentences, so an update is sparse.
    sums = np.ascontiguousarray(sample[:centroid_count].T.toarray())
    squared_norms = [1.0] * centroid_count
    assignment_counts = [1] * centroid_count
    scales = np.ones(centroid_count)
    biases = np.full(centroid_count, _MIN_SIMILARITY)
    columns = sample.indices.astype(np.intp)
    sentences = [
        (columns[start:end], sample.data[start:end])
        for start, end in pairwise(sample.indptr.tolist())
    ]
    for terms, weights in sentences * _EPOCH_COUNT:
        dot_products = weights @ sums.take(terms, axis=0)
        winner = int((dot_products * scales + biases).argmax())
        sums[terms, winner] += weights
        squared_norms[winner] += 2 * float(dot_products[winner]) + 1
        assignment_counts[winner] += 1
        scales[winner] = (
            squared_norms[winner] ** -0.5 / assignment_counts[winner] ** _SIZE_PENALTY_EXPONENT
        )
        biases[winner] = _MIN_SIMILARITY / assignment_counts[winner] ** _SIZE_PENALTY_EXPONENT
    sums /= np.sqrt(squared_norms, dtype=np.float32)
    return Centroids(vocabulary, sums)
