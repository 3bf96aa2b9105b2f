"""The database schema. A change needs a migration in `migrations/versions`.

A student's name is stored only in `Person`. Their text is stored only in rows that are deleted
with their `Document`. Results contain spans and ids, so erasure is a cascading delete.
"""

from datetime import date
from enum import StrEnum

from sqlalchemy import JSON, BigInteger, ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from plagls.archive.columns import (
    UNIQUE_IDS,
    Base,
    JsonObject,
    Record,
    UnixTime,
    get_unix_time,
    reference_table,
)
from plagls.core.findings import Severity, SourceKind
from plagls.core.metadata import DocumentKind


class Role(StrEnum):
    OWNER = "owner"
    TEACHER = "teacher"
    STUDENT = "student"


class DecisionKind(StrEnum):
    DISMISS = "dismiss"  # one match, on both sides
    PROMPT = "prompt"  # a passage, wherever it occurs in the assignment
    EXCLUDE = "exclude"  # every match with one source


class Course(Record):
    """One term of a course."""

    __tablename__ = "courses"

    name: Mapped[str]
    term: Mapped[str] = mapped_column(default="")
    term_end: Mapped[date | None]  # orders the submissions that have no time
    retention_days: Mapped[int | None]  # None: keep until erased
    external_key: Mapped[str | None] = mapped_column(unique=True)  # identifies it in an LMS
    created_at: Mapped[UnixTime] = mapped_column(default=get_unix_time)

    @property
    def label(self) -> str:
        return f"{self.name} {self.term}".strip()


class Assignment(Record):
    __tablename__ = "assignments"

    course_id: Mapped[int] = reference_table("courses")
    name: Mapped[str]
    external_key: Mapped[str | None] = mapped_column(unique=True)
    created_at: Mapped[UnixTime] = mapped_column(default=get_unix_time)
    checked_at: Mapped[UnixTime | None]
    check_summary: Mapped[JsonObject] = mapped_column(default=dict)  # version, settings, scope

    course: Mapped[Course] = relationship()


class Person(Record):
    __tablename__ = "people"
    __table_args__ = (UniqueConstraint("issuer", "subject"), UNIQUE_IDS)

    issuer: Mapped[str]  # an LMS's URL, or one of the prefixes in `archive.people`
    subject: Mapped[str]
    name: Mapped[str]  # empty if the LMS withholds it
    tag: Mapped[str] = mapped_column(default="")  # as in Author


class Submission(Record):
    """One attempt of one person at one assignment. Only the current attempt is compared."""

    __tablename__ = "submissions"
    __table_args__ = (UniqueConstraint("assignment_id", "person_id", "attempt"), UNIQUE_IDS)

    assignment_id: Mapped[int] = reference_table("assignments")
    person_id: Mapped[int] = reference_table("people")
    attempt: Mapped[int]  # from 1, in order of arrival
    is_current: Mapped[bool]
    group_name: Mapped[str] = mapped_column(default="")
    submitted_at: Mapped[UnixTime | None]
    received_at: Mapped[UnixTime] = mapped_column(default=get_unix_time)
    external_id: Mapped[str | None]

    person: Mapped[Person] = relationship()
    documents: Mapped[list[Document]] = relationship(
        back_populates="submission", order_by="Document.id", passive_deletes="all"
    )


class Document(Record):
    """A reading of a course, a prompt of an assignment, or a file of a submission."""

    __tablename__ = "documents"

    kind: Mapped[DocumentKind]
    course_id: Mapped[int] = reference_table("courses")
    assignment_id: Mapped[int | None] = reference_table("assignments")  # None for a reading
    submission_id: Mapped[int | None] = reference_table("submissions")
    name: Mapped[str]  # its extension selects the parser
    sha256: Mapped[str] = mapped_column(index=True)  # the key of its blob
    byte_count: Mapped[int] = mapped_column(BigInteger)
    is_public: Mapped[bool] = mapped_column(default=False)  # a reading that students may read
    external_id: Mapped[str | None]
    rejection_reason: Mapped[str] = mapped_column(default="")  # known on arrival; never parsed
    created_at: Mapped[UnixTime] = mapped_column(default=get_unix_time)
    # From the last comparison:
    skip_reason: Mapped[str] = mapped_column(default="")
    check_result: Mapped[JsonObject] = mapped_column(default=dict)  # empty if it was not compared

    submission: Mapped[Submission | None] = relationship(back_populates="documents")


class DocumentText(Base):
    """The parsed form of a document, to which the spans of matches refer."""

    __tablename__ = "document_texts"

    document_id: Mapped[int] = reference_table("documents", primary_key=True)
    data: Mapped[bytes]


class Upload(Record):
    """An accepted zip of submissions. Its blob is deleted once it is imported or has failed."""

    __tablename__ = "uploads"

    assignment_id: Mapped[int] = reference_table("assignments")
    name: Mapped[str]
    sha256: Mapped[str | None]  # None after the import
    by_file: Mapped[bool] = mapped_column(default=False)  # as in `load_class`
    error: Mapped[str] = mapped_column(default="")
    summary: Mapped[JsonObject] = mapped_column(default=dict)  # counts and notices, without names
    created_at: Mapped[UnixTime] = mapped_column(default=get_unix_time)


