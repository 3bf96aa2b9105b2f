"""Seeding: finds query tokens whose nearby fingerprints all occur in one window of a reference.

A hit is a query fingerprint with one of its postings. A window is two consecutive blocks.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import TokenSequence
from plagls.analysis.tokenizer import HashArray
from plagls.core.arrays import concatenate_ranges, find_equal_runs
from plagls.detection.index_scale import get_index_scale
from plagls.index.doc_id_set import DocIdSet
from plagls.index.fingerprints import (
    MAX_BIGRAM_SPAN_TOKENS,
    POSITION_BITS,
    compute_skip_bigrams,
    compute_winnowed_ngrams,
)
from plagls.index.reader import IndexReader, Postings
from plagls.index.segments import BLOCK_BITS, BLOCK_TOKENS

# A global block number is doc_id << DOC_ID_SHIFT | the block's index in its document.
DOC_ID_SHIFT = POSITION_BITS - BLOCK_BITS

_QUERY_SKIP_DISTANCE = 3  # one more than is indexed, so that an inserted word hides no skip-bigram
_MAX_POSTINGS = 32  # more are truncated, or ignored for a skip-bigram of no repeated passage
_SUPPORT_RADIUS_TOKENS = 16
_CONTEXT_TOKENS = 3 * _SUPPORT_RADIUS_TOKENS + MAX_BIGRAM_SPAN_TOKENS  # that can affect a seed
_BATCH_TOKENS = 1 << 13
_TOKEN_INDEX_BITS = 14  # enough for a batch with its context
_TOKEN_INDEX_MASK = (1 << _TOKEN_INDEX_BITS) - 1

# A hit's payload is `is_ngram << _WEIGHT_BITS | weight`. _MAX_WEIGHT is a support of 1.
_WEIGHT_BITS = 4
_PAYLOAD_BITS = _WEIGHT_BITS + 1
_MAX_WEIGHT = (1 << _WEIGHT_BITS) - 1
# Like inverse document frequency: a rare skip-bigram is stronger evidence.
_WEIGHT_BY_POSTING_COUNT = np.rint(
    _MAX_WEIGHT * (1 - np.log(np.arange(_MAX_POSTINGS + 1).clip(1)) / np.log(4 * _MAX_POSTINGS))
).astype(np.int64)
_NGRAM_BONUS_WEIGHT = 2 * _MAX_WEIGHT

# The skip-bigrams of a passage that many references repeat are weighted as if this many did.
_REPEATED_POSTING_COUNT = 8
_MIN_REPEATED_TOKENS = 6  # content words within the support radius; a stock phrase has fewer
_LOG_COUNT_BIN_WIDTH = 0.05  # posting counts in adjacent bins differ by at most about 10%


class Seeds(NamedTuple):
    """Each array has shape (seeds,), sorted by `token_indices`."""

    token_indices: NDArray[np.int64]  # in the query
    blocks: NDArray[np.int64]  # the global number of the window's first block
    support: NDArray[np.float64]  # about the number of rare skip-bigrams that agree with the seed

    def select_range(self, start_token: int, end_token: int, shift: int = 0) -> Seeds:
        """Return the seeds in a half-open token range, with `shift` added to `token_indices`."""
        start, end = self.token_indices.searchsorted((start_token, end_token))
        return Seeds(
            self.token_indices[start:end] + shift, self.blocks[start:end], self.support[start:end]
        )


_NO_SEEDS = Seeds(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


def _concatenate_seeds(parts: list[Seeds]) -> Seeds:
    return Seeds(*map(np.concatenate, zip(_NO_SEEDS, *parts, strict=True)))


def _get_common_prefix_length(first: HashArray, second: HashArray) -> int:
    length = min(len(first), len(second))
    differs = np.ones(length + 1, np.bool_)
    np.not_equal(first[:length], second[:length], out=differs[:-1])
    return int(differs.argmax())


def _get_common_suffix_length(first: HashArray, second: HashArray) -> int:
    """The arrays are compared forwards, since NumPy is slow on reversed views."""
    length = min(len(first), len(second))
    differs = first[len(first) - length :] != second[len(second) - length :]
    return length - 1 - differs.tobytes().rfind(1)


class SeedFinder:
    """Caches one document's seeds, and queries the index only for the tokens around an edit."""

    def __init__(self, reader: IndexReader, excluded_doc_ids: DocIdSet, min_support: float) -> None:
        self._reader = reader
        self._excluded_doc_ids = excluded_doc_ids
        self._min_support = min_support
        # The square root keeps the recall at 1 GB, with as many regions to align as at 92 MB.
        self._count_scale = math.sqrt(get_index_scale(reader))
        self._max_postings = int(_MAX_POSTINGS * self._count_scale)
        self._hashes = np.empty(0, np.uint64)
        self._seeds = _NO_SEEDS

    def find_seeds(self, tokens: TokenSequence) -> Seeds:
        old_hashes, new_hashes = self._hashes, tokens.hashes
        prefix_length = _get_common_prefix_length(old_hashes, new_hashes)
        if prefix_length == len(old_hashes) == len(new_hashes):
            return self._seeds
        suffix_length = _get_common_suffix_length(
            old_hashes[prefix_length:], new_hashes[prefix_length:]
        )
        dirty_start = max(0, prefix_length - _CONTEXT_TOKENS)
        dirty_end = min(len(tokens), len(tokens) - suffix_length + _CONTEXT_TOKENS)
        parts = [self._seeds.select_range(0, dirty_start)]
        for start in range(dirty_start, dirty_end, _BATCH_TOKENS):
            end = min(dirty_end, start + _BATCH_TOKENS)
            offset = max(0, start - _CONTEXT_TOKENS)
            batch_seeds = self._query_index(tokens[offset : end + _CONTEXT_TOKENS])
            parts.append(batch_seeds.select_range(start - offset, end - offset, offset))
        delta = len(new_hashes) - len(old_hashes)
        parts.append(self._seeds.select_range(dirty_end - delta, len(old_hashes), delta))
        self._seeds = _concatenate_seeds(parts)
        self._hashes = new_hashes
        return self._seeds

    def _query_index(self, tokens: TokenSequence) -> Seeds:
        queries = _pack_queries(tokens)
        terms = queries >> np.uint64(_TOKEN_INDEX_BITS)
        term_starts, query_counts = find_equal_runs(terms)
        is_ngram = terms[term_starts] & np.uint64(1) > 0
        fingerprints = queries[term_starts] >> np.uint64(POSITION_BITS) << np.uint64(POSITION_BITS)
        ranges = self._reader.find_posting_ranges(fingerprints)
        query_tokens = queries.view(np.int64) & _TOKEN_INDEX_MASK
        bigram_counts = np.where(is_ngram, 0, ranges.counts).repeat(query_counts)
        is_repeated = _find_repeated_bigrams(query_tokens, bigram_counts)
        is_usable = is_repeated | (bigram_counts <= self._max_postings)
        is_selected = np.logical_or.reduceat(is_usable, term_starts)
        postings = self._reader.read_postings(ranges, is_selected)
        (term_indices, positions), counts = self._filter_postings(postings, len(fingerprints))
        counts = 1 + ((counts - 1) / self._count_scale).astype(np.intp)
        weights = np.where(
            is_ngram, _MAX_WEIGHT, _WEIGHT_BY_POSTING_COUNT.take(counts, mode="clip")
        )

        # Each posting gives one hit for each query token that has its fingerprint.
        hit_counts = query_counts[term_indices]
        query_indices = concatenate_ranges(term_starts[term_indices], hit_counts)
        payloads = (is_ngram << _WEIGHT_BITS | weights)[term_indices].repeat(hit_counts)
        blocks = positions.repeat(hit_counts) >> BLOCK_BITS
        if is_repeated.any():
            min_weight = _WEIGHT_BY_POSTING_COUNT[_REPEATED_POSTING_COUNT]
            payloads = np.maximum(payloads, is_repeated[query_indices] * min_weight)
            is_kept = is_usable[query_indices]
            query_indices, blocks = query_indices[is_kept], blocks[is_kept]
            payloads = payloads[is_kept]
        return _score_seeds(query_tokens[query_indices], blocks, payloads, self._min_support)

    def _filter_postings(
        self, postings: Postings, fingerprint_count: int
    ) -> tuple[Postings, NDArray[np.intp]]:
        """Remove excluded documents, and keep the first `_max_postings` of each fingerprint.

        Also return each fingerprint's posting count before that truncation.
        """
        if self._excluded_doc_ids:
            is_allowed = ~self._excluded_doc_ids.mark_members(postings.positions >> POSITION_BITS)
            postings = Postings(
                postings.fingerprint_indices[is_allowed], postings.positions[is_allowed]
            )
        counts = np.bincount(postings.fingerprint_indices, minlength=fingerprint_count)
        if (
            frequent := np.flatnonzero(counts[postings.fingerprint_indices] > self._max_postings)
        ).size:
            order = np.lexsort(
                (postings.positions[frequent], postings.fingerprint_indices[frequent])
            )
            frequent = frequent[order]
            key_indices = postings.fingerprint_indices[frequent]
            ranks = np.arange(len(frequent)) - key_indices.searchsorted(key_indices)
            excess = frequent[ranks >= self._max_postings]
            postings = Postings(*(np.delete(array, excess) for array in postings))
        return postings, counts


