"""plagls sync: update a reference directory from Canvas or Moodle."""

import argparse
import os
from pathlib import Path

from plagls.cli.import_ import add_into_option, print_sync_result
from plagls.cli.terminal import show_progress
from plagls.lms.http_client import TOKEN_VARIABLE
from plagls.services.importing import find_default_target_directory, sync_course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = f"The access token comes from the environment variable {TOKEN_VARIABLE}."
    parser.add_argument("address", help="the URL of the course's page, as your browser shows it")
    parser.add_argument(
        "--assignment",
        action="append",
        default=[],
        metavar="NAME",
        help="also fetch this assignment's submissions, by name or number; may be repeated",
    )
    add_into_option(parser)


def run(args: argparse.Namespace) -> int:
    target_directory = args.into or find_default_target_directory(Path.cwd())
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    with show_progress("Syncing") as progress:
        result = sync_course(args.address, token, args.assignment, target_directory, progress)
    print_sync_result(target_directory, result)
    return 0
