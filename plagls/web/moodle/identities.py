"""Maps a Moodle site's keys to rows of the archive.

A user is the Person (site URL, user id), as in an LTI launch from the same site. A group is a
Person too. Under anonymous marking, an author is an alias that exists in one assignment.
"""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.archive.models import Assignment, Person, Submission
from plagls.archive.people import format_alias_issuer, upsert_person
from plagls.web.moodle.messages import SubmissionUpload

_DEFAULT_GROUP_KEY = "group-0"  # the students of a course who are in no group


def format_external_key(issuer: str, key: str) -> str:
    return f"moodle:{issuer}:{key}"


def find_assignment(session: Session, issuer: str, key: str) -> Assignment | None:
    query = select(Assignment).filter_by(external_key=format_external_key(issuer, key))
    return session.scalar(query)


def format_subject(author_key: str) -> str:
    return author_key.removeprefix("user-")


def upsert_author(
    session: Session, issuer: str, assignment: Assignment, author_key: str, upload: SubmissionUpload
) -> Person:
    subject = format_subject(author_key)
    if upload.is_anonymous or author_key == _DEFAULT_GROUP_KEY:
        alias_issuer = format_alias_issuer(issuer, assignment.id)
        return upsert_person(session, alias_issuer, subject, upload.name)
    # The tag tells namesakes apart.
    return upsert_person(session, issuer, subject, upload.name, tag=subject)


def list_attempts(session: Session, assignment_id: int, author_key: str) -> Sequence[Submission]:
    """Return the author's attempts, whether they were stored under a name or an alias."""
    query = select(Submission).filter_by(assignment_id=assignment_id, external_id=author_key)
    return session.scalars(query.order_by(Submission.id)).all()
