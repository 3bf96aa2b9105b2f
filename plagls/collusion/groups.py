"""Resolves the names that a teacher types, and parses the file of groups that may collaborate."""

import csv
import re
from collections.abc import Collection
from pathlib import Path

from plagls.core.authors import Author, IdScope
from plagls.core.errors import PlaglsError
from plagls.core.roster import Roster
from plagls.lms.export_filenames import normalize_canvas_name
from plagls.parsing.decoding import decode_text


def find_authors(query: str, authors: Collection[Author], roster: Roster) -> list[Author]:
    """Return the people that `query` may denote, as `roster` resolves them, sorted by label."""
    people = set(map(roster.resolve_author, authors))
    matches = _match_authors(query, {*authors, *people})
    if not matches:
        matches = list(people & {roster.resolve_author(Author.from_name(query))})
    return sorted(set(map(roster.resolve_author, matches)), key=lambda author: author.label)


def _match_authors(query: str, authors: Collection[Author]) -> list[Author]:
    """Return the `authors` that `query` may denote.

    `query` is a label, a name in either order, a user name or a number. An exact label wins.
    """
    matches = [author for author in authors if author.label == query]
    # All names without a letter or digit have the same normalized form.
    if matches or not any(map(str.isalnum, query)):
        return matches
    words = query.replace(",", " ").split()
    rotations = {normalize_canvas_name("".join(words[i:] + words[:i])) for i in range(len(words))}
    return [author for author in authors if rotations & _get_normalized_names(author)]


def format_alternatives(authors: Collection[Author]) -> str:
    return " or ".join(author.label for author in authors)


def read_groups(
    path: Path, authors: Collection[Author], roster: Roster
) -> tuple[dict[Author, str], list[str]]:
    """Parse a file with one group on each line.

    Return the group name of each listed author, and the names that match none of `authors`.
    """
    group_by_author: dict[Author, str] = {}
    unknown_names: list[str] = []
    group_count = 0
    for line_number, names in enumerate(_read_rows(path), 1):
        lookups = [(name, find_authors(name, authors, roster)) for name in names]
        if any(matches for _, matches in lookups):
            group_count += 1
        group = f"group {group_count}"
        for name, matches in lookups:
            location = f"{path}, line {line_number}"
            if not matches:
                unknown_names.append(name)
            elif len(matches) > 1:
                raise PlaglsError(
                    f"{location}: {name} could be {format_alternatives(matches)}. "
                    "Write one of them."
                )
            elif group_by_author.setdefault(matches[0], group) != group:
                raise PlaglsError(f"{location}: {name} is in two groups. Remove one entry.")
    if len(group_by_author) == group_count:
        raise PlaglsError(
            f"no line of {path} names two students of this class. "
            "Write one group's names on each line, with commas between them."
        )
    return group_by_author, unknown_names


def _get_normalized_names(author: Author) -> set[str]:
    names = [author.label, author.name]
    if author.id.scope is not IdScope.NAME:
        names += [author.id.key, author.tag]
    return {normalize_canvas_name(name) for name in names if name}


def _read_rows(path: Path) -> list[list[str]]:
    """Return the non-empty cells of each line. The delimiter is a tab, semicolon or comma."""
    text = decode_text(path.read_bytes())
    delimiter = next((character for character in "\t;" if character in text), ",")
    rows = csv.reader(re.split(r"\r\n?|\n", text), delimiter=delimiter, skipinitialspace=True)
    try:
        return [list(filter(None, map(str.strip, row))) for row in rows]
    except csv.Error as error:
        raise PlaglsError(f"{path}: {error}. Write one group's names on each line.") from None
