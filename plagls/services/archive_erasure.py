"""Erases students, terms and expired work from the archive.

The rows are deleted in the caller's transaction, which also requests a job that deletes the files,
indexes and cached results. So an erasure is completed even after a crash.
"""

import re
import shutil
import time
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from typing import Any
from uuid import uuid4

from sqlalchemy import ColumnElement, delete, exists, select
from sqlalchemy.orm import Session, joinedload, selectinload

from plagls.archive.database import Archive
from plagls.archive.erased_work import record_erasure
from plagls.archive.jobs import enqueue_job
from plagls.archive.models import (
    Assignment,
    Course,
    Decision,
    Document,
    LoginSession,
    Match,
    Person,
    Submission,
    Upload,
)
from plagls.archive.people import create_author, select_people_without_work
from plagls.archive.repository import delete_unreferenced_blobs
from plagls.core.erasure import list_file_keys, list_student_keys
from plagls.index.retention import delete_orphaned_artifacts, evict_unused_indexes
from plagls.parsing.ocr.cache import delete_results_by_digest
from plagls.services.archive_index import SOURCES_DIRECTORY_NAME, remove_deleted_work
from plagls.services.audit import record_event
from plagls.services.coursework import request_comparison
from plagls.services.principals import Principal

PURGE_JOB = "purge"
RETENTION_JOB = "apply-retention"  # its key is the number of the day on which it runs
_SECONDS_PER_DAY = 24 * 3600
_MIN_NAME_PART_CHARS = 3


def erase_people(session: Session, actor: Principal | None, people: Sequence[Person]) -> None:
    """Erase `people`, with their work in every course, also under an anonymous alias."""
    author_ids = {create_author(person).id for person in people}
    candidates = select(Person).where(Person.subject.in_({person.subject for person in people}))
    people = [p for p in session.scalars(candidates) if create_author(p).id in author_ids]
    person_ids = [person.id for person in people]
    record_erasure(session, {key for p in people for key in list_student_keys(create_author(p))})
    submission_count = erase_submissions(session, Submission.person_id.in_(person_ids))
    _remove_names_from_reasons(session, (person.name for person in people))
    session.execute(delete(Person).where(Person.id.in_(person_ids)))
    record_event(
        session, actor, "erase-student", person_ids=person_ids, submission_count=submission_count
    )


def erase_course(session: Session, actor: Principal | None, course_id: int) -> None:
    """Erase one term of a course: its work, readings, prompts and decisions."""
    assignment_ids = session.scalars(select(Assignment.id).filter_by(course_id=course_id)).all()
    submission_count = erase_submissions(session, Submission.assignment_id.in_(assignment_ids))
    digests = session.scalars(
        select(Document.sha256)
        .filter_by(course_id=course_id)
        .union(select(Upload.sha256).where(Upload.assignment_id.in_(assignment_ids)))
    ).all()
    sources = [f"readings-{course_id}", f"public-readings-{course_id}"]
    _request_purge(session, digests, [*sources, *(f"prompt-{key}" for key in assignment_ids)])
    session.execute(delete(Course).filter_by(id=course_id))
    record_event(
        session, actor, "erase-term", course_id=course_id, submission_count=submission_count
    )


def withdraw_assignment(session: Session, assignment: Assignment) -> None:
    """Delete an assignment that its LMS may restore, and its course if that has no other."""
    erase_submissions(session, Submission.assignment_id == assignment.id, is_permanent=False)
    digests = session.scalars(
        select(Document.sha256)
        .filter_by(assignment_id=assignment.id)
        .union(select(Upload.sha256).filter_by(assignment_id=assignment.id))
    )
    _request_purge(session, digests, [f"prompt-{assignment.id}"])
    session.execute(delete(Assignment).filter_by(id=assignment.id))
    if not session.scalar(select(exists().where(Assignment.course_id == assignment.course_id))):
        erase_course(session, None, assignment.course_id)


