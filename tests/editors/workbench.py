"""Page objects that drive VS Code through the keyboard, the mouse and the DOM."""

import json
import re
import shlex
from contextlib import contextmanager, suppress
from urllib.parse import quote, urlencode

from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect

from editors.processes import PLAGLS_EXECUTABLE

MAX_RELOAD_COUNT = 3
WORKSPACE_LOAD_TIMEOUT_MS = 10_000
DEFAULT_SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "editor.wordWrap": "on",
    "editor.occurrencesHighlight": "off",
    "files.autoSave": "off",
    "remote.autoForwardPorts": False,
    "security.workspace.trust.enabled": False,
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.editor.useModal": "off",
}


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value), encoding="utf-8")


class VsCodeInstance:
    def __init__(self, home_directory, url, context):
        self.home_directory = home_directory
        self.url = url
        self.context = context
        self.launcher_path = home_directory / "launcher"
        self.launcher_path.write_text(
            f'#!/bin/sh\necho $$ > "$0.$1"\nexec {shlex.quote(str(PLAGLS_EXECUTABLE))} "$@"\n'
        )
        self.launcher_path.chmod(0o700)

    def get_server_pid(self):
        return int(self.launcher_path.with_suffix(".serve").read_text())

    def set_executable_path(self, path):
        write_json(self.home_directory / "data/Machine/settings.json", {"plagls.path": str(path)})

    @contextmanager
    def open_window(self, workspace_path, settings=None, is_installed=True):
        """Open `workspace_path` (a directory, a .code-workspace file or None) with user `settings`.

        If `is_installed`, plagls.path is set to the checkout's executable.
        """
        self.close_windows()
        write_json(
            self.home_directory / "data/User/settings.json", DEFAULT_SETTINGS | (settings or {})
        )
        self.set_executable_path(self.launcher_path if is_installed else "")
        if workspace_path is None:
            query = {"ew": "true"}  # empty window
        else:
            query = {"folder" if workspace_path.is_dir() else "workspace": workspace_path}
        page = self.context.new_page()
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{self.url}/?{urlencode(query, quote_via=quote)}")
        window = Workbench(page, workspace_path)
        window.wait_until_loaded()
        if "workspace" in query:
            window.wait_for_workspace_folders()
        yield window
        self.close_windows()  # skipped on failure, so that a screenshot can be taken

    def close_windows(self):
        for page in self.context.pages:
            page.goto("about:blank")  # unloading deactivates the extensions
            page.close()


