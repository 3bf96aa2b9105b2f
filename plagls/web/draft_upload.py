"""The page on which a writer checks a Word or PDF file of their own."""

from base64 import b64encode
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from typing import IO, cast

from starlette.datastructures import UploadFile
from starlette.responses import Response

from plagls.engine.result import CheckReport
from plagls.reports.docx import is_word_document, render_docx
from plagls.reports.student_view import build_student_view
from plagls.reports.view_model import StudentWork
from plagls.services.draft_check import (
    UploadedFile,
    check_against_files,
    check_draft,
    delete_ocr_results,
    open_public_readings,
)
from plagls.services.indexing import IndexManager
from plagls.services.source_access import redact_report
from plagls.web.api import get_reference_manager
from plagls.web.config import MAX_DOCUMENT_BYTES
from plagls.web.context import RequestContext
from plagls.web.routing import Access, Extension

extension = Extension()

_COURSE_PATH = "/courses/{course_id:int}/check"
_DOCX_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


@extension.add_route("GET", "/check", Access.OWNER)
def show_draft_form(context: RequestContext) -> Response:
    return context.render_page("draft_form.html", url=context.build_url("check_own_draft"))


@extension.add_route("POST", "/check", Access.OWNER, max_body_bytes=MAX_DOCUMENT_BYTES)
def check_own_draft(context: RequestContext) -> Response:
    """Compare with the uploaded sources, or else with the working directory's references."""
    uploads = (value for value in context.form.getlist("sources") if isinstance(value, UploadFile))
    sources = _read_files(context, "sources") if any(upload.filename for upload in uploads) else []

    def check_file(draft: UploadedFile) -> CheckReport:
        if sources:
            return check_against_files(draft, sources, context.state.config.settings)
        return _check_with_index(context, draft, get_reference_manager(context.state))

    return _render_result(context, check_file, context.build_url("show_draft_form"))


@extension.add_route("GET", _COURSE_PATH, Access.MEMBER)
def show_course_draft_form(context: RequestContext) -> Response:
    url = context.build_url("check_course_draft", course_id=context.course.id)
    return context.render_page("draft_form.html", url=url)


@extension.add_route("POST", _COURSE_PATH, Access.MEMBER, max_body_bytes=MAX_DOCUMENT_BYTES)
def check_course_draft(context: RequestContext) -> Response:
    """Compare with the public readings, and never with a classmate's work."""
    with context.archive.begin_read() as session:
        settings = context.state.config.settings
        manager = open_public_readings(session, context.archive, settings, context.course)
    form_url = context.build_url("show_course_draft_form", course_id=context.course.id)
    return _render_result(
        context, lambda draft: _check_with_index(context, draft, manager), form_url
    )


def _check_with_index(
    context: RequestContext, draft: UploadedFile, manager: IndexManager
) -> CheckReport:
    manager.refresh_index()
    report = context.state.run_check(partial(check_draft, draft, manager))
    return redact_report(replace(report, skipped=manager.skipped))


def _read_files(context: RequestContext, field_name: str) -> list[UploadedFile]:
    files = context.get_files(field_name)
    return [UploadedFile(file.name, cast("IO[bytes]", file.content).read()) for file in files]


def _render_result(
    context: RequestContext, check_file: Callable[[UploadedFile], CheckReport], form_url: str
) -> Response:
    """The annotated copy is part of the page, so that the server keeps nothing."""
    draft = _read_files(context, "draft")[0]
    download_url = ""
    try:
        report = check_file(draft)
        if is_word_document(draft.content):
            encoded = b64encode(render_docx(report, draft.content)).decode()
            download_url = f"data:{_DOCX_TYPE};base64,{encoded}"
    finally:
        delete_ocr_results([draft])
    work = StudentWork(draft.name, report.results)
    path = PurePosixPath(draft.name)
    return context.render_page(
        "draft_result.html",
        view=build_student_view(work, report.scope, notices=report.notices, skipped=report.skipped),
        download_url=download_url,
        download_name=f"{path.stem}-checked{path.suffix}",
        form_url=form_url,
    )
