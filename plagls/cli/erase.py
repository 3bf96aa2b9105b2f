"""plagls erase: remove imported work for good."""

import argparse
import sys
from datetime import date
from pathlib import Path

from plagls.core.errors import PlaglsError
from plagls.core.formatting import format_count
from plagls.reports.escaping import escape_controls
from plagls.services.directory_erasure import erase_files, plan_erasure
from plagls.services.importing import find_default_target_directory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    selector = parser.add_mutually_exclusive_group(required=True)
    selector.add_argument("--student", metavar="NAME", help="one student's work, by name or id")
    selector.add_argument(
        "--import", dest="import_name", metavar="NAME", help="all files of one import or term"
    )
    selector.add_argument(
        "--before", metavar="DATE", type=date.fromisoformat, help="all work before YYYY-MM-DD"
    )
    parser.add_argument(
        "--from", dest="directory", metavar="DIR", type=Path, help="default: references/"
    )
    parser.add_argument("--yes", action="store_true", help="do not ask for confirmation")


def run(args: argparse.Namespace) -> int:
    plan = plan_erasure(
        args.directory or find_default_target_directory(Path.cwd()),
        student=args.student or "",
        import_name=args.import_name or "",
        before=args.before,
    )
    for name in plan.records:
        print(escape_controls(name))
    files = format_count(len(plan.records), "file")
    if not args.yes:
        if not sys.stdin.isatty():
            raise PlaglsError(f"nothing was erased. Add --yes to erase the {files} above.")
        if input(f"Erase {files} for good? [y/N] ").strip().lower() not in ("y", "yes"):
            raise PlaglsError("nothing was erased.")
    erase_files(plan)
    print(f"Erased {files}. A later import or sync will not bring them back.")
    return 0
