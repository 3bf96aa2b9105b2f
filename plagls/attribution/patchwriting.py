"""Finds sentences that keep a source's structure, with a few words changed."""

from collections.abc import Iterator
from difflib import SequenceMatcher

import numpy as np

from plagls.analysis.language_detection import get_multilingual_stop_set
from plagls.analysis.segmentation import UNSPACED
from plagls.attribution.match_context import NO_INDEX, MatchContext
from plagls.core.arrays import find_equal_runs
from plagls.core.findings import FindingCode

_MIN_KEPT_WORDS = 12
_MIN_KEPT_FRACTION = 0.7  # of the sentence, and of the part of the source that it follows
_MIN_KEPT_UNSPACED_FRACTION = 0.8  # two Chinese words often share a character
_MIN_KEPT_STOP_WORDS = 4  # with fewer, what is kept is names and terms, and not a structure
_MAX_SENTENCE_TOKENS = 200
_SOURCE_MARGIN_TOKENS = 10


def find_patchwriting(
    context: MatchContext, start_token: int, end_token: int
) -> Iterator[tuple[int, int, float]]:
    """Yield the token range of each such sentence, and the fraction of its words that it keeps."""
    if context.match.code is FindingCode.TRANSLATED:
        return
    starts, lengths = find_equal_runs(context.sentence_numbers[start_token:end_token])
    for start, length in zip((starts + start_token).tolist(), lengths.tolist(), strict=True):
        if _MIN_KEPT_WORDS <= length <= _MAX_SENTENCE_TOKENS and (
            fraction := _measure_kept_fraction(context, start, start + length)
        ):
            yield start, start + length, fraction


def _measure_kept_fraction(context: MatchContext, start: int, end: int) -> float:
    """Return 0 if the sentence is not patchwritten. Quoted words do not count as kept."""
    indices = np.arange(start, end)
    indices = indices[~context.is_parenthetical[indices]]
    run_indices = context.run_indices[indices]
    if not (is_in_run := run_indices != NO_INDEX).any():
        return 0
    longest_run = np.bincount(run_indices[is_in_run]).argmax()
    anchor = int(np.argmax(run_indices == longest_run))
    source_tokens = context.source_tokens
    source_anchor = source_tokens.find_range(
        context.map_token_to_source(int(indices[anchor]))
    ).start
    source_start = max(0, source_anchor - anchor - _SOURCE_MARGIN_TOKENS)
    source_end = source_anchor + len(indices) - anchor + _SOURCE_MARGIN_TOKENS
    hashes = context.tokens.hashes[indices]
    blocks = SequenceMatcher(
        a=hashes.tolist(), b=source_tokens.hashes[source_start:source_end].tolist(), autojunk=False
    ).get_matching_blocks()[:-1]
    is_kept = np.zeros(len(indices), np.bool_)
    for block in blocks:
        is_kept[block.a : block.a + block.size] = True
    is_kept &= context.quotation_indices[indices] == NO_INDEX
    if context.word_weights[indices[is_kept]].sum() < _MIN_KEPT_WORDS:
        return 0
    source_length = blocks[-1].b + blocks[-1].size - blocks[0].b
    fraction = int(is_kept.sum()) / len(indices)
    if 2 * np.count_nonzero(context.tokens.flags[indices] & UNSPACED) > len(indices):
        return fraction if fraction >= _MIN_KEPT_UNSPACED_FRACTION else 0
    has_structure = (
        get_multilingual_stop_set().contains(hashes[is_kept]).sum() >= _MIN_KEPT_STOP_WORDS
    )
    is_close = is_kept.sum() >= _MIN_KEPT_FRACTION * max(len(indices), source_length)
    return fraction if has_structure and is_close else 0
