"""plagls backup: copy the web app's database and files."""

import argparse
from pathlib import Path

from plagls.archive.backup import write_backup
from plagls.archive.database import SQLITE_FILE_NAME, Archive, get_data_directory
from plagls.core.errors import PlaglsError
from plagls.reports.escaping import escape_controls


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, metavar="DIR", help="new, or an earlier backup")
    parser.add_argument("--database", metavar="URL", help="as for `plagls web`")


def run(args: argparse.Namespace) -> int:
    data_directory = get_data_directory()
    if not (args.database or (data_directory / SQLITE_FILE_NAME).exists()):
        raise PlaglsError(f"{data_directory} has no database. Set PLAGLS_DATA_DIR, or --database.")
    archive = Archive(data_directory, args.database)
    try:
        archive.migrate_schema()
        write_backup(archive, args.directory)
    finally:
        archive.close()
    print(escape_controls(f"Copied the archive to {args.directory}"))
    return 0
