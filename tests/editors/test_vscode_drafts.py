"""Word files, PDFs, notebooks and ignored findings, in one window with the dark theme."""

import json
import re
from zipfile import ZipFile

import pytest
from parsing.file_builders import build_docx, build_docx_run, build_pdf, draw_pdf_column
from playwright.sync_api import expect

from editors.sentences import COPIED_WEEK_1, COPIED_WEEK_2, UNMATCHED_SENTENCE

pytestmark = pytest.mark.editor

REFERENCE_LIST = """
# References

Bell, B. (2010). Keeping bees indoors. Hive Press.

Example Institute. (2019). What a street tree does.
"""


@pytest.fixture(scope="module")
def shared_window(vscode, copy_course):
    settings = {"workbench.colorTheme": "Dark Modern", "window.autoDetectColorScheme": False}
    with vscode.open_window(copy_course(), settings) as window:
        expect(window.page.locator(".monaco-workbench")).to_contain_class("vs-dark")
        yield window


@pytest.fixture
def window(shared_window):
    yield shared_window
    shared_window.close_editors_and_notifications()


def save_word_file(path, *paragraphs, extra_xml=""):
    """Replace the file by renaming, as Word does."""
    body = "".join(f"<w:p>{build_docx_run(text)}</w:p>" for text in paragraphs)
    temporary_path = path.with_name("~WRD0001.tmp")
    temporary_path.write_bytes(build_docx(body + extra_xml))
    temporary_path.replace(path)


def test_a_word_file_is_checked_on_each_save_and_has_an_annotated_copy(window):
    path = window.directory / "my essay [2].docx"
    save_word_file(path, UNMATCHED_SENTENCE, COPIED_WEEK_1)
    window.open_tab(path)  # the first draft of this window, so it must start the server
    expect(window.status_item).to_contain_text("% matched")
    window.status_item.click()
    expect(window.get_tree_item("Paragraph 2, copied")).to_contain_text("A meadow")

    filler = "Lorem ipsum dolor. " * 40
    hidden_text = f"<w:p><w:r><w:rPr><w:vanish/></w:rPr><w:t>{filler}</w:t></w:r></w:p>"
    save_word_file(path, COPIED_WEEK_2, UNMATCHED_SENTENCE, extra_xml=hidden_text)
    expect(window.get_tree_item("")).to_contain_text(
        ["week-2", "Paragraph 1, copied", "Hidden text", "Paragraph 2, hidden text"]
    )
    window.get_tree_item("Paragraph 1, copied").click()
    expect(window.get_decorations("week-2-street-trees.md").first).to_be_visible()

    window.get_tree_item("Open Annotated Copy").click()
    expect(window.get_notification("Saved my essay [2]-checked.docx")).to_be_visible()
    # A remote window reveals the copy, which takes the focus.
    expect(window.get_tree_item("-checked.docx")).to_have_attribute("aria-selected", "true")
    with ZipFile(window.directory / "my essay [2]-checked.docx") as annotated_copy:
        assert b"An avenue" in annotated_copy.read("word/comments.xml")


def test_a_pdf_replaces_the_previous_drafts_findings(window):
    window.open_file("previous.md", COPIED_WEEK_2)
    window.run_command("View: Show Explorer")
    window.status_item.click()
    expect(window.get_tree_item("Line 1, copied")).to_be_visible()
    path = window.directory / "paper.pdf"
    path.write_bytes(build_pdf(draw_pdf_column(40, 100, COPIED_WEEK_1.split(", "), size=6)))
    window.open_tab(path)
    expect(window.get_tree_item("Page 1, copied")).to_be_visible()
    expect(window.get_tree_item("Line 1")).to_have_count(0)
    path.write_bytes(b"%PDF-1.4")
    expect(window.status_item).to_contain_text("needs attention")
    expect(window.sidebar).to_contain_text("paper.pdf: damaged")


def test_markdown_cells_of_a_notebook_are_checked(window):
    cells = [
        {"cell_type": "code", "source": f"# {COPIED_WEEK_2}", "metadata": {}, "outputs": []},
        {"cell_type": "markdown", "source": COPIED_WEEK_1, "metadata": {}},
    ]
    path = window.directory / "analysis.ipynb"
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    path.write_text(json.dumps(notebook))
    window.open_tab(path)
    expect(window.status_item).to_contain_text("1 warning")
    window.status_item.click()
    window.get_tree_item("Cell 2, copied").click()
    expect(window.page.locator(".notebookOverlay .squiggly-warning").first).to_be_visible()


def test_an_ignored_passage_is_listed_and_restored(window):
    window.open_file("ignored.md", COPIED_WEEK_1)
    expect(window.status_item).to_contain_text("100% matched")
    window.status_item.click()
    window.click_tree_action("Line 1, copied", "Ignore This Passage")
    expect(window.status_item).to_contain_text("0% matched, 1 ignored")
    expect(window.get_tree_item("")).to_contain_text(["Ignored (1)", "Line 1, copied"])
    window.click_tree_action("Line 1, copied", "Stop Ignoring")
    expect(window.get_tree_item("Ignored")).to_have_count(0)
    expect(window.status_item).to_contain_text("100% matched")


@pytest.mark.parametrize(
    ("label", "quotation", "citation", "hover_text"),
    [
        ("misquoted", COPIED_WEEK_2.replace("handsome", "ugly"), "Example Institute, 2019", "ugly"),
        ("wrong citation", COPIED_WEEK_2, "Bell, 2010", "Bell"),
    ],
    ids=["misquoted", "wrong-citation"],
)
def test_an_attribution_fault_has_a_hover_and_a_fix(window, label, quotation, citation, hover_text):
    window.open_file(f"{label}.md", f'It warns: "{quotation[:-1]}" ({citation}).\n{REFERENCE_LIST}')
    expect(window.open_hover()).to_contain_text(hover_text)
    window.status_item.click()
    expect(window.get_tree_item(f"Line 1, {label}")).to_be_visible()
    window.apply_quick_fix(re.compile("Correct the quotation|Replace the citation"))
    expect(window.get_tree_item("Line 1, credited")).to_be_visible()
    assert re.search(r"handsome.*\(Example Institute, 2019", window.get_text())
