"""Editing features, in one shared window on the sample course. Each test has its own document."""

import os
import re
import signal
import subprocess

import pytest
from playwright.sync_api import expect

from editors.processes import PLAGLS_EXECUTABLE
from editors.sentences import COPIED_WEEK_1, COPIED_WEEK_2, REWORDED_WEEK_3, UNMATCHED_SENTENCE
from editors.workbench import write_json

pytestmark = pytest.mark.editor


@pytest.fixture(scope="module")
def shared_window(vscode, copy_course):
    with vscode.open_window(copy_course()) as window:
        yield window


@pytest.fixture
def window(shared_window):
    yield shared_window
    shared_window.close_editors_and_notifications()


def test_typing_a_sentence_from_a_reference_shows_a_squiggle_and_its_source(window):
    window.open_file("typed.md", "")
    expect(window.status_item).to_contain_text("0% matched")
    window.type_text(COPIED_WEEK_1)
    hover = window.open_hover()
    expect(hover).to_contain_text("week-1-urban-heat.md")
    expect(hover.locator("strong", has_text="paved square")).to_be_visible()
    expect(window.status_item).to_contain_text("100% matched")

    window.click_squiggle()
    window.run_command("Go to Definition")
    expect(window.get_editor("week-1-urban-heat.md")).to_be_visible()
    expect(window.status_item).to_contain_text("not checked")


def test_reindexing_a_new_reference_adds_a_diagnostic(window):
    window.open_file("new.md", UNMATCHED_SENTENCE)
    expect(window.status_item).to_contain_text("0% matched")
    reference_path = window.directory / "references/week-4-water.txt"
    reference_path.write_text(f"Water in the street\n\n{UNMATCHED_SENTENCE}\n")
    window.run_command("plagls: Re-index Reference Folder")
    expect(window.get_notification("1 added (week-4-water.txt)")).to_be_visible()
    expect(window.open_hover()).to_contain_text(reference_path.name)

    reference_path.unlink()
    expect(window.squiggles).to_have_count(0)


@pytest.mark.parametrize(
    ("name", "text", "action_title", "expected_pattern"),
    [
        ("bare.md", COPIED_WEEK_2, "Quote and cite", r'["“]An avenue .* grow\.?["”] .*2019'),
        ("bare.tex", COPIED_WEEK_2, "Quote and cite", r"An avenue .*\\\w*cite\w*\{institute2019\}"),
        ("reworded.txt", REWORDED_WEEK_3, "citation", r"^The hardest .* them .*Trust, 2022\)"),
        (
            "cited.md",
            f"{COPIED_WEEK_2[:-1]} (Example Institute, 2019).",
            "quotation marks",
            r'["“]An avenue .* grow["”] \(Example Institute, 2019\)\.$',
        ),
        ("quoted.md", f'"{COPIED_WEEK_2}"', "Add the citation", r'^"An avenue .* grow.*2019'),
        (
            "off.md",
            COPIED_WEEK_2,
            "Switch plagls off",
            r"plagls: off -->.*An avenue .*plagls: on -->",
        ),
    ],
    ids=["quote and cite", "in LaTeX", "citation", "quotation marks", "quoted", "switch off"],
)
def test_a_quick_fix_clears_the_warning(window, name, text, action_title, expected_pattern):
    window.open_file(name, text)
    window.apply_quick_fix(action_title)
    expect(window.squiggles).to_have_count(0)
    expect(window.status_item).to_contain_text("plagls: 0% matched")
    assert re.search(expected_pattern, window.get_text())


@pytest.mark.parametrize("ignore_scope", ["this passage", "matches with"])
def test_suppression_is_persisted_and_reverted_by_deleting_its_file(window, ignore_scope):
    window.open_file(f"ignore {ignore_scope}.md", COPIED_WEEK_1)
    initial_paths = set(window.directory.iterdir())
    window.apply_quick_fix(f"Ignore {ignore_scope}")
    expect(window.squiggles).to_have_count(0)
    [suppression_file] = set(window.directory.iterdir()) - initial_paths
    suppression_file.unlink()
    expect(window.squiggles.first).to_be_visible()


def test_findings_are_listed_by_source_and_open_side_by_side(window):
    (window.directory / "references/damaged.pdf").write_bytes(b"%PDF-1.4")
    window.open_file("essay.md")
    expect(window.status_item).to_contain_text("% matched")
    window.status_item.click()
    expect(window.sidebar).to_contain_text("Compared with 3 files in references/; not the web")
    expect(window.get_tree_item("")).to_contain_text(
        ["week-1", "Line 6, copied", "week-2", "Line 13, reworded", "week-3", "Line 17, credited"]
    )

    expect(window.get_tree_item("damaged.pdf")).to_be_visible()
    (window.directory / "references/damaged.pdf").unlink()

    window.get_tree_item("reworded").click()
    for name in ("essay.md", "week-2-street-trees.md"):
        expect(window.get_decorations(name).first).to_be_visible()
    window.get_editor("week-2-street-trees.md").click()
    expect(window.status_item).to_contain_text("not checked")
    window.get_tree_item("copied").click()
    expect(window.get_decorations("week-1-urban-heat.md").first).to_be_visible()

    window.get_editor("essay.md").click()  # the focus can still be in the view
    expect(window.get_editor("essay.md")).to_contain_class("focused")
    expect(window.get_decorations("essay.md").first).to_be_visible()
    window.type_text("So ")
    expect(window.get_decorations("essay.md")).to_have_count(0)


