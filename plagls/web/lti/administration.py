"""The owner's pages: inviting, adding, approving and removing platforms, and rotating keys."""

import secrets

from sqlalchemy import String, cast, delete, func, or_, select, update
from sqlalchemy.orm import Session
from starlette.exceptions import HTTPException
from starlette.responses import Response

from plagls.archive.jobs import enqueue_job
from plagls.archive.models import Course, Job, LoginSession
from plagls.services.audit import record_event
from plagls.web.context import RequestContext
from plagls.web.lti.claims import LtiError
from plagls.web.lti.downloads import request_downloads
from plagls.web.lti.models import (
    CourseRoster,
    Platform,
    PlatformStatus,
    PostedReport,
    SubmissionNotice,
)
from plagls.web.lti.registration import INVITATION_LIFETIME_SECONDS, assign_identity
from plagls.web.lti.reports import request_reports
from plagls.web.lti.roster import ROSTER_JOB, request_roster
from plagls.web.lti.signing import load_keys, rotate_keys
from plagls.web.lti.transport import parse_origin
from plagls.web.lti.verification import KEY_SET_JOB
from plagls.web.routing import Access, Extension

extension = Extension()

_PLATFORMS_PATH = "/lti/platforms"
_PLATFORM_PATH = f"{_PLATFORMS_PATH}/{{platform_id:int}}"
_MAX_FIELD_CHARS = 2000
# The Canvas sites that Instructure hosts share an issuer and an authorization server.
_INSTRUCTURE_ORIGINS = ("https://canvas.instructure.com", "https://sso.canvaslms.com")


@extension.add_route("GET", _PLATFORMS_PATH, Access.OWNER)
def show_platforms(context: RequestContext) -> Response:
    with context.archive.begin_read() as session:
        platforms = session.scalars(select(Platform).order_by(Platform.id)).all()
        problems = {platform.id: _list_problems(session, platform) for platform in platforms}
    return context.render_page(
        "lti/platforms.html",
        platforms=platforms,
        problems=problems,
        keys=load_keys(context.archive),
    )


@extension.add_route("GET", _PLATFORM_PATH, Access.OWNER)
def show_platform(context: RequestContext) -> Response:
    with context.archive.begin_read() as session:
        platform = _get_platform(context, session)
        problems = _list_problems(session, platform)
    return context.render_page(
        "lti/platform.html",
        platform=platform,
        problems=problems,
        expires_at=platform.created_at + INVITATION_LIFETIME_SECONDS,
    )


def _list_problems(session: Session, platform: Platform) -> list[tuple[str, str, int]]:
    """Return the operations whose last run failed, each with an error and its count."""
    courses = select(cast(CourseRoster.course_id, String)).filter_by(platform_id=platform.id)
    sources = {
        "Downloading submissions": (
            SubmissionNotice.error,
            SubmissionNotice.platform_id == platform.id,
        ),
        "Posting reports": (PostedReport.error, PostedReport.platform_id == platform.id),
        "Fetching names or keys": (
            Job.error,
            or_(
                (Job.kind == ROSTER_JOB) & Job.key.in_(courses),
                (Job.kind == KEY_SET_JOB) & (Job.key == str(platform.id)),
            ),
        ),
    }
    return [
        (operation, error, count)
        for operation, (column, is_own) in sources.items()
        for error, count in session.execute(
            select(column, func.count()).where(is_own, column != "").group_by(column)
        )
    ]


@extension.add_route("POST", "/lti/invitations", Access.OWNER)
def invite_platform(context: RequestContext) -> Response:
    platform = Platform(status=PlatformStatus.INVITED, invitation_code=secrets.token_urlsafe(24))
    _apply_site_fields(context, platform)
    if context.get_field("is_instructure", is_required=False):
        platform.origins = list(dict.fromkeys([*platform.origins, *_INSTRUCTURE_ORIGINS]))
    with context.archive.begin_write() as session:
        session.add(platform)
        session.flush()
        record_event(session, context.principal, "invite-platform", platform_id=platform.id)
    return context.redirect_to("show_platform", platform_id=platform.id)


@extension.add_route("POST", _PLATFORMS_PATH, Access.OWNER)
def create_platform(context: RequestContext) -> Response:
    """The owner enters these values, so they need no further approval."""
    platform = Platform()
    _apply_site_fields(context, platform)
    _apply_endpoint_fields(context, platform)
    issuer = context.get_field("issuer", max_chars=_MAX_FIELD_CHARS)
    _parse_field_origin("issuer", issuer)
    with context.archive.begin_write() as session:
        assign_identity(session, platform, issuer, context.get_field("client_id"))
        platform.status = PlatformStatus.APPROVED
        session.add(platform)
        session.flush()
        _resume_jobs(session, platform)
        record_event(session, context.principal, "approve-platform", platform_id=platform.id)
    return context.redirect_to("show_platform", platform_id=platform.id)


