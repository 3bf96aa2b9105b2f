"""A private PostgreSQL server, which listens only on a Unix socket."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest


class PostgresqlServer:
    def __init__(self, socket_directory, program_directory):
        self.socket_directory = socket_directory
        self.program_directory = program_directory
        self._database_numbers = count(1)

    def create_database(self):
        """Return the URL of a new, empty database."""
        import psycopg

        name = f"test{next(self._database_numbers)}"
        with psycopg.connect(self._format_url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self._format_url(name)

    def _format_url(self, name):
        return f"postgresql://plagls@/{name}?host={self.socket_directory}"


@contextmanager
def run_postgresql():
    pytest.importorskip("psycopg", reason="needs the postgresql extra")
    debian_paths = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    initdb_path = shutil.which("initdb") or next(reversed(debian_paths), None)
    if not initdb_path or os.name != "posix":
        pytest.skip("needs PostgreSQL's initdb and Unix sockets")
    program_directory = Path(initdb_path).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory(prefix="plagls-pg-") as directory:
        if user:
            shutil.chown(directory, user)

        def run_program(name, *arguments):
            command = [program_directory / name, "-D", "data", *arguments]
            subprocess.run(command, cwd=directory, user=user, check=True, stdout=subprocess.DEVNULL)

        run_program("initdb", "-U", "plagls", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        options = f"-k {directory} -c listen_addresses= -c fsync=off"
        run_program("pg_ctl", "-o", options, "-l", "server.log", "-w", "start")
        try:
            yield PostgresqlServer(directory, program_directory)
        finally:
            run_program("pg_ctl", "-m", "immediate", "stop")
