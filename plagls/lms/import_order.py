"""The order in time of imported downloads whose files have no submission time."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from plagls.lms.import_records import SubmissionRecord

# Not measured: long enough for time zones and for downloads of one session in any order, and
# much shorter than a term.
_MIN_FILE_AGE_DIFFERENCE_SECONDS = 7 * 24 * 3600


def compute_import_time(
    download: Sequence[SubmissionRecord], imported: Iterable[SubmissionRecord], now: int
) -> int:
    """Return the `imported_at` of `download`: `now`, and after every time in `imported`.

    A match with later work is no warning, so an old term that is imported last must not seem the
    newest. If `download` looks older than an import, both get the same time, and neither is later.
    """
    imports: dict[tuple[str, int], list[SubmissionRecord]] = defaultdict(list)
    for record in imported:
        if record.imported_at is not None:
            imports[record.assignment, record.imported_at].append(record)
    next_time = max([now, *(time + 1 for _, time in imports)])
    newer_times = (time for (_, time), other in imports.items() if _looks_older(download, other))
    return min(newer_times, default=next_time)


def _looks_older(first: Sequence[SubmissionRecord], second: Sequence[SubmissionRecord]) -> bool:
    """Compare the dates of the files, and the ids that an LMS issues in ascending order."""
    first_dates = [record.modified_at for record in first if record.modified_at]
    second_dates = [record.modified_at for record in second if record.modified_at]
    if (
        first_dates
        and second_dates
        and max(second_dates) - max(first_dates) > _MIN_FILE_AGE_DIFFERENCE_SECONDS
    ):
        return True
    first_numbers = [record.sequence_number for record in first if record.sequence_number]
    second_numbers = [record.sequence_number for record in second if record.sequence_number]
    return (
        bool(first_numbers and second_numbers)
        and first[0].lms == second[0].lms
        and max(first_numbers) < min(second_numbers)
    )
