"""The teacher's whole job in a real browser. PLAGLS_SCREENSHOTS names a directory for pictures."""

import os
import shutil
from pathlib import Path

import pytest
from browser.accessibility import assert_accessible
from courses.builders import generate_essay, generate_paragraph
from web.classroom import ESSAYS, READING, create_class_zip
from web.harness import TIMEOUT_SECONDS
from web.server_process import run_server

pytestmark = pytest.mark.editor

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 390, "height": 800}


@pytest.fixture
def page(tmp_path):
    """A page that is signed in. A script error, CSP violation or outside request fails the test."""
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    problems = []
    with run_server(tmp_path) as (_, login_url), sync_playwright() as playwright:
        origin = login_url.partition("/login")[0]

        def record_outside_request(request):
            if not request.url.startswith(origin):
                problems.append(request.url)

        def record_console_message(message):
            if "status of 4" not in message.text:  # the test provokes an error response
                problems.append(message.text)

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport=DESKTOP)
        page.set_default_timeout(TIMEOUT_SECONDS * 1000)
        page.on("console", record_console_message)
        page.on("pageerror", problems.append)
        page.on("request", record_outside_request)
        page.goto(login_url)
        yield page
    assert problems == []


def inspect_page(page, name):
    page.wait_for_load_state()
    for viewport, color_scheme in [(PHONE, "dark"), (DESKTOP, "light")]:
        page.set_viewport_size(viewport)
        assert_accessible(page, [color_scheme])
        if directory := os.environ.get("PLAGLS_SCREENSHOTS"):
            page.screenshot(path=Path(directory, f"{name}-{viewport['width']}.png"))


def choose_file(page, label, name, content):
    buffer = content if isinstance(content, bytes) else content.encode()
    page.wait_for_load_state()
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "", "buffer": buffer})


def download_text(page, link_name):
    with page.expect_download() as download:
        page.get_by_role("link", name=link_name).click()
    return download.value.path().read_text("utf-8-sig")


def test_review_from_upload_to_case_file(page):
    from playwright.sync_api import expect

    main = page.get_by_role("main")
    inspect_page(page, "home")
    page.get_by_label("Course name").fill("Coastal Geography")
    page.get_by_label("Term", exact=True).fill("Autumn")
    page.get_by_label("Last day of term").fill("2099-12-17")
    page.get_by_role("button", name="Create course").click()
    choose_file(page, "Drop readings here", "reading.txt", READING)
    expect(main).to_contain_text("Make public")
    inspect_page(page, "course")
    page.get_by_label("Assignment name").fill("Essay 1")
    page.get_by_role("button", name="Create assignment").click()

    choose_file(page, "Drop the prompt here", "prompt.txt", generate_paragraph(30))
    expect(main).to_contain_text("Remove the prompt")
    choose_file(page, "Drop the submissions here", "class.zip", b"PK cut short")
    expect(page.get_by_role("alert")).to_contain_text("not a whole zip")
    inspect_page(page, "files")
    class_zip = create_class_zip(ESSAYS | {"Eve Ford": generate_essay(30, 9)})
    choose_file(page, "Drop the submissions here", "class.zip", class_zip)
    expect(page.get_by_role("region", name="Progress")).to_be_visible()
    expect(main).to_contain_text("2 students share text, in 1 pair")  # it reloads by itself
    inspect_page(page, "overview")
    assert "Ben Cole,,complete,132,0.5," in download_text(page, "Export CSV")

    page.locator("a[href*='/pairs/']").first.click()
    expect(main).to_contain_text("50% shared")
    inspect_page(page, "pair")
    page.get_by_label("Reason for dismissing").fill("They worked together, as allowed")
    page.get_by_role("button", name="Dismiss").click()
    expect(main).not_to_contain_text("50% shared")
    page.get_by_role("link", name="Case file").click()
    expect(main).to_contain_text("They worked together, as allowed")
    inspect_page(page, "case")
    assert generate_paragraph(3) in download_text(page, "Download")
    page.go_back()
    page.get_by_role("button", name="Undo").first.click()
    expect(main).to_contain_text("50% shared")

    page.get_by_role("link", name="Ada Byrne").first.click()
    expect(main).to_contain_text("reading.txt")
    inspect_page(page, "student")
    page.get_by_role("link", name="Student’s own report").click()
    assert "Ben Cole" not in download_text(page, "Download report")
    page.get_by_role("link", name="Essay 1").click()
    page.get_by_role("link", name="Decisions").click()
    expect(main).to_contain_text("Undone")
    inspect_page(page, "decisions")
    page.get_by_role("link", name="Audit log").click()
    expect(main).to_contain_text("Undo decision")
    inspect_page(page, "audit")
    page.get_by_role("button", name="Sign out").click()
    expect(main).to_contain_text("You are not signed in")
    inspect_page(page, "sign-in")
