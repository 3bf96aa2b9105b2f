"""Changes to courses, assignments and their files.

A function that takes a session runs in its caller's write transaction, where it also writes the
audit log and requests the comparisons that the change outdates.
"""

from collections.abc import Sequence
from datetime import date

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from plagls.archive import repository
from plagls.archive.blobs import BlobStore, compute_digest
from plagls.archive.database import Archive
from plagls.archive.erased_work import ErasedWorkError, is_work_erased
from plagls.archive.jobs import enqueue_job
from plagls.archive.models import Assignment, Course, Document, Person, Submission, Upload
from plagls.archive.people import create_author
from plagls.archive.repository import IncomingFile
from plagls.core.erasure import ERASED_REASON
from plagls.core.metadata import DocumentKind
from plagls.services.audit import record_event
from plagls.services.principals import Principal
from plagls.services.uploaded_zips import expand_zips

COMPARE_JOB = "compare"  # its key is an assignment's id


def request_comparison(session: Session, assignment_id: int) -> None:
    enqueue_job(session, COMPARE_JOB, assignment_id)


def request_course_comparisons(session: Session, course_id: int) -> None:
    for assignment_id in session.scalars(select(Assignment.id).filter_by(course_id=course_id)):
        request_comparison(session, assignment_id)


def request_later_comparisons(session: Session, course: Course) -> None:
    """If the term of `course` is over, compare the later terms again: it is their source."""
    if course.term_end and course.term_end < date.today():
        is_later = or_(Course.term_end > course.term_end, Course.term_end.is_(None))
        for course_id in session.scalars(select(Course.id).where(is_later)):
            request_course_comparisons(session, course_id)


def create_course(session: Session, actor: Principal | None, course: Course) -> Course:
    session.add(course)
    session.flush()
    record_event(session, actor, "create-course", course_id=course.id)
    return course


def create_assignment(
    session: Session,
    actor: Principal | None,
    course_id: int,
    name: str,
    external_key: str | None = None,
) -> Assignment:
    assignment = Assignment(course_id=course_id, name=name, external_key=external_key)
    session.add(assignment)
    session.flush()
    record_assignment_event(session, actor, "create-assignment", assignment)
    return assignment


def record_assignment_event(
    session: Session,
    actor: Principal | None,
    action: str,
    assignment: Assignment,
    person_ids: Sequence[int] = (),
    **details: int | bool,
) -> None:
    record_event(
        session,
        actor,
        action,
        course_id=assignment.course_id,
        assignment_id=assignment.id,
        person_ids=person_ids,
        **details,
    )


def submit_files(
    session: Session,
    blobs: BlobStore,
    actor: Principal | None,
    assignment: Assignment,
    person: Person,
    files: Sequence[IncomingFile],
    *,
    submitted_at: int | None = None,
    external_id: str | None = None,
    group_name: str = "",
) -> Submission:
    """Store one attempt of `person`. Calls may be repeated, and may arrive in any order.

    Raise ErasedWorkError if the attempt was erased before.
    """
    digests = [compute_digest(file.content) for file in files]
    if is_work_erased(session, create_author(person), digests, submitted_at):
        raise ErasedWorkError(f"This submission is refused: {ERASED_REASON}.")
    submission, is_changed = repository.add_submission(
        session,
        blobs,
        assignment,
        person,
        files,
        submitted_at=submitted_at,
        external_id=external_id,
        group_name=group_name,
    )
    if is_changed:
        record_assignment_event(session, actor, "add-submission", assignment, [person.id])
        request_comparison(session, assignment.id)
    return submission


def accept_upload(
    session: Session,
    blobs: BlobStore,
    actor: Principal | None,
    assignment: Assignment,
    archive_file: IncomingFile,
    *,
    by_file: bool = False,
) -> None:
    """Store a zip of submissions. The comparison job imports it."""
    sha256 = blobs.store_content(archive_file.content)
    session.add(
        Upload(assignment_id=assignment.id, name=archive_file.name, sha256=sha256, by_file=by_file)
    )
    record_assignment_event(session, actor, "upload-submissions", assignment)
    request_comparison(session, assignment.id)


def add_readings(
    session: Session,
    blobs: BlobStore,
    actor: Principal | None,
    course_id: int,
    files: Sequence[IncomingFile],
    *,
    is_public: bool = False,
) -> None:
    """Add those of `files` whose content is not yet a reading of the course."""
    digests = {reading.sha256 for reading in repository.list_readings(session, course_id)}
    added_count = 0
    for file in files:
        document = repository.create_document(blobs, file, DocumentKind.READING, course_id)
        if document.sha256 not in digests:
            digests.add(document.sha256)
            document.is_public = is_public
            session.add(document)
            added_count += 1
    if added_count:
        record_event(session, actor, "add-readings", course_id=course_id, file_count=added_count)
        request_course_comparisons(session, course_id)


def import_readings(
    archive: Archive, actor: Principal | None, course_id: int, files: Sequence[IncomingFile]
) -> None:
    """Like `add_readings`, in a transaction of its own, with each zip replaced by its members."""
    readings = []
    for file in expand_zips(files):
        # Stored first, so that the write lock is not held while large files are copied.
        sha256 = archive.blobs.store_content(file.content)
        readings.append(file._replace(content=archive.blobs.get_path(sha256)))
    with archive.begin_write() as session:
        add_readings(session, archive.blobs, actor, course_id, readings)


def set_prompt(
    session: Session,
    blobs: BlobStore,
    actor: Principal | None,
    assignment: Assignment,
    files: Sequence[IncomingFile],
    external_id: str | None = None,
) -> None:
    """Replace the prompt's files that have `external_id`, so an LMS's and a teacher's coexist."""
    prompts = repository.list_prompts(session, assignment.id)
    old_documents = [document for document in prompts if document.external_id == external_id]
    files = [file._replace(external_id=external_id) for file in files]
    documents = [
        repository.create_document(
            blobs, file, DocumentKind.TEMPLATE, assignment.course_id, assignment.id
        )
        for file in files
    ]
    if {(d.name, d.sha256) for d in documents} == {(d.name, d.sha256) for d in old_documents}:
        return
    for document in old_documents:
        session.delete(document)
    session.add_all(documents)
    record_assignment_event(session, actor, "set-prompt", assignment, file_count=len(files))
    request_comparison(session, assignment.id)


def delete_reading(session: Session, actor: Principal | None, reading: Document) -> None:
    """After the commit, call `delete_unreferenced_blobs`."""
    session.delete(reading)
    record_event(
        session, actor, "delete-reading", course_id=reading.course_id, document_id=reading.id
    )
    request_course_comparisons(session, reading.course_id)