def _find_repeated_bigrams(
    token_indices: NDArray[np.int64], posting_counts: NDArray[np.intp]
) -> NDArray[np.bool_]:
    """Return which frequent skip-bigrams may belong to a passage that many references repeat.

    The skip-bigrams of such a passage have nearly equal `posting_counts`, unlike those of common
    phrases. This test reads no postings; `_score_seeds` then requires that their positions agree.
    The arrays have shape (queries,).
    """
    is_repeated = np.zeros(len(token_indices), np.bool_)
    frequent = np.flatnonzero(posting_counts > _REPEATED_POSTING_COUNT)
    if len(frequent) < _MIN_REPEATED_TOKENS:
        return is_repeated
    bins = (np.log(posting_counts[frequent]) / _LOG_COUNT_BIN_WIDTH).astype(np.int64)
    # Each skip-bigram counts in two bins, so that no bin boundary separates similar counts.
    cells = np.stack((bins, bins + 1)) << _TOKEN_INDEX_BITS | token_indices[frequent]
    distinct_cells, inverse = np.unique(cells, return_inverse=True)
    starts = distinct_cells.searchsorted(distinct_cells - _SUPPORT_RADIUS_TOKENS)
    ends = distinct_cells.searchsorted(distinct_cells + _SUPPORT_RADIUS_TOKENS, "right")
    is_repeated[frequent] = (ends - starts >= _MIN_REPEATED_TOKENS)[inverse].any(axis=0)
    return is_repeated


