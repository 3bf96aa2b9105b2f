"""Adds and finds documents and submissions. Each function runs in its caller's transaction."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from sqlalchemy import Select, select
from sqlalchemy.orm import Session, joinedload, selectinload

from plagls.archive.blobs import BlobStore
from plagls.archive.database import Archive
from plagls.archive.models import Assignment, Document, Person, Submission, Upload
from plagls.core.metadata import DocumentKind


class IncomingFile(NamedTuple):
    name: str  # its extension selects the parser
    content: bytes | IO[bytes] | Path
    external_id: str | None = None
    rejection_reason: str = ""  # why it cannot be checked, if that is known on arrival


def create_document(
    blobs: BlobStore,
    file: IncomingFile,
    kind: DocumentKind,
    course_id: int,
    assignment_id: int | None = None,
) -> Document:
    """Store the content of `file`, and return a row that is not yet in a session."""
    sha256 = blobs.store_content(file.content)
    return Document(
        kind=kind,
        course_id=course_id,
        assignment_id=assignment_id,
        name=file.name,
        sha256=sha256,
        byte_count=blobs.get_path(sha256).stat().st_size,
        external_id=file.external_id,
        rejection_reason=file.rejection_reason,
    )


def add_submission(
    session: Session,
    blobs: BlobStore,
    assignment: Assignment,
    person: Person,
    files: Sequence[IncomingFile],
    *,
    submitted_at: int | None = None,
    external_id: str | None = None,
    group_name: str = "",
) -> tuple[Submission, bool]:
    """Return the attempt that has `files`, and whether this call changed the assignment.

    Repeating a call changes nothing. A new attempt becomes the current one, unless its
    `submitted_at` is earlier than that one's, so attempts may arrive in any order.
    """
    documents = [
        create_document(blobs, file, DocumentKind.SUBMISSION, assignment.course_id, assignment.id)
        for file in files
    ]
    query = select(Submission).filter_by(assignment_id=assignment.id, person_id=person.id)
    attempts = session.scalars(query).all()
    current = next((attempt for attempt in attempts if attempt.is_current), None)
    for attempt in attempts:
        is_same_time = submitted_at is not None and attempt.submitted_at == submitted_at
        if (
            (attempt is current or is_same_time)
            and attempt.external_id == external_id
            and _list_contents(attempt.documents) == _list_contents(documents)
        ):
            is_changed = attempt.group_name != group_name
            attempt.group_name = group_name
            return attempt, is_changed
    is_outdated = bool(current and submitted_at and submitted_at < (current.submitted_at or 0))
    if current and not is_outdated:
        current.is_current = False
    submission = Submission(
        assignment_id=assignment.id,
        person_id=person.id,
        attempt=max((attempt.attempt for attempt in attempts), default=0) + 1,
        is_current=not is_outdated,
        group_name=group_name,
        submitted_at=submitted_at,
        external_id=external_id,
        documents=documents,
    )
    session.add(submission)
    session.flush()
    return submission, True


def _list_contents(documents: Iterable[Document]) -> list[tuple[str, ...]]:
    return sorted((d.sha256, d.external_id or "", d.rejection_reason, d.name) for d in documents)


def select_current_submissions(assignment_id: int) -> Select[Submission]:
    """Return a query that also loads each submission's person and documents."""
    return (
        select(Submission)
        .filter_by(assignment_id=assignment_id, is_current=True)
        .options(joinedload(Submission.person), selectinload(Submission.documents))
        .order_by(Submission.id)
    )


def find_current_submission(
    session: Session, assignment_id: int, person_id: int
) -> Submission | None:
    return session.scalar(select_current_submissions(assignment_id).filter_by(person_id=person_id))


def list_readings(session: Session, course_id: int) -> Sequence[Document]:
    query = select(Document).filter_by(course_id=course_id, kind=DocumentKind.READING)
    return session.scalars(query.order_by(Document.name, Document.id)).all()


def list_prompts(session: Session, assignment_id: int) -> Sequence[Document]:
    query = select(Document).filter_by(assignment_id=assignment_id, kind=DocumentKind.TEMPLATE)
    return session.scalars(query.order_by(Document.name, Document.id)).all()


def delete_unreferenced_blobs(archive: Archive, digests: Iterable[str] | None = None) -> None:
    """Delete those of `digests`, or of all blobs, that no row refers to.

    Call it after the commit that deletes the rows. It holds the write lock, under which each new
    row's blob is stored, so it never deletes a blob that is about to be referenced.
    """
    with archive.begin_write() as session:
        candidates = archive.blobs.list_digests() if digests is None else set(digests)
        _delete_unreferenced(session, archive.blobs, candidates)


def release_upload(archive: Archive, upload_id: int) -> None:
    """Delete the blob of an imported upload. If interrupted, the row still names it."""
    with archive.begin_write() as session:
        if (upload := session.get(Upload, upload_id)) and (sha256 := upload.sha256):
            upload.sha256 = None
            session.flush()
            _delete_unreferenced(session, archive.blobs, {sha256})


def _delete_unreferenced(session: Session, blobs: BlobStore, candidates: set[str]) -> None:
    referenced = session.scalars(select(Document.sha256).union(select(Upload.sha256)))
    for sha256 in candidates.difference(referenced):
        blobs.delete_blob(sha256)
