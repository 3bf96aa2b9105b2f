"""Splits a file's author field into names, and removes the names of accounts and devices."""

import re
from itertools import batched

from plagls.core.personal_names import NAME_SUFFIXES, is_organization_name, normalize_name
from plagls.parsing.markup.lexer import split_names

_MAX_NAME_CHARS = 100
_MIN_ORGANIZATION_WORDS = 3  # for a name that also has an account's word, such as "Student"
_NON_NAME_CHARACTER = re.compile(r"[\d@_\\/`{=]")
_ACCOUNT_WORD = re.compile(
    r"""\b(?:admin|administra(?:tor|teur|dor)|user|usuario|utilisateur|benutzer|owner|author
    |unknown|anonymous|default|student|teacher|staff|customer|python|lenovo|asus|toshiba|none
    |your\ name)\b""",
    re.IGNORECASE | re.VERBOSE,
)
# These also occur in the names of people and organizations, so only a name without others is junk.
_AMBIGUOUS_WORDS = frozenset(
    split_names("""
        guest dell hp acer pc office microsoft windows word home my laptop desktop computer account
        inspiron latitude pavilion aspire inc corporation
    """)
)
# In a file's properties, any other word in capitals is taken for a user name or initials.
_ORGANIZATION_ACRONYMS = frozenset(
    split_names("""
        BBC CDC CERN ECB EPA FAO FDA IAEA IEA IEEE ILO IMF IPCC ISO NASA NATO NHS NICE NIH NIST
        NOAA OECD UNDP UNEP UNESCO UNHCR UNICEF USDA USGS WHO WTO
    """)
)
_INITIALS = re.compile(r"(?:[^\W\d_a-z]\.?[ -]?){1,3}")
_PREPOSITION = re.compile(r" (?:of|for|on) ")
_PATRONYMIC = re.compile(r"\w{2,}ez")  # Pérez, Fernández: never a given name
# Only these tell "Vargas Llosa, Jorge Mario" from two people. They have no diacritics.
_COMMON_GIVEN_NAMES = frozenset(
    split_names("""
        adam adriana ahmed alan albert alberto alejandra alejandro alexander alexandra alfonso ali
        alice alicia amy ana anders andre andrea andreas andres andrew angel angela ann anna anne
        anthony antoine antonio arthur augusto barbara beatriz benjamin bernard brian bruno camila
        carl carla carlo carlos carmen carol carolina caroline catherine cecilia cesar charles
        charlotte christian christine christopher claire clara claude claudia cristina daniel
        daniela david diana diego dolores eduardo edward elena elisabeth elizabeth emilio emily
        emma enrique eric erik ernesto eugenia eva fatima federico felipe fernanda fernando
        francesca francesco francis francisco francois frank friedrich gabriel gabriela george
        giovanni giuseppe gloria grace guadalupe guillermo gustavo hans heinrich helen helena
        hendrik henri henrique henry hugo ian ignacio ines irene isabel ivan jacob jacques jaime
        james jan jane javier jean jennifer jesus joan joao joaquin johan johann johannes john
        jorge jose joseph juan julia julian julio karen karl katherine lars laura lee leonardo
        louis louise luc lucia luis luisa luiz lynn manuel marc marco marcos margaret maria marie
        mario mark marta martin mary matthew maurice mercedes michael michel miguel mohamed
        mohammed monica muhammad nicholas nicolas oscar pablo paolo patricia patrick paul paula
        paulo pedro peter philip philippe pierre pieter pilar rafael ramon raul rebecca ricardo
        richard robert roberto rodrigo rosa rose ruth samuel santiago sara sarah sergio silvia
        simon sofia sophie stefan stephen susan teresa thomas victor victoria vincent walter
        wilhelm willem william wolfgang yves
    """)
)


def parse_author_field(field: str) -> list[str]:
    """Return the names in `field`, each as "Given Family", "Family, Given" or an organization."""
    groups = " ".join(field.split()).strip("; ").split(";")
    names: list[str] = []
    for group in groups:
        items = [item.strip(" ,") for item in re.split(r" and | & ", group)]
        if _is_one_organization(items):
            names.append(group.strip(" ,"))
        elif len(groups) > 1 and len(items) == 1 and items[0].count(",") == 1:
            names.append(items[0])  # semicolons separate the names, so a comma inverts one
        else:
            is_inverted_list = all("," in item for item in items)
            for item in items:
                names += _split_at_commas(item, is_list=not is_inverted_list)
    return list(filter(_is_author_name, names))


def _is_author_name(name: str) -> bool:
    if not 1 < len(name) <= _MAX_NAME_CHARS or _NON_NAME_CHARACTER.search(name):
        return False
    if name.isascii() and " " not in name and not name.istitle():
        return name in _ORGANIZATION_ACRONYMS
    words = re.findall(r"[^\W\d_]+", name.lower())
    if _AMBIGUOUS_WORDS.issuperset(words):
        return False
    is_long_organization = len(words) >= _MIN_ORGANIZATION_WORDS and is_organization_name(name)
    is_office_account = "microsoft" in words and "office" in words
    return (is_long_organization and not is_office_account) or not _ACCOUNT_WORD.search(name)


def _is_one_organization(items: list[str]) -> bool:
    """`items` are separated by "and", as in "Food and Agriculture Organization"."""
    is_organization = list(map(is_organization_name, items))
    if len(items) > 1 and all(is_organization):
        return False
    if _PREPOSITION.search(items[0].partition(",")[0]):
        return True
    return len(items) > 1 and any(is_organization) and any(" " not in item for item in items)


def _split_at_commas(text: str, *, is_list: bool) -> list[str]:
    """`is_list` means that `text` is joined by "and" to a name that is not inverted."""
    parts: list[str] = []
    for part in filter(None, map(str.strip, text.split(","))):
        if parts and part.strip(".").lower() in NAME_SUFFIXES and not _INITIALS.fullmatch(part):
            parts[-1] += f" {part}"
        else:
            parts.append(part)
    if len(parts) == 2 and _is_inverted_name(parts[0], parts[1], is_list=is_list):
        return [", ".join(parts)]
    if all(" " in part and not _INITIALS.fullmatch(part) for part in parts):
        return parts
    if len(parts) % 2 == 0:  # "Ames, A., Berg, B."
        return [", ".join(pair) for pair in batched(parts, 2, strict=True)]
    return [", ".join(parts)]


def _is_inverted_name(first: str, second: str, *, is_list: bool) -> bool:
    """Tell "Family Family, Given Given" from "Given Family, Given Family"."""
    first_words, second_words = first.split(), second.split()
    if min(len(first_words), len(second_words)) < 2:
        return True
    if _INITIALS.fullmatch(second_words[-1]):  # "Lloyd Webber, Andrew J.", but not "Ames A, Berg B"
        return not _INITIALS.fullmatch(first_words[-1])
    if is_list or any(map(_INITIALS.fullmatch, (*first_words, *second_words))):
        return False
    first_word = normalize_name(first_words[0])
    if (
        first[0].islower()
        or first_word in ("van", "von", "de")
        or _PATRONYMIC.fullmatch(first_word)
    ):
        return True
    is_last_word_given = normalize_name(second_words[-1]) in _COMMON_GIVEN_NAMES
    return is_last_word_given and first_word not in _COMMON_GIVEN_NAMES