def test_choosing_a_directory_applies_without_a_restart_and_overrides_plagls_toml(vscode, window):
    for name, text in (("selected", UNMATCHED_SENTENCE), ("configured", COPIED_WEEK_2)):
        (window.directory / name).mkdir()
        (window.directory / name / f"{name}.txt").write_text(text)
    window.open_file("chosen.md", UNMATCHED_SENTENCE)
    expect(window.status_item).to_contain_text("plagls: 0% matched")
    server_pid = vscode.get_server_pid()

    (window.directory / "plagls.toml").write_text('references = ["configured"]')
    window.expect_tooltip("1 file in configured/")
    window.choose_references(window.directory / "selected")
    expect(window.open_hover()).to_contain_text("selected.txt")

    write_json(window.directory / ".vscode/settings.json", {})
    expect(window.squiggles).to_have_count(0)
    (window.directory / "plagls.toml").write_text('sensitivity = "extreme"')
    expect(window.status_item).to_contain_text("needs attention")
    window.expect_tooltip("plagls.toml.*sensitivity")
    (window.directory / "plagls.toml").unlink()
    window.expect_tooltip("3 files in references/")
    assert vscode.get_server_pid() == server_pid


def test_untitled_document_is_checked_and_cleared_on_close(window):
    window.open_untitled(COPIED_WEEK_1)
    expect(window.problems_item).to_contain_text("1")
    window.run_command("View: Revert and Close Editor")
    expect(window.problems_item).not_to_contain_text("1")


def test_diagnostics_follow_a_rename_and_are_cleared_on_delete(window):
    window.open_file("before.md", COPIED_WEEK_1)
    expect(window.problems_item).to_contain_text("1")
    window.run_command("File: Reveal Active File in Explorer View")
    expect(window.get_tree_item("before.md")).to_contain_class("focused")
    window.page.keyboard.press("F2")
    window.sidebar.get_by_role("textbox").fill("after.md")
    window.page.keyboard.press("Enter")
    expect(window.get_editor("after.md").locator(".squiggly-warning").first).to_be_visible()
    expect(window.problems_item).to_contain_text("1")

    window.get_tree_item("after.md").click()
    window.page.keyboard.press("Shift+Delete")
    window.page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    expect(window.problems_item).to_have_attribute("aria-label", "No Problems")


def test_original_side_of_a_git_diff_is_not_checked(window):
    git = [
        "git",
        "-C",
        window.directory,
        "-c",
        "user.name=Student",
        "-c",
        "user.email=s@example.com",
    ]
    (window.directory / "tracked.md").write_text(f"{COPIED_WEEK_1}\n")
    for command in (["init", "-q"], ["add", "tracked.md"], ["commit", "-qm", "Draft"]):
        subprocess.run([*git, *command], check=True)
    window.open_file("tracked.md", f"{COPIED_WEEK_1}\n\nThat is what I wanted to say.\n")
    expect(window.get_editor().locator(".dirty-diff-glyph").first).to_be_attached()
    window.run_command("Git: Open Changes")
    expect(window.page.locator(".editor.modified .squiggly-warning").first).to_be_visible()
    expect(window.page.locator(".editor.original .squiggly-warning")).to_have_count(0)
    expect(window.problems_item).to_contain_text("1")


def test_a_crashed_server_is_restarted_without_a_notification(vscode, window):
    window.open_file("crash.md", "")
    expect(window.status_item).to_contain_text("0% matched")
    os.kill(vscode.get_server_pid(), signal.SIGKILL)
    window.paste_text(COPIED_WEEK_2)
    expect(window.open_hover()).to_contain_text("week-2-street-trees.md")
    expect(window.problems_item).to_contain_text("1")
    expect(window.get_notification("")).to_have_count(0)


def test_invalid_executable_path_is_reported_and_clears_diagnostics(vscode, window):
    window.open_file("path.md", COPIED_WEEK_1)
    expect(window.squiggles.first).to_be_visible()
    vscode.set_executable_path(window.directory / "absent")
    window.expect_tooltip("plagls.path names .*absent, which does not run")
    expect(window.squiggles).to_have_count(0)
    vscode.set_executable_path(PLAGLS_EXECUTABLE)
    expect(window.squiggles.first).to_be_visible()
