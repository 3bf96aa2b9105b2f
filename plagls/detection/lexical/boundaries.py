"""Trims original text from the ends of a detected passage."""

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import PARAGRAPH_START, SENTENCE_START
from plagls.detection.lexical.features import TokenFeatures

MIN_PASSAGE_TOKENS = 8
_MIN_VERBATIM_FRACTION = 0.6  # of a passage in runs of MIN_PASSAGE_TOKENS, to count as a copy
_MAX_SOURCE_DISTANCE_TOKENS = 40  # more than a sentence
# Either of these makes a token's alignment reliable.
MIN_ANCHOR_SUPPORT_BITS = 20.0  # about three shared content words
MIN_ANCHOR_RUN_TOKENS = 4
MAX_CHANCE_TOKENS = 2  # that the adjacent sentences of query and source may share by chance


def trim_passage(
    features: TokenFeatures, is_confident: NDArray[np.bool_], start: int, end: int
) -> tuple[int, int]:
    """Return the trimmed bounds of the query tokens from `start` to `end`.

    `is_confident` marks the tokens whose logit would be enough for a passage.
    """
    # Weak similarity does not extend a passage into another paragraph.
    paragraph_starts = start + np.flatnonzero(features.flags[start:end] & PARAGRAPH_START)
    if paragraph_starts.size:
        is_supported = features.support_bits[start:end] >= MIN_ANCHOR_SUPPORT_BITS
        is_supported |= features.run_lengths[start:end] >= MIN_ANCHOR_RUN_TOKENS
        if (anchors := start + np.flatnonzero(is_confident[start:end] & is_supported)).size:
            start = int(paragraph_starts[paragraph_starts <= anchors[0]].max(initial=start))
            end = int(paragraph_starts[paragraph_starts > anchors[-1]].min(initial=end))
    return trim_chance_tokens(features, *_trim_unaligned_ends(features, start, end))


def trim_chance_tokens(features: TokenFeatures, start: int, end: int) -> tuple[int, int]:
    """Remove up to MAX_CHANCE_TOKENS of an adjacent sentence from each end of a token range."""
    sentence_starts = start + np.flatnonzero(features.flags[start : end + 1] & SENTENCE_START)
    if sentence_starts.size:
        if 0 < sentence_starts[0] - start <= MAX_CHANCE_TOKENS:
            start = int(sentence_starts[0])
        if end < features.query_length and 0 < end - sentence_starts[-1] <= MAX_CHANCE_TOKENS:
            end = int(sentence_starts[-1])
    return start, end


def _trim_unaligned_ends(features: TokenFeatures, start: int, end: int) -> tuple[int, int]:
    """Remove a few tokens next to a verbatim copy, such as a citation, that its source lacks."""
    verbatim = start + np.flatnonzero(features.run_lengths[start:end] >= MIN_PASSAGE_TOKENS)
    if len(verbatim) < _MIN_VERBATIM_FRACTION * (end - start):
        return start, end

    def is_unaligned(range_start: int, range_end: int, copy_edge: int) -> bool:
        if range_end - range_start >= MIN_PASSAGE_TOKENS:
            return False
        aligned = features.aligned_indices[range_start:range_end]
        in_source = aligned[aligned >= features.query_length]
        distances = np.abs(in_source - features.aligned_indices[copy_edge])
        return bool((distances > _MAX_SOURCE_DISTANCE_TOKENS).all())

    copy_start, copy_end = int(verbatim[0]), int(verbatim[-1]) + 1
    return (
        copy_start if is_unaligned(start, copy_start, copy_start) else start,
        copy_end if is_unaligned(copy_end, end, copy_end - 1) else end,
    )
