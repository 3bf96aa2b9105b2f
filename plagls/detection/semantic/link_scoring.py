"""Evidence that some query sentences translate some source sentences.

Subword coverage is cheap and selects the candidates. The transformer then reads only those.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from plagls.core.method_cache import cache_method
from plagls.detection.semantic.encoder import SubwordIds, compute_cosines
from plagls.detection.semantic.reference_sentences import ReferenceSentences
from plagls.detection.semantic.subword_index import get_subword_weights
from plagls.index.doc_id_set import DocIdSet

_RETRIEVED_SENTENCES = 24  # for each query sentence and source language
_MAX_CACHED_RESULTS = 50_000
# Two subwords that are each other's nearest are covered as their cosine goes through this range.
_CHANCE_SUBWORD_COSINE = 0.14
_COVERED_SUBWORD_COSINE = 0.26
_MIN_DUPLICATE_OVERLAP = 0.7  # of a sentence's subwords; a copy of a candidate is not its rival
_RIVAL_RANKS = slice(2, 6)  # the second candidate may be the other part of a merged sentence
_CONTEXT_RIVAL_RANKS = slice(1, 5)
_MIN_RIVAL_COVERAGE = 0.15
_MISSING_RIVAL_COVERAGE = 0.22  # a prior for a text that is too short to have enough rivals
_MAX_INFORMATIVE_WORDS = 40


class QueryText(NamedTuple):
    """One sentence of the checked document, or a few consecutive ones."""

    text: str
    word_count: float


class Coverage(NamedTuple):
    """The weighted fraction of each text's subwords that have a counterpart in the other."""

    of_query: float
    of_source: float

    @property
    def mutual(self) -> float:
        """The harmonic mean."""
        return 2 * self.of_query * self.of_source / max(self.of_query + self.of_source, 1e-9)


class Retrieval(NamedTuple):
    """The source sentences that may match one query sentence."""

    candidates: list[tuple[int, Coverage]]  # sentence ids, by descending mutual coverage
    background_coverage: float  # what the sentence's topic and phrasing achieve by chance


class LinkFeatures(NamedTuple):
    bias: float
    cosine: float
    lower_coverage: float
    higher_coverage: float
    background_coverage: float
    log_word_count: float  # of the shorter side
    weighted_margin: float  # the lower coverage's lead over the background, times log_word_count
    context_coverage: float  # the source's coverage by the other sentences near the query


# Logistic regressions, fitted by `python -m training.translation_links`.
_WEIGHTS = LinkFeatures(-0.63, 15.87, -5.0, 5.39, -19.41, 0.71, 5.4, -34.47)
_WEIGHTS_WITHOUT_COSINE = LinkFeatures(0.33, 0.0, 0.43, 8.19, -7.72, 0.95, 8.76, -33.49)


def compute_log_odds(features: LinkFeatures) -> float:
    return math.sumprod(_WEIGHTS, features)


def estimate_log_odds(features: LinkFeatures) -> float:
    """Ignore `features.cosine`, to decide whether it is worth measuring."""
    return math.sumprod(_WEIGHTS_WITHOUT_COSINE, features)


