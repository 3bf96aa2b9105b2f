import sys

import pytest
import pytest_lsp
from lsp.client import PUBLISH_DIAGNOSTICS, LspClient, create_position
from lsp.courses import LspCourse
from lsp.texts import BEES, ESSAY, ORIGINAL
from lsprotocol import types


def test_a_client_without_capabilities_gets_only_the_base_features(course: LspCourse):
    course.write_file("references/copy.txt", ESSAY)
    course.write_file("references/old.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600))
    editor = LspClient.from_process(course.start_server("--stdio"))
    result = editor.send_request(
        "initialize", {"rootUri": course.root.as_uri(), "capabilities": {}}
    )
    assert "diagnosticProvider" not in result["capabilities"]
    editor.send_notification("initialized", {})
    essay = editor.open_document(course.get_uri(), ESSAY.removeprefix(ORIGINAL))
    assert "relatedInformation" not in essay.wait_for_diagnostics(1)[0]
    assert "[The moon drags" in essay.request_hover(create_position(2, 5))
    editor.wait_for_shown_message("Comparing with 2 files in references")
    editor.wait_for_shown_message("old.doc: ")

    suppress_command = essay.request_code_actions(create_position(2, 5))[-1]
    editor.execute_command(suppress_command["command"], *suppress_command["arguments"])
    [request] = editor.get_received_params("workspace/applyEdit")
    essay.apply_workspace_edit(request["edit"])
    assert list(request["edit"]) == ["changes"] and essay.wait_for_diagnostics() == []
    methods = {message.get("method") for message in editor.messages}
    assert methods == {None, PUBLISH_DIAGNOSTICS, "window/showMessage", "workspace/applyEdit"}


def test_a_pull_client_gets_refresh_requests_and_no_pushed_diagnostics(course: LspCourse):
    editor = course.start_editor(
        {
            "textDocument": {"diagnostic": {}, "publishDiagnostics": {}},
            "workspace": {"diagnostics": {"refreshSupport": True}},
        }
    )
    assert editor.capabilities["diagnosticProvider"]
    editor.wait_for_status("ready")
    essay = editor.open_document(course.get_uri(), BEES)
    assert essay.send_request("textDocument/diagnostic") == {"kind": "full", "items": []}
    essay.replace_range(create_position(0), create_position(0), f"{ESSAY}\n{ORIGINAL}\n\n")
    assert len(essay.send_request("textDocument/diagnostic")["items"]) == 1
    start_index = len(editor.messages)
    course.write_file("references/bees.txt", BEES)
    editor.wait_for_message(
        lambda message: message.get("method") == "workspace/diagnostic/refresh", start_index
    )
    assert len(essay.send_request("textDocument/diagnostic")["items"]) == 2
    essay.close()
    assert (
        essay.send_request("textDocument/diagnostic")["items"]
        == editor.get_received_params(PUBLISH_DIAGNOSTICS)
        == []
    )


@pytest.mark.filterwarnings("error::pytest_lsp.LspSpecificationWarning")
async def test_messages_are_valid_lsp_with_vs_code_capabilities(course: LspCourse):
    config = pytest_lsp.ClientServerConfig(
        [sys.executable, "-m", "plagls", "serve"],
        server_env={"PLAGLS_CACHE_DIR": str(course.cache_directory)},
    )
    client = await config.start()
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    await client.initialize_session(
        types.InitializeParams(capabilities, root_uri=course.root.as_uri())
    )
    await client.workspace_execute_command_async(types.ExecuteCommandParams("plagls.reindex"))
    identifier, position = types.TextDocumentIdentifier(course.get_uri()), types.Position(2, 5)
    item = types.TextDocumentItem(identifier.uri, "markdown", 1, ESSAY)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await client.wait_for_notification(PUBLISH_DIAGNOSTICS)
    [diagnostic] = client.diagnostics[identifier.uri]
    hover = await client.text_document_hover_async(types.HoverParams(identifier, position))
    location = await client.text_document_definition_async(
        types.DefinitionParams(identifier, position)
    )
    params = types.CodeActionParams(
        identifier, diagnostic.range, types.CodeActionContext([diagnostic])
    )
    actions = await client.text_document_code_action_async(params)
    await client.shutdown_session()
    await client.stop()
    assert hover.range == diagnostic.range == location.range
    assert actions[-1].edit.document_changes[0].text_document.version == 1
