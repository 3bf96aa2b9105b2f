"""Chains links that are close in both documents, by dynamic programming.

`python -m benchmarks.meaning_accuracy` measures the recall and false positives of these constants.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from plagls.detection.semantic.link_search import (
    MAX_QUERY_STEP_SENTENCES,
    MAX_SOURCE_STEP_SENTENCES,
    Link,
)
from plagls.detection.semantic.reference_sentences import ReferenceSentences

# In log odds, for each link after a chain's first.
_DIAGONAL_BONUS = 1.0  # if it advances equally far in both documents
_REORDERING_PENALTY = 1.5  # otherwise
_QUERY_GAP_PENALTY = 1.5  # for each query sentence that it skips


class Chain(NamedTuple):
    """A linked list of links to one source document, in the query's order."""

    score: float  # cumulative log odds, up to this link
    link: Link
    previous: Chain | None

    def iterate_backwards(self) -> Iterator[Chain]:
        chain: Chain | None = self
        while chain:
            yield chain
            chain = chain.previous


def find_chains(links: Sequence[Link], references: ReferenceSentences) -> list[Chain]:
    """Return the best chain that ends in each link, by descending score.

    `links` are in the order of their last query sentence.
    """
    chains: list[Chain] = []
    chains_by_end: dict[tuple[int, int], list[Chain]] = {}  # by doc id and last query index
    for link in links:
        doc_id = int(references.doc_ids[link.source_ids.start])
        best = Chain(link.log_odds, link, None)
        for step in range(1, MAX_QUERY_STEP_SENTENCES + 1):
            for previous in chains_by_end.get((doc_id, link.query_indices.start - step), ()):
                score = previous.score + link.log_odds + _score_step(previous.link, link)
                if score > best.score and _can_follow(previous, link):
                    best = Chain(score, link, previous)
        chains_by_end.setdefault((doc_id, link.query_indices[-1]), []).append(best)
        chains.append(best)
    return sorted(chains, key=lambda chain: (-chain.score, chain.link.source_ids.start))


def _get_gap(first: range, second: range) -> int:
    """Return the number of sentences between two ranges, which is negative if they overlap."""
    return max(first.start, second.start) - min(first.stop, second.stop)


def _can_follow(chain: Chain, link: Link) -> bool:
    """Return whether `link` is near the end of `chain`, and has a source that it has not used."""
    recent = islice(chain.iterate_backwards(), 2 * MAX_SOURCE_STEP_SENTENCES)
    gaps = [_get_gap(other.link.source_ids, link.source_ids) for other in recent]
    return min(gaps) >= 0 and gaps[0] < MAX_SOURCE_STEP_SENTENCES


def _score_step(previous: Link, link: Link) -> float:
    query_gap = link.query_indices.start - previous.query_indices.stop
    is_diagonal = link.source_ids.start - previous.source_ids.stop == query_gap
    order_score = _DIAGONAL_BONUS if is_diagonal else -_REORDERING_PENALTY
    return order_score - _QUERY_GAP_PENALTY * query_gap
