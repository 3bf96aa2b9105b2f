"""The files in fixtures/stored-formats, written by plagls 0.1.0, must load in every release.

These tests use only the command line, `plagls serve` included, and the documented Python API.
"""

import io
import json
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
import tomllib
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple

import pytest
from courses.mock_lms import TOKEN, MockCanvasServer, MockMoodleServer

from plagls import Checker

FIXTURE_DIRECTORY = Path(__file__).parents[2] / "fixtures" / "stored-formats"
IMPORT_MANIFEST_NAME = ".plagls-sources.json"
TIMEOUT_SECONDS = 120
DEFAULT_DETECTOR_OPTIONS = ["--no-meaning", "--method", "pairs", "--style", "off"]
IGNORED_SOURCES = ["lighthouse.txt", "pilots.txt", "my-earlier-draft.txt", "march.txt"]
REVISED_READING = (
    b"Hydraulic cranes drew their power from an accumulator tower, where a huge weighted piston "
    b"kept pressure in pipes that ran beneath the cobbled wharves.\n"
)


@pytest.fixture(autouse=True)
def course(tmp_path, monkeypatch):
    """A copy of the fixture course, as the working directory."""
    directory = shutil.copytree(FIXTURE_DIRECTORY / "course", tmp_path / "course")
    monkeypatch.chdir(directory)
    monkeypatch.setenv("PLAGLS_TOKEN", TOKEN)
    return directory


class CliOutput(NamedTuple):
    stdout: str
    stderr: str


def run_cli(*arguments, expected_statuses=(0, 1)):
    """Call the `plagls` console script in this process, which avoids its start-up time."""
    main = entry_points(group="console_scripts")["plagls"].load()
    stdout = io.TextIOWrapper(io.BytesIO(), "utf-8")
    stderr = io.TextIOWrapper(io.BytesIO(), "utf-8")
    with redirect_stdout(stdout), redirect_stderr(stderr):
        status = main([str(argument) for argument in arguments])
    stdout.flush()
    stderr.flush()
    output = CliOutput(stdout.buffer.getvalue().decode(), stderr.buffer.getvalue().decode())
    assert status in expected_statuses, output.stderr
    return output


def get_json_report(*arguments):
    report = json.loads(run_cli(*arguments, "--format", "json").stdout)
    assert (report["skipped"], report["notices"]) == ([], [])
    return report


def get_matched_sources(*options):
    [document] = get_json_report("check", "essay.txt", *DEFAULT_DETECTOR_OPTIONS, *options)[
        "documents"
    ]
    return [Path(finding["source"]["path"]).name for finding in document["findings"]]


def read_settings():
    return tomllib.loads(Path("plagls.toml").read_text("utf-8"))


def read_records(directory):
    return json.loads(Path(directory, IMPORT_MANIFEST_NAME).read_bytes())["files"]


