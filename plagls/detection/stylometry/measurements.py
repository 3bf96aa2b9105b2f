"""Differences between a flagged passage and its context that a reader can verify."""

import math
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.language_detection import get_stop_set
from plagls.analysis.segmentation import HAS_DIGIT, JOINED, SENTENCE_START
from plagls.analysis.tokenizer import HashedWordSet
from plagls.core.style_evidence import (
    MarkerRateDifference,
    SentenceLengthDifference,
    StyleDifference,
    StyleMarker,
    VocabularyOverlap,
)
from plagls.detection.stylometry import preprocessing
from plagls.detection.stylometry.ngram_counts import STEM, BackgroundModel, compute_keys
from plagls.detection.stylometry.preprocessing import APOSTROPHE, DASH, AuthoredText

_MIN_Z_SCORE = 2.0  # a smaller difference is too likely to be chance
_MAX_KEYWORD_COUNT = 3
_MIN_KEYWORD_OCCURRENCES = 3
_MIN_UNCOMMON_IDF_BITS = 1.5

_MARKER_WORDS = {
    StyleMarker.FIRST_PERSON_SINGULAR: "i me my myself",
    StyleMarker.FIRST_PERSON_PLURAL: "we us our ourselves",
    StyleMarker.SECOND_PERSON: "you your yourself",
    StyleMarker.THIRD_PERSON_SINGULAR: "he she him his her",
    StyleMarker.DEFINITE_ARTICLE: "the",
    StyleMarker.WHICH: "which",
    StyleMarker.PAST_COPULA: "was were",
    StyleMarker.CONNECTIVE: "however thus therefore moreover furthermore hence",
    StyleMarker.HEDGE: "may might could perhaps possibly probably seems",
}
_MARKER_PUNCTUATION = {
    StyleMarker.COMMA: preprocessing.COMMA,
    StyleMarker.SEMICOLON: preprocessing.SEMICOLON,
    StyleMarker.COLON: preprocessing.COLON,
    StyleMarker.BRACKET: preprocessing.OPENING_PARENTHESIS | preprocessing.SQUARE_BRACKET,
    StyleMarker.QUESTION: preprocessing.QUESTION,
    StyleMarker.EXCLAMATION: preprocessing.EXCLAMATION,
}


@cache
def _get_word_set(words: str) -> HashedWordSet:
    return HashedWordSet(words.split())


def find_markers(text: AuthoredText) -> Iterator[tuple[StyleMarker, NDArray[np.bool_]]]:
    """Yield each marker with a mask of the tokens that have it."""
    is_joined = text.flags & JOINED > 0
    for marker, words in _MARKER_WORDS.items():
        yield marker, _get_word_set(words).contains(text.hashes)
    for marker, bits in _MARKER_PUNCTUATION.items():
        yield marker, text.punctuation & bits > 0
    yield StyleMarker.DASH, (text.punctuation & DASH > 0) & ~np.roll(is_joined, -1)
    yield StyleMarker.NUMBER, text.flags & HAS_DIGIT > 0
    # After other words, 's is usually a possessive.
    hosts = _get_word_set("it that there here he she what who let")
    is_clitic = _get_word_set("t re ve ll d m").contains(text.hashes)
    is_clitic |= hosts.contains(np.roll(text.hashes, 1)) & _get_word_set("s").contains(text.hashes)
    follows_apostrophe = np.roll(text.punctuation, 1) & APOSTROPHE > 0
    yield StyleMarker.CONTRACTION, is_clitic & is_joined & follows_apostrophe


def measure_differences(
    text: AuthoredText, in_passage: NDArray[np.bool_]
) -> tuple[StyleDifference, ...]:
    """Return the significant differences between the tokens `in_passage` and the others."""
    is_word_start = text.flags & JOINED == 0
    passage_words = int(is_word_start[in_passage].sum()) or 1
    context_words = int(is_word_start[~in_passage].sum()) or 1
    scale = math.sqrt(1 / passage_words + 1 / context_words)
    differences: list[StyleDifference] = []
    for marker, has_marker in find_markers(text):
        passage_rate = float(has_marker[in_passage].sum() / passage_words)
        context_rate = float(has_marker[~in_passage].sum() / context_words)
        # The square root stabilizes the variance of a Poisson count.
        z_score = 2 * abs(math.sqrt(passage_rate) - math.sqrt(context_rate)) / scale
        differences.append(MarkerRateDifference(marker, passage_rate, context_rate, z_score))
    sentence_starts = np.flatnonzero(text.flags & SENTENCE_START)
    lengths = np.add.reduceat(is_word_start, sentence_starts, dtype=np.intp)
    passage_lengths = lengths[in_passage[sentence_starts]]
    context_lengths = lengths[~in_passage[sentence_starts]]
    if passage_lengths.size and context_lengths.size:
        scale = math.sqrt(1 / passage_lengths.size + 1 / context_lengths.size)
        passage_mean = float(passage_lengths.mean())
        context_mean = float(context_lengths.mean())
        z_score = abs(passage_mean - context_mean) / float((lengths.std() + 1) * scale)
        differences.append(SentenceLengthDifference(passage_mean, context_mean, z_score))
    return tuple(difference for difference in differences if difference.z_score >= _MIN_Z_SCORE)


def measure_vocabulary_overlap(
    text: AuthoredText,
    in_passage: NDArray[np.bool_],
    background: BackgroundModel,
    get_token_text: Callable[[int], str],
) -> VocabularyOverlap:
    """Compare the uncommon stems of the tokens `in_passage` with those of the others.

    `get_token_text` takes an index into the document's tokens.
    """
    idf = background.author_idf[background.find_indices(compute_keys(text.prefix_stems, STEM))]
    is_common = get_stop_set("en").contains(text.hashes) | (text.flags & HAS_DIGIT > 0)
    uncommon = np.flatnonzero(~is_common & (idf >= _MIN_UNCOMMON_IDF_BITS))
    _, first_indices, stem_ids = np.unique(
        text.prefix_stems[uncommon], return_index=True, return_inverse=True
    )
    first_occurrences = uncommon[first_indices]
    passage_counts = np.bincount(stem_ids[in_passage[uncommon]], minlength=len(first_indices))
    context_counts = np.bincount(stem_ids) - passage_counts

    def select_keywords(counts: NDArray[np.intp], other: NDArray[np.intp]) -> tuple[str, ...]:
        is_candidate = (counts >= _MIN_KEYWORD_OCCURRENCES) & (other == 0)
        weights = np.where(is_candidate, counts * idf[first_occurrences], 0)
        best = (-weights).argsort(kind="stable")[:_MAX_KEYWORD_COUNT]
        token_indices = text.token_indices[first_occurrences[best[weights[best] > 0]]]
        return tuple("".join(filter(str.isalnum, get_token_text(i))) for i in token_indices)

    return VocabularyOverlap(
        stem_count=int(np.count_nonzero(passage_counts)),
        shared_stem_count=int(np.count_nonzero(passage_counts * context_counts)),
        passage_only_keywords=select_keywords(passage_counts, context_counts),
        context_only_keywords=select_keywords(context_counts, passage_counts),
    )
