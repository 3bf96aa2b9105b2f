"""Groups the anchors that the gate accepts into regions: sentences to compare with one excerpt."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import TokenSequence
from plagls.core.arrays import IndexArray, concatenate_ranges
from plagls.detection.paraphrase.retrieval import Anchors

MAX_SENTENCE_TOKENS = 56  # a longer sentence, such as a text without periods, is split evenly
_MAX_ANCHOR_GAP_TOKENS = 128
_MAX_ANCHOR_GAP_BLOCKS = 3
_MAX_CORE_TOKENS = 384  # from a region's first anchor to its last
_MAX_CORE_BLOCKS = 8
_MARGIN_TOKENS = 56  # at least, on each side of the anchors
_MARGIN_BLOCKS = 2
_WINDOW_BLOCKS = 2


class Region(NamedTuple):
    """Both ranges are half-open."""

    start_sentence: int
    end_sentence: int
    doc_id: int
    start_block: int
    end_block: int
    best_anchor: int  # an index into the anchors


def get_sentence_bounds(tokens: TokenSequence) -> IndexArray:
    """Like `TokenSequence.get_sentence_bounds`, with at most MAX_SENTENCE_TOKENS in a sentence."""
    bounds = tokens.get_sentence_bounds()
    lengths = bounds[1:] - bounds[:-1]
    part_counts = -(-lengths // MAX_SENTENCE_TOKENS)
    parts = concatenate_ranges(np.zeros_like(lengths), part_counts)
    offsets = parts * lengths.repeat(part_counts) // part_counts.repeat(part_counts)
    return np.append(bounds[:-1].repeat(part_counts) + offsets, len(tokens))


@dataclass
class _Cluster:
    doc_id: int
    anchor_indices: list[int]
    start_token: int
    end_token: int
    min_block: int
    max_block: int

    def can_add(self, token_index: int, block: int) -> bool:
        return (
            token_index - self.end_token <= _MAX_ANCHOR_GAP_TOKENS
            and token_index - self.start_token <= _MAX_CORE_TOKENS
            and max(self.min_block - block, block - self.max_block) <= _MAX_ANCHOR_GAP_BLOCKS
            and max(self.max_block - block, block - self.min_block) <= _MAX_CORE_BLOCKS
        )


def find_regions(
    anchors: Anchors, gate_logits: NDArray[np.float32], min_logit: float, bounds: IndexArray
) -> list[Region]:
    """Cluster the anchors with `min_logit` or more. `bounds` are the query's sentence bounds."""
    clusters_by_doc_id: dict[int, list[_Cluster]] = {}
    for index in np.flatnonzero(gate_logits >= min_logit).tolist():
        doc_id, block = int(anchors.doc_ids[index]), int(anchors.blocks[index])
        sentence = anchors.sentence_indices[index]
        start, end = bounds[sentence : sentence + 2].tolist()
        clusters = clusters_by_doc_id.setdefault(doc_id, [])
        cluster = next((c for c in reversed(clusters[-4:]) if c.can_add(start, block)), None)
        if cluster is None:
            clusters.append(cluster := _Cluster(doc_id, [], start, end, block, block))
        cluster.anchor_indices.append(index)
        cluster.end_token = end
        cluster.min_block = min(cluster.min_block, block)
        cluster.max_block = max(cluster.max_block, block)
    return sorted(
        Region(
            max(int(bounds.searchsorted(cluster.start_token - _MARGIN_TOKENS, "right")) - 1, 0),
            min(int(bounds.searchsorted(cluster.end_token + _MARGIN_TOKENS)), len(bounds) - 1),
            cluster.doc_id,
            max(cluster.min_block - _MARGIN_BLOCKS, 0),
            cluster.max_block + _WINDOW_BLOCKS + _MARGIN_BLOCKS,
            max(cluster.anchor_indices, key=lambda index: gate_logits[index]),
        )
        for clusters in clusters_by_doc_id.values()
        for cluster in clusters
    )
