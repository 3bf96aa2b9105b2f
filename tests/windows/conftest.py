import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest
from windows.harness import TIMEOUT_SECONDS, WindowsCourse, WindowsLspClient

SAMPLE_COURSE = Path(__file__).parents[2] / "fixtures" / "course"


@pytest.fixture(scope="session")
def drive_c():
    """The Unix directory behind C:, with Wine running for the whole test run."""
    if "WINDOWS_PYTHON" not in os.environ:
        pytest.fail("WINDOWS_PYTHON is not set; run these tests with .ci/windows")
    with subprocess.Popen([os.environ["WINESERVER"], "--foreground", "--persistent"]) as server:
        try:
            # Otherwise Wine's services inherit the first test's pipes, which then never close.
            subprocess.run(
                [os.environ["WINELOADER"], "wineboot"],
                env=os.environ | {"LC_ALL": "C.UTF-8"},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=TIMEOUT_SECONDS,
                check=True,
            )
            yield Path(os.environ["WINEPREFIX"], "drive_c")
        finally:
            server.send_signal(signal.SIGINT)  # also ends the processes of this prefix


@pytest.fixture
def course(drive_c):
    """The sample course, at a path with a space and characters outside code page 1252."""
    with tempfile.TemporaryDirectory(dir=drive_c) as directory:
        root = Path(directory, "Cours d'été 城市")
        shutil.copytree(SAMPLE_COURSE, root)
        yield WindowsCourse(root, drive_c)


@pytest.fixture
def start_client(course):
    """Start `plagls serve` with extra arguments, and return an initialized client."""
    clients = []

    def start_initialized_client(root_uri, *arguments):
        clients.append(client := WindowsLspClient(course.start_process("serve", *arguments)))
        client.initialize(root_uri)
        return client

    yield start_initialized_client
    for client in clients:
        client.close()
