"""A writer's job, and an erasure, in a real browser."""

import zipfile

import pytest
from web.classroom import READING
from web.test_draft_upload import build_draft
from web.test_teacher_in_chromium import choose_file, inspect_page, page  # noqa: F401

pytestmark = pytest.mark.editor


def test_writer_checks_a_word_file_and_downloads_it(page):  # noqa: F811
    page.get_by_role("link", name="Erase").click()
    inspect_page(page, "erasure")
    page.get_by_role("link", name="Check a draft").click()
    choose_file(page, "Drop your draft", *build_draft(20, 5, 21))
    choose_file(page, "Drop your sources", "reading.txt", READING)
    inspect_page(page, "draft-form")
    page.get_by_role("button", name="Check", exact=True).click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download with comments").click()
    inspect_page(page, "draft-result")
    assert download.value.suggested_filename == "essay-checked.docx"
    with zipfile.ZipFile(download.value.path()) as document:
        assert "word/comments.xml" in document.namelist()
