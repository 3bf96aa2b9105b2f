"""Set MOODLE_SOURCE to a Moodle 5.1 source tree. MOODLE_WORK_DIR keeps its installation."""

import os
import shutil
import zipfile
from pathlib import Path

import pytest
from moodle.moodle_site import MoodleSite
from moodle.workflow import SECRET, Workflow
from web.harness import Site
from web.postgresql import run_postgresql

PLUGIN_DIRECTORY = Path(__file__).parents[2] / "clients/moodle/plagls"


@pytest.fixture(scope="session")
def plugin_zip(tmp_path_factory):
    """The result of the command in docs/moodle.md."""
    path = tmp_path_factory.mktemp("plugin") / "plagls-moodle.zip"
    zipfile.main(["-c", str(path), str(PLUGIN_DIRECTORY)])
    return path


@pytest.fixture(scope="session")
def moodle(plugin_zip, tmp_path_factory):
    if not (os.environ.get("MOODLE_SOURCE") and shutil.which("php")):
        pytest.skip("needs PHP, and a Moodle 5.1 source tree in MOODLE_SOURCE")
    work_directory = Path(os.environ.get("MOODLE_WORK_DIR") or tmp_path_factory.mktemp("moodle"))
    with run_postgresql() as postgresql:
        site = MoodleSite(Path(os.environ["MOODLE_SOURCE"]), work_directory.absolute(), postgresql)
        with site.serve_site(plugin_zip):
            yield site


@pytest.fixture
def workflow(moodle, tmp_path, monkeypatch):
    """Moodle with a configured plugin, and an empty plagls server."""
    monkeypatch.setenv("PLAGLS_MOODLE_SECRET", SECRET)
    with Site(tmp_path) as site, Workflow(moodle, site) as workflow:
        yield workflow
