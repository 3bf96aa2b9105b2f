import json
import os
import random
import subprocess
import sys
from dataclasses import replace

import pytest
from lsp.client import CAPABILITIES, PUBLISH_DIAGNOSTICS, LspClient, create_position
from lsp.courses import LspCourse
from lsp.texts import BEES, ESSAY, GLACIERS, ORIGINAL, TIDES, generate_text

from plagls.core.findings import Attribution, Finding, FindingCode, Source
from plagls.core.spans import Span
from plagls.lsp.diagnostics import DiagnosticConverter
from plagls.lsp.line_index import LineIndex

MIXED_WIDTH_TEXT = f"📚 é漢\f\u2028\x85 {ORIGINAL}\r\n\r\n📚\f\u2028 {ORIGINAL} "


def test_a_copied_passage_gets_a_diagnostic_as_it_is_typed(
    shared_course: LspCourse, editor: LspClient
):
    essay = editor.open_document(shared_course.get_uri(), f"{ORIGINAL}\n\n")
    assert essay.wait_for_diagnostics() == []
    essay.replace_range(create_position(2), create_position(2), TIDES)
    [diagnostic] = essay.wait_for_diagnostics()
    assert (diagnostic["code"], diagnostic["severity"], diagnostic["source"]) == (
        "copied",
        2,
        "plagls",
    )
    assert diagnostic["range"] == {
        "start": create_position(2),
        "end": create_position(2, len(TIDES)),
    }
    assert "tides.txt" in diagnostic["message"]
    essay.replace_range(create_position(2), create_position(3), "")
    assert essay.wait_for_diagnostics() == []


def test_a_cited_quotation_is_only_a_hint(shared_course: LspCourse, editor: LspClient):
    essay = editor.open_document(shared_course.get_uri(), f'As Ames (2019) puts it, "{TIDES}"')
    assert [diagnostic["severity"] for diagnostic in essay.wait_for_diagnostics()] == [4]


def test_the_syntax_comes_from_the_extension_or_else_the_language_id(
    shared_course: LspCourse, editor: LspClient
):
    fenced = f"```\n{TIDES}\n```\n"
    assert (
        editor.open_document(shared_course.get_uri(), fenced, "plaintext").wait_for_diagnostics()
        == []
    )
    assert (
        editor.open_document("untitled:Untitled-1", fenced, "markdown").wait_for_diagnostics() == []
    )
    assert (
        len(editor.open_document("untitled:Untitled-2", fenced, "plaintext").wait_for_diagnostics())
        == 1
    )


@pytest.mark.parametrize(("encoding", "unit_bytes"), [("utf-8", 1), ("utf-16", 2), ("utf-32", 4)])
def test_ranges_are_correct_in_each_position_encoding(
    shared_course: LspCourse, editor: LspClient, encoding, unit_bytes
):
    def count_units(text):
        codec = encoding if encoding == "utf-8" else f"{encoding}-le"
        return len(text.encode(codec)) // unit_bytes

    if encoding != "utf-16":
        offered = {"positionEncodings": ["utf-7", encoding, "utf-16"]}
        editor = shared_course.start_editor({**CAPABILITIES, "general": offered})
    assert editor.capabilities["positionEncoding"] == encoding
    essay = editor.open_document(shared_course.get_uri(f"{encoding}.txt"), MIXED_WIDTH_TEXT + TIDES)
    start = count_units(MIXED_WIDTH_TEXT.rpartition("\n")[2])
    [diagnostic] = essay.wait_for_diagnostics()
    assert diagnostic["range"] == {
        "start": create_position(2, start),
        "end": create_position(2, start + len(TIDES)),
    }
    essay.replace_range(
        create_position(2, count_units("📚")), create_position(2, count_units("📚\f\u2028")), "\r😀"
    )
    start += count_units("😀") - count_units("📚\f\u2028")
    assert essay.wait_for_diagnostics()[0]["range"]["start"] == create_position(3, start)


def test_a_lone_surrogate_does_not_shift_positions(shared_course: LspCourse, editor: LspClient):
    essay = editor.open_document(shared_course.get_uri(), f"\ud83d {ORIGINAL} {TIDES}")
    assert essay.wait_for_diagnostics()[0]["range"]["start"] == create_position(
        0, len(ORIGINAL) + 3
    )


