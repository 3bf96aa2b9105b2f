"""Stop-word lists, and language detection from them. `training.stop_words` writes the lists."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from plagls.analysis.tokenizer import HashArray, HashedWordSet, hash_words
from plagls.core.arrays import IndexArray, find_equal_runs

STOP_WORDS_PATH = Path(__file__).with_name("stop_words.json")
UNKNOWN_LANGUAGE = ""
_MAX_SAMPLE_TOKENS = 4000
_MIN_STOP_WORD_FRACTION = 0.04  # of a text's tokens; prose has 0.2 to 0.5
# The weights of a range's stop words and of those of the two ranges on each side.
_CONTEXT_WEIGHTS = np.array([0.1, 0.25, 1, 0.25, 0.1], np.float32)
# For a range's language to replace the text's: its weighted stop words, against the text's.
_MIN_LOCAL_LEAD_WORDS = 4
_MIN_LOCAL_STOP_WORD_FRACTION = 0.2  # of a range's tokens, if the text's language is unknown
_MIN_LOCAL_LEAD_RATIO = 1.25


class _StopWordFile(msgspec.Struct):
    credit: str
    languages: dict[str, str]  # space-separated words, by ISO 639-1 code
    ambiguous: str  # stop words in some language that are common content words in English


class _StopWordMatrix(NamedTuple):
    languages: list[str]
    hashes: HashArray  # (stop words,) sorted
    membership: NDArray[np.float32]  # (stop words, languages), 0 or 1


@cache
def _load_stop_word_file() -> _StopWordFile:
    return msgspec.json.decode(STOP_WORDS_PATH.read_bytes(), type=_StopWordFile)


@cache
def get_stop_words(language: str) -> frozenset[str]:
    """Return the stop words of `language`, an ISO 639-1 code; none if it has no list."""
    return frozenset(_load_stop_word_file().languages.get(language, "").split())


@cache
def get_stop_set(language: str) -> HashedWordSet:
    return HashedWordSet(list(get_stop_words(language)))


def get_multilingual_stop_words() -> set[str]:
    """Return the stop words of all languages, so that indexing needs no language detection."""
    stop_word_file = _load_stop_word_file()
    words = set(" ".join(stop_word_file.languages.values()).split())
    return words - set(stop_word_file.ambiguous.split())


@cache
def get_multilingual_stop_set() -> HashedWordSet:
    return HashedWordSet(list(get_multilingual_stop_words()))


@cache
def _get_stop_word_matrix() -> _StopWordMatrix:
    languages = _load_stop_word_file().languages
    word_lists = [words.split() for words in languages.values()]
    hashes = hash_words([word for words in word_lists for word in words])
    unique_hashes, rows = np.unique(hashes, return_inverse=True)
    columns = np.repeat(np.arange(len(languages)), [len(words) for words in word_lists])
    membership = np.zeros((len(unique_hashes), len(languages)), np.float32)
    membership[rows, columns] = 1
    return _StopWordMatrix(list(languages), unique_hashes, membership)


def detect_language(hashes: HashArray) -> str:
    """Return the ISO 639-1 code whose stop words best cover `hashes`, or UNKNOWN_LANGUAGE."""
    languages, stop_hashes, membership = _get_stop_word_matrix()
    sample = np.sort(hashes[:: len(hashes) // _MAX_SAMPLE_TOKENS + 1])
    run_starts, counts = find_equal_runs(sample)
    rows = np.minimum(stop_hashes.searchsorted(sample[run_starts]), len(stop_hashes) - 1)
    is_stop_word = stop_hashes[rows] == sample[run_starts]
    rows, counts = rows[is_stop_word], counts[is_stop_word]
    # The square root favours many distinct stop words over one frequent one.
    best_column = int((np.sqrt(counts, dtype=np.float32) @ membership[rows]).argmax())
    fraction = counts @ membership[rows, best_column] / max(len(sample), 1)
    return languages[best_column] if fraction >= _MIN_STOP_WORD_FRACTION else UNKNOWN_LANGUAGE


def detect_range_languages(
    hashes: HashArray, starts: IndexArray, ends: IndexArray
) -> NDArray[np.str_]:
    """Return the language of each range of `hashes`, such as each sentence of a bilingual text.

    A range has the language of the whole text, unless it and its neighbours clearly have another.
    """
    languages, stop_hashes, membership = _get_stop_word_matrix()
    text_language = detect_language(hashes)
    rows = np.minimum(stop_hashes.searchsorted(hashes), len(stop_hashes) - 1)
    stop_indices = np.flatnonzero(stop_hashes[rows] == hashes)
    bounds = stop_indices.searchsorted(starts), stop_indices.searchsorted(ends)
    stop_rows = rows[stop_indices]
    padding = len(_CONTEXT_WEIGHTS) // 2
    counts = np.zeros((len(starts) + 2 * padding, len(languages)), np.float32)
    for column, is_member in enumerate(membership.T.astype(np.bool_)):
        member_indices = np.flatnonzero(is_member[stop_rows])
        start_counts, end_counts = map(member_indices.searchsorted, bounds)
        counts[padding:-padding, column] = end_counts - start_counts
    scores = np.sum(
        [weight * counts[i : i + len(starts)] for i, weight in enumerate(_CONTEXT_WEIGHTS)], axis=0
    )
    if text_language == UNKNOWN_LANGUAGE:  # a few words of any text are some language's stop words
        text_scores = _MIN_LOCAL_STOP_WORD_FRACTION * (ends - starts)
    else:
        text_scores = scores[:, languages.index(text_language)].astype(np.float64)
    is_local = scores.max(axis=1) >= _MIN_LOCAL_LEAD_RATIO * text_scores + _MIN_LOCAL_LEAD_WORDS
    return np.where(is_local, np.array(languages)[scores.argmax(axis=1)], text_language)
