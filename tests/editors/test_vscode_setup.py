"""The first activation, with no plagls installed."""

import pytest
from playwright.sync_api import expect

from editors.processes import find_free_port
from editors.workbench import Workbench, write_json

pytestmark = pytest.mark.editor

RESTRICTED_MODE_SETTINGS = {
    "security.workspace.trust.enabled": True,
    "security.workspace.trust.startupPrompt": "never",
}


def test_setup_installs_bundled_server_and_ignores_untrusted_settings(vscode, copy_course):
    course = copy_course()
    untrusted_executable = course / "untrusted"
    untrusted_executable.write_text('#!/bin/sh\ntouch "$0.ran"\n')
    untrusted_executable.chmod(0o700)
    write_json(
        course / ".vscode/settings.json",
        {
            "plagls.path": str(untrusted_executable),
            "plagls.course.address": f"127.0.0.1:{find_free_port()}",
        },
    )
    (course / "plagls.toml").write_text("meaning = true\n")
    environments_directory = (
        vscode.home_directory / "data/User/globalStorage/plagls.plagls/environments"
    )

    with vscode.open_window(course, RESTRICTED_MODE_SETTINGS, is_installed=False) as window:
        window.open_file("essay.md")
        expect(window.page.locator(".part.statusbar")).to_contain_text("Restricted Mode")
        window.click_notification_button("needs to set up", "Not Now")
        expect(window.status_item).to_contain_text("not set up")
        assert not environments_directory.exists()

        window.status_item.click()
        window.click_notification_button("needs to set up", "Set Up")
        expect(window.status_item).not_to_contain_text("not set up", timeout=150_000)
        expect(window.status_item).to_contain_text("% matched")
        expect(window.squiggles.first).to_be_visible()
        assert "Drafts stay on this computer" in window.status_item.get_attribute("aria-label")
        assert "meaning" not in window.status_item.get_attribute("aria-label")
        assert list(environments_directory.glob("*/bin/plagls"))
        assert not (course / "untrusted.ran").exists()

        window.run_command("Welcome: Open Walkthrough...")
        window.quick_input.get_by_text("Get Started with plagls").click()
        steps = window.page.locator(".getting-started-step")
        steps.get_by_role("button", name="Set Up", exact=True).click()
        expect(window.get_notification("already set up")).to_be_visible()
        expect(steps.get_by_role("checkbox", name="Set up the checker: Completed")).to_be_visible()
        steps.filter(has_text="Try the sample essay").locator(".step-title").click()
        with window.page.context.expect_page() as page_event:
            steps.get_by_role("button", name="Open the Sample Essay", exact=True).click()
        sample_window = Workbench(
            page_event.value, environments_directory.with_name("plagls-sample")
        )
        expect(
            sample_window.get_editor("essay.md").locator(".squiggly-warning").first
        ).to_be_visible()
