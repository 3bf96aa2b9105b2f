"""The model that `python -m training.style` fits, and its file format."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from plagls.detection.stylometry.features import compute_layout_features, compute_wording_features
from plagls.detection.stylometry.ngram_counts import BackgroundModel, Float32Array, count_ngrams
from plagls.detection.stylometry.preprocessing import AuthoredText
from plagls.detection.stylometry.representation import StyleRepresentation, compute_style_features
from plagls.detection.stylometry.windows import CandidateWindows

MODEL_FILE = Path(__file__).with_name("model.npz")


class WindowFeatures(NamedTuple):
    """The classifier's inputs, in column order. Each array has shape (windows, features)."""

    layout: Float32Array
    wording: Float32Array
    style: Float32Array


def _apply_layer(inputs: Float32Array, weights: Float32Array, bias: Float32Array) -> Float32Array:
    outputs: Float32Array = inputs @ weights
    outputs += bias
    outputs.clip(0, np.inf, out=outputs)  # twice as fast as `np.maximum`
    return outputs


@dataclass(frozen=True, eq=False)
class WindowClassifier:
    """A multilayer perceptron from a window's features to the log-odds of another author."""

    hidden1_weights: Float32Array  # (features, hidden1 units)
    hidden1_bias: Float32Array
    hidden2_weights: Float32Array  # (hidden1 units, hidden2 units)
    hidden2_bias: Float32Array
    output_weights: Float32Array  # (hidden2 units,)
    output_bias: Float32Array

    def compute_activations(
        self, features: Float32Array
    ) -> tuple[Float32Array, Float32Array, Float32Array]:
        """Return the outputs of both hidden layers, and the log-odds."""
        hidden1 = _apply_layer(features, self.hidden1_weights, self.hidden1_bias)
        hidden2 = _apply_layer(hidden1, self.hidden2_weights, self.hidden2_bias)
        return hidden1, hidden2, hidden2 @ self.output_weights + self.output_bias


@dataclass(frozen=True, eq=False)
class StyleModel:
    background: BackgroundModel
    representation: StyleRepresentation
    classifier: WindowClassifier

    def compute_log_odds(self, features: WindowFeatures) -> Float32Array:
        return self.classifier.compute_activations(np.hstack(features))[-1]


def compute_window_features(
    text: AuthoredText,
    windows: CandidateWindows,
    background: BackgroundModel,
    representation: StyleRepresentation,
) -> WindowFeatures:
    ngrams = count_ngrams(text, background)
    bounds = text.chunk_bounds.astype(np.float32)
    return WindowFeatures(
        compute_layout_features(text.is_paragraph_bound, bounds, windows),
        compute_wording_features(ngrams, background, bounds, windows),
        compute_style_features(ngrams, background, representation, bounds, windows),
    )


def save_model(model: StyleModel, path: Path) -> None:
    """Write each array under its field's name, which is unique among the model's parts."""
    arrays = {
        field.name: getattr(part, field.name)
        for part in (model.background, model.representation, model.classifier)
        for field in fields(part)
    }
    np.savez_compressed(path, allow_pickle=False, **arrays)


@cache
def load_model(path: Path = MODEL_FILE) -> StyleModel:
    with np.load(path) as arrays:
        return StyleModel(
            BackgroundModel(*(arrays[field.name] for field in fields(BackgroundModel))),
            StyleRepresentation(*(arrays[field.name] for field in fields(StyleRepresentation))),
            WindowClassifier(*(arrays[field.name] for field in fields(WindowClassifier))),
        )