class Workbench:
    def __init__(self, page, directory):
        self.page = page
        self.directory = directory
        self.active_file_name = None
        self.status_item = page.locator('[id="plagls.plagls.status"]')
        self.problems_item = page.locator('[id="status.problems"]')
        self.sidebar = page.locator(".part.sidebar")
        self.quick_input = page.locator(".quick-input-widget")

    def wait_until_loaded(self):
        # The activity bar icon appears once the workbench has scanned its extensions.
        expect(self.page.locator('.activitybar [aria-label^="plagls"]').first).to_be_visible()

    def wait_for_workspace_folders(self):
        """Reload the window until it lists the folders of its .code-workspace file.

        The workbench starts with the cached folders, of which there are none at first, and reads
        a remote workspace file concurrently. It sometimes misses the result, which it does cache.
        """
        root_row = self.sidebar.locator(".explorer-folders-view .monaco-list-row").first
        for _ in range(MAX_RELOAD_COUNT):
            with suppress(PlaywrightTimeoutError):
                root_row.wait_for(timeout=WORKSPACE_LOAD_TIMEOUT_MS)
                return
            self.page.reload()
            self.wait_until_loaded()
        expect(root_row).to_be_visible()

    def get_editor(self, name=None):
        return self.page.locator(
            f'.editor-instance .monaco-editor[data-uri$="{quote(name or self.active_file_name)}"]'
        )

    @property
    def squiggles(self):
        """One element per rendered line of each warning."""
        return self.get_editor().locator(".squiggly-warning")

    def select_quick_pick(self, query, item_text):
        """Select an item in Go to File, or in the Command Palette."""
        self.page.keyboard.press("F1")
        self.quick_input.locator("input[type=text]").fill(query)
        self.quick_input.locator(".monaco-list-row", has_text=item_text).first.click()

    def run_command(self, command):
        self.select_quick_pick(f">{command}", command)

    def open_file(self, name, text=None):
        path = self.directory / name
        if text is not None:
            path.write_text(text, encoding="utf-8")
        self.active_file_name = path.name
        self.select_quick_pick(str(path), path.name)
        expect(self.get_editor()).to_contain_class("focused")

    def open_tab(self, path):
        """Open a file that has no text editor."""
        self.select_quick_pick(str(path), path.name)
        expect(self.page.locator(".tab.active")).to_contain_text(path.name)

    def click_tree_action(self, pattern, action_label):
        item = self.get_tree_item(pattern).first
        item.hover()
        item.get_by_role("button", name=action_label).click()

    def open_untitled(self, text):
        self.run_command("File: New Untitled Text File")
        self.active_file_name = "Untitled-1"
        expect(self.get_editor()).to_contain_class("focused")
        self.paste_text(text)

    def close_editors_and_notifications(self):
        """Unsaved changes are discarded."""
        self.page.mouse.move(0, 0)
        self.page.keyboard.press("Escape")
        tabs = self.page.locator(".tabs-container .tab")
        while tab_count := tabs.count():
            self.run_command("View: Revert and Close Editor")
            expect(tabs).to_have_count(tab_count - 1)
        self.run_command("Notifications: Clear All Notifications")

    def choose_references(self, directory):
        self.run_command("plagls: Choose Reference Folder")
        self.submit_file_dialog(f"{directory}/", "Use as References")

    def submit_file_dialog(self, path, button_label):
        expect(self.quick_input.locator(".monaco-list-row", has_text="..").first).to_be_visible()
        self.quick_input.locator("input[type=text]").fill(str(path))
        button = self.quick_input.get_by_role("button", name=button_label)
        # The dialog can drop a click that comes while it lists the directory.
        for _ in range(10):
            with suppress(PlaywrightTimeoutError):
                button.click(timeout=2000)
                button.wait_for(state="hidden", timeout=2000)
            if button.is_hidden():
                break
        expect(button).to_be_hidden()

    def expect_tooltip(self, pattern):
        expect(self.status_item).to_have_attribute("aria-label", re.compile(pattern))

    def get_decorations(self, name):
        return self.get_editor(name).locator('.view-overlays [class*="TextEditorDecorationType"]')

    def type_text(self, text):
        self.page.keyboard.type(text)

    def paste_text(self, text):
        self.page.keyboard.insert_text(text)

    def get_text(self, name=None):
        lines = self.get_editor(name).locator(".view-line")
        script = "lines => lines.map(line => [line.offsetTop, line.textContent])"
        return " ".join(" ".join(text for _, text in sorted(lines.evaluate_all(script))).split())

    def move_mouse_to(self, element):
        expect(element).to_be_visible()
        # Each check re-renders the squiggles, so the element may be detached when measured.
        while (box := element.bounding_box()) is None:
            pass
        self.page.mouse.move(box["x"] + min(box["width"] / 2, 60), box["y"] + 8, steps=4)

    def open_hover(self, element=None):
        self.move_mouse_to(element or self.squiggles.first)
        return self.get_editor().locator(".monaco-hover:visible")

    def click_squiggle(self):
        self.move_mouse_to(self.squiggles.first)
        self.page.mouse.down()
        self.page.mouse.up()

    def apply_quick_fix(self, title):
        self.click_squiggle()
        self.page.keyboard.press("Control+.")
        menu_items = self.page.locator(".action-widget .monaco-list-row.action")
        expected_text = menu_items.filter(has_text=title).first.inner_text()
        for _ in range(menu_items.all_inner_texts().index(expected_text)):
            self.page.keyboard.press("ArrowDown")
        self.page.keyboard.press("Enter")

    def get_notification(self, text):
        return self.page.locator(".notification-toast", has_text=text)

    def click_notification_button(self, message, button_label):
        """A toast hides itself after 15 seconds, so fall back to the notification center."""
        try:
            toast = self.get_notification(message)
            toast.get_by_role("button", name=button_label, exact=True).click(timeout=20_000)
        except PlaywrightTimeoutError:
            self.run_command("Notifications: Show Notifications")
            center = self.page.locator(".notifications-center")
            item = center.locator(".notification-list-item", has_text=message)
            item.get_by_role("button", name=button_label, exact=True).click()
            self.page.keyboard.press("Escape")

    def get_tree_item(self, pattern):
        """Return the side bar's tree items that match the regular expression `pattern`."""
        return self.sidebar.get_by_role("treeitem").filter(has_text=re.compile(pattern))
