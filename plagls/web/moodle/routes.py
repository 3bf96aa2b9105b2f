"""The API that the plugin's task calls, and the link that opens a report."""

from collections.abc import Callable
from dataclasses import replace
from importlib.metadata import version

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from plagls.archive.models import Assignment, Person, Role
from plagls.archive.people import delete_people_without_work, upsert_person
from plagls.archive.repository import IncomingFile, delete_unreferenced_blobs
from plagls.services import archive_erasure, coursework
from plagls.services.principals import Principal
from plagls.services.uploaded_zips import expand_zips
from plagls.web.context import RequestContext
from plagls.web.moodle import identities, messages, storage
from plagls.web.moodle.scores import list_scores
from plagls.web.moodle.tokens import ReplayCache, decode_token
from plagls.web.routing import Access, Extension, Handler
from plagls.web.sessions import create_session

extension = Extension()

MAX_REQUEST_BYTES = 500_000_000
_API_ROOT = "/moodle/api/"
# Shorter than the default, because the session does not follow a change of role in Moodle.
_SESSION_LIFETIME_SECONDS = 4 * 3600
_replay_cache = ReplayCache()


def _authorize_request(context: RequestContext) -> None:
    """Verify the bearer token, and store the site's URL as `request.state.issuer`."""
    request = context.request
    token = request.headers.get("authorization", "").removeprefix("Bearer ")
    claims = decode_token(token, "plagls-api", messages.ApiClaims)
    path = request.scope["path"].removeprefix(_API_ROOT)
    if claims.request != f"{request.scope['method']} {path}":
        raise HTTPException(403, "The token was signed for another request.")
    for name, value in request.path_params.items():
        try:
            msgspec.convert(value, messages.AuthorKey if name == "author" else messages.Key)
        except msgspec.ValidationError:
            raise HTTPException(422, f"The path has an invalid {name}: {value!r}.") from None
    request.state.issuer = claims.iss


def _add_api_route(method: str, path: str) -> Callable[[Handler], Handler]:
    return extension.add_route(
        method,
        _API_ROOT + path,
        Access.UNRESTRICTED,
        max_body_bytes=MAX_REQUEST_BYTES,
        authorize=_authorize_request,
    )


def _read_upload[T: messages.Upload](
    context: RequestContext, upload_type: type[T]
) -> tuple[T, list[IncomingFile]]:
    try:
        upload = msgspec.json.decode(str(context.form.get("metadata", "")), type=upload_type)
    except msgspec.DecodeError as error:
        raise HTTPException(422, f"The metadata is invalid: {error}.") from None
    streams = [part.file for part in context.form.getlist("file") if isinstance(part, UploadFile)]
    if len(streams) != len(upload.paths):
        raise HTTPException(422, f"There are {len(upload.paths)} paths and {len(streams)} files.")
    return upload, list(expand_zips(map(IncomingFile, upload.paths, streams, strict=True)))


def _find_assignment(context: RequestContext, session: Session) -> Assignment | None:
    request = context.request
    return identities.find_assignment(session, request.state.issuer, request.path_params["key"])


def _require_assignment(context: RequestContext, session: Session) -> Assignment:
    if assignment := _find_assignment(context, session):
        return assignment
    raise HTTPException(404, "The plagls server does not have this assignment.")


@_add_api_route("GET", "status")
def get_moodle_status(context: RequestContext) -> Response:
    return JSONResponse({"version": version("plagls")})


@_add_api_route("PUT", "assignments/{key}")
def put_moodle_assignment(context: RequestContext) -> Response:
    upload, files = _read_upload(context, messages.AssignmentUpload)
    request, blobs = context.request, context.archive.blobs
    with context.archive.begin_write() as session:
        assignment = storage.store_assignment(
            session, request.state.issuer, request.path_params["key"], upload
        )
        coursework.set_prompt(session, blobs, None, assignment, files, external_id="moodle")
        missing_keys = storage.sync_readings(session, blobs, assignment.course_id, upload.readings)
    delete_unreferenced_blobs(context.archive)
    return JSONResponse({"missing_readings": missing_keys})


