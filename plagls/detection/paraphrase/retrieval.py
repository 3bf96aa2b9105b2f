"""Retrieval: finds the window of a reference that shares the most rare terms with each sentence.

A term is a rare word or a pair of adjacent content words. A hit is an occurrence of a term in the
query with one window that contains it. A window is two consecutive blocks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import TokenSequence
from plagls.core.arrays import IndexArray, concatenate_ranges, find_equal_runs
from plagls.detection.index_scale import get_index_scale
from plagls.detection.lexical.seeds import DOC_ID_SHIFT
from plagls.detection.paraphrase.source_copies import mark_source_copies
from plagls.detection.paraphrase.word_table import load_word_table
from plagls.index.doc_id_set import DocIdSet
from plagls.index.fingerprints import (
    POSITION_MASK,
    WORD_FLAG,
    compute_rare_words,
    compute_skip_bigrams,
)
from plagls.index.reader import IndexReader
from plagls.index.segments import BLOCK_BITS, BLOCK_TOKENS

MAX_QUERY_TOKENS = 1 << 13  # for one call of `find_anchors`
_INDEX_BITS = 15  # for a token index plus a radius, or the index of an occurrence
_INDEX_MASK = (1 << _INDEX_BITS) - 1
_WINDOW_TOKENS = 2 * BLOCK_TOKENS
_MAX_WORD_POSTINGS = 192  # a more frequent term is ignored
_MAX_BIGRAM_POSTINGS = 16
_SHORT_RADIUS_TOKENS = 20  # about two sentences in all
_LONG_RADIUS_TOKENS = 64  # about a paragraph
_MIN_REPEAT_GAP_TOKENS = 48  # a term that recurs sooner is not independent evidence
_MIN_SHARED_TERMS = 3  # within _LONG_RADIUS_TOKENS
_PRIOR_WINDOW_COUNT = 100  # added to the index's, so that a tiny index does not set frequencies
_BIGRAM_WINDOW_PROBABILITY = 0.004  # that an unrelated window has a given bigram
_BIGRAM_WEIGHT = 0.6  # its words may be terms too
_RUNNER_UP_RANKS = (1, 2, 4)
# For an index that is larger than in training. At 1 GB, heavy rewrites are traced 55% of the time
# with fixed limits, 77% with proportional ones, and 80% with these: see `benchmarks.large_index`.
_BIGRAM_SCALE_EXPONENT = 1.4
_CHANCE_SCORE_PER_DOUBLING = 8  # by which a runner-up's score rises with the index's size
_MAX_TRAINED_WINDOW_COUNT = 140_000


class Anchors(NamedTuple):
    """The best window of each sentence that has one. The first axis is (anchors,)."""

    sentence_indices: IndexArray  # ascending
    doc_ids: IndexArray
    blocks: IndexArray  # the window's first block in its document
    features: NDArray[np.float32]  # (anchors, features): scores, and those of the runners-up


class Retrieval(NamedTuple):
    anchors: Anchors
    # (tokens,) log2 of how much more frequent each word is in the index than in general use.
    topic_bits: NDArray[np.float32]


class _Occurrences(NamedTuple):
    """The query's terms that can have hits. The first axis is (occurrences,), in token order."""

    token_indices: IndexArray
    term_indices: IndexArray
    # (occurrences, 3): one; the bits of finding the term in a window by chance; and those bits
    # divided by the term's count in the query.
    weights: NDArray[np.float64]


