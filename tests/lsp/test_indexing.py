import re
import shutil

import pytest
from lsp.client import ErrorResponse, LspClient
from lsp.courses import LspCourse
from lsp.texts import BEES, ESSAY, ORIGINAL

# Blocks each update until the file "go" exists, to simulate a large directory.
SLOW_UPDATE = """
import os, time
from plagls.services.indexing import IndexManager
update = IndexManager.update
def update_slowly(self, progress, **options):
    progress(1, 2)
    while not os.path.exists("go"):
        time.sleep(0.02)
    return update(self, progress, **options)
IndexManager.update = update_slowly
"""
NO_WATCHER = """
from plagls.corpus.watcher import DirectoryWatcher
def fail_to_start(self):
    raise OSError(24, "inotify instance limit reached")
DirectoryWatcher.start = fail_to_start
"""


@pytest.fixture
def built_index(editor: LspClient):
    """The shared editor has stored the index of `shared_course`."""


def test_open_documents_follow_reference_changes_without_a_popup(course: LspCourse):
    editor = course.start_editor()
    essay = editor.open_document(course.get_uri(), BEES)
    assert essay.wait_for_status("ready")["compared"].startswith("1 file in references")
    start_index = len(editor.messages)
    added_path = course.write_file("references/new/bees.txt", BEES)
    essay.wait_for_diagnostics(1)
    status = editor.wait_for_notification(
        "plagls/status", essay.uri, lambda status: status["warnings"]
    )
    assert (status["similarity"], status["compared"][:7]) == (1, "2 files")
    renamed_path = added_path.rename(added_path.with_name("hive.txt"))
    essay.wait_for_diagnostics(1, lambda diagnostics: "hive.txt" in diagnostics[0]["message"])
    renamed_path.write_text(ORIGINAL)
    essay.wait_for_diagnostics(0)

    backup_directory = (course.root / "references").rename(course.root / "backup")
    assert "no folder references" in essay.wait_for_status("empty")["message"]
    (backup_directory / "bees.txt").write_text(BEES)
    shutil.copytree(backup_directory, course.root / "references")
    essay.wait_for_diagnostics(1)
    assert (
        editor.get_received_params("window/showMessage")
        == editor.get_received_params("$/progress", start_index)
        == []
    )


def test_reindexing_reports_the_changes_and_needs_no_watcher(course: LspCourse):
    editor = course.start_editor(prelude=NO_WATCHER)
    essay = editor.open_document(course.get_uri(), BEES)
    essay.wait_for_status("ready")
    course.write_file("references/bees.txt", BEES)
    assert editor.execute_command("plagls.reindex")["summary"].startswith("1 added (bees.txt)")
    editor.wait_for_shown_message("1 added (bees.txt)")
    essay.wait_for_diagnostics(1)
    assert re.fullmatch(
        r"Up to date\. Comparing with 2 files in references.; not the web\. "
        r"Latest change \(.*\): 1 added \(bees\.txt\)",
        editor.execute_command("plagls.reindex")["summary"],
    )
    course.write_file("references/scan.pdf", b"%PDF-1.4")
    for _ in range(2):
        assert "Skipped 1 file: scan.pdf (" in editor.execute_command("plagls.reindex")["summary"]
    course.write_file("references/[here](link).txt", ORIGINAL)
    editor.execute_command("plagls.reindex")
    editor.wait_for_shown_message("[here] (link).txt")

    editor.change_configuration({"references": ["references", "absent"]})
    assert "no folder absent" in essay.wait_for_status("error")["message"]
    with pytest.raises(ErrorResponse, match="no folder absent"):
        editor.execute_command("plagls.reindex")
    essay.wait_for_diagnostics(1)


def test_the_stored_index_serves_while_a_slow_update_reports_progress(
    shared_course: LspCourse, built_index
):
    editor = shared_course.start_editor(prelude=SLOW_UPDATE)
    essay = editor.open_document(shared_course.get_uri(), ESSAY)
    essay.wait_for_diagnostics(1)
    essay.wait_for_status("indexing")
    editor.wait_for_message(lambda message: message.get("method") == "$/progress")
    shared_course.write_file("go", "")
    essay.wait_for_status("ready")
    editor.wait_for_message(
        lambda m: m.get("method") == "$/progress" and m["params"]["value"]["kind"] == "end"
    )
    [created], [begin, *_] = (
        editor.get_received_params("window/workDoneProgress/create"),
        editor.get_received_params("$/progress"),
    )
    assert (begin["token"], begin["value"]["percentage"]) == (created["token"], 50)
