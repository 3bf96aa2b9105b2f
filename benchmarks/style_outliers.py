"""Zechner's parameter study: python -m benchmarks.style_outliers --data DIR"""

import argparse
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import fmean

from benchmarks.style_corpora import compute_pan_score, load_labeled_corpora
from plagls.analysis.segmentation import analyze_text
from plagls.config.style_baseline import FEATURE_SPACES, OutlierSettings
from plagls.core.spans import Span
from plagls.detection.baselines.zechner_intrinsic.feature_spaces import SentenceFeatureCounter
from plagls.detection.baselines.zechner_intrinsic.outlier_rule import (
    compute_similarities,
    find_outlier_ranges,
    smooth_values,
    split_sentences,
)
from plagls.evaluation.tables import format_table
from training.style_splices import LabeledText

COMBINATIONS = {space: (space,) for space in FEATURE_SPACES} | {
    "the paper's three": OutlierSettings().spaces,
    "all five": FEATURE_SPACES,
}
GRID = {
    "window": (0, 4, 8, 16, 32, 64),
    "smoothing": (0, 4, 12, 24, 48),
    "epsilon": (1.0, 1.5, 2.0, 3.0),
}


def run_grid_search(texts: list[LabeledText]) -> dict[tuple, float]:
    """Return the F1 of each combination of spaces, window, smoothing and epsilon."""
    detections = defaultdict(list)
    counter = SentenceFeatureCounter(FEATURE_SPACES)
    for text in texts:
        sentences = split_sentences(text.text, analyze_text(text.text))
        counts = counter.count_features([sentence.get_text(text.text) for sentence in sentences])
        for (name, spaces), window in product(COMBINATIONS.items(), GRID["window"]):
            unsmoothed = compute_similarities([counts[space] for space in spaces], window)
            for smoothing in GRID["smoothing"]:
                values = smooth_values(unsmoothed, smoothing)
                for epsilon in GRID["epsilon"]:
                    _, ranges = find_outlier_ranges(values, epsilon)
                    spans = [
                        Span(sentences[start].start, sentences[end - 1].end)
                        for start, end in ranges
                    ]
                    detections[name, window, smoothing, epsilon].append(spans)
    return {
        parameters: compute_pan_score(texts, spans).f1 for parameters, spans in detections.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    results = {
        name: run_grid_search(texts)
        for name, texts in load_labeled_corpora(parser.parse_args().data).items()
    }
    rows = [["best F1 (window, smoothing, epsilon)", *results]]
    for name in COMBINATIONS:
        best = [
            max(
                (score, parameters[1:]) for parameters, score in f1.items() if parameters[0] == name
            )
            for f1 in results.values()
        ]
        rows.append([name, *(f"{f1:.3f} {parameters}" for f1, parameters in best)])
    print(format_table(rows, 1))

    def compute_mean_f1(parameters: tuple) -> float:
        return fmean(f1[parameters] for f1 in results.values())

    best_parameters = max(
        (parameters for parameters in results["papers"] if parameters[0] == "the paper's three"),
        key=compute_mean_f1,
    )
    rows = [[f"F1 around {best_parameters}", *results]]
    for index, (parameter, values) in enumerate(GRID.items(), 1):
        for value in values:
            parameters = (*best_parameters[:index], value, *best_parameters[index + 1 :])
            rows.append(
                [f"{parameter} {value}", *(f"{f1[parameters]:.3f}" for f1 in results.values())]
            )
    print(format_table(rows, 1))


if __name__ == "__main__":
    main()
