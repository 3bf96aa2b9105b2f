"""Repairs ligatures that a font maps to other characters, as Calibri's "ti" in "naOonal"."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

_LIGATURES = ("ti", "tt", "ft", "tf", "tti", "fi", "fl", "ff", "ffi", "ffl", "fj")
_LANGUAGES = ("en", "fr", "de", "es", "it", "pt", "nl", "sv")
_MIN_SYMPTOM_WORDS = 3
_MIN_PRIMARY_REPAIRS = 3  # distinct words, for the most frequent odd character
_MIN_LETTER_REPAIRS = 2  # distinct words, to accept that a lowercase letter is a ligature
_MIN_FREQUENCY_RATIO = 30  # of the repaired word to the extracted one

_ODD_CHAR = r"""[A-Z0-9!-&)-+;-@\[-^`{-~\u014c\u0180-\u01bf]"""
_AFFIXES = r"(?:on|ons|onal|onen|one|ve|ves|vely|v[ao]|ng|cal|cs?|cle|er|ers|le|es|al|ed)"
# The pattern starts with the odd character, so that a search skips lowercase text quickly.
_SYMPTOM = re.compile(rf"({_ODD_CHAR})(?<=[a-z]{{2}}.){_AFFIXES}(?![\w-])")
_TOKEN = re.compile(r"""[^\s\ufffe\xad.,"“”‘’'-]+""")
_PUNCTUATION = "()[]!?:;"


def _iter_candidates(word: str) -> Iterator[tuple[str, str, str]]:
    """Yield (character, ligature, repaired word) for each single substitution in `word`."""
    for index, char in enumerate(word):
        for ligature in _LIGATURES:
            yield char, ligature, word[:index] + ligature + word[index + 1 :]
            if word.count(char) > 1 and index == word.index(char):
                yield char, ligature, word.replace(char, ligature)


def _has_symptoms(text: str) -> bool:
    words_by_char = defaultdict[str, set[str]](set)
    for match in _SYMPTOM.finditer(text):
        words_by_char[match[1]].add(text[max(match.start() - 4, 0) : match.end()])
    return any(len(words) >= _MIN_SYMPTOM_WORDS for words in words_by_char.values())


def infer_word_repairs(text: str) -> dict[str, str]:
    """Return the repaired form of each word of `text` that has a mismapped ligature."""
    if not _has_symptoms(text):
        return {}
    from wordfreq import get_frequency_dict  # slow to import, and few documents need it

    words = {token.strip(_PUNCTUATION) for token in _TOKEN.findall(text)}
    frequencies: dict[str, float] = {}
    best_count = -1
    for language in _LANGUAGES:
        language_frequencies = get_frequency_dict(language, "small")
        if (count := len(words & language_frequencies.keys())) > best_count:
            frequencies, best_count = language_frequencies, count
        if best_count * 2 > len(words):
            break

    def is_more_frequent(repaired: str, word: str) -> bool:
        frequency = frequencies.get(word.lower(), 0)
        return frequencies.get(repaired.lower(), 0) > frequency * _MIN_FREQUENCY_RATIO

    repair_counts = Counter(
        (char, ligature)
        for word in sorted(words)
        if len(word) > 3 and word.lower() not in frequencies and not word.isupper()
        for char, ligature, repaired in _iter_candidates(word)
        if repaired[1:].islower() and repaired.lower() in frequencies
    )
    ligatures: dict[str, str] = {}
    for (char, ligature), count in repair_counts.most_common():
        is_letter = char.isascii() and char.islower()
        is_new = char not in ligatures and not (is_letter and ligature in ligatures.values())
        if is_new and count >= (_MIN_LETTER_REPAIRS if is_letter else 1):
            ligatures[char] = ligature
    odd_chars = {char for char in ligatures if not (char.isascii() and char.islower())}
    primary_chars = {
        char for char in odd_chars if repair_counts[char, ligatures[char]] >= _MIN_PRIMARY_REPAIRS
    }
    if not primary_chars:
        return {}
    repairs = {}
    for word in words:
        if len(word) < 3 or word.isupper() or not any(map(str.isalpha, word)):
            continue
        # After a lowercase letter, a primary character is a ligature even in an unlisted word.
        base = word[0] + "".join(
            ligatures[char] if char in primary_chars and previous.islower() else char
            for previous, char in pairwise(word)
        )
        candidates = [
            repaired
            for char, ligature, repaired in _iter_candidates(base)
            if ligatures.get(char) == ligature and is_more_frequent(repaired, base)
        ]
        if (repaired := next(iter(candidates), base)) != word:
            repairs[word] = repaired
    return repairs


def repair_words(text: str, repairs: dict[str, str]) -> str:
    def repair_token(token: re.Match[str]) -> str:
        word = token[0].strip(_PUNCTUATION)
        return token[0].replace(word, repairs.get(word, word))

    return _TOKEN.sub(repair_token, text) if repairs else text
