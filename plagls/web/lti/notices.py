"""Receives submission notices. Canvas never repeats one, so each is committed before the reply.

The handler sends no request. A notice whose key is not cached is queued, and verified later.
"""

import hashlib
import logging
import re
import time
from datetime import UTC, datetime
from typing import Any

import msgspec
from sqlalchemy import func, select, update
from sqlalchemy.orm import Session
from starlette.exceptions import HTTPException
from starlette.responses import Response

from plagls.archive.blobs import BlobStore
from plagls.archive.database import Archive
from plagls.archive.jobs import enqueue_job
from plagls.archive.models import Assignment, Job, Person
from plagls.archive.people import format_alias_issuer, upsert_person
from plagls.archive.repository import IncomingFile, list_prompts
from plagls.services.coursework import set_prompt
from plagls.web.context import AppState, RequestContext
from plagls.web.lti import verification
from plagls.web.lti.claims import SUBMISSION_NOTICE_TYPE, LtiError, Notice, SubmissionMessage
from plagls.web.lti.downloads import request_downloads
from plagls.web.lti.models import Platform, PostedReport, SubmissionNotice
from plagls.web.lti.records import upsert_assignment, upsert_course
from plagls.web.lti.reports import request_reports
from plagls.web.lti.roster import request_roster
from plagls.web.lti.transport import MAX_JOB_FAILURES
from plagls.web.routing import Access, Extension

extension = Extension()

NOTICE_PATH = "/lti/notices"
MAX_BATCH_NOTICES = 100
VERIFICATION_JOB = "lti-notice"  # its key is a digest of the token in its payload
_MAX_BODY_BYTES = 5_000_000
# Anyone can send a token with an unknown key, so the queue of such tokens is bounded.
_MAX_UNVERIFIED_NOTICES = 5000
_MAX_UNVERIFIED_TOKEN_CHARS = 100_000
_ROSTER_DELAY_SECONDS = 10  # one fetch then serves many notices
_CANVAS_ATTEMPT = re.compile(r".+:([0-9]{1,9})")


class _SignedNotice(msgspec.Struct):
    jwt: str


class _Batch(msgspec.Struct):
    notices: list[_SignedNotice]


@extension.add_route("POST", NOTICE_PATH, Access.UNRESTRICTED, max_body_bytes=_MAX_BODY_BYTES)
def receive_notices(context: RequestContext) -> Response:
    """One invalid notice makes the status 400, but the others of its batch are still stored."""
    try:
        batch = msgspec.json.decode(context.body, type=_Batch)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise LtiError(f"The body is not a batch of notices ({error}).") from None
    errors = []
    for signed_notice in batch.notices:
        try:
            _receive_notice(context.archive, signed_notice.jwt)
        except LtiError as error:
            errors.append(error)
    if errors:
        _log_refusal(errors[0])
        raise errors[0]
    return Response(status_code=204)


def _receive_notice(archive: Archive, token: str) -> None:
    with archive.begin_read() as session:
        platform = verification.find_sender(session, token)
    try:
        claims = verification.verify_token(platform, token)
    except verification.UnknownKeyError:
        if len(token) > _MAX_UNVERIFIED_TOKEN_CHARS:
            raise
        with archive.begin_write() as session:
            queued_count = session.scalar(select(func.count()).where(Job.kind == VERIFICATION_JOB))
            if (queued_count or 0) >= _MAX_UNVERIFIED_NOTICES:
                raise HTTPException(503, "Too many notices await the LMS's keys.") from None
            payload = {"platform_id": platform.id, "token": token, "received_at": time.time()}
            digest = hashlib.sha256(token.encode()).hexdigest()
            enqueue_job(session, VERIFICATION_JOB, digest, payload)
    else:
        _store_claims(archive, platform, claims)


