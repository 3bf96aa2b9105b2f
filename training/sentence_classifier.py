"""Trains the sentence classifier: python -m training.sentence_classifier --data DIR

It trains on the drafts of half of the sources, and prints the fraction of tokens that each pair of
thresholds labels as borrowed in the other half. Run it again after training the token classifier.
"""

import argparse
import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from plagls.analysis.segmentation import analyze_text
from plagls.core.metadata import DocumentMetadata
from plagls.detection.lexical.alignment import extract_region_features, label_tokens
from plagls.detection.lexical.candidate_regions import find_regions
from plagls.detection.lexical.features import TokenFeatures
from plagls.detection.lexical.seeds import SeedFinder
from plagls.detection.lexical.sentence_classifier import (
    WEIGHTS_PATH,
    compute_sentence_logits,
    relabel_sentences,
)
from plagls.detection.lexical.sentence_features import SentenceFeatures, compute_sentence_features
from plagls.detection.lexical.thresholds import SEARCH_THRESHOLDS
from plagls.detection.lexical.token_classifier import classify_tokens
from plagls.index.doc_id_set import NO_DOC_IDS
from plagls.index.reader import IndexReader
from plagls.parsing.document import MaskedText, ParsedDocument
from training.sentence_examples import BORROWED, LabelledDraft, generate_drafts

_HIDDEN_UNITS = 8
_L2_PENALTY = 3.0
_MAX_ITERATIONS = 300
_THRESHOLDS = SEARCH_THRESHOLDS["normal"]
# (min_retained_sentence_logit, min_added_sentence_logit). The first pair ignores the network.
_THRESHOLD_GRID = (
    (-np.inf, np.inf),
    (0, 0),
    (-1.5, 2),
    (-1.5, 0),
    (-1.5, -1),
    (-1.5, -1.5),
    (-2, -2),
)


class Region(NamedTuple):
    token_range: slice
    features: TokenFeatures
    sentences: SentenceFeatures
    is_in_passage: NDArray[np.bool_]


class Example(NamedTuple):
    corpus: str
    token_labels: NDArray[np.str_]
    regions: list[Region]  # only those with a passage


def build_example(draft: LabelledDraft) -> Example:
    labels, fragments = zip(*draft.fragments, strict=True)
    text = "".join(fragments)
    tokens = analyze_text(text)
    fragment_ends = np.cumsum([len(fragment) for fragment in fragments])
    token_labels = np.array(labels)[fragment_ends.searchsorted(tokens.starts, "right")]
    source = ParsedDocument(MaskedText.from_plain_text(draft.source), DocumentMetadata())
    index = IndexReader.from_documents({"source.txt": source})
    seeds = SeedFinder(index, NO_DOC_IDS, _THRESHOLDS.min_seed_support).find_seeds(tokens)
    regions = []
    for start, end, *source_range in find_regions(seeds, tokens):
        excerpt = index.read_excerpt(*source_range)
        features, terms, source_terms = extract_region_features(text, tokens[start:end], excerpt)
        logits = classify_tokens(features).borrowed
        is_in_passage = label_tokens(features, terms, logits, _THRESHOLDS).is_in_passage
        if is_in_passage.any():
            sentences = compute_sentence_features(
                features, terms, source_terms, logits, is_in_passage
            )
            regions.append(Region(slice(start, end), features, sentences, is_in_passage))
    return Example(draft.corpus, token_labels, regions)


def fit_weights(examples: list[Example]) -> dict[str, NDArray[np.float64]]:
    """Minimize the cross-entropy with each sentence's borrowed fraction, by L-BFGS."""
    parts = []
    for example in examples:
        for region in example.regions:
            bounds = region.sentences.bounds
            is_borrowed = example.token_labels[region.token_range] == BORROWED
            counts = np.add.reduceat(is_borrowed, bounds[:-1], dtype=float)
            parts.append((region.sentences.matrix, counts, np.diff(bounds)))
    matrix, borrowed_counts, lengths = map(np.concatenate, zip(*parts, strict=True))
    targets = borrowed_counts / lengths
    sample_weights = lengths.clip(8, 25) / 16
    feature_count = matrix.shape[1]
    shapes = {
        "hidden": (feature_count, _HIDDEN_UNITS),
        "hidden_bias": (_HIDDEN_UNITS,),
        "output": (_HIDDEN_UNITS,),
        "linear": (feature_count,),
        "output_bias": (1,),
    }
    offsets = np.cumsum([np.prod(shape) for shape in shapes.values()])

    def unpack_weights(vector: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
        arrays = np.split(vector, offsets[:-1])
        return {name: a.reshape(shapes[name]) for name, a in zip(shapes, arrays, strict=True)}

    def compute_loss(vector: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        weights = unpack_weights(vector)
        logits = compute_sentence_logits(weights, matrix)
        hidden = np.tanh(matrix @ weights["hidden"] + weights["hidden_bias"])
        errors = sample_weights * (expit(logits) - targets)
        hidden_errors = errors[:, None] * weights["output"] * (1 - hidden**2)
        gradients = (
            (matrix.T @ hidden_errors).ravel(),
            hidden_errors.sum(0),
            errors @ hidden,
            errors @ matrix,
            [errors.sum()],
        )
        loss = sample_weights @ (np.logaddexp(0, logits) - targets * logits)
        penalty = _L2_PENALTY * vector @ vector / 2
        return loss + penalty, np.concatenate(gradients) + _L2_PENALTY * vector

    initial = np.random.default_rng(0).normal(0, 0.1, offsets[-1])
    options = {"maxiter": _MAX_ITERATIONS}
    result = minimize(compute_loss, initial, jac=True, method="L-BFGS-B", options=options)
    return unpack_weights(result.x)


def print_flagged_fractions(examples: list[Example]) -> None:
    fractions = defaultdict(list)
    for example in examples:
        is_flagged = np.zeros((len(_THRESHOLD_GRID), len(example.token_labels)), np.bool_)
        for row, (retained_logit, added_logit) in zip(is_flagged, _THRESHOLD_GRID, strict=True):
            thresholds = _THRESHOLDS._replace(
                min_retained_sentence_logit=retained_logit, min_added_sentence_logit=added_logit
            )
            for token_range, *arguments in example.regions:
                row[token_range] |= relabel_sentences(*arguments, thresholds)
        for label in np.unique(example.token_labels):
            of_label = is_flagged[:, example.token_labels == label]
            fractions[f"{label}: {example.corpus}"].append(of_label.mean(1))
    print(" " * 44, *(f"{retained:g},{added:g}".rjust(8) for retained, added in _THRESHOLD_GRID))
    for name, rows in sorted(fractions.items()):
        print(f"{name:44}", *(f"{value:8.3f}" for value in np.mean(rows, 0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()
    folds: tuple[list[Example], list[Example]] = ([], [])
    for draft in generate_drafts(args.data):
        fold = zlib.crc32(draft.source.encode()) % 2
        folds[fold].append(build_example(draft))
    np.savez(WEIGHTS_PATH, allow_pickle=False, **fit_weights(folds[0]))
    print_flagged_fractions(folds[1])


if __name__ == "__main__":
    main()
