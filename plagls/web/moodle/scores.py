"""The status and score of each submission, for Moodle's grading table."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.archive.jobs import find_job
from plagls.archive.models import StudentScore, Submission
from plagls.archive.repository import select_current_submissions
from plagls.services.coursework import COMPARE_JOB
from plagls.web.moodle.messages import Score

# A job's own error may name another student's file.
_FAILED_DETAIL = "The comparison failed on the plagls server."
_INCOMPLETE_DETAIL = "Part of the check did not run. The report says which."


def list_scores(session: Session, assignment_id: int) -> dict[str, Score]:
    """Return the scores by author key."""
    query = select(StudentScore).filter_by(assignment_id=assignment_id)
    rows = {row.submission_id: row for row in session.scalars(query)}
    job = find_job(session, COMPARE_JOB, assignment_id)
    has_failed = job is not None and job.has_failed
    unscored = Score("unreadable", detail=_FAILED_DETAIL) if has_failed else Score("pending")
    return {
        submission.external_id: (
            _create_score(submission, rows[submission.id]) if submission.id in rows else unscored
        )
        for submission in session.scalars(select_current_submissions(assignment_id))
        if submission.external_id
    }


def _create_score(submission: Submission, row: StudentScore) -> Score:
    detail = "; ".join(
        f"{document.name}: {reason}"
        for document in submission.documents
        if (reason := document.rejection_reason or document.skip_reason)
    )
    if not row.word_count:
        return Score("unreadable", detail=detail or "The submission contains no words.")
    if not (detail or row.is_complete):
        detail = _INCOMPLETE_DETAIL
    return Score("checked", row.similarity, detail)
