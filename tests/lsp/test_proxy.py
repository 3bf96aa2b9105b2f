"""What `serve --connect` forwards between an editor and a course daemon."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from lsp.client import ErrorResponse, LspClient, create_position, wait_for_port
from lsp.courses import LspCourse
from lsp.texts import ESSAY

INSERTION = [
    {"range": {"start": create_position(0), "end": create_position(0)}, "newText": "inserted"}
]


class MockDaemon(LspClient):
    def handle_request(self, request):
        """Each test sends its own responses."""

    def wait_for_method(self, method):
        return self.wait_for_message(lambda message: message.get("method") == method)

    def send_response(self, method, result):
        self.send_message({"id": self.wait_for_method(method)["id"], "result": result})


@pytest.fixture
def peers(course: LspCourse) -> tuple[LspClient, MockDaemon]:
    """An initialized editor and a mock daemon, with the proxy between them."""
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(30)
        editor = LspClient.from_process(
            course.start_server("--connect", f"127.0.0.1:{listener.getsockname()[1]}")
        )
        editor.settings[None] = {"references": ["secret"]}
        initializing = pool.submit(editor.initialize, course.get_uri("secret"), plagls="secret")
        connection, _ = listener.accept()
        daemon = MockDaemon(connection.makefile("rb"), connection.sendall, connection=connection)
        course.clients.append(daemon)
        daemon.send_response("initialize", {"capabilities": {}})
        initializing.result()
    return editor, daemon


@pytest.fixture
def editor(peers):
    return peers[0]


@pytest.fixture
def daemon(peers):
    return peers[1]


def test_settings_and_local_paths_stay_local(
    course: LspCourse, editor: LspClient, daemon: MockDaemon
):
    uri = course.get_uri("secret")
    editor.send_notification("workspace/didChangeConfiguration", {"settings": {"plagls": "secret"}})
    editor.send_notification(
        "workspace/didChangeWorkspaceFolders", {"event": {"added": [{"uri": uri}]}}
    )
    editor.send_notification("workspace/didDeleteFiles", {"files": [{"uri": uri}]})
    editor.send_notification("workspace/didChangeWatchedFiles", {"changes": [{"uri": uri}]})
    editor.send_notification("future/notification", {"uri": uri})
    editor.open_document(course.get_uri("plagls.toml"), "secret").send_changes({"text": "secret"})
    editor.send_message({"id": "unsolicited", "result": uri})
    editor.write_bytes(b'Content-Length: 10\r\n\r\n["secret"]')
    requests = {
        "initialize": {"rootUri": uri},
        "workspace/willRenameFiles": {"files": [{"oldUri": uri}]},
        "workspace/executeCommand": {"command": "other.command", "arguments": [uri]},
    }
    for method, params in requests.items():
        editor.send_message({"id": method, "method": method, "params": params})
    context = {"diagnostics": [{"source": "other", "message": uri}]}
    editor.send_message(
        {"id": 9, "method": "textDocument/codeAction", "params": {"context": context}}
    )
    daemon.wait_for_method("textDocument/codeAction")
    assert "secret" not in json.dumps(daemon.messages)
    for method in requests:
        assert "error" in editor.wait_for_message(
            lambda message, method=method: message.get("id") == method
        )


def test_privileged_requests_do_not_reach_the_editor(
    course: LspCourse, editor: LspClient, daemon: MockDaemon
):
    edit = {"changes": {course.get_uri(): INSERTION}}
    assert daemon.send_request("workspace/applyEdit", {"edit": edit}) == {"applied": False}
    assert daemon.send_request("window/showDocument", {"uri": course.get_uri()}) == {
        "success": False
    }
    assert daemon.send_request("workspace/configuration", {"items": [{}, {}]}) == [None, None]
    for method in ("workspace/workspaceFolders", "client/registerCapability", "future/request"):
        with pytest.raises(ErrorResponse):
            daemon.send_request(method, {})
    daemon.send_notification("workspace/applyEdit", {"edit": edit})
    daemon.send_message({"id": "unsolicited", "result": edit})
    assert daemon.send_request("workspace/diagnostic/refresh", {}) is None
    daemon.send_notification("window/showMessage", {"type": 3, "message": "done"})
    editor.wait_for_shown_message("done")
    methods = [message.get("method") for message in editor.messages[1:]]
    assert methods == ["workspace/diagnostic/refresh", "window/showMessage"]


def test_code_actions_edit_only_the_requested_document(
    course: LspCourse, editor: LspClient, daemon: MockDaemon
):
    essay = editor.open_document(course.get_uri(), ESSAY)
    other = course.get_uri()
    allowed = {"title": "Quote", "edit": {"changes": {essay.uri: INSERTION}}}
    edits = [
        {"changes": {other: INSERTION}},
        {"documentChanges": [{"textDocument": {"uri": other}, "edits": INSERTION}]},
        {"documentChanges": [{"kind": "delete", "uri": other, "textDocument": essay.identifier}]},
    ]
    actions = [{"title": "Edit", "edit": edit} for edit in edits]
    actions += [{"title": "Edit", "command": "plagls.applyEdit", "arguments": [e]} for e in edits]
    actions.append({"title": "Run", "command": {"title": "Run", "command": "editor.command"}})
    with ThreadPoolExecutor() as pool:
        response = pool.submit(essay.request_code_actions, create_position(0))
        daemon.send_response("textDocument/codeAction", [allowed, *actions])
        assert response.result() == [allowed]


@pytest.mark.parametrize("literal_support", [False, True])
def test_quick_fixes_work_through_the_proxy(course: LspCourse, literal_support):
    port = wait_for_port(course.start_server("--port", 0))
    editor = LspClient.from_process(course.start_server("--connect", f"127.0.0.1:{port}"))
    direct = course.connect_client(port)
    options = {} if literal_support else {"capabilities": {}}
    uri = course.get_uri()
    actions = []
    for client in (direct, editor):
        essay = client.initialize(**options).open_document(uri, ESSAY)
        essay.wait_for_diagnostics(1)
        actions.append(essay.request_code_actions(create_position(2, 5)))
    assert actions[0] and actions[1] == actions[0]
    if not literal_support:
        command = actions[1][-1]
        assert editor.execute_command(command["command"], *command["arguments"]) is None
        assert editor.get_received_params("workspace/applyEdit") == [
            {"edit": command["arguments"][0]}
        ]
