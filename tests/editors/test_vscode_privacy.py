"""What the client discloses to a mock course daemon that sends privileged requests."""

import json
import socket
import threading
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from editors.processes import wait_until
from editors.sentences import COPIED_WEEK_1

pytestmark = pytest.mark.editor

PROSE_FILE_NAMES = ["chapter.ltx", "post.mdx", "NOTES.TXT"]
MATCH_ALL_OPTIONS = {"documentSelector": [{"pattern": "**"}]}


class MockCourseDaemon:
    def __init__(self, listener, server_requests, code_actions=()):
        self.code_actions = code_actions
        self.connection_count = 0
        self.received_messages = []
        self.server_requests = server_requests
        threading.Thread(target=self.accept_connections, args=[listener], daemon=True).start()

    def accept_connections(self, listener):
        with suppress(OSError):
            while True:
                connection, _ = listener.accept()
                self.connection_count += 1
                with connection, connection.makefile("rwb") as stream:
                    self.run_message_loop(stream)

    def run_message_loop(self, stream):
        def send_message(**message):
            body = json.dumps({"jsonrpc": "2.0", **message}).encode()
            stream.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            stream.flush()

        while header := stream.readline():
            stream.readline()
            message = json.loads(stream.read(int(header.split()[1])))
            self.received_messages.append(message)
            match message.get("method"):
                case "initialize":
                    capabilities = {"textDocumentSync": 1, "codeActionProvider": True}
                    send_message(id=message["id"], result={"capabilities": capabilities})
                case "textDocument/codeAction":
                    send_message(id=message["id"], result=self.code_actions)
                case "initialized":
                    for method, params in self.server_requests.items():
                        send_message(id=method, method=method, params=params)
                case "shutdown":
                    send_message(id=message["id"], result=None)

    def get_responses(self):
        return {
            message["id"]: message.get("result")
            for message in self.received_messages
            if "method" not in message
        }

    def get_opened_names(self):
        notifications = [
            message
            for message in self.received_messages
            if message.get("method") == "textDocument/didOpen"
        ]
        return [
            message["params"]["textDocument"]["uri"].rpartition("/")[2] for message in notifications
        ]


def test_only_workspace_prose_files_are_sent_after_consent(vscode, copy_course, tmp_path):
    course = copy_course()
    outside_path = tmp_path / "outside.md"
    start = {"line": 0, "character": 0}
    insertion = {"range": {"start": start, "end": start}, "newText": "Edited"}
    registration = {
        "id": "all",
        "method": "textDocument/didOpen",
        "registerOptions": MATCH_ALL_OPTIONS,
    }
    server_requests = {
        "client/registerCapability": {"registrations": [registration]},
        "workspace/configuration": {"items": [{"section": "editor"}]},
        "workspace/applyEdit": {"edit": {"changes": {outside_path.as_uri(): [insertion]}}},
        "window/showDocument": {"uri": outside_path.as_uri()},
    }
    with socket.create_server(("127.0.0.1", 0)) as listener:
        daemon = MockCourseDaemon(listener, server_requests)
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        with vscode.open_window(course, {"plagls.course.address": address}) as window:
            window.open_file("essay.md")
            expect(window.status_item).to_contain_text("choose where to check")
            window.click_notification_button(address, "Keep on This Computer")
            expect(window.squiggles.first).to_be_visible()
            assert daemon.connection_count == 0

            window.run_command("plagls: Choose Where Drafts Are Checked")
            window.click_notification_button(address, "Send to Course")
            wait_until(
                lambda: len(daemon.get_responses()) == len(server_requests),
                lambda: f"responses: {daemon.get_responses()}",
            )
            window.open_file(outside_path, "A secret.")
            window.expect_tooltip("Only prose files saved in this workspace are sent")
            window.open_file("passwords", "A secret.")
            window.open_untitled("A secret.")
            for name in PROSE_FILE_NAMES:
                window.open_file(name, COPIED_WEEK_1)
            window.open_file("last.md", COPIED_WEEK_1)
            wait_until(
                lambda: "last.md" in daemon.get_opened_names(),
                lambda: f"opened: {daemon.get_opened_names()}",
            )
            window.close_editors_and_notifications()

    assert daemon.get_opened_names() == ["essay.md", *PROSE_FILE_NAMES, "last.md"]
    assert "A secret" not in json.dumps(daemon.received_messages)
    assert daemon.get_responses() == {
        "client/registerCapability": None,
        "workspace/configuration": [None],
        "workspace/applyEdit": {"applied": False},
        "window/showDocument": {"success": False},
    }


def test_quick_fixes_from_a_daemon_change_only_their_document(vscode, copy_course):
    course = copy_course()
    essay_uri, other_uri = (course / "essay.md").as_uri(), (course / "other.md").as_uri()
    start = {"line": 0, "character": 0}
    edits = [{"range": {"start": start, "end": start}, "newText": "Edited "}]
    actions = {
        "Edit the essay": {"edit": {"changes": {essay_uri: edits}}},
        "Edit another file": {"edit": {"changes": {other_uri: edits}}},
        "Delete a file": {"edit": {"documentChanges": [{"kind": "delete", "uri": other_uri}]}},
        "Run a command": {"command": {"title": "", "command": "workbench.action.terminal.new"}},
        "Ignore this passage": {"command": {"title": "", "command": "plagls.ignorePassage"}},
    }
    code_actions = [{"title": title, "kind": "quickfix", **rest} for title, rest in actions.items()]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        MockCourseDaemon(listener, {}, code_actions)
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        with vscode.open_window(course, {"plagls.course.address": address}) as window:
            window.open_file("essay.md")
            window.click_notification_button(address, "Send to Course")
            expect(window.page.locator(".lightBulbWidget")).to_be_visible()
            window.run_command("Quick Fix...")
            menu_items = window.page.locator(".action-widget .monaco-list-row.action")
            expect(menu_items).to_have_text(["Edit the essay", "Ignore this passage"])
