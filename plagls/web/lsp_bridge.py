"""Connects a WebSocket to a course daemon. Each text frame is one JSON-RPC message."""

import asyncio
import socket
from collections.abc import Coroutine
from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect

from plagls.lsp.framing import read_body
from plagls.lsp.tcp_server import TcpServer


async def serve_websocket(
    websocket: WebSocket, server: TcpServer, stop_condition: Coroutine[None, None, None]
) -> None:
    """Relay messages until either side closes, or `stop_condition` returns.

    The daemon gets one end of a socket pair, so all its limits apply as to a TCP connection.
    """
    daemon_socket, relay_socket = socket.socketpair()
    daemon_streams = await asyncio.open_connection(sock=daemon_socket)
    reader, writer = await asyncio.open_connection(sock=relay_socket)
    server.scheduler.start_task(server.handle_connection(*daemon_streams))
    coroutines = _relay_input(websocket, writer), _relay_output(reader, websocket), stop_condition
    tasks = [asyncio.create_task(coroutine) for coroutine in coroutines]
    try:
        finished, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in finished:
            with suppress(WebSocketDisconnect, OSError):
                task.result()
    finally:
        for task in tasks:
            task.cancel()
        writer.transport.abort()


async def _relay_input(websocket: WebSocket, writer: asyncio.StreamWriter) -> None:
    while (message := await websocket.receive())["type"] == "websocket.receive":
        body = message.get("bytes") or (message.get("text") or "").encode()
        writer.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        await writer.drain()


async def _relay_output(reader: asyncio.StreamReader, websocket: WebSocket) -> None:
    while (body := await read_body(reader)) is not None:
        await websocket.send_text(body.decode())
    await websocket.close()
