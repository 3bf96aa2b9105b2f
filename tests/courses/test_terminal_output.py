"""Names and messages cannot add a line to the output or send control sequences to a terminal."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from courses.builders import format_moodle_path, generate_essay, write_files, write_zip

from plagls.cli.terminal import print_traceback

NAME = "a\nFORGED\r\x1b[2J\x7f\x9b\u2028\u202e\u200fz"
ESCAPED_NAME = r"a\nFORGED\r\x1b[2J\x7f\x9b\u2028\u202e\u200fz"
CONTROL_CHARACTER = re.compile("[\r\x1b\x7f\x9b\u2028\u202e\u200f]")

pytestmark = pytest.mark.skipif(
    sys.platform == "win32", reason="Windows file names cannot contain control characters"
)


def assert_escaped(output):
    assert "FORGED" in output
    assert not CONTROL_CHARACTER.findall(output)
    assert not re.findall(r"(?m)^FORGED.*", output)


@pytest.fixture(autouse=True)
def course_files(run_cli, references_directory):
    write_files(references_directory, {f"{NAME}.txt": generate_essay(1), f"{NAME}.pdf": "damaged"})
    files = {
        f"{NAME}.txt": generate_essay(1, 2),
        f"{NAME}.pdf": "damaged",
        "b.txt": generate_essay(2, 3),
    }
    write_files(Path("class"), files)
    write_zip(Path("class.zip"), files)


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "class"],
        ["check", "class.zip"],
        ["check", "class", "--format", "json"],
        ["check", "class", "--format", "pan"],
        ["check", f"class/{NAME}.pdf"],
        ["check", NAME],
        ["compare", "class.zip"],
        ["compare", "class.zip", "--format", "json"],
        ["compare", "class", "--student", NAME],
        ["index"],
        ["status", "--references", NAME],
        ["style", f"class/{NAME}.txt"],
        ["evaluate", NAME, NAME],
    ],
    ids=ascii,
)
def test_file_names_are_escaped(run_cli, arguments):
    result = run_cli(*arguments)
    assert_escaped(result.stdout + result.stderr)


def test_escape_sequences_identify_the_file(run_cli):
    assert f"class/{ESCAPED_NAME}.txt: 1 warning" in run_cli("check", "class").stdout


def test_json_preserves_the_file_name(run_cli):
    report = json.loads(run_cli("check", "class", "--format", "json").stdout)
    assert report["documents"][0]["path"] == f"class/{NAME}.txt"


@pytest.mark.parametrize("command", ["check", "compare"])
def test_html_has_no_control_characters(run_cli, command):
    result = run_cli(command, "class", "--format", "html")
    assert "FORGED" in result.stdout and not CONTROL_CHARACTER.findall(result.stdout)
    assert_escaped(result.stderr)


def test_import_destination_is_escaped(run_cli):
    archive = write_zip(Path("2025.zip"), {format_moodle_path("Ann", 1): generate_essay(1)})
    assert_escaped(run_cli("import", archive, "--into", NAME).stdout)


@pytest.mark.parametrize("output_format", ["text", "svg"])
def test_style_chart_title_is_escaped(run_cli, output_format):
    texts = sorted((Path(__file__).parents[1] / "stylometry" / "texts").glob("*.txt"))
    Path(f"{NAME}.txt").write_bytes(max((path.read_bytes() for path in texts), key=len))
    assert_escaped(run_cli("style", f"{NAME}.txt", "--format", output_format).stdout)


@pytest.mark.parametrize("output_format", ["text", "csv"])
def test_evaluation_labels_are_escaped(run_cli, output_format):
    feature = '<feature name="plagiarism" this_offset="0" this_length="9" obfuscation="{}"/>'
    features = feature.format("a&#10;FORGED&#x202e;") + feature.format("none").replace("0", "20")
    document = f'<document reference="a.txt">{features}</document>'
    write_files(Path(), {"truth/a.xml": document, "detections/a.xml": document})
    assert_escaped(run_cli("evaluate", "truth", "detections", "--format", output_format).stdout)


def test_usage_error_is_escaped(run_cli, capsys):
    with pytest.raises(SystemExit):
        run_cli("status", NAME)
    assert_escaped(capsys.readouterr().err)


def test_traceback_message_is_escaped(run_cli, monkeypatch):
    def raise_error(args):
        raise ValueError(f"cannot read {args.paths[0]}")

    monkeypatch.setattr("plagls.cli.check.run", raise_error)
    # tests/conftest.py replaces this function, so that a crash fails the test.
    monkeypatch.setattr("plagls.cli.terminal.print_traceback", print_traceback)
    result = run_cli("check", f"class/{NAME}.txt")
    assert result.status == 2 and "\n  File " in result.stderr
    assert_escaped(result.stderr)


def test_daemon_log_is_escaped():
    command = [sys.executable, "-m", "plagls", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as daemon:
        try:
            log = ""
            for line in daemon.stderr:
                log += line.decode()
                if line.startswith(b"plagls: serving"):
                    break
        finally:
            daemon.kill()
    assert_escaped(log)
