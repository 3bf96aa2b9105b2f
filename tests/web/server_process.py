"""Runs `plagls web` as users do."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from web.harness import TIMEOUT_SECONDS

import plagls

_POLL_INTERVAL_SECONDS = 0.05


def create_environment(directory, **variables):
    package_root = str(Path(plagls.__file__).parent.parent)
    defaults = {"PLAGLS_DATA_DIR": str(directory / "data"), "PYTHONPATH": package_root}
    return os.environ | defaults | variables


@contextmanager
def run_server(directory, *arguments, **variables):
    """Yield the process, and the link that it printed."""
    with subprocess.Popen(
        [sys.executable, "-m", "plagls", "web", "--port", "0", "--no-browser", *arguments],
        cwd=directory,
        env=create_environment(directory, **variables),
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process, process.stdout.readline().split()[-1]
        finally:
            process.kill()


def wait_until(predicate):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        assert time.monotonic() < deadline, f"not true after {TIMEOUT_SECONDS} s"
        time.sleep(_POLL_INTERVAL_SECONDS)
