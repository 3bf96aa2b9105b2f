"""A student's draft in a real browser. PLAGLS_SCREENSHOTS names a directory for pictures."""

import shutil
from base64 import b64encode

import pytest
from browser.accessibility import assert_accessible
from courses.builders import generate_paragraph
from web.classroom import Classroom
from web.harness import TIMEOUT_SECONDS
from web.test_draft_page import create_page_url
from web.test_draft_upload import build_draft
from web.test_teacher_in_chromium import DESKTOP, inspect_page

pytestmark = pytest.mark.editor

MARKUP = "<img src=x> [link](https://other.example)"
COPIED_TEXT = (
    f"The moon drags two bulges of water around the planet {MARKUP} and every coast passes "
    "through both of them each day, which is why most harbours see two high tides and why "
    "each one arrives about fifty minutes later than it did the day before."
)
DRAFT = f"My grandfather kept a tide table by the door, and I never asked why.\n\n{COPIED_TEXT}"
BLOCK_STORAGE = """Object.defineProperty(window, "localStorage", {
    get() { throw new DOMException("Access is denied", "SecurityError"); }})"""
RECORD_SOCKETS = """window.WebSocket = class extends WebSocket {
    constructor(url) { super(url); window.lastSocket = this; }}"""
DROP_FILE = """(element, encoded) => {
    const dataTransfer = new DataTransfer();
    const bytes = Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0));
    dataTransfer.items.add(new File([bytes], "essay.docx"));
    element.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """A script error or a CSP violation fails the test."""
    problems = []
    with browser.new_context(viewport=DESKTOP) as context:
        context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        page = context.new_page()
        page.on("console", lambda message: problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(str(error)))
        yield page
    assert [problem for problem in problems if "net::ERR_" not in problem] == []


def test_student_finds_and_fixes_a_copied_passage(site, page):
    from playwright.sync_api import expect

    classroom = Classroom(site.owner, site.run_jobs)
    classroom.upload_reading("Tides <b>.txt", f"{generate_paragraph(6)}\n\n{COPIED_TEXT}")
    classroom.post_form(f"{classroom.course_url}/readings/1", {"is_public": "true"})
    page.add_init_script(RECORD_SOCKETS)
    page.goto(create_page_url(site, classroom.course_id))
    editor, status = page.get_by_role("textbox", name="Your draft"), page.locator("#status")
    warnings = page.locator(".squiggle.warning")
    editor.click()
    page.keyboard.insert_text(DRAFT)
    expect(status).to_have_text("1 passage to look at")

    warnings.first.hover()
    tooltip = page.locator(".cm-tooltip")
    expect(tooltip).to_contain_text("Tides <b>.txt")
    expect(tooltip).to_contain_text(MARKUP)
    assert tooltip.locator("img, a, b").count() == 0
    assert_accessible(page, ["dark"])
    tooltip.get_by_role("button", name="Ignore this passage").click()
    expect(warnings).to_have_count(0)
    page.reload()
    expect(status).to_contain_text("Nothing to fix")
    page.get_by_role("button", name="Stop ignoring").click()

    page.locator("#findings summary").press("Enter")
    fix = page.locator("#findings button.primary")
    fix.wait_for()
    inspect_page(page, "draft-page-list")
    fix.click()
    expect(editor).to_contain_text('"The moon drags')
    expect(warnings).to_have_count(0)

    page.context.set_offline(True)
    page.evaluate("lastSocket.close()")
    expect(status).to_contain_text("Offline")
    editor.press("ControlOrMeta+End")
    page.keyboard.insert_text(f"\n\n{generate_paragraph(20)}\n\n{generate_paragraph(6)}")
    page.context.set_offline(False)
    expect(warnings.last).to_contain_text(generate_paragraph(6)[-40:-5])

    editor.evaluate(DROP_FILE, b64encode(build_draft(21, 6)[1]).decode())
    page.get_by_role("link", name="Download with comments").wait_for()
    page.go_back()
    expect(editor).to_contain_text(generate_paragraph(20)[:40])


def test_draft_survives_a_reload_with_storage_blocked(site, page):
    from playwright.sync_api import expect

    page.add_init_script(BLOCK_STORAGE)
    page.goto(create_page_url(site, site.add_assignment().course_id))
    editor = page.get_by_role("textbox", name="Your draft")
    expect(page.locator("#status")).to_contain_text("Nothing to compare with")
    editor.press_sequentially("Spring tides")
    page.reload()
    expect(editor).to_have_text("Spring tides")
    editor.press("A")
    expect(page.get_by_text("Download it before you leave")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_text("utf-8") == "ASpring tides"
    page.get_by_role("button", name="Clear", exact=True).click()
    page.get_by_role("button", name="Clear draft").click()
    page.reload()
    expect(editor).to_have_text("Type or paste your draft here.")
