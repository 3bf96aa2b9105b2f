"""The result types of a class comparison."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from plagls.core.authors import Author
from plagls.core.errors import SkippedFile
from plagls.core.findings import Finding
from plagls.core.graphs import find_connected_components
from plagls.core.spans import Span
from plagls.engine.result import ClassScope, Result


class WordShares(NamedTuple):
    """Fractions of a student's words. The field names are keys of the JSON report."""

    classmates: float  # in warnings whose source is a classmate's submission
    earlier: float  # in warnings whose source is a prior submission
    readings: float  # in warnings whose source is course material
    common: float  # in common text


@dataclass(frozen=True, slots=True)
class StudentResult:
    author: Author
    group: str  # empty if the student is in no group
    results: Sequence[Result]  # one for each file
    similarity: float  # the fraction of the words that are inside warnings
    shares: WordShares

    @property
    def word_count(self) -> int:
        return sum(result.words for result in self.results)


class PairMatch(NamedTuple):
    """A finding in the file at `path`, whose source is a classmate's submission."""

    path: str
    finding: Finding


@dataclass(frozen=True, slots=True)
class StudentPair:
    authors: tuple[Author, Author]  # the one with the larger share is first
    shares: tuple[float, float]  # the fraction of each one's words in warnings that name the other
    is_identical: bool  # the two have files with the same token sequence
    matches: Sequence[PairMatch]

    @property
    def similarity(self) -> float:
        return self.shares[0]


class Ring(NamedTuple):
    authors: list[Author]
    pairs: list[StudentPair]  # by descending similarity


class CommonPassage(NamedTuple):
    """Text that several students share and that counts against nobody, such as the prompt."""

    text: str
    authors: tuple[Author, ...]
    is_ambiguous: bool = False  # long enough to be a copy, and not known to be a template


@dataclass(frozen=True, slots=True)
class ClassComparison:
    students: Sequence[StudentResult]  # by descending similarity
    pairs: Sequence[StudentPair]  # by descending similarity
    common_passages: Sequence[CommonPassage]
    common_spans: Mapping[str, Sequence[Span]]  # by path, for every file that was compared
    skipped: Sequence[SkippedFile]
    scope: ClassScope
    notices: Sequence[str]
    skipped_file_authors: Mapping[str, Author]  # by path, for submissions that were not read
    has_unknown_source: bool = False  # many students draw on a text that is not a reference
    aliases: Sequence[Author] = ()  # the authors that a roster resolved to another name

    @property
    def results(self) -> list[Result]:
        return [result for student in self.students for result in student.results]

    def find_unchecked_students(self) -> dict[Author, list[SkippedFile]]:
        """Return the skipped files of each student who has no readable file."""
        checked_authors = {student.author for student in self.students}
        files_by_author: dict[Author, list[SkippedFile]] = {}
        for file in self.skipped:
            author = self.skipped_file_authors.get(file.path)
            if author and author not in checked_authors:
                files_by_author.setdefault(author, []).append(file)
        return files_by_author

    def get_declared_groups(self) -> dict[str, list[Author]]:
        """Return the members of each group that is allowed to collaborate, by group name."""
        groups: dict[str, list[Author]] = {}
        for student in self.students:
            if student.group:
                groups.setdefault(student.group, []).append(student.author)
        return dict(sorted(groups.items()))

    def find_rings(self) -> list[Ring]:
        """Return the clusters of three or more students, each with its pairs."""
        rings = [Ring(authors, []) for authors in self.find_clusters() if len(authors) > 2]
        ring_by_author = {author: ring for ring in rings for author in ring.authors}
        for pair in self.pairs:
            first, second = map(ring_by_author.get, pair.authors)
            if first and first is second:
                first.pairs.append(pair)
        return rings

    def find_pairs_outside_rings(self) -> list[StudentPair]:
        ring_pairs = {pair.authors for ring in self.find_rings() for pair in ring.pairs}
        return [pair for pair in self.pairs if pair.authors not in ring_pairs]

    def find_clusters(self) -> list[list[Author]]:
        """Return the connected components of the pairs that have a warning, largest first."""
        return find_connected_components(pair.authors for pair in self.pairs if pair.similarity)
