"""Two small networks: the gate, which scores an anchor, and the sentence classifier.

The classifier sums its words' states over each sentence, then mixes in the neighbouring sentences.
`training.paraphrase` trains both through these forward passes, with torch tensors.
"""

import math
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.detection.lexical.token_classifier import compute_range_means
from plagls.detection.paraphrase.features import RegionFeatures
from plagls.detection.paraphrase.similarity import FloatArray

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")
CONTEXT_LAYER_COUNT = 2
CONTEXT_RANGE_COUNT = 6
_NEARBY_SENTENCES = 4
_TYPICAL_WORD_COUNT = 10  # of a sentence, without stop words


class NetworkInput(NamedTuple):
    """The half-open ranges may be empty."""

    words: Any  # (words, features)
    sentences: Any  # (sentences, features)
    word_starts: Any  # (sentences, 1) into `words`
    word_ends: Any
    context_starts: Any  # (sentences, CONTEXT_RANGE_COUNT) into `sentences`
    context_ends: Any


def create_network_input(features: RegionFeatures) -> NetworkInput:
    count = len(features.sentences)
    indices = np.arange(count)
    paragraphs = features.paragraph_numbers
    ranges = np.array(
        (
            (indices - 1, indices),
            (indices + 1, indices + 2),
            (indices - _NEARBY_SENTENCES, indices),
            (indices + 1, indices + 1 + _NEARBY_SENTENCES),
            (paragraphs.searchsorted(paragraphs), indices),
            (indices + 1, paragraphs.searchsorted(paragraphs, "right")),
        )
    ).clip(0, count)
    word_ends = features.word_counts.cumsum()[:, None]
    return NetworkInput(
        features.words,
        features.sentences,
        word_ends - features.word_counts[:, None],
        word_ends,
        ranges[:, 0].T,
        ranges[:, 1].T,
    )


def compute_gate_logits(weights: Mapping[str, Any], features: Any) -> Any:
    hidden = (features @ weights["gate_input"] + weights["gate_bias"]).clip(0, math.inf)
    return hidden @ weights["gate_output"] + weights["gate_output_bias"]


def compute_sentence_logits(
    weights: Mapping[str, Any], inputs: NetworkInput, pool_means: Callable[..., Any]
) -> Any:
    words = (inputs.words @ weights["word_input"] + weights["word_input_bias"]).clip(0, math.inf)
    words = (words @ weights["word_hidden"] + weights["word_hidden_bias"]).clip(0, math.inf)
    means = pool_means(words, inputs.word_starts, inputs.word_ends)
    sums = means * (inputs.word_ends - inputs.word_starts) / _TYPICAL_WORD_COUNT
    state = means @ weights["word_means"] + sums @ weights["word_sums"]
    state = (state + inputs.sentences @ weights["input"] + weights["input_bias"]).clip(0, math.inf)
    for layer in range(CONTEXT_LAYER_COUNT):
        values = state @ weights[f"value{layer}"]
        context = pool_means(values, inputs.context_starts, inputs.context_ends)
        hidden = state @ weights[f"state{layer}"] + context @ weights[f"context{layer}"]
        state = (
            state
            + (hidden + weights[f"bias{layer}"]).clip(0, math.inf) @ weights[f"residual{layer}"]
        )
    return state @ weights["output"] + weights["output_bias"]


@cache
def load_weights() -> dict[str, NDArray[np.float32]]:
    with np.load(WEIGHTS_PATH) as archive:
        return {name: archive[name].astype(np.float32) for name in archive.files}


def classify_sentences(features: RegionFeatures) -> FloatArray:
    """Return (sentences,): the log odds that each one follows the source."""
    inputs = create_network_input(features)
    logits = compute_sentence_logits(load_weights(), inputs, compute_range_means)
    return np.asarray(logits, np.float32)
