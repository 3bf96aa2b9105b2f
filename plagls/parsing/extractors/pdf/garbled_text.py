"""Detects text whose font maps its glyphs to the wrong characters.

The tests are orthographic and need no dictionary, so they hold for languages without a word list.
"""

import re
import unicodedata
from collections.abc import Sequence

UNMAPPED_CHAR = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")

_MAX_UNMAPPED_CHAR_RATIO = 0.3
_MIN_LINE_CHARS = 24  # shorter lines are labels, cells or the ends of paragraphs
_MIN_PASSAGE_CHARS = 160
_MIN_PASSAGE_WORDS = 15
_WINDOW_CHARS = 240  # about three lines
_MIN_FUNCTION_WORDS = 4  # in a window; so many exempt it from the slower tests
_MIN_ODD_WORD_RATIO = 0.3
_MAX_CHARS_PER_WORD = 16
_MIN_DISTINCT_CHARS = 16  # dot leaders, numbers and DNA sequences have fewer
_MIN_SYMBOL_RATIO = 0.3
_MIN_DISTINCT_SYMBOLS = 10
_MIN_TABLE_NUMBERS = 4
_MIN_ACCENTED_RATIO = 0.6  # Vietnamese has 0.3
_MIN_RARE_IDEOGRAPH_RATIO = 0.4

_CONSONANT = "[b-df-hj-np-tv-xzбвгджзклмнпрстфхцчшщβγδζθκλμνξπρσςτφχψ]"
_FUNCTION_WORD_LIST = (
    "the of and to in is that for with as are by on be this we it from or an which "
    "de la le les et des en el que los der die und das den zu di il che do da het van"
)
_FUNCTION_WORDS = frozenset(_FUNCTION_WORD_LIST.split())
_WORD = re.compile(r"[^\W\d_]{3,}")
# Matches a word with no vowel, or with a cluster that hardly any orthography has.
_ODD_WORD = re.compile(
    rf"(?<!\w){_CONSONANT}{{3,}}+(?!\w)"
    rf"|(?:{_CONSONANT}{{5}}|[aeiouy]{{5}}|q[b-df-hj-np-tv-z]|[b-dfghj-mp-tvwz]q|[jvx][bcfgpqwxz]"
    r"|[bcfgjkmpqvw][xz]|[cfjpw]v|[fhwx]j|yy"
    r"|^[ьы]|[аеиоуыэюяьъй][ьыъ]|[бвгджзклмнпрстфхцчшщ]й|[жчшщц][эюяы]|[щфц][бвгджзпхчш]|ς\w)"
)
_ASCII_SYMBOL = re.compile(r"[!-/:-@\[-`{-~]")
_ACCENTED_LATIN = re.compile("[\xa1-\u024f]")
_IDEOGRAPH = re.compile("[\u3400-\u9fff]")
_MATH_SYMBOL = re.compile("[\u2200-\u22ff\U0001d400-\U0001d7ff]| = ")
_DECIMAL_NUMBER = re.compile(r"(?<!\S)[-+(\[$]?\d+[.,]\d+[%*),;\]]*(?!\S)")
_PROSE_WORD = re.compile(r"\b[A-Za-z][a-z]{2,}\b")


def _is_common_ideograph(char: str) -> bool:
    """Return whether `char` is in the first level of a national character set."""
    for encoding, max_lead_byte in (("gb2312", 0xD7), ("big5", 0xC6), ("euc_jp", 0xCF)):
        code = char.encode(encoding, "ignore")
        if len(code) == 2 and code[0] <= max_lead_byte:
            return True
    return False


def _has_wrong_repertoire(text: str) -> bool:
    """Return whether `text` consists of symbols, accented letters or rare ideographs."""
    length = len(text) - text.count(" ")
    if len(_ACCENTED_LATIN.findall(text)) > length * _MIN_ACCENTED_RATIO:
        return True
    ideographs = _IDEOGRAPH.findall(text)
    if len(ideographs) * 2 > length:
        rare_count = sum(not _is_common_ideograph(char) for char in ideographs)
        return rare_count > len(ideographs) * _MIN_RARE_IDEOGRAPH_RATIO
    symbols = _ASCII_SYMBOL.findall(text)
    return (
        len(symbols) > length * _MIN_SYMBOL_RATIO
        and len(set(symbols)) >= _MIN_DISTINCT_SYMBOLS
        and sum(map(len, _PROSE_WORD.findall(text))) * 10 < length
        and len(_DECIMAL_NUMBER.findall(text)) < _MIN_TABLE_NUMBERS
        and not _MATH_SYMBOL.search(text)
    )


def _count_odd_words(text: str) -> tuple[int, int]:
    """Return the number of distinct unpronounceable words in `text`, and of all distinct words."""
    words = set(_WORD.findall(unicodedata.normalize("NFC", text).lower()))
    return sum(bool(_ODD_WORD.search(word)) for word in words), len(words)


def _is_garbled_passage(text: str) -> bool:
    if len(text) < _MIN_PASSAGE_CHARS or len(set(text)) < _MIN_DISTINCT_CHARS:
        return False
    if len(UNMAPPED_CHAR.findall(text)) > len(text) * _MAX_UNMAPPED_CHAR_RATIO:
        return True
    if _has_wrong_repertoire(text):
        return True
    odd_count, word_count = _count_odd_words(text)
    return (
        word_count >= max(_MIN_PASSAGE_WORDS, len(text) / _MAX_CHARS_PER_WORD)
        and odd_count >= word_count * _MIN_ODD_WORD_RATIO
        and len(_MATH_SYMBOL.findall(text)) * 20 < word_count
    )


def find_garbled_lines(lines: Sequence[str]) -> set[int]:
    """Return the indices of the `lines` of one page that lie in a garbled passage."""
    page_text = "".join(lines)
    if len(UNMAPPED_CHAR.findall(page_text)) > len(page_text) * _MAX_UNMAPPED_CHAR_RATIO:
        return set(range(len(lines)))
    long_indices = [index for index, line in enumerate(lines) if len(line) >= _MIN_LINE_CHARS]
    garbled_indices: set[int] = set()
    window: list[int] = []
    window_chars = 0
    for index in long_indices:
        window.append(index)
        window_chars += len(lines[index])
        if window_chars < _WINDOW_CHARS and index != long_indices[-1]:
            continue
        text = " ".join([lines[member] for member in window])
        function_words = _FUNCTION_WORDS.intersection(text.split())
        is_remainder = len(text) < _WINDOW_CHARS and window[0] - 1 in garbled_indices
        if (is_remainder and not function_words) or (
            len(function_words) < _MIN_FUNCTION_WORDS and _is_garbled_passage(text)
        ):
            garbled_indices.update(range(window[0], index + 1))
        window, window_chars = [], 0
    return garbled_indices
