"""Launches in a cross-site frame. PLAGLS_SCREENSHOTS names a directory for pictures."""

import json
import os
import shutil
from pathlib import Path

import httpx
import pytest
from browser.accessibility import assert_accessible
from courses.builders import generate_essay
from lti import flows
from lti.canvas import TEACHER
from lti.http_server import Reply
from web.harness import TIMEOUT_SECONDS, TOKEN

from plagls.web.lti import login

pytestmark = pytest.mark.editor

ALLOW_THIRD_PARTY_COOKIES = 0
BLOCK_THIRD_PARTY_COOKIES = 1
DENY_STORAGE_IN_FRAMES = """if (window !== top) {
  const deny = { get() { throw new DOMException("denied", "SecurityError"); } };
  Object.defineProperty(window, "sessionStorage", deny);
  Object.defineProperty(document, "cookie", deny);
}"""
IS_COOKIE_ACCEPTED = """() => {
  document.cookie = "probe=1; Secure; SameSite=None";
  return document.cookie.includes("probe");
}"""


@pytest.fixture
def page(request, tmp_path):
    """Its profile blocks third-party cookies, unless the parameter is another cookie mode."""
    from playwright.sync_api import sync_playwright

    mode = getattr(request, "param", BLOCK_THIRD_PARTY_COOKIES)
    preferences_path = tmp_path / "profile/Default/Preferences"
    preferences_path.parent.mkdir(parents=True)
    preferences_path.write_text(json.dumps({"profile": {"cookie_controls_mode": mode}}))
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            tmp_path / "profile", executable_path=shutil.which("chromium")
        )
        context.set_default_timeout(TIMEOUT_SECONDS * 1000)
        yield context.pages[0]
        context.close()


def open_frame(page, canvas, url):
    body = f'<iframe name="tool" width="1200" height="680" src="{url}"></iframe>'
    canvas.replace_replies("/course-page", Reply(200, body.encode(), {"Content-Type": "text/html"}))
    page.goto(f"{canvas.url}/course-page")
    return page.frame_locator("iframe")


def open_launch(page, canvas, claims):
    canvas.launches["hint"] = claims
    query = {"iss": canvas.issuer, "login_hint": "user", "lti_message_hint": "hint"}
    return open_frame(
        page, canvas, httpx.URL(canvas.registration["initiate_login_uri"], params=query)
    )


def save_screenshot(page, name):
    if directory := os.environ.get("PLAGLS_SCREENSHOTS"):
        page.screenshot(path=Path(directory) / f"lti-{name}.png", full_page=True)


def test_whole_job_with_third_party_cookies_blocked(site, page, unregistered_canvas):
    canvas = unregistered_canvas
    page.goto(f"{site.url}/login?token={TOKEN}")
    page.get_by_role("link", name="LMS connections").click()
    form = page.locator("form", has_text="Dynamic registration")
    form.get_by_label("Name").fill("Canvas")
    form.get_by_label("Addresses").fill(canvas.url)
    page.get_by_text("Enter the LMS’s values").click()
    assert_accessible(page)
    save_screenshot(page, "connections")
    form.get_by_role("button").click()
    link = page.locator("#registration-url").inner_text()
    owner_url = page.url

    frame = open_frame(page, canvas, httpx.URL(link, params=flows.get_registration_query(canvas)))
    page.evaluate("addEventListener('message', event => { document.title = event.data.subject; })")
    page.frame("tool").wait_for_load_state()
    frame.get_by_role("button", name="Finish").click()
    page.wait_for_function("document.title === 'org.imsglobal.lti.close'")
    page.goto(owner_url)
    save_screenshot(page, "approval")
    page.get_by_role("button", name="Approve").click()
    page.get_by_role("button", name="Suspend").wait_for()

    open_launch(page, canvas, canvas.create_deep_link_launch()).get_by_text("Attached").wait_for()
    ada = canvas.submit_attempt("Ada", generate_essay(1, 2))
    canvas.submit_attempt("Ben", generate_essay(3, 1))
    flows.run_delayed_jobs(site)
    frame = open_launch(page, canvas, canvas.create_report_launch("Tam", TEACHER, ada))
    frame.get_by_role("heading", name="Ada", level=1).wait_for()
    assert not page.frame("tool").evaluate(IS_COOKIE_ACCEPTED)
    save_screenshot(page, "report")

    kind = "LtiAssetProcessorSettingsRequest"
    frame = open_launch(
        page, canvas, canvas.create_launch("Tam", TEACHER, kind, activity={"id": "essay"})
    )
    frame.get_by_role("button", name="Release reports").click()
    frame.get_by_text("Each student can open").wait_for()
    save_screenshot(page, "settings")


@pytest.mark.parametrize("page", [ALLOW_THIRD_PARTY_COOKIES], indirect=True)
def test_frame_without_a_cookie_uses_session_storage_or_a_new_window(
    page, browser, canvas, monkeypatch
):
    """The server omits the cookie, to imitate a browser that has no partitioned cookies."""
    launch = canvas.create_launch("Tam", TEACHER)
    other_query, _ = flows.start_login(browser, canvas)
    with monkeypatch.context() as patch:
        patch.setattr(login, "_set_cookie", lambda *_: None)
        open_launch(page, canvas, launch).get_by_role("heading", name="Tides").wait_for()
    # A login that another browser began is not completed in this one.
    url = httpx.URL(f"{canvas.url}/authorize", params=other_query.set("lti_message_hint", "hint"))
    open_frame(page, canvas, url).get_by_text("did not start in this browser").wait_for()

    page.add_init_script(DENY_STORAGE_IN_FRAMES)
    frame = open_launch(page, canvas, launch)
    with page.context.expect_page() as opened:
        frame.get_by_role("link", name="Open in a new window").click()
    opened.value.get_by_role("heading", name="Tides").wait_for()
