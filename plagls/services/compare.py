"""Compares the submissions of a class: call `load_class`, then `compare_class`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from plagls.collusion.class_comparison import compare_submissions
from plagls.collusion.groups import read_groups
from plagls.collusion.parsed_submissions import require_author
from plagls.collusion.results import ClassComparison
from plagls.core.authors import Author
from plagls.core.errors import PlaglsError, SkippedFile
from plagls.core.parallel import Cluster
from plagls.core.progress import ProgressCallback, ignore_progress
from plagls.core.roster import EMPTY_ROSTER, Roster
from plagls.engine.result import CheckReport
from plagls.index.doc_id_set import NO_DOC_IDS, DocIdSet
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME
from plagls.lms.roster_file import read_roster
from plagls.lms.submission import Submission
from plagls.lms.submissions import assign_authors, collect_submissions, is_classroom_download
from plagls.services.indexing import IndexManager
from plagls.services.recognition import recognize_submissions
from plagls.services.source_access import redact_report
from plagls.services.student_lookup import find_student

_MAX_FILES_PER_STUDENT = 3  # a subdirectory with more may belong to a section, not to a student
_UNKNOWN_AUTHORS_NOTICE = (
    "The authors are unknown: these file names, as in Google Classroom's folder, have no student "
    "id. Each file counts as one student, so a pair may be two files of one student. To join "
    "them, use a subdirectory for each student, or list their file names in --roster."
)


class ClassInput(NamedTuple):
    submissions: Sequence[Submission]  # each has an author
    skipped: Sequence[SkippedFile] = ()
    # The author who was inferred from the largest subdirectory, and its file count, if that
    # exceeds _MAX_FILES_PER_STUDENT.
    oversized_directory: tuple[Author, int] | None = None
    unknown_group_members: Sequence[str] = ()  # names in the groups file that match no author
    roster: Roster = EMPTY_ROSTER
    notices: Sequence[str] = ()


def load_class(
    path: Path,
    *,
    by_file: bool = False,
    groups_path: Path | None = None,
    roster_path: Path | None = None,
) -> ClassInput:
    """Collect the submissions in the directory or zip at `path`, with their authors and groups.

    If the LMS names no author, each subdirectory is one student, or with `by_file` each file.
    The groups in `groups_path` override those of the LMS. The authors in the result are those of
    the LMS; its `roster`, read from `roster_path`, resolves them.
    """
    if not (path.is_dir() or (path.is_file() and path.suffix.lower() == ".zip")):
        raise PlaglsError(f"{path} is not a folder or a zip. Name the one with the submissions.")
    roster = read_roster(roster_path) if roster_path else EMPTY_ROSTER
    collected, skipped = collect_submissions(path, keep_unreadable=True)
    submissions = assign_authors(collected, by_file)
    roster = roster.with_class(map(require_author, submissions))
    oversized_directory = None if by_file else _find_oversized_directory(collected, submissions)
    unknown_names: list[str] = []
    if groups_path:
        groups, unknown_names = read_groups(
            groups_path, set(map(require_author, submissions)), roster
        )
        submissions = [
            replace(
                submission,
                group=groups.get(
                    roster.resolve_author(require_author(submission)), submission.group
                ),
            )
            for submission in submissions
        ]
    notices = [_UNKNOWN_AUTHORS_NOTICE] if is_classroom_download(collected) else []
    return ClassInput(submissions, skipped, oversized_directory, unknown_names, roster, notices)


def resolve_student(class_input: ClassInput, query: str) -> Author:
    """Return the author with the name, user name or number `query`, or raise PlaglsError."""
    authors = set(map(require_author, class_input.submissions))
    return find_student(query, authors, class_input.roster)


def compare_class(
    manager: IndexManager,
    class_input: ClassInput,
    *,
    progress: ProgressCallback = ignore_progress,
    cluster: Cluster | None = None,
    ignored_ids: DocIdSet = NO_DOC_IDS,
) -> ClassComparison:
    """Compare the class, on all cores or on `cluster`. The caller updates `manager` first.

    The submissions `ignored_ids` among its references are not compared with.
    """
    skipped_references = manager.skipped
    for path, reason in skipped_references:
        # Without the import manifest, students would match their own prior submissions.
        if path.endswith(IMPORT_MANIFEST_NAME):
            raise PlaglsError(reason)
    unreadable = [file for file in class_input.submissions if file.skip_reason]
    skipped = [*class_input.skipped]
    skipped += (SkippedFile(file.display_path, file.skip_reason) for file in unreadable)
    submissions = recognize_submissions(
        manager, [file for file in class_input.submissions if not file.skip_reason], ignored_ids
    )
    roster = class_input.roster.with_class(map(require_author, submissions))
    comparison = compare_submissions(
        submissions, skipped, manager, roster, progress, cluster, ignored_ids
    )
    # Only readable files are recognized, which can change an author's id but not the label.
    authors_by_label = {student.author.label: student.author for student in comparison.students}
    skipped_file_authors = dict(comparison.skipped_file_authors)
    for file in unreadable:
        author = class_input.roster.resolve_author(require_author(file))
        skipped_file_authors[file.display_path] = authors_by_label.setdefault(author.label, author)
    return replace(
        comparison,
        skipped_file_authors=skipped_file_authors,
        skipped=[*comparison.skipped, *skipped_references],
        notices=[*class_input.notices, *manager.notices],
    )


def create_student_report(comparison: ClassComparison, author: Author) -> CheckReport:
    """Return the results of `author`, without the name, path or text of any other student."""
    results = [r for s in comparison.students if s.author.label == author.label for r in s.results]
    own_paths = {p for p, a in comparison.skipped_file_authors.items() if a.label == author.label}
    return redact_report(CheckReport(results, comparison.skipped, comparison.scope), own_paths)


def _find_oversized_directory(
    collected: Sequence[Submission], assigned: Sequence[Submission]
) -> tuple[Author, int] | None:
    """`collected` and `assigned` are the same files, before and after `assign_authors`."""
    inferred_paths = {file.display_path for file in collected if file.author is None}
    file_counts = Counter(
        require_author(file) for file in assigned if file.display_path in inferred_paths
    )
    if file_counts and max(file_counts.values()) > _MAX_FILES_PER_STUDENT:
        return file_counts.most_common(1)[0]
    return None
