"""Comparison of names, and the distinction between a person's name and a placeholder."""

import re
import unicodedata
from functools import lru_cache

NAME_SUFFIXES = frozenset(("jr", "sr", "ii", "iii", "iv", "phd", "md"))
_ORGANIZATION_WORD = re.compile(
    r"""\b(?:of|for|and|Universit\w+|Institut\w*|College|School|Office|Organi[sz]ation|Association
    |Society|Council|Committee|Commission|Department|Ministry|Agency|Bureau|Cent(?:er|re)|Trust
    |Corporation|Authority|Administration|Academy|Board|Union|Panel|Programme|Network|Government
    |Foundation|Group|Service|Nations|Bank|Museum|Library|Press|Inc|Ltd|GmbH)\b""",
    re.X,
)
_GROUP_WORD = re.compile(
    r"group[e]?|grupp[eo]?|grup[aoy]?|groep|team|equip[eo]|table|pair|lab|section|ryhma|группа"
    r"|.*(?:小组|小組|班|組|组|クルーフ|チーム)"  # after the removal of combining marks
)
# Words that stand for a person or a file, alone or before a serial number.
_PLACEHOLDER_WORD = re.compile(
    r"anon(?:ymous)?|unnamed|user|participante?|teilnehmer(?:in)?|deelnemer|partecipante|student"
    r"|pupil|candidate|author|essay|paper|report|submission|assignment|homework|answer|document"
    r"|doc|file|text|untitled|draft|final"
)
_MAX_SERIAL_DIGITS = 4  # a longer number is taken for a student number, which names one person
_CACHED_NAME_COUNT = 1 << 16


def _split_words(name: str) -> list[str]:
    """Return the words and numbers of `name`, without case and diacritics."""
    decomposed = unicodedata.normalize("NFKD", name.casefold())
    base = "".join(character for character in decomposed if not unicodedata.combining(character))
    # A regular expression's \w excludes the vowel signs of Indic scripts, which are letters here.
    return [
        part
        for word in "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in base).split()
        for part in filter(None, re.split(r"(\d+)", word))
    ]


def normalize_name(name: str) -> str:
    """Return `name` without case, diacritics, spaces and punctuation."""
    return "".join(_split_words(name))


@lru_cache(_CACHED_NAME_COUNT)
def get_name_variants(name: str) -> frozenset[str]:
    """Return the normalized `name` with its words in each rotation, as in "Family, Given"."""
    words = list(filter(None, map(normalize_name, name.replace(",", " ").split())))
    return frozenset("".join(words[index:] + words[:index]) for index in range(len(words)))


@lru_cache(_CACHED_NAME_COUNT)
def is_personal_name(name: str) -> bool:
    """Return False for a name that each class reuses, such as "Group 1", "essay" or "s07"."""
    words = _split_words(name)
    if any(map(_GROUP_WORD.fullmatch, words)):
        return False
    numbers = [word for word in words if word.isdecimal()]
    if any(len(number) > _MAX_SERIAL_DIGITS for number in numbers):
        return not any(map(_PLACEHOLDER_WORD.fullmatch, words))
    return not all(
        word.isdecimal() or _PLACEHOLDER_WORD.fullmatch(word) or (numbers and _is_initial(word))
        for word in words
    )


def is_organization_name(name: str) -> bool:
    return _ORGANIZATION_WORD.search(name) is not None


def _is_initial(word: str) -> bool:
    return len(word) == 1 and word.isascii()
