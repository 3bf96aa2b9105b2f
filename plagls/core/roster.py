"""Decides which authors are one person."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import combinations, product
from typing import NamedTuple

from plagls.core.authors import (
    Author,
    IdScope,
    are_ids_comparable,
    have_same_name,
    may_be_same_author,
)
from plagls.core.personal_names import get_name_variants


class RosterEntry(NamedTuple):
    """One person. In a file without a header, each cell is both a name and an id."""

    names: tuple[str, ...]  # names, or labels such as "Name [#12]"
    ids: tuple[str, ...] = ()  # LMS user ids, user names or email addresses


class _EntryMatch(NamedTuple):
    entry_index: int
    is_by_id: bool  # otherwise by name alone, which a namesake would also match


class Roster:
    """Aliases that a teacher has declared. The empty roster relies on LMS ids and names alone."""

    def __init__(self, entries: Sequence[RosterEntry] = ()) -> None:
        self._entries = entries
        self._indexes_by_name: dict[str, set[int]] = defaultdict(set)
        self._indexes_by_id: dict[str, set[int]] = defaultdict(set)
        self._students: dict[Author, Author] = {}  # of the class, by alias
        self._matches: dict[Author, _EntryMatch | None] = {}
        for index, entry in enumerate(entries):
            for name in entry.names:
                for variant in get_name_variants(name):
                    self._indexes_by_name[variant].add(index)
            for key in map(str.casefold, entry.ids):
                self._indexes_by_id[key].add(index)
                self._indexes_by_id[key.partition("@")[0]].add(index)

    def with_class(self, authors: Iterable[Author]) -> Roster:
        """Return a copy whose `resolve_author` knows `authors`, and so their namesakes."""
        roster = copy(self)
        roster._students = self.resolve_authors(authors)
        return roster

    def resolve_author(self, author: Author) -> Author:
        """Return one Author for all of a person's aliases, or `author` if it has none."""
        if student := self._students.get(author):
            return student
        if (match := self._find_entry(author)) is None:
            return author
        students = {
            student
            for alias, student in self._students.items()
            if self.is_same_person(alias, author)
        }
        if len(students) == 1:
            return students.pop()
        entry = self._entries[match.entry_index]
        return Author.from_name((*entry.names, *entry.ids)[0])

    def resolve_authors(self, authors: Iterable[Author]) -> dict[Author, Author]:
        """Map the `authors` of one class, oldest first, to one Author and label for each student.

        A student has the id of the widest scope, and then the newest name.
        """
        scopes = list(IdScope)
        ranked = sorted(dict.fromkeys(authors), key=lambda author: -scopes.index(author.id.scope))
        ranks = {author: rank for rank, author in enumerate(ranked)}
        clusters = {author: {author} for author in ranked}
        for candidates in self._group_candidates(ranked):
            members = set[Author]().union(*(clusters[author] for author in candidates))
            is_unambiguous = all(
                self.is_same_person(first, second)
                or any(self.is_same_person(*p) for p in product(clusters[first], clusters[second]))
                for first, second in combinations(candidates, 2)
            )
            if is_unambiguous:
                clusters.update(dict.fromkeys(members, members))
        students = {author: max(clusters[author], key=ranks.__getitem__) for author in ranked}
        labelled = _make_labels_unique(list(dict.fromkeys(students.values())))
        return {author: labelled[student] for author, student in students.items()}

    def is_same_person(self, first: Author | None, second: Author | None) -> bool:
        if first is None or second is None:
            return False
        first_match = self._find_entry(first)
        second_match = self._find_entry(second)
        if first_match is None or second_match is None:
            return may_be_same_author(first, second)
        are_comparable = are_ids_comparable(first.id, second.id)
        if are_comparable and first.id.key == second.id.key:
            return True
        if first_match.entry_index != second_match.entry_index:
            return False
        are_namesakes = are_comparable and first.tag and have_same_name(first, second)
        return not are_namesakes or (first_match.is_by_id and second_match.is_by_id)

    def list_identity_keys(self, author: Author) -> list[object]:
        """Two authors can be the same person only if they have one of these in common."""
        keys: list[object] = [author.id.key, *get_name_variants(author.name)]
        if match := self._find_entry(author):
            keys.append(match.entry_index)
        return keys

    def _group_candidates(self, authors: Sequence[Author]) -> Iterator[list[Author]]:
        """Yield the authors that share an id, then a roster entry, then a name."""
        groups: dict[tuple[int, object], list[Author]] = defaultdict(list)
        for author in authors:
            groups[0, author.id].append(author)
            if author.id.scope is IdScope.ACCOUNT:
                groups[1, author.id.key].append(author)
            if match := self._find_entry(author):
                groups[2, match].append(author)
                groups[3, match.entry_index].append(author)
            for variant in sorted(get_name_variants(author.name)):
                groups[4, variant].append(author)
        for key in sorted(groups, key=lambda key: key[0]):
            if len(groups[key]) > 1:
                yield groups[key]

    def _find_entry(self, author: Author) -> _EntryMatch | None:
        if not self._entries:
            return None
        if author not in self._matches:
            self._matches[author] = self._match_entry(author)
        return self._matches[author]

    def _match_entry(self, author: Author) -> _EntryMatch | None:
        """A name outranks an id, since a roster's ids may be another system's numbers."""
        by_label = self._find_by_name(author.label) if author.tag else set()
        by_name = self._find_by_name(author.name)
        key = "" if author.id.scope is IdScope.ASSIGNMENT else author.id.key.casefold()
        by_id = self._indexes_by_id.get(key, set())
        for indexes in (by_label, by_name & by_id, by_name, by_id):
            if len(indexes) == 1:
                return _EntryMatch(min(indexes), indexes is not by_name)
        return None

    def _find_by_name(self, name: str) -> set[int]:
        variants = get_name_variants(name)
        return set[int]().union(*(self._indexes_by_name.get(variant, ()) for variant in variants))


def _make_labels_unique(students: Sequence[Author]) -> dict[Author, Author]:
    """Number the `students` who have the same label, such as two years' "Group 1"."""
    label_counts = Counter(student.label for student in students)
    ordinals = Counter[str]()
    labelled = {}
    for student in students:
        labelled[student] = student
        if label_counts[student.label] > 1:
            ordinals[student.label] += 1
            tag = f"{student.tag} ({ordinals[student.label]})".strip()
            labelled[student] = student._replace(tag=tag)
    return labelled


EMPTY_ROSTER = Roster()
