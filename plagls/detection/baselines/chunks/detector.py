"""Dice similarity of fixed-length chunks, as published by Küppers and Conrad (2012)."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from plagls.analysis.segmentation import TokenSequence
from plagls.config import Sensitivity, Settings
from plagls.core.findings import Match
from plagls.core.spans import Span
from plagls.detection.baselines.bag_cache import load_reference_bags
from plagls.detection.baselines.bag_of_words import Bags, select_top_per_group
from plagls.detection.baselines.chunks.chunking import build_chunk_sets
from plagls.detection.baselines.chunks.dice import ChunkIndex
from plagls.detection.detector import CostClass, Detection, Query
from plagls.detection.matching import AlignedPassage, build_match, merge_passages
from plagls.index.doc_id_set import DocIdSet
from plagls.index.reader import IndexReader

DICE_THRESHOLDS: dict[Sensitivity, float] = {"low": 0.5, "normal": 0.4, "high": 0.3}
_MAX_SOURCES_PER_CHUNK = 8  # separate source ranges; without a limit, merging is cubic


class ChunkDetector:
    name = "chunks"
    cost = CostClass.PER_EDIT
    uses_index = True

    def __init__(self, index: IndexReader, settings: Settings) -> None:
        options = settings.chunks
        self._index = index
        self._max_gap_chars = options.gap - 1
        self._threshold = options.threshold or DICE_THRESHOLDS[settings.sensitivity]
        self._build_sets = partial(build_chunk_sets, options=options)
        cache_parameters = f"{options.size} {options.stemming} {options.overlap}"
        self._chunks = load_reference_bags(index, "chunks", cache_parameters, self._build_sets)
        self._chunk_index = ChunkIndex(self._chunks.weights)

    def create_session(self) -> ChunkDetector:
        """Return self. An edit shifts every later chunk, so a session would cache nothing."""
        return self

    def detect(self, query: Query) -> Detection:
        return Detection(self.find_matches(query.text.masked, query.tokens, query.excluded_doc_ids))

    def find_matches(
        self, masked: str, tokens: TokenSequence, excluded_doc_ids: DocIdSet
    ) -> list[Match]:
        cases = self._find_cases(self._build_sets(masked, tokens), excluded_doc_ids)
        passages = merge_passages(cases, self._max_gap_chars, self._max_gap_chars)
        matches = []
        for passage, *nested in _group_nested(passages):
            other_sources = (
                self._index.read_source(other.doc_id, other.source_span)
                for other in nested
                if other.span == passage.span and other.doc_id != passage.doc_id
            )
            match = build_match(passage, tokens, self._index)
            matches.append(replace(match, other_sources=tuple(other_sources)))
        return matches

    def _find_cases(
        self, query_chunks: Bags, excluded_doc_ids: DocIdSet
    ) -> Iterator[AlignedPassage]:
        """Pair each query chunk with each run of nearby source chunks that are similar to it."""
        spans, _, doc_ids = self._chunks
        for query_indices, source_indices, dice in self._chunk_index.find_similar_pairs(
            query_chunks.weights, self._threshold
        ):
            order = np.lexsort((source_indices, query_indices))
            order = order[self._chunks.is_included(source_indices[order], excluded_doc_ids)]
            query_indices = query_indices[order]
            source_indices = source_indices[order]
            dice = dice[order]
            is_boundary = np.ones(len(query_indices) + 1, np.bool_)
            is_boundary[1:-1] = np.diff(query_indices) != 0
            is_boundary[1:-1] |= np.diff(doc_ids[source_indices]) != 0
            is_boundary[1:-1] |= (
                spans[source_indices[1:], 0] - spans[source_indices[:-1], 1] > self._max_gap_chars
            )
            run_starts = np.flatnonzero(is_boundary[:-1])
            run_queries = query_indices[run_starts]
            run_first_sources = source_indices[run_starts]
            run_last_sources = source_indices[is_boundary[1:]]
            scores = np.maximum.reduceat(dice, run_starts)
            for case in select_top_per_group(
                run_queries, scores, run_first_sources, _MAX_SOURCES_PER_CHUNK
            ).tolist():
                yield AlignedPassage(
                    Span(*query_chunks.spans[run_queries[case]].tolist()),
                    int(doc_ids[run_first_sources[case]]),
                    Span(
                        int(spans[run_first_sources[case], 0]),
                        int(spans[run_last_sources[case], 1]),
                    ),
                    float(scores[case]),
                )


def _group_nested(passages: list[AlignedPassage]) -> list[list[AlignedPassage]]:
    """Return one group for each outermost passage: that passage, then those nested in it."""
    groups: list[list[AlignedPassage]] = []
    for passage in sorted(passages, key=lambda p: (p.span.start, -p.span.end, -p.score)):
        if groups and passage.span.end <= groups[-1][0].span.end:
            groups[-1].append(passage)
        else:
            groups.append([passage])
    return groups
