"""The page that an LMS opens for the settings of an assignment's processor."""

from sqlalchemy import delete
from starlette.responses import Response

from plagls.archive.models import LoginSession, Role
from plagls.services.coursework import record_assignment_event
from plagls.web.assignments import ASSIGNMENT_PATH
from plagls.web.context import RequestContext
from plagls.web.lti.models import ReportRelease
from plagls.web.lti.reports import request_reports
from plagls.web.routing import Access, Extension

extension = Extension()

_SETTINGS_PATH = f"{ASSIGNMENT_PATH}/lti-settings"


@extension.add_route("GET", _SETTINGS_PATH, Access.TEACHER)
def show_assignment_settings(context: RequestContext) -> Response:
    with context.archive.begin_read() as session:
        is_released = session.get(ReportRelease, context.assignment.id) is not None
    return context.render_page(
        "lti/assignment_settings.html", assignment=context.assignment, is_released=is_released
    )


@extension.add_route("POST", _SETTINGS_PATH, Access.TEACHER)
def update_assignment_settings(context: RequestContext) -> Response:
    assignment = context.assignment
    is_released = context.get_field("is_released") == "true"
    with context.archive.begin_write() as session:
        session.execute(delete(ReportRelease).filter_by(assignment_id=assignment.id))
        if is_released:
            session.add(ReportRelease(assignment_id=assignment.id))
        else:
            students = {"assignment_id": assignment.id, "role": Role.STUDENT}
            session.execute(delete(LoginSession).filter_by(**students))
        action = "release-reports" if is_released else "withhold-reports"
        record_assignment_event(session, context.principal, action, assignment)
        request_reports(session, assignment.id)
    return context.redirect_to("show_assignment_settings", assignment_id=assignment.id)
