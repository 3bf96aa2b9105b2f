"""Receives a launch, and starts the session that its user's role in the course allows."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session
from starlette.exceptions import HTTPException
from starlette.responses import Response

from plagls.archive.models import Assignment, Course, Person, Role
from plagls.archive.people import upsert_person
from plagls.services.audit import record_event
from plagls.services.principals import Principal
from plagls.web.context import RequestContext
from plagls.web.lti import login
from plagls.web.lti.claims import (
    AnyLaunch,
    DeepLinkingLaunch,
    LtiError,
    ReportLaunch,
    SettingsLaunch,
)
from plagls.web.lti.deep_linking import respond_to_deep_link
from plagls.web.lti.models import LoginAttempt, Platform, PostedReport, ReportRelease
from plagls.web.lti.platform_client import check_approval
from plagls.web.lti.records import sanitize_display_name, upsert_assignment, upsert_course
from plagls.web.lti.roster import request_roster
from plagls.web.lti.verification import convert_claims, verify_with_current_keys
from plagls.web.routing import Access, Extension
from plagls.web.sessions import create_session

extension = Extension()

_STUDENT_ROUTE = "show_draft_page"

type _Destination = tuple[Principal, str, dict[str, int]]  # with a route's name and parameters


@extension.add_route("POST", login.LAUNCH_PATH, Access.UNRESTRICTED)
def receive_launch(context: RequestContext) -> Response:
    login.allow_framing(context)
    if error := context.form.get("error"):
        raise LtiError(f"The LMS refused the login ({str(error)[:100]}). Sign in to it again.")
    attempt = login.find_login_attempt(context)
    token = str(context.form.get("id_token", ""))
    with context.archive.begin_read() as session:
        platform = session.get_one(Platform, attempt.platform_id)
    check_approval(platform)
    claims = verify_with_current_keys(context.archive, platform, token)
    launch: AnyLaunch = convert_claims(claims, AnyLaunch)
    if launch.nonce != attempt.nonce:
        raise LtiError("The launch's `nonce` belongs to another login.")
    if not login.is_same_browser(context, attempt):
        return login.render_storage_check(context, attempt, token)
    with context.archive.begin_write() as session:
        statement = delete(LoginAttempt).filter_by(state=attempt.state)
        if not session.scalar(statement.returning(LoginAttempt.state)):
            raise LtiError("This launch was already used. Open it from your course.")
    response = _handle_launch(context, platform, launch)
    login.delete_login_cookie(response, attempt)
    return response


def _handle_launch(context: RequestContext, platform: Platform, launch: AnyLaunch) -> Response:
    role = launch.find_role()
    if role is None:
        raise HTTPException(403, "plagls is for the teachers and students of this course.")
    if isinstance(launch, DeepLinkingLaunch | SettingsLaunch) and role is not Role.TEACHER:
        raise HTTPException(403, "Only a teacher of this course can set up plagls.")
    if _is_section_limited(launch) and not isinstance(launch, DeepLinkingLaunch | ReportLaunch):
        raise HTTPException(
            403,
            "You teach only some sections of this course, and this page covers all of them. "
            "Open a student's report from the grading view.",
        )
    with context.archive.begin_write() as session:
        course = upsert_course(session, platform, launch)
        if role is Role.TEACHER:
            request_roster(session, course.id)
        if not isinstance(launch, DeepLinkingLaunch):
            user = upsert_person(
                session, platform.issuer, launch.sub, sanitize_display_name(launch.name)
            )
            actor = Principal(role, user.id, course.id)
            principal, route_name, ids = _select_destination(session, launch, course, actor)
            token = create_session(
                session, context.state.config, principal, frame_ancestors=platform.origins
            )
            if role is Role.STUDENT:
                actor = principal  # under anonymous grading, the alias
            record_event(session, actor, "start-session", course_id=course.id)
            return context.redirect_to(route_name, session_token=token, **ids)
    return respond_to_deep_link(context, platform, launch)


def _is_section_limited(launch: AnyLaunch) -> bool:
    """Return whether the user is a teacher who may see only the students of their sections."""
    return launch.find_role() is Role.TEACHER and launch.is_parameter_true("is_section_limited")


def _select_destination(
    session: Session, launch: AnyLaunch, course: Course, principal: Principal
) -> _Destination:
    if isinstance(launch, SettingsLaunch):
        assignment = upsert_assignment(session, course, launch.activity)
        return principal, "show_assignment_settings", {"assignment_id": assignment.id}
    if isinstance(launch, ReportLaunch):
        assignment = upsert_assignment(session, course, launch.activity)
        return _select_report(session, launch, assignment, principal)
    if principal.role is Role.TEACHER:
        return principal, "show_course", {"course_id": course.id}
    return principal, _STUDENT_ROUTE, {"course_id": course.id}


def _select_report(
    session: Session, launch: ReportLaunch, assignment: Assignment, principal: Principal
) -> _Destination:
    author = session.scalar(
        select(Person)
        .join(PostedReport)
        .where(PostedReport.assignment_id == assignment.id)
        .where(PostedReport.asset_id == launch.asset.id)
    )
    if author is None:
        raise HTTPException(404, "plagls has no report on this file. It may have been erased.")
    ids = {"assignment_id": assignment.id, "person_id": author.id}
    as_author = Principal(Role.STUDENT, author.id, assignment.course_id, assignment.id)
    if _is_section_limited(launch):  # a source may be the work of another section's student
        return as_author, "show_student_report", ids
    if principal.role is Role.TEACHER:
        return principal, "show_student", ids
    # Under anonymous grading, `author` is an alias of the user with the same subject.
    if author.subject != launch.sub:
        raise HTTPException(403, "This report is not yours.")
    if not session.get(ReportRelease, assignment.id):
        raise HTTPException(403, "Your teacher has not released the reports of this assignment.")
    return as_author, "show_student_report", ids
