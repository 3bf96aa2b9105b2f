"""`plagls serve`: the language server, a course daemon, or a proxy to one."""

import argparse
import asyncio
import gc
import logging
import os
import sys
from collections.abc import Coroutine
from pathlib import Path
from typing import Any

from plagls.cli.options import add_options, parse_port, resolve_settings
from plagls.cli.terminal import print_notice
from plagls.config import Settings
from plagls.core.errors import PlaglsError
from plagls.lsp.addresses import COURSE_TOKEN_VARIABLE, TEACHER_TOKEN_VARIABLE, parse_address
from plagls.reports.escaping import escape_controls
from plagls.services.error_reporting import configure_logging
from plagls.services.scheduler import Scheduler

# How long a busy thread may keep the interpreter lock. Each response waits for it several times.
_SWITCH_INTERVAL_SECONDS = 0.0005
# A check allocates thousands of objects, and reference counting frees them.
_GC_THRESHOLD_OBJECTS = 20_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--port", type=parse_port, help="serve a whole class on this port (0: any)")
    mode.add_argument("--connect", metavar="ADDRESS", help="relay stdio to a course daemon")
    parser.add_argument("--stdio", action="store_true", help="the default; some editors pass it")
    add_options(parser)
    group = parser.add_argument_group(
        "with --port", f"Tokens are read from {COURSE_TOKEN_VARIABLE} and {TEACHER_TOKEN_VARIABLE}."
    )
    group.add_argument("--host", help="default: 127.0.0.1; any other needs a token and TLS")
    group.add_argument("--certificate", type=Path, metavar="PEM", help="the TLS certificate chain")
    group.add_argument("--key", type=Path, metavar="PEM", help="its private key")
    group.add_argument("--max-writers", type=int, default=300, metavar="N", help="default: 300")


def run(args: argparse.Namespace) -> int:
    server = _create_server(args)
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    gc.freeze()  # otherwise a full collection would traverse every imported module during an edit
    gc.set_threshold(_GC_THRESHOLD_OBJECTS)
    asyncio.run(_serve_and_exit(server))
    return 0


def _create_server(args: argparse.Namespace) -> Coroutine[Any, Any, int]:
    """Return the server that `args` selects, as a coroutine that returns the exit status."""
    course_token = os.environ.get(COURSE_TOKEN_VARIABLE, "").strip()
    if args.port is None and (args.host or args.certificate or args.key):
        raise PlaglsError("--host, --certificate and --key are for a course daemon; add --port.")
    if args.connect is not None:
        from plagls.lsp.proxy import run_proxy

        return run_proxy(parse_address(args.connect), course_token)
    if args.port is None:
        from plagls.lsp.stdio_server import serve_stdio

        cli_overrides = {key: getattr(args, key, None) for key in Settings.__struct_fields__}
        return serve_stdio(cli_overrides, Scheduler())
    from plagls.lsp.listener_config import ListenerConfig
    from plagls.lsp.tcp_server import serve_tcp

    config = ListenerConfig(
        host="127.0.0.1" if args.host is None else args.host,
        port=args.port,
        course_token=course_token,
        teacher_token=os.environ.get(TEACHER_TOKEN_VARIABLE, "").strip(),
        certificate_path=args.certificate,
        key_path=args.key,
        max_clients=args.max_writers,
    )
    return serve_tcp(config, resolve_settings(args), Scheduler())


class _EscapingFormatter(logging.Formatter):
    """Escapes each record. Only one with a multi-line format string, a stack trace, spans lines."""

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        lines = text.split("\n") if record.args and "\n" in str(record.msg) else [text]
        return "\n".join(map(escape_controls, lines))


async def _serve_and_exit(server: Coroutine[Any, Any, int]) -> None:
    configure_logging()
    for handler in logging.getLogger().handlers:
        handler.setFormatter(_EscapingFormatter("plagls: %(message)s"))
    try:
        exit_status = await server
    except PlaglsError as error:
        print_notice(f"error: {error}")
        exit_status = 2
    except asyncio.CancelledError:  # Ctrl-C
        exit_status = 0
    # A thread cannot be cancelled, and joining one that is indexing would outlast the editor.
    # Index updates are atomic, so exiting during one is safe.
    sys.stderr.flush()
    os._exit(exit_status)
