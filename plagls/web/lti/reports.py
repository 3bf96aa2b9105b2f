"""The job that posts each report of an assignment that differs from the one the platform has.

It compares states and not events, so a run may be repeated or interrupted at any point.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import batched
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session, joinedload

from plagls.archive.columns import JsonObject
from plagls.archive.jobs import enqueue_job, find_job
from plagls.archive.models import Job, StudentScore, Submission
from plagls.services.coursework import COMPARE_JOB
from plagls.web.context import AppState
from plagls.web.lti.claims import REPORT_SCOPE, LtiError
from plagls.web.lti.models import Platform, PostedReport, ReportRelease, SubmissionNotice
from plagls.web.lti.platform_client import PlatformClient
from plagls.web.lti.report_content import PENDING_REPORT, build_report
from plagls.web.lti.transport import MAX_CONCURRENT_REQUESTS, MAX_JOB_FAILURES
from plagls.web.routing import Extension

extension = Extension()

REPORT_JOB = "lti-report"  # its key is an assignment's id
_BATCH_REPORTS = 32
_UNIX_EPOCH = datetime.fromtimestamp(0, UTC)

type _ReportKey = tuple[str, str]  # a report URL and an asset's id


class _Report(NamedTuple):
    key: _ReportKey
    notice: SubmissionNotice
    platform: Platform
    content: JsonObject


@extension.add_results_hook
def request_reports(session: Session, assignment_id: int) -> None:
    if session.scalar(select(SubmissionNotice.id).filter_by(assignment_id=assignment_id).limit(1)):
        enqueue_job(session, REPORT_JOB, assignment_id)


@extension.add_job(REPORT_JOB, queue="lti-report", max_failures=MAX_JOB_FAILURES)
def post_reports(state: AppState, job: Job) -> None:
    assignment_id = int(job.key)
    with state.archive.begin_read() as session:
        reports = _build_reports(session, assignment_id)
        query = select(PostedReport).filter_by(assignment_id=assignment_id)
        posted = {(row.report_url, row.asset_id): row for row in session.scalars(query)}
    outdated = [r for r in reports if r.key not in posted or posted[r.key].content != r.content]
    # The least recently tried come first, so that reports that always fail block no other.
    outdated.sort(key=lambda r: posted[r.key].timestamp_milliseconds if r.key in posted else 0)
    errors = []
    for batch in batched(outdated, _BATCH_REPORTS, strict=False):
        batch_errors = _post_batch(state, batch)
        errors += batch_errors
        if len(batch_errors) == len(batch):  # the platform is down or is throttling
            break
    if errors:
        raise LtiError(errors[0])
    if any(PENDING_REPORT.items() <= report.content.items() for report in reports):
        # No hook follows a comparison that fails, so the job must stay in the queue.
        raise LtiError("A submission awaits its comparison.")


def _build_reports(session: Session, assignment_id: int) -> list[_Report]:
    notices = session.scalars(
        select(SubmissionNotice)
        .filter_by(assignment_id=assignment_id)
        .options(joinedload(SubmissionNotice.submission).selectinload(Submission.documents))
    ).all()
    query = select(StudentScore).filter_by(assignment_id=assignment_id)
    scores: dict[int | None, StudentScore] = {s.submission_id: s for s in session.scalars(query)}
    platforms = {platform.id: platform for platform in session.scalars(select(Platform))}
    comparison = find_job(session, COMPARE_JOB, assignment_id)
    common_fields = {
        "type": "originality",
        "title": "Similarity",
        "visibleToOwner": session.get(ReportRelease, assignment_id) is not None,
    }
    reports = {}
    # An asset may be in several attempts. The last one decides its report.
    for notice in sorted(notices, key=lambda notice: notice.sort_key):
        for asset in notice.assets:
            key = notice.report_url, asset["asset_id"]
            content = build_report(
                notice.submission,
                scores.get(notice.submission_id),
                asset["asset_id"],
                has_comparison_failed=comparison is not None and comparison.has_failed,
            )
            platform = platforms[notice.platform_id]
            reports[key] = _Report(key, notice, platform, common_fields | content)
    return list(reports.values())


def _post_batch(state: AppState, batch: tuple[_Report, ...]) -> list[str]:
    """Return the errors. A row is cleared first, since a request may succeed without a response."""
    with state.archive.begin_write() as session:
        rows = [_clear_row(session, report) for report in batch]

    def post_report(report: _Report, row: PostedReport | None) -> str:
        if row is None:
            return ""
        timestamp = _UNIX_EPOCH + timedelta(milliseconds=row.timestamp_milliseconds)
        body = report.content | {
            "assetId": row.asset_id,
            "timestamp": timestamp.isoformat(timespec="milliseconds"),
        }
        try:
            client = PlatformClient(state, report.platform)
            client.call_service(REPORT_SCOPE, "POST", row.report_url, json=body).check_status()
        except LtiError as error:
            return str(error)
        return ""

    with ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS) as pool:
        errors = list(pool.map(post_report, batch, rows))
    with state.archive.begin_write() as session:
        for report, row, error in zip(batch, rows, errors, strict=True):
            if row and (current_row := session.get(PostedReport, row.id)):
                current_row.content = {} if error else report.content
                current_row.error = error
    return list(filter(None, errors))


def _clear_row(session: Session, report: _Report) -> PostedReport | None:
    """Return the row with a new timestamp, or None if the submission was erased meanwhile."""
    notice = report.notice
    if not session.scalar(select(SubmissionNotice.id).filter_by(id=notice.id)):
        return None
    report_url, asset_id = report.key
    key = {"assignment_id": notice.assignment_id, "report_url": report_url, "asset_id": asset_id}
    row = session.scalar(select(PostedReport).filter_by(**key))
    if row is None:
        row = PostedReport(**key, timestamp_milliseconds=0)
        session.add(row)
    row.platform_id = notice.platform_id
    row.person_id = notice.person_id
    row.content = {}
    # A platform refuses a report that is older than its last, even if this clock was set back.
    row.timestamp_milliseconds = max(time.time_ns() // 10**6, row.timestamp_milliseconds + 1)
    return row
