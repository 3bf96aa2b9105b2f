"""One connection's JSON-RPC endpoint, which tolerates malformed and out-of-order messages.

It is not built on pygls, whose LSP layer keeps a second copy of each document, splits lines at the
wrong characters, retains every notification, sends tracebacks to the client, and takes longer to
serialize diagnostics than plagls takes to find them.
"""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from enum import Enum, IntEnum, auto
from functools import cache, partial
from typing import Any, get_type_hints
from uuid import uuid4

import msgspec

from plagls.lsp.framing import decode_body, encode_message
from plagls.lsp.types import JsonObject, MessageType, get_nested
from plagls.services.error_reporting import format_error

type RequestId = int | str
# Takes the session and `params`, converted to the type that it is annotated with. It may be async.
type MessageHandler = Callable[[Any, Any], Any]

_RESPONSE_TIMEOUT_SECONDS = 5


class ErrorCode(IntEnum):
    PARSE_ERROR = -32700
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    SERVER_NOT_INITIALIZED = -32002
    REQUEST_CANCELLED = -32800
    SERVER_CANCELLED = -32802
    REQUEST_FAILED = -32803
    # plagls' own, which docs/protocol.md lists.
    UNAUTHORIZED = 4001
    FORBIDDEN = 4003
    TOO_MANY_CLIENTS = 4029


