"""The tables of the LTI tool. A row about a student is deleted with their `Person`."""

from enum import StrEnum

from sqlalchemy import JSON, BigInteger, UniqueConstraint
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
from plagls.archive.models import Person, Submission


class PlatformStatus(StrEnum):
    INVITED = "invited"  # it has a registration link, and no client id yet
    PENDING = "pending"  # it awaits the owner's approval, or was suspended
    APPROVED = "approved"


class Platform(Record):
    """One registration of this tool in an LMS."""

    __tablename__ = "lti_platforms"
    __table_args__ = (UniqueConstraint("issuer", "client_id"), UNIQUE_IDS)

    name: Mapped[str]
    status: Mapped[PlatformStatus]
    # These receive service requests and may frame the tool. The first identifies the LMS.
    origins: Mapped[list[str]] = mapped_column(JSON)
    invitation_code: Mapped[str | None] = mapped_column(unique=True)
    issuer: Mapped[str] = mapped_column(default="")
    client_id: Mapped[str | None]
    deployment_ids: Mapped[list[str]] = mapped_column(JSON, default=list)  # empty: any
    authorization_url: Mapped[str] = mapped_column(default="")
    token_url: Mapped[str] = mapped_column(default="")
    token_audience: Mapped[str] = mapped_column(default="")  # empty: `token_url`
    key_set_url: Mapped[str] = mapped_column(default="")
    key_set: Mapped[JsonObject] = mapped_column(default=dict)  # as last fetched
    key_set_fetched_at: Mapped[float] = mapped_column(default=0.0)  # Unix time
    course_key_prefix: Mapped[str] = mapped_column(default="")  # of Course.external_key
    created_at: Mapped[UnixTime] = mapped_column(default=get_unix_time)


class SigningKey(Record):
    """There are two rows. The first signs, and the second is published in advance."""

    __tablename__ = "lti_signing_keys"

    key_id: Mapped[str]
    private_pem: Mapped[str]
    created_at: Mapped[UnixTime] = mapped_column(default=get_unix_time)


class LoginAttempt(Base):
    """An OIDC login that awaits its launch, which deletes the row."""

    __tablename__ = "lti_login_attempts"

    state: Mapped[str] = mapped_column(primary_key=True)
    nonce: Mapped[str]
    platform_id: Mapped[int] = reference_table("lti_platforms")
    expires_at: Mapped[UnixTime] = mapped_column(index=True)


class CourseRoster(Base):
    __tablename__ = "lti_course_rosters"

    course_id: Mapped[int] = reference_table("courses", primary_key=True)
    platform_id: Mapped[int] = reference_table("lti_platforms")
    url: Mapped[str]


class ReportRelease(Base):
    """A row means that each student of the assignment may open their own report."""

    __tablename__ = "lti_report_releases"

    assignment_id: Mapped[int] = reference_table("assignments", primary_key=True)


class SubmissionNotice(Record):
    """One attempt, as announced to one processor. A repeated notice has the same row."""

    __tablename__ = "lti_submission_notices"
    __table_args__ = (
        UniqueConstraint("person_id", "assignment_id", "external_id", "report_url"),
        UNIQUE_IDS,
    )

    platform_id: Mapped[int] = reference_table("lti_platforms")
    assignment_id: Mapped[int] = reference_table("assignments")
    person_id: Mapped[int] = reference_table("people")
    external_id: Mapped[str]  # of the attempt
    report_url: Mapped[str]
    message_id: Mapped[str]  # of the last notice
    assets: Mapped[list[JsonObject]] = mapped_column(JSON)  # each is a `claims.Asset`
    attempt: Mapped[int]  # 0 if the platform does not number attempts
    submitted_at: Mapped[UnixTime]
    group_name: Mapped[str]  # empty for individual work
    submission_id: Mapped[int | None] = reference_table("submissions")  # None until it is stored
    is_downloaded: Mapped[bool] = mapped_column(default=False)
    failure_count: Mapped[int] = mapped_column(default=0)
    error: Mapped[str] = mapped_column(default="")

    person: Mapped[Person] = relationship()
    submission: Mapped[Submission | None] = relationship()

    @property
    def sort_key(self) -> tuple[int, int, int]:
        """Orders one student's attempts."""
        return self.attempt, self.submitted_at, self.id


class PostedReport(Record):
    """The last report that was sent for one asset."""

    __tablename__ = "lti_posted_reports"
    __table_args__ = (UniqueConstraint("assignment_id", "report_url", "asset_id"), UNIQUE_IDS)

    platform_id: Mapped[int] = reference_table("lti_platforms")
    assignment_id: Mapped[int] = reference_table("assignments")
    person_id: Mapped[int] = reference_table("people")
    report_url: Mapped[str]
    asset_id: Mapped[str]
    content: Mapped[JsonObject]  # empty unless the platform is known to have it
    timestamp_milliseconds: Mapped[int] = mapped_column(BigInteger)
    error: Mapped[str] = mapped_column(default="")
