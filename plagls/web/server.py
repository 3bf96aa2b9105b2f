"""Serves the app with uvicorn."""

import logging
import socket
import threading
import webbrowser
from contextlib import suppress
from dataclasses import replace

import uvicorn
from filelock import FileLock, Timeout

from plagls.archive.database import Archive
from plagls.core.errors import PlaglsError
from plagls.web.api import get_reference_manager
from plagls.web.app import create_app
from plagls.web.config import WebConfig
from plagls.web.context import AppState
from plagls.web.site import create_login_url

_SHUTDOWN_TIMEOUT_SECONDS = 5
_BACKLOG_CONNECTIONS = 2048


def serve_app(
    config: WebConfig, archive: Archive, *, open_browser: bool, print_token: bool
) -> None:
    """Serve until interrupted. Raise PlaglsError if the server cannot start."""
    try:
        lock = FileLock(archive.data_directory / "server.lock").acquire(blocking=False)
    except Timeout:
        raise PlaglsError(f"another `plagls web` is using {archive.data_directory}.") from None
    with lock, _create_listener(config.host, config.port) as listener:
        config = replace(config, port=listener.getsockname()[1])
        archive.migrate_schema()
        archive.blobs.delete_temporary_files()
        app = create_app(config, archive)
        server_config = uvicorn.Config(
            app,
            ssl_certfile=config.certificate_path,
            ssl_keyfile=config.key_path,
            access_log=False,  # a path may contain a session's token
            log_config=None,
            log_level=logging.WARNING,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SHUTDOWN_TIMEOUT_SECONDS,
        )
        try:
            server_config.load()
        except OSError as error:
            raise PlaglsError(
                f"{config.certificate_path} and its key cannot be used "
                f"({error.strerror or error}). Give matching PEM files."
            ) from None
        path = f"/login?token={config.token}" if print_token else "/"
        print(f"plagls is at {config.base_url}{path}", flush=True)
        print(f"Its data is in {archive.data_directory}. Press Ctrl-C to stop.", flush=True)
        if open_browser:
            url = create_login_url(app.state.plagls)
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        threading.Thread(target=_warm_up_references, args=[app.state.plagls], daemon=True).start()
        with suppress(KeyboardInterrupt):
            uvicorn.Server(server_config).run([listener])


def _warm_up_references(state: AppState) -> None:
    with suppress(PlaglsError):  # a template cannot be read, which the first check reports
        get_reference_manager(state).warm_up()


def _create_listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG_CONNECTIONS)
    except OSError as error:
        raise PlaglsError(
            f"cannot listen on {host} port {port}: {error.strerror}. Choose another with --port."
        ) from None
    # asyncio sets this only if the socket's `proto` is TCP. Connections inherit it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
