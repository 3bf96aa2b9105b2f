"""Converts between a Person of the archive and the Author that the engine compares."""

from collections.abc import Iterable

from sqlalchemy import Select, delete, exists, or_, select
from sqlalchemy.orm import Session

from plagls.archive.models import Person, Submission
from plagls.core.authors import Author, AuthorId, IdScope

# The issuer of an id from a downloaded zip is "SCOPE:ORIGIN", with a value of IdScope as SCOPE.
# For an account, ORIGIN is the name of the LMS. Otherwise it is an assignment's id.
_SCOPES_BY_PREFIX = {scope.value: scope for scope in IdScope}
# A launch's subject is not a download's user id, so the two are matched by name.
_LAUNCH_LMS_NAME = "launch"
_WORK_COLUMNS = frozenset(["person_id", "submission_id"])


def upsert_person(
    session: Session, issuer: str, subject: str, name: str = "", tag: str = ""
) -> Person:
    """Return the person (`issuer`, `subject`), created if new. A non-empty `name` is stored."""
    person = session.scalar(select(Person).filter_by(issuer=issuer, subject=subject))
    if person is None:
        person = Person(issuer=issuer, subject=subject, name=name, tag=tag)
        session.add(person)
        session.flush()
    elif name:
        person.name = name
    return person


def get_identity(author: Author, assignment_id: int) -> tuple[str, str]:
    """Return the issuer and subject of the `author` of a file in a downloaded zip."""
    origin = author.id.lms_name if author.id.scope is IdScope.ACCOUNT else assignment_id
    return f"{author.id.scope}:{origin}", author.id.key


def format_alias_issuer(issuer: str, assignment_id: int) -> str:
    """Return the issuer of a person's anonymous name in one assignment. The AuthorId is shared."""
    return f"{issuer}#{assignment_id}"


def create_author(person: Person) -> Author:
    prefix, _, origin = person.issuer.partition(":")
    scope = _SCOPES_BY_PREFIX.get(prefix)
    if scope is None:
        site_url = person.issuer.partition("#")[0]
        author_id = AuthorId(IdScope.ACCOUNT, person.subject, site_url, _LAUNCH_LMS_NAME)
    elif scope is IdScope.ACCOUNT:
        author_id = AuthorId(scope, person.subject, lms_name=origin)
    else:
        author_id = AuthorId(scope, person.subject, origin)
    return Author(get_display_name(person), author_id, person.tag)


def get_display_name(person: Person) -> str:
    return person.name or format_default_name(person.id)


def format_default_name(person_id: int) -> str:
    return f"Student {person_id}"


def select_people_without_work(person_ids: Iterable[int]) -> Select[int]:
    """Select those of `person_ids` who have no submission, either stored or announced."""
    # An adapter's table with both columns has a row for work that is announced and not yet stored.
    tables = [t for t in Person.metadata.tables.values() if _WORK_COLUMNS.issubset(t.c.keys())]
    has_work = (exists().where(t.c.person_id == Person.id) for t in (Submission.__table__, *tables))
    return select(Person.id).where(Person.id.in_(person_ids), ~or_(*has_work))


def delete_people_without_work(session: Session, person_ids: Iterable[int]) -> None:
    """This also deletes their names and their sessions."""
    unused_ids = session.scalars(select_people_without_work(person_ids)).all()
    session.execute(delete(Person).where(Person.id.in_(unused_ids)))
