"""Selection of the reader for an export: a Common Cartridge, a Moodle backup or submissions."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from msgspec import structs

from plagls.core.errors import SkippedFile
from plagls.lms.common_cartridge import CARTRIDGE_MANIFEST_NAME, iter_cartridge_items
from plagls.lms.course_archive import MOODLE_MANIFEST_NAME, open_course_archive
from plagls.lms.import_order import compute_import_time
from plagls.lms.import_recognition import recognize_imports
from plagls.lms.import_records import ImportRecord, SubmissionRecord
from plagls.lms.items import CourseItem, CourseListing, ItemCollection
from plagls.lms.moodle_backup import iter_backup_items
from plagls.lms.submission import Submission
from plagls.lms.submissions import assign_authors, collect_submissions

_REVISION_PREFIX_CHARS = 16


@contextmanager
def open_export(
    export_path: Path, imported: Mapping[Path, ImportRecord]
) -> Iterator[CourseListing]:
    """List the archive or directory `export_path`. Fetch its items before the context exits.

    An export of the same name may be another year's. So the listing is never pruned, and each key
    includes the revision, which makes a changed file a new item. `imported` has the records of
    the target directory.
    """
    skipped: list[SkippedFile] = []
    with ExitStack() as stack:
        archive = None
        if not export_path.is_dir():
            archive = stack.enter_context(open_course_archive(export_path))
        if archive and MOODLE_MANIFEST_NAME in archive.members:
            items = iter_backup_items(archive, export_path.stem, skipped)
        elif archive and CARTRIDGE_MANIFEST_NAME in archive.members:
            items = iter_cartridge_items(archive, export_path.stem, skipped)
        else:
            items = _iter_submission_items(export_path, imported, skipped)
        versioned_items = [
            replace(
                item, key=f"{item.key} {item.revision[:_REVISION_PREFIX_CHARS]}", is_exported=True
            )
            for item in items
        ]
        yield CourseListing([ItemCollection(export_path.resolve().name, versioned_items)], skipped)


def _iter_submission_items(
    export_path: Path, imported: Mapping[Path, ImportRecord], skipped: list[SkippedFile]
) -> Iterator[CourseItem]:
    collected, unreadable = collect_submissions(export_path, keep_superseded=True)
    skipped += unreadable
    submissions = assign_authors(collected)
    digests = {}
    for submission in submissions:
        try:
            digests[submission.display_path] = sha256(submission.read_bytes()).hexdigest()
        except OSError as error:
            reason = f"{error.strerror}; check its permissions"
            skipped.append(SkippedFile(submission.display_path, reason))
    submissions = recognize_imports(
        [submission for submission in submissions if submission.display_path in digests],
        ((r.sha256[0], r.create_metadata("")) for r in imported.values() if r.sha256),
        digests,
    )
    known = [record.submission for record in imported.values() if record.submission]
    root_name = export_path.resolve().stem
    for submission, record in zip(submissions, _create_records(submissions, known), strict=True):
        posix_path = Path(submission.display_path).as_posix()
        relative_path = posix_path.removeprefix(f"{export_path.as_posix()}/")
        yield CourseItem(
            key=relative_path.encode(errors="replace").decode(),
            path=(root_name, record.author.label, *submission.original_name.split("/")),
            revision=digests[submission.display_path],
            fetch_content=submission.read_bytes,
            submission=record,
            group=submission.group,
        )


def _create_records(
    submissions: Sequence[Submission], known: Sequence[SubmissionRecord]
) -> list[SubmissionRecord]:
    """A file keeps the time of its first import. `known` has the records of earlier imports."""
    records = []
    downloads = defaultdict(list)
    for submission in submissions:
        assert submission.author is not None  # set by assign_authors
        record = structs.replace(
            SubmissionRecord.from_author(
                submission.author, submission.assignment_id, submission.submitted_at
            ).with_author(submission.author),
            superseded=submission.is_superseded,
            imported_at=submission.imported_at,
            modified_at=submission.modified_at,
            sequence_number=submission.sequence_number,
        )
        records.append(record)
        downloads[record.assignment].append(record)
    now = int(time.time())
    times = {key: compute_import_time(download, known, now) for key, download in downloads.items()}
    return [
        structs.replace(record, imported_at=record.imported_at or times[record.assignment])
        for record in records
    ]
