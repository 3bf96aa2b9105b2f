"""Train the stylometry model: python -m training.style --data DIR [--held-out DIR]

Authors are split into three folds. A fold's features use a background model and representation
fitted without it, as for a user's text. One classifier is fitted without each fold, and their mean
is saved. With --held-out, each fold's model is saved too, for benchmarks.style.
"""

import argparse
from pathlib import Path

from plagls.detection.stylometry.model import MODEL_FILE, StyleModel, save_model
from training.style_background import AuthoredSample, fit_background
from training.style_classifier import average_classifiers, fit_classifier
from training.style_examples import (
    KeyTables,
    build_datasets,
    extract_samples,
    generate_examples,
    load_single_author_texts,
)
from training.style_representation import fit_representation
from training.style_splices import FOLD_COUNT


def fit_tables(samples: list[AuthoredSample]) -> KeyTables:
    background = fit_background(samples)
    return background, fit_representation(samples, background)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--held-out", type=Path, metavar="DIR")
    args = parser.parse_args()
    samples = list(extract_samples(load_single_author_texts(args.data)))
    tables = [fit_tables([s for s in samples if s[0].fold != fold]) for fold in range(FOLD_COUNT)]
    examples = [
        pair for dataset in build_datasets(args.data) for pair in generate_examples(dataset, tables)
    ]
    classifiers = [
        fit_classifier(
            [example for example_fold, example in examples if example_fold != fold], fold
        )
        for fold in range(FOLD_COUNT)
    ]
    save_model(StyleModel(*fit_tables(samples), average_classifiers(classifiers)), MODEL_FILE)
    if args.held_out:
        args.held_out.mkdir(parents=True, exist_ok=True)
        for fold in range(FOLD_COUNT):
            save_model(StyleModel(*tables[fold], classifiers[fold]), args.held_out / f"{fold}.npz")
    print(f"Trained on {len(examples):,} examples, and wrote {MODEL_FILE.name}.")


if __name__ == "__main__":
    main()
