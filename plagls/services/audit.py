"""The audit log: who viewed or changed what."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from plagls.archive.models import AuditEvent
from plagls.services.principals import Principal


def record_event(
    session: Session,
    actor: Principal | None,
    action: str,
    *,
    course_id: int | None = None,
    assignment_id: int | None = None,
    person_ids: Sequence[int] = (),
    **details: int | bool,
) -> None:
    """Log `action` in the transaction that performs it. `actor` is None for the app itself.

    `action` is a verb and a noun, such as "view-pair". `person_ids` are the students whose work it
    concerns. `details` are ids and counts, never names or text, which would outlive an erasure.
    """
    session.add(
        AuditEvent(
            action=action,
            actor_role=actor.role if actor else None,
            actor_person_id=actor.person_id if actor else None,
            course_id=course_id,
            assignment_id=assignment_id,
            details={**details, "person_ids": list(person_ids)},
        )
    )
