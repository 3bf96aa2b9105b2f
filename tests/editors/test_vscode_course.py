"""A client with no local server or references, against a course daemon with TLS and tokens."""

import os
import subprocess

import pytest
from playwright.sync_api import expect

from editors.processes import PLAGLS_EXECUTABLE, find_executable, find_free_port, run_server_process
from editors.sentences import COPIED_WEEK_1, COPIED_WEEK_2, COPIED_WEEK_3

pytestmark = pytest.mark.editor

STUDENT_TOKEN = "student-token-for-this-test"
TEACHER_TOKEN = "teacher-token-for-this-test"


@pytest.fixture
def course_daemon(copy_course):
    course = copy_course()
    port = find_free_port()
    (course / "plagls.toml").write_text('public = ["references/week-1-urban-heat.md"]')
    openssl_arguments = (
        "req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key.pem -out certificate.pem "
        "-subj /CN=course -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([find_executable("openssl"), *openssl_arguments.split()], cwd=course, check=True)
    command = [
        PLAGLS_EXECUTABLE,
        "serve",
        f"--port={port}",
        "--certificate=certificate.pem",
        "--key=key.pem",
    ]
    environment = os.environ | {
        "PLAGLS_COURSE_TOKEN": STUDENT_TOKEN,
        "PLAGLS_TEACHER_TOKEN": TEACHER_TOKEN,
        "PLAGLS_CACHE_DIR": str(course / "cache"),
    }
    return (
        f"tls://127.0.0.1:{port}",
        course / "certificate.pem",
        lambda: run_server_process(command, port, cwd=course, env=environment),
    )


def enter_token(window, reason, token):
    expect(window.quick_input).to_contain_text(reason)
    window.quick_input.locator("input[type=password]").fill(token)
    window.page.keyboard.press("Enter")


def test_course_session_handles_tls_tokens_and_reconnection(vscode, course_daemon, tmp_path):
    address, certificate, run_daemon = course_daemon
    with vscode.open_window(
        tmp_path, {"plagls.course.address": address}, is_installed=False
    ) as window:
        with run_daemon():
            window.open_file("essay.md", "")
            window.click_notification_button(address, "Send to Course")
            window.expect_tooltip("TLS verification of 127.0.0.1:.* failed")
            window.status_item.click()
            window.page.get_by_role("textbox", name="plagls.course.certificate").fill(
                str(certificate)
            )
            enter_token(window, "needs a token", "invalid-token")
            enter_token(window, "rejected the token", STUDENT_TOKEN)
            window.run_command("View: Close Editor")
            expect(window.status_item).to_contain_text("0% matched")
            expect(window.status_item).to_contain_text(address)

            window.paste_text(COPIED_WEEK_1)
            expect(window.open_hover()).to_contain_text("Why Cities Stay Warm")
            window.click_squiggle()
            window.run_command("plagls: Show Source Side by Side")
            expect(window.get_decorations("week-1-urban-heat.md").first).to_be_visible()
            assert "Warm nights do more harm" in window.get_text("week-1-urban-heat.md")
            window.close_editors_and_notifications()

            window.open_file("private.md", COPIED_WEEK_3)
            expect(window.open_hover()).to_contain_text("private source")
            window.status_item.click()
            expect(window.get_tree_item("")).to_contain_text(["A private source", "Line 1, copied"])
            assert "housing" not in window.page.content().lower()

            window.run_command("plagls: Re-index Reference Folder")
            expect(window.get_notification("Nothing was re-indexed")).to_contain_text("teacher")

        expect(window.status_item).to_contain_text("reconnecting")
        expect(window.squiggles).to_have_count(0)
        with run_daemon():
            expect(window.squiggles.first).to_be_visible()
            window.apply_quick_fix("Ignore this passage")
            expect(window.status_item).to_contain_text("1 ignored")
            window.close_editors_and_notifications()

            window.page.reload()
            window.wait_until_loaded()
            window.open_file("private.md")
            expect(window.status_item).to_contain_text("0% matched, 1 ignored")
            window.open_file("again.md", COPIED_WEEK_2)
            expect(window.squiggles.first).to_be_visible()  # consent and token persisted

            window.run_command("plagls: Enter Course Token")
            enter_token(window, "secret storage", TEACHER_TOKEN)
            expect(window.quick_input).to_be_hidden()
            window.open_file("teacher.md", COPIED_WEEK_2)
            expect(window.squiggles.first).to_be_visible()
            window.run_command("plagls: Re-index Reference Folder")
            expect(window.get_notification("Up to date")).to_be_visible()

    files = [path for path in (vscode.home_directory / "data").rglob("*") if path.is_file()]
    assert [path for path in files if STUDENT_TOKEN.encode() in path.read_bytes()] == []