def test_other_sources_are_related_information(course: LspCourse):
    copy_path = course.write_file(
        "references/week 2/copy.txt", f"{BEES}\r\n\r\n{ORIGINAL[:8]}. {TIDES}"
    )
    essay = course.start_editor().open_document(course.get_uri(), TIDES)
    [diagnostic] = essay.wait_for_diagnostics(1)
    [related] = diagnostic["relatedInformation"]
    assert related["location"]["uri"] == copy_path.as_uri()
    assert related["location"]["range"]["start"] == create_position(2, 10)
    assert "Also in week 2" in essay.request_hover(create_position(0, 5))


def test_rapid_edits_are_coalesced_and_versions_never_decrease(
    shared_course: LspCourse, editor: LspClient
):
    essay = editor.open_document(shared_course.get_uri(), ESSAY + "\n" + generate_text(30_000))
    for _ in range(500):
        essay.replace_range(create_position(0), create_position(0), "\n")
    assert essay.wait_for_diagnostics()[0]["range"]["start"] == create_position(502)
    published = [
        params
        for params in editor.get_received_params(PUBLISH_DIAGNOSTICS)
        if params["uri"] == essay.uri
    ]
    versions = [params["version"] for params in published]
    assert versions == sorted(versions) and len(set(versions)) < 250
    for params in published:
        assert params["diagnostics"][0]["range"]["start"] == create_position(1 + params["version"])
    essay.close()


def test_random_edits_give_the_same_findings_as_a_batch_check(course: LspCourse):
    course.write_file("references/more.txt", f"{BEES}\n\n{GLACIERS}")
    editor = course.start_editor()
    text = ESSAY
    rng = random.Random(1)
    editor.wait_for_status("ready")
    essay = editor.open_document(course.get_uri("essay.md"), text)

    def get_position(offset):
        return create_position(
            text.count("\n", 0, offset), offset - text.rfind("\n", 0, offset) - 1
        )

    for _ in range(80):
        start = rng.randint(0, len(text))
        end = min(len(text), start + rng.choice((0, 0, 3, 60)))
        new_text = rng.choice(
            (f" {TIDES} ", f"\n\n{BEES}", GLACIERS, ORIGINAL, '"', "\n\n", " (Ames, 2019)")
        )
        essay.replace_range(get_position(start), get_position(end), new_text)
        text = text[:start] + new_text + text[end:]
        if rng.random() < 0.5:
            essay.wait_for_diagnostics()
    course.write_file("essay.md", text)
    process = subprocess.run(
        [sys.executable, "-m", "plagls", "check", "essay.md", "--format", "json"],
        cwd=course.root,
        env={**os.environ, "PLAGLS_CACHE_DIR": str(course.cache_directory)},
        capture_output=True,
    )
    findings = json.loads(process.stdout)["documents"][0]["findings"]
    expected = [(f["code"], get_position(f["start"]), get_position(f["end"])) for f in findings]
    assert len(expected) > 5
    actual = essay.wait_for_diagnostics(len(expected))
    assert [(d["code"], d["range"]["start"], d["range"]["end"]) for d in actual] == expected


def test_style_diagnostics_follow_after_the_debounce(shared_course: LspCourse):
    editor = shared_course.start_editor(plagls={"style": "outliers"})
    outlier_paragraph = "It is, as it was, so: we do; he, she or I may go, but why? " * 12
    normal_paragraph = " ".join([TIDES, BEES, GLACIERS, ORIGINAL][1:]) + "\n\n"
    essay = editor.open_document(
        shared_course.get_uri(),
        normal_paragraph * 15 + outlier_paragraph + "\n\n" + normal_paragraph * 15,
    )
    style_shift = essay.wait_for_diagnostics(predicate=bool)[0]
    assert (style_shift["code"], style_shift["severity"]) == ("style-shift", 3)
    assert editor.get_received_params(PUBLISH_DIAGNOSTICS)[0]["diagnostics"] == []
    assert "Style shift" in essay.request_hover(style_shift["range"]["start"])


def test_a_message_is_reused_if_only_the_position_changes():
    converter = DiagnosticConverter()
    line_index = LineIndex.from_text(ESSAY, "utf-16")
    source = Source("/references/tides.txt", Span(0, len(TIDES)), TIDES)
    finding = Finding(FindingCode.COPIED, Span(0, 20), 1.0, source=source)
    [original] = converter.convert_findings([finding], line_index)
    [shifted] = converter.convert_findings([finding.shift_by(5)], line_index)
    assert shifted.message is original.message
    assert shifted.range.start.character == 5
    cited_finding = replace(finding, attribution=Attribution.CITED)
    [cited] = converter.convert_findings([cited_finding], line_index)
    assert "cited, but the quotation marks are missing" in cited.message
