"""A real Moodle on loopback: a copy of a source tree, PostgreSQL and `php -S`."""

import json
import re
import shutil
import socket
import subprocess
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

PASSWORD = "Test-password-1"  # of every user; also in evaluate.php
STARTUP_TIMEOUT_SECONDS = 60
# A PHP warning, or a call to Moodle's debugging().
BACKTRACE_PATTERN = re.compile(r"line \d+ of |\.php(</b>)? on line")
PHP = ["php", "-d", "max_input_vars=5000", "-d", "memory_limit=512M"]

CONFIG_TEMPLATE = """<?php
$CFG = new stdClass();
$CFG->dbtype = 'pgsql';
$CFG->dblibrary = 'native';
$CFG->dbhost = 'localhost';
$CFG->dboptions = ['dbsocket' => '{socket_directory}'];
$CFG->dbname = 'postgres';
$CFG->dbuser = 'plagls';
$CFG->dbpass = '';
$CFG->prefix = 'mdl_';
$CFG->wwwroot = '{url}';
$CFG->dataroot = '{data_directory}';
$CFG->admin = 'admin';
$CFG->noemailever = true;
$CFG->noreplyaddress = 'noreply@example.com';
$CFG->texteditors = 'textarea';
$CFG->disableupdatenotifications = true;
$CFG->debug = E_ALL;
$CFG->debugdisplay = true;
require_once(__DIR__ . '/lib/setup.php');
"""


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(port):
    deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS
    while True:
        try:
            return socket.create_connection(("127.0.0.1", port)).close()
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)


def run_command(*command, **options):
    process = subprocess.run(command, capture_output=True, text=True, **options)
    assert process.returncode == 0, f"{command}:\n{process.stdout}\n{process.stderr}"
    return process.stdout


def format_php(value):
    """Return a PHP expression for a JSON-compatible value."""
    literal = json.dumps(value).replace("\\", "\\\\").replace("'", "\\'")
    return f"json_decode('{literal}', true)"


class MoodleSite:
    """`work_directory` keeps the tree and a dump, so that a second run skips the installer."""

    def __init__(self, source_directory, work_directory, postgresql):
        self.root = work_directory / "moodle"
        self._source_directory = source_directory
        self._work_directory = work_directory
        self._postgresql = postgresql
        self._port = find_free_port()
        self.url = f"http://127.0.0.1:{self._port}"

    def run_php(self, script, *arguments):
        output = run_command(*PHP, script, *arguments, cwd=self.root)
        assert not BACKTRACE_PATTERN.search(output), output
        return output

    def evaluate_php(self, code):
        """Run the PHP statements `code` as the administrator, and return their JSON result."""
        script = Path(__file__).with_name("evaluate.php")
        return json.loads(self.run_php(script, self.root / "config.php", code).splitlines()[-1])

    def call_function(self, function_name, *arguments):
        """Call a function of Moodle or of evaluate.php."""
        return self.evaluate_php(f"return {function_name}(...{format_php(arguments)});")

    @contextmanager
    def serve_site(self, plugin_zip):
        self._install_moodle()
        with zipfile.ZipFile(plugin_zip) as archive:
            archive.extractall(self.root / "public/plagiarism")
        self.run_php("admin/cli/purge_caches.php")
        self.run_php("admin/cli/upgrade.php", "--non-interactive")
        command = [*PHP, "-S", f"127.0.0.1:{self._port}"]
        with (
            (self._work_directory / "php.log").open("w") as log,
            subprocess.Popen(command, cwd=self.root / "public", stderr=log) as server,
        ):
            try:
                wait_for_port(self._port)
                yield self
            finally:
                server.terminate()

    def _install_moodle(self):
        dump_path = self._work_directory / "installed.sql"
        data_directory = self._work_directory / "data"
        for directory in (data_directory, self.root / "public/plagiarism/plagls"):
            shutil.rmtree(directory, ignore_errors=True)
        data_directory.mkdir(parents=True)
        if not dump_path.exists():
            ignored = shutil.ignore_patterns(".git", "node_modules")
            shutil.copytree(self._source_directory, self.root, ignore=ignored, dirs_exist_ok=True)
        config = CONFIG_TEMPLATE.format(
            socket_directory=self._postgresql.socket_directory,
            url=self.url,
            data_directory=data_directory,
        )
        (self.root / "config.php").write_text(config)
        if dump_path.exists():
            self._run_database_client("psql", "-q", "-f", dump_path)
            return
        run_command(
            *PHP,
            "admin/cli/install_database.php",
            "--agree-license",
            f"--adminpass={PASSWORD}",
            "--adminemail=admin@example.com",
            "--fullname=Example College",
            "--shortname=college",
            cwd=self.root,
        )
        dump_path.write_text(self._run_database_client("pg_dump"))

    def _run_database_client(self, name, *arguments):
        options = ["-h", self._postgresql.socket_directory, "-U", "plagls", "-d", "postgres"]
        return run_command(self._postgresql.program_directory / name, *options, *arguments)
