"""Ignored findings are counted, listed, restorable and stored."""

import json

import pytest
from lsp.client import ErrorResponse, LspClient, create_position, wait_for_port
from lsp.courses import LspCourse
from lsp.texts import ESSAY, ORIGINAL, TIDES

from plagls.cli import main

DID_CHANGE_SUPPRESSIONS = "plagls/didChangeSuppressions"


def run_action(document, title):
    [action] = [
        a for a in document.request_code_actions(create_position(2, 5)) if title in a["title"]
    ]
    document.client.execute_command(action["command"]["command"], *action["command"]["arguments"])


def wait_for_counts(document, warnings, ignored):
    document.client.wait_for_notification(
        "plagls/status",
        document.uri,
        lambda status: (status["warnings"], status["ignored"]) == (warnings, ignored),
    )


def test_a_passage_is_ignored_in_its_own_document_only(course: LspCourse, monkeypatch):
    editor = course.start_editor()
    essay, other = (
        editor.open_document(course.write_file(name, ESSAY).as_uri(), ESSAY)
        for name in ("drafts/essay.md", "other.md")
    )
    wait_for_counts(essay, 1, 0)
    run_action(essay, "Ignore this passage")
    wait_for_counts(essay, 0, 1)
    other.send_changes({"text": f"{ESSAY}\n"})
    other.wait_for_diagnostics(1)
    assert 'document = "drafts/essay.md"' in (course.root / "plagls-ignore.toml").read_text()
    monkeypatch.chdir(course.root / "drafts")
    (course.root / "plagls.toml").write_text("")
    assert main(["check", "--honour-ignores", "essay.md"]) == 0
    assert main(["check", "--honour-ignores", "../other.md"]) == 1

    rename = {"oldUri": course.get_uri("drafts"), "newUri": course.get_uri("final")}
    editor.send_notification("workspace/didRenameFiles", {"files": [rename]})
    wait_for_counts(editor.open_document(course.get_uri("final/essay.md"), ESSAY), 0, 1)


def test_ignored_findings_are_listed_and_restored(course: LspCourse):
    content = f'version = 1\n# Mine.\n\n[[passage]]\ntext = "{ORIGINAL}"\n'
    ignore_file = course.write_file("plagls-ignore.toml", content)
    essay = course.start_editor().open_document(course.get_uri(), ESSAY)
    for kind, title in (("passage", "this passage"), ("source", "matches with tides.txt")):
        wait_for_counts(essay, 1, 0)
        run_action(essay, f"Ignore {title}")
        wait_for_counts(essay, 0, 1)
        [ignored] = essay.send_request("plagls/findings")["ignored"]
        assert (ignored["ignoredBy"], ignored["text"]) == (kind, TIDES)
        run_action(essay, f"Stop ignoring {title}")
        assert ignore_file.read_text() == content
    wait_for_counts(essay, 1, 0)

    essay.send_changes({"text": f"<!-- plagls: off -->\n\n{TIDES}"})
    wait_for_counts(essay, 0, 1)
    assert essay.send_request("plagls/findings")["ignored"][0]["ignoredBy"] == "comment"
    assert essay.request_code_actions(create_position(2, 5)) == []


def test_the_proxy_keeps_entries_across_connections(course: LspCourse):
    course.write_file("plagls.toml", 'public = ["references"]')
    port = wait_for_port(course.start_server("--port", 0))

    def open_essay():
        editor = LspClient.from_process(course.start_server("--connect", f"127.0.0.1:{port}"))
        return editor.initialize().open_document("file:///essay.md", ESSAY)

    essay = open_essay()
    wait_for_counts(essay, 1, 0)
    run_action(essay, "Ignore this passage")
    essay = open_essay()
    wait_for_counts(essay, 0, 1)
    run_action(essay, "Stop ignoring")
    wait_for_counts(open_essay(), 1, 0)
    assert not (course.root / "plagls-ignore.toml").exists()


def test_a_remote_client_stores_entries_that_have_no_server_path(course: LspCourse):
    course.write_file("plagls.toml", 'public = ["references"]')
    port = wait_for_port(course.start_server("--port", 0))
    first = course.connect_client(port).initialize(storesSuppressions=True)
    essay = first.open_document("file:///essay.md", ESSAY)
    wait_for_counts(essay, 1, 0)
    run_action(essay, "Ignore matches with")
    [change] = first.get_received_params(DID_CHANGE_SUPPRESSIONS)
    assert change == {"added": [{"path": "tides.txt"}], "removed": []}
    assert str(course.root) not in json.dumps(first.messages)

    second = course.connect_client(port).initialize()
    second.send_notification(DID_CHANGE_SUPPRESSIONS, change)
    wait_for_counts(second.open_document("file:///essay.md", ESSAY), 0, 1)
    second.send_notification(DID_CHANGE_SUPPRESSIONS, {"added": [{"text": "a" * 2_000_000}]})
    second.wait_for_shown_message("over the limit")
    for method in ("plagls/draftText", "plagls/addReferences", "plagls/useReferences"):
        with pytest.raises(ErrorResponse, match="Method Not Found"):
            second.send_request(method, {})
