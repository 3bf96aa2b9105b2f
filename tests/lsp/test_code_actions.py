import pytest
from lsp.client import ErrorResponse, LspClient, create_position
from lsp.courses import LspCourse
from lsp.texts import BEES, ESSAY, ORIGINAL, TIDES, generate_text

BIBLIOGRAPHY = "@book{ames, author={Ames, A.}, title={Tides}, year={2019}, file={tides.txt}}"


def find_action(actions, title):
    [action] = [action for action in actions if title in action["title"]]
    return action


def execute_action(editor: LspClient, action):
    command = action["command"]
    return editor.execute_command(command["command"], *command["arguments"])


def test_the_preferred_fix_leaves_no_warning(course: LspCourse):
    course.write_file("references/readings.bib", BIBLIOGRAPHY)
    editor = course.start_editor()
    editor.wait_for_status("ready")
    for name in ("essay.txt", "essay.md", "essay.tex"):
        for passage in (TIDES, f'"{TIDES}"', f"{TIDES[:-1]} (Ames, 2019)."):
            essay = editor.open_document(
                course.get_uri(name), f"📚 {ORIGINAL}\r\n\r\n📚 So: {passage}\r\n"
            )
            [warning] = essay.wait_for_diagnostics(
                1, lambda diagnostics: diagnostics[0]["severity"] == 2
            )
            fix = essay.request_code_actions(create_position(2, 20))[0]
            assert fix["isPreferred"] and fix["kind"] == "quickfix"
            assert fix["diagnostics"] == [warning]
            assert fix["edit"]["documentChanges"][0]["textDocument"]["version"] == 1
            essay.apply_workspace_edit(fix["edit"])
            assert [d["severity"] for d in essay.wait_for_diagnostics()] == [4], (name, passage)
            essay.close()
            editor.wait_for_notification(
                "textDocument/publishDiagnostics", essay.uri, lambda p: "version" not in p
            )


def test_a_fix_applies_to_text_that_is_not_checked_yet(shared_course: LspCourse, editor: LspClient):
    essay = editor.open_document(shared_course.get_uri(), ESSAY)
    essay.wait_for_diagnostics(1)
    essay.replace_range(create_position(0), create_position(0), generate_text(50_000))
    essay.apply_workspace_edit(
        find_action(essay.request_code_actions(create_position(2002, 5)), "Switch plagls off")[
            "edit"
        ]
    )
    assert essay.wait_for_diagnostics() == []
    essay.close()


def test_other_kinds_and_other_positions_have_no_actions(
    shared_course: LspCourse, editor: LspClient
):
    essay = editor.open_document(shared_course.get_uri(), ESSAY)
    essay.wait_for_diagnostics(1)
    assert (
        essay.request_code_actions(create_position(2, 5), only=["source.fixAll"])
        == essay.request_code_actions(create_position(0, 5))
        == []
    )


def test_suppressions_are_stored_in_the_workspace_and_reloaded_from_it(course: LspCourse):
    course.write_file("references/bees.txt", BEES)
    editor = course.start_editor()
    essay = editor.open_document(course.get_uri(), f"{ESSAY}\n{ORIGINAL}\n\n{BEES}")
    other = editor.open_document(course.get_uri(), BEES)
    essay.wait_for_diagnostics(2)
    other.wait_for_diagnostics(1)
    ignore_passage = find_action(
        essay.request_code_actions(create_position(2, 5)), "Ignore this passage"
    )
    execute_action(editor, ignore_passage)
    assert essay.wait_for_diagnostics(1)[0]["range"]["start"] == create_position(6)
    execute_action(
        editor,
        find_action(
            essay.request_code_actions(create_position(6, 5)), "Ignore matches with bees.txt"
        ),
    )
    assert essay.wait_for_diagnostics(0) == other.wait_for_diagnostics(0) == []
    with pytest.raises(ErrorResponse, match="has changed"):
        execute_action(editor, ignore_passage)

    ignore_file = course.root / "plagls-ignore.toml"
    assert TIDES in ignore_file.read_text() and "references/bees.txt" in ignore_file.read_text()
    ignore_file.write_text("[[passage")
    assert "plagls-ignore.toml" in editor.wait_for_shown_message("Correct it")
    essay.wait_for_diagnostics(2)
