"""Finds the word boundaries of letter-spaced text, where PDFium puts a space after each letter."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

# Gaps are in line heights.
_MIN_TRACKING = 0.05
_MAX_TRACKING = 0.9
_MAX_KERNING = 0.04  # deviation from the tracking, for at least half of the gaps
_MIN_WORD_GAP_EXCESS = 0.12  # over the tracking; a space is about 0.22 wide
_MIN_RUN_GAPS = 5
_MIN_LETTER_RATIO = 0.7  # fewer letters indicate a formula or a row of a table


def iter_tracked_gaps(
    text: str, indices: NDArray[np.intp], gaps: NDArray[np.float32]
) -> Iterator[tuple[int, bool]]:
    """Yield the position in `gaps` of each letter-spaced gap, and whether it separates words.

    `gaps[n]` lies between the characters at `indices[n]` and `indices[n + 1]` of `text`.
    """
    is_wide = np.zeros(len(gaps) + 2, np.bool_)
    is_wide[1:-1] = gaps > _MIN_TRACKING
    runs = np.flatnonzero(is_wide[1:] != is_wide[:-1]).reshape(-1, 2)
    for start, end in runs[runs[:, 1] - runs[:, 0] >= _MIN_RUN_GAPS].tolist():
        letter_count = sum(text[index].isalpha() for index in indices[start : end + 1].tolist())
        if letter_count < (end + 1 - start) * _MIN_LETTER_RATIO:
            continue
        run_gaps = gaps[start:end].tolist()
        tracking = sorted(run_gaps)[len(run_gaps) * 2 // 5]
        uniform_count = sum(abs(gap - tracking) <= _MAX_KERNING for gap in run_gaps)
        narrow_count = sum(gap < tracking / 2 for gap in run_gaps)
        is_uniform = uniform_count * 2 >= len(run_gaps) and narrow_count * 7 <= len(run_gaps)
        if tracking < _MAX_TRACKING and is_uniform:
            for position, gap in enumerate(run_gaps, start):
                yield position, gap > tracking + _MIN_WORD_GAP_EXCESS
