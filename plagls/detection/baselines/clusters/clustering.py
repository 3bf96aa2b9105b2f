"""The clusters' sorted sentence lists: candidate retrieval, and their cache between runs."""

import zlib
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from plagls.core.arrays import IndexArray, concatenate_ranges
from plagls.detection.baselines.bag_of_words import CorpusBags
from plagls.detection.baselines.clusters.centroids import (
    CLUSTER_SHIFT,
    Centroids,
    SortKeys,
    compute_cluster_count,
    train_centroids,
)
from plagls.index.artifact_cache import read_arrays, write_arrays
from plagls.index.reader import IndexReader

_VERSION = 1  # increment when sentences, their vectors or the arrays change
# The centroids are trained again if either limit is passed.
_MIN_TRAINED_FRACTION = 0.25  # of the corpus's sentences, that were present at the training
_MAX_GROWTH_FACTOR = 2  # of the number of clusters that the corpus could fill


class Clustering:
    """The concatenated lists of all clusters, each sorted by similarity to its centroid."""

    def __init__(self, centroids: Centroids, sort_keys: SortKeys) -> None:
        self.centroids = centroids
        self._sentence_indices = sort_keys.argsort(kind="stable")
        self._sort_keys = sort_keys[self._sentence_indices]
        first_keys = np.arange(centroids.cluster_count + 1) << CLUSTER_SHIFT
        self._list_bounds = self._sort_keys.searchsorted(first_keys)

    @property
    def cluster_sizes(self) -> NDArray[np.intp]:
        return np.diff(self._list_bounds)

    def find_candidates(
        self, vectors: csr_array[np.float32], k: int
    ) -> tuple[IndexArray, IndexArray]:
        """Return pairs of an index into `vectors` and a sentence index, as two arrays.

        Each query gets the `k` sentences around its sort key in the nearest cluster's list, and
        `k // 2` in the second nearest's.
        """
        query_keys = self.centroids.compute_sort_keys(vectors, nearest_count=2)
        list_starts = self._list_bounds[query_keys >> CLUSTER_SHIFT]
        list_ends = self._list_bounds[(query_keys >> CLUSTER_SHIFT) + 1]
        counts = np.minimum(np.array((k, k // 2))[: query_keys.shape[1]], list_ends - list_starts)
        starts = self._sort_keys.searchsorted(query_keys) - counts // 2
        starts = starts.clip(list_starts, list_ends - counts)
        query_indices = np.arange(len(query_keys)).repeat(counts.sum(axis=1))
        list_indices = concatenate_ranges(starts.ravel(), counts.ravel())
        return query_indices, self._sentence_indices[list_indices]


def load_clustering(index: IndexReader, sentences: CorpusBags, max_clusters: int) -> Clustering:
    """Return the cached clustering with any new documents assigned to it, or else a new one."""
    directory = index.get_corpus_artifact_path("clusters")
    if not directory:
        centroids = train_centroids(sentences.weights, max_clusters)
        return Clustering(
            centroids, centroids.compute_sort_keys(sentences.weights, nearest_count=1)[:, 0]
        )
    digests = np.array([document.digest for document in index.documents], np.str_)
    centroids = _load_or_train_centroids(directory / "centroids", sentences, digests, max_clusters)
    sort_keys = _load_or_assign_keys(directory / "lists", sentences, digests, centroids)
    return Clustering(centroids, sort_keys)


def _load_or_train_centroids(
    path: Path, sentences: CorpusBags, digests: NDArray[np.str_], max_clusters: int
) -> Centroids:
    cache_key = f"{_VERSION} l={max_clusters}"
    sentence_count = len(sentences.spans)
    if cached := read_arrays(path, cache_key):
        centroids = Centroids(cached["vocabulary"], cached["weights"])
        trained_count = np.isin(digests, cached["training_digests"])[sentences.doc_ids].sum()
        possible_clusters = compute_cluster_count(sentence_count, max_clusters)
        if (
            trained_count >= _MIN_TRAINED_FRACTION * sentence_count
            and possible_clusters < _MAX_GROWTH_FACTOR * centroids.cluster_count
        ):
            return centroids
    centroids = train_centroids(sentences.weights, max_clusters)
    write_arrays(path, cache_key, {"training_digests": digests, **centroids._asdict()})
    return centroids


def _load_or_assign_keys(
    path: Path, sentences: CorpusBags, digests: NDArray[np.str_], centroids: Centroids
) -> SortKeys:
    cache_key = f"{_VERSION} centroids={zlib.crc32(centroids.weights.tobytes())}"
    cached = read_arrays(path, cache_key)
    bounds = sentences.doc_ids.searchsorted(np.arange(len(digests) + 1)).tolist()
    ranges = list(zip(digests.tolist(), pairwise(bounds), strict=True))
    sort_keys = np.full(len(sentences.spans), -1, np.int64)
    for digest, (start, end) in ranges:
        sort_keys[start:end] = cached.get(digest, -1)
    unassigned = np.flatnonzero(sort_keys < 0)
    sort_keys[unassigned] = centroids.compute_sort_keys(
        sentences.weights[unassigned], nearest_count=1
    )[:, 0]
    keys_by_digest = {digest: sort_keys[start:end] for digest, (start, end) in ranges}
    if keys_by_digest.keys() != cached.keys():
        write_arrays(path, cache_key, keys_by_digest)
    return sort_keys
