"""Recognition of a download as an assignment that is already among the references.

A download names no site or assignment, and a second download of it may have late or changed
files. So it is recognized by its students' files.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from plagls.core.authors import Author, IdScope
from plagls.core.metadata import DocumentMetadata
from plagls.core.personal_names import is_personal_name
from plagls.lms.submission import Submission

type _KnownFile = tuple[str, DocumentMetadata]  # with its digest

# One identical file may be a copy of last year's, under a name that each year has.
_MIN_MATCHING_STUDENTS = 2


def is_unrecorded_download(submission: Submission) -> bool:
    return bool(submission.author and submission.assignment_id and not submission.is_recorded)


def recognize_imports(
    submissions: Sequence[Submission],
    known_files: Iterable[_KnownFile],
    digests: Mapping[str, str],
) -> list[Submission]:
    """Give each recognized download the assignment id, author ids and times of its import.

    `digests` are by display path, for the downloads that could be read.
    """
    known_by_assignment: dict[str, list[DocumentMetadata]] = defaultdict(list)
    known_by_digest: dict[str, list[DocumentMetadata]] = defaultdict(list)
    for digest, metadata in known_files:
        if metadata.submitted_by and metadata.assignment_id:
            known_by_assignment[metadata.assignment_id].append(metadata)
            known_by_digest[digest].append(metadata)
    result = list(submissions)
    if not known_by_digest:
        return result
    indexes_by_download: dict[str, list[int]] = defaultdict(list)
    for index, submission in enumerate(submissions):
        if is_unrecorded_download(submission):
            indexes_by_download[submission.assignment_id].append(index)
    for indexes in indexes_by_download.values():
        download = [submissions[index] for index in indexes]
        matches = _match_files(download, known_by_digest, digests)
        for assignment_id in sorted(matches, key=lambda key: (-len(matches[key]), key)):
            known = known_by_assignment[assignment_id]
            if _is_same_assignment(download, known, matches[assignment_id]):
                adopted = _adopt_import(download, known, matches[assignment_id])
                for index, submission in zip(indexes, adopted, strict=True):
                    result[index] = submission
                break
    return result


def _match_files(
    download: Sequence[Submission],
    known_by_digest: dict[str, list[DocumentMetadata]],
    digests: Mapping[str, str],
) -> dict[str, dict[int, DocumentMetadata]]:
    """Return the copies of `download`'s files, by assignment id and index in `download`.

    Within an assignment, each recorded author matches only one author of `download`.
    """
    matches: dict[str, dict[int, DocumentMetadata]] = defaultdict(dict)
    matched_authors: dict[tuple[str, Author | None], Author | None] = {}
    for index, submission in enumerate(download):
        digest = digests.get(submission.display_path, "")
        author = submission.author
        for known in known_by_digest.get(digest, ()):
            if (
                index not in matches.get(known.assignment_id, ())
                and _may_own_file(author, known.submitted_by)
                and matched_authors.setdefault((known.assignment_id, known.submitted_by), author)
                == author
            ):
                matches[known.assignment_id][index] = known
    return matches


def _may_own_file(first: Author | None, second: Author | None) -> bool:
    """Return whether two authors of identical files may be one participant.

    Under blind marking, a download has only numbers, which a backup does not have.
    """
    if first and second and first.id.scope is not second.id.scope:
        for author in (first, second):
            if author.id.scope is IdScope.ASSIGNMENT and not is_personal_name(author.name):
                return True
    return _is_same_participant(first, second)


def _is_same_participant(first: Author | None, second: Author | None) -> bool:
    """Compare two authors as if they were in one assignment."""
    if first is None or second is None:
        return False
    if first.id.scope is second.id.scope:
        return first.id.key == second.id.key
    if first.id.scope is IdScope.ASSIGNMENT and second.tag == f"#{first.id.key}":
        return True
    return first.name.casefold() == second.name.casefold()


def _is_same_assignment(
    download: Sequence[Submission],
    known: Sequence[DocumentMetadata],
    matches: dict[int, DocumentMetadata],
) -> bool:
    """Return whether most students of the smaller of the two have an identical file in both."""
    student_counts = (
        len({submission.author for submission in download}),
        len({metadata.submitted_by for metadata in known}),
    )
    match_count = len({download[position].author for position in matches})
    return 2 * match_count > min(student_counts) and match_count >= min(
        _MIN_MATCHING_STUDENTS, max(student_counts)
    )


def _adopt_import(
    download: Sequence[Submission],
    known: Sequence[DocumentMetadata],
    matches: dict[int, DocumentMetadata],
) -> list[Submission]:
    assignment_id = known[0].assignment_id
    known_authors = {metadata.submitted_by for metadata in known if metadata.submitted_by}
    matched_authors = {download[position].author: m.submitted_by for position, m in matches.items()}
    authors: dict[Author | None, Author] = {}
    used_ids = {author.id for author in matched_authors.values() if author}
    for author in filter(None, dict.fromkeys(submission.author for submission in download)):
        if matched := matched_authors.get(author):
            authors[author] = author._replace(id=matched.id)
            continue
        ids = {
            other.id for other in known_authors if _is_same_participant(author, other)
        } - used_ids
        if len(ids) == 1:
            used_ids |= ids
            authors[author] = author._replace(id=ids.pop())
        else:
            authors[author] = author.with_assignment(assignment_id)
    adopted = []
    for position, submission in enumerate(download):
        # A file that the import lacks may have been submitted after it, so it gets no time.
        metadata = matches.get(position, DocumentMetadata())
        adopted.append(
            replace(
                submission,
                author=authors[submission.author],
                assignment_id=assignment_id,
                submitted_at=submission.submitted_at or metadata.submitted_at,
                imported_at=metadata.imported_at,
            )
        )
    return adopted
