"""The teacher's decisions: their list, and the form that makes or undoes one."""

import re

from sqlalchemy import select
from starlette.exceptions import HTTPException
from starlette.responses import Response

from plagls.archive.columns import parse_row_id
from plagls.archive.models import (
    Decision,
    DecisionKind,
)
from plagls.services import decisions
from plagls.web.assignments import ASSIGNMENT_PATH
from plagls.web.context import RequestContext
from plagls.web.review import build_pair_url
from plagls.web.review_controls import KEY_SEPARATOR, describe_decision
from plagls.web.routing import Access, Extension

extension = Extension()

_MAX_REASON_CHARS = 2000


@extension.add_route("GET", f"{ASSIGNMENT_PATH}/decisions", Access.TEACHER)
def show_decisions(context: RequestContext) -> Response:
    query = select(Decision).filter_by(assignment_id=context.assignment.id)
    with context.archive.begin_read() as session:
        rows = {row.batch_id: row for row in session.scalars(query.order_by(Decision.id.desc()))}
        entries = [(describe_decision(context, session, r), r.undone_at) for r in rows.values()]
    context.record_view("view-decisions")
    return context.render_page("decisions.html", entries=entries)


@extension.add_route("POST", f"{ASSIGNMENT_PATH}/decisions", Access.TEACHER)
def submit_decision(context: RequestContext) -> Response:
    """See `reports.review.Review` for the fields. `people` selects the page to return to."""
    assignment = context.assignment
    action = context.get_field("action")
    person_ids = context.get_field("people", is_required=False).split(KEY_SEPARATOR)
    anchor = re.sub(r"[^\w-]", "", context.get_field("anchor", is_required=False), flags=re.ASCII)
    with context.archive.begin_write() as session:
        if action == "undo" and (batch_id := parse_row_id(context.get_field("decision"))):
            decisions.undo_decision(session, context.principal, assignment, batch_id)
        elif action in DecisionKind:
            values = context.form.getlist("finding")
            decisions.make_decision(
                session,
                context.principal,
                assignment,
                DecisionKind(action),
                [key for value in values for key in str(value).split(KEY_SEPARATOR)],
                context.get_field("reason", is_required=False, max_chars=_MAX_REASON_CHARS),
            )
        else:
            raise HTTPException(400, "“action” must be dismiss, prompt, exclude or undo.")
        context.state.run_results_hooks(session, assignment.id)
    match list(filter(None, map(parse_row_id, person_ids))):
        case [person_id]:
            url = context.build_url(
                "show_student", assignment_id=assignment.id, person_id=person_id
            )
        case [first_id, second_id]:
            url = build_pair_url(context, (first_id, second_id))
        case _:
            url = context.build_url("show_decisions", assignment_id=assignment.id)
    return Response(status_code=303, headers={"Location": f"{url}#{anchor}".removesuffix("#")})
