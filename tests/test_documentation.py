"""The manual's links resolve, and it documents every command-line option."""

import re
from contextlib import suppress
from pathlib import Path

import pytest

from plagls.cli import COMMANDS, main

REPOSITORY_ROOT = Path(__file__).parents[1]
PAGES = sorted([*REPOSITORY_ROOT.glob("*.md"), *REPOSITORY_ROOT.glob("docs/*.md")])


def read_without_code_blocks(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text(encoding="utf-8"))


def list_anchors(page):
    """Return the anchor that GitHub gives each heading of `page`."""
    headings = re.findall(r"(?m)^#+ (.+)$", read_without_code_blocks(page))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def list_relative_links(page):
    """Return the path and the anchor of each link in `page` that has no scheme."""
    prose = re.sub(r"`[^`\n]*`", "", read_without_code_blocks(page))
    targets = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose)
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken_links = [
        (path.name, anchor)
        for path, anchor in list_relative_links(page)
        if not path.exists() or (anchor and anchor not in list_anchors(path))
    ]
    assert broken_links == []


def test_readme_links_to_every_page():
    linked_paths = {path for path, _ in list_relative_links(REPOSITORY_ROOT / "README.md")}
    assert set(REPOSITORY_ROOT.glob("docs/*.md")) - linked_paths == set()


def test_pages_named_in_source_files_exist():
    missing_pages = [
        (path.name, page_path)
        for directory in ("plagls", "benchmarks", "training")
        for path in (REPOSITORY_ROOT / directory).rglob("*.py")
        for page_path in re.findall(r"docs/[\w-]+\.md", path.read_text(encoding="utf-8"))
        if not (REPOSITORY_ROOT / page_path).exists()
    ]
    assert missing_pages == []


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_documented(command, capsys):
    manual = "".join(page.read_text(encoding="utf-8") for page in REPOSITORY_ROOT.glob("docs/*.md"))
    with suppress(SystemExit):
        main([command, "--help"])
    option_pattern = re.compile(r"--[a-z][a-z-]+")
    options = set(option_pattern.findall(capsys.readouterr().out))
    assert "--help" in options
    assert options - {"--help", *option_pattern.findall(manual)} == set()
