"""Finds the part of the source that a passage follows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import PARAGRAPH_START, SENTENCE_START
from plagls.detection.lexical.boundaries import (
    MIN_ANCHOR_RUN_TOKENS,
    MIN_ANCHOR_SUPPORT_BITS,
    MIN_PASSAGE_TOKENS,
)
from plagls.detection.lexical.features import TokenFeatures
from plagls.detection.lexical.sentence_features import MIN_ANCHOR_COSINE, SentenceFeatures

# Source tokens per passage token. PAN 2013's reworded passages are about as long as their sources.
MAX_SOURCE_LENGTH_RATIO = 3
_MAX_SOURCE_GAP_TOKENS = 30  # about a sentence; a longer gap separates two clusters of anchors
# A first or last cluster is chance if its weight is below both of these.
_MIN_CLUSTER_WEIGHT_FRACTION = 0.12
_MIN_CLUSTER_WEIGHT = 300.0  # about that of an exact run of MIN_PASSAGE_TOKENS
_MAX_RUN_WEIGHT = 16
_MAX_SENTENCE_PADDING_TOKENS = 15


class PassageRanges(NamedTuple):
    """Half-open token ranges, in the region and in the excerpt of the source."""

    start: int
    end: int
    source_start: int
    source_end: int


class _Anchors(NamedTuple):
    """Aligned tokens of a passage. Each array is (anchors,), sorted by `source_indices`."""

    source_indices: NDArray[np.intp]
    weights: NDArray[np.float64]


class SourceRangeFinder:
    """Locates the passages of one region in its source."""

    def __init__(
        self,
        features: TokenFeatures,
        sentences: SentenceFeatures,
        is_source_borrowed: NDArray[np.bool_],
    ) -> None:
        """`is_source_borrowed` has the token classifier's label for each source token."""
        query_length = features.query_length
        self._flags = features.flags[:query_length]
        self._run_lengths = features.run_lengths[:query_length]
        self._source_bounds = sentences.source_bounds
        # Negative for a token that is not aligned.
        self._source_indices = features.aligned_indices[:query_length] - query_length
        support_bits = features.support_bits[:query_length]
        self._weights = 1 + support_bits + self._run_lengths.clip(0, _MAX_RUN_WEIGHT)
        similar_indices = np.where(
            sentences.cosines >= MIN_ANCHOR_COSINE, sentences.best_source_indices, -2
        )
        aligned_sentences = self._source_bounds.searchsorted(self._source_indices, "right") - 1
        self._is_anchor = aligned_sentences == similar_indices.repeat(np.diff(sentences.bounds))
        self._is_anchor |= support_bits >= MIN_ANCHOR_SUPPORT_BITS
        self._is_anchor |= self._run_lengths >= MIN_ANCHOR_RUN_TOKENS
        self._is_source_borrowed = is_source_borrowed

    def locate_passage(self, start: int, end: int) -> Iterator[PassageRanges]:
        """Yield the parts of a passage with their sources, or nothing if no token is aligned.

        A passage whose sources are far apart is split. If it cannot be, its source is the window
        with the most evidence.
        """
        if not (anchors := self._find_anchors(start, end)):
            return
        indices = anchors.source_indices
        max_source_tokens = MAX_SOURCE_LENGTH_RATIO * (end - start)
        first, last = int(indices[0]), int(indices[-1])
        if last - first >= max_source_tokens:
            if split_index := self._find_split_index(start, end):
                yield from self.locate_passage(start, split_index)
                yield from self.locate_passage(split_index, end)
                return
            window_ends = indices.searchsorted(indices + max_source_tokens)
            prefix_sums = np.append(0, anchors.weights.cumsum())
            best = (prefix_sums[window_ends] - prefix_sums[:-1]).argmax()
            first, last = int(indices[best]), int(indices[window_ends[best] - 1])
        yield PassageRanges(start, end, *self._pad_to_sentences(start, end, first, last))

    def _find_anchors(self, start: int, end: int) -> _Anchors | None:
        aligned = start + np.flatnonzero(self._source_indices[start:end] >= 0)
        if not aligned.size:
            return None
        if not (tokens := aligned[self._is_anchor[aligned]]).size:
            tokens = aligned[self._weights[aligned] >= self._weights[aligned].mean() - 1e-9]
        is_confirmed = self._is_source_borrowed[self._source_indices[tokens]]
        is_confirmed |= self._run_lengths[tokens] >= MIN_PASSAGE_TOKENS
        if is_confirmed.any():
            tokens = tokens[is_confirmed]
        tokens = tokens[self._source_indices[tokens].argsort(kind="stable")]
        indices, weights = self._source_indices[tokens], self._weights[tokens]
        cluster_ids = np.append(0, np.diff(indices) > _MAX_SOURCE_GAP_TOKENS).cumsum()
        cluster_weights = np.bincount(cluster_ids, weights)
        min_weight = min(
            _MIN_CLUSTER_WEIGHT_FRACTION * weights.sum(), _MIN_CLUSTER_WEIGHT, cluster_weights.max()
        )
        is_kept = cluster_weights[cluster_ids] >= min_weight
        return _Anchors(indices[is_kept], weights[is_kept])

    def _find_split_index(self, start: int, end: int) -> int | None:
        """Return the boundary that leaves the shortest sources, or None if there is no boundary.

        Reworded text is split only between paragraphs, because the citation that ends a summary
        applies to all of its finding.
        """
        indices = np.arange(start + MIN_PASSAGE_TOKENS, end - MIN_PASSAGE_TOKENS + 1)
        flags = self._flags[indices]
        follows_copy = self._run_lengths[indices - 1] >= MIN_PASSAGE_TOKENS
        is_boundary = (flags & PARAGRAPH_START > 0) | (follows_copy & (flags & SENTENCE_START > 0))

        def count_source_tokens(split_index: int) -> int:
            parts = self._find_anchors(start, split_index), self._find_anchors(split_index, end)
            return sum(int(np.ptp(part.source_indices)) for part in parts if part)

        return min(indices[is_boundary].tolist(), key=count_source_tokens, default=None)

    def _pad_to_sentences(self, start: int, end: int, first: int, last: int) -> tuple[int, int]:
        """Extend the source tokens `first` to `last` to whole sentences, except at a copied end."""
        bounds = self._source_bounds
        max_padding = min(_MAX_SENTENCE_PADDING_TOKENS, end - start)

        def is_copied_end(token: int, source_index: int) -> bool:
            is_in_run = self._run_lengths[token] >= MIN_ANCHOR_RUN_TOKENS
            return bool(is_in_run and self._source_indices[token] == source_index)

        sentence_start = int(bounds[bounds.searchsorted(first, "right") - 1])
        sentence_end = int(bounds[bounds.searchsorted(last, "right")])
        if first - sentence_start > max_padding or is_copied_end(start, first):
            sentence_start = first
        if sentence_end - last > max_padding or is_copied_end(end - 1, last):
            sentence_end = last + 1
        return sentence_start, sentence_end
