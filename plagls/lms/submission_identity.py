"""Assignment ids, attempts and authors over all the files of a download or class."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256

from plagls.core.authors import Author
from plagls.core.errors import SkippedFile
from plagls.core.roster import EMPTY_ROSTER, Roster
from plagls.lms.submission import Submission
from plagls.parsing.registry import is_text_format

_HASHED_PREFIX_BYTES = 1 << 16
_ASSIGNMENT_ID_CHARS = 16
_SUPERSEDED_REASON = (
    "superseded by the student's later attempt, which is scored; to score it too, check it alone"
)


def assign_download_id(download: Sequence[Submission]) -> list[Submission]:
    """Give `download` an assignment id that depends only on its authors, names and content."""
    entries = sorted(
        ascii((file.author, file.original_name, _hash_prefix(file))) for file in download
    )
    assignment_id = sha256("".join(entries).encode()).hexdigest()[:_ASSIGNMENT_ID_CHARS]
    return [
        replace(
            file,
            author=file.author and file.author.with_assignment(assignment_id),
            assignment_id=assignment_id,
        )
        for file in download
    ]


def _hash_prefix(file: Submission) -> str:
    if isinstance(file.content, bytes):
        return sha256(file.content[:_HASHED_PREFIX_BYTES]).hexdigest()
    with suppress(OSError), file.content.open("rb") as stream:  # reported when it is parsed
        return sha256(stream.read(_HASHED_PREFIX_BYTES)).hexdigest()
    return ""


def remove_superseded(
    submissions: Sequence[Submission], skipped: list[SkippedFile]
) -> list[Submission]:
    """Move the superseded files to `skipped`, unless no current file of their author has text."""
    current = {
        (file.assignment_id, file.author)
        for file in submissions
        if not file.is_superseded and is_text_format(file.display_path)
    }
    remaining = []
    for file in submissions:
        if file.is_superseded and (file.assignment_id, file.author) in current:
            skipped.append(SkippedFile(file.display_path, _SUPERSEDED_REASON))
        else:
            remaining.append(file)
    return remaining


def mark_earlier_attempts(download: Sequence[Submission]) -> list[Submission]:
    """Mark the files before each author's last `submitted_at`, which is the time of an attempt."""
    latest_times: dict[Author | None, int] = defaultdict(int)
    for file in download:
        latest_times[file.author] = max(latest_times[file.author], file.submitted_at or 0)
    return [
        replace(file, is_superseded=0 < (file.submitted_at or 0) < latest_times[file.author])
        for file in download
    ]


def unify_authors(
    submissions: Sequence[Submission], roster: Roster = EMPTY_ROSTER
) -> list[Submission]:
    """Give all the files of one student the same Author, and each student a unique label."""
    by_time = sorted(submissions, key=lambda file: file.submitted_at or file.imported_at or 0)
    authors = roster.resolve_authors(file.author for file in by_time if file.author)
    return [
        replace(file, author=authors[file.author]) if file.author else file for file in submissions
    ]
