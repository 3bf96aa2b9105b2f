"""Set-up with the real locked packages, for a user who has no uv and only the next Python."""

import json
import os
import subprocess
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from editors.mirrors import NEXT_VERSION, PINNED_VERSION, run_mirror
from editors.processes import REPOSITORY_ROOT, find_executable, find_python

pytestmark = pytest.mark.editor

INSTALL_TIMEOUT_MS = 300_000
INSPECT_SCRIPT = """
import importlib.metadata, json, sys
versions = {package.name.lower(): package.version for package in importlib.metadata.distributions()}
print(json.dumps(["%d.%d" % sys.version_info[:2], versions]))
"""


@pytest.fixture
def mirror(tmp_path_factory):
    with run_mirror(tmp_path_factory.mktemp("mirror")) as mirror:
        yield mirror


@pytest.fixture
def vscode(start_vscode, mirror, python_archive, tmp_path):
    (tmp_path / "python3").symlink_to(find_python(NEXT_VERSION))
    for name in ("dirname", "readlink", "uname"):  # code-server's launcher runs these
        (tmp_path / name).symlink_to(find_executable(name))
    path = f"{Path(find_executable('code-server')).parent}{os.pathsep}{tmp_path}"
    with start_vscode(mirror.publish_python(python_archive) | {"PATH": path}) as instance:
        yield instance


def assert_environment(vscode, expected_python_version, expected_package):
    """Assert that there is one environment, and that its packages have the locked versions."""
    storage_directory = vscode.home_directory / "data/User/globalStorage/plagls.plagls"
    [python] = storage_directory.glob("environments/*/bin/python")
    stdout = subprocess.check_output([python, "-I", "-c", INSPECT_SCRIPT])
    python_version, installed = json.loads(stdout)
    packages = tomllib.loads((REPOSITORY_ROOT / "uv.lock").read_text(encoding="utf-8"))["package"]
    locked = {package["name"]: package["version"] for package in packages}
    installed = {name.replace("_", "-"): installed[name] for name in installed if name != "pip"}
    assert python_version == expected_python_version
    assert expected_package in installed
    assert installed == {name: locked.get(name) for name in installed}


def test_base_works_without_a_python_download_and_meaning_is_added_later(
    vscode, mirror, copy_course
):
    course = copy_course()
    mirror.error_statuses["/python"] = 503
    with vscode.open_window(course, is_installed=False) as window:
        window.open_file("essay.md")
        window.click_notification_button("needs to set up", "Set Up")
        expect(window.status_item).to_contain_text("% matched", timeout=INSTALL_TIMEOUT_MS)
        expect(window.open_hover()).to_contain_text("week-1-urban-heat.md")
        window.page.screenshot(path=vscode.home_directory / "hover.png")
        assert_environment(vscode, NEXT_VERSION, "numpy")

        (course / "plagls.toml").write_text("meaning = true\n")
        window.click_notification_button("Matching by meaning needs", "Set Up")
        failure = window.get_notification("Matching by meaning could not be set up")
        expect(failure).to_contain_text(f"no build for Python {NEXT_VERSION}")
        expect(failure).to_contain_text("the download server cannot be reached")
        window.expect_tooltip("Matching by meaning is off")
        expect(window.squiggles.first).to_be_visible()
        window.page.screenshot(path=vscode.home_directory / "meaning-failure.png")

        mirror.error_statuses.clear()
        window.run_command("plagls: Set Up the Checker")
        window.click_notification_button("Matching by meaning needs", "Set Up")
        expect(window.get_notification("Setting up plagls")).to_be_visible()
        expect(window.get_notification("Setting up plagls")).to_be_hidden(
            timeout=INSTALL_TIMEOUT_MS
        )
        assert_environment(vscode, PINNED_VERSION, "onnxruntime")
        # The server now gets as far as the model download, which HF_HUB_OFFLINE blocks.
        window.expect_tooltip("model")
