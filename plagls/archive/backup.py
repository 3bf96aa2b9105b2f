"""Copies the archive to a directory, while the app may be running."""

import os
import shutil
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL

from plagls.archive.blobs import BlobStore
from plagls.archive.database import SQLITE_FILE_NAME, Archive
from plagls.core.errors import PlaglsError
from plagls.core.filesystem import create_private_directory

POSTGRESQL_DUMP_NAME = "plagls.dump"
_PARTIAL_SUFFIX = ".partial"


def write_backup(archive: Archive, directory: Path) -> None:
    """Make `directory` a consistent copy. An earlier backup in it is brought up to date.

    Most files are copied before the write lock is taken, so that uploads wait only briefly.
    """
    if directory.resolve().is_relative_to(archive.data_directory.resolve()):
        raise PlaglsError(f"{directory} is inside the data directory. Name another.")
    copies = BlobStore(create_private_directory(directory) / archive.blobs.root.name)
    url = archive.engine.url
    is_sqlite = url.drivername == "sqlite"
    path = directory / (SQLITE_FILE_NAME if is_sqlite else POSTGRESQL_DUMP_NAME)
    if path.with_name(f"{path.name}-wal").exists():
        raise PlaglsError(f"{directory} is the data directory of a running app. Name another.")
    partial_path = path.with_suffix(_PARTIAL_SUFFIX)
    partial_path.unlink(missing_ok=True)
    _copy_blobs(archive.blobs, copies)
    with archive.begin_write():
        digests = _copy_blobs(archive.blobs, copies)
        (_copy_sqlite if is_sqlite else _dump_postgresql)(url, partial_path)
    partial_path.replace(path)
    for digest in copies.list_digests() - digests:  # erased since the last backup
        copies.delete_blob(digest)


def _copy_blobs(source: BlobStore, target: BlobStore) -> set[str]:
    digests = source.list_digests()
    for digest in digests - target.list_digests():
        try:
            target.store_content(source.get_path(digest))
        except FileNotFoundError:
            if source.get_path(digest).exists():  # otherwise it was deleted meanwhile
                raise
    return digests


def _copy_sqlite(url: URL, path: Path) -> None:
    with (
        closing(sqlite3.connect(url.database or "")) as source,
        closing(sqlite3.connect(path)) as copy,
    ):
        source.backup(copy)


def _dump_postgresql(url: URL, path: Path) -> None:
    if not shutil.which("pg_dump"):
        raise PlaglsError("a backup of PostgreSQL needs pg_dump on the PATH. Install it.")
    # Other users can read a command line, so the password goes in the environment.
    environment = dict(os.environ) | ({"PGPASSWORD": url.password} if url.password else {})
    address = url._replace(drivername="postgresql", password=None).render_as_string()
    command = ["pg_dump", "--format=custom", f"--file={path}", f"--dbname={address}"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if result.returncode:
        raise PlaglsError(f"pg_dump failed: {result.stderr.strip()}")
