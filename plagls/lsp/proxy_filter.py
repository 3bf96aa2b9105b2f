"""The allow-lists between an editor and a course daemon, which is another person's machine.

Forwarded messages are rebuilt from their parsed fields, so a peer cannot pass the filter with JSON
that another parser reads differently, such as a duplicate `method` key.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

import msgspec

from plagls.config import SETTINGS_FILE_NAME
from plagls.core.errors import PlaglsError
from plagls.engine.ignore_file import IGNORE_FILE_NAME
from plagls.lsp.handlers.commands import APPLY_EDIT_COMMAND, COMMANDS
from plagls.lsp.jsonrpc import ErrorCode, RequestId, ResponseError, build_call
from plagls.lsp.suppression_store import (
    DID_CHANGE_SUPPRESSIONS,
    SuppressionChange,
    SuppressionStore,
)
from plagls.lsp.types import JsonObject, MessageType, get_nested
from plagls.lsp.uris import get_scheme_and_name

_CODE_ACTION = "textDocument/codeAction"
_EXECUTE_COMMAND = "workspace/executeCommand"
_EDITOR_REQUESTS = (
    "shutdown",
    _CODE_ACTION,
    "textDocument/definition",
    "textDocument/diagnostic",
    "textDocument/hover",
    "plagls/comparison",
    "plagls/findings",
    "plagls/report",
    "plagls/sourceText",
)
_EDITOR_NOTIFICATIONS = (
    "initialized",
    "$/cancelRequest",
    "textDocument/didOpen",
    "textDocument/didChange",
    "textDocument/didClose",
)
# Neither has a result, so the editor's response carries no data.
_DAEMON_REQUESTS = ("window/workDoneProgress/create", "workspace/diagnostic/refresh")
_DAEMON_NOTIFICATIONS = (
    "$/progress",
    "plagls/status",
    "textDocument/publishDiagnostics",
    "window/showMessage",
)


class ProxyFilter:
    """Forwards allowed messages, answers other requests itself, and drops everything else."""

    def __init__(
        self,
        send_to_editor: Callable[[JsonObject], None],
        send_to_daemon: Callable[[JsonObject], None],
        store: SuppressionStore,
    ) -> None:
        self._store = store
        self._send_to_editor = send_to_editor
        self._send_to_daemon = send_to_daemon
        # Requests that await a response, by id. An editor request has its method and document URI.
        self._editor_requests: dict[RequestId, tuple[str, object]] = {}
        self._daemon_requests: set[RequestId] = set()
        self._local_edits: dict[RequestId, RequestId] = {}  # to the id of the executeCommand

    def forward_request(self, request_id: RequestId, method: str, params: Any) -> None:
        """Send a request to the daemon, and allow one response to it."""
        self._editor_requests[request_id] = method, get_nested(params, "textDocument.uri")
        self._send_to_daemon({"id": request_id, **build_call(method, params)})

    def handle_editor_message(self, message: JsonObject) -> None:
        request_id, method, params = _parse_message(message)
        if method is None:
            if request_id in self._local_edits:
                self._send_to_editor({"id": self._local_edits.pop(request_id), "result": None})
            elif request_id in self._daemon_requests:
                self._daemon_requests.remove(request_id)
                self._send_to_daemon({"id": request_id, "result": None})
        elif request_id is not None:
            self._handle_editor_request(request_id, method, params)
        elif method in _EDITOR_NOTIFICATIONS and not _is_configuration_file(params):
            self._send_to_daemon(build_call(method, params))
            if method == "initialized":
                with self._show_store_errors():
                    if entries := self._store.load_entries():
                        change = SuppressionChange(added=entries)
                        self._send_to_daemon(build_call(DID_CHANGE_SUPPRESSIONS, change))

    @contextmanager
    def _show_store_errors(self) -> Iterator[None]:
        try:
            yield
        except PlaglsError as error:
            message = f"plagls: Ignored passages are not stored. {error}"
            params = {"type": MessageType.WARNING, "message": message}
            self._send_to_editor(build_call("window/showMessage", params))

    def _handle_editor_request(self, request_id: RequestId, method: str, params: Any) -> None:
        command = get_nested(params, "command") if method == _EXECUTE_COMMAND else None
        if command == APPLY_EDIT_COMMAND:
            # The user chose this quick fix. The daemon may not send applyEdit, so the proxy does.
            edit_id = str(uuid4())
            self._local_edits[edit_id] = request_id
            call = build_call("workspace/applyEdit", {"edit": _get_first_argument(params)})
            self._send_to_editor({"id": edit_id, **call})
        elif method == _CODE_ACTION and isinstance(params, dict):
            # `context.diagnostics` may hold other language servers' messages and paths.
            context = {"diagnostics": [], "only": get_nested(params, "context.only")}
            self.forward_request(request_id, method, {**params, "context": context})
        elif method in _EDITOR_REQUESTS or command in COMMANDS:
            self.forward_request(request_id, method, params)
        else:
            self._send_to_editor({"id": request_id, **_build_error_response(method)})

    def handle_daemon_message(self, message: JsonObject) -> None:
        request_id, method, params = _parse_message(message)
        if method is None:
            if request_id in self._editor_requests:
                response = _filter_response(message, *self._editor_requests.pop(request_id))
                self._send_to_editor({"id": request_id, **response})
        elif request_id is None:
            if method in _DAEMON_NOTIFICATIONS:
                self._send_to_editor(build_call(method, params))
            elif method == DID_CHANGE_SUPPRESSIONS:
                with self._show_store_errors():
                    self._store.apply_change(msgspec.convert(params, SuppressionChange))
        elif method in _DAEMON_REQUESTS:
            self._daemon_requests.add(request_id)
            self._send_to_editor({"id": request_id, **build_call(method, params)})
        else:
            self._send_to_daemon({"id": request_id, **_decline_daemon_request(method, params)})


def _parse_message(message: JsonObject) -> tuple[RequestId | None, str | None, Any]:
    """Return the id, method and params. An id or method of an invalid type counts as absent."""
    request_id, method = message.get("id"), message.get("method")
    return (
        request_id if type(request_id) in (int, str) else None,
        method if isinstance(method, str) else None,
        message.get("params"),
    )


def _build_error_response(method: str) -> JsonObject:
    message = f"`plagls serve --connect` does not forward this {method} request."
    return {"error": ResponseError(ErrorCode.METHOD_NOT_FOUND, message).to_json()}


def _decline_daemon_request(method: str, params: object) -> JsonObject:
    """Answer as the VS Code client does, where LSP defines a negative result."""
    match method:
        case "workspace/applyEdit":
            return {"result": {"applied": False}}
        case "window/showDocument":
            return {"result": {"success": False}}
        case "workspace/configuration" if isinstance(items := get_nested(params, "items"), list):
            return {"result": [None] * len(items)}
    return _build_error_response(method)


def _is_configuration_file(params: object) -> bool:
    uri = get_nested(params, "textDocument.uri")
    return isinstance(uri, str) and get_scheme_and_name(uri)[1] in (
        SETTINGS_FILE_NAME,
        IGNORE_FILE_NAME,
    )


def _get_first_argument(command: object) -> object:
    arguments = get_nested(command, "arguments")
    return arguments[0] if isinstance(arguments, list) and arguments else None


def _filter_response(response: JsonObject, method: str, uri: object) -> JsonObject:
    if response.get("error") is not None:
        return {"error": response["error"]}
    result = response.get("result")
    if method == _CODE_ACTION:
        actions = result if isinstance(result, list) else []
        result = [action for action in actions if _is_allowed_action(action, uri)]
    elif method == "initialize" and isinstance(
        capabilities := get_nested(result, "capabilities"), dict
    ):
        capabilities.pop("workspace", None)  # folder and file events are not forwarded
    return {"result": result}


def _is_allowed_action(action: object, uri: object) -> bool:
    """Whether a CodeAction or Command runs only plagls' commands, and edits only `uri`."""
    if not isinstance(action, dict):
        return False
    if "edit" in action and not _is_confined_to_document(action["edit"], uri):
        return False
    if "command" not in action:
        return True
    command = action if isinstance(action["command"], str) else action["command"]
    if get_nested(command, "command") == APPLY_EDIT_COMMAND:
        return _is_confined_to_document(_get_first_argument(command), uri)
    return get_nested(command, "command") in COMMANDS


def _is_confined_to_document(edit: object, uri: object) -> bool:
    """Whether a WorkspaceEdit has only text edits of `uri`, and no file operations."""
    match edit:
        case {"changes": dict(changes), **rest} if not rest:
            return list(changes) == [uri]
        case {"documentChanges": list(changes), **rest} if not rest:
            return all(
                get_nested(change, "textDocument.uri") == uri and get_nested(change, "kind") is None
                for change in changes
            )
    return False