class Match(Record):
    """One source of one finding, before any decision is applied."""

    __tablename__ = "matches"

    assignment_id: Mapped[int] = reference_table("assignments")
    document_id: Mapped[int] = reference_table("documents")
    finding_index: Mapped[int]  # equal for the sources of one finding, which are in order of id
    start: Mapped[int]
    end: Mapped[int]
    severity: Mapped[Severity]
    source_document_id: Mapped[int | None] = reference_table("documents")
    source_start: Mapped[int]
    source_end: Mapped[int]
    source_kind: Mapped[SourceKind | None]
    details: Mapped[JsonObject]  # the other fields of the Finding


class StudentScore(Base):
    """The result of a student's current attempt. There is no row until it has been compared."""

    __tablename__ = "student_scores"

    submission_id: Mapped[int] = reference_table("submissions", primary_key=True)
    assignment_id: Mapped[int] = reference_table("assignments")
    word_count: Mapped[int]  # 0 if no file could be read
    is_complete: Mapped[bool]  # False if a file was skipped or a detector failed
    similarity: Mapped[float]  # after decisions
    warning_count: Mapped[int]  # after decisions
    shares: Mapped[JsonObject]  # after decisions; the fields of WordShares
    base_shares: Mapped[JsonObject]  # before decisions; those fields and "similarity"


class PairScore(Base):
    __tablename__ = "pair_scores"

    first_submission_id: Mapped[int] = reference_table("submissions", primary_key=True)
    second_submission_id: Mapped[int] = reference_table("submissions", primary_key=True)
    assignment_id: Mapped[int] = reference_table("assignments")
    is_identical: Mapped[bool]
    passage_count: Mapped[int]  # after decisions
    first_share: Mapped[float]  # after decisions
    second_share: Mapped[float]
    first_base_share: Mapped[float]
    second_base_share: Mapped[float]


class CommonText(Record):
    """Text that several students share, as the document `document_id` has it."""

    __tablename__ = "common_texts"

    assignment_id: Mapped[int] = reference_table("assignments")
    document_id: Mapped[int] = reference_table("documents")
    text: Mapped[str]
    submission_ids: Mapped[list[int]] = mapped_column(JSON)
    is_ambiguous: Mapped[bool]


class Decision(Record):
    """A teacher's ruling. It refers to documents and text, which outlive a comparison's rows."""

    __tablename__ = "decisions"

    assignment_id: Mapped[int] = reference_table("assignments")
    kind: Mapped[DecisionKind]
    batch_id: Mapped[int] = mapped_column(default=0)  # the id of the first row of one action
    document_id: Mapped[int | None] = reference_table("documents")  # None for EXCLUDE
    start: Mapped[int] = mapped_column(default=0)
    quote: Mapped[str] = mapped_column(default="")  # the text of `document_id` from `start`
    source_document_id: Mapped[int | None] = reference_table("documents")
    reason: Mapped[str]
    actor_role: Mapped[Role]
    actor_person_id: Mapped[int | None] = mapped_column(
        ForeignKey("people.id", ondelete="SET NULL")
    )
    created_at: Mapped[UnixTime] = mapped_column(default=get_unix_time)
    undone_at: Mapped[UnixTime | None]


class DecisionEffect(Record):
    """The part of a match that a decision sets aside. It is derived again after a comparison."""

    __tablename__ = "decision_effects"

    decision_id: Mapped[int] = reference_table("decisions")
    match_id: Mapped[int] = reference_table("matches")
    start: Mapped[int]
    end: Mapped[int]


class AuditEvent(Record):
    """It has ids without foreign keys, and no names, so that it outlives an erasure."""

    __tablename__ = "audit_events"

    created_at: Mapped[UnixTime] = mapped_column(default=get_unix_time)
    action: Mapped[str]
    actor_role: Mapped[Role | None]  # None for the app itself
    actor_person_id: Mapped[int | None]
    course_id: Mapped[int | None] = mapped_column(index=True)
    assignment_id: Mapped[int | None]
    details: Mapped[JsonObject]


class LoginSession(Base):
    __tablename__ = "sessions"

    token_digest: Mapped[str] = mapped_column(primary_key=True)
    role: Mapped[Role]
    person_id: Mapped[int | None] = reference_table("people")
    course_id: Mapped[int | None] = reference_table("courses")
    assignment_id: Mapped[int | None] = reference_table("assignments")
    frame_ancestors: Mapped[str]  # space-separated origins that may frame the session's pages
    expires_at: Mapped[UnixTime] = mapped_column(index=True)


class Job(Record):
    """Requested work. The row is deleted only after the work has succeeded."""

    __tablename__ = "jobs"
    __table_args__ = (UniqueConstraint("kind", "key"), UNIQUE_IDS)

    kind: Mapped[str]
    key: Mapped[str]
    payload: Mapped[JsonObject]
    request_count: Mapped[int]  # the job runs again if this changes during a run
    run_after: Mapped[float | None]  # Unix time; None once it has failed for good
    failure_count: Mapped[int]
    error: Mapped[str]
    progress: Mapped[JsonObject]  # "stage", "completed" and "total"; empty until it starts

    @property
    def has_failed(self) -> bool:
        """Whether it has no retry left."""
        return self.run_after is None
