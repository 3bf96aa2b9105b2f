"""Converts chains of links to matches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.language_detection import UNKNOWN_LANGUAGE, detect_language
from plagls.analysis.segmentation import analyze_text
from plagls.core.arrays import find_true_ranges
from plagls.core.findings import FindingCode, Match
from plagls.core.spans import Span
from plagls.detection.matching import AlignedPassage, build_match
from plagls.detection.semantic.chaining import Chain
from plagls.detection.semantic.link_scoring import LinkScorer
from plagls.detection.semantic.link_search import Link
from plagls.detection.semantic.sentences import MIN_SENTENCE_WORDS, ComparableSentences

# A chain needs more evidence if it is short, or if none of its links is a close translation.
_MIN_STRONG_CHAIN_TOKENS = 10
_MIN_STRONG_LINK_COSINE = 0.72
_WEAK_CHAIN_PENALTY = 2.5  # in log odds
_MIN_BRIDGING_COSINE = 0.45  # a skipped sentence below this is treated as original text
_MAX_UNCOMPARED_TOKENS = 8  # consecutive fragments or numbers that a passage may contain
_MAX_OTHER_SOURCES = 5
_MIN_OTHER_SOURCE_SCORE_RATIO = 0.9  # relative to the best chain


@dataclass(frozen=True, slots=True)
class MatchBuilder:
    sentences: ComparableSentences
    is_unmatched: NDArray[np.bool_]  # (tokens,) True outside the lexical matches
    scorer: LinkScorer

    def build_matches(self, chains: list[Chain], min_log_odds: float) -> list[Match]:
        """Assign each sentence to its highest-scoring chain. `chains` are sorted by score."""
        chains = [chain for chain in chains if chain.score >= min_log_odds]
        chains_by_end: dict[int, list[Chain]] = {}
        for chain in chains:
            chains_by_end.setdefault(chain.link.query_indices.stop, []).append(chain)
        matches = []
        is_assigned = np.zeros(len(self.sentences), np.bool_)

        def is_free(chain: Chain) -> bool:
            return not is_assigned[chain.link.query_indices].any()

        for chain in chains:
            if not (free := list(takewhile(is_free, chain.iterate_backwards()))):
                continue
            # The links after the last assigned sentence must reach the threshold by themselves.
            score = chain.score - (free[-1].previous.score if free[-1].previous else 0)
            links = [part.link for part in reversed(free)]
            if self._is_weak(links):
                score -= _WEAK_CHAIN_PENALTY
            if score >= min_log_odds:
                passages = list(
                    filter(self._is_translated, self._split_passages(links, is_assigned))
                )
                end = chain.link.query_indices.stop
                is_assigned[links[0].query_indices.start : end] = True
                others = self._find_other_passages(chain, chains_by_end[end])
                matches += [self._build_match(passage, others) for passage in passages]
        return sorted(matches, key=lambda match: match.span)

    def _is_weak(self, links: list[Link]) -> bool:
        start = self.sentences.token_starts[links[0].query_indices.start]
        end = self.sentences.token_ends[links[-1].query_indices[-1]]
        best_cosine = max(link.cosine for link in links)
        return bool(end - start < _MIN_STRONG_CHAIN_TOKENS or best_cosine < _MIN_STRONG_LINK_COSINE)

    def _get_doc_id(self, link: Link) -> int:
        return int(self.scorer.references.doc_ids[link.source_ids.start])

    def _is_translated(self, passage: AlignedPassage) -> bool:
        """Return False if both sides have one language, though the texts around them do not."""
        tokens = self.sentences.tokens
        query_hashes = tokens.hashes[tokens.find_range(passage.span)]
        index = self.scorer.references.index
        source_hashes = analyze_text(
            index.read_masked_text(passage.doc_id, passage.source_span)
        ).hashes
        language = detect_language(query_hashes)
        return language == UNKNOWN_LANGUAGE or language != detect_language(source_hashes)

    def _bridge_gaps(self, links: list[Link], is_assigned: NDArray[np.bool_]) -> Iterator[Link]:
        """Yield a link for each skipped sentence that resembles the source at its position."""
        for previous, following in pairwise(links):
            bounds = [*previous.source_ids, *following.source_ids]
            sources = [range(i, i + 1) for i in range(min(bounds), max(bounds) + 1)]
            for index in range(previous.query_indices.stop, following.query_indices.start):
                if is_assigned[index]:
                    continue
                text = self.sentences.get_text(index)
                cosines = [self.scorer.measure_cosine(text, source) for source in sources]
                if (cosine := max(cosines)) >= _MIN_BRIDGING_COSINE:
                    yield Link(range(index, index + 1), sources[cosines.index(cosine)], 0, cosine)

    def _split_passages(
        self, links: list[Link], is_assigned: NDArray[np.bool_]
    ) -> Iterator[AlignedPassage]:
        """Yield a chain's contiguous passages, excluding original and lexically matched text."""
        links_by_index = {
            index: link
            for link in (*links, *self._bridge_gaps(links, is_assigned))
            for index in link.query_indices
        }
        token_starts = self.sentences.token_starts
        token_ends = self.sentences.token_ends
        sentence_indices = np.array(sorted(links_by_index))
        gap_token_counts = token_starts[sentence_indices[1:]] - token_ends[sentence_indices[:-1]]
        is_break = (np.diff(sentence_indices) > 1) | (gap_token_counts > _MAX_UNCOMPARED_TOKENS)
        for run in np.split(sentence_indices, np.flatnonzero(is_break) + 1):
            is_unmatched = self.is_unmatched[token_starts[run[0]] : token_ends[run[-1]]]
            for start, end in (find_true_ranges(is_unmatched) + token_starts[run[0]]).tolist():
                overlapping = run[(token_starts[run] < end) & (start < token_ends[run])]
                if end - start >= MIN_SENTENCE_WORDS and overlapping.size:
                    span = self.sentences.tokens.get_span(self.sentences.masked, start, end)
                    yield self._create_passage(span, [links_by_index[i] for i in overlapping])

    def _create_passage(self, span: Span, links: list[Link]) -> AlignedPassage:
        source_ids = [source_id for link in links for source_id in link.source_ids]
        source_span = self.scorer.references.get_span(min(source_ids), max(source_ids))
        score = min(float(np.mean([link.cosine for link in links])), 1.0)
        return AlignedPassage(span, self._get_doc_id(links[0]), source_span, score)

    def _find_other_passages(self, best: Chain, chains: list[Chain]) -> list[AlignedPassage]:
        """Return the passages of the chains that match the same text in other documents."""
        chains_by_doc_id = {self._get_doc_id(best.link): best}
        for chain in chains:
            if chain.score >= _MIN_OTHER_SOURCE_SCORE_RATIO * best.score:
                chains_by_doc_id.setdefault(self._get_doc_id(chain.link), chain)
        is_assigned = np.zeros(len(self.sentences), np.bool_)
        return [
            passage
            for chain in list(chains_by_doc_id.values())[1 : _MAX_OTHER_SOURCES + 1]
            for passage in self._split_passages(
                [part.link for part in chain.iterate_backwards()][::-1], is_assigned
            )
        ]

    def _build_match(self, passage: AlignedPassage, other_passages: list[AlignedPassage]) -> Match:
        index = self.scorer.references.index
        sources = tuple(
            index.read_source(other.doc_id, other.source_span)
            for other in other_passages
            if other.span.get_overlap(passage.span) * 2 > passage.span.end - passage.span.start
        )
        match = build_match(passage, self.sentences.tokens, index)
        # Exact runs are dropped: in a translation they are only names and titles.
        return replace(match, code=FindingCode.TRANSLATED, runs=(), other_sources=sources)