@extension.add_job(VERIFICATION_JOB, queue="lti-metadata", max_failures=MAX_JOB_FAILURES)
def verify_queued_notice(state: AppState, job: Job) -> None:
    with state.archive.begin_read() as session:
        platform = session.get(Platform, job.payload["platform_id"])
    if platform is None:
        return
    received_at = job.payload["received_at"]
    # The last run fetches nothing, so that it ends the job and the token leaves the database.
    if platform.key_set_fetched_at < received_at and job.failure_count < MAX_JOB_FAILURES - 1:
        verification.refresh_key_set(state.archive, platform)
    try:
        delay_seconds = time.time() - received_at
        claims = verification.verify_token(platform, job.payload["token"], delay_seconds)
        _store_claims(state.archive, platform, claims)
    except LtiError as error:
        _log_refusal(error)


def _log_refusal(error: LtiError) -> None:
    logging.getLogger("plagls").warning("A notice was refused: %r", str(error))


def _store_claims(archive: Archive, platform: Platform, claims: dict[str, Any]) -> None:
    if verification.convert_claims(claims, Notice).notice.type != SUBMISSION_NOTICE_TYPE:
        return
    message: SubmissionMessage = verification.convert_claims(claims, SubmissionMessage)
    with archive.begin_write() as session:
        if verification.is_key_set_stale(platform):
            enqueue_job(session, verification.KEY_SET_JOB, platform.id)
        if message.assetservice.assets:
            _store_notice(session, archive.blobs, platform, message)


def _store_notice(
    session: Session, blobs: BlobStore, platform: Platform, message: SubmissionMessage
) -> None:
    course = upsert_course(session, platform, message)
    assignment = upsert_assignment(session, course, message.activity)
    if (prompt := message.get_parameter("prompt")) and not list_prompts(session, assignment.id):
        file = IncomingFile("Description.html", prompt.encode(errors="replace"))
        set_prompt(session, blobs, None, assignment, [file])
    person = _upsert_author(session, platform, assignment, message)
    if not person.name:
        request_roster(session, course.id, _ROSTER_DELAY_SECONDS)
    identity = {
        "assignment_id": assignment.id,
        "person_id": person.id,
        "external_id": message.submission.id,
        "report_url": message.assetreport.report_url,
    }
    notice = session.scalar(select(SubmissionNotice).filter_by(**identity))
    if notice is None:
        attempt = _CANVAS_ATTEMPT.fullmatch(message.submission.id)
        group_id = message.get_parameter("group_id")
        notice = SubmissionNotice(
            **identity,
            attempt=int(attempt[1]) if attempt else 0,
            submitted_at=_get_submission_time(message),
            group_name=f"Group {group_id}" if group_id else "",
        )
        session.add(notice)
    elif notice.message_id == message.notice.id:
        return
    else:  # a teacher asked the LMS to send it again, so the LMS may lack the reports
        own_reports = update(PostedReport).filter_by(
            assignment_id=assignment.id, person_id=person.id
        )
        session.execute(own_reports.values(content={}))
        request_reports(session, assignment.id)
    notice.platform_id = platform.id
    notice.message_id = message.notice.id
    notice.assets = msgspec.to_builtins(message.assetservice.assets)
    notice.failure_count = 0
    request_downloads(session, assignment.id)


def _upsert_author(
    session: Session, platform: Platform, assignment: Assignment, message: SubmissionMessage
) -> Person:
    """Under anonymous grading, return a nameless alias. All of a student's attempts share one."""
    subject = message.for_user.user_id
    alias_issuer = format_alias_issuer(platform.issuer, assignment.id)
    earlier_author = session.scalar(
        select(Person)
        .join(SubmissionNotice)
        .where(Person.issuer.in_((platform.issuer, alias_issuer)), Person.subject == subject)
        .where(SubmissionNotice.assignment_id == assignment.id)
    )
    is_anonymous = message.is_parameter_true("is_anonymous")
    issuer = alias_issuer if is_anonymous else platform.issuer
    return earlier_author or upsert_person(session, issuer, subject)


def _get_submission_time(message: SubmissionMessage) -> int:
    """Prefer the files' times. A notice that is sent again has the time of that sending."""
    notice_time = _convert_time(message.notice.timestamp)
    times = [_convert_time(a.timestamp) for a in message.assetservice.assets if a.timestamp]
    return min(max(times, default=notice_time), notice_time)


def _convert_time(value: datetime) -> int:
    return int(value.replace(tzinfo=value.tzinfo or UTC).timestamp())