class LinkScorer:
    """Memoises by text, so an edit costs in proportion to the changed sentences. Thread-safe."""

    def __init__(self, references: ReferenceSentences) -> None:
        self.references = references
        self._encoder = references.encoder
        self._find_subwords = lru_cache(_MAX_CACHED_RESULTS)(self._encoder.find_subwords)
        self._read_source = lru_cache(_MAX_CACHED_RESULTS)(references.read_text)
        self._mark_included = lru_cache(64)(references.mark_included)
        self.list_source_languages = cache_method(self._list_source_languages, 64)
        self.retrieve_sources = cache_method(self._retrieve_sources, _MAX_CACHED_RESULTS)
        self.measure_coverage = cache_method(self._measure_coverage, _MAX_CACHED_RESULTS)
        self.measure_context = cache_method(self._measure_context, _MAX_CACHED_RESULTS)
        self.find_nearest_source = cache_method(self._find_nearest_source, _MAX_CACHED_RESULTS)

    def _list_source_languages(self, language: str, excluded_doc_ids: DocIdSet) -> list[str]:
        """Return the languages that a sentence in `language` may have been translated from."""
        return [
            other
            for other in self.references.ids_by_language
            if other != language and self._mark_included(other, excluded_doc_ids).any()
        ]

    def prepare_retrieval(self, texts: Sequence[str], source_language: str) -> None:
        """Do in one batch the work that `retrieve_sources` would do for each of `texts`."""
        subword_ids = np.concatenate(list(map(self._find_subwords, texts)))
        self.references.get_subword_index(source_language).expand_subwords(subword_ids)

    def measure_features(
        self, query: QueryText, source_ids: range, background_coverage: float
    ) -> LinkFeatures:
        """Return the features that are cheap. The cosine and the context have their minima."""
        lower_coverage, higher_coverage = sorted(self.measure_coverage(query.text, source_ids))
        source_word_count = self.references.count_words(source_ids)
        log_word_count = math.log(min(query.word_count, source_word_count, _MAX_INFORMATIVE_WORDS))
        return LinkFeatures(
            1.0,
            0.0,
            lower_coverage,
            higher_coverage,
            background_coverage,
            log_word_count,
            (lower_coverage - background_coverage) * log_word_count,
            _MIN_RIVAL_COVERAGE,
        )

    def measure_cosine(self, text: str, source_ids: range) -> float:
        return self._encoder.compute_similarity(text, " ".join(map(self._read_source, source_ids)))

    def _retrieve_sources(
        self, text: str, source_language: str, excluded_doc_ids: DocIdSet
    ) -> Retrieval:
        references = self.references
        subword_ids = self._find_subwords(text)
        rows = references.get_subword_index(source_language).find_sentences(
            subword_ids,
            self._mark_included(source_language, excluded_doc_ids),
            _RETRIEVED_SENTENCES,
        )
        sentence_ids = references.ids_by_language[source_language][rows].tolist()
        sources = list(map(references.get_subwords, sentence_ids))
        candidates = sorted(
            zip(sentence_ids, self._compute_coverages(subword_ids, sources), strict=True),
            key=lambda candidate: (-candidate[1].mutual, candidate[0]),
        )
        rivals = ((references.get_subwords(i), coverage) for i, coverage in candidates)
        return Retrieval(candidates, _average_rivals(rivals, _RIVAL_RANKS))

    def _measure_context(self, source_ids: range, texts: tuple[str, ...]) -> float:
        """A source that many of `texts` resemble states their topic, and is weak evidence."""
        context = list(map(self._find_subwords, texts))
        coverages = self._compute_coverages(self._join_subwords(source_ids), context)
        rivals = sorted(zip(context, coverages, strict=True), key=lambda rival: -rival[1].mutual)
        return _average_rivals(rivals, _CONTEXT_RIVAL_RANKS)

    def _join_subwords(self, source_ids: range) -> SubwordIds:
        return np.unique(np.concatenate(list(map(self.references.get_subwords, source_ids))))

    def _measure_coverage(self, text: str, source_ids: range) -> Coverage:
        return self._compute_coverages(
            self._find_subwords(text), [self._join_subwords(source_ids)]
        )[0]

    def _find_nearest_source(self, text: str, source_ids: tuple[int, ...]) -> int:
        sources = list(map(self.references.get_subwords, source_ids))
        coverages = self._compute_coverages(self._find_subwords(text), sources)
        return source_ids[int(np.argmax([coverage.mutual for coverage in coverages]))]

    def _compute_coverages(self, query: SubwordIds, sources: list[SubwordIds]) -> list[Coverage]:
        if not sources:
            return []
        source_ids = np.concatenate(sources)
        counts = list(map(len, sources))
        starts = np.cumsum([0, *counts[:-1]])
        # (query subwords, the subwords of all the sources)
        cosines = compute_cosines(*map(self._encoder.get_subword_vectors, (query, source_ids)))
        row_maxima = np.maximum.reduceat(cosines, starts, axis=1).repeat(counts, axis=1)
        is_mutual = (cosines == row_maxima) & (cosines == cosines.max(axis=0))
        scale = _COVERED_SUBWORD_COSINE - _CHANCE_SUBWORD_COSINE
        covered = np.where(is_mutual, (cosines - _CHANCE_SUBWORD_COSINE) / scale, 0).clip(0, 1)
        query_weights, source_weights = get_subword_weights(query), get_subword_weights(source_ids)
        query_sums = np.add.reduceat((covered * query_weights[:, None]).sum(axis=0), starts)
        source_sums = np.add.reduceat(covered.sum(axis=0) * source_weights, starts)
        of_query = query_sums / query_weights.sum()
        of_source = source_sums / np.add.reduceat(source_weights, starts)
        return list(map(Coverage, of_query.tolist(), of_source.tolist(), strict=True))


def _average_rivals(rivals: Iterable[tuple[SubwordIds, Coverage]], ranks: slice) -> float:
    """Return the mean coverage at `ranks` of `rivals`, which are sorted. Copies count once."""
    distinct: list[set[int]] = []
    coverages = []
    for subword_ids, coverage in rivals:
        subwords = set(subword_ids.tolist())
        if all(len(subwords & s) < _MIN_DUPLICATE_OVERLAP * len(subwords) for s in distinct):
            distinct.append(subwords)
            coverages.append(coverage.mutual)
            if len(distinct) == ranks.stop:
                break
    coverages += [_MISSING_RIVAL_COVERAGE] * ranks.stop
    return max(fmean(coverages[ranks]), _MIN_RIVAL_COVERAGE)