def find_anchors(
    tokens: TokenSequence,
    sentence_bounds: IndexArray,
    reader: IndexReader,
    excluded_doc_ids: DocIdSet,
) -> Retrieval:
    """`tokens` has at most MAX_QUERY_TOKENS. `sentence_bounds` index it, from 0 to its length."""
    words = compute_rare_words(tokens.hashes)
    bigrams = compute_skip_bigrams(tokens.hashes, tokens.prefix_stems, np.arange(len(tokens)), 1)
    queries = np.concatenate((words.hashes, bigrams.hashes))
    queries |= np.concatenate((words.token_indices, bigrams.token_indices)).view(np.uint64)
    queries.sort()
    query_tokens = queries.view(np.int64) & _INDEX_MASK
    term_starts, query_counts = find_equal_runs(queries & ~POSITION_MASK)
    query_terms = np.arange(len(term_starts)).repeat(query_counts)
    fingerprints = queries[term_starts] & ~POSITION_MASK
    is_word = fingerprints & WORD_FLAG > 0

    ranges = reader.find_posting_ranges(fingerprints)
    scale = get_index_scale(reader)
    max_bigram_postings = _MAX_BIGRAM_POSTINGS * scale**_BIGRAM_SCALE_EXPONENT
    is_usable = ranges.counts <= np.where(is_word, _MAX_WORD_POSTINGS * scale, max_bigram_postings)
    terms, positions = reader.read_postings(ranges, is_usable)
    blocks = positions >> BLOCK_BITS
    is_kept = _mark_first_in_group(terms, blocks)
    if excluded_doc_ids:
        is_kept &= ~excluded_doc_ids.mark_members(blocks >> DOC_ID_SHIFT)
    terms, blocks = terms[is_kept], blocks[is_kept]
    is_new_document = _mark_first_in_group(terms, blocks >> DOC_ID_SHIFT)
    is_copy = mark_source_copies(
        fingerprints[terms[is_new_document]],
        blocks[is_new_document] >> DOC_ID_SHIFT,
        reader.token_counts,
    )
    if is_copy.any():
        is_kept = ~is_copy[blocks >> DOC_ID_SHIFT]
        terms, blocks, is_new_document = terms[is_kept], blocks[is_kept], is_new_document[is_kept]

    # The geometric mean of the two counts, so that a source's own repetitions count for less.
    block_counts = np.bincount(terms, minlength=len(fingerprints))
    document_counts = np.bincount(terms[is_new_document], minlength=len(fingerprints))
    counts = np.where(is_usable, np.sqrt(block_counts * document_counts), ranges.counts)
    window_count = reader.token_count / _WINDOW_TOKENS + _PRIOR_WINDOW_COUNT
    general = np.full(len(fingerprints), _BIGRAM_WINDOW_PROBABILITY)
    table = load_word_table()
    rows = table.find_rows(tokens.hashes[query_tokens[term_starts[is_word]]])
    general[is_word] = _WINDOW_TOKENS * np.exp2(-table.surprisal_bits[rows])
    probabilities = general + np.maximum(counts - 1, 0) / window_count
    bits = np.maximum(-np.log2(probabilities), 0) * np.where(is_word, 1, _BIGRAM_WEIGHT)
    topic_bits = np.zeros(len(tokens), np.float32)
    is_word_query = is_word[query_terms]
    topic_bits[query_tokens[is_word_query]] = np.log2(probabilities / general)[
        query_terms[is_word_query]
    ]

    is_selected = is_usable[query_terms]
    is_selected[1:] &= queries[1:] - queries[:-1] > _MIN_REPEAT_GAP_TOKENS
    selected = np.flatnonzero(is_selected)
    selected = selected[query_tokens[selected].argsort(kind="stable")]
    weights = np.column_stack((np.ones(len(bits)), bits, bits / query_counts))
    occurrences = _Occurrences(
        query_tokens[selected], query_terms[selected], weights[query_terms[selected]]
    )
    hits = _find_hits(occurrences, terms, blocks, len(fingerprints))
    anchors = _select_anchors(hits, occurrences, sentence_bounds, window_count, scale)
    return Retrieval(anchors, topic_bits)


def _mark_first_in_group(first_keys: IndexArray, second_keys: IndexArray) -> NDArray[np.bool_]:
    """Return which elements differ from their predecessor in either key."""
    is_first = np.ones(len(first_keys), np.bool_)
    is_first[1:] = (first_keys[1:] != first_keys[:-1]) | (second_keys[1:] != second_keys[:-1])
    return is_first