def erase_submissions(
    session: Session, condition: ColumnElement[bool], *, is_permanent: bool = True
) -> int:
    """Erase the submissions that meet `condition`, and return their number.

    A person who then has no stored or announced work and no session is deleted too. Without
    `is_permanent`, as for work that is withdrawn in an LMS, it may be stored again, and no reason
    is rewritten.
    """
    query = select(Submission).where(condition)
    submissions = session.scalars(
        query.options(joinedload(Submission.person), selectinload(Submission.documents))
    ).all()
    if not submissions:
        return 0
    digests = {s: [document.sha256 for document in s.documents] for s in submissions}
    keys = (list_file_keys(create_author(s.person), digests[s]) for s in submissions)
    if is_permanent:
        record_erasure(session, set[str]().union(*keys))
    assignment_ids = {submission.assignment_id for submission in submissions}
    document_ids = select(Document.id).join(Submission).where(condition)
    citing_ids = select(Match.assignment_id).where(Match.source_document_id.in_(document_ids))
    for assignment_id in assignment_ids.union(session.scalars(citing_ids.distinct())):
        request_comparison(session, assignment_id)
    _request_purge(session, [digest for values in digests.values() for digest in values], [])
    people = {submission.person for submission in submissions}
    session.execute(delete(Submission).where(condition))
    unused = select_people_without_work([person.id for person in people])
    has_session = exists().where(LoginSession.person_id == Person.id)
    unused_ids = set(session.scalars(unused.where(~has_session)))
    unused_people = [person for person in people if person.id in unused_ids]
    if is_permanent:
        _remove_names_from_reasons(session, (person.name for person in unused_people))
    session.execute(delete(Person).where(Person.id.in_(unused_ids)))
    return len(submissions)


def _remove_names_from_reasons(session: Session, names: Iterable[str]) -> None:
    """A teacher may have named the student in the reason for a decision about someone else."""
    parts = {
        p for name in names for p in re.findall(r"\w+", name) if len(p) >= _MIN_NAME_PART_CHARS
    }
    for decision in session.scalars(select(Decision)) if parts else ():
        decision.reason = re.sub(
            r"\w+", lambda word: "[erased]" if word[0] in parts else word[0], decision.reason
        )


def _request_purge(
    session: Session, digests: Iterable[str | None], sources: Collection[str]
) -> None:
    payload = {"digests": sorted(set(filter(None, digests))), "sources": sorted(sources)}
    enqueue_job(session, PURGE_JOB, uuid4().hex, payload)


def purge_files(archive: Archive, payload: dict[str, Any]) -> None:
    """Run a PURGE_JOB. No comparison may run meanwhile, since it could write an index again."""
    delete_unreferenced_blobs(archive, payload["digests"])
    delete_results_by_digest(payload["digests"])
    roots = [archive.data_directory / SOURCES_DIRECTORY_NAME / name for name in payload["sources"]]
    source_ids = set(map(str, roots))
    evict_unused_indexes(lambda source_id: source_id not in source_ids)
    remove_deleted_work(archive)
    delete_orphaned_artifacts()
    for root in roots:
        shutil.rmtree(root, ignore_errors=True)
    archive.discard_deleted_rows()


def request_retention(session: Session, delay_days: int = 0) -> None:
    day = int(time.time() // _SECONDS_PER_DAY) + delay_days
    delay_seconds = max(0, day * _SECONDS_PER_DAY - time.time())
    enqueue_job(session, RETENTION_JOB, day, delay_seconds=delay_seconds)


def apply_retention(session: Session) -> None:
    """Erase the work that has expired, and request the next day's run.

    The period counts from the end of the term, or from a submission's arrival if there is none.
    """
    courses = session.scalars(select(Course).where(Course.retention_days.is_not(None))).all()
    for course in courses:
        assert course.retention_days
        assignment_ids = select(Assignment.id).filter_by(course_id=course.id)
        condition: ColumnElement[bool] = Submission.assignment_id.in_(assignment_ids)
        if not course.term_end:
            oldest_time = time.time() - course.retention_days * _SECONDS_PER_DAY
            condition &= Submission.received_at < oldest_time
        elif (date.today() - course.term_end).days <= course.retention_days:
            continue
        if count := erase_submissions(session, condition):
            record_event(session, None, "expire-work", course_id=course.id, submission_count=count)
    if courses:
        request_retention(session, delay_days=1)
