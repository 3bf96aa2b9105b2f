"""Turns accepted zips into submissions."""

import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import batched
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.archive import repository
from plagls.archive.blobs import compute_digest
from plagls.archive.database import Archive
from plagls.archive.erased_work import is_work_erased
from plagls.archive.models import Assignment, Upload
from plagls.archive.people import get_identity, upsert_person
from plagls.archive.repository import IncomingFile
from plagls.collusion.parsed_submissions import require_author
from plagls.core.authors import Author
from plagls.core.errors import PlaglsError
from plagls.core.progress import ProgressCallback
from plagls.lms.submission import Submission
from plagls.services.compare import ClassInput, load_class
from plagls.services.coursework import request_later_comparisons

_STUDENTS_PER_TRANSACTION = 25  # keeps the write lock short
_MAX_ZIP_NAME_CHARS = 60
_UNKNOWN_AUTHORS_NOTICE = (
    "These file names have no student id, so each file counts as one student, and a pair may be "
    "two files of one student. To join them, zip one folder for each student."
)


def import_uploads(archive: Archive, assignment_id: int, progress: ProgressCallback) -> None:
    """Import the assignment's pending uploads, oldest first. It may be interrupted and repeated."""
    query = select(Upload).filter_by(assignment_id=assignment_id).order_by(Upload.id)
    with archive.begin_read() as session:
        uploads = session.scalars(query).all()
    for upload in uploads:
        if upload.sha256 is None:
            continue
        if not (upload.summary or upload.error):
            _import_upload(archive, upload, upload.sha256, progress)
        repository.release_upload(archive, upload.id)


def _import_upload(
    archive: Archive, upload: Upload, sha256: str, progress: ProgressCallback
) -> None:
    summary, error = {}, ""
    try:
        class_input = _load_upload(archive, upload, sha256)
        summary = _store_class(archive, upload.assignment_id, class_input, progress)
    except PlaglsError as failure:
        error = str(failure)
    with archive.begin_write() as session:
        if row := session.get(Upload, upload.id):
            row.summary = summary
            row.error = error
            course = session.get_one(Assignment, upload.assignment_id).course
            request_later_comparisons(session, course)


def _load_upload(archive: Archive, upload: Upload, sha256: str) -> ClassInput:
    # The end of the name can identify the LMS.
    name = "_" + re.sub(r"[^\w.-]", "_", upload.name, flags=re.ASCII)[-_MAX_ZIP_NAME_CHARS:]
    with TemporaryDirectory(dir=archive.blobs.temporary_directory) as directory:
        path = shutil.copyfile(archive.blobs.get_path(sha256), Path(directory, f"{name}.zip"))
        try:
            class_input = load_class(path, by_file=upload.by_file)
        except PlaglsError as error:
            raise PlaglsError(str(error).replace(str(path), "It")) from None
    if not class_input.submissions:
        raise PlaglsError("It contains no submission. Download it from the LMS again.")
    return class_input


def _store_class(
    archive: Archive, assignment_id: int, class_input: ClassInput, progress: ProgressCallback
) -> dict[str, Any]:
    files_by_author: dict[Author, list[Submission]] = defaultdict(list)
    for file in class_input.submissions:
        files_by_author[require_author(file)].append(file)
    with archive.begin_read() as session:
        erased_authors = [
            a for a, files in files_by_author.items() if _is_erased(session, a, files)
        ]
    for author in erased_authors:
        del files_by_author[author]
    notices = list(_list_notices(class_input))
    if erased_authors:
        notices.append(f"Students left out ({len(erased_authors)}): their work was erased before.")
    stored_count = 0
    for batch in batched(files_by_author.items(), _STUDENTS_PER_TRANSACTION, strict=False):
        incoming = {author: list(map(_create_incoming_file, files)) for author, files in batch}
        for incoming_file in (file for files in incoming.values() for file in files):
            archive.blobs.store_content(incoming_file.content)  # before the write lock
        with archive.begin_write() as session:
            assignment = session.get_one(Assignment, assignment_id)
            for author, files in batch:
                identity = get_identity(author, assignment_id)
                repository.add_submission(
                    session,
                    archive.blobs,
                    assignment,
                    upsert_person(session, *identity, author.name, author.tag),
                    incoming[author],
                    submitted_at=max(file.submitted_at or 0 for file in files) or None,
                    group_name=max(file.group for file in files),
                )
        stored_count += len(batch)
        progress(stored_count, len(files_by_author))
    return {
        "student_count": len(files_by_author),
        "file_count": sum(map(len, files_by_author.values())),
        "notices": notices,
    }


def _is_erased(session: Session, author: Author, files: Sequence[Submission]) -> bool:
    digests = (compute_digest(_create_incoming_file(file).content) for file in files)
    return is_work_erased(session, author, digests, max(file.submitted_at or 0 for file in files))


def _create_incoming_file(file: Submission) -> IncomingFile:
    name = file.original_name
    if not name or PurePosixPath(name).suffix != PurePosixPath(file.display_path).suffix:
        name = PurePosixPath(file.display_path).name
    content = file.content if isinstance(file.content, bytes) else b""
    return IncomingFile(name, content, rejection_reason=file.skip_reason)


def _list_notices(class_input: ClassInput) -> Sequence[str]:
    """Return counts and reasons only, since a path contains a student's name."""
    notices = [_UNKNOWN_AUTHORS_NOTICE] if class_input.notices else []
    if class_input.oversized_directory:
        notices.append(
            f"The {class_input.oversized_directory[1]} files in one folder count as one student’s, "
            "and are not compared with each other. If they are several students’, upload them "
            "again with “Each file is one student”."
        )
    reasons = Counter(reason for _, reason in class_input.skipped)
    return notices + [f"Files left out ({count}): {reason}." for reason, count in reasons.items()]
