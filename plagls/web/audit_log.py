"""The pages of the audit log."""

from typing import NamedTuple

from sqlalchemy import Select, select
from sqlalchemy.orm import Session
from starlette.responses import Response

from plagls.archive.columns import parse_row_id
from plagls.archive.models import Assignment, AuditEvent, Course, Person
from plagls.archive.people import get_display_name
from plagls.web.context import RequestContext
from plagls.web.review_controls import format_actor
from plagls.web.routing import Access, Extension

extension = Extension()

_EVENTS_PER_PAGE = 100
# Any other action is shown as its words.
_ACTION_LABELS = {
    "start-session": "Sign in",
    "decide-dismiss": "Dismiss a match",
    "decide-prompt": "Mark text as the prompt",
    "decide-exclude": "Exclude a source",
    "export-csv": "Export CSV",
}


class AuditRow(NamedTuple):
    created_at: int
    actor: str
    action: str
    location: str
    students: list[str]


@extension.add_route("GET", "/audit", Access.OWNER)
def show_audit_log(context: RequestContext) -> Response:
    return _render_events(context, "show_audit_log", select(AuditEvent))


@extension.add_route("GET", "/courses/{course_id:int}/audit", Access.TEACHER)
def show_course_audit_log(context: RequestContext) -> Response:
    query = select(AuditEvent).filter_by(course_id=context.course.id)
    return _render_events(context, "show_course_audit_log", query)


def _render_events(context: RequestContext, route_name: str, query: Select[AuditEvent]) -> Response:
    if (before := parse_row_id(context.request.query_params.get("before", ""))) is not None:
        query = query.where(AuditEvent.id < before)
    with context.archive.begin_read() as session:
        query = query.order_by(AuditEvent.id.desc()).limit(_EVENTS_PER_PAGE + 1)
        events = session.scalars(query).all()
        # The session's identity map is weak, so without these each event would repeat its queries.
        _loaded_rows = [
            session.scalars(select(table).where(table.id.in_(ids))).all()
            for table, ids in (
                (Course, {event.course_id for event in events}),
                (Assignment, {event.assignment_id for event in events}),
                (Person, {i for event in events for i in event.details["person_ids"]}),
            )
        ]
        rows = [_describe_event(session, event) for event in events[:_EVENTS_PER_PAGE]]
    older_url = ""
    if len(events) > _EVENTS_PER_PAGE:
        older_url = context.build_url(
            route_name, query={"before": events[-2].id}, **context.request.path_params
        )
    return context.render_page("audit_log.html", rows=rows, older_url=older_url)


def _describe_event(session: Session, event: AuditEvent) -> AuditRow:
    location = []
    if event.course_id:
        course = session.get(Course, event.course_id)
        location.append(course.label if course else "an erased course")
    if event.assignment_id:
        assignment = session.get(Assignment, event.assignment_id)
        location.append(assignment.name if assignment else "an erased assignment")
    people = (session.get(Person, person_id) for person_id in event.details["person_ids"])
    return AuditRow(
        event.created_at,
        format_actor(session, event.actor_role, event.actor_person_id),
        _ACTION_LABELS.get(event.action) or event.action.replace("-", " ").capitalize(),
        " › ".join(location),
        [get_display_name(person) if person else "an erased student" for person in people],
    )
