"""`POST /api/v1/check`: the command `check --format json`, for one uploaded file."""

import threading
from functools import partial
from typing import IO, cast

from starlette.exceptions import HTTPException
from starlette.responses import Response

from plagls.lms.submission import Submission
from plagls.reports.json import render_json
from plagls.services.audit import record_event
from plagls.services.check import check_documents, parse_check_input
from plagls.services.watched_index import WatchedIndexManager
from plagls.web.config import MAX_DOCUMENT_BYTES
from plagls.web.context import AppState, RequestContext
from plagls.web.routing import Access, Extension

extension = Extension()

_MANAGER_KEY = "reference_manager"
_manager_lock = threading.Lock()


def get_reference_manager(state: AppState) -> WatchedIndexManager:
    """Return the manager of the working directory's references, which the caller refreshes."""
    with _manager_lock:
        if _MANAGER_KEY not in state.resources:
            state.resources[_MANAGER_KEY] = WatchedIndexManager(state.config.settings)
    manager: WatchedIndexManager = state.resources[_MANAGER_KEY]
    return manager


@extension.add_route("POST", "/api/v1/check", Access.OWNER, max_body_bytes=MAX_DOCUMENT_BYTES)
def check_file(context: RequestContext) -> Response:
    file, *other_files = context.get_files("file")
    if other_files:
        raise HTTPException(400, "The field “file” has several files. Send one in each request.")
    manager = get_reference_manager(context.state)
    manager.refresh_index()
    content = cast("IO[bytes]", file.content).read()
    # As bytes, the file cannot include others from the server's disk.
    check_input = parse_check_input([Submission(file.name, None, content, file.name)])
    report = context.state.run_check(partial(check_documents, manager, check_input))
    if not any(result.words or result.warnings for result in report.results):
        reason = check_input.skipped[0].reason if check_input.skipped else "no words were read"
        raise HTTPException(422, f"{file.name} was not checked: {reason}")
    with context.archive.begin_write() as session:
        record_event(session, context.principal, "check-file")
    return Response(render_json(report), media_type="application/json")
