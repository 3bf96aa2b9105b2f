"""Fetches students' names from the roster service (NRPS), since a submission notice has none."""

from msgspec import Struct
from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.archive.jobs import enqueue_job
from plagls.archive.models import Assignment, Job, Person
from plagls.web.context import AppState
from plagls.web.lti.claims import ROSTER_SCOPE, LtiError
from plagls.web.lti.models import CourseRoster, Platform, SubmissionNotice
from plagls.web.lti.platform_client import PlatformClient
from plagls.web.lti.records import sanitize_display_name
from plagls.web.lti.transport import MAX_JOB_FAILURES
from plagls.web.routing import Extension

extension = Extension()

ROSTER_JOB = "lti-roster"  # its key is a course's id
_MEDIA_TYPE = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
_MAX_PAGES = 2000


class _Member(Struct):
    user_id: str | int
    name: str | None = None
    given_name: str | None = None
    family_name: str | None = None


class _RosterPage(Struct):
    members: list[_Member]


def request_roster(session: Session, course_id: int, delay_seconds: float = 0) -> None:
    enqueue_job(session, ROSTER_JOB, course_id, delay_seconds=delay_seconds)


@extension.add_job(ROSTER_JOB, queue="lti-metadata", max_failures=MAX_JOB_FAILURES)
def update_names(state: AppState, job: Job) -> None:
    """Name those who have submitted. No other member is stored, so an erased one stays erased."""
    course_id = int(job.key)
    with state.archive.begin_read() as session:
        if not (roster := session.get(CourseRoster, course_id)):
            return
        platform = session.get_one(Platform, roster.platform_id)
        submitters = (
            select(Person)
            .join(SubmissionNotice)
            .join(Assignment)
            .where(Assignment.course_id == course_id, Person.issuer == platform.issuer)
        )
        if not session.scalar(submitters.limit(1)):
            return
    names = fetch_names(PlatformClient(state, platform), roster.url)
    with state.archive.begin_write() as session:
        for person in session.scalars(submitters):
            person.name = names.get(person.subject) or person.name


def fetch_names(client: PlatformClient, url: str) -> dict[str, str]:
    """Return each member's name by their subject. It is empty if the platform withholds it."""
    names = {}
    for _ in range(_MAX_PAGES):
        response = client.call_service(ROSTER_SCOPE, "GET", url, accept=_MEDIA_TYPE)
        for member in response.decode_json(_RosterPage).members:
            name = member.name or f"{member.given_name or ''} {member.family_name or ''}"
            names[str(member.user_id)] = sanitize_display_name(name)
        if not (url := response.next_page_url):
            return names
    raise LtiError(f"The roster has over {_MAX_PAGES} pages.")
