"""Finds, starts and polls the subprocesses that the editor tests use."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

REPOSITORY_ROOT = Path(__file__).parents[2]
PLAGLS_EXECUTABLE = Path(sys.executable).with_name("plagls")
TIMEOUT_SECONDS = 45


def find_executable(name):
    return shutil.which(name) or pytest.fail(f"{name} is not on PATH; .ci/editors installs it.")


def wait_until(predicate, describe_state):
    """Poll `predicate`. On timeout, fail with the string that `describe_state` returns."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        if time.monotonic() > deadline:
            pytest.fail(f"Timed out after {TIMEOUT_SECONDS} s: {describe_state()}")
        time.sleep(0.1)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def run_server_process(command, port, **popen_options):
    """Run `command` until it listens on `port`. On exit, kill its process group."""
    command = [str(part) for part in command]
    with subprocess.Popen(command, start_new_session=True, **popen_options) as server:
        try:
            wait_until(
                lambda: server.poll() is not None or is_listening(port),
                lambda: f"{command[0]} is not listening on port {port}",
            )
            assert server.poll() is None, f"{command[0]} exited with status {server.returncode}"
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGKILL)


def is_process_running(pid):
    result = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return result.stdout.strip()[:1] not in ("", "Z")


def find_python(version):
    """Return the real path of that version's interpreter, not of a shim or virtual environment."""
    script = "import os, sys; print(os.path.realpath(sys.executable))"
    return subprocess.check_output(
        [find_executable(f"python{version}"), "-c", script], text=True
    ).strip()
