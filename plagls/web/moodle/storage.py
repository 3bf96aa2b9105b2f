"""Applies the plugin's requests to the archive. Each function can be repeated safely."""

from collections.abc import Sequence
from datetime import UTC, date, datetime

from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.archive import repository
from plagls.archive.blobs import BlobStore
from plagls.archive.models import Assignment, Course, Submission
from plagls.archive.people import delete_people_without_work
from plagls.archive.repository import IncomingFile
from plagls.parsing.registry import get_rejection_reason
from plagls.services import archive_erasure, coursework
from plagls.web.moodle import identities
from plagls.web.moodle.messages import AssignmentUpload, ReadingEntry, SubmissionUpload


def store_assignment(
    session: Session, issuer: str, key: str, upload: AssignmentUpload
) -> Assignment:
    course = _store_course(session, issuer, upload)
    assignment = identities.find_assignment(session, issuer, key) or coursework.create_assignment(
        session, None, course.id, upload.name, identities.format_external_key(issuer, key)
    )
    assignment.name = upload.name
    return assignment


def _store_course(session: Session, issuer: str, upload: AssignmentUpload) -> Course:
    external_key = identities.format_external_key(issuer, upload.course_key)
    course = session.scalar(select(Course).filter_by(external_key=external_key))
    if course is None:
        course = Course(name=upload.course_name, external_key=external_key)
        coursework.create_course(session, None, course)
    course.name = upload.course_name
    if start_date := _convert_date(upload.course_start):
        course.term = start_date.isoformat()
    course.term_end = _convert_date(upload.course_end) or course.term_end
    return course


def _convert_date(unix_time: int) -> date | None:
    return datetime.fromtimestamp(unix_time, UTC).date() if unix_time else None


def sync_readings(
    session: Session, blobs: BlobStore, course_id: int, entries: Sequence[ReadingEntry]
) -> list[str]:
    """Delete the plugin's readings that `entries` lacks, and return the keys still to be sent.

    Media and other formats with no text are left out. A document that is too large is listed
    among the course's readings with that reason, and is not requested.
    """
    # Of two entries with the same content, the public one is last.
    entries_by_key = {e.key: e for e in sorted(entries, key=lambda entry: entry.is_public)}
    for reading in repository.list_readings(session, course_id):
        if entry := entries_by_key.pop(reading.external_id or "", None):
            reading.is_public = entry.is_public
        elif reading.external_id:
            coursework.delete_reading(session, None, reading)
    missing_keys = []
    for entry in entries_by_key.values():
        if get_rejection_reason(entry.name, 0):
            continue
        if reason := get_rejection_reason(entry.name, entry.size):
            placeholder = IncomingFile(entry.name, entry.key.encode(), entry.key, reason)
            coursework.add_readings(session, blobs, None, course_id, [placeholder])
        else:
            missing_keys.append(entry.key)
    return missing_keys


def store_submission(
    session: Session,
    blobs: BlobStore,
    issuer: str,
    assignment: Assignment,
    author_key: str,
    upload: SubmissionUpload,
    files: Sequence[IncomingFile],
) -> None:
    """Make `files` the author's only attempt, as in Moodle."""
    person = identities.upsert_author(session, issuer, assignment, author_key, upload)
    attempts = identities.list_attempts(session, assignment.id, author_key)
    previous_person_ids = {attempt.person_id for attempt in attempts} - {person.id}
    for attempt in attempts:
        # When identities are revealed, the attempt keeps its row and so the teacher's decisions.
        attempt.person = person
    session.flush()
    current = coursework.submit_files(
        session,
        blobs,
        None,
        assignment,
        person,
        files,
        submitted_at=upload.submitted_at,
        external_id=author_key,
    )
    current.is_current = True  # even if it is older, because Moodle has deleted the later one
    superseded_ids = [attempt.id for attempt in attempts if attempt is not current]
    archive_erasure.erase_submissions(
        session, Submission.id.in_(superseded_ids), is_permanent=False
    )
    if previous_person_ids:
        delete_people_without_work(session, previous_person_ids)
        coursework.request_comparison(session, assignment.id)


def delete_submission(
    session: Session, assignment: Assignment, author_key: str, *, is_permanent: bool
) -> None:
    if attempts := identities.list_attempts(session, assignment.id, author_key):
        action = "erase-submission" if is_permanent else "withdraw-submission"
        person_ids = [attempt.person_id for attempt in attempts]
        coursework.record_assignment_event(session, None, action, assignment, person_ids)
        condition = Submission.id.in_([attempt.id for attempt in attempts])
        archive_erasure.erase_submissions(session, condition, is_permanent=is_permanent)