@extension.add_route("POST", _PLATFORM_PATH, Access.OWNER)
def update_platform(context: RequestContext) -> Response:
    with context.archive.begin_write() as session:
        platform = _get_platform(context, session)
        _apply_site_fields(context, platform)
        if platform.status is not PlatformStatus.INVITED:
            _apply_endpoint_fields(context, platform)
        _resume_jobs(session, platform)
        record_event(session, context.principal, "update-platform", platform_id=platform.id)
    return context.redirect_to("show_platform", platform_id=platform.id)


@extension.add_route("POST", f"{_PLATFORM_PATH}/approve", Access.OWNER)
def approve_platform(context: RequestContext) -> Response:
    with context.archive.begin_write() as session:
        platform = _get_registered_platform(context, session)
        platform.status = PlatformStatus.APPROVED
        _resume_jobs(session, platform)
        record_event(session, context.principal, "approve-platform", platform_id=platform.id)
    return context.redirect_to("show_platform", platform_id=platform.id)


@extension.add_route("POST", f"{_PLATFORM_PATH}/suspend", Access.OWNER)
def suspend_platform(context: RequestContext) -> Response:
    with context.archive.begin_write() as session:
        platform = _get_registered_platform(context, session)
        platform.status = PlatformStatus.PENDING
        prefix_chars = len(platform.course_key_prefix)
        is_own = func.substr(Course.external_key, 1, prefix_chars) == platform.course_key_prefix
        course_ids = select(Course.id).where(is_own)
        session.execute(delete(LoginSession).where(LoginSession.course_id.in_(course_ids)))
        record_event(session, context.principal, "suspend-platform", platform_id=platform.id)
    return context.redirect_to("show_platform", platform_id=platform.id)


@extension.add_route("POST", f"{_PLATFORM_PATH}/delete", Access.OWNER)
def delete_platform(context: RequestContext) -> Response:
    """Its courses and their submissions stay."""
    with context.archive.begin_write() as session:
        platform = _get_platform(context, session)
        if platform.status is PlatformStatus.APPROVED:
            raise HTTPException(409, f"Suspend “{platform.name}” before you remove it.")
        session.delete(platform)
        record_event(session, context.principal, "delete-platform", platform_id=platform.id)
    return context.redirect_to("show_platforms")


@extension.add_route("POST", "/lti/keys", Access.OWNER)
def rotate_signing_keys(context: RequestContext) -> Response:
    rotate_keys(context.archive, context.principal)
    return context.redirect_to("show_platforms")


def _resume_jobs(session: Session, platform: Platform) -> None:
    """Retry at once what a missing approval or a wrong address may have stopped."""
    if platform.status is not PlatformStatus.APPROVED:
        return
    platform.key_set_fetched_at = 0
    enqueue_job(session, KEY_SET_JOB, platform.id)
    failed = update(SubmissionNotice).filter_by(platform_id=platform.id, is_downloaded=False)
    session.execute(failed.values(failure_count=0))
    notices = select(SubmissionNotice.assignment_id).filter_by(platform_id=platform.id)
    for assignment_id in session.scalars(notices.filter_by(is_downloaded=False).distinct()).all():
        request_downloads(session, assignment_id)
    reports = select(PostedReport.assignment_id).filter_by(platform_id=platform.id)
    for assignment_id in session.scalars(reports.where(PostedReport.error != "").distinct()).all():
        request_reports(session, assignment_id)
    for key in session.scalars(select(Job.key).filter_by(kind=ROSTER_JOB)).all():
        request_roster(session, int(key))


def _apply_site_fields(context: RequestContext, platform: Platform) -> None:
    platform.name = context.get_field("name")
    urls = context.get_field("origins", max_chars=_MAX_FIELD_CHARS).split()
    platform.origins = list(dict.fromkeys(_parse_field_origin("origins", url) for url in urls))


def _apply_endpoint_fields(context: RequestContext, platform: Platform) -> None:
    old_key_set_url = platform.key_set_url
    for name in ("authorization_url", "token_url", "key_set_url"):
        url = context.get_field(name, max_chars=_MAX_FIELD_CHARS)
        _parse_field_origin(name, url)
        setattr(platform, name, url)
    if platform.key_set_url != old_key_set_url:
        platform.key_set = {}
    platform.token_audience = context.get_field("token_audience", is_required=False)
    platform.deployment_ids = context.get_field(
        "deployment_ids", is_required=False, max_chars=_MAX_FIELD_CHARS
    ).split()


def _parse_field_origin(name: str, url: str) -> str:
    try:
        return parse_origin(url)
    except LtiError:
        message = f"The field “{name}” needs a URL that starts with https:// and has no password."
        raise HTTPException(400, message) from None


def _get_platform(context: RequestContext, session: Session) -> Platform:
    if platform := session.get(Platform, context.request.path_params["platform_id"]):
        return platform
    raise HTTPException(404)


def _get_registered_platform(context: RequestContext, session: Session) -> Platform:
    platform = _get_platform(context, session)
    if platform.status is PlatformStatus.INVITED:
        raise HTTPException(409, f"“{platform.name}” has not used its registration link yet.")
    return platform
