"""Builds the view of a class overview from the archive's summary rows."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.archive.models import CommonText
from plagls.archive.repository import list_prompts, list_readings
from plagls.collusion.results import WordShares
from plagls.core.errors import SkippedFile
from plagls.core.formatting import format_count
from plagls.reports.coverage import Coverage, has_sources
from plagls.reports.messages import format_scope
from plagls.reports.overview_view import (
    CommonRow,
    OverviewView,
    PairRow,
    StudentRow,
    build_overview,
)
from plagls.services.class_summary import StudentSummary, get_scope, list_pairs, list_students
from plagls.web.context import RequestContext

PENDING_NOTE = "waiting to be checked"
_UNKNOWN_SOURCE_NOTE = (
    "Many students use wording from one text that is not among the readings. Shorter copies "
    "cannot be told apart from it: add it to the course’s readings."
)


def build_assignment_overview(context: RequestContext, session: Session) -> OverviewView:
    assignment = context.assignment
    scope = get_scope(assignment)
    is_compared = has_sources(scope)
    students = list_students(session, assignment.id)
    # Routing a URL for each of a thousand rows would take most of the page's time.
    student_url = context.build_url("show_student", assignment_id=assignment.id, person_id=0)
    pair_url = context.build_url("show_pair", assignment_id=assignment.id, first_id=0, second_id=0)
    student_prefix, pair_prefix = student_url.removesuffix("0"), pair_url.removesuffix("0/0")
    rows = [_build_row(s, f"{student_prefix}{s.person_id}", is_compared) for s in students]
    pairs = [
        PairRow((str(first), str(second)), f"{pair_prefix}{first}/{second}", shares, count, is_same)
        for (first, second), shares, count, is_same, _ in list_pairs(session, assignment.id)
    ]
    keys = {student.submission_id: str(student.person_id) for student in students}
    query = select(CommonText).filter_by(assignment_id=assignment.id).order_by(CommonText.id)
    common = [
        CommonRow(row.text, [keys[i] for i in row.submission_ids if i in keys], row.is_ambiguous)
        for row in session.scalars(query)
    ]
    references = [
        *list_readings(session, assignment.course_id),
        *list_prompts(session, assignment.id),
    ]
    skipped = [
        SkippedFile(f"{student.name}/{name}", reason)
        for student in students
        if student.word_count  # the overview lists the others as not checked, with the reasons
        for name, reason in student.skipped
    ]
    skipped += (SkippedFile(d.name, d.skip_reason) for d in references if d.skip_reason)
    notices = [f"{d.name}: {n}" for d in references for n in d.check_result.get("notices", ())]
    headline = _format_headline(rows, pairs, common)
    if assignment.check_summary.get("has_unknown_source"):
        headline.append(_UNKNOWN_SOURCE_NOTE)
    return build_overview(
        assignment.name,
        rows,
        pairs,
        subtitle=f"Compared {format_scope(scope)}." if scope.student_count else "",
        headline=headline,
        common=common,
        notices=notices,
        skipped=skipped,
    )


def _build_row(student: StudentSummary, url: str, is_compared: bool) -> StudentRow:
    note = "; ".join(dict.fromkeys(f"{name}: {reason}" for name, reason in student.skipped))
    row = StudentRow(str(student.person_id), student.name, url, group=student.group_name)
    if student.word_count is None:
        return row._replace(coverage=Coverage.NOT_READ, note=PENDING_NOTE)
    coverage = Coverage.COMPLETE
    if not student.word_count:
        coverage, note = Coverage.NOT_READ, note or "no words were read"
    elif not is_compared:
        coverage, note = Coverage.NOT_COMPARED, "there is nothing to compare it with yet"
    elif not student.is_complete:
        coverage, note = Coverage.PARTIAL, note or "a part of a file was not checked"
    return row._replace(
        word_count=student.word_count,
        similarity=student.similarity,
        shares=WordShares(**student.shares),
        coverage=coverage,
        note=note,
        has_hidden_text=student.has_hidden_text,
    )


def _format_headline(
    students: Sequence[StudentRow], pairs: Sequence[PairRow], common: Sequence[CommonRow]
) -> list[str]:
    paragraphs = []
    if open_pairs := [pair for pair in pairs if pair.passage_count]:
        student_count = len({key for pair in open_pairs for key in pair.keys})
        pair_count = format_count(len(open_pairs), "pair")
        paragraphs.append(f"{student_count} students share text, in {pair_count}.")
    elif pairs:
        paragraphs.append("Every passage that two students share has been set aside.")
    elif sum(student.is_checked for student in students) > 1:
        paragraphs.append("No pair was found among the students who were checked.")
    if ambiguous_count := sum(passage.is_ambiguous for passage in common):
        paragraphs.append(
            f"Several students share {format_count(ambiguous_count, 'long passage')} that may be "
            "the prompt, a reading or a copy. Read the common text below, which counts against "
            "nobody. If it is the prompt, upload the prompt."
        )
    if unchecked_count := sum(not student.is_checked for student in students):
        paragraphs.append(f"Not checked: {format_count(unchecked_count, 'student')}.")
    return paragraphs