class BlockingLspClient:
    def __init__(self, reader, writer):
        self.reader = reader
        self.writer = writer

    def send_message(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.writer.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.writer.flush()

    def read_until(self, predicate):
        while True:
            headers = dict(line.split(b":", 1) for line in iter(self.read_line, b""))
            assert headers, f"the server exited, or timed out after {TIMEOUT_SECONDS} s"
            message = json.loads(self.reader.read(int(headers[b"Content-Length"])))
            if predicate(message):
                return message

    def read_line(self):
        return self.reader.readline().strip()

    def send_request(self, method, **params):
        self.send_message(id=method, method=method, params=params)
        response = self.read_until(lambda message: message.get("id") == method)
        assert "error" not in response, response
        return response["result"]

    def open_essay(self, diagnostic_count):
        """Open essay.txt; return its diagnostics once there are `diagnostic_count` of them."""
        self.send_request("initialize", rootUri=Path.cwd().as_uri(), capabilities={})
        self.send_message(method="initialized", params={})
        essay = Path("essay.txt").resolve()
        document = {"uri": essay.as_uri(), "languageId": "plaintext", "version": 1}
        document["text"] = essay.read_text("utf-8")
        self.send_message(method="textDocument/didOpen", params={"textDocument": document})
        message = self.read_until(
            lambda message: (
                len(message.get("params", {}).get("diagnostics", ())) == diagnostic_count
            )
        )
        return message["params"]


@contextmanager
def start_server(*options):
    """Run `plagls serve` with the default detector and the fixture's paths."""
    settings = read_settings()
    path_settings = [f"{key} = {settings[key]}" for key in ("references", "templates", "public")]
    Path("plagls.toml").write_text("\n".join([*path_settings, 'style = "off"']))
    run_cli("index")
    command = [sys.executable, "-m", "plagls", "serve", *options]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        kill_timer = threading.Timer(TIMEOUT_SECONDS, server.kill)
        kill_timer.start()
        try:
            yield server
        finally:
            kill_timer.cancel()
            server.kill()


def connect_to_server(server, port):
    while server.poll() is None:
        try:
            return socket.create_connection(("127.0.0.1", port))
        except ConnectionRefusedError:
            time.sleep(0.05)
    pytest.fail(f"the server exited with {server.returncode} before listening on port {port}")


def test_status_reports_every_setting():
    lines = re.findall(r"^  (\w+) = (.*)$", run_cli("status").stdout, re.MULTILINE)
    actual = {key: json.loads(value) for key, value in lines}
    expected = read_settings()
    for key, value in expected.items():
        if isinstance(value, dict):
            assert value.items() <= actual[key].items()
        else:
            assert actual[key] == value


@pytest.mark.parametrize("method", ["chunks", "clusters"])
def test_detector_settings_apply_on_the_command_line_as_in_the_api(method):
    settings = read_settings() | {"meaning": False, "method": method}
    references = settings.pop("references")
    # Prefixes of one sentence score on both sides of the default and the configured thresholds.
    words = Path("imported/cartridge/buoys.txt").read_text("utf-8").split()
    with Path("essay.txt").open("a", encoding="utf-8") as essay:
        essay.writelines(f"\n{' '.join(words[:count])}.\n" for count in range(8, len(words)))

    def get_spans(**overrides):
        checker = Checker.for_folders(*references, **settings | overrides)
        return [tuple(finding.span) for finding in checker.check_file("essay.txt").findings]

    [document] = get_json_report("check", "essay.txt", "--no-meaning", "--method", method)[
        "documents"
    ]
    spans = [(finding["start"], finding["end"]) for finding in document["findings"]]
    assert spans == get_spans()
    assert spans != get_spans(**{method: {}})


def test_meaning_setting_requests_the_configured_model():
    output = run_cli("check", "essay.txt", expected_statuses=(2,))
    # The fixture has no ./model directory. Without the extra, that is reported first.
    assert re.search(r"[/\\]model\b|\[meaning\]", output.stderr), output.stderr


def test_templates_are_not_matched():
    shutil.copy("cover-sheet.txt", "readings")
    shutil.copy("prompts/essay.txt", "readings")
    assert get_matched_sources() == [*IGNORED_SOURCES, "ropewalk.txt"]


def test_course_daemon_names_only_public_sources():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    Path("readings/notes/march.txt").rename("imported/march.txt")
    with (
        start_server("--port", str(port)) as server,
        connect_to_server(server, port) as connection,
        connection.makefile("rwb") as stream,
    ):
        diagnostics = json.dumps(BlockingLspClient(stream, stream).open_essay(diagnostic_count=5))
    assert "ropewalk.txt" in diagnostics
    assert "march.txt" not in diagnostics


def test_every_ignore_entry_hides_its_finding():
    assert get_matched_sources() == [*IGNORED_SOURCES, "ropewalk.txt"]
    assert get_matched_sources("--honour-ignores") == ["ropewalk.txt"]


@pytest.mark.parametrize("command_name", ["plagls.ignorePassage", "plagls.ignoreSource"])
def test_new_suppression_keeps_existing_ones(command_name):
    ignore_file = Path("plagls-ignore.toml")
    old_content = ignore_file.read_bytes()
    with start_server() as server:
        client = BlockingLspClient(server.stdout, server.stdin)
        published = client.open_essay(diagnostic_count=1)
        actions = client.send_request(
            "textDocument/codeAction",
            textDocument={"uri": published["uri"]},
            range=published["diagnostics"][0]["range"],
            context={"diagnostics": []},
        )
        [arguments] = [
            action["arguments"] for action in actions if action["command"] == command_name
        ]
        client.send_request("workspace/executeCommand", command=command_name, arguments=arguments)
    assert ignore_file.read_bytes().startswith(old_content)
    assert get_matched_sources("--honour-ignores") == []


@pytest.mark.parametrize(
    ("directory", "expected_students", "expected_groups"),
    [
        (
            "imported/essays",
            ["Student A", "Student B", "Student C", "Student D"],
            {"Team-1": ["Student A", "Student B"], "Team-2": ["Student C", "Student D"]},
        ),
        (
            "synced/Tides/submissions/Essay",
            ["Student G", "dstudent", "estudent", "fstudent"],
            {"Team 2": ["dstudent", "estudent"]},
        ),
    ],
)
def test_compare_uses_recorded_students_and_groups(directory, expected_students, expected_groups):
    report = get_json_report("compare", directory, *DEFAULT_DETECTOR_OPTIONS)
    assert sorted(student["name"] for student in report["students"]) == expected_students
    assert report["groups"] == expected_groups
    assert report["pairs"] == []  # although each group's members submitted identical files


@pytest.mark.parametrize("directory", ["imported", "synced"])
def test_every_recorded_student_is_reported(directory):
    documents = get_json_report("check", directory, *DEFAULT_DETECTOR_OPTIONS)["documents"]
    actual = {Path(document["path"]): document.get("student") for document in documents}
    records = read_records(directory)
    assert actual == {Path(directory, name): records[name].get("student") for name in records}


def test_recorded_titles_and_urls_describe_sources():
    records = {
        Path(directory, name): record
        for directory in ("imported", "synced")
        for name, record in read_records(directory).items()
        if "student" not in record and "prompts" not in name  # prompts are too short to match
    }
    paragraphs = [re.sub(r"(?s).*</title>|</?p>", "", path.read_text("utf-8")) for path in records]
    Path("copy.txt").write_text("\n\n".join(paragraphs), "utf-8")
    arguments = ["check", "copy.txt", *DEFAULT_DETECTOR_OPTIONS]
    [document] = get_json_report(*arguments)["documents"]
    sources = [finding["source"] for finding in document["findings"]]
    titles = {Path(source["path"]): source.get("title") for source in sources}
    assert titles == {path: record.get("title") for path, record in records.items()}
    links = re.findall(r'href="(https:[^"]+)"', run_cli(*arguments, "--format", "html").stdout)
    assert set(links) == {record["url"] for record in records.values() if "url" in record}


def test_reimport_recognises_every_record(tmp_path):
    old_records = read_records("imported")
    for name, file_count in {"essays": 4, "cartridge": 1, "backup": 1}.items():
        archive = shutil.make_archive(tmp_path / name, "zip", FIXTURE_DIRECTORY / "exports" / name)
        output = run_cli("import", archive, "--into", "imported").stdout
        assert f"0 added, 0 updated, 0 removed, {file_count} unchanged, 0 skipped" in output
    assert read_records("imported") == old_records


@pytest.mark.parametrize("directory", ["imported", "synced"])
def test_new_import_keeps_existing_records(directory, tmp_path):
    old_records = read_records(directory)
    (tmp_path / "late").mkdir()
    (tmp_path / "late" / "Student H.txt").write_text("A late submission.")
    run_cli("import", tmp_path / "late", "--into", directory)
    records = read_records(directory)
    assert old_records.items() < records.items()
    assert [records[name]["student"] for name in records.keys() - old_records] == ["Student H"]


def rewrite_origins(old_url, new_url):
    """Point the recorded origins at a mock server."""
    manifest = Path("synced", IMPORT_MANIFEST_NAME)
    manifest.write_bytes(manifest.read_bytes().replace(old_url.encode(), new_url.encode()))


def test_sync_recognises_recorded_revisions():
    reading = Path("synced/Tides/files/Week 1/customs.txt")
    with closing(MockCanvasServer()) as canvas:
        rewrite_origins("https://canvas.example.edu", canvas.url)
        old_records = read_records("synced")
        canvas.files = {1: (reading.name, reading.read_bytes())}
        output = run_cli("sync", canvas.address, "--into", "synced").stdout
        assert canvas.list_downloads() == []
    assert "0 added, 0 updated, 1 removed, 2 unchanged, 0 skipped" in output
    del old_records["Tides/pages/Tugboats.html"]  # the mock has no pages
    assert read_records("synced") == old_records


def test_sync_completes_an_interrupted_replacement():
    """The record has two digests, and the file on disk still matches the second."""
    reading = Path("synced/Tides/files/Week 1/locks.txt")
    with closing(MockMoodleServer()) as moodle:
        rewrite_origins("https://moodle.example.edu", moodle.url)
        moodle.files = {1: (reading.name, REVISED_READING)}
        output = run_cli("sync", moodle.address, "--into", "synced").stdout
    assert "0 added, 1 updated, 0 removed, 1 unchanged, 0 skipped" in output
    assert reading.read_bytes() == REVISED_READING
