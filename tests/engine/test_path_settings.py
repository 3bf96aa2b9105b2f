"""An unusable path is an error that names its setting and value."""

import json
import os

import pytest

from plagls.cli import main

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs symlinks and ~user lookup")

INVALID_PATHS = {
    "unknown user": "~nosuchuser/x",
    "NUL": "a\0b",
    "long name": "x" * 300,
    "long name in a missing directory": "absent/" + "x" * 300,
    "long path": "x/" * 3000 + "x",
    "symlink loop": "loop/x",
}


@pytest.fixture(autouse=True)
def _workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "essay.txt").write_text("The moon drags two bulges of water around the planet.")


@pytest.mark.parametrize("key", ["references", "templates", "public", "meaning_model"])
@pytest.mark.parametrize("value", INVALID_PATHS.values(), ids=INVALID_PATHS)
def test_invalid_path_in_the_settings_file(tmp_path, capsys, key, value):
    setting = value if key == "meaning_model" else [value]
    (tmp_path / "plagls.toml").write_text(f"{key} = {json.dumps(setting)}")
    assert main(["check", "essay.txt"]) == 2
    assert f"plagls.toml: {key}: {value!r} is not a usable path" in capsys.readouterr().err


def test_invalid_references_option(tmp_path, capsys):
    assert main(["check", "essay.txt", "--references", "loop"]) == 2
    error = capsys.readouterr().err
    assert "references: " in error and "loop' is not a usable path" in error


def test_settings_file_that_is_a_symlink_loop(tmp_path, capsys):
    (tmp_path / "plagls.toml").symlink_to("plagls.toml")
    assert main(["check", "essay.txt"]) == 2
    assert "plagls.toml" in capsys.readouterr().err
