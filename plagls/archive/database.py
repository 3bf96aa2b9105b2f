"""Opens the archive, migrates its schema, and provides transactions."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import platformdirs
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from plagls.archive.blobs import BlobStore
from plagls.core.errors import PlaglsError
from plagls.core.filesystem import create_private_directory

DATA_DIRECTORY_VARIABLE = "PLAGLS_DATA_DIR"
SQLITE_FILE_NAME = "plagls.sqlite3"
_LOCK_TIMEOUT_SECONDS = 60
_POSTGRESQL_WRITE_LOCK_KEY = int.from_bytes(b"plagls")
_POOL_SIZE = 10


def get_data_directory() -> Path:
    override = os.environ.get(DATA_DIRECTORY_VARIABLE)
    return Path(override).absolute() if override else platformdirs.user_data_path("plagls", False)


class Archive:
    """A database and its blobs. It may be shared between threads, and pickled for a subprocess."""

    def __init__(self, data_directory: Path, database_url: str | None = None) -> None:
        """Without `database_url`, use SQLite in `data_directory`. Call `migrate_schema` next."""
        self.data_directory = create_private_directory(data_directory.absolute())
        self.blobs = BlobStore(self.data_directory / "blobs")
        self._database_url = database_url
        default_url = URL.create("sqlite", database=str(self.data_directory / SQLITE_FILE_NAME))
        self.engine = _create_engine(_parse_url(database_url) if database_url else default_url)
        self._write_engine = self.engine.execution_options(is_write=True)
        # SQLite's waiting writers poll, so one can starve. This process's threads queue here.
        self._write_lock = threading.RLock()

    def __reduce__(self) -> tuple[Callable[..., Archive], tuple[object, ...]]:
        return Archive, (self.data_directory, self._database_url)

    @contextmanager
    def begin_read(self) -> Iterator[Session]:
        """Yield a consistent snapshot. It never waits for a writer, and is never committed."""
        with Session(self.engine, autoflush=False) as session:
            yield session

    @contextmanager
    def begin_write(self) -> Iterator[Session]:
        """Yield a transaction that commits on exit. Loaded attributes stay readable afterwards.

        Writers run one at a time on both databases, so a read followed by an insert has no race.
        Keep the transaction short, and never nest two.
        """
        session = Session(self._write_engine, expire_on_commit=False)
        with self._write_lock, session, session.begin():
            session.connection()  # takes the lock
            yield session

    def migrate_schema(self) -> None:
        """Create or upgrade the schema, in one transaction."""
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config()
        config.set_main_option("script_location", "plagls.archive:migrations")
        try:
            with self._write_engine.begin() as connection:
                # An empty database would treat another one's files as unreferenced.
                if not inspect(connection).get_table_names() and self.blobs.list_digests():
                    raise PlaglsError(
                        f"the files in {self.data_directory} belong to another database than "
                        f"{self.engine.url}. Give the same --database as before, or set "
                        f"{DATA_DIRECTORY_VARIABLE} to an empty directory."
                    )
                config.attributes["connection"] = connection
                command.upgrade(config, "heads")
        except DBAPIError as error:
            problem = " ".join(str(error.orig).split())
            raise PlaglsError(f"cannot open the database {self.engine.url}: {problem}") from None
        except CommandError as error:
            raise PlaglsError(
                f"a later release wrote the database {self.engine.url} ({error}). Upgrade plagls."
            ) from None

    def discard_deleted_rows(self) -> None:
        """Remove the copies of deleted rows that the database keeps for its own use."""
        if self.engine.url.drivername != "sqlite":
            with self.engine.connect().execution_options(
                isolation_level="AUTOCOMMIT"
            ) as connection:
                connection.connection.cursor().execute("VACUUM")
            return
        with closing(self.engine.raw_connection()) as raw_connection:
            cursor = raw_connection.cursor()
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            if any(is_busy for is_busy, *_ in cursor.fetchall()):
                raise PlaglsError("a reader kept the database's log from being emptied")

    def close(self) -> None:
        self.engine.dispose()


def _parse_url(text: str) -> URL:
    try:
        url = make_url(text)
    except ArgumentError, ValueError:
        url = URL.create("")
    if url.get_backend_name() in ("postgresql", "postgres"):
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database not in (None, "", ":memory:"):
        return url
    raise PlaglsError("--database must be postgresql://USER@HOST/NAME or sqlite:///PATH")


def _create_engine(url: URL) -> Engine:
    # Parameters are hidden because an exception would otherwise quote a document.
    options = {"hide_parameters": True, "pool_size": _POOL_SIZE, "max_overflow": -1}
    if url.drivername == "sqlite":
        engine = create_engine(url, connect_args={"timeout": _LOCK_TIMEOUT_SECONDS}, **options)
        event.listen(engine, "connect", _configure_sqlite)
        event.listen(engine, "begin", _begin_sqlite)
        return engine
    try:
        engine = create_engine(url, pool_pre_ping=True, **options)
    except ImportError:
        raise PlaglsError('PostgreSQL needs psycopg: run `pip install ".[postgresql]"`') from None
    event.listen(engine, "begin", _begin_postgresql)
    return engine


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `_begin_sqlite` starts each transaction
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    is_write = connection.get_execution_options().get("is_write")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if is_write else "BEGIN")


def _begin_postgresql(connection: Connection) -> None:
    if connection.get_execution_options().get("is_write"):
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_POSTGRESQL_WRITE_LOCK_KEY})")
    else:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
