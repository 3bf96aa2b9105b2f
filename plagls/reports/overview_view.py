"""The view model of a class overview. It is built from summary rows, and reads no document."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import ceil
from typing import NamedTuple

from plagls.collusion.results import WordShares
from plagls.core.errors import SkippedFile
from plagls.core.graphs import find_connected_components
from plagls.reports.coverage import Coverage
from plagls.reports.record import FileRecord, ReportRecord

_BIN_WIDTH_PERCENT = 10
_MIN_RING_SIZE = 3
_NO_SHARES = WordShares(0, 0, 0, 0)


class StudentRow(NamedTuple):
    key: str  # unique in the class
    name: str
    url: str  # empty if the student has no view
    word_count: int = 0
    similarity: float = 0.0
    shares: WordShares = _NO_SHARES
    coverage: Coverage = Coverage.COMPLETE
    note: str = ""  # why the coverage is incomplete
    group: str = ""  # a declared group, whose members may work together
    has_hidden_text: bool = False

    @property
    def is_checked(self) -> bool:
        return self.coverage in (Coverage.COMPLETE, Coverage.PARTIAL)


class PairRow(NamedTuple):
    keys: tuple[str, str]
    url: str
    shares: tuple[float, float]
    passage_count: int
    is_identical: bool = False


class CommonRow(NamedTuple):
    text: str
    keys: Sequence[str]
    is_ambiguous: bool = False


class RingView(NamedTuple):
    keys: list[str]
    pairs: list[PairRow]


class OverviewView(NamedTuple):
    title: str
    subtitle: str
    headline: Sequence[str]
    students: dict[str, StudentRow]  # by key
    unchecked: list[StudentRow]
    paired_keys: set[str]
    pair_count: int
    rings: list[RingView]
    other_pairs: list[PairRow]
    declared_groups: dict[str, list[str]]
    common: Sequence[CommonRow]
    histogram: list[tuple[str, int]]
    notices: Sequence[str]
    skipped: Sequence[SkippedFile]
    record: ReportRecord | None
    files: Sequence[FileRecord]


def build_overview(
    title: str,
    students: Sequence[StudentRow],
    pairs: Sequence[PairRow],
    *,
    subtitle: str = "",
    headline: Sequence[str] = (),
    common: Sequence[CommonRow] = (),
    notices: Sequence[str] = (),
    skipped: Sequence[SkippedFile] = (),
    record: ReportRecord | None = None,
    files: Sequence[FileRecord] = (),
) -> OverviewView:
    """`students` and `pairs` are shown in the given order."""
    clusters = find_connected_components(pair.keys for pair in pairs if any(pair.shares))
    rings = [RingView(keys, []) for keys in clusters if len(keys) >= _MIN_RING_SIZE]
    ring_by_key = {key: ring for ring in rings for key in ring.keys}
    other_pairs: list[PairRow] = []
    for pair in pairs:
        first, second = map(ring_by_key.get, pair.keys)
        (first.pairs if first and first is second else other_pairs).append(pair)
    declared_groups = defaultdict(list)
    for student in students:
        if student.group:
            declared_groups[student.group].append(student.key)
    return OverviewView(
        title,
        subtitle,
        headline,
        {student.key: student for student in students},
        [student for student in students if not student.is_checked],
        {key for cluster in clusters for key in cluster},
        len(pairs),
        rings,
        other_pairs,
        dict(sorted(declared_groups.items())),
        common,
        _compute_histogram(student.similarity for student in students if student.is_checked),
        notices,
        skipped,
        record,
        files,
    )


def _compute_histogram(similarities: Iterable[float]) -> list[tuple[str, int]]:
    """Return the label and count of each bin. The first bin is for exactly zero."""
    counts = Counter(
        max(1, ceil(round(similarity * 100) / _BIN_WIDTH_PERCENT)) if similarity else 0
        for similarity in similarities
    )
    lower_bounds = range(0, 100, _BIN_WIDTH_PERCENT)
    labels = ["0%", *(f"{lower + 1}–{lower + _BIN_WIDTH_PERCENT}%" for lower in lower_bounds)]
    return [(label, counts[index]) for index, label in enumerate(labels)]
