"""Clustered sentence vectors, as published by Zechner et al. (2009), section 3."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from plagls.analysis.segmentation import TokenSequence
from plagls.config import Sensitivity, Settings
from plagls.core.arrays import IndexArray
from plagls.core.findings import Match
from plagls.core.spans import Span
from plagls.detection.baselines.bag_cache import load_reference_bags
from plagls.detection.baselines.bag_of_words import select_top_per_group
from plagls.detection.baselines.clusters.clustering import load_clustering
from plagls.detection.baselines.clusters.vectors import build_sentence_vectors, compute_row_cosines
from plagls.detection.detector import CostClass, Detection, Query
from plagls.detection.matching import AlignedPassage, build_match, merge_passages
from plagls.index.doc_id_set import DocIdSet
from plagls.index.reader import IndexReader

_ALPHA_THRESHOLDS: dict[Sensitivity, float] = {"low": 0.9, "normal": 0.8, "high": 0.7}
_MAX_SOURCE_GAP_SENTENCES = 5  # adjacent matches whose sources are further apart do not merge
_COMPARISONS_PER_BATCH = 1 << 18
_NO_SOURCE = -1

CosineArray = NDArray[np.float64]


class ClusterDetector:
    name = "clusters"
    cost = CostClass.PER_EDIT
    uses_index = True

    def __init__(self, index: IndexReader, settings: Settings) -> None:
        self._index = index
        self._options = settings.clusters
        self._alpha = settings.clusters.alpha or _ALPHA_THRESHOLDS[settings.sensitivity]
        self.sentences = load_reference_bags(
            index, "clusters", "", lambda _, tokens: build_sentence_vectors(tokens)
        )
        self.clustering = load_clustering(index, self.sentences, settings.clusters.l)

    def create_session(self) -> ClusterDetector:
        """Return self, because the detector has no per-document state."""
        return self

    def detect(self, query: Query) -> Detection:
        return Detection(self.find_matches(query.text.masked, query.tokens, query.excluded_doc_ids))

    def find_matches(
        self, masked: str, tokens: TokenSequence, excluded_doc_ids: DocIdSet
    ) -> list[Match]:
        spans, vectors = build_sentence_vectors(tokens)
        source_by_sentence, scores = self._match_sentences(vectors, excluded_doc_ids)
        self._extend_matches(vectors, source_by_sentence, scores)
        flagged = np.flatnonzero(source_by_sentence != _NO_SOURCE)
        columns = flagged, source_by_sentence[flagged], scores[flagged]
        # These spans are ranges of sentence indices until they are merged.
        sentence_pairs = (
            AlignedPassage(
                Span(query_index, query_index + 1),
                int(self.sentences.doc_ids[source_index]),
                Span(source_index, source_index + 1),
                score,
            )
            for query_index, source_index, score in zip(
                *(column.tolist() for column in columns), strict=True
            )
        )
        passages = (
            AlignedPassage(
                _get_character_span(query_range, spans),
                doc_id,
                _get_character_span(source_range, self.sentences.spans),
                score,
            )
            for query_range, doc_id, source_range, score, _ in merge_passages(
                sentence_pairs, 0, _MAX_SOURCE_GAP_SENTENCES
            )
        )
        return [build_match(passage, tokens, self._index) for passage in passages]

    def _match_sentences(
        self, vectors: csr_array[np.float32], excluded_doc_ids: DocIdSet
    ) -> tuple[IndexArray, CosineArray]:
        """Return each sentence's best source above alpha, or _NO_SOURCE, and their cosine."""
        sentence_count = vectors.shape[0]
        k = self._options.k
        source_by_sentence = np.full(sentence_count, _NO_SOURCE)
        scores = np.zeros(sentence_count)
        batch_size = _COMPARISONS_PER_BATCH // k + 1
        for batch_start in range(0, sentence_count, batch_size):
            query_indices, source_indices = self.clustering.find_candidates(
                vectors[batch_start : batch_start + batch_size], k
            )
            query_indices += batch_start
            similarities = compute_row_cosines(
                vectors, query_indices, self.sentences.weights, source_indices
            )
            hits = np.flatnonzero(similarities > self._alpha)
            hits = hits[self.sentences.is_included(source_indices[hits], excluded_doc_ids)]
            best = hits[
                select_top_per_group(
                    query_indices[hits], similarities[hits], source_indices[hits], 1
                )
            ]
            source_by_sentence[query_indices[best]] = source_indices[best]
            scores[query_indices[best]] = similarities[best]
        return source_by_sentence, scores

    def _extend_matches(
        self, vectors: csr_array[np.float32], source_by_sentence: IndexArray, scores: CosineArray
    ) -> None:
        """Extend the matches in both directions, updating `source_by_sentence` and `scores`.

        A sentence next to a match is added if its cosine to the corresponding neighbour of the
        source sentence exceeds beta. This repeats until no sentence is added.
        """
        doc_ids = self.sentences.doc_ids
        frontier = np.flatnonzero(source_by_sentence != _NO_SOURCE)
        while frontier.size:
            offsets = np.tile((-1, 1), len(frontier))
            frontier_sources = source_by_sentence[frontier].repeat(2)
            query_indices = (frontier.repeat(2) + offsets).clip(0, len(source_by_sentence) - 1)
            source_indices = (frontier_sources + offsets).clip(0, len(doc_ids) - 1)
            is_candidate = (source_indices != frontier_sources) & (
                doc_ids[source_indices] == doc_ids[frontier_sources]
            )
            is_candidate &= source_by_sentence[query_indices] == _NO_SOURCE
            query_indices, source_indices = (
                query_indices[is_candidate],
                source_indices[is_candidate],
            )
            similarities = compute_row_cosines(
                vectors, query_indices, self.sentences.weights, source_indices
            )
            best = select_top_per_group(query_indices, similarities, source_indices, 1)
            best = best[similarities[best] > self._options.beta]
            frontier = query_indices[best]
            source_by_sentence[frontier] = source_indices[best]
            scores[frontier] = similarities[best]


def _get_character_span(sentence_range: Span, spans: NDArray[np.intp]) -> Span:
    return Span(int(spans[sentence_range.start, 0]), int(spans[sentence_range.end - 1, 1]))
