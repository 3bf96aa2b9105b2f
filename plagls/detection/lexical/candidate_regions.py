"""Clusters seeds into candidate regions: a query range and a source range to align."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import TokenSequence
from plagls.analysis.tokenizer import HASH_MULTIPLIER
from plagls.core.arrays import find_equal_runs
from plagls.detection.lexical.seeds import DOC_ID_SHIFT, Seeds

# Seeds that are further apart, in the query or in the source, belong to different clusters.
_MAX_GAP_TOKENS = 96
_MAX_GAP_BLOCKS = 8
_MARGIN_TOKENS = 80
_MARGIN_BLOCKS = 1
# A longer cluster is split by content-defined chunking, so that an edit moves no other boundary.
_CHUNKING_THRESHOLD_TOKENS = 800
_MEAN_CHUNK_SEEDED_TOKENS = 200
_MAX_CLUSTER_TOKENS = 1500
_MAX_CLUSTER_BLOCKS = 48
_MAX_REGIONS_PER_TOKEN = 6  # those with the highest support are kept


class CandidateRegion(NamedTuple):
    """Half-open ranges of query tokens, and of the blocks of the reference `doc_id`."""

    start_token: int
    end_token: int
    doc_id: int
    start_block: int
    end_block: int


class _SeedClusters(NamedTuple):
    """The arrays of `Seeds`, with the cluster of each seed."""

    token_indices: NDArray[np.int64]
    blocks: NDArray[np.int64]
    support: NDArray[np.float64]
    cluster_ids: NDArray[np.int64]

    def split_by(self, values: NDArray[np.int64], max_gap: int, max_length: int) -> _SeedClusters:
        """Sort by cluster and `values`; split at gaps over `max_gap`, and every `max_length`."""
        order = np.lexsort((values, self.cluster_ids))
        values, cluster_ids = values[order], self.cluster_ids[order]
        is_start = np.ones(len(values), np.bool_)
        is_start[1:] = (cluster_ids[1:] != cluster_ids[:-1]) | (values[1:] - values[:-1] > max_gap)
        chunk_indices = (values - values[is_start][is_start.cumsum() - 1]) // max_length
        is_start[1:] |= chunk_indices[1:] != chunk_indices[:-1]
        return _SeedClusters(
            self.token_indices[order],
            self.blocks[order],
            self.support[order],
            is_start.cumsum() - 1,
        )

    def find_starts(self) -> NDArray[np.intp]:
        """Return the index of each cluster's first seed."""
        return find_equal_runs(self.cluster_ids)[0]


def find_independent_ranges(seeds: Seeds) -> list[tuple[int, int, int]]:
    """Group `seeds` so that the regions of different groups neither overlap nor touch.

    Return each group's seed count, and a half-open token range that has its regions and one more
    token on each side. It may extend past either end of the document.
    """
    indices = seeds.token_indices
    if not indices.size:
        return []
    radius = _MARGIN_TOKENS + 1
    breaks = np.flatnonzero(indices[1:] - indices[:-1] > 2 * radius) + 1
    firsts, ends = np.concatenate(([0], breaks)), np.concatenate((breaks, [len(indices)]))
    columns = ends - firsts, indices[firsts] - radius, indices[ends - 1] + radius + 1
    return list(zip(*(column.tolist() for column in columns), strict=True))


def find_regions(seeds: Seeds, tokens: TokenSequence) -> list[CandidateRegion]:
    """Return a region for each cluster of `seeds`, in descending order of support."""
    if not seeds.token_indices.size:
        return []
    token_count = len(tokens)
    clusters = _SeedClusters(*seeds, seeds.blocks >> DOC_ID_SHIFT)
    clusters = clusters.split_by(clusters.token_indices, _MAX_GAP_TOKENS, token_count)
    clusters = _chunk_long_clusters(clusters, tokens)
    clusters = clusters.split_by(clusters.token_indices, _MAX_GAP_TOKENS, _MAX_CLUSTER_TOKENS)
    clusters = clusters.split_by(clusters.blocks, _MAX_GAP_BLOCKS, _MAX_CLUSTER_BLOCKS)

    seed_starts = clusters.find_starts()
    seed_ends = np.concatenate((seed_starts[1:], [len(clusters.token_indices)]))
    starts = np.minimum.reduceat(clusters.token_indices, seed_starts)
    ends = np.maximum.reduceat(clusters.token_indices, seed_starts) + 1
    min_blocks = np.minimum.reduceat(clusters.blocks, seed_starts)
    max_blocks = np.maximum.reduceat(clusters.blocks, seed_starts)
    order = np.lexsort((starts, min_blocks, -np.maximum.reduceat(clusters.support, seed_starts)))
    # Regions per token are counted only if some cluster overlaps enough others to reach the limit.
    overlap_counts = np.sort(starts).searchsorted(ends) - np.sort(ends).searchsorted(
        starts, "right"
    )
    region_counts = None
    if overlap_counts.max() > _MAX_REGIONS_PER_TOKEN:
        region_counts = np.zeros(token_count, np.uint8)

    regions = []
    table = np.array((seed_starts, seed_ends, starts, ends, min_blocks, max_blocks)).T[order]
    for seed_start, seed_end, start, end, min_block, max_block in table.tolist():
        if region_counts is not None:
            seeded_tokens = clusters.token_indices[seed_start:seed_end]
            if region_counts[seeded_tokens].min() >= _MAX_REGIONS_PER_TOKEN:
                continue
            incremented = region_counts[start:end] + 1
            region_counts[start:end] = np.minimum(incremented, _MAX_REGIONS_PER_TOKEN)
        doc_id, start_block = divmod(min_block, 1 << DOC_ID_SHIFT)
        end_block = start_block + max_block - min_block + 2  # a seed's window has two blocks
        regions.append(
            CandidateRegion(
                max(0, start - _MARGIN_TOKENS),
                min(token_count, end + _MARGIN_TOKENS),
                doc_id,
                max(0, start_block - _MARGIN_BLOCKS),
                end_block + _MARGIN_BLOCKS,
            )
        )
    return regions


def _chunk_long_clusters(clusters: _SeedClusters, tokens: TokenSequence) -> _SeedClusters:
    """Split long `clusters` at the seeded tokens whose bigram hash is below a threshold."""
    token_indices = clusters.token_indices
    seed_starts = clusters.find_starts()
    lengths = np.maximum.reduceat(token_indices, seed_starts) - token_indices[seed_starts]
    if not (is_long := lengths > _CHUNKING_THRESHOLD_TOKENS).any():
        return clusters
    next_hashes = tokens.hashes.take(token_indices + 1, mode="clip")
    bigram_hashes = (tokens.hashes[token_indices] * HASH_MULTIPLIER + next_hashes) * HASH_MULTIPLIER
    is_boundary = bigram_hashes < np.uint64(2**64 // _MEAN_CHUNK_SEEDED_TOKENS)
    is_boundary &= is_long[clusters.cluster_ids]
    is_boundary &= np.diff(token_indices, prepend=-1) != 0
    return clusters._replace(cluster_ids=clusters.cluster_ids + is_boundary.cumsum())
