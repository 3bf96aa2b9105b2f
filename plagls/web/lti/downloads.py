"""The job that downloads and verifies the files of an assignment's notices, and stores them."""

import base64
import hashlib
import mimetypes
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
from sqlalchemy import delete, select
from sqlalchemy.orm import Session, joinedload

from plagls.archive.blobs import BlobStore
from plagls.archive.erased_work import ErasedWorkError
from plagls.archive.jobs import enqueue_job, find_job
from plagls.archive.models import Assignment, Document, Job, StudentScore, Submission
from plagls.archive.people import delete_people_without_work
from plagls.archive.repository import IncomingFile, create_document
from plagls.lms.filenames import sanitize_path
from plagls.services.coursework import request_comparison, submit_files
from plagls.services.uploaded_zips import expand_zips
from plagls.web.config import MAX_DOCUMENT_BYTES
from plagls.web.context import AppState
from plagls.web.lti.claims import Asset, LtiError
from plagls.web.lti.models import Platform, SubmissionNotice
from plagls.web.lti.platform_client import PlatformClient
from plagls.web.lti.report_content import DOWNLOAD_FAILED_REASON, TOO_LARGE_REASON
from plagls.web.lti.reports import REPORT_JOB, request_reports
from plagls.web.lti.transport import (
    MAX_CONCURRENT_REQUESTS,
    MAX_JOB_FAILURES,
    ResponseTooLargeError,
)
from plagls.web.routing import Extension

extension = Extension()

DOWNLOAD_JOB = "lti-download"  # its key is an assignment's id
_BATCH_NOTICES = 64  # other assignments run between two batches
# After these, an attempt is checked without the missing file, whose download is still retried.
_FAILURES_BEFORE_PARTIAL_CHECK = 4
_MAX_ZIP_MEMBERS = 200
_PENDING_REPORT_DELAY_SECONDS = 3


def request_downloads(session: Session, assignment_id: int) -> None:
    enqueue_job(session, DOWNLOAD_JOB, assignment_id)


@extension.add_job(DOWNLOAD_JOB, queue="lti-download", max_failures=MAX_JOB_FAILURES)
def download_submissions(state: AppState, job: Job) -> None:
    """Only a run that follows a backoff retries the notices that have failed."""
    assignment_id = int(job.key)
    pending = select(SubmissionNotice).filter_by(assignment_id=assignment_id, is_downloaded=False)
    batch = (pending if job.failure_count else pending.filter_by(failure_count=0)).options(
        joinedload(SubmissionNotice.submission).selectinload(Submission.documents)
    )
    order = SubmissionNotice.failure_count, SubmissionNotice.id
    with state.archive.begin_read() as session:
        notices = session.scalars(batch.order_by(*order).limit(_BATCH_NOTICES)).all()
        platforms = [session.get_one(Platform, notice.platform_id) for notice in notices]
    with ThreadPoolExecutor(MAX_CONCURRENT_REQUESTS) as pool:
        results = list(pool.map(partial(_download_notice, state), platforms, notices))
    with state.archive.begin_write() as session:
        if notices and not find_job(session, REPORT_JOB, assignment_id):
            enqueue_job(
                session, REPORT_JOB, assignment_id, delay_seconds=_PENDING_REPORT_DELAY_SECONDS
            )
        remaining = session.scalar(pending.order_by(*order).limit(1))
        if remaining and (any(results) or not remaining.failure_count):
            request_downloads(session, assignment_id)
            return
    if remaining:
        raise LtiError(remaining.error)


def _download_notice(state: AppState, platform: Platform, notice: SubmissionNotice) -> bool:
    """Return whether every file was downloaded."""
    client = PlatformClient(state, platform)
    assets = msgspec.convert(notice.assets, list[Asset])
    if notice.submission:
        missing_ids = {document.external_id for document in _list_placeholders(notice.submission)}
        assets = [asset for asset in assets if asset.asset_id in missing_ids]
    files: list[IncomingFile] = []
    error_message = ""
    for asset in assets:
        try:
            files += _expand_file(_download_file(client, asset))
        except LtiError as error:
            error_message = str(error)
            files.append(_create_rejected_file(asset, DOWNLOAD_FAILED_REASON))
    with state.archive.begin_write() as session:
        if row := session.get(SubmissionNotice, notice.id):  # unless it was erased meanwhile
            row.error = error_message
            row.is_downloaded = not error_message
            if error_message:
                row.failure_count += 1
            if row.submission:
                _replace_placeholders(session, state.archive.blobs, row.submission, files)
            elif row.is_downloaded or row.failure_count >= _FAILURES_BEFORE_PARTIAL_CHECK:
                try:
                    _store_attempt(session, state.archive.blobs, row, files)
                except ErasedWorkError:
                    session.delete(row)
                    delete_people_without_work(session, [row.person_id])
    return not error_message


