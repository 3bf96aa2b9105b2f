"""Headless Neovim, configured only by the snippet in docs/editors.md."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from editors.processes import PLAGLS_EXECUTABLE, REPOSITORY_ROOT, find_executable
from editors.sentences import COPIED_WEEK_1

pytestmark = pytest.mark.editor

NON_ASCII_PREFIX = "It was 35° 🌞 in the café. "


@pytest.fixture(scope="module")
def session_result(copy_course, tmp_path_factory):
    """The values that session.lua recorded."""
    home_directory = tmp_path_factory.mktemp("neovim")
    course = copy_course()
    manual = (REPOSITORY_ROOT / "docs/editors.md").read_text(encoding="utf-8")
    (home_directory / "init.lua").write_text(re.search(r"```lua\n(.*?)```", manual, re.DOTALL)[1])
    (course / "draft.md").touch()
    environment = os.environ | {
        "PATH": f"{PLAGLS_EXECUTABLE.parent}{os.pathsep}{os.environ['PATH']}",
        "PLAGLS_CACHE_DIR": str(home_directory / "cache"),
        "XDG_STATE_HOME": str(home_directory),
        "INPUT_TEXT": NON_ASCII_PREFIX + COPIED_WEEK_1,
    }
    script = Path(__file__).with_name("session.lua")
    command = [
        find_executable("nvim"),
        "--clean",
        "-n",
        "-u",
        home_directory / "init.lua",
        "-l",
        script,
    ]
    process = subprocess.run(command, cwd=course, env=environment, capture_output=True, timeout=180)
    assert process.returncode == 0, process.stderr.decode()
    return json.loads(process.stdout)


def test_diagnostic_range_covers_only_the_copied_sentence(session_result):
    assert session_result["code"] == "copied"
    assert session_result["diagnostic_text"].rstrip(".") == COPIED_WEEK_1.rstrip(".")


def test_hover_names_the_source(session_result):
    assert "week-1-urban-heat.md" in session_result["hover"]


def test_definition_opens_the_source_at_the_passage(session_result):
    assert session_result["source_file"] == "week-1-urban-heat.md"
    assert session_result["source_from_cursor"].startswith("A meadow spends")


def test_quoting_and_citing_clears_the_warning(session_result):
    assert re.fullmatch(
        f'{NON_ASCII_PREFIX}["“]A meadow .* evaporate\\.?["”] .*2021.*',
        session_result["fixed_line"],
    )


def test_reindex_command_shows_a_message(session_result):
    assert "up to date" in session_result["reindex_message"].lower()
