"""Finds the differences that a decision used, by scoring its window again without each of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from plagls.core.style_evidence import StyleMarker
from plagls.detection.stylometry.measurements import find_markers
from plagls.detection.stylometry.model import StyleModel, WindowFeatures, compute_window_features
from plagls.detection.stylometry.ngram_counts import (
    KEY_KIND_MASK,
    SENTENCE_LENGTH,
    count_ngrams,
    list_ngrams,
)
from plagls.detection.stylometry.preprocessing import AuthoredText
from plagls.detection.stylometry.representation import compute_style_features
from plagls.detection.stylometry.windows import CandidateWindows

_COMPARISON_WINDOW_COUNT = 32


class AblationEffects(NamedTuple):
    """How far a window's log-odds fall without each input."""

    markers: tuple[float, ...]
    wording: float


def _select_comparison_windows(
    text: AuthoredText, windows: CandidateWindows, window_index: int
) -> CandidateWindows:
    """Return window `window_index`, then those nearest to it in size, preferring disjoint ones."""
    sizes = text.chunk_bounds[windows.ends] - text.chunk_bounds[windows.starts]
    start, end = windows.starts[window_index], windows.ends[window_index]
    is_overlapping = (windows.starts < end) & (windows.ends > start)
    order = np.lexsort((abs(sizes - sizes[window_index]), is_overlapping))
    return windows.select_subset(np.r_[window_index, order[:_COMPARISON_WINDOW_COUNT]])


def measure_effects(
    text: AuthoredText,
    windows: CandidateWindows,
    window_index: int,
    markers: Sequence[StyleMarker | None],
    model: StyleModel,
) -> AblationEffects:
    """Ablate each of `markers`, where None is sentence length, and then the shared wording.

    A marker's n-grams are those that start only at its tokens; they lose their weight in the style
    representation. The wording features are replaced by their medians over comparable windows.
    """
    background = model.background
    compared = _select_comparison_windows(text, windows, window_index)
    all_features = compute_window_features(text, compared, background, model.representation)
    features = WindowFeatures(*(part[:1] for part in all_features))
    log_odds = model.compute_log_odds(features)[0]

    window = compared.select_subset(np.arange(1))
    keys, token_indices = list_ngrams(text, background)
    indices = background.find_indices(keys)
    ngrams = count_ngrams(text, background)
    bounds = text.chunk_bounds.astype(np.float32)
    token_masks = dict(find_markers(text))
    marker_effects = []
    for marker in markers:
        if marker is None:
            is_marked = keys & KEY_KIND_MASK == SENTENCE_LENGTH
        else:
            is_marked = token_masks[marker][token_indices]
        is_unmarked_key = np.zeros(len(background.keys), np.bool_)
        is_unmarked_key[indices[~is_marked]] = True
        representation = model.representation.remove_keys(indices[~is_unmarked_key[indices]])
        style = compute_style_features(ngrams, background, representation, bounds, window)
        ablated_log_odds = model.compute_log_odds(features._replace(style=style))[0]
        marker_effects.append(float(log_odds - ablated_log_odds))

    typical_wording = np.median(all_features.wording[1:], 0, keepdims=True)
    wording_log_odds = model.compute_log_odds(features._replace(wording=typical_wording))[0]
    return AblationEffects(tuple(marker_effects), float(log_odds - wording_log_odds))
