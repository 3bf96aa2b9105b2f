"""Selects the sentences of a text to compare, and normalises them for the model."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.language_detection import detect_range_languages
from plagls.analysis.segmentation import (
    HAS_DIGIT,
    OBFUSCATED,
    PARAGRAPH_START,
    UNSPACED,
    TokenSequence,
    analyze_text,
)
from plagls.analysis.terms import get_lexicon
from plagls.core.spans import Span

_WORDS_PER_UNSPACED_TOKEN = 0.6  # a Chinese character or a Thai syllable is about half a word
MIN_SENTENCE_WORDS = 4  # shorter sentences have too little content to discriminate
_MAX_SENTENCE_WORDS = 70  # longer ones, usually unpunctuated, are split into equal fragments
_MAX_SENTENCE_CHARS = 2000  # only data such as base64 exceeds this within the word limit
_MAX_NUMBER_RATIO = 0.4  # of a sentence's words; all rows of numbers have similar embeddings
_CONTEXT_SENTENCES = 5  # on each side of a paragraph
_IGNORED_PATTERN = re.compile(r"[\u00ad\u200b\u2060\ufeff\ud800-\udfff]|(?<=\w)-\r?\n(?=[a-z])")


@dataclass(frozen=True, slots=True)
class ComparableSentences:
    """Each array has one element for each sentence."""

    masked: str
    tokens: TokenSequence
    token_starts: NDArray[np.intp]  # the index of its first token
    token_ends: NDArray[np.intp]  # exclusive
    word_counts: NDArray[np.float64]  # in words

    def __len__(self) -> int:
        return len(self.token_starts)

    def get_span(self, first: int, last: int) -> Span:
        """Return the character range of sentences `first` to `last`, inclusive."""
        return self.tokens.get_span(
            self.masked, int(self.token_starts[first]), int(self.token_ends[last])
        )

    def get_text(self, index: int) -> str:
        flags = self.tokens.flags[self.token_starts[index] : self.token_ends[index]]
        return _normalize_sentence(self.get_span(index, index).get_text(self.masked), flags)

    def list_context(self, token_index: int) -> list[str]:
        """Return the nearest sentences outside the paragraph that contains `token_index`.

        The rest of that paragraph is no context for a rewrite, because it may be rewritten too.
        """
        paragraphs = (self.tokens.flags & PARAGRAPH_START).cumsum(dtype=np.intp)
        bounds = paragraphs[token_index] + np.arange(2)
        start, end = paragraphs[self.token_starts].searchsorted(bounds).tolist()
        indices = range(len(self))
        nearest = (*indices[:start][-_CONTEXT_SENTENCES:], *indices[end:][:_CONTEXT_SENTENCES])
        return list(map(self.get_text, nearest))

    def detect_languages(self) -> NDArray[np.str_]:
        return detect_range_languages(self.tokens.hashes, self.token_starts, self.token_ends)


def read_sentence(masked: str) -> str:
    """Like `ComparableSentences.get_text`, for a sentence whose tokens are not at hand."""
    return _normalize_sentence(masked, analyze_text(masked).flags)


def _normalize_sentence(masked: str, token_flags: NDArray[np.uint8]) -> str:
    """Return a text that is independent of line wrapping, markup and obfuscation."""
    text = " ".join(_IGNORED_PATTERN.sub("", masked).split())[:_MAX_SENTENCE_CHARS]
    if (token_flags & OBFUSCATED).any():
        return re.sub(r"\w+", _deobfuscate_word, text)
    return text


def _deobfuscate_word(match: re.Match[str]) -> str:
    """Normalise a word only if it mixes ASCII with other letters, so that Russian is preserved."""
    word = match[0]
    if word.isascii() or not any(map(str.isascii, word)):
        return word
    normalized = get_lexicon("en").normalize_word(word)
    return normalized.capitalize() if word[0].isupper() else normalized


def split_sentences(masked: str, tokens: TokenSequence) -> ComparableSentences:
    def compute_prefix_sums(values: NDArray[np.float64] | NDArray[np.bool_]) -> NDArray[np.float64]:
        return np.concatenate(([0.0], np.cumsum(values)))

    unspaced_sums = compute_prefix_sums(tokens.flags & UNSPACED > 0)
    number_sums = compute_prefix_sums(tokens.flags & HAS_DIGIT > 0)

    def count_words(
        token_starts: NDArray[np.intp], token_ends: NDArray[np.intp]
    ) -> NDArray[np.float64]:
        return (
            token_ends
            - token_starts
            - (1 - _WORDS_PER_UNSPACED_TOKEN)
            * (unspaced_sums[token_ends] - unspaced_sums[token_starts])
        )

    bounds = tokens.get_sentence_bounds()
    fragment_counts = np.ceil(count_words(bounds[:-1], bounds[1:]) / _MAX_SENTENCE_WORDS).astype(
        np.intp
    )
    sentence_indices = np.repeat(np.arange(len(fragment_counts)), fragment_counts)
    fragment_indices = (
        np.arange(len(sentence_indices))
        - (np.cumsum(fragment_counts) - fragment_counts)[sentence_indices]
    )
    token_starts, token_ends = (
        bounds[sentence_indices]
        + np.diff(bounds)[sentence_indices]
        * (fragment_indices + end)
        // fragment_counts[sentence_indices]
        for end in (0, 1)
    )
    sizes = count_words(token_starts, token_ends)
    is_kept = (sizes >= MIN_SENTENCE_WORDS) & (
        number_sums[token_ends] - number_sums[token_starts] <= _MAX_NUMBER_RATIO * sizes
    )
    return ComparableSentences(
        masked, tokens, token_starts[is_kept], token_ends[is_kept], sizes[is_kept]
    )
