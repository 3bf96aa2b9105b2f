"""Formulaic wording: consent and statistics statements, declarations, signposts and cliches.

lexicon/LANGUAGE.txt lists formulas by genre, one a line under `[genre]`, with `a/b` for
alternative words. A formula is not matched literally. It contributes its stems to the genre's
vocabulary and its nearby content words to the collocations, so that variants match too. The
vocabulary of `[shared]` belongs to every genre.
"""

from collections import defaultdict
from functools import cache
from itertools import pairwise, product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from plagls.analysis.segmentation import analyze_text
from plagls.detection.stock_wording.words import Word, split_sentences, split_words

_FORMULA_DIRECTORY = Path(__file__).with_name("lexicon")
_SHARED_GENRE = "[shared]"
_MIN_VOCABULARY_FRACTION = 0.6  # of a sentence's shared content words, in one genre's vocabulary
_MIN_COLLOCATIONS = 2  # in a formulaic sentence
_MIN_PHRASE_COLLOCATIONS = 3  # consecutive, for a formula inside any other sentence
# The vocabulary fraction plus the fraction of adjacent content words that are collocations.
# On the tuning examples it leaves no boilerplate, and takes none of 700 copied MICUSP sentences.
_MIN_FORMULA_SCORE = 1.15
# Significance levels, scale points and the like. Any other number is a specific.
_CONVENTIONAL_NUMBERS = frozenset(
    "0 1 2 3 4 5 7 10 12 18 37 80 95 001 01 05 1964 1975 2008 2013".split()  # noqa: SIM905
)

type _Stem = int | str


class _FormulaLexicon(NamedTuple):
    vocabularies: list[set[_Stem]]  # one for each genre
    collocations: set[frozenset[_Stem]]  # unordered, so that a passive matches an active


@cache
def _load_formula_lexicon(language: str) -> _FormulaLexicon:
    path = _FORMULA_DIRECTORY / f"{language}.txt"
    if not path.is_file():
        return _FormulaLexicon([], set())
    text = path.read_text(encoding="utf-8")
    # A punctuation mark stops word segmentation, which would otherwise join the alternatives.
    separated_text = text.replace("/", ",")
    slots_by_line: dict[int, list[set[_Stem]]] = defaultdict(list)
    previous_end = line_index = 0
    for word in split_words(separated_text, analyze_text(separated_text), language):
        gap = text[previous_end : word.start]
        previous_end = word.end
        line_index += gap.count("\n")
        slots = slots_by_line[line_index]
        if gap != "/":
            slots.append(set())
        if word.is_content and not word.has_digit:
            slots[-1].add(word.stem)
    vocabularies: dict[str, set[_Stem]] = defaultdict(set)
    collocations: set[frozenset[_Stem]] = set()
    genre = ""
    for line_index, line in enumerate(text.split("\n")):
        if line.startswith("["):
            genre = line
        elif not line.startswith("#") and (slots := list(filter(None, slots_by_line[line_index]))):
            vocabularies[genre].update(*slots)
            for first, second in (*pairwise(slots), *zip(slots, slots[2:], strict=False)):
                collocations.update(map(frozenset, product(first, second)))
    shared_vocabulary = vocabularies.pop(_SHARED_GENRE, set())
    return _FormulaLexicon([v | shared_vocabulary for v in vocabularies.values()], collocations)


def find_formulaic_words(
    text: str, words: list[Word], is_shared: list[bool], language: str
) -> set[int]:
    """Return the indices of the `words` that a formula predicts.

    Only words for which `is_shared` holds are considered, so padding changes nothing.
    """
    lexicon = _load_formula_lexicon(language)
    if not lexicon.vocabularies:
        return set()
    candidate_indices: set[int] = set()
    vocabulary_indices: set[int] = set()  # formulaic only if another sentence is
    has_formulaic_sentence = False
    for sentence in split_sentences(words):
        content_indices = [
            i for i in sentence if is_shared[i] and words[i].is_content and not words[i].has_digit
        ]
        if not (stems := [words[index].stem for index in content_indices]):
            continue
        is_collocation = [frozenset(pair) in lexicon.collocations for pair in pairwise(stems)]
        vocabulary = max(lexicon.vocabularies, key=lambda v: len(v.intersection(stems)))
        specific_indices = {i for i in content_indices if words[i].stem not in vocabulary}
        vocabulary_fraction = 1 - len(specific_indices) / len(stems)
        if vocabulary_fraction >= _MIN_VOCABULARY_FRACTION:
            vocabulary_indices.update(set(sentence) - specific_indices)
            has_formulaic_sentence |= (
                sum(is_collocation) >= _MIN_COLLOCATIONS
                and vocabulary_fraction + fmean(is_collocation) >= _MIN_FORMULA_SCORE
            )
        for start in range(len(is_collocation) - _MIN_PHRASE_COLLOCATIONS + 1):
            end = start + _MIN_PHRASE_COLLOCATIONS
            if all(is_collocation[start:end]):
                candidate_indices.update(range(content_indices[start], content_indices[end] + 1))
    if has_formulaic_sentence:
        candidate_indices |= vocabulary_indices
    return {
        index
        for index in candidate_indices
        if not words[index].has_digit
        or text[words[index].start : words[index].end] in _CONVENTIONAL_NUMBERS
    }
