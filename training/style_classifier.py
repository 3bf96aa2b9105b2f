"""Fits the window classifier, with a softmax over competing windows and a null hypothesis."""

from dataclasses import astuple, replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from plagls.detection.stylometry.model import WindowClassifier

HIDDEN_UNITS = 48, 24
EPOCH_COUNT = 10
BATCH_SIZE = 64
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.4


class WindowExample(NamedTuple):
    """A sample of the windows that overlap one inserted passage, or that overlap none."""

    features: np.ndarray  # (windows, features)
    priors: np.ndarray  # (windows,) prior log-odds, corrected for the sampling probability
    is_positive: np.ndarray  # (windows,) whether it approximately matches an inserted passage
    weight: float


def _compute_gradients(
    classifier: WindowClassifier, batch: list[WindowExample], features: np.ndarray
) -> list[np.ndarray]:
    sizes = [len(example.is_positive) for example in batch]
    starts = np.cumsum([0, *sizes[:-1]])
    hidden1, hidden2, scores = classifier.compute_activations(features)
    odds = np.exp((scores + np.concatenate([example.priors for example in batch])).clip(-40, 40))
    positive_odds = np.where(np.concatenate([example.is_positive for example in batch]), odds, 0)
    gradient = odds / np.repeat(1 + np.add.reduceat(odds, starts), sizes)
    gradient -= positive_odds / np.repeat(np.add.reduceat(positive_odds, starts) + 1e-30, sizes)
    gradient = (
        gradient * np.repeat([example.weight / len(batch) for example in batch], sizes)
    ).astype(np.float32)
    # Nearly all windows have negligible odds, and so a negligible gradient.
    active = np.flatnonzero(abs(gradient) > 1e-5)
    features, hidden1, hidden2, gradient = (
        features[active],
        hidden1[active],
        hidden2[active],
        gradient[active],
    )
    hidden2_gradient = np.where(hidden2 > 0, gradient[:, None] * classifier.output_weights, 0)
    hidden1_gradient = np.where(hidden1 > 0, hidden2_gradient @ classifier.hidden2_weights.T, 0)
    return [
        features.T @ hidden1_gradient,
        hidden1_gradient.sum(0),
        hidden1.T @ hidden2_gradient,
        hidden2_gradient.sum(0),
        gradient @ hidden2,
        gradient.sum(),
    ]


def fit_classifier(examples: list[WindowExample], seed: int) -> WindowClassifier:
    """Run AdamW on standardized features. The returned classifier takes raw features."""
    rng = np.random.default_rng(seed)
    sample = np.vstack([example.features for example in examples[::10]], dtype=np.float32)
    mean, scale = sample.mean(0), sample.std(0) + 1e-3
    shapes = (
        (len(mean), HIDDEN_UNITS[0]),
        HIDDEN_UNITS[:1],
        HIDDEN_UNITS,
        HIDDEN_UNITS[1:],
        HIDDEN_UNITS[1:],
        (1,),
    )
    parameters = [
        (rng.normal(size=shape) * (0.1 if index % 2 else shape[0] ** -0.5)).astype(np.float32)
        for index, shape in enumerate(shapes)
    ]
    classifier = WindowClassifier(*parameters)
    moments = [(np.zeros_like(parameter), np.zeros_like(parameter)) for parameter in parameters]
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(EPOCH_COUNT)])
    batches = np.array_split(order, len(order) // BATCH_SIZE)
    for step, example_indices in enumerate(batches, 1):
        batch = [examples[index] for index in example_indices]
        features = np.vstack([example.features for example in batch], dtype=np.float32)
        features -= mean
        features /= scale
        learning_rate = LEARNING_RATE * min(step / 50, 1 - (step - 1) / len(batches))
        for parameter, (first_moment, second_moment), gradient in zip(
            parameters, moments, _compute_gradients(classifier, batch, features), strict=True
        ):
            first_moment += 0.1 * (gradient - first_moment)
            second_moment += 0.01 * (gradient * gradient - second_moment)
            update = first_moment / (np.sqrt(second_moment / (1 - 0.99**step)) + 1e-8)
            if parameter.ndim > 1:
                update += WEIGHT_DECAY * parameter
            parameter -= learning_rate * update
    hidden1_weights = classifier.hidden1_weights / scale[:, None]
    return replace(
        classifier,
        hidden1_weights=hidden1_weights,
        hidden1_bias=classifier.hidden1_bias - mean @ hidden1_weights,
    )


def average_classifiers(classifiers: list[WindowClassifier]) -> WindowClassifier:
    """Return one classifier whose log-odds are the mean of those of `classifiers`."""
    hidden1_weights, hidden1_bias, hidden2_weights, hidden2_bias, output_weights, output_bias = zip(
        *map(astuple, classifiers), strict=True
    )
    return WindowClassifier(
        np.hstack(hidden1_weights),
        np.hstack(hidden1_bias),
        block_diag(*hidden2_weights),
        np.hstack(hidden2_bias),
        np.hstack(output_weights) / len(classifiers),
        np.mean(output_bias, 0),
    )
