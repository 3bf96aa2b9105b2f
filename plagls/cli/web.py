"""`plagls web`: the web app."""

import argparse
import logging
import os
import secrets
import sys
from pathlib import Path

from plagls.cli.options import add_options, parse_port, resolve_settings
from plagls.web.config import TOKEN_VARIABLE, WebConfig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        f"The owner's token is {TOKEN_VARIABLE}, or else random. "
        "The database and files are in PLAGLS_DATA_DIR, or else the user's data directory."
    )
    parser.add_argument(
        "--host", default=WebConfig.host, help="default: %(default)s; any other needs TLS"
    )
    parser.add_argument(
        "--port", type=parse_port, default=WebConfig.port, help="default: %(default)s (0: any)"
    )
    parser.add_argument(
        "--database", metavar="URL", help="postgresql://USER@HOST/NAME (default: SQLite)"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    add_options(parser)
    group = parser.add_argument_group("to serve other machines")
    group.add_argument("--public-url", metavar="URL", help="the address that browsers open")
    group.add_argument("--certificate", type=Path, metavar="PEM", help="the TLS certificate chain")
    group.add_argument("--key", type=Path, metavar="PEM", help="its private key")
    group.add_argument("--behind-proxy", action="store_true", help="a reverse proxy provides TLS")


def run(args: argparse.Namespace) -> int:
    from plagls.archive.database import Archive, get_data_directory
    from plagls.web.server import serve_app

    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    config = WebConfig(
        token=token or secrets.token_urlsafe(24),
        settings=resolve_settings(args),
        host=args.host,
        port=args.port,
        public_url=args.public_url or "",
        is_behind_proxy=args.behind_proxy,
        certificate_path=args.certificate,
        key_path=args.key,
    )
    logging.basicConfig(format="plagls: %(message)s")
    archive = Archive(get_data_directory(), args.database)
    serve_app(config, archive, open_browser=not args.no_browser, print_token=not token)
    archive.close()
    # A normal exit would wait for a running comparison, which resumes at the next start anyway.
    sys.stderr.flush()
    os._exit(0)
