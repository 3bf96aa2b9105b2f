"""Splits Chinese and Japanese text into words, by a unigram language model."""

import math
import re
from functools import cache
from typing import NamedTuple

from plagls.analysis.word_frequencies import load_frequency_bands, load_simplified_chinese_table

HAN_CHARS = "\u3005\u3400-\u9fff\uf900-\ufaff"  # for a character class
KANA_CHARS = "\u3041-\u30fa\u30fc-\u30ff"
SEGMENTABLE_TEXT = re.compile(f"[{HAN_CHARS}{KANA_CHARS}]+")
_KANA = re.compile(f"[{KANA_CHARS}]")
_MAX_WORD_CHARS = 13  # the longest entry in either frequency list
_UNLISTED_CHAR_BITS = 16.0  # between the medians of listed characters and of listed words


class SegmentedWord(NamedTuple):
    char_count: int
    text: str  # in simplified characters, if it is Chinese
    surprisal_bits: float


def detect_segmentable_language(text: str) -> str:
    """Return "ja" if `text` contains kana, and otherwise "zh"."""
    return "ja" if _KANA.search(text) else "zh"


@cache
def _load_surprisal_table(language: str) -> dict[str, float]:
    return {
        word: band / 100 * math.log2(10)
        for band, words in enumerate(load_frequency_bands(language))
        for word in words
    }


def segment_words(text: str, language: str) -> list[SegmentedWord]:
    """Return the most probable words of `text`, which matches SEGMENTABLE_TEXT (Viterbi)."""
    if language == "zh":
        text = text.translate(load_simplified_chinese_table())
    bits_by_word = _load_surprisal_table(language)
    # For each prefix: its total surprisal, and the start of its last word.
    best = [(0.0, 0)]
    for end in range(1, len(text) + 1):
        candidates = [(best[-1][0] + bits_by_word.get(text[end - 1], _UNLISTED_CHAR_BITS), end - 1)]
        candidates += [
            (best[start][0] + bits, start)
            for start in range(max(0, end - _MAX_WORD_CHARS), end - 1)
            if (bits := bits_by_word.get(text[start:end]))
        ]
        best.append(min(candidates))
    words = []
    end = len(text)
    while end:
        total_bits, start = best[end]
        words.append(SegmentedWord(end - start, text[start:end], total_bits - best[start][0]))
        end = start
    return words[::-1]
