"""Connects the shared views' decision forms to the archive."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.archive import models
from plagls.archive.people import get_display_name
from plagls.core.findings import Finding
from plagls.reports.review import Decision, Review
from plagls.reports.view_model import format_excerpt
from plagls.services.decisions import format_match_key
from plagls.services.stored_work import WorkLoader, can_read_document, format_document_path
from plagls.web.context import RequestContext

KEY_SEPARATOR = ","


def build_review(
    context: RequestContext,
    session: Session,
    loader: WorkLoader,
    submissions: Sequence[models.Submission],
    *,
    is_editable: bool,
) -> Review:
    """The review lists the decisions that affect `submissions`, and returns to the same page."""

    def get_decision(path: str, finding: Finding) -> Decision | None:
        decisions = list(map(loader.find_decision, loader.find_matches(path, finding)))
        if decisions and all(decisions) and decisions[0]:
            return describe_decision(context, session, decisions[0])
        return None

    def get_key(path: str, finding: Finding) -> str:
        return KEY_SEPARATOR.join(map(format_match_key, loader.find_matches(path, finding)))

    document_ids = [document.id for submission in submissions for document in submission.documents]
    effective_ids = (
        select(models.DecisionEffect.decision_id)
        .join(models.Match)
        .where(models.Match.document_id.in_(document_ids))
    )
    query = select(models.Decision).where(models.Decision.id.in_(effective_ids))
    by_batch = {row.batch_id: row for row in session.scalars(query.order_by(models.Decision.id))}
    decisions = [describe_decision(context, session, row) for row in by_batch.values()]
    if not is_editable:
        return Review(get_decision, decisions)
    hidden_fields = {
        "csrf_token": context.login.csrf_token if context.login else "",
        "people": KEY_SEPARATOR.join(str(submission.person_id) for submission in submissions),
    }
    action_url = context.build_url("submit_decision", assignment_id=context.assignment.id)
    return Review(get_decision, decisions, action_url, hidden_fields, get_key)


def describe_decision(context: RequestContext, session: Session, row: models.Decision) -> Decision:
    subject = format_excerpt(row.quote)
    if row.kind is models.DecisionKind.EXCLUDE:
        source = session.get_one(models.Document, row.source_document_id)
        subject = "work in another course or assignment"
        if can_read_document(source, context.principal.get_audience):
            subject = format_document_path(session, source, row.assignment_id)
    actor = format_actor(session, row.actor_role, row.actor_person_id)
    return Decision(str(row.batch_id), row.kind, row.reason, actor, row.created_at, subject)


def format_actor(session: Session, role: models.Role | None, person_id: int | None) -> str:
    if role is None:
        return "plagls"
    if role is models.Role.OWNER:
        return "Owner"
    person = session.get(models.Person, person_id) if person_id else None
    return get_display_name(person) if person else f"An erased {role}"
