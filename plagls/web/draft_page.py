"""The page on which a student's draft is checked as they type. The server stores none of it."""

import asyncio
import secrets
from hashlib import sha256

from starlette.concurrency import run_in_threadpool
from starlette.responses import Response
from starlette.status import WS_1008_POLICY_VIOLATION, WS_1013_TRY_AGAIN_LATER
from starlette.websockets import WebSocket

from plagls.archive.models import Person
from plagls.archive.repository import list_readings
from plagls.web.context import RequestContext
from plagls.web.lsp_bridge import serve_websocket
from plagls.web.lsp_courses import CourseDaemons
from plagls.web.routing import WEBSOCKET, Access, Extension
from plagls.web.sessions import find_session

extension = Extension()

MAX_CONNECTIONS_PER_PERSON = 8  # each has its own CPU quota
LOGIN_POLL_INTERVAL_SECONDS = 30.0
_PAGE_PATH = "/courses/{course_id:int}/draft"
_DAEMONS_KEY = "course_daemons"


@extension.add_route("GET", _PAGE_PATH, Access.MEMBER)
def show_draft_page(context: RequestContext) -> Response:
    person_id = context.principal.person_id
    with context.archive.begin_read() as session:
        readings = [r for r in list_readings(session, context.course.id) if r.is_public]
        person = session.get_one(Person, person_id) if person_id else None
        # Not the row's id, which changes if the person is deleted and launches again.
        identity = (person.issuer, person.subject) if person else None
    style_nonce = secrets.token_urlsafe(16)
    context.set_policy_directive("style-src", f"'self' 'nonce-{style_nonce}'")
    return context.render_page(
        "draft_page.html",
        course=context.course,
        readings=readings,
        storage_key=sha256(ascii((context.course.id, identity)).encode()).hexdigest(),
        style_nonce=style_nonce,
    )


@extension.add_route(WEBSOCKET, f"{_PAGE_PATH}/lsp", Access.MEMBER)
async def connect_language_server(context: RequestContext) -> None:
    websocket, state = context.request, context.state
    assert isinstance(websocket, WebSocket)
    if _DAEMONS_KEY not in state.resources:
        state.resources[_DAEMONS_KEY] = CourseDaemons(state)
    daemons: CourseDaemons = state.resources[_DAEMONS_KEY]
    person_id = context.principal.person_id
    await websocket.accept()
    if daemons.connection_counts[person_id] >= MAX_CONNECTIONS_PER_PERSON:
        reason = f"This page is already open in {MAX_CONNECTIONS_PER_PERSON} tabs. Close one."
        await websocket.close(WS_1013_TRY_AGAIN_LATER, reason)
        return
    daemons.connection_counts[person_id] += 1
    try:
        async with daemons.open_server(context.course) as server:
            await serve_websocket(websocket, server, _close_after_logout(context, websocket))
    finally:
        daemons.connection_counts[person_id] -= 1


async def _close_after_logout(context: RequestContext, websocket: WebSocket) -> None:
    """Close `websocket` once its session has expired or has been deleted."""

    def is_login_valid() -> bool:
        if not context.login:  # the owner's bearer token does not expire
            return True
        with context.archive.begin_read() as session:
            return find_session(session, context.state.config, context.login.token) is not None

    await asyncio.sleep(LOGIN_POLL_INTERVAL_SECONDS)
    while await run_in_threadpool(is_login_valid):
        await asyncio.sleep(LOGIN_POLL_INTERVAL_SECONDS)
    await websocket.close(WS_1008_POLICY_VIOLATION)
