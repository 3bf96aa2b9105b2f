"""The pages of an assignment: its overview, its files, and the progress of its comparison."""

from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple, cast

from sqlalchemy import func, select
from sqlalchemy.orm import Session
from starlette.responses import JSONResponse, Response

from plagls.archive.jobs import find_job
from plagls.archive.models import Submission, Upload
from plagls.archive.repository import (
    IncomingFile,
    delete_unreferenced_blobs,
    list_prompts,
    list_readings,
)
from plagls.core.errors import PlaglsError
from plagls.lms.archive_reader import open_zip
from plagls.reports.class_csv import render_overview_csv
from plagls.services import coursework
from plagls.services.uploaded_zips import expand_zips, is_zip_name, write_zip
from plagls.web.config import MAX_DOCUMENT_BYTES, MAX_UPLOAD_BYTES
from plagls.web.context import RequestContext
from plagls.web.downloads import create_download
from plagls.web.overview import PENDING_NOTE, build_assignment_overview
from plagls.web.routing import Access, Extension

extension = Extension()

ASSIGNMENT_PATH = "/assignments/{assignment_id:int}"
_STAGE_LABELS = {
    None: "Waiting to start",
    "importing": "Unpacking the submissions",
    "indexing": "Indexing the readings and earlier work",
    "comparing": "Reading and comparing the submissions",
}


class ComparisonStatus(NamedTuple):
    state: str  # "idle", "running" or "failed"
    message: str = ""
    fraction: float | None = None  # of the current stage; None if unknown


def _read_status(session: Session, assignment_id: int) -> ComparisonStatus:
    if not (job := find_job(session, coursework.COMPARE_JOB, assignment_id)):
        return ComparisonStatus("idle")
    if job.has_failed:
        return ComparisonStatus("failed", job.error)
    total = job.progress.get("total")
    fraction = job.progress["completed"] / total if total else None
    return ComparisonStatus("running", _STAGE_LABELS[job.progress.get("stage")], fraction)


def _render_assignment_page(
    context: RequestContext, session: Session, template_name: str, **variables: Any
) -> Response:
    assignment = context.assignment
    query = select(Upload).filter_by(assignment_id=assignment.id).order_by(Upload.id.desc())
    return context.render_page(
        template_name,
        assignment=assignment,
        status=_read_status(session, assignment.id),
        uploads=session.scalars(query).all(),
        submission_count=session.scalar(
            select(func.count(Submission.id)).filter_by(
                assignment_id=assignment.id, is_current=True
            )
        ),
        prompts=list_prompts(session, assignment.id),
        reading_count=len(list_readings(session, assignment.course_id)),
        **variables,
    )


@extension.add_route("GET", ASSIGNMENT_PATH, Access.TEACHER)
def show_assignment(context: RequestContext) -> Response:
    with context.archive.begin_read() as session:
        context.reload_assignment(session)
        view = build_assignment_overview(context, session)
        if all(student.note == PENDING_NOTE for student in view.students.values()):
            return _render_assignment_page(context, session, "assignment_files.html")
        response = _render_assignment_page(context, session, "assignment.html", view=view)
    context.record_view("view-class")
    return response


@extension.add_route("GET", f"{ASSIGNMENT_PATH}/files", Access.TEACHER)
def show_assignment_files(context: RequestContext) -> Response:
    with context.archive.begin_read() as session:
        return _render_assignment_page(context, session, "assignment_files.html")


@extension.add_route("GET", f"{ASSIGNMENT_PATH}/status", Access.TEACHER)
def get_comparison_status(context: RequestContext) -> Response:
    with context.archive.begin_read() as session:
        return JSONResponse(_read_status(session, context.assignment.id)._asdict())


@extension.add_route("GET", f"{ASSIGNMENT_PATH}/students.csv", Access.TEACHER)
def export_class_csv(context: RequestContext) -> Response:
    with context.archive.begin_read() as session:
        context.reload_assignment(session)
        view = build_assignment_overview(context, session)
    context.record_view("export-csv")
    # Without the byte order mark, Excel assumes a legacy encoding.
    content = f"\ufeff{render_overview_csv(view)}"
    return create_download(content, f"{context.assignment.name}.csv", "text/csv")


@extension.add_route(
    "POST", f"{ASSIGNMENT_PATH}/submissions", Access.TEACHER, max_body_bytes=MAX_UPLOAD_BYTES
)
def upload_submissions(context: RequestContext) -> Response:
    """Each zip is a class. Other files are packed into one more, which names their authors."""
    files = context.get_files("files")
    zips = [file for file in files if is_zip_name(file.name)]
    for file in zips:
        open_zip(cast("IO[bytes]", file.content), file.name).close()
    blobs = context.archive.blobs
    with TemporaryFile(dir=blobs.temporary_directory) as packed:
        if others := [(f.name, cast("IO[bytes]", f.content)) for f in files if f not in zips]:
            write_zip(others, packed)
            zips.append(IncomingFile("Separate files", packed))
        # Stored first, so that the write lock is not held while large files are copied.
        zips = [f._replace(content=blobs.get_path(blobs.store_content(f.content))) for f in zips]
    with context.archive.begin_write() as session:
        for file in zips:
            coursework.accept_upload(
                session,
                blobs,
                context.principal,
                context.assignment,
                file,
                by_file="by_file" in context.form,
            )
    return _redirect_to_assignment(context)


@extension.add_route(
    "POST", f"{ASSIGNMENT_PATH}/prompt", Access.TEACHER, max_body_bytes=MAX_DOCUMENT_BYTES
)
def upload_prompt(context: RequestContext) -> Response:
    """Replace the prompt with the files in `files`, or with the pasted `text`."""
    if text := context.get_field("text", is_required=False, max_chars=MAX_DOCUMENT_BYTES):
        files = [IncomingFile("Pasted prompt.txt", text.encode(errors="replace"))]
    elif "remove" in context.form:
        files = []
    else:
        files = list(expand_zips(context.get_files("files")))
    if rejected := next((file for file in files if file.rejection_reason), None):
        raise PlaglsError(f"{rejected.name}: {rejected.rejection_reason}")
    with context.archive.begin_write() as session:
        old_digests = [document.sha256 for document in list_prompts(session, context.assignment.id)]
        coursework.set_prompt(
            session, context.archive.blobs, context.principal, context.assignment, files
        )
    delete_unreferenced_blobs(context.archive, old_digests)
    return context.redirect_to("show_assignment_files", assignment_id=context.assignment.id)


@extension.add_route("POST", f"{ASSIGNMENT_PATH}/check", Access.TEACHER)
def request_check(context: RequestContext) -> Response:
    with context.archive.begin_write() as session:
        coursework.request_comparison(session, context.assignment.id)
        coursework.record_assignment_event(
            session, context.principal, "request-check", context.assignment
        )
    return _redirect_to_assignment(context)


def _redirect_to_assignment(context: RequestContext) -> Response:
    return context.redirect_to("show_assignment", assignment_id=context.assignment.id)
