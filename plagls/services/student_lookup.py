"""Resolves the name of one student, as a teacher types it."""

from collections.abc import Collection
from difflib import SequenceMatcher

from plagls.collusion.groups import find_authors, format_alternatives
from plagls.core.authors import Author
from plagls.core.errors import PlaglsError
from plagls.core.personal_names import get_name_variants, normalize_name
from plagls.core.roster import Roster

_MAX_SUGGESTION_COUNT = 5
_MIN_SUGGESTION_RATIO = 0.7  # of difflib


def find_student(query: str, authors: Collection[Author], roster: Roster) -> Author:
    """Return the one author with the name, id or name parts `query`, or raise PlaglsError.

    Case and diacritics are ignored. A part of a word only gives a suggestion, because a wrong
    match would send one student's report to another.
    """
    words = _split_name(query)
    matches = find_authors(query, authors, roster)
    if words and not matches:
        people = {roster.resolve_author(a) for a in authors if words <= _split_name(a.name)}
        matches = sorted(people, key=lambda author: author.label)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise PlaglsError(f"{query} could be {format_alternatives(matches)}. Write one of them.")
    advice = "Write the name as the class's report does."
    if suggestions := _suggest_authors(query, set(map(roster.resolve_author, authors))):
        advice = f"Did you mean {format_alternatives(suggestions)}?"
    raise PlaglsError(f"{query} has no submission. {advice}")


def _split_name(name: str) -> set[str]:
    return set(map(normalize_name, name.replace(",", " ").replace("-", " ").split())) - {""}


def _suggest_authors(query: str, authors: Collection[Author]) -> list[Author]:
    """Return the authors whose names contain or resemble `query`, nearest first."""
    normalized_query = normalize_name(query)
    if not normalized_query:
        return []

    def compute_ratio(author: Author) -> float:
        names = get_name_variants(author.name) | _split_name(author.name)
        if any(normalized_query in name for name in names):
            return 1.0
        return max((SequenceMatcher(None, normalized_query, n).ratio() for n in names), default=0)

    ratios = {author: compute_ratio(author) for author in authors}
    candidates = [author for author in authors if ratios[author] >= _MIN_SUGGESTION_RATIO]
    return sorted(candidates, key=lambda a: (-ratios[a], a.label))[:_MAX_SUGGESTION_COUNT]
