"""plagls import: add an LMS export to a reference directory."""

import argparse
from pathlib import Path

from plagls.cli.terminal import print_notice, show_progress
from plagls.core.errors import PlaglsError
from plagls.lms.directory_sync import SyncResult
from plagls.reports.escaping import escape_controls
from plagls.reports.paths import format_path
from plagls.services.importing import find_default_target_directory, import_export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "export",
        type=Path,
        help="a Common Cartridge (.imscc), a Moodle backup (.mbz), or a zip of submissions",
    )
    add_into_option(parser)


def add_into_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--into", metavar="DIR", type=Path, help="the target directory (default: references/)"
    )


def print_sync_result(target_directory: Path, result: SyncResult) -> None:
    """Print the skipped files and the counts. Raise PlaglsError if every item was skipped."""
    for path, reason in result.skipped:
        print_notice(f"skipped {path}: {reason}")
    summary = (
        f"{result.added_count} added, {result.updated_count} updated, "
        f"{result.removed_count} removed, {result.unchanged_count} unchanged, "
        f"{len(result.skipped)} skipped"
    )
    print(escape_controls(f"{format_path(str(target_directory))}: {summary}"))
    if result.is_every_item_skipped:
        raise PlaglsError("every item was skipped, for the reasons above.")


def run(args: argparse.Namespace) -> int:
    target_directory = args.into or find_default_target_directory(Path.cwd())
    with show_progress("Importing") as progress:
        result = import_export(args.export, target_directory, progress)
    print_sync_result(target_directory, result)
    return 0