class ResponseError(Exception):
    """An error whose `message` is sent unredacted, even to a remote client."""

    def __init__(self, code: ErrorCode, message: str, data: object = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data

    def to_json(self) -> JsonObject:
        error: JsonObject = {"code": self.code, "message": self.message}
        return error if self.data is None else {**error, "data": self.data}


class LifecycleState(Enum):
    UNINITIALIZED = auto()
    RUNNING = auto()
    SHUT_DOWN = auto()


def build_call(method: str, params: object) -> JsonObject:
    """Return a notification, or a request without its id. JSON-RPC forbids null `params`."""
    return {"method": method} if params is None else {"method": method, "params": params}


class JsonRpcEndpoint:
    def __init__(
        self,
        session: object,
        write_bytes: Callable[[bytes], None],
        request_handlers: Mapping[str, MessageHandler],
        notification_handlers: Mapping[str, MessageHandler],
        is_remote: bool,
    ) -> None:
        """`session` is passed to each handler. If `is_remote`, errors' causes are redacted."""
        self.state = LifecycleState.UNINITIALIZED
        self.has_received_exit = False
        self._session = session
        self._write_bytes = write_bytes
        self._request_handlers = request_handlers
        self._notification_handlers = notification_handlers
        self._is_remote = is_remote
        self._incoming_requests: dict[RequestId, asyncio.Task[Any]] = {}
        self._outgoing_requests: dict[RequestId, asyncio.Future[Any]] = {}

    def handle_message(self, body: bytes) -> Awaitable[None] | None:
        """Return the rest of an async notification handler, to await before the next message."""
        try:
            message = decode_body(body)
        except ValueError:
            self._send_error(None, ResponseError(ErrorCode.PARSE_ERROR, "Parse Error"))
            return None
        method, params, request_id = (get_nested(message, k) for k in ("method", "params", "id"))
        has_id = isinstance(request_id, int | str)
        if isinstance(method, str) and request_id is None:
            return self._handle_notification(method, params)
        if isinstance(method, str) and has_id:
            self._handle_request(request_id, method, params)
        elif isinstance(message, dict) and ("result" in message or "error" in message):
            future = self._outgoing_requests.get(request_id) if has_id else None
            if future and not future.done():
                future.set_result(message.get("result"))
        else:
            error = ResponseError(ErrorCode.INVALID_REQUEST, "Invalid Request")
            self._send_error(request_id if has_id else None, error)
        return None

    def send_notification(self, method: str, params: object) -> None:
        self._send_message(build_call(method, params))

    async def send_request(
        self,
        method: str,
        params: object = None,
        timeout_seconds: float | None = _RESPONSE_TIMEOUT_SECONDS,
    ) -> Any:
        """Return the client's result, or None after an error response or a timeout."""
        request_id = str(uuid4())
        future = self._outgoing_requests[request_id] = asyncio.get_running_loop().create_future()
        try:
            self._send_message({"id": request_id, **build_call(method, params)})
            return await asyncio.wait_for(future, timeout_seconds)
        except TimeoutError:
            return None
        finally:
            del self._outgoing_requests[request_id]

    def close(self) -> None:
        """Discard further output, and cancel the pending requests in both directions."""
        self._write_bytes = lambda data: None
        for future in (*self._incoming_requests.values(), *self._outgoing_requests.values()):
            future.cancel()

    def _handle_request(self, request_id: RequestId, method: str, params: Any) -> None:
        try:
            result = self._call_handler(self._get_request_handler(method), params)
        except Exception as error:
            self._send_error(request_id, error)
            return
        if inspect.iscoroutine(result):
            task = self._incoming_requests[request_id] = asyncio.create_task(result)
            task.add_done_callback(partial(self._send_task_result, request_id))
        else:
            self._send_message({"id": request_id, "result": result})

    def _get_request_handler(self, method: str) -> MessageHandler:
        if self.state is LifecycleState.UNINITIALIZED and method != "initialize":
            raise ResponseError(ErrorCode.SERVER_NOT_INITIALIZED, "ServerNotInitialized")
        if self.state is LifecycleState.SHUT_DOWN:
            raise ResponseError(ErrorCode.INVALID_REQUEST, "The server was shut down.")
        if self.state is LifecycleState.RUNNING and method == "initialize":
            raise ResponseError(ErrorCode.INVALID_REQUEST, "The server is already initialized.")
        if method not in self._request_handlers:
            raise ResponseError(ErrorCode.METHOD_NOT_FOUND, f"Method Not Found: {method}")
        return self._request_handlers[method]

    def _send_task_result(self, request_id: RequestId, task: asyncio.Task[Any]) -> None:
        self._incoming_requests.pop(request_id, None)
        if task.cancelled():
            message = f'Request with id "{request_id}" is canceled'
            self._send_error(request_id, ResponseError(ErrorCode.REQUEST_CANCELLED, message))
        elif error := task.exception():
            self._send_error(request_id, error)
        else:
            self._send_message({"id": request_id, "result": task.result()})

    def _handle_notification(self, method: str, params: Any) -> Awaitable[None] | None:
        if method == "exit":
            self.has_received_exit = True
        elif method == "$/cancelRequest":
            request_id = get_nested(params, "id")
            if isinstance(request_id, int | str) and request_id in self._incoming_requests:
                self._incoming_requests[request_id].cancel()
        elif self.state is LifecycleState.RUNNING and method in self._notification_handlers:
            with self._show_errors(method):
                if coroutine := self._call_handler(self._notification_handlers[method], params):
                    return self._finish_notification(method, coroutine)
        return None

    async def _finish_notification(self, method: str, coroutine: Awaitable[None]) -> None:
        with self._show_errors(method):
            await coroutine

    @contextmanager
    def _show_errors(self, method: str) -> Iterator[None]:
        """A notification has no response, so its error is shown to the user instead."""
        try:
            yield
        except Exception as error:
            message = f"plagls: {method} was dropped. {self._convert_error(error).message}"
            params = {"type": MessageType.ERROR, "message": message}
            self.send_notification("window/showMessage", params)

    def _call_handler(self, handler: MessageHandler, params: Any) -> Any:
        try:
            typed_params = msgspec.convert(params, _get_params_type(handler))
        except msgspec.ValidationError as error:
            raise ResponseError(ErrorCode.INVALID_PARAMS, f"Invalid parameters: {error}.") from None
        return handler(self._session, typed_params)

    def _convert_error(self, error: BaseException) -> ResponseError:
        if isinstance(error, ResponseError):
            return error
        return ResponseError(ErrorCode.REQUEST_FAILED, format_error(error, self._is_remote))

    def _send_error(self, request_id: RequestId | None, error: BaseException) -> None:
        self._send_message({"id": request_id, "error": self._convert_error(error).to_json()})

    def _send_message(self, fields: JsonObject) -> None:
        self._write_bytes(encode_message(fields))


@cache
def _get_params_type(handler: MessageHandler) -> Any:
    return get_type_hints(handler).get("params", Any)
