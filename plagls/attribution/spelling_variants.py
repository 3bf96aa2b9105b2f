"""Decides whether two wordings differ only by spelling or by extraction noise."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from plagls.analysis.terms import Lexicon

_MIN_MISSPELLING_SIMILARITY = 0.7
# British and American forms, and the German spelling reform, each mapped to one form.
_VARIANT_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?<=\w\w)our", "or"),
        (r"(?<=\w[iy])s(?=e|ing|ation)", "z"),
        (r"(?<=\w[tbg])re(s?)$", r"er\1"),
        (r"(?<=\w[tbg])red$", "ered"),
        (r"(?<=\w\w)(en|cti)c(?=e|ing)", r"\1s"),
        (r"[ao]e|æ|œ", "e"),
        (r"ogue", "og"),
        (r"gramme", "gram"),
        (r"(?<=\w\w)e(?=ment|able|ing)", ""),
        (r"(?<=ward)s$|(?<=mong)st$|(?<=mid)st$", ""),
        (r"(?<=\w{3}[nlm])t$", "ed"),
        (r"([ls])\1", r"\1"),
    )
]
_VARIANT_WORDS = {
    **{"grey": "gray", "whilst": "while", "plough": "plow", "mould": "mold", "tyre": "tire"},
    **{"cheque": "check", "sceptic": "skeptic", "sulphur": "sulfur", "aluminium": "aluminum"},
    **{"artefact": "artifact", "enquir": "inquir", "jewellery": "jewelry", "draught": "draft"},
    **{"storey": "story", "cosy": "cozy", "manoeuvre": "maneuver", "shew": "show"},
}
_VARIANT_WORD = re.compile("|".join(_VARIANT_WORDS))
_NEGATING_PREFIX = re.compile(r"^(?:un|in|im|il|ir|non|dis|de|anti|mis)")
_DIGITS = re.compile(r"\d+")


def _normalize_spelling(word: str) -> str:
    word = _VARIANT_WORD.sub(lambda match: _VARIANT_WORDS[match[0]], word)
    for pattern, replacement in _VARIANT_RULES:
        word = pattern.sub(replacement, word)
    return word


def are_spelling_variants(first: Sequence[str], second: Sequence[str], lexicon: Lexicon) -> bool:
    """Compare two lists of normalized words. Neither is empty."""
    first_text, second_text = "".join(first), "".join(second)
    if "".join(map(_normalize_spelling, first)) == "".join(map(_normalize_spelling, second)):
        return True
    if first_text == second_text:
        return True
    if first_text.isdecimal() and second_text.isdecimal():
        # A note number may be attached to a number, as in "1903.25".
        return first_text.startswith(second_text) or second_text.startswith(first_text)
    if first_text.isdecimal() or second_text.isdecimal():  # "20" and "twenty"
        return True
    if _DIGITS.sub("", first_text) == _DIGITS.sub("", second_text):
        return True
    if _NEGATING_PREFIX.sub("", first_text) == second_text:
        return False
    if _NEGATING_PREFIX.sub("", second_text) == first_text:
        return False
    has_unlisted_word = not all(map(lexicon.is_listed_word, (*first, *second)))
    similarity = SequenceMatcher(a=first_text, b=second_text).ratio()
    return has_unlisted_word and similarity >= _MIN_MISSPELLING_SIMILARITY
