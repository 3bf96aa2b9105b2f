"""plagls index"""

import argparse
from pathlib import Path

from plagls.cli.options import add_options, add_scheduler_option, resolve_settings
from plagls.cli.terminal import print_notice, show_progress
from plagls.core.parallel import Cluster, connect_cluster
from plagls.reports.escaping import escape_controls
from plagls.reports.messages import format_references
from plagls.reports.paths import format_path
from plagls.services.indexing import IndexManager, UpdateResult


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "directory",
        nargs="?",
        type=Path,
        metavar="DIR",
        help="default: those that the settings name",
    )
    parser.add_argument("--rebuild", action="store_true", help="read every file again")
    add_options(parser, "meaning")
    add_scheduler_option(parser)


def update_references(
    manager: IndexManager, cluster: Cluster | None, rebuild: bool = False
) -> UpdateResult:
    """Update the indexes and subwords with a progress display, and print the notices."""
    with show_progress("Indexing") as progress:
        result = manager.update(progress, rebuild, cluster)
    if manager.settings.meaning:
        with show_progress("Preparing for meaning") as progress:
            manager.update_subwords(progress)
    for notice in manager.notices:
        print_notice(notice)
    return result


def run(args: argparse.Namespace) -> int:
    args.references = [str(args.directory.absolute())] if args.directory else None
    manager = IndexManager(resolve_settings(args))
    if not args.rebuild:
        manager.verify_index()
    with connect_cluster(args.scheduler) as cluster:
        result = update_references(manager, cluster, args.rebuild)
    for path, reason in manager.skipped:
        print(escape_controls(f"Skipped {format_path(path)}: {reason}"))
    print(escape_controls(f"Indexed {format_references(manager.scope)}: {result.summary()}."))
    return 0
