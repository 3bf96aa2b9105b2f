import textwrap
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plagls.core.errors import PlaglsError
from plagls.core.findings import Finding, FindingCode, Source
from plagls.core.spans import Span
from plagls.engine.ignore_file import (
    IGNORE_FILE_NAME,
    append_entries,
    load_suppressions,
    remove_entries,
)
from plagls.engine.inline_suppressions import create_suppression_fix
from plagls.engine.suppressions import IgnoreEntry, Suppressions
from plagls.parsing.registry import find_syntax, parse_document
from plagls.reports.messages import format_message

MOON = "The moon drags two bulges of water around the turning planet every single day"
BAYS = "Narrow bays funnel that water until it climbs far above its level in the open sea"


def create_finding(text, passage, *source_paths):
    start = text.index(passage)
    source, *others = (Source(str(path), Span(0, 9), "") for path in source_paths or ["/a.txt"])
    span = Span(start, start + len(passage))
    return Finding(FindingCode.COPIED, span, 1, source=source, other_sources=tuple(others))


def ignore_passage(root, text):
    entry = Suppressions(root).create_passage_entry(create_finding(text, text), text, "essay.md")
    return append_entries(root, [entry])


def filter_findings(suppressions, findings, text):
    return suppressions.partition_findings(findings, text, "essay.md")[0]


def filter_passages(suppressions, text, *passages):
    """Create a finding for each of `passages`, and return the text of those that remain."""
    findings = [create_finding(text, passage) for passage in passages]
    return [
        finding.span.get_text(text) for finding in filter_findings(suppressions, findings, text)
    ]


def test_passage_stays_ignored_when_moved_or_wrapped(tmp_path):
    assert filter_passages(load_suppressions(tmp_path), MOON, MOON) == [MOON]
    ignore_passage(tmp_path, MOON)
    wrapped = textwrap.fill(MOON, 30).replace("\n", "\r\n> ")
    assert filter_passages(
        load_suppressions(tmp_path), f"{BAYS}.\n\n> {wrapped}.", BAYS, wrapped
    ) == [BAYS]


def test_passage_extended_by_sentence_is_not_ignored(tmp_path):
    suppressions = Suppressions(tmp_path, [IgnoreEntry(MOON)])
    text = f"So {MOON}. {BAYS}"
    assert filter_passages(suppressions, text, f"So {MOON}.", MOON[9:], text) == [text]


def test_ignored_source_path_is_relative_to_workspace(tmp_path):
    (tmp_path / "old").mkdir()
    entry = Suppressions(tmp_path / "old").create_source_entry(
        str(tmp_path / "old/references/a.txt")
    )
    append_entries(tmp_path / "old", [entry])
    root = (tmp_path / "old").rename(tmp_path / "new")
    findings = [
        create_finding(MOON, MOON, root / "references" / name) for name in ("a.txt", "a.txt.bak")
    ]
    assert filter_findings(load_suppressions(root), findings, MOON) == findings[1:]


def test_finding_falls_back_to_source_that_is_not_ignored(tmp_path):
    finding = create_finding(MOON, MOON, tmp_path / "a.txt", tmp_path / "b.txt")
    suppressions = Suppressions(tmp_path, [IgnoreEntry(path="a.txt")])
    [remaining] = filter_findings(suppressions, [finding], MOON)
    assert (remaining.source, remaining.other_sources) == (finding.other_sources[0], ())
    assert "b.txt" in format_message(remaining)


def test_ignored_directory_keeps_redacted_and_sourceless_findings(tmp_path):
    ignored = create_finding(MOON, MOON, tmp_path / "drafts/a.txt")
    redacted_source = Source(None, Span(0, 0), None)
    expected = [replace(ignored, source=None), replace(ignored, source=redacted_source)]
    suppressions = Suppressions(tmp_path, [IgnoreEntry(path="drafts")])
    assert filter_findings(suppressions, [ignored, *expected], MOON) == expected


def test_version_1_file_is_parsed_and_only_appended_to(tmp_path):
    content = f'\ufeffversion = 1\r\n# Mine.\r\n[[passage]]\r\ntext = "{MOON}"\r\nwhy = "my own"'
    (tmp_path / IGNORE_FILE_NAME).write_bytes(content.encode())
    for passage in (BAYS, BAYS, MOON):
        entries = append_entries(tmp_path, [IgnoreEntry(passage)]).entries
        assert entries == (IgnoreEntry(MOON), IgnoreEntry(BAYS))
    appended = f'\r\n\r\n[[passage]]\r\ntext = "{BAYS}"\r\n'
    assert (tmp_path / IGNORE_FILE_NAME).read_bytes() == (content + appended).encode()


