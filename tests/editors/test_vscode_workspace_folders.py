"""Multi-root workspaces, and windows with no workspace folder."""

import pytest
from playwright.sync_api import expect

from editors.processes import is_process_running, wait_until
from editors.sentences import COPIED_WEEK_1, UNMATCHED_SENTENCE
from editors.workbench import write_json

pytestmark = pytest.mark.editor


def test_each_workspace_folder_has_its_own_references(vscode, copy_course, tmp_path):
    first_root = copy_course()
    second_root = tmp_path / "second"
    (second_root / "readings").mkdir(parents=True)
    (second_root / "readings/fountains.txt").write_text(UNMATCHED_SENTENCE)
    write_json(second_root / ".vscode/settings.json", {"plagls.references": ["readings"]})
    workspace_file = tmp_path / "multi-root.code-workspace"
    write_json(workspace_file, {"folders": [{"path": str(first_root)}, {"path": str(second_root)}]})

    with vscode.open_window(workspace_file) as window:
        for document_path, source in (
            (first_root / "a.md", "week-1"),
            (second_root / "b.md", "fountains.txt"),
        ):
            window.open_file(document_path, f"{COPIED_WEEK_1}\n\n{UNMATCHED_SENTENCE}\n")
            expect(window.open_hover()).to_contain_text(source)
        expect(window.problems_item).to_contain_text("2")

        reading = tmp_path / "heat.txt"
        reading.write_text(COPIED_WEEK_1)
        window.run_command("plagls: Add Reference")
        window.submit_file_dialog(reading, "Add Reference")
        expect(window.get_notification("1 added (heat.txt)")).to_be_visible()
        expect(window.status_item).to_contain_text("100% matched")
        assert (second_root / "readings/heat.txt").exists()

        window.get_editor().click()
        window.paste_text("Unsaved remark.")
        window.run_command("plagls: Export Report")
        window.page.get_by_role("button", name="Save and Export").click()
        window.submit_file_dialog(second_root / "b-report.html", "OK")
        expect(window.get_notification("Saved b-report.html")).to_contain_text("warning")
        html = (second_root / "b-report.html").read_text()
        assert "fountains.txt" in html and "Unsaved remark." in html


def test_references_beside_the_essay_are_offered_and_remembered(vscode, copy_course):
    course = copy_course()
    with vscode.open_window(course.parent) as window:
        window.open_file(course / "essay.md")
        expect(window.status_item).to_contain_text("no references")
        window.click_notification_button("Compare this draft", "Use These References")
        expect(window.squiggles.first).to_be_visible()
        window.run_command("plagls: Restart the Checker")
        window.open_file(course / "second.md", COPIED_WEEK_1)
        expect(window.status_item).to_contain_text("100% matched")


def test_empty_window_accepts_references_and_stops_its_server(vscode, copy_course):
    with vscode.open_window(None) as window:
        window.open_untitled(COPIED_WEEK_1)
        expect(window.status_item).to_contain_text("no references")
        window.choose_references(copy_course() / "references")
        expect(window.open_hover()).to_contain_text("week-1-urban-heat.md")
        window.close_editors_and_notifications()
    assert "references" not in (vscode.home_directory / "data/User/settings.json").read_text()
    pid = vscode.get_server_pid()
    wait_until(lambda: not is_process_running(pid), lambda: f"server process {pid} is running")
