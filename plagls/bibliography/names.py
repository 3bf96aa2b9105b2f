"""Patterns for the names and dates in citations, and parsing of authors' names."""

import re
import unicodedata

from plagls.core.metadata import YEAR_PATTERN
from plagls.core.personal_names import NAME_SUFFIXES, is_organization_name
from plagls.parsing.document import INLINE_MASK

# Fragments of regular expressions. Letters of scripts without case count as capitals.
CAPITAL_PATTERN = r"[^\W\d_a-zß-ÿąćčďęěłńňřśšşźżžа-џά-ώ]"
_PARTICLES = "van|von|de|del|della|der|den|da|das|dos|di|du|la|le|el|al|bin|ibn|ten|ter|zu"
NAME_PATTERN = (
    rf"(?:(?:{_PARTICLES})[ -]|d['’]){{0,2}}"
    rf"{CAPITAL_PATTERN}[\w'’\u0300-\u036f{INLINE_MASK}-]{{0,60}}+"
)
DATE_PATTERN = (
    rf"(?:{YEAR_PATTERN}[a-z]?|n\. ?d\.?|s\. ?[fd]\.|o\. ?J\.|in press|forthcoming|no date)"
)
LINK_PATTERN = r"(?:https?://|www\.|doi: ?10\.)"

_FAMILY_WITH_PARTICLE = re.compile(rf"(?<= )(?:{_PARTICLES}) .+")
_ORGANIZATION_WITH_COMMA = re.compile(r"[^,]+ (?:of|for|on) [^,]+,")
_WORD = re.compile(r"[^\W\d_]+")


def get_family_name(author: str) -> str:
    """Return the family name in "Given Family" or "Family, Given", or an organization's name."""
    if author.endswith(",") or _ORGANIZATION_WITH_COMMA.match(author):
        return author.strip(" ,")
    family, comma, given = author.partition(",")
    is_inverted = bool(comma) and given.strip(" .").lower() not in NAME_SUFFIXES
    if is_inverted or is_organization_name(family):
        return family.strip()
    parts = [part for part in family.split() if part.strip(".").lower() not in NAME_SUFFIXES]
    if family_with_particle := _FAMILY_WITH_PARTICLE.search(" ".join(parts)):
        return family_with_particle.group()
    return parts[-1] if parts else ""


def split_normalized_words(text: str) -> list[str]:
    """Return the case-folded words of `text`, without accents or digits."""
    decomposed = unicodedata.normalize("NFKD", text.casefold().replace(INLINE_MASK, ""))
    return _WORD.findall("".join(char for char in decomposed if not unicodedata.combining(char)))
