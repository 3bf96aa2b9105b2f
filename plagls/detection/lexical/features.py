"""The token classifier's input: what each token of a region shares with the other side.

The query's tokens and the source's are concatenated, and both sides get the same features.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.exact_runs import find_equal_pairs, find_exact_runs
from plagls.analysis.segmentation import (
    AFTER_PUNCTUATION,
    CAPITALIZED,
    HAS_DIGIT,
    PARAGRAPH_START,
    SENTENCE_START,
    UNSPACED,
    TokenSequence,
)
from plagls.analysis.terms import TermArrays

# Radii, in content tokens, of the contexts that support a link.
_NEAR_RADIUS = 3
_WIDE_RADIUS = 10
_WIDE_OFFSETS = np.delete(np.arange(-_WIDE_RADIUS, _WIDE_RADIUS + 1), _WIDE_RADIUS)
_NEAR_OFFSET_RANGE = slice(_WIDE_RADIUS - _NEAR_RADIUS, _WIDE_RADIUS + _NEAR_RADIUS)
# Slightly larger in the source, to allow for inserted words.
_SOURCE_NEAR_RADIUS = _NEAR_RADIUS + 1
_SOURCE_WIDE_RADIUS = _WIDE_RADIUS + 2
_MAX_LINKS_PER_TOKEN = 16
_CHANCE_BITS = 6.0  # about log2 of the words in a sentence or two, where any word may recur
_MIN_LINK_BITS = 0.5
_MIN_ALIGNING_RUN_TOKENS = 4  # in an exact run of this length, position overrides the best link
_ANCHOR_SUPPORT_BITS = 8  # a token with more support counts for the diagonal feature
_FLAG_FEATURES = np.array(
    [PARAGRAPH_START, SENTENCE_START, AFTER_PUNCTUATION, CAPITALIZED, HAS_DIGIT, UNSPACED], np.uint8
)
FEATURE_COUNT = 14 + len(_FLAG_FEATURES)


class TokenFeatures(NamedTuple):
    """Each array has one row per token: `query_length` query tokens, then the source's."""

    query_length: int
    matrix: NDArray[np.float32]  # (tokens, FEATURE_COUNT)
    aligned_indices: NDArray[np.intp]  # the best match on the other side; its own index if none
    support_bits: NDArray[np.float64]  # of the context that the token shares with its match
    run_lengths: NDArray[np.int64]  # of the exact run that contains the token; 0 if none
    flags: NDArray[np.uint8]


class _StemLinks(NamedTuple):
    """Pairs of a query token and a source token with equal stems. Each array is (links,)."""

    query_indices: NDArray[np.intp]
    source_indices: NDArray[np.intp]
    weight_bits: NDArray[np.float64]
    near_support_bits: NDArray[np.float64]  # the weights of the other stems in both near contexts
    wide_support_bits: NDArray[np.float64]


def _find_stem_links(query_terms: TermArrays, source_terms: TermArrays) -> _StemLinks:
    query_content = np.flatnonzero(query_terms.is_content)
    source_content = np.flatnonzero(source_terms.is_content)
    # Rows index `query_content`, and columns index `source_content`.
    rows, columns = find_equal_pairs(
        query_terms.stems[query_content], source_terms.stems[source_content], _MAX_LINKS_PER_TOKEN
    )
    padded_rows = rows + _WIDE_RADIUS
    # A shared stem's id is its first column plus one. Every other stem has the id 0.
    stem_ids = np.zeros(len(query_content) + 2 * _WIDE_RADIUS, np.intp)
    stem_ids[padded_rows[::-1]] = columns[::-1] + 1
    link_stem_ids = stem_ids[padded_rows]
    # A word that either side repeats is topical, and so weaker evidence.
    repeat_bits = np.log2(np.bincount(rows)[rows]) + np.log2(np.bincount(columns)[columns]) / 2
    surprisal_bits = query_terms.surprisal_bits[query_content[rows]]
    weight_bits = np.zeros(len(stem_ids))
    weight_bits[padded_rows] = (surprisal_bits - _CHANCE_BITS - repeat_bits).clip(_MIN_LINK_BITS)

    # A flattened (shared stems + 1, padded columns) table: 2 where the stem occurs within the near
    # radius of the column, 1 within the wide radius. Stems with the id 0 use the first, empty row.
    width = len(source_content) + 2 * _SOURCE_WIDE_RADIUS
    is_used_id = np.zeros(len(source_content) + 1, np.bool_)
    is_used_id[link_stem_ids] = True
    table_offsets = np.where(is_used_id, is_used_id.cumsum() * width, 0)
    proximity_table = np.zeros(table_offsets.max() + width, np.uint8)
    padded_columns = columns + _SOURCE_WIDE_RADIUS
    cells = np.zeros(len(source_content), np.intp)
    cells[columns] = table_offsets[link_stem_ids] + padded_columns
    cells = cells[cells > 0, None]
    proximity_table[cells + np.arange(-_SOURCE_WIDE_RADIUS, _SOURCE_WIDE_RADIUS + 1)] = 1
    proximity_table[cells + np.arange(-_SOURCE_NEAR_RADIUS, _SOURCE_NEAR_RADIUS + 1)] = 2

    context_rows = padded_rows[:, None] + _WIDE_OFFSETS  # (links, 2 * _WIDE_RADIUS)
    context_ids = stem_ids[context_rows]
    proximity = proximity_table[table_offsets[context_ids] + padded_columns[:, None]]
    # Multiplying by a mask has no branches, so it is faster than np.where on this hot path.
    is_shared = (proximity > 0) & (context_ids != link_stem_ids[:, None])
    wide_bits = weight_bits[context_rows] * is_shared
    near_bits = wide_bits[:, _NEAR_OFFSET_RANGE] * (proximity[:, _NEAR_OFFSET_RANGE] > 1)
    return _StemLinks(
        query_content[rows],
        source_content[columns],
        weight_bits[padded_rows],
        near_bits.sum(1),
        wide_bits.sum(1),
    )


