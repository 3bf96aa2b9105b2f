"""Recall and false positives of translation detection, at each sensitivity.

python -m benchmarks.meaning_accuracy --data DIR --essays FILE [SUITE...]

FILE is the output of `benchmarks.meaning_essays`. Word matching is not run.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import mean
from typing import get_args

import numpy as np

from benchmarks.meaning_trials import (
    SPLITS,
    LabelledQuery,
    Split,
    Trial,
    create_translation_trial,
    generate_essay_trials,
    index_texts,
    read_distractors,
)
from plagls.analysis.segmentation import analyze_text
from plagls.config import Sensitivity, Settings
from plagls.core.findings import Match
from plagls.core.progress import ignore_progress
from plagls.detection.detector import Query
from plagls.detection.semantic.model import EmbeddingModel
from plagls.detection.semantic.subword_store import SubwordStore
from plagls.detection.semantic.translations import find_translations
from plagls.parsing.document import MaskedText

SENSITIVITIES: tuple[Sensitivity, ...] = get_args(Sensitivity)
_SMALL_CORPUS_REFERENCES = 3
_SAMPLED_LANGUAGES = slice(1)  # for the suites after the first


def generate_english_source_trials(data: Path, split: Split, _: Path) -> Iterator[Trial]:
    for language in split.languages:
        yield create_translation_trial(data, split, language, "eng")


def generate_english_draft_trials(data: Path, split: Split, _: Path) -> Iterator[Trial]:
    for language in split.languages[_SAMPLED_LANGUAGES]:
        yield create_translation_trial(data, split, "eng", language)


def generate_small_trials(data: Path, split: Split, _: Path) -> Iterator[Trial]:
    for language in split.languages[_SAMPLED_LANGUAGES]:
        references, queries = create_translation_trial(data, split, language, "eng")
        queries_per_source = len(queries) // len(references)
        for start in range(0, len(references), _SMALL_CORPUS_REFERENCES):
            end = start + _SMALL_CORPUS_REFERENCES
            selected = queries[start * queries_per_source : end * queries_per_source]
            yield Trial(references[start:end], selected)


def generate_large_trials(data: Path, split: Split, _: Path) -> Iterator[Trial]:
    languages = split.languages[_SAMPLED_LANGUAGES]
    trials = [create_translation_trial(data, split, language, "eng") for language in languages]
    queries = [query for trial in trials for query in trial.queries]
    yield Trial(trials[0].references + read_distractors(data, 1), queries)


SUITES: dict[str, Callable[[Path, Split, Path], Iterator[Trial]]] = {
    "english-sources": generate_english_source_trials,
    "english-drafts": generate_english_draft_trials,
    "three-references": generate_small_trials,
    "92-mb": generate_large_trials,
    "same-prompt": generate_essay_trials,
}


def compute_metrics(matches: list[Match], query: LabelledQuery) -> dict[str, float]:
    is_flagged = np.zeros(len(query.text), np.bool_)
    for match in matches:
        is_flagged[slice(*match.span)] = True
    if not query.true_span:
        return {f"{query.group}: with a finding": float(is_flagged.any())}
    inside = is_flagged[slice(*query.true_span)]
    outside_fraction = (is_flagged.sum() - inside.sum()) / (len(query.text) - len(inside))
    return {
        f"{query.group}: half flagged": float(inside.mean() >= 0.5),
        "other text flagged": float(outside_fraction),
    }


def run_trials(trials: Iterator[Trial], store: SubwordStore) -> dict[str, dict[str, list[float]]]:
    """Return one value for each query, by metric and sensitivity."""
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for references, queries in trials:
        store.update_subwords(index := index_texts(references), ignore_progress)
        scorer = store.get_scorer(index)
        assert scorer
        for labelled in queries:
            text = labelled.text
            query = Query(MaskedText.from_plain_text(text), analyze_text(text), index)
            for sensitivity in SENSITIVITIES:
                matches = find_translations(query, scorer, sensitivity)
                for metric, value in compute_metrics(matches, labelled).items():
                    table[metric][sensitivity].append(value)
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--essays", type=Path, required=True)
    parser.add_argument("--split", choices=SPLITS, default="held-out")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    args = parser.parse_args()
    store = SubwordStore(EmbeddingModel.from_settings(Settings()))
    for name in args.suites or SUITES:
        print(f"{name:40}{'drafts':>7}", *(f"{s:>7}" for s in SENSITIVITIES))
        trials = SUITES[name](args.data, SPLITS[args.split], args.essays)
        for metric, row in run_trials(trials, store).items():
            cells = (f"{100 * mean(values):7.1f}" for values in row.values())
            print(f"  {metric:38}{len(row['normal']):7}", *cells, flush=True)


if __name__ == "__main__":
    main()