@pytest.mark.parametrize(
    ("data", "expected_message"),
    [
        (b'[[passage]]\ntext = "open', "Correct it"),
        (b"[[passage]]\ntext = 3", "text"),
        (b"[[pasage]]\ntext = 'a'", "pasage"),
        (b"version = 2\n[[new]]", "has version = 2.*Update plagls"),
        ("version = 1".encode("utf-16"), "UTF-8"),
    ],
)
def test_invalid_file_raises_error_and_is_not_modified(tmp_path, data, expected_message):
    (tmp_path / IGNORE_FILE_NAME).write_bytes(data)
    for operation in (load_suppressions, lambda root: ignore_passage(root, MOON)):
        with pytest.raises(PlaglsError, match=expected_message):
            operation(tmp_path)
    assert (tmp_path / IGNORE_FILE_NAME).read_bytes() == data


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_removing_an_entry_keeps_every_other_byte(tmp_path, newline):
    tables = [
        "\ufeffversion = 1\n",
        f'\n[[passage]]\ntext = """\n{MOON}"""\nwhy = "my own"\n',
        "\n# Last year's draft.\n[[source]]  # mine\npath = 'a.txt'\n",
        f'\n[[passage]]\ntext = "{BAYS}"',
    ]
    path = tmp_path / IGNORE_FILE_NAME
    path.write_text("".join(tables), encoding="utf-8", newline=newline)
    mode = path.stat().st_mode
    remove_entries(tmp_path, [IgnoreEntry(MOON)])
    del tables[1]
    assert path.read_bytes() == "".join(tables).replace("\n", newline).encode()
    assert path.stat().st_mode == mode


def test_an_entry_that_cannot_be_removed_raises_error(tmp_path):
    content = f'passage = [{{text = "{MOON}"}}]'
    (tmp_path / IGNORE_FILE_NAME).write_text(content)
    with pytest.raises(PlaglsError, match="cannot edit"):
        remove_entries(tmp_path, [IgnoreEntry(MOON)])
    assert (tmp_path / IGNORE_FILE_NAME).read_text() == content


def test_style_shift_stays_ignored_when_its_ends_move_and_hides_no_copying(tmp_path):
    def create_style_shift(text):
        return Finding(FindingCode.STYLE_SHIFT, Span(0, len(text)), 1)

    ignored = f"{MOON}. {BAYS}. {MOON[::-1]}."
    entry = Suppressions(tmp_path).create_passage_entry(
        create_style_shift(ignored), ignored, "essay.md"
    )
    suppressions = Suppressions(tmp_path, [entry])
    unrelated = BAYS[::-1]
    for text in (f"{ignored} {unrelated * 5}", f"{unrelated} {MOON}. Now, {BAYS}", BAYS):
        assert filter_findings(suppressions, [create_style_shift(text)], text) == []
    assert filter_findings(suppressions, [create_style_shift(unrelated)], unrelated)
    assert filter_passages(suppressions, ignored, BAYS) == [BAYS]


def test_unwritable_directory_raises_error(tmp_path):
    with pytest.raises(PlaglsError, match="write"):
        ignore_passage(tmp_path / "absent", MOON)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text(st.characters() | st.sampled_from('"\\\n\x7f\ud800')))
def test_any_passage_round_trips_through_file(tmp_path_factory, noise):
    root = tmp_path_factory.mktemp("workspace")
    text = f"{MOON} {noise}"
    ignore_passage(root, text)
    assert filter_passages(load_suppressions(root), text, text) == []
    assert remove_entries(root, load_suppressions(root).entries).entries == ()


@pytest.mark.parametrize("file_name", ["a.txt", "a.md", "a.tex", "a.html", "a.rst", "a.typ"])
@pytest.mark.parametrize(
    "template", ["{}", "Tides vary. {}. So.", "Tides vary.\r\n{}\r\nand so on."]
)
def test_fix_suppresses_passage_without_changing_prose(tmp_path, file_name, template):
    text = f"{template.format(MOON)}\n\n{BAYS}."
    span = create_finding(text, MOON).span
    fixed_text = create_suppression_fix(text, find_syntax(file_name).name, span).apply_edits(text)
    assert filter_passages(Suppressions(tmp_path), fixed_text, MOON, BAYS) == [BAYS]
    if file_name != "a.txt":
        before = parse_document(file_name, text.encode()).text.masked
        after = parse_document(file_name, fixed_text.encode()).text.masked
        assert "".join(after.split()).replace("\u2060", "") == "".join(before.split())


def test_off_directive_applies_to_end_and_mentions_have_no_effect(tmp_path):
    for mention in ("Write plagls: off to hide.", "Write `<!-- plagls: off -->` to hide."):
        text = f"{mention} {MOON}\nplagls: off\n{BAYS}"
        assert filter_passages(Suppressions(tmp_path), text, MOON, BAYS) == [MOON]


def test_only_text_between_directives_is_suppressed(tmp_path):
    text = f"{MOON} <!-- plagls: off --> {MOON} <!-- plagls: on --> {BAYS}"
    assert filter_passages(Suppressions(tmp_path), text, text) == [MOON, BAYS]
