"""The pages of one student and of a pair, and their exports."""

from collections.abc import Sequence

import msgspec
from sqlalchemy.orm import Session
from starlette.exceptions import HTTPException
from starlette.responses import Response

from plagls.archive.models import (
    Document,
    Role,
    StudentScore,
    Submission,
)
from plagls.archive.people import create_author
from plagls.archive.repository import (
    find_current_submission,
    list_readings,
    select_current_submissions,
)
from plagls.config import Settings
from plagls.engine.result import CheckReport
from plagls.reports.html import render_case_file_html, render_html
from plagls.reports.pair_view import PairView, build_pair_view
from plagls.reports.record import ReportRecord, get_file_name
from plagls.reports.student_view import build_student_view
from plagls.reports.style_figure import render_style_figure
from plagls.reports.view_model import StudentWork
from plagls.services.class_summary import get_scope, list_pairs
from plagls.services.source_access import Audience
from plagls.services.stored_work import StoredWork, WorkLoader
from plagls.web.assignments import ASSIGNMENT_PATH
from plagls.web.context import RequestContext
from plagls.web.downloads import create_download
from plagls.web.review_controls import build_review
from plagls.web.routing import Access, Extension

extension = Extension()

_STUDENT_PATH = f"{ASSIGNMENT_PATH}/students/{{person_id:int}}"
_PAIR_PATH = f"{ASSIGNMENT_PATH}/pairs/{{first_id:int}}/{{second_id:int}}"


@extension.add_route("GET", _STUDENT_PATH, Access.TEACHER)
def show_student(context: RequestContext) -> Response:
    with context.archive.begin_read() as session:
        submission = _get_submission(context, session, context.request.path_params["person_id"])
        view = None
        if session.get(StudentScore, submission.id):
            loader = WorkLoader(session, [submission], context.principal.get_audience)
            work = loader.load_work(submission)
            partner_ids = {
                other_id
                for pair in list_pairs(session, context.assignment.id)
                if submission.person_id in pair.person_ids
                for other_id in set(pair.person_ids) - {submission.person_id}
            }
            query = select_current_submissions(context.assignment.id)
            view = build_student_view(
                _create_student_work(context, work),
                get_scope(context.assignment),
                pair_urls={
                    create_author(partner.person): build_pair_url(
                        context, (submission.person_id, partner.person_id)
                    )
                    for partner in session.scalars(
                        query.where(Submission.person_id.in_(partner_ids))
                    )
                },
                review=build_review(context, session, loader, [submission], is_editable=True),
                record=_create_record(context, loader),
                notices=_list_reading_notices(context, session),
                skipped=work.skipped,
                is_for_teacher=True,
            )
        response = context.render_page("student.html", view=view, submission=submission)
    context.record_view("view-student", [submission.person_id])
    return response


@extension.add_route("GET", f"{_STUDENT_PATH}/style", Access.TEACHER)
def show_style_curve(context: RequestContext) -> Response:
    """The curve is computed on request, since a class comparison does not analyze style."""
    with context.archive.begin_read() as session:
        submission = _get_submission(context, session, context.request.path_params["person_id"])
        loader = WorkLoader(session, [submission], context.principal.get_audience)
        work = _create_student_work(context, loader.load_work(submission))
    figures = [
        (get_file_name(r.path), render_style_figure(r, work.layouts[r.path], Settings()))
        for r in work.results
    ]
    context.record_view("view-style-curve", [submission.person_id])
    return context.render_page("style_curve.html", work=work, figures=figures)


@extension.add_route("GET", f"{_STUDENT_PATH}/report", Access.TEACHER_OR_SELF)
def show_student_report(context: RequestContext) -> Response:
    """Show what a student may see: no other student's name or text, and no teacher's note."""
    with context.archive.begin_read() as session:
        submission = _get_submission(context, session, context.request.path_params["person_id"])
        view = None
        if session.get(StudentScore, submission.id):
            work, record = _load_own_work(context, session, submission)
            view = build_student_view(
                _create_student_work(context, work, has_link=False),
                get_scope(context.assignment),
                record=record,
                notices=_list_reading_notices(context, session),
                skipped=work.skipped,
            )
        response = context.render_page("student.html", view=view, submission=submission)
    context.record_view("view-report", [submission.person_id])
    return response


@extension.add_route("GET", f"{_STUDENT_PATH}/report.html", Access.TEACHER_OR_SELF)
def export_student_report(context: RequestContext) -> Response:
    with context.archive.begin_read() as session:
        submission = _get_submission(context, session, context.request.path_params["person_id"])
        if not session.get(StudentScore, submission.id):
            raise HTTPException(409, "This submission has not been checked yet. Try again shortly.")
        work, record = _load_own_work(context, session, submission)
        notices = _list_reading_notices(context, session)
    report = CheckReport(work.results, work.skipped, get_scope(context.assignment), notices)
    page = render_html(report, list(work.common_spans.values()), record)
    context.record_view("export-report", [submission.person_id])
    name = create_author(submission.person).name
    return create_download(page, f"{context.assignment.name} - {name}.html", "text/html")


