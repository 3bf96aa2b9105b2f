"""Maps the context and activity of a verified message to a course and an assignment."""

from contextlib import suppress
from datetime import date

from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.archive.models import Assignment, Course
from plagls.services import coursework
from plagls.web.lti.claims import CourseMessage, Resource
from plagls.web.lti.models import CourseRoster, Platform
from plagls.web.moodle.identities import format_external_key

_MAX_NAME_CHARS = 200
_ISO_DATE_CHARS = len("YYYY-MM-DD")


def sanitize_display_name(name: str | None) -> str:
    return " ".join((name or "").split())[:_MAX_NAME_CHARS]


def format_course_key_prefix(platform: Platform) -> str:
    """The result omits the client id, so that a new registration of an LMS keeps its courses.

    The issuer alone would not do: unrelated Canvas sites share one.
    """
    if platform.authorization_url == f"{platform.issuer}/mod/lti/auth.php":
        return format_external_key(platform.issuer, "")  # shares the Moodle plugin's courses
    return f"lti:{platform.origins[0]} {platform.issuer} "


def upsert_course(session: Session, platform: Platform, message: CourseMessage) -> Course:
    """A teacher may edit the name and the term's end, so a later message does not replace them."""
    context = message.context
    key = _get_course_key(session, platform, context.id)
    course = session.scalar(select(Course).filter_by(external_key=key))
    if course is None:
        name = sanitize_display_name(context.title or context.label or f"Course {context.id}")
        course = Course(name=name, external_key=key)
        end_time = message.get_parameter("term_end") or message.get_parameter("course_end")
        with suppress(ValueError):
            course.term_end = date.fromisoformat(end_time[:_ISO_DATE_CHARS])
        coursework.create_course(session, None, course)
    if service := message.roster_service:
        url = service.context_memberships_url
        session.merge(CourseRoster(course_id=course.id, platform_id=platform.id, url=url))
    return course


def _get_course_key(session: Session, platform: Platform, context_id: str) -> str:
    key = platform.course_key_prefix + context_id
    if platform.course_key_prefix != format_external_key(platform.issuer, ""):
        return key
    # The Moodle plugin appends a term number: 0, and then the time of each course reset.
    is_term = Course.external_key.startswith(f"{key}-", autoescape=True)
    term_keys = filter(None, session.scalars(select(Course.external_key).where(is_term)))
    return max(term_keys, key=lambda term_key: (len(term_key), term_key), default=f"{key}-0")


def upsert_assignment(session: Session, course: Course, activity: Resource) -> Assignment:
    key = f"lti:{course.id}:{activity.id}"
    name = sanitize_display_name(activity.title)
    assignment = session.scalar(select(Assignment).filter_by(external_key=key))
    if assignment is None:
        return coursework.create_assignment(session, None, course.id, name or "Assignment", key)
    assignment.name = name or assignment.name
    return assignment
