"""The whole job in Chromium: configure, set an assignment, hand in twice, and open the report."""

import shutil

import pytest
from courses.builders import generate_essay
from moodle.workflow import SECRET
from playwright.sync_api import expect, sync_playwright

TIMEOUT_MILLISECONDS = 120_000


@pytest.fixture
def log_in(workflow):
    if not shutil.which("chromium"):
        pytest.skip("needs chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def open_as_user(username, url):
            for previous_context in browser.contexts:
                previous_context.close()
            context = browser.new_context(
                base_url=workflow.moodle.url, viewport={"width": 1900, "height": 900}
            )
            context.set_default_timeout(TIMEOUT_MILLISECONDS)
            cookies = workflow.get_client(username).cookies.items()
            context.add_cookies(
                [
                    {"name": key, "value": value, "url": workflow.moodle.url}
                    for key, value in cookies
                ]
            )
            page = context.new_page()
            page.goto(url)
            return page

        yield open_as_user


def submit_form(page, button="#id_submitbutton"):
    with page.expect_navigation():
        page.click(button)
    expect(page.locator(".debuggingmessage")).to_have_count(0)


def test_teacher_opens_the_report_of_two_students(workflow, log_in, tmp_path):
    workflow.moodle.evaluate_php("""
        foreach (['enabled', 'serverurl', 'secret', 'wwwroot'] as $name) {
            unset_config($name, 'plagiarism_plagls');
        }""")
    workflow.create_assignment(plagls_enabled=0)

    page = log_in("admin", "/plagiarism/plagls/settings.php")
    page.check("#id_enabled")
    page.fill("#id_serverurl", "http://plagls.example")
    page.fill("#id_secret", "short")
    submit_form(page)
    expect(page.locator("#id_error_serverurl")).to_contain_text("Enter an https URL")
    expect(page.locator("#id_error_secret")).to_contain_text("has 5 characters")
    page.fill("#id_serverurl", workflow.site.url + "/")
    page.fill("#id_secret", SECRET)
    submit_form(page)
    expect(page.get_by_text("Connected to plagls")).to_be_visible()
    assert SECRET not in page.content()
    page.screenshot(path=tmp_path / "settings.png")

    page = log_in("tess", f"/course/modedit.php?update={workflow.cmid}")
    page.get_by_role("button", name="Similarity check (plagls)").click()
    page.check("#id_plagls_enabled")
    submit_form(page)

    form_url = f"/mod/assign/view.php?id={workflow.cmid}&action=editsubmission"
    page = log_in("ann", form_url)
    expect(page.locator(".plagiarism-plagls-disclosure")).to_contain_text("will be stored")
    (tmp_path / "essay.txt").write_text(generate_essay(1, 2))
    page.locator(".fp-btn-add a").click()
    page.get_by_role("tab", name="Upload a file").click()
    page.set_input_files("input[name=repo_upload_file]", tmp_path / "essay.txt")
    page.get_by_role("button", name="Upload this file").click()
    page.locator(".filemanager .fp-filename", has_text="essay.txt").wait_for()
    submit_form(page)
    page = log_in("bob", form_url)
    page.fill("#id_onlinetext_editor", generate_essay(2, 3, 4, 5))
    submit_form(page)
    workflow.sync_scores()

    page = log_in("tess", f"/mod/assign/view.php?id={workflow.cmid}&action=grading")
    scores = page.locator(".plagiarism-plagls-score a")
    expect(scores).to_have_text(["Similarity: 50%", "Similarity: 25%"])
    page.screenshot(path=tmp_path / "grading.png")
    with page.context.expect_page() as popup:
        scores.last.click()
    report = popup.value
    report.wait_for_url(f"{workflow.site.url}/s/**")
    report.screenshot(path=tmp_path / "report.png")
    expect(report.locator("h1")).to_contain_text("Bob Example")
    expect(report.locator("main")).to_contain_text("Ann Example")
