"""The course daemon: one index, served over TCP to many untrusted clients."""

import asyncio
import socket
from time import thread_time

from plagls.config import Settings
from plagls.core.errors import PlaglsError
from plagls.core.rate_limit import TokenBucket
from plagls.lsp.addresses import ServerAddress
from plagls.lsp.dispatch import NOTIFICATION_HANDLERS, REQUEST_HANDLERS
from plagls.lsp.framing import read_body
from plagls.lsp.handlers import lifecycle
from plagls.lsp.jsonrpc import ErrorCode, LifecycleState, ResponseError
from plagls.lsp.listener_config import ListenerConfig, is_valid_token
from plagls.lsp.session import ClientSession
from plagls.lsp.types import InitializeParams, JsonObject, MessageType, get_nested
from plagls.lsp.workspace_folder import FolderContext
from plagls.reports.escaping import sanitize_prose
from plagls.reports.messages import format_scope
from plagls.services.error_reporting import logger
from plagls.services.index_service import IndexService
from plagls.services.scheduler import Scheduler

# Limits for each connection.
_MAX_INITIALIZE_BYTES = 256 << 10
_MAX_MESSAGE_BYTES = 4 << 20
_MAX_MESSAGES_PER_SECOND = 200
_MAX_BURST_MESSAGES = 1000
_MAX_CPU_FRACTION = 0.1  # of one core
_MAX_BURST_CPU_SECONDS = 2.0
_LINGER_SECONDS = 2


class RemoteSession(ClientSession):
    """It has no handlers for settings or workspace folders, and never treats a URI as a path."""

    is_remote = True
    can_reindex = False
    debounce_seconds = 2.0
    max_open_documents = 100
    max_total_chars = 2_000_000

    def __init__(self, server: TcpServer, writer: asyncio.StreamWriter) -> None:
        def write_bytes(data: bytes) -> None:
            if writer.is_closing():
                return
            if writer.transport.get_write_buffer_size() > server.config.max_write_buffer_bytes:
                writer.transport.abort()
            else:
                writer.write(data)

        super().__init__(
            write_bytes,
            REQUEST_HANDLERS | {"initialize": _handle_initialize},
            NOTIFICATION_HANDLERS | {"initialized": _handle_initialized},
            server.scheduler,
            TokenBucket(_MAX_CPU_FRACTION, _MAX_BURST_CPU_SECONDS),
        )
        self.server = server


def _handle_initialize(session: RemoteSession, params: InitializeParams) -> JsonObject:
    """Authenticate the client. The teacher is exempt from `max_clients`."""
    config = session.server.config
    token = get_nested(params.initialization_options, "token")
    session.can_reindex = is_teacher = is_valid_token(token, config.teacher_token)
    if not is_teacher and config.course_token and not is_valid_token(token, config.course_token):
        message = "The token is missing or wrong. Ask your teacher."
        raise ResponseError(ErrorCode.UNAUTHORIZED, message)
    if not is_teacher and len(session.server.sessions) >= config.max_clients:
        message = f"The course daemon is full, with {config.max_clients} writers. Try again later."
        raise ResponseError(ErrorCode.TOO_MANY_CLIENTS, message)
    session.server.sessions.add(session)
    return lifecycle.handle_initialize(session, params)


def _handle_initialized(session: RemoteSession, params: object) -> None:
    service = session.server.index_service
    session.set_workspace_folders({None: FolderContext(service, session.client_suppressions)})