def _list_reading_notices(context: RequestContext, session: Session) -> list[str]:
    readings = list_readings(session, context.course.id)
    if count := sum(bool(r.skip_reason or r.check_result.get("notices")) for r in readings):
        return [f"Readings that were not read in full, so that a match may be missing: {count}."]
    return []


def _load_own_work(
    context: RequestContext, session: Session, submission: Submission
) -> tuple[StoredWork, ReportRecord]:
    def get_audience(document: Document) -> Audience:
        return min(context.principal.get_audience(document), Audience.STUDENT)

    loader = WorkLoader(session, [submission], get_audience)
    return loader.load_work(submission, omit_decided=True), _create_record(context, loader)


@extension.add_route("GET", f"{_STUDENT_PATH}/files/{{document_id:int}}", Access.TEACHER_OR_SELF)
def download_original(context: RequestContext) -> Response:
    parameters = context.request.path_params
    with context.archive.begin_read() as session:
        submission = _get_submission(context, session, parameters["person_id"])
    document = next((d for d in submission.documents if d.id == parameters["document_id"]), None)
    if not document:
        raise HTTPException(404)
    context.record_view("download-file", [submission.person_id])
    content = context.archive.blobs.read_bytes(document.sha256)
    return create_download(content, document.name, "application/octet-stream")


@extension.add_route("GET", _PAIR_PATH, Access.TEACHER)
def show_pair(context: RequestContext) -> Response:
    view = _load_pair_view(context, "view-pair", is_editable=True)
    return context.render_page("pair.html", view=view)


@extension.add_route("GET", f"{_PAIR_PATH}/case", Access.TEACHER)
def show_case_file(context: RequestContext) -> Response:
    return context.render_page("case.html", view=_load_pair_view(context, "view-case-file"))


@extension.add_route("GET", f"{_PAIR_PATH}/case.html", Access.TEACHER)
def export_case_file(context: RequestContext) -> Response:
    view = _load_pair_view(context, "export-case-file", has_links=False)
    names = " and ".join(pane.name for pane in view.panes)
    return create_download(render_case_file_html(view), f"Case file - {names}.html", "text/html")


def _load_pair_view(
    context: RequestContext, action: str, *, is_editable: bool = False, has_links: bool = True
) -> PairView:
    """A link that an export kept could carry the teacher's session."""
    parameters = context.request.path_params
    person_ids = parameters["first_id"], parameters["second_id"]
    with context.archive.begin_read() as session:
        submissions = [_get_submission(context, session, person_id) for person_id in person_ids]
        pairs = list_pairs(session, context.assignment.id)
        # A decision must not move the pair, or "next" would skip the ones after it.
        pairs.sort(key=lambda pair: (-pair.base_share, sorted(pair.person_ids)))
        index = next((i for i, p in enumerate(pairs) if {*p.person_ids} == {*person_ids}), None)
        if index is None:
            raise HTTPException(404, "These two students are not a pair in the latest check.")
        pair = pairs[index]
        loader = WorkLoader(session, submissions, context.principal.get_audience)
        first, second = (
            _create_student_work(context, loader.load_work(submission), has_link=has_links)
            for submission in submissions
        )
        previous_url, next_url = (
            build_pair_url(context, pairs[i].person_ids)
            if is_editable and 0 <= i < len(pairs)
            else ""
            for i in (index - 1, index + 1)
        )
        view = build_pair_view(
            first,
            second,
            pair.shares if pair.person_ids == person_ids else pair.shares[::-1],
            review=build_review(context, session, loader, submissions, is_editable=is_editable),
            record=_create_record(context, loader),
            previous_url=previous_url,
            next_url=next_url,
        )
    context.record_view(action, person_ids)
    return view


def _get_submission(context: RequestContext, session: Session, person_id: int) -> Submission:
    context.reload_assignment(session)
    if submission := find_current_submission(session, context.assignment.id, person_id):
        return submission
    is_own = context.principal.role is Role.STUDENT
    raise HTTPException(404, "You have not handed anything in yet." if is_own else None)


def build_pair_url(context: RequestContext, person_ids: Sequence[int]) -> str:
    first_id, second_id = person_ids
    return context.build_url(
        "show_pair", assignment_id=context.assignment.id, first_id=first_id, second_id=second_id
    )


def _create_student_work(
    context: RequestContext, work: StoredWork, *, has_link: bool = True
) -> StudentWork:
    person = work.submission.person
    url = context.build_url(
        "show_student", assignment_id=context.assignment.id, person_id=person.id
    )
    return StudentWork(
        create_author(person).label, work.results, url if has_link else "", work.common_spans
    )


def _create_record(context: RequestContext, loader: WorkLoader) -> ReportRecord:
    """Describe the comparison as it ran, which may have been in an earlier release."""
    summary = context.assignment.check_summary
    known = {k: v for k, v in summary["settings"].items() if k in Settings.__struct_fields__}
    settings = msgspec.convert(known, Settings)
    checked_at = context.assignment.checked_at or 0
    return ReportRecord(checked_at, summary["version"], "", settings, loader.digests)