def _find_hits(
    occurrences: _Occurrences, terms: IndexArray, blocks: IndexArray, term_count: int
) -> IndexArray:
    """Return `window << _INDEX_BITS | occurrence index`, sorted, for the postings in `blocks`."""
    # Most postings are in a window with too few others, wherever their terms are in the query.
    postings = np.sort(blocks << _INDEX_BITS | terms)
    blocks = postings >> _INDEX_BITS
    last = _MIN_SHARED_TERMS - 1
    postings = _select_groups(postings, np.flatnonzero(blocks[last:] - blocks[:-last] <= 1))
    terms = postings & _INDEX_MASK
    occurrence_counts = np.bincount(occurrences.term_indices, minlength=term_count)
    hit_counts = occurrence_counts[terms]
    first_indices = (occurrence_counts.cumsum() - occurrence_counts)[terms]
    by_term = occurrences.term_indices.argsort()
    hit_blocks = (postings >> _INDEX_BITS).repeat(hit_counts)
    hits = hit_blocks << _INDEX_BITS | by_term[concatenate_ranges(first_indices, hit_counts)]
    has_previous_block = hit_blocks & (1 << DOC_ID_SHIFT) - 1 > 0
    hits = np.concatenate((hits, hits[has_previous_block] - (1 << _INDEX_BITS)))
    hits.sort()
    is_distinct = np.ones(len(hits), np.bool_)
    is_distinct[1:] = hits[1:] != hits[:-1]
    hits = hits[is_distinct]
    # A token has at most two terms, which bounds the occurrences between those of a group.
    group_starts = np.flatnonzero(hits[last:] - hits[:-last] <= 2 * _LONG_RADIUS_TOKENS)
    first_tokens = occurrences.token_indices[hits[group_starts] & _INDEX_MASK]
    last_tokens = occurrences.token_indices[hits[group_starts + last] & _INDEX_MASK]
    return _select_groups(hits, group_starts[last_tokens - first_tokens <= _LONG_RADIUS_TOKENS])


def _select_groups(values: IndexArray, group_starts: IndexArray) -> IndexArray:
    """Return the `values` in any group of _MIN_SHARED_TERMS that begins at `group_starts`."""
    is_grouped = np.zeros(len(values), np.bool_)
    for offset in range(_MIN_SHARED_TERMS):
        is_grouped[group_starts + offset] = True
    return values[is_grouped]


def _sum_within_radii(
    keys: IndexArray, weights: NDArray[np.float64], centres: IndexArray
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Sum the `weights` whose sorted `keys` are within the short and long radius of `centres`."""
    prefix_sums = np.zeros((len(weights) + 1, *weights.shape[1:]))
    weights.cumsum(0, out=prefix_sums[1:])
    short_sums, long_sums = (
        prefix_sums[keys.searchsorted(centres + radius, "right")]
        - prefix_sums[keys.searchsorted(centres - radius)]
        for radius in (_SHORT_RADIUS_TOKENS, _LONG_RADIUS_TOKENS)
    )
    return short_sums, long_sums


def _select_anchors(
    hits: IndexArray,
    occurrences: _Occurrences,
    sentence_bounds: IndexArray,
    window_count: float,
    scale: float,
) -> Anchors:
    """The features are converted to those of an index that is `scale` times smaller."""
    hit_tokens = occurrences.token_indices[hits & _INDEX_MASK]
    cells = hits & ~_INDEX_MASK | hit_tokens
    weights = occurrences.weights[hits & _INDEX_MASK]
    short_sums, long_sums = _sum_within_radii(cells, weights[:, 1] + weights[:, 2], cells)
    scores = np.rint(short_sums + long_sums).astype(np.int64)
    sentence_sizes = sentence_bounds[1:] - sentence_bounds[:-1]
    sentences = np.arange(len(sentence_sizes)).repeat(sentence_sizes)[hit_tokens]
    doc_ids = hits >> _INDEX_BITS + DOC_ID_SHIFT
    # By sentence and descending score; then only the best hit of each document in a sentence.
    order = ((sentences << 32) - scores).argsort(kind="stable")
    _, first_indices = np.unique((sentences << 32 | doc_ids)[order], return_index=True)
    order = order[np.sort(first_indices)]
    starts, counts = find_equal_runs(sentences[order])
    best = order[starts]
    competing_scores = np.maximum(scores - _CHANCE_SCORE_PER_DOUBLING * np.log2(scale), 0)
    runner_up_scores = [
        np.where(counts > rank, competing_scores[order.take(starts + rank, mode="clip")], 0)
        for rank in _RUNNER_UP_RANKS
    ]
    features = np.column_stack(
        (
            scores[best],
            *runner_up_scores,
            *_sum_within_radii(cells, weights, cells[best]),
            *_sum_within_radii(occurrences.token_indices, occurrences.weights, hit_tokens[best]),
            1 + (counts - 1) / scale,
            np.full(len(best), min(window_count, _MAX_TRAINED_WINDOW_COUNT)),
        )
    )
    blocks = hits[best] >> _INDEX_BITS & (1 << DOC_ID_SHIFT) - 1
    return Anchors(sentences[best], doc_ids[best], blocks, np.log1p(features, dtype=np.float32))
