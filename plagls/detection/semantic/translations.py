"""Finds the passages of a document that are translated from a reference."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import TokenSequence
from plagls.config import Sensitivity
from plagls.core.findings import Match
from plagls.detection.detector import Query
from plagls.detection.semantic.chaining import find_chains
from plagls.detection.semantic.link_scoring import LinkScorer
from plagls.detection.semantic.link_search import LinkSearch, QuerySentence
from plagls.detection.semantic.match_builder import MatchBuilder
from plagls.detection.semantic.sentences import split_sentences

_MIN_CHAIN_LOG_ODDS: dict[Sensitivity, float] = {"low": 4.0, "normal": 2.0, "high": 1.0}
_MIN_UNMATCHED_RATIO = 0.5  # of a sentence's tokens; below this, it is not searched for


def find_translations(query: Query, scorer: LinkScorer, sensitivity: Sensitivity) -> list[Match]:
    """Return sorted matches outside `query.prior_matches`."""
    sentences = split_sentences(query.text.masked, query.tokens)
    languages = sentences.detect_languages().tolist()
    is_unmatched = _find_unmatched_tokens(query.prior_matches, query.tokens)
    unmatched_sums = np.concatenate(([0], np.cumsum(is_unmatched)))
    token_starts, token_ends = sentences.token_starts, sentences.token_ends
    unmatched_counts = unmatched_sums[token_ends] - unmatched_sums[token_starts]
    is_selected = unmatched_counts >= _MIN_UNMATCHED_RATIO * (token_ends - token_starts)
    selected = {
        i: QuerySentence(sentences.get_text(i), float(sentences.word_counts[i]), languages[i])
        for i in np.flatnonzero(is_selected).tolist()
    }
    links = LinkSearch(scorer, selected, query.excluded_doc_ids).find_links()
    chains = find_chains(links, scorer.references)
    builder = MatchBuilder(sentences, is_unmatched, scorer)
    return builder.build_matches(chains, _MIN_CHAIN_LOG_ODDS[sensitivity])


def _find_unmatched_tokens(
    prior_matches: Sequence[Match], tokens: TokenSequence
) -> NDArray[np.bool_]:
    """Return a mask of the tokens that overlap none of `prior_matches`."""
    is_unmatched = np.ones(len(tokens), np.bool_)
    for start, end in (match.span for match in prior_matches):
        first_token = tokens.ends.searchsorted(start, "right")
        is_unmatched[first_token : tokens.starts.searchsorted(end)] = False
    return is_unmatched
