"""Semi-Markov decoding: a text has any number of disjoint windows by other authors."""

import math

import numpy as np
from numpy.typing import NDArray

from plagls.core.arrays import IndexArray, concatenate_ranges, find_equal_runs
from plagls.core.spans import Span, merge_spans
from plagls.detection.stylometry.windows import CandidateWindows

type FloatArray = NDArray[np.float64]

_MIN_LOG_ODDS = -12.0  # the floor of the curve; a less likely window is ignored
_MIN_COMPETING_LOG_ODDS = -7.0  # a less likely window is left out of the forward-backward passes
_MIN_PEAK_PROBABILITY_RATIO = 0.5  # of the chunks in a passage


def _run_forward_pass(
    starts: IndexArray, ends: IndexArray, log_odds: FloatArray, chunk_count: int
) -> FloatArray:
    """Return, for each prefix of the chunks, the log of the summed odds of its segmentations."""
    order = np.flatnonzero(log_odds > _MIN_COMPETING_LOG_ODDS)
    order = order[ends[order].argsort(kind="stable")]
    starts, ends, log_odds = starts[order], ends[order], log_odds[order]
    log_sums = np.zeros(chunk_count + 1)
    for first, count in np.transpose(find_equal_runs(ends)).tolist():
        terms = log_sums[starts[first : first + count]] + log_odds[first : first + count]
        log_sums[ends[first] :] = np.logaddexp.reduce(terms, initial=log_sums[-1])
    return log_sums


def compute_chunk_log_odds(
    windows: CandidateWindows, log_odds: FloatArray, chunk_count: int
) -> FloatArray:
    """Return each chunk's posterior log-odds of being in a window, by forward-backward."""
    is_plausible = log_odds > _MIN_LOG_ODDS
    starts, ends = windows.select_subset(is_plausible)
    log_odds = log_odds[is_plausible]
    forward = _run_forward_pass(starts, ends, log_odds, chunk_count)
    backward = _run_forward_pass(chunk_count - ends, chunk_count - starts, log_odds, chunk_count)
    backward = backward[::-1] - forward[-1]
    probabilities = np.exp(forward[starts] + log_odds + backward[ends])
    lengths = ends - starts
    covered = np.bincount(
        concatenate_ranges(starts, lengths), np.repeat(probabilities, lengths), chunk_count
    )
    log_uncovered = forward[:-1] + backward[1:]
    chunk_log_odds: FloatArray = np.log(covered + math.exp(_MIN_LOG_ODDS)) - log_uncovered
    return chunk_log_odds


def find_passages(log_odds: FloatArray, chunk_bounds: IndexArray, threshold: float) -> list[Span]:
    """Return a range of chunks around each peak of `log_odds` that reaches `threshold`.

    The highest peaks are taken first, until the passages would exceed half of the text.
    """
    probabilities = np.exp(-np.logaddexp(0, -log_odds))
    is_available = log_odds >= threshold
    remaining_tokens = chunk_bounds[-1] / 2
    passages: list[Span] = []
    for peak in np.argsort(-log_odds, kind="stable")[: np.count_nonzero(is_available)].tolist():
        if not is_available[peak]:
            continue
        min_probability = _MIN_PEAK_PROBABILITY_RATIO * probabilities[peak]
        start, end = peak, peak + 1
        while start > 0 and probabilities[start - 1] >= min_probability:
            start -= 1
        while end < len(log_odds) and probabilities[end] >= min_probability:
            end += 1
        remaining_tokens -= chunk_bounds[end] - chunk_bounds[start]
        if passages and remaining_tokens < 0:
            break
        passages.append(Span(start, end))
        is_available[start:end] = False
        probabilities[start:end] = 0
    return merge_spans(passages)
