"""Repeated words and numbered labels, which make unrelated tables of answers look alike."""

import math
import re
from collections import Counter
from itertools import pairwise

from plagls.detection.stock_wording.words import Word

_MIN_ANSWER_OCCURRENCES = 3  # in each of the two passages
_MAX_ANSWER_STEMS = 20  # two scales; more frequent stems are the vocabulary of a repeated text
_MIN_ANSWER_FRACTION = 0.4  # of a passage's words
_MAX_LABEL_OCCURRENCES = 2  # as a row and as a column
_CHANCE_RUN_BITS = 20.0  # log2 of the alignments between two tables of 1,000 cells
_LABEL = re.compile(r"(\D*)(\d{1,9})")
_LABEL_SYMBOL = "#"


def find_sequential_labels(text: str, words: list[Word]) -> set[int]:
    """Return the indices of numbers that count up, such as row numbers or "Q1", "Q2", "Q3"."""
    indices_by_label: dict[tuple[str, int], list[int]] = {}
    for index, word in enumerate(words):
        if word.has_digit and (label := _LABEL.fullmatch(text, word.start, word.end)):
            indices_by_label.setdefault((label[1], int(label[2])), []).append(index)
    label_indices: set[int] = set()
    for prefix, number in indices_by_label:
        triple = [indices_by_label.get((prefix, number + step), []) for step in range(3)]
        if all(0 < len(indices) <= _MAX_LABEL_OCCURRENCES for indices in triple) and (
            triple[0][0] < triple[1][0] < triple[2][0]
        ):
            label_indices.update(*triple)
    return label_indices


def find_stock_answers(words: list[Word], source_words: list[Word]) -> set[int]:
    """Return the indices of the few `words` that make up much of both passages, or none."""
    common_counts = Counter(w.stem for w in words) & Counter(w.stem for w in source_words)
    answers = {stem for stem, count in common_counts.items() if count >= _MIN_ANSWER_OCCURRENCES}
    indices = {index for index, word in enumerate(words) if word.stem in answers}
    if len(answers) > _MAX_ANSWER_STEMS or len(indices) < _MIN_ANSWER_FRACTION * len(words):
        return set()
    return indices


def find_repeated_words(words: list[Word]) -> set[int]:
    """Return the indices of the `words` whose stem has occurred before."""
    first_indices = {word.stem: index for index, word in reversed(list(enumerate(words)))}
    return set(range(len(words))).difference(first_indices.values())


def compute_sequence_bits(
    words: list[Word], runs: list[range], repeated_indices: set[int], label_indices: set[int]
) -> float:
    """Return the information in the order of the repeated words of `runs`, which are exact.

    The model is a first-order Markov chain, fitted to `words`. Unrelated tables have short runs by
    chance, whereas a long one, such as a copied data set, is evidence although its words are not.
    """
    symbols = [
        _LABEL_SYMBOL if index in label_indices else word.stem for index, word in enumerate(words)
    ]
    symbol_counts = Counter(symbols[:-1])
    pair_counts = Counter(pairwise(symbols))
    total_bits = 0.0
    for run in runs:
        run_bits = sum(
            math.log2(symbol_counts[symbols[i - 1]] / pair_counts[symbols[i - 1], symbols[i]])
            for i in run[1:]
            if i in repeated_indices and i not in label_indices
        )
        total_bits += max(0, run_bits - _CHANCE_RUN_BITS)
    return total_bits
