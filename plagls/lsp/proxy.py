"""`plagls serve --connect`: a proxy between an editor on stdio and a course daemon on TCP."""

import asyncio
import ssl
from collections.abc import Callable
from contextlib import suppress

from plagls.core.errors import PlaglsError
from plagls.lsp.addresses import ServerAddress
from plagls.lsp.framing import decode_body, encode_message, read_body
from plagls.lsp.jsonrpc import ErrorCode, ResponseError
from plagls.lsp.proxy_filter import ProxyFilter
from plagls.lsp.stdio import StdioTransport
from plagls.lsp.suppression_store import SuppressionStore
from plagls.lsp.types import JsonObject, MessageType, get_nested

_CONNECT_TIMEOUT_SECONDS = 10


async def run_proxy(address: ServerAddress, token: str) -> int:
    """Return the exit status, or raise PlaglsError if the connection fails or is lost."""
    stdio = StdioTransport()

    def send_to_editor(message: JsonObject) -> None:
        stdio.write_bytes(encode_message(message))

    try:
        request = decode_body(await read_body(stdio.reader) or b"")
    except ValueError:
        request = None
    if get_nested(request, "method") != "initialize":
        raise PlaglsError("The first message on stdin must be LSP's `initialize`.")
    stdio.watch_parent_process(get_nested(request, "params.processId"))
    try:
        reader, writer = await _open_connection(address)
    except PlaglsError as error:
        response_error = ResponseError(ErrorCode.REQUEST_FAILED, str(error))
        send_to_editor({"id": request.get("id"), "error": response_error.to_json()})
        raise
    proxy_filter = ProxyFilter(
        send_to_editor,
        lambda fields: writer.write(encode_message(fields)),
        SuppressionStore(str(address)),
    )
    params = _filter_initialize_params(request.get("params"), token)
    proxy_filter.forward_request(request.get("id"), "initialize", params)
    editor_task = asyncio.create_task(
        _forward_messages(stdio.reader, proxy_filter.handle_editor_message)
    )
    daemon_task = asyncio.create_task(_forward_messages(reader, proxy_filter.handle_daemon_message))
    await asyncio.wait((editor_task, daemon_task), return_when=asyncio.FIRST_COMPLETED)
    writer.close()
    if editor_task.done():
        return 0
    message = f"The course daemon at {address} closed the connection. Restart plagls to go on."
    params = {"type": MessageType.ERROR, "message": f"plagls: {message}"}
    send_to_editor({"method": "window/showMessage", "params": params})
    raise PlaglsError(message)


async def _open_connection(
    address: ServerAddress,
) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    context = ssl.create_default_context() if address.uses_tls else None
    try:
        async with asyncio.timeout(_CONNECT_TIMEOUT_SECONDS):
            return await asyncio.open_connection(address.host, address.port, ssl=context)
    except ssl.SSLCertVerificationError as error:
        raise PlaglsError(
            f"The certificate of {address} is not trusted ({error.verify_message}). "
            "If the course signs its own, set SSL_CERT_FILE to a copy of it."
        ) from None
    except OSError as error:
        raise PlaglsError(
            f"Cannot reach the course daemon at {address} ({str(error) or 'no answer'}). "
            "Check the address, and that the daemon is running."
        ) from None


def _filter_initialize_params(params: object, token: str) -> JsonObject:
    """Keep what the daemon needs. Workspace folders and settings stay on this machine."""
    editor_options = get_nested(params, "initializationOptions")
    options = {key: get_nested(editor_options, key) for key in ("status", "sourceText")}
    options["storesSuppressions"] = True
    options["token"] = token or get_nested(editor_options, "token")
    return {"capabilities": get_nested(params, "capabilities"), "initializationOptions": options}


async def _forward_messages(
    reader: asyncio.StreamReader, handle_message: Callable[[JsonObject], None]
) -> None:
    """Pass each JSON object to `handle_message`, until `exit` or the end of the stream."""
    while (body := await read_body(reader)) is not None:
        with suppress(ValueError):
            if isinstance(message := decode_body(body), dict):
                if message.get("method") == "exit":
                    return
                handle_message(message)
