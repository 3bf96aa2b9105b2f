"""Finds links between a document's sentences and source sentences, by seed and extend."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from plagls.detection.semantic.link_scoring import (
    LinkScorer,
    QueryText,
    Retrieval,
    compute_log_odds,
    estimate_log_odds,
)
from plagls.index.doc_id_set import DocIdSet

# The maximum distance between consecutive links of a passage. The source may run either way.
MAX_QUERY_STEP_SENTENCES = 3
MAX_SOURCE_STEP_SENTENCES = 6
_MAX_SEEDS = 6  # for each sentence: the best candidate, and copies of it in other references
_MIN_SEED_COVERAGE_RATIO = 0.9  # relative to the best candidate
# The transformer reads a link only if its subwords give these log odds.
_MIN_SEED_LOG_ODDS = -2.0
_MIN_EXTENSION_LOG_ODDS = -3.5
_MIN_EXTENDED_LOG_ODDS = 0.0  # a link's measured value, for its neighbours to be examined
_MAX_MERGED_SENTENCES = 3  # that a translator joins into one, or makes of one
_MIN_MERGE_GAIN = 0.03  # in mutual coverage, for each added sentence
_MIN_MERGE_LENGTH_RATIO = 1.3  # of the longer side's words to the shorter's, for that to grow
_MERGE_PENALTY = 0.5  # in log odds, for each added sentence: there are many merges to choose from
_CONTEXT_SENTENCES = 20  # on each side of a link in the query


class Link(NamedTuple):
    """Query sentences and the source sentences that they may translate. One side has only one."""

    query_indices: range
    source_ids: range
    log_odds: float
    cosine: float


class QuerySentence(NamedTuple):
    text: str
    word_count: float
    language: str


type _Pairing = tuple[range, range]  # query indices and source ids


class LinkSearch:
    """One search for one version of a document."""

    def __init__(
        self,
        scorer: LinkScorer,
        sentences: Mapping[int, QuerySentence],
        excluded_doc_ids: DocIdSet,
    ) -> None:
        """`sentences` omits the indices of the sentences that already have a match."""
        self._scorer = scorer
        self._references = scorer.references
        self._sentences = sentences
        self._excluded_doc_ids = excluded_doc_ids
        self._links: dict[_Pairing, Link] = {}

    def find_links(self) -> list[Link]:
        """Return links in the order of their last query sentence."""
        pending = [
            link
            for index, retrieval in self._retrieve_all()
            for source_id in _select_seeds(retrieval)
            for link in self._verify_pair(index, source_id, _MIN_SEED_LOG_ODDS)
        ]
        while pending:
            if (link := pending.pop()).log_odds >= _MIN_EXTENDED_LOG_ODDS:
                for index, source_id in self._find_neighbouring_pairs(link):
                    pending += self._verify_pair(index, source_id, _MIN_EXTENSION_LOG_ODDS)
        return sorted(
            self._links.values(),
            key=lambda link: (
                link.query_indices.stop,
                link.query_indices.start,
                link.source_ids.start,
                link.source_ids.stop,
            ),
        )

    def _retrieve_all(self) -> Iterator[tuple[int, Retrieval]]:
        scorer, excluded_doc_ids = self._scorer, self._excluded_doc_ids
        for language in sorted({sentence.language for sentence in self._sentences.values()}):
            texts = {i: s.text for i, s in self._sentences.items() if s.language == language}
            for source_language in scorer.list_source_languages(language, excluded_doc_ids):
                scorer.prepare_retrieval(list(texts.values()), source_language)
            for index, text in texts.items():
                yield index, self._retrieve_sources(text, language)

    def _retrieve_sources(self, text: str, language: str) -> Retrieval:
        """Merge the other languages' results, because one with few sentences has few rivals."""
        retrievals = [
            self._scorer.retrieve_sources(text, other, self._excluded_doc_ids)
            for other in self._scorer.list_source_languages(language, self._excluded_doc_ids)
        ]
        candidates = [candidate for retrieval in retrievals for candidate in retrieval.candidates]
        return Retrieval(
            sorted(candidates, key=lambda candidate: -candidate[1].mutual),
            max((retrieval.background_coverage for retrieval in retrievals), default=0),
        )

    def _find_neighbouring_pairs(self, link: Link) -> Iterator[tuple[int, int]]:
        """Pair each sentence near `link` with its best source near `link`, and with the next."""
        query, source = link.query_indices, link.source_ids
        document = self._references.get_document_range(source.start)
        nearby_ids = tuple(
            source_id
            for source_id in range(
                source.start - MAX_SOURCE_STEP_SENTENCES, source.stop + MAX_SOURCE_STEP_SENTENCES
            )
            if source_id in document and source_id not in source
        )
        for step in range(1, MAX_QUERY_STEP_SENTENCES):
            for index, diagonal_id in (
                (query.start - step, source.start - step),
                (query[-1] + step, source[-1] + step),
            ):
                if index in self._sentences and nearby_ids:
                    text = self._sentences[index].text
                    yield index, self._scorer.find_nearest_source(text, nearby_ids)
                    if diagonal_id in document:
                        yield index, diagonal_id

    def _verify_pair(self, index: int, source_id: int, min_log_odds: float) -> list[Link]:
        """Return the new links that include both sentences."""
        if self._references.get_language(source_id) == self._sentences[index].language:
            return []
        pairings = (p for p in self._list_pairings(index, source_id) if p not in self._links)
        return [link for p in pairings if (link := self._verify_pairing(p, min_log_odds))]

    def _verify_pairing(self, pairing: _Pairing, min_log_odds: float) -> Link | None:
        """Measure the features from the cheapest to the costliest, while the link is plausible."""
        scorer = self._scorer
        indices, source_ids = pairing
        query = self._join_sentences(indices)
        retrieval = self._retrieve_sources(query.text, self._sentences[indices.start].language)
        features = scorer.measure_features(query, source_ids, retrieval.background_coverage)
        penalty = _MERGE_PENALTY * (len(indices) + len(source_ids) - 2)
        if estimate_log_odds(features) - penalty < min_log_odds:
            return None
        context = tuple(
            self._sentences[i].text
            for i in range(indices.start - _CONTEXT_SENTENCES, indices.stop + _CONTEXT_SENTENCES)
            if i in self._sentences and i not in indices
        )
        features = features._replace(context_coverage=scorer.measure_context(source_ids, context))
        if estimate_log_odds(features) - penalty < min_log_odds:
            return None
        cosine = scorer.measure_cosine(query.text, source_ids)
        log_odds = compute_log_odds(features._replace(cosine=cosine)) - penalty
        self._links[pairing] = Link(indices, source_ids, log_odds, cosine)
        return self._links[pairing]

    def _list_pairings(self, index: int, source_id: int) -> Iterator[_Pairing]:
        """Yield the pair, then each split or merge that covers more than the one before."""
        pairing = _create_pairing(index, source_id)
        while True:
            yield pairing
            larger = list(self._enlarge_pairing(*pairing))
            min_coverage = self._measure_coverage(pairing) + _MIN_MERGE_GAIN
            pairing = max(larger, key=self._measure_coverage, default=pairing)
            if self._measure_coverage(pairing) < min_coverage:
                return

    def _enlarge_pairing(self, query: range, source: range) -> Iterator[_Pairing]:
        """Add one sentence to the side with fewer words, if the other has only one sentence."""
        if max(len(query), len(source)) == _MAX_MERGED_SENTENCES:
            return
        ratio = self._join_sentences(query).word_count / self._references.count_words(source)
        if ratio >= _MIN_MERGE_LENGTH_RATIO:
            document = self._references.get_document_range(source.start)
            for larger in _enlarge_range(source):
                if len(query) == 1 and larger.start in document and larger[-1] in document:
                    yield query, larger
        elif ratio <= 1 / _MIN_MERGE_LENGTH_RATIO:
            for larger in _enlarge_range(query):
                if len(source) == 1 and all(index in self._sentences for index in larger):
                    yield larger, source

    def _measure_coverage(self, pairing: _Pairing) -> float:
        text = self._join_sentences(pairing[0]).text
        return self._scorer.measure_coverage(text, pairing[1]).mutual

    def _join_sentences(self, indices: range) -> QueryText:
        sentences = [self._sentences[index] for index in indices]
        return QueryText(" ".join(s.text for s in sentences), sum(s.word_count for s in sentences))


def _select_seeds(retrieval: Retrieval) -> list[int]:
    candidates = retrieval.candidates[:_MAX_SEEDS]
    return [
        source_id
        for source_id, coverage in candidates
        if coverage.mutual >= _MIN_SEED_COVERAGE_RATIO * candidates[0][1].mutual
    ]


def _create_pairing(index: int, source_id: int) -> _Pairing:
    return range(index, index + 1), range(source_id, source_id + 1)


def _enlarge_range(indices: range) -> tuple[range, range]:
    return range(indices.start - 1, indices.stop), range(indices.start, indices.stop + 1)
