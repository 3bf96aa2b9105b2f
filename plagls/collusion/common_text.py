"""Text that three or more students share: common text (JPlag's base code), or a ring's passage.

Every sequence parameter has one element for each file, indexed by doc id.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, starmap
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import TokenSequence
from plagls.analysis.tokenizer import HashArray
from plagls.collusion.ngrams import OwnerCounts, find_shared_ngrams, hash_ngrams
from plagls.collusion.passage_context import (
    MIN_RING_WORDS,
    PerTokenMask,
    count_words,
    has_question_mark,
    is_most_of_file,
    is_opening,
    mark_unquoted,
)
from plagls.core.arrays import IndexArray, find_true_ranges
from plagls.core.spans import Span, merge_spans
from plagls.parsing.document import MaskedText

MIN_COMMON_RUN_WORDS = 8  # shorter runs recur by chance
MIN_LONG_RUN_WORDS = 40  # no independent writers share a run of this length
# The owners of one section of a large course, which may have its own prompt.
SECTION_OWNER_COUNT = 25
_MIN_SHARED_OWNER_COUNT = 3
_MIN_WIDESPREAD_OWNER_COUNT = 4
_WIDESPREAD_FRACTION = 1 / 3  # of the class
_MINORITY_FRACTION = 1 / 2
_MAJORITY_FRACTION = 2 / 3
_MAX_GAP_TOKENS = 12  # between the runs of one lightly edited passage


class CommonMasks(NamedTuple):
    """Each mask has shape (tokens,)."""

    is_common: PerTokenMask  # no evidence between students
    is_widespread: PerTokenMask  # common, and so frequent that it is no evidence against a reading


class CommonRange(NamedTuple):
    """A common passage, as a token range of one file that contains it."""

    doc_id: int
    start: int
    end: int
    containing_doc_ids: set[int]


def find_common_tokens(
    texts: Sequence[MaskedText], tokens: Sequence[TokenSequence], owner_ids: Sequence[int]
) -> list[CommonMasks]:
    """Mark the tokens that several owners share, except in the passages of a ring."""
    ngrams = [hash_ngrams(file_tokens.hashes, MIN_COMMON_RUN_WORDS) for file_tokens in tokens]
    table = OwnerCounts(ngrams, owner_ids)
    files = [
        _SharedText(text, file_tokens, table.get_counts(file_ngrams), table.owner_count)
        for text, file_tokens, file_ngrams in zip(texts, tokens, ngrams, strict=True)
    ]
    # An n-gram has one role in all files: it is a ring's if most of its owners' files say so.
    votes = OwnerCounts(
        [hashes[file.mark_ring_ngrams()] for hashes, file in zip(ngrams, files, strict=True)],
        owner_ids,
    )
    return [
        file.mark_common_tokens(2 * votes.get_counts(file_ngrams) > file.ngram_counts)
        for file, file_ngrams in zip(files, ngrams, strict=True)
    ]


class _SharedText:
    """The passages of one file that at least _MIN_SHARED_OWNER_COUNT owners have."""

    def __init__(
        self, text: MaskedText, tokens: TokenSequence, ngram_counts: IndexArray, class_size: int
    ) -> None:
        self._text = text
        self._tokens = tokens
        self._class_size = class_size
        self.ngram_counts = ngram_counts  # (n-grams,) the owner count of each

    def mark_ring_ngrams(self) -> NDArray[np.bool_]:
        counts = self._get_token_counts(self.ngram_counts)
        is_small = counts == _MIN_SHARED_OWNER_COUNT
        is_majority = (counts > _MIN_SHARED_OWNER_COUNT) & (
            counts >= _MAJORITY_FRACTION * self._class_size
        )
        is_shared = (counts >= _MIN_SHARED_OWNER_COUNT) & ~is_majority
        word_count = count_words(self._tokens, is_shared)
        if word_count >= MIN_LONG_RUN_WORDS and is_most_of_file(
            int(is_shared.sum()), int((~is_majority).sum())
        ):
            return is_shared[: len(self.ngram_counts)]
        max_count = min(_MINORITY_FRACTION * self._class_size, SECTION_OWNER_COUNT - 1)
        is_shared &= is_small | (counts <= max_count)
        is_ring = np.zeros_like(is_shared)
        for token_range in _find_passages(is_shared):
            mask = is_shared[token_range]
            if self._is_ring_passage(token_range, mask, counts[token_range][mask]):
                is_ring[token_range] = mask
        return is_ring[: len(self.ngram_counts)]

    def mark_common_tokens(self, is_ring_ngram: NDArray[np.bool_]) -> CommonMasks:
        counts = self._get_token_counts(np.where(is_ring_ngram, 0, self.ngram_counts))
        is_shared = counts >= _MIN_SHARED_OWNER_COUNT
        min_widespread_count = max(
            _MIN_WIDESPREAD_OWNER_COUNT,
            min(_WIDESPREAD_FRACTION * self._class_size, SECTION_OWNER_COUNT),
        )
        is_widespread = counts >= min_widespread_count
        is_common = is_widespread.copy()
        for token_range in _find_passages(is_shared):
            # A short phrase of few owners is not excluded: `evidence` gives it a low weight.
            mask = is_shared[token_range]
            if (counts[token_range][mask] - 1).sum() >= MIN_LONG_RUN_WORDS:
                is_common[token_range] = mask
        return CommonMasks(is_common, is_widespread)

    def _is_ring_passage(self, token_range: slice, mask: PerTokenMask, counts: IndexArray) -> bool:
        """The more owners a passage has, the longer it must be, up to MIN_RING_WORDS."""
        tokens = self._tokens[token_range]
        word_count = count_words(tokens, mask)
        if word_count >= MIN_RING_WORDS:
            return True
        if word_count < MIN_LONG_RUN_WORDS * (np.median(counts) - _MIN_SHARED_OWNER_COUNT + 1):
            return False
        return not (
            is_opening(token_range.start)
            or has_question_mark(self._text, tokens)
            or 2 * mark_unquoted(self._text, tokens).sum() < len(tokens)
        )

    def _get_token_counts(self, ngram_counts: IndexArray) -> IndexArray:
        """Return (tokens,): the maximum of `ngram_counts` over the n-grams that cover each."""
        counts = np.zeros(len(self._tokens), np.intp)
        for offset in range(MIN_COMMON_RUN_WORDS):
            window = counts[offset : offset + len(ngram_counts)]
            np.maximum(window, ngram_counts, out=window)
        return counts


def _find_passages(mask: PerTokenMask) -> Iterator[slice]:
    """Yield the runs of True in `mask`, merged across gaps of at most _MAX_GAP_TOKENS."""
    for start, end in merge_spans(starmap(Span, find_true_ranges(mask).tolist()), _MAX_GAP_TOKENS):
        yield slice(start, end)


def find_common_ranges(
    token_hashes: Sequence[HashArray], common_masks: Sequence[PerTokenMask]
) -> list[CommonRange]:
    """Return each common passage once, in its most frequent variant."""
    variants: dict[bytes, CommonRange] = {}
    for doc_id, (hashes, is_common) in enumerate(zip(token_hashes, common_masks, strict=True)):
        for start, end in find_true_ranges(is_common).tolist():
            variant = CommonRange(doc_id, start, end, set())
            variants.setdefault(hashes[start:end].tobytes(), variant).containing_doc_ids.add(doc_id)
    ranges: list[CommonRange] = []
    range_index_by_ngram: dict[int, int] = {}
    # Long passages come first, so that their fragments do not replace them.
    for variant in sorted(
        variants.values(),
        key=lambda v: (v.end - v.start < MIN_LONG_RUN_WORDS, -len(v.containing_doc_ids)),
    ):
        hashes = token_hashes[variant.doc_id][variant.start : variant.end]
        ngrams = hash_ngrams(hashes, MIN_COMMON_RUN_WORDS).tolist()
        overlaps = Counter(range_index_by_ngram[n] for n in ngrams if n in range_index_by_ngram)
        for range_index, ngram_count in overlaps.items():
            passage = ranges[range_index]
            overlap_tokens = ngram_count + MIN_COMMON_RUN_WORDS - 1
            if overlap_tokens >= min((passage.end - passage.start) / 2, MIN_LONG_RUN_WORDS):
                passage.containing_doc_ids.update(variant.containing_doc_ids)
        if 2 * overlaps.total() < len(ngrams):
            range_index_by_ngram = dict.fromkeys(ngrams, len(ranges)) | range_index_by_ngram
            ranges.append(variant)
    return ranges


def find_long_run_pairs(
    token_hashes: Sequence[HashArray], common_masks: Sequence[PerTokenMask]
) -> set[tuple[int, int]]:
    """Return the doc id pairs that share a long run that neither starts nor ends in common text."""
    ngrams = []
    for hashes, is_common in zip(token_hashes, common_masks, strict=True):
        file_ngrams = hash_ngrams(hashes, MIN_LONG_RUN_WORDS)
        has_common_end = is_common[: len(file_ngrams)] | is_common[MIN_LONG_RUN_WORDS - 1 :]
        ngrams.append(file_ngrams[~has_common_end])
    shared, owner_ids = find_shared_ngrams(ngrams, range(len(token_hashes)))
    boundaries = [0, *(np.flatnonzero(np.diff(shared)) + 1).tolist(), len(shared)]
    doc_ids = owner_ids.tolist()
    cliques = {tuple(doc_ids[start:end]) for start, end in pairwise(boundaries)}
    return {pair for clique in cliques for pair in combinations(clique, 2)}