class TcpServer:
    def __init__(
        self, config: ListenerConfig, index_service: IndexService, scheduler: Scheduler
    ) -> None:
        self.config = config
        self.index_service = index_service
        self.scheduler = scheduler
        self.sessions: set[RemoteSession] = set()  # authenticated
        self._pending_connections: dict[asyncio.StreamWriter, None] = {}  # oldest first

    async def handle_connection(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        # Keepalive frees the slot of a client that has disappeared, such as a suspended laptop.
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        session = RemoteSession(self, writer)
        try:
            if await self._await_initialize(session, reader, writer):
                await _run_message_loop(session, reader, writer)
        except PlaglsError as error:
            session.show_message(MessageType.ERROR, str(error))
        except OSError:
            pass
        finally:
            self.sessions.discard(session)
            session.close()
            await _close_connection(reader, writer)
            self._pending_connections.pop(writer, None)

    async def _await_initialize(
        self, session: RemoteSession, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> bool:
        """Wait up to `handshake_timeout_seconds` for `initialize`; return whether it succeeded.

        At `max_pending_connections`, abort the oldest, so that idle ones cannot lock clients out.
        """
        if len(self._pending_connections) >= self.config.max_pending_connections:
            oldest_writer = next(iter(self._pending_connections))
            del self._pending_connections[oldest_writer]
            oldest_writer.transport.abort()
        self._pending_connections[writer] = None
        async with asyncio.timeout(self.config.handshake_timeout_seconds):
            body = await read_body(reader, _MAX_INITIALIZE_BYTES)
        if body is not None:
            session.endpoint.handle_message(body)
        if session.endpoint.state is not LifecycleState.RUNNING:
            return False
        self._pending_connections.pop(writer, None)
        return True


async def _run_message_loop(
    session: RemoteSession, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    message_bucket = TokenBucket(_MAX_MESSAGES_PER_SECOND, _MAX_BURST_MESSAGES)
    while (body := await read_body(reader, _MAX_MESSAGE_BYTES)) is not None:
        if message_bucket.consume_tokens(1) > 0:
            raise PlaglsError(
                "The editor sent more than the course daemon's limit of "
                f"{_MAX_MESSAGES_PER_SECOND} messages a second. Connect again."
            )
        start_time = thread_time()
        pending_handler = session.endpoint.handle_message(body)
        await session.cpu_quota.charge_cpu_time(thread_time() - start_time)
        if pending_handler:
            await pending_handler
        if session.endpoint.has_received_exit:
            return
        await writer.drain()


async def _close_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Drain the input first. Closing with unread input sends a reset, which loses the output."""
    try:
        async with asyncio.timeout(_LINGER_SECONDS):
            if writer.can_write_eof():
                writer.write_eof()
            else:
                writer.close()
            while await reader.read(1 << 16):
                pass
    except OSError:
        pass
    writer.transport.abort()


def _log_index_changes(service: IndexService) -> None:
    """After each update, log the messages that the previous update did not have."""
    previous_messages: set[str] = set()

    def log_new_messages(service: IndexService) -> None:
        nonlocal previous_messages
        if service.is_indexing:
            return
        manager = service.manager
        messages = [
            service.error_message,
            *manager.notices,
            *(f"skipped {path}: {reason}" for path, reason in manager.skipped),
            f"serving {format_scope(manager.scope)}",
        ]
        for message in dict.fromkeys(messages):
            if message and message not in previous_messages:
                logger.info("%s", sanitize_prose(message))
        previous_messages = set(messages)

    service.listeners.add(log_new_messages)


async def serve_tcp(config: ListenerConfig, settings: Settings, scheduler: Scheduler) -> int:
    """Serve until cancelled."""
    tls_context = config.create_tls_context()
    service = await IndexService.open(settings, scheduler, is_shared=True)
    _log_index_changes(service)
    address = ServerAddress(config.host, config.port, uses_tls=bool(tls_context))
    try:
        listener = await asyncio.start_server(
            TcpServer(config, service, scheduler).handle_connection,
            config.host,
            config.port,
            ssl=tls_context,
            ssl_handshake_timeout=config.handshake_timeout_seconds if tls_context else None,
            backlog=config.max_pending_connections,
        )
    except OSError as error:
        raise PlaglsError(
            f"Cannot listen on {address} ({error.strerror}). Choose another --port."
        ) from None
    logger.info("listening on %s", address._replace(port=listener.sockets[0].getsockname()[1]))
    await listener.serve_forever()
    return 0