@_add_api_route("PUT", "assignments/{key}/readings/{reading}")
def put_moodle_reading(context: RequestContext) -> Response:
    upload, files = _read_upload(context, messages.ReadingUpload)
    files = [file._replace(external_id=context.request.path_params["reading"]) for file in files]
    with context.archive.begin_write() as session:
        course_id = _require_assignment(context, session).course_id
        coursework.add_readings(
            session, context.archive.blobs, None, course_id, files, is_public=upload.is_public
        )
    return JSONResponse({})


@_add_api_route("PUT", "assignments/{key}/submissions/{author}")
def put_moodle_submission(context: RequestContext) -> Response:
    upload, files = _read_upload(context, messages.SubmissionUpload)
    request = context.request
    with context.archive.begin_write() as session:
        storage.store_submission(
            session,
            context.archive.blobs,
            request.state.issuer,
            _require_assignment(context, session),
            request.path_params["author"],
            upload,
            files,
        )
    return JSONResponse({})


@_add_api_route("GET", "assignments/{key}/scores")
def get_moodle_scores(context: RequestContext) -> Response:
    with context.archive.begin_read() as session:
        assignment = _find_assignment(context, session)
        scores = list_scores(session, assignment.id) if assignment else {}
    return JSONResponse({"scores": msgspec.to_builtins(scores)})


@_add_api_route("DELETE", "assignments/{key}/submissions/{author}")
def withdraw_moodle_submission(context: RequestContext) -> Response:
    return _delete_submission(context, is_permanent=False)


@_add_api_route("DELETE", "assignments/{key}/authors/{author}")
def erase_moodle_author(context: RequestContext) -> Response:
    return _delete_submission(context, is_permanent=True)


def _delete_submission(context: RequestContext, *, is_permanent: bool) -> Response:
    author_key = context.request.path_params["author"]
    with context.archive.begin_write() as session:
        if assignment := _find_assignment(context, session):
            storage.delete_submission(session, assignment, author_key, is_permanent=is_permanent)
    return JSONResponse({})


@_add_api_route("DELETE", "assignments/{key}")
def delete_moodle_assignment(context: RequestContext) -> Response:
    with context.archive.begin_write() as session:
        if assignment := _find_assignment(context, session):
            coursework.record_assignment_event(session, None, "delete-assignment", assignment)
            archive_erasure.withdraw_assignment(session, assignment)
    return JSONResponse({})


@_add_api_route("DELETE", "viewers/{author}")
def delete_moodle_viewer(context: RequestContext) -> Response:
    """Delete the name that a launch stored, unless the user also has a submission."""
    subject = identities.format_subject(context.request.path_params["author"])
    query = select(Person.id).filter_by(issuer=context.request.state.issuer, subject=subject)
    with context.archive.begin_write() as session:
        delete_people_without_work(session, session.scalars(query).all())
    return JSONResponse({})


@extension.add_route("GET", "/moodle/launch", Access.UNRESTRICTED)
def launch_moodle_report(context: RequestContext) -> Response:
    token = context.request.query_params.get("token", "")
    claims = decode_token(token, "plagls-launch", messages.LaunchClaims)
    _replay_cache.consume_token(claims)
    with context.archive.begin_write() as session:
        assignment = identities.find_assignment(session, claims.iss, claims.assignment)
        if assignment is None:
            raise HTTPException(404)
        attempts = identities.list_attempts(session, assignment.id, claims.author or "")
        person_ids = [attempt.person_id for attempt in attempts]
        if not person_ids and (claims.author or claims.access == "author"):
            raise HTTPException(404)
        subject = identities.format_subject(claims.sub)
        viewer = upsert_person(session, claims.iss, subject, claims.name, tag=subject)
        role = Role.TEACHER if claims.access == "class" else Role.STUDENT
        actor = Principal(role, viewer.id, assignment.course_id, assignment.id)
        # An anonymous student, a group's member or a group's marker reads it as its author.
        principal = actor if role is Role.TEACHER else replace(actor, person_id=person_ids[0])
        coursework.record_assignment_event(session, actor, "launch-report", assignment, person_ids)
        session_token = create_session(
            session, context.state.config, principal, lifetime_seconds=_SESSION_LIFETIME_SECONDS
        )
    if not person_ids:
        return context.redirect_to(
            "show_assignment", session_token=session_token, assignment_id=assignment.id
        )
    return context.redirect_to(
        "show_student" if role is Role.TEACHER else "show_student_report",
        session_token=session_token,
        assignment_id=assignment.id,
        person_id=person_ids[0],
    )