def compute_features(
    query_tokens: TokenSequence,
    query_terms: TermArrays,
    source_tokens: TokenSequence,
    source_terms: TermArrays,
) -> TokenFeatures:
    """Align each token with its best-supported link, or by an exact run, and describe the pair."""
    query_length = len(query_tokens)
    token_count = query_length + len(source_tokens)
    indices = np.arange(token_count)

    links = _find_stem_links(query_terms, source_terms)
    order = (links.near_support_bits + links.wide_support_bits).argsort(kind="stable")
    query_indices = links.query_indices[order]
    source_indices = links.source_indices[order] + query_length
    aligned = indices.copy()
    weight_bits, near_bits, wide_bits = np.zeros((3, token_count))
    for side, other_side in ((query_indices, source_indices), (source_indices, query_indices)):
        # The last write to a repeated index wins, and `order` makes that the token's best link.
        aligned[side] = other_side
        weight_bits[side] = links.weight_bits[order]
        near_bits[side] = links.near_support_bits[order]
        wide_bits[side] = links.wide_support_bits[order]

    run_lengths = np.zeros(token_count, np.int64)
    is_run_start, is_run_end = np.zeros((2, token_count), np.bool_)
    runs = find_exact_runs(query_tokens.hashes, source_tokens.hashes)
    for query_start, source_start, length in sorted(runs, key=lambda run: run[2]):
        source_start += query_length
        for start, other_start in ((query_start, source_start), (source_start, query_start)):
            run_lengths[start : start + length] = length
            if length >= _MIN_ALIGNING_RUN_TOKENS:
                aligned[start : start + length] = indices[other_start : other_start + length]
                is_run_start[start] = is_run_end[start + length - 1] = True

    # 1 if an anchor is on the previous anchor's diagonal, and towards 0 with the distance from it.
    anchors = np.flatnonzero(
        (wide_bits > _ANCHOR_SUPPORT_BITS) | (run_lengths >= _MIN_ALIGNING_RUN_TOKENS)
    )
    diagonal_continuity = np.zeros(token_count)
    diagonal_continuity[anchors[1:]] = 1 / (1 + np.abs(np.diff(aligned[anchors] - anchors)) / 8)

    hashes = np.concatenate((query_tokens.hashes, source_tokens.hashes))
    flags = np.concatenate((query_tokens.flags, source_tokens.flags))
    is_aligned = aligned != indices
    next_hashes = hashes.take(indices + 1, mode="clip")
    # The trained weights depend on the order and the scale of these columns.
    columns = (
        np.concatenate((query_terms.is_content, source_terms.is_content)),
        np.concatenate((query_terms.surprisal_bits, source_terms.surprisal_bits)) / 10 - 1,
        is_aligned,
        is_aligned & (aligned[aligned] == indices),
        is_aligned & (hashes == hashes[aligned]),
        is_aligned & (hashes[indices - 1] == hashes[aligned - 1]),
        is_aligned & (next_hashes == next_hashes[aligned]),
        weight_bits / 6,
        np.sqrt(near_bits) / 3,
        np.sqrt(wide_bits) / 5,
        np.log2(run_lengths.clip(2, 32) / 2) / 2,
        is_run_start,
        is_run_end,
        diagonal_continuity,
        *(flags & _FLAG_FEATURES[:, None] > 0),
    )
    matrix = np.array(columns, np.float32).T
    return TokenFeatures(query_length, matrix, aligned, wide_bits, run_lengths, flags)
