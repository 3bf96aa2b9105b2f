"""The outlier rule of Zechner et al. (2009), section 4, as published."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import TokenSequence
from plagls.config import Sensitivity
from plagls.config.style_baseline import OutlierSettings
from plagls.core.arrays import find_true_ranges
from plagls.core.spans import Span
from plagls.core.style_evidence import OutlierEvidence
from plagls.detection.baselines.zechner_intrinsic.feature_spaces import (
    FeatureCounts,
    SentenceFeatureCounter,
)
from plagls.detection.style_report import StyleCurve, StyleReport, create_style_finding
from plagls.parsing.document import MaskedText

_EPSILONS: dict[Sensitivity, float] = {"low": 2.0, "normal": 1.5, "high": 1.0}
_ROUNDING_TOLERANCE = 1e-9  # floating-point error must not make equal similarities outliers


def _compute_window_means(
    matrix: FeatureCounts | NDArray[np.float64], size: int
) -> NDArray[np.float64]:
    """Return the mean of each row and `size // 2` rows on each side, clipped at both ends."""
    sums = np.concatenate((np.zeros((1, matrix.shape[1])), matrix.cumsum(0)))
    centers = np.arange(len(matrix))
    starts = (centers - size // 2).clip(0)
    ends = (centers + size // 2 + 1).clip(max=len(matrix))
    means: NDArray[np.float64] = (sums[ends] - sums[starts]) / (ends - starts)[:, None]
    return means


def _normalize_vectors(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    norms = np.linalg.norm(vectors, axis=-1, keepdims=True)
    normalized: NDArray[np.float64] = vectors / np.where(norms > 0, norms, 1)
    return normalized


def compute_similarities(spaces: Iterable[FeatureCounts], window: int) -> NDArray[np.float64]:
    """Return the cosine between each sentence's window and the document's mean vector."""
    vectors = _normalize_vectors(
        np.hstack([_normalize_vectors(_compute_window_means(counts, window)) for counts in spaces])
    )
    return np.asarray(vectors @ _normalize_vectors(vectors.mean(0)))


def smooth_values(values: NDArray[np.float64], smoothing: int) -> NDArray[np.float64]:
    return _compute_window_means(values[:, None], smoothing)[:, 0]


def find_outlier_ranges(
    values: NDArray[np.float64], epsilon: float
) -> tuple[float, list[tuple[int, int]]]:
    """Return the threshold, and the half-open ranges of sentences whose value is below it."""
    threshold = float(values.mean() - epsilon * values.std())
    return threshold, list(
        map(tuple, find_true_ranges(values < threshold - _ROUNDING_TOLERANCE).tolist())
    )


def split_sentences(text: str, tokens: TokenSequence) -> list[Span]:
    bounds = tokens.get_sentence_bounds().tolist()
    return [tokens.get_span(text, start, end) for start, end in pairwise(bounds)]


class OutlierRule:
    def __init__(self, settings: OutlierSettings) -> None:
        self._settings = settings
        self._counter = SentenceFeatureCounter(settings.spaces)

    def analyze_style(
        self, text: MaskedText, tokens: TokenSequence, sensitivity: Sensitivity
    ) -> StyleReport:
        epsilon = self._settings.epsilon
        sentences = split_sentences(text.masked, tokens)
        counts = self._counter.count_features(
            [sentence.get_text(text.masked) for sentence in sentences]
        )
        values = compute_similarities(counts.values(), self._settings.window)
        values = smooth_values(values, self._settings.smoothing)
        threshold, ranges = find_outlier_ranges(
            values, _EPSILONS[sensitivity] if epsilon is None else epsilon
        )
        mean_similarity = float(values.mean())
        findings = []
        for start, end in ranges:
            min_similarity = float(values[start:end].min())
            evidence = OutlierEvidence(min_similarity, mean_similarity, threshold)
            span = Span(sentences[start].start, sentences[end - 1].end)
            findings.append(create_style_finding(span, 1 - min_similarity, evidence))
        starts, ends = np.array(sentences, np.intp).T
        label = "similarity to the document's mean"
        curve = StyleCurve(starts, ends, values, threshold, label, is_flagged_below_threshold=True)
        return StyleReport(findings, curve=curve)
