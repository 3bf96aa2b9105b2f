from contextlib import closing
from typing import NamedTuple

import pytest
from courses.mock_lms import TOKEN, MockCanvasServer, MockHttpServer, MockMoodleServer

from plagls.cli import main


class CliResult(NamedTuple):
    status: int
    stdout: str
    stderr: str


@pytest.fixture
def run_cli(tmp_path, monkeypatch, capsys):
    """Return a function that runs the command line in an empty working directory."""
    (tmp_path / "course").mkdir()
    monkeypatch.chdir(tmp_path / "course")
    monkeypatch.setenv("PLAGLS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("PLAGLS_TOKEN", TOKEN)
    return lambda *arguments: CliResult(main(list(map(str, arguments))), *capsys.readouterr())


@pytest.fixture
def references_directory(tmp_path):
    return tmp_path / "course" / "references"


@pytest.fixture(params=[MockCanvasServer, MockMoodleServer])
def lms(request):
    with closing(request.param()) as site:
        yield site


@pytest.fixture
def canvas():
    with closing(MockCanvasServer()) as site:
        yield site


@pytest.fixture
def moodle_site():
    with closing(MockMoodleServer()) as site:
        yield site


@pytest.fixture
def other_site():
    with closing(MockHttpServer()) as site:
        yield site
