"""Reads the summary rows of a class. It loads no text and no match."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from plagls.archive.models import (
    Assignment,
    DecisionEffect,
    Document,
    Match,
    PairScore,
    Person,
    StudentScore,
    Submission,
)
from plagls.archive.people import format_default_name
from plagls.core.errors import SkippedFile
from plagls.core.findings import FindingCode
from plagls.engine.result import ClassScope


class StudentSummary(NamedTuple):
    submission_id: int
    person_id: int
    name: str  # unique in the class
    group_name: str
    submitted_at: int | None
    word_count: int | None  # None until the attempt has been compared
    is_complete: bool
    similarity: float
    shares: dict[str, Any]
    skipped: Sequence[SkippedFile]
    has_hidden_text: bool


class PairSummary(NamedTuple):
    person_ids: tuple[int, int]  # the one with the larger share is first
    shares: tuple[float, float]
    passage_count: int
    is_identical: bool
    base_share: float  # the larger share, before decisions


def get_scope(assignment: Assignment) -> ClassScope:
    return ClassScope(**assignment.check_summary.get("scope") or ClassScope(0, 0, 0, 0)._asdict())


def list_students(session: Session, assignment_id: int) -> list[StudentSummary]:
    """Return the current attempts, by descending similarity."""
    rows = session.execute(
        select(
            Submission.id,
            Submission.person_id,
            Submission.group_name,
            Submission.submitted_at,
            Person.name,
            Person.tag,
            StudentScore.word_count,
            StudentScore.is_complete,
            StudentScore.similarity,
            StudentScore.shares,
        )
        .select_from(Submission)
        .join(Person)
        .outerjoin(StudentScore)
        .where(Submission.assignment_id == assignment_id, Submission.is_current)
    ).all()
    skipped = defaultdict(list)
    query = select(Document.submission_id, Document.name, Document.skip_reason)
    for submission_id, name, reason in session.execute(
        query.filter_by(assignment_id=assignment_id).where(Document.skip_reason != "")
    ):
        skipped[submission_id].append(SkippedFile(name, reason))
    hidden_text_ids = set(
        session.scalars(
            select(Document.submission_id)
            .join(Match, Match.document_id == Document.id)
            .where(Match.assignment_id == assignment_id, Match.source_document_id.is_(None))
            .where(Match.details["finding", "code"].as_string() == FindingCode.HIDDEN_TEXT)
            .where(~exists().where(DecisionEffect.match_id == Match.id))
        )
    )
    name_counts = Counter(row.name for row in rows)
    students = []
    for (
        submission_id,
        person_id,
        group,
        time,
        name,
        tag,
        word_count,
        is_complete,
        score,
        shares,
    ) in rows:
        if not name:
            name = format_default_name(person_id)
        elif name_counts[name] > 1:
            name = f"{name} [{tag or person_id}]"
        students.append(
            StudentSummary(
                submission_id,
                person_id,
                name,
                group,
                time,
                word_count,
                bool(is_complete),
                score or 0.0,
                shares or {},
                skipped.get(submission_id, ()),
                submission_id in hidden_text_ids,
            )
        )
    return sorted(students, key=lambda student: (-student.similarity, student.name.casefold()))


def list_pairs(session: Session, assignment_id: int) -> list[PairSummary]:
    """Return the pairs of current attempts, by descending share."""
    current = select(Submission.id, Submission.person_id)
    current = current.filter_by(assignment_id=assignment_id, is_current=True)
    person_ids = dict(session.execute(current).all())
    query = select(*PairScore.__table__.columns).where(PairScore.assignment_id == assignment_id)
    pairs = []
    for row in session.execute(query):
        if row.first_submission_id in person_ids and row.second_submission_id in person_ids:
            ids = person_ids[row.first_submission_id], person_ids[row.second_submission_id]
            shares = row.first_share, row.second_share
            if row.second_share > row.first_share:
                ids, shares = ids[::-1], shares[::-1]
            pairs.append(
                PairSummary(ids, shares, row.passage_count, row.is_identical, row.first_base_share)
            )
    return sorted(pairs, key=lambda pair: (-pair.shares[0], -pair.shares[1], pair.person_ids))
