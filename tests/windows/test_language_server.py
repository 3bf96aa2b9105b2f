"""The language server on Windows Python: drive-letter URIs, and re-indexing a mapped index."""

import re
import threading
from urllib.parse import unquote

import pytest
from windows.harness import TIMEOUT_SECONDS, parse_report
from windows.samples import BEES, BREAD, GLACIERS, TIDES, make_docx, make_pdf

pytestmark = pytest.mark.windows

DRAFT = "\r\n\r\n".join([TIDES, BEES, GLACIERS, BREAD])
TIDES_LINE, BEES_LINE, GLACIERS_LINE, BREAD_LINE = 0, 2, 4, 6
REINDEX = {"command": "plagls.reindex"}


def wait_for_flagged_lines(client, uri, expected_lines):
    def has_expected_lines(diagnostics):
        return sorted(item["range"]["start"]["line"] for item in diagnostics) == expected_lines

    return client.wait_for_diagnostics(uri, has_expected_lines)


def request_at_line(client, method, uri, line):
    params = {"textDocument": {"uri": uri}, "position": {"line": line, "character": 20}}
    return client.send_request(f"textDocument/{method}", params)


def read_location(course, location):
    """The text of a one-line Location on drive C:."""
    path = course.drive_c / unquote(location["uri"]).removeprefix("file:///C:/")
    start, end = location["range"]["start"], location["range"]["end"]
    return path.read_text().splitlines()[start["line"]][start["character"] : end["character"]]


def list_segments(course):
    paths = course.cache_directory.glob("indexes/*/segments/*")
    return {path.name.partition(".")[0] for path in paths}


@pytest.mark.parametrize(
    ("root_drive", "document_drive"), [("C:", "C:"), ("c%3A", "c%3A"), ("C:", "c%3A")]
)
def test_diagnostics_hover_and_definition(course, start_client, root_drive, document_drive):
    course.write_file("references/marées 潮.txt", f"Tides\r\n\r\n{TIDES}\r\n")
    course.write_file("references/пчёлы.docx", make_docx(BEES))
    client = start_client(course.get_uri(drive=root_drive))
    uri = course.get_uri("作文 1.md", document_drive)

    client.open_document(uri, DRAFT)

    wait_for_flagged_lines(client, uri, [TIDES_LINE, BEES_LINE])
    hover = request_at_line(client, "hover", uri, TIDES_LINE)["contents"]["value"]
    assert "marées 潮.txt" in hover and "café on the quay" in hover
    location = request_at_line(client, "definition", uri, TIDES_LINE)
    assert location["uri"] == course.get_uri("references/marées 潮.txt")
    assert read_location(course, location).rstrip(".") == TIDES.rstrip(".")
    extracted = request_at_line(client, "definition", uri, BEES_LINE)
    assert read_location(course, extracted).rstrip(".") == BEES.rstrip(".")
    assert client.shut_down() == 0


def test_reference_is_not_matched_against_itself(course, start_client):
    """The URI has a lower-case drive letter, and the index an upper-case one."""
    course.write_file("references/tides.md", TIDES)
    course.write_file("references/bees.md", BEES)
    client = start_client(course.get_uri(drive="c%3A"))
    draft_uri, reference_uri = (
        course.get_uri(name, "c%3A") for name in ("draft.md", "references/tides.md")
    )
    client.open_document(draft_uri, DRAFT)
    wait_for_flagged_lines(client, draft_uri, [TIDES_LINE, BEES_LINE])

    client.open_document(reference_uri, TIDES)

    params = {"textDocument": {"uri": reference_uri}}
    assert client.send_request("textDocument/diagnostic", params)["items"] == []


def test_reindexing_while_a_server_has_the_index_open(course, start_client):
    course.write_file("draft.md", DRAFT)
    course.write_file("references/first.txt", TIDES)
    client = start_client(course.get_uri())
    uri = course.get_uri("draft.md")
    client.open_document(uri, DRAFT)
    wait_for_flagged_lines(client, uri, [TIDES_LINE])
    original_segments = list_segments(course)
    assert original_segments

    # Each addition is a segment, and a third small segment triggers a merge.
    course.write_file("references/second.docx", make_docx(BEES))
    wait_for_flagged_lines(client, uri, [TIDES_LINE, BEES_LINE])
    course.write_file("references/third.pdf", make_pdf(GLACIERS))
    course.run_on_windows("index")
    wait_for_flagged_lines(client, uri, [TIDES_LINE, BEES_LINE, GLACIERS_LINE])

    (course.root / "references/second.docx").unlink()
    wait_for_flagged_lines(client, uri, [TIDES_LINE, GLACIERS_LINE])
    # Its files are unchanged, so the first segment is gone only if it was merged and unmapped.
    assert not original_segments & list_segments(course)

    course.write_file("references/first.txt", BREAD)
    wait_for_flagged_lines(client, uri, [GLACIERS_LINE, BREAD_LINE])

    assert "5 added" in course.run_on_windows("index", "--rebuild")
    assert "first.txt" in request_at_line(client, "hover", uri, BREAD_LINE)["contents"]["value"]
    course.write_file("references/fourth.txt", TIDES)
    client.send_request("workspace/executeCommand", REINDEX)
    wait_for_flagged_lines(client, uri, [TIDES_LINE, GLACIERS_LINE, BREAD_LINE])

    arguments = "check", "draft.md", "--format", "json"
    report = parse_report(course.run_on_windows(*arguments, expected_status=1))
    assert report == parse_report(course.run_on_linux(*arguments, expected_status=1))
    assert client.shut_down() == 0


@pytest.fixture
def daemon_address(course):
    with course.start_process("serve", "--port", "0") as daemon:
        timer = threading.Timer(TIMEOUT_SECONDS, daemon.kill)
        timer.start()
        try:
            matches = (re.search(rb"listening on (\S+)", line) for line in daemon.stderr)
            address = next(filter(None, matches))[1].decode()
            timer.cancel()
            yield address
        finally:
            timer.cancel()
            daemon.kill()


def test_course_daemon_reindexes_in_a_spawned_process(course, daemon_address, start_client):
    course.write_file("references/tides.docx", make_docx(TIDES))
    client = start_client(course.get_uri(), "--connect", daemon_address)
    uri = course.get_uri("draft.md", "c%3A")
    client.open_document(uri, DRAFT)
    wait_for_flagged_lines(client, uri, [TIDES_LINE])

    course.write_file("references/tides.docx", make_docx(BEES))

    wait_for_flagged_lines(client, uri, [BEES_LINE])
    assert client.shut_down() == 0
