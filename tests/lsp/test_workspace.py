from lsp.client import ClientDocument, LspClient, create_position
from lsp.courses import LspCourse
from lsp.texts import BEES, ESSAY, ORIGINAL

TIDES_AND_BEES = f"{ESSAY}\n{ORIGINAL}\n\n{BEES}"


def wait_for_sole_source(essay: ClientDocument, name):
    return essay.wait_for_diagnostics(1, lambda diagnostics: name in diagnostics[0]["message"])


def test_settings_apply_without_a_restart_and_null_overrides_nothing(course: LspCourse):
    course.write_file("other/bees.txt", BEES)
    editor = course.start_editor()
    essay = editor.open_document(course.get_uri(), TIDES_AND_BEES)
    wait_for_sole_source(essay, "tides")
    course.write_file("plagls.toml", 'references = ["other"]')
    wait_for_sole_source(essay, "bees")
    editor.change_configuration(
        {"references": ["references"], "path": "/the/extension's/own", "root": "/"}
    )
    wait_for_sole_source(essay, "tides")
    editor.change_configuration({"references": None, "method": None, "templates": [], "style": ""})
    wait_for_sole_source(essay, "bees")
    assert editor.get_received_params("window/showMessage") == []

    editor.change_configuration({"method": "guess", "references": "references"})
    assert "plagls.method" in essay.wait_for_status("error")["message"]
    wait_for_sole_source(essay, "tides")
    editor.change_configuration({"references": ["bad\0name"]})
    editor.wait_for_shown_message("not a usable path")
    editor.change_configuration([])
    wait_for_sole_source(essay, "bees")
    course.write_file("plagls.toml", "references = [")
    assert "plagls.toml" in editor.wait_for_shown_message("Correct it, and save")
    wait_for_sole_source(essay, "tides")
    (course.root / "plagls.toml").unlink()
    essay.wait_for_status("ready")


def test_each_folder_has_its_own_references(course: LspCourse):
    course.write_file("my bees/readings/bees.txt", BEES)
    course.write_file("handed in/plagls.toml", "references = []")
    inner_uri = course.get_uri("my bees")
    editor = LspClient.from_process(course.start_server())
    editor.settings[inner_uri] = {"references": ["readings"]}
    editor.initialize(course.root.as_uri(), inner_uri)
    wait_for_sole_source(
        editor.open_document(course.get_uri("handed in/essay.md"), TIDES_AND_BEES), "tides"
    )
    wait_for_sole_source(editor.open_document("untitled:Untitled-1", TIDES_AND_BEES), "tides")
    essay = editor.open_document(course.get_uri("my bees/essay.md"), TIDES_AND_BEES)
    wait_for_sole_source(essay, "bees")
    reading = editor.open_document(course.get_uri("my bees/readings/notes.md"), TIDES_AND_BEES)
    reading.wait_for_status("unchecked")

    folders = [{"uri": inner_uri.replace("bees", "b%65es"), "name": ""}]
    editor.send_notification("workspace/didChangeWorkspaceFolders", {"event": {"removed": folders}})
    wait_for_sole_source(essay, "tides")
    wait_for_sole_source(reading, "tides")
    editor.send_notification(
        "workspace/didChangeWorkspaceFolders", {"event": {"added": [{"uri": inner_uri}]}}
    )
    wait_for_sole_source(essay, "bees")
    assert reading.wait_for_diagnostics(0) == []


def test_without_a_folder_there_are_no_default_references_and_settings_can_be_pushed(
    course: LspCourse,
):
    editor = LspClient.from_process(course.start_server(HOME=course.root))
    editor.initialize(
        capabilities={"textDocument": {"codeAction": {"codeActionLiteralSupport": {}}}}
    )
    essay = editor.open_document(course.get_uri(), ESSAY)
    assert "Open a folder" in essay.wait_for_status("empty")["message"]
    assert essay.wait_for_diagnostics() == []
    settings = {"plagls": {"references": [str(course.root / "references")]}}
    editor.send_notification("workspace/didChangeConfiguration", {"settings": settings})
    wait_for_sole_source(essay, "tides")
    ignore_command = next(
        action["command"]
        for action in essay.request_code_actions(create_position(2, 5))
        if "command" in action
    )
    editor.execute_command(ignore_command["command"], *ignore_command["arguments"])
    essay.wait_for_diagnostics(0)
    assert not (course.root / "plagls-ignore.toml").exists()
