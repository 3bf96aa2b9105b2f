import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lsp.client import ErrorResponse, LspClient, create_position, read_log
from lsp.courses import LspCourse
from lsp.texts import ESSAY, ORIGINAL, TIDES

from plagls.lsp.dispatch import NOTIFICATION_HANDLERS, REQUEST_HANDLERS

# Each stage fails on a marker word, with an error that quotes the document, as a KeyError would.
FAILING_ANALYSIS = """
from plagls.engine.document_analysis import DocumentAnalysis
get_findings = DocumentAnalysis.get_findings
def fail_on_marker(self):
    if "POISON" in self.parser.raw:
        raise ValueError(self.parser.raw)
    return get_findings(self)
def create_failing_job(self):
    return (lambda: {}[self.parser.raw]) if "STYLE" in self.parser.raw else None
DocumentAnalysis.get_findings = fail_on_marker
DocumentAnalysis.create_deferred_job = create_failing_job
"""
KEYS = "textDocument uri version text position range line character start end contentChanges files"
JSON_VALUES = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "untitled:fuzz", "file:///\0", "http://["]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from([*KEYS.split(), "command", "arguments"]), inner)
    ),
    max_leaves=8,
)


def get_error_code(editor: LspClient, method, params=None):
    with pytest.raises(ErrorResponse) as error:
        editor.send_request(method, params)
    return error.value.code


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"{not json", -32700),
        (b"", -32700),
        (b"\xff\xfe", -32700),
        (b"[" * 100_000, -32700),
        (b"[1, 2]", -32600),
        (b'{"jsonrpc": "2.0", "id": [], "method": "shutdown"}', -32600),
        (b'{"jsonrpc": "2.0", "id": 0, "method": 7}', -32600),
        (b'{"jsonrpc": "2.0", "id": 0, "method": "no/such"}', -32601),
        (b'{"jsonrpc": "2.0", "id": 0, "method": "textDocument/hover", "params": 3}', -32602),
        (b'{"jsonrpc": "2.0", "id": 0, "method": "plagls/findings"}', -32602),
    ],
    ids=lambda value: str(value)[:60],
)
def test_a_malformed_message_gets_an_error_and_the_next_is_served(
    shared_course: LspCourse, editor: LspClient, body, code
):
    start_index = len(editor.messages)
    editor.send_message(body)
    assert (
        editor.wait_for_message(lambda message: "error" in message, start_index)["error"]["code"]
        == code
    )
    editor.open_document(shared_course.get_uri(), ESSAY).wait_for_diagnostics(1)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.sampled_from(
        sorted({*REQUEST_HANDLERS, *NOTIFICATION_HANDLERS, "$/cancelRequest"} - {"shutdown"})
    ),
    JSON_VALUES,
)
def test_arbitrary_params_do_not_stop_the_server(editor: LspClient, method, params):
    editor.send_message(
        {"method": method, "params": params, **({"id": 0} if method in REQUEST_HANDLERS else {})}
    )
    editor.send_message({"id": params, "result": params})
    assert get_error_code(editor, "no/such") == -32601


def test_out_of_order_messages_are_rejected_or_ignored(course: LspCourse):
    editor = LspClient.from_process(course.start_server())
    early_document = editor.open_document(course.get_uri(), ESSAY)
    assert get_error_code(editor, "textDocument/hover") == -32002
    editor.initialize(course.root.as_uri())
    assert get_error_code(editor, "initialize", {}) == -32600
    early_document.replace_range(create_position(0), create_position(0), TIDES)
    early_document.close()
    assert early_document.request_hover(create_position(0)) is None

    editor.open_document(early_document.uri, ORIGINAL)
    editor.open_document(early_document.uri, ESSAY).wait_for_diagnostics(1)
    early_document.send_changes({"range": "everywhere", "text": ORIGINAL})
    editor.wait_for_shown_message("didChange was dropped")
    assert editor.send_request("shutdown") is None
    assert get_error_code(editor, "textDocument/hover") == -32600
    editor.send_notification("exit")
    assert editor.process.wait(10) == 0
    assert "grandmother" not in read_log(editor.process)


def test_a_failing_check_affects_no_other_document_and_logs_no_text(course: LspCourse):
    course.expects_stack_trace = True
    editor = course.start_editor(prelude=FAILING_ANALYSIS)
    essay, other = (
        editor.open_document(course.get_uri(), ESSAY),
        editor.open_document(course.get_uri(), ESSAY),
    )
    essay.wait_for_diagnostics(1)
    essay.replace_range(create_position(0), create_position(0), "POISON ")
    assert "ValueError" in essay.wait_for_status("error")["message"]
    assert essay.wait_for_diagnostics() == []
    other.replace_range(create_position(0), create_position(0), "STYLE ")
    status = editor.wait_for_notification(
        "plagls/status", other.uri, lambda status: status["notices"]
    )
    assert status["notices"][0].startswith("Style and meaning were not checked")
    assert len(other.wait_for_diagnostics()) == 1
    essay.replace_range(create_position(0), create_position(0, 7), "")
    assert len(essay.wait_for_diagnostics()) == 1
    log = read_log(editor.process)
    assert "ValueError" in log and "KeyError" in log
    assert "grandmother" not in log + str(editor.messages)


def test_a_pending_request_can_be_cancelled(course: LspCourse):
    editor = LspClient.from_process(course.start_server())
    editor.send_request("initialize", {})
    # Until `initialized`, no settings are loaded, so the command stays pending.
    params = {"command": "plagls.reindex"}
    editor.send_message({"id": "reindex", "method": "workspace/executeCommand", "params": params})
    editor.send_notification("$/cancelRequest", {"id": "reindex"})
    response = editor.wait_for_message(lambda message: message.get("id") == "reindex")
    assert response["error"]["code"] == -32800
    assert editor.send_request("shutdown") is None