def _pack_queries(tokens: TokenSequence) -> HashArray:
    """Return `fingerprint | is_ngram << _TOKEN_INDEX_BITS | token_index` for `tokens`, sorted."""
    positions = np.arange(len(tokens))
    bigrams = compute_skip_bigrams(
        tokens.hashes, tokens.prefix_stems, positions, _QUERY_SKIP_DISTANCE
    )
    ngrams = compute_winnowed_ngrams(tokens.hashes, positions)
    ngram_flag = np.uint64(1 << _TOKEN_INDEX_BITS)
    queries = np.concatenate((bigrams.hashes, ngrams.hashes | ngram_flag))
    queries |= np.concatenate((bigrams.token_indices, ngrams.token_indices)).view(np.uint64)
    queries.sort()
    # A skip-bigram that recurs within the support radius is not independent evidence.
    is_kept = queries & ngram_flag > 0
    is_kept[1:] |= queries[1:] - queries[:-1] > _SUPPORT_RADIUS_TOKENS
    is_kept[:1] = True
    return queries[is_kept]


def _score_seeds(
    token_indices: NDArray[np.int64],
    blocks: NDArray[np.int64],
    payloads: NDArray[np.int64],
    min_support: float,
) -> Seeds:
    """Sum hit weights per source window, within _SUPPORT_RADIUS_TOKENS of each query token.

    The arrays have shape (hits,). A hit counts in both windows that contain its block, and only a
    token's best hit counts in each window. Return the seeds whose sum is at least `min_support`.
    """
    packed_hits = (blocks << _TOKEN_INDEX_BITS | token_indices) << _PAYLOAD_BITS | payloads
    has_previous_block = blocks & (1 << DOC_ID_SHIFT) - 1 > 0
    in_previous_window = packed_hits[has_previous_block] - (1 << _TOKEN_INDEX_BITS + _PAYLOAD_BITS)
    packed_hits = np.concatenate((packed_hits, in_previous_window))
    packed_hits.sort()
    cells = packed_hits >> _PAYLOAD_BITS  # (window, token index)
    # Most skip-bigram hits are isolated. Removing them first makes the searches below cheap.
    gaps = np.full(len(cells) + 1, BLOCK_TOKENS)
    gaps[1:-1] = cells[1:] - cells[:-1]
    has_neighbour = (gaps[1:] <= _SUPPORT_RADIUS_TOKENS) | (gaps[:-1] <= _SUPPORT_RADIUS_TOKENS)
    is_best_in_cell = gaps[1:] > 0
    is_kept = is_best_in_cell & (has_neighbour | (packed_hits & 1 << _WEIGHT_BITS > 0))
    cells = cells[is_kept]
    payloads = packed_hits[is_kept] & (1 << _PAYLOAD_BITS) - 1
    weights = payloads & _MAX_WEIGHT
    weights[payloads > _MAX_WEIGHT] += _NGRAM_BONUS_WEIGHT
    prefix_sums = np.append(0, weights.cumsum())
    starts = cells.searchsorted(cells - _SUPPORT_RADIUS_TOKENS)
    ends = cells.searchsorted(cells + _SUPPORT_RADIUS_TOKENS, "right")
    support = (prefix_sums[ends] - prefix_sums[starts]) / _MAX_WEIGHT
    selected = np.flatnonzero(support >= min_support)
    selected = selected[(cells[selected] & _TOKEN_INDEX_MASK).argsort(kind="stable")]
    cells = cells[selected]
    return Seeds(cells & _TOKEN_INDEX_MASK, cells >> _TOKEN_INDEX_BITS, support[selected])
