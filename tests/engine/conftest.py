import json
import re
from pathlib import Path
from typing import NamedTuple

import pytest
from engine.processes import assert_no_traceback

from plagls.cli import main

FINDING_TAG_PATTERN = re.compile(r"<(copied|reworded|hint)>(.*?)</\1>", re.DOTALL)


class CommandResult(NamedTuple):
    status: int
    stdout: str
    stderr: str


class Course:
    """A temporary working directory, and the command line run in this process."""

    def __init__(self, root, capsys):
        self.root = root
        self.cache_directory = root.parent / "cache"
        self._capsys = capsys

    def write_file(self, name, contents):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def add_reference(self, name, contents):
        return self.write_file(f"references/{name}", contents)

    def run_cli(self, *arguments):
        result = CommandResult(main(list(map(str, arguments))), *self._capsys.readouterr())
        assert_no_traceback(result.stderr)
        return result

    def get_report(self, *arguments):
        result = self.run_cli("check", *arguments, "--format", "json")
        assert result.status in (0, 1), result.stderr
        return json.loads(result.stdout)

    def get_findings(self, text, *options, name="essay.txt"):
        self.write_file(name, text)
        return self.get_report(name, *options)["documents"][0]["findings"]

    def assert_findings(self, tagged_text, *options, name="essay.txt"):
        """Assert that the findings are the <copied>, <reworded> and <hint> tags; return them."""
        findings = self.get_findings(
            FINDING_TAG_PATTERN.sub(r"\2", tagged_text), *options, name=name
        )
        actual = [("hint" if f["severity"] == "hint" else f["code"], f["text"]) for f in findings]
        assert actual == FINDING_TAG_PATTERN.findall(tagged_text)
        return findings

    def get_source_names(self, text, *options):
        """Return the file name of the source of each finding in `text`."""
        return [Path(f["source"]["path"]).name for f in self.get_findings(text, *options)]


@pytest.fixture
def course(tmp_path, monkeypatch, capsys):
    (root := tmp_path / "course").mkdir()
    monkeypatch.chdir(root)
    monkeypatch.setenv("PLAGLS_CACHE_DIR", str(tmp_path / "cache"))
    return Course(root, capsys)