def _list_placeholders(submission: Submission) -> list[Document]:
    """Return the documents that stand for files whose download has failed so far."""
    return [d for d in submission.documents if d.rejection_reason == DOWNLOAD_FAILED_REASON]


def _replace_placeholders(
    session: Session, blobs: BlobStore, submission: Submission, files: list[IncomingFile]
) -> None:
    """Complete the same attempt, so that the teacher's decisions on its other files remain."""
    for placeholder in _list_placeholders(submission):
        documents = [
            create_document(
                blobs, file, placeholder.kind, placeholder.course_id, submission.assignment_id
            )
            for file in files
            if file.external_id == placeholder.external_id
            and file.rejection_reason != DOWNLOAD_FAILED_REASON
        ]
        if documents:
            session.delete(placeholder)
            submission.documents += documents
            session.execute(delete(StudentScore).filter_by(submission_id=submission.id))
            request_comparison(session, submission.assignment_id)


def _download_file(client: PlatformClient, asset: Asset) -> IncomingFile:
    if (asset.size or 0) > MAX_DOCUMENT_BYTES:
        return _create_rejected_file(asset, TOO_LARGE_REASON)
    try:
        content = client.download_asset(asset.url, MAX_DOCUMENT_BYTES)
    except ResponseTooLargeError:
        return _create_rejected_file(asset, TOO_LARGE_REASON)
    if asset.sha256_checksum:
        digest = hashlib.sha256(content).digest()
        if asset.sha256_checksum not in (base64.b64encode(digest).decode(), digest.hex()):
            raise LtiError("A downloaded file does not match its `sha256_checksum`.")
    elif asset.size not in (None, len(content)):
        raise LtiError(f"A downloaded file has {len(content)} bytes, not {asset.size}.")
    return IncomingFile(_get_file_name(asset), content, asset.asset_id)


def _expand_file(file: IncomingFile) -> list[IncomingFile]:
    """Return a zip's members. They are held in memory, and then stored under the write lock."""
    members = []
    byte_count = 0
    for member in expand_zips([file]):
        assert isinstance(member.content, bytes)
        members.append(member)
        byte_count += len(member.content)
        if byte_count > MAX_DOCUMENT_BYTES:
            return [file._replace(rejection_reason=TOO_LARGE_REASON)]
        if len(members) > _MAX_ZIP_MEMBERS:
            return [file._replace(rejection_reason=f"the zip has over {_MAX_ZIP_MEMBERS} files")]
    return members


def _create_rejected_file(asset: Asset, reason: str) -> IncomingFile:
    return IncomingFile(_get_file_name(asset), b"", asset.asset_id, reason)


def _get_file_name(asset: Asset) -> str:
    media_type = (asset.content_type or "text/html").partition(";")[0].strip()
    default_name = f"Answer{mimetypes.guess_extension(media_type) or ''}"
    return sanitize_path([asset.filename or default_name])


def _store_attempt(
    session: Session, blobs: BlobStore, notice: SubmissionNotice, files: list[IncomingFile]
) -> None:
    """Then make the student's last attempt the current one: its files may be the older ones."""
    notice.submission = submit_files(
        session,
        blobs,
        None,
        session.get_one(Assignment, notice.assignment_id),
        notice.person,
        files,
        submitted_at=notice.submitted_at,
        external_id=notice.external_id,
        group_name=notice.group_name,
    )
    own_rows = {"assignment_id": notice.assignment_id, "person_id": notice.person_id}
    stored_notices = session.scalars(
        select(SubmissionNotice)
        .filter_by(**own_rows)
        .where(SubmissionNotice.submission_id.is_not(None))
    ).all()
    # Of two processors' notices for one attempt, the one that has every file comes last.
    last = max(stored_notices, key=lambda n: (n.attempt, n.submitted_at, n.is_downloaded, n.id))
    for submission in session.scalars(select(Submission).filter_by(**own_rows)):
        submission.is_current = submission.id == last.submission_id
    if len(stored_notices) > 1:  # a report may have changed without a new comparison
        request_reports(session, notice.assignment_id)
