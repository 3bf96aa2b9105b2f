"""Finds the sentences of a source that a reworded passage is most similar to."""

import numpy as np

from plagls.analysis.segmentation import TokenSequence
from plagls.core.arrays import concatenate_ranges

_WINDOW_LENGTH_RATIO = 1.5  # source tokens per passage token; a rewording is often the shorter
_MAX_STEM_OCCURRENCES = 32  # a more frequent stem does not locate anything


class SourceWindowFinder:
    """Sorts the source's stems once, so that a query costs in proportion to its passage."""

    def __init__(self, source_tokens: TokenSequence) -> None:
        self._order = source_tokens.prefix_stems.argsort(kind="stable")
        self._sorted_stems = source_tokens.prefix_stems[self._order]
        self._sentence_bounds = source_tokens.get_sentence_bounds()

    def find_window(self, passage: TokenSequence, expected_range: slice) -> tuple[int, int] | None:
        """Return a half-open range of source tokens, or None if `passage` shares no stem.

        Only `expected_range` of the source is searched, if it has room for the passage and shares
        a stem with it.
        """
        stems = np.unique(passage.prefix_stems)
        starts = self._sorted_stems.searchsorted(stems)
        counts = self._sorted_stems.searchsorted(stems, "right") - starts
        is_usable = (counts > 0) & (counts <= _MAX_STEM_OCCURRENCES)
        if not is_usable.any():
            return None
        starts, counts = starts[is_usable], counts[is_usable]
        indices = self._order[concatenate_ranges(starts, counts)]
        order = indices.argsort()
        indices, weights = indices[order], (1 / counts).repeat(counts)[order]
        is_expected = (expected_range.start <= indices) & (indices < expected_range.stop)
        if is_expected.any() and 2 * (expected_range.stop - expected_range.start) >= len(passage):
            indices, weights = indices[is_expected], weights[is_expected]
        window_ends = indices.searchsorted(indices + _WINDOW_LENGTH_RATIO * len(passage))
        prefix_sums = np.append(0, weights.cumsum())
        best = int((prefix_sums[window_ends] - prefix_sums[:-1]).argmax())
        indices, weights = indices[best : window_ends[best]], weights[best : window_ends[best]]
        # The window's ends may be frequent words of the neighbouring sentences.
        first, last = indices[weights >= weights.max() / 2][[0, -1]].tolist()
        bounds = self._sentence_bounds
        sentence_start = int(bounds[bounds.searchsorted(first, "right") - 1])
        sentence_end = int(bounds[bounds.searchsorted(last, "right")])
        return max(sentence_start, first - len(passage)), min(sentence_end, last + len(passage))
