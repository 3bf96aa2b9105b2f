"""A teacher's decisions: making them, undoing them, and applying them to new results."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from plagls.archive.columns import get_unix_time
from plagls.archive.models import (
    Assignment,
    Decision,
    DecisionEffect,
    DecisionKind,
    Document,
    Match,
    Submission,
)
from plagls.archive.serialization import load_texts
from plagls.core.errors import PlaglsError
from plagls.core.spans import Span
from plagls.services.coursework import record_assignment_event
from plagls.services.decision_effects import EffectFinder
from plagls.services.decision_scores import update_scores
from plagls.services.principals import Principal

_OUTDATED_MESSAGE = "The results changed after this page was opened. Reload it and decide again."


def format_match_key(match: Match) -> str:
    """Return a key that is valid for as long as a comparison finds the same match."""
    return f"{match.document_id}-{match.start}-{match.end}-{match.source_document_id or 0}"


def make_decision(
    session: Session,
    actor: Principal,
    assignment: Assignment,
    kind: DecisionKind,
    match_keys: Sequence[str],
    reason: str,
) -> None:
    """Decide on the matches with `match_keys`, and update the scores.

    An exclusion applies to the source of the first match only.
    """
    if kind is DecisionKind.DISMISS and not reason:
        raise PlaglsError("Give a reason for dismissing the match. It goes into the case file.")
    matches = _find_matches(session, assignment.id, match_keys)
    if kind is not DecisionKind.DISMISS and matches[0].source_document_id is None:
        raise PlaglsError("This finding has no source, so it can only be dismissed.")
    finder = EffectFinder(session, assignment.id)
    query = select(DecisionEffect).where(DecisionEffect.match_id.in_([m.id for m in matches]))
    decided = {(e.match_id, Span(e.start, e.end)) for e in session.scalars(query)}
    batch_id = 0
    document_ids = set()
    for match in matches[:1] if kind is DecisionKind.EXCLUDE else matches:
        span = Span(match.start, match.end)
        if (match.id, span) in decided:  # as the reverse of the last one, or by a repeated request
            continue
        decision = Decision(
            assignment_id=assignment.id,
            kind=kind,
            reason=reason,
            actor_role=actor.role,
            actor_person_id=actor.person_id,
            source_document_id=None if kind is DecisionKind.PROMPT else match.source_document_id,
        )
        if kind is not DecisionKind.EXCLUDE:
            text = load_texts(session, [match.document_id])[match.document_id].text
            decision.document_id = match.document_id
            decision.start = span.start
            decision.quote = span.get_text(text.raw)
        session.add(decision)
        session.flush()
        decision.batch_id = batch_id = batch_id or decision.id
        for affected, affected_span in _add_effects(session, finder, decision):
            decided.add((affected.id, affected_span))
            document_ids.add(affected.document_id)
    if batch_id:
        update_scores(session, assignment.id, document_ids)
        person_ids = _list_authors(session, [match.document_id for match in matches])
        record_assignment_event(
            session, actor, f"decide-{kind}", assignment, person_ids, decision_id=batch_id
        )


def undo_decision(
    session: Session, actor: Principal, assignment: Assignment, batch_id: int
) -> None:
    """The decision stays on record, as undone. Undoing it again changes nothing."""
    query = select(Decision).filter_by(assignment_id=assignment.id, batch_id=batch_id)
    if not (decisions := session.scalars(query).all()):
        raise PlaglsError(_OUTDATED_MESSAGE)
    if decisions[0].undone_at:
        return
    for decision in decisions:
        decision.undone_at = get_unix_time()
    is_undone = DecisionEffect.decision_id.in_([decision.id for decision in decisions])
    affected = select(Match.document_id).join(DecisionEffect).where(is_undone)
    document_ids = set(session.scalars(affected))
    session.execute(delete(DecisionEffect).where(is_undone))
    update_scores(session, assignment.id, document_ids)
    person_ids = _list_authors(session, [d.document_id for d in decisions if d.document_id])
    record_assignment_event(
        session, actor, "undo-decision", assignment, person_ids, decision_id=batch_id
    )


def reapply_decisions(session: Session, assignment_id: int) -> None:
    """Apply the decisions in force to matches that have just been stored."""
    finder = EffectFinder(session, assignment_id)
    query = select(Decision).filter_by(assignment_id=assignment_id, undone_at=None)
    if document_ids := {
        match.document_id
        for decision in session.scalars(query.order_by(Decision.id)).all()
        for match, _ in _add_effects(session, finder, decision)
    }:
        update_scores(session, assignment_id, document_ids)


def _add_effects(
    session: Session, finder: EffectFinder, decision: Decision
) -> list[tuple[Match, Span]]:
    effects = list(dict.fromkeys(finder.find_effects(decision)))
    session.add_all(
        DecisionEffect(decision_id=decision.id, match_id=match.id, start=span.start, end=span.end)
        for match, span in effects
    )
    return effects


def _find_matches(session: Session, assignment_id: int, keys: Sequence[str]) -> list[Match]:
    candidates = session.scalars(select(Match).filter_by(assignment_id=assignment_id))
    matches_by_key = {format_match_key(match): match for match in candidates}
    if not keys or not matches_by_key.keys() >= set(keys):
        raise PlaglsError(_OUTDATED_MESSAGE)
    return [matches_by_key[key] for key in keys]


def _list_authors(session: Session, document_ids: Sequence[int]) -> list[int]:
    query = select(Submission.person_id).join(Document).where(Document.id.in_(document_ids))
    return sorted(set(session.scalars(query)))
