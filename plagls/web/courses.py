"""The pages of courses: their list, settings, readings and assignments."""

from datetime import date

from sqlalchemy import func, select
from sqlalchemy.orm import Session
from starlette.exceptions import HTTPException
from starlette.responses import Response

from plagls.archive.columns import parse_row_id
from plagls.archive.models import Assignment, Course, Document, Role, Submission
from plagls.archive.repository import delete_unreferenced_blobs, list_readings
from plagls.core.metadata import DocumentKind
from plagls.services import coursework
from plagls.services.archive_erasure import request_retention
from plagls.services.audit import record_event
from plagls.web.config import MAX_UPLOAD_BYTES
from plagls.web.context import RequestContext
from plagls.web.routing import Access, Extension

extension = Extension()

_COURSE_PATH = "/courses/{course_id:int}"
_MAX_RETENTION_DAYS = 36_500


@extension.add_route("GET", "/", Access.SIGNED_IN)
def show_home(context: RequestContext) -> Response:
    principal = context.principal
    if principal.role is Role.TEACHER and principal.assignment_id:
        return context.redirect_to("show_assignment", assignment_id=principal.assignment_id)
    if principal.role is Role.TEACHER:
        return context.redirect_to("show_course", course_id=principal.course_id)
    if principal.role is Role.STUDENT:
        return context.render_page("student_home.html")
    query = (
        select(Course, func.count(Assignment.id))
        .outerjoin(Assignment)
        .group_by(Course.id)
        .order_by(Course.term_end.desc().nulls_first(), Course.name)
    )
    with context.archive.begin_read() as session:
        return context.render_page("home.html", courses=session.execute(query).all())


@extension.add_route("POST", "/courses", Access.OWNER)
def create_course(context: RequestContext) -> Response:
    course = Course()
    _apply_course_form(context, course)
    with context.archive.begin_write() as session:
        coursework.create_course(session, context.principal, course)
        if course.retention_days:
            request_retention(session)
    return context.redirect_to("show_course", course_id=course.id)


@extension.add_route("GET", _COURSE_PATH, Access.TEACHER)
def show_course(context: RequestContext) -> Response:
    is_current = (Submission.assignment_id == Assignment.id) & Submission.is_current
    query = (
        select(Assignment, func.count(Submission.id))
        .outerjoin(Submission, is_current)
        .where(Assignment.course_id == context.course.id)
        .group_by(Assignment.id)
        .order_by(Assignment.id)
    )
    with context.archive.begin_read() as session:
        return context.render_page(
            "course.html",
            course=context.course,
            assignments=session.execute(query).all(),
            readings=list_readings(session, context.course.id),
        )


@extension.add_route("POST", _COURSE_PATH, Access.TEACHER)
def update_course(context: RequestContext) -> Response:
    with context.archive.begin_write() as session:
        course = session.get_one(Course, context.course.id)
        _apply_course_form(context, course)
        record_event(session, context.principal, "update-course", course_id=course.id)
        if course.retention_days:
            request_retention(session)
        if course.term_end != context.course.term_end:
            coursework.request_course_comparisons(session, course.id)
            coursework.request_later_comparisons(session, course)
    return context.redirect_to("show_course", course_id=course.id)


def _apply_course_form(context: RequestContext, course: Course) -> None:
    course.name = context.get_field("name")
    course.term = context.get_field("term", is_required=False)
    term_end = context.get_field("term_end", is_required=False)
    days = context.get_field("retention_days", is_required=False)
    try:
        course.term_end = date.fromisoformat(term_end) if term_end else None
    except ValueError:
        raise HTTPException(400, f"“{term_end}” is not a date. Write it as YYYY-MM-DD.") from None
    if days and not (days.isdecimal() and 1 <= int(days) <= _MAX_RETENTION_DAYS):
        raise HTTPException(400, f"“{days}” is not a number of days, 1 to {_MAX_RETENTION_DAYS}.")
    course.retention_days = int(days) if days else None


@extension.add_route("POST", f"{_COURSE_PATH}/assignments", Access.TEACHER)
def create_assignment(context: RequestContext) -> Response:
    with context.archive.begin_write() as session:
        assignment = coursework.create_assignment(
            session, context.principal, context.course.id, context.get_field("name")
        )
    return context.redirect_to("show_assignment", assignment_id=assignment.id)


@extension.add_route(
    "POST", f"{_COURSE_PATH}/readings", Access.TEACHER, max_body_bytes=MAX_UPLOAD_BYTES
)
def upload_readings(context: RequestContext) -> Response:
    coursework.import_readings(
        context.archive, context.principal, context.course.id, context.get_files("files")
    )
    if assignment_id := parse_row_id(context.get_field("assignment", is_required=False)):
        return context.redirect_to("show_assignment_files", assignment_id=assignment_id)
    return context.redirect_to("show_course", course_id=context.course.id)


@extension.add_route("POST", f"{_COURSE_PATH}/readings/{{document_id:int}}", Access.TEACHER)
def update_reading(context: RequestContext) -> Response:
    with context.archive.begin_write() as session:
        reading = _get_reading(context, session)
        reading.is_public = context.get_field("is_public") == "true"
        action = "publish-reading" if reading.is_public else "unpublish-reading"
        record_event(
            session, context.principal, action, course_id=reading.course_id, document_id=reading.id
        )
    return context.redirect_to("show_course", course_id=context.course.id)


@extension.add_route("POST", f"{_COURSE_PATH}/readings/{{document_id:int}}/delete", Access.TEACHER)
def delete_reading(context: RequestContext) -> Response:
    with context.archive.begin_write() as session:
        reading = _get_reading(context, session)
        coursework.delete_reading(session, context.principal, reading)
    delete_unreferenced_blobs(context.archive, [reading.sha256])
    return context.redirect_to("show_course", course_id=context.course.id)


def _get_reading(context: RequestContext, session: Session) -> Document:
    reading = session.get(Document, context.request.path_params["document_id"])
    if not reading or (reading.kind, reading.course_id) != (
        DocumentKind.READING,
        context.course.id,
    ):
        raise HTTPException(404)
    return reading
