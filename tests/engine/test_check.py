"""`plagls check`, `plagls status` and the Python API, from end to end."""

import os
import sys

import pytest
from engine.passages import BEES, COAST, ORIGINAL_AFTER, ORIGINAL_BEFORE, TIDES, generate_sentences
from engine.processes import run_process

from plagls import Checker, PlaglsError

ESSAY = f"{ORIGINAL_BEFORE}\n\n{TIDES} {ORIGINAL_AFTER}\n"


@pytest.fixture
def essay(course):
    course.add_reference("coast.txt", COAST)
    return course.write_file("essay.txt", ESSAY)


def test_the_text_report_shows_both_passages_and_what_was_compared(course, essay):
    status, stdout, _ = course.run_cli("check", "essay.txt")
    assert status == 1
    assert "essay.txt:3: warning [copied]" in stdout
    assert stdout.count("The moon drags two bulges") == 2
    assert "references/coast.txt:1" in stdout
    assert "Compared with 1 file in references/; not the web." in stdout


def test_similarity_is_the_fraction_of_words_in_warnings(course, essay):
    [document] = course.get_report("essay.txt")["documents"]
    assert document["words"] == len(ESSAY.split())
    assert document["similarity"] == round(len(TIDES.split()) / len(ESSAY.split()), 4)


def test_a_cited_quotation_exits_0(course, essay):
    course.write_file(
        "essay.txt", f'{ORIGINAL_BEFORE} One guide says, "{TIDES[:-1]}" (Example, 2019, p. 4).'
    )
    status, stdout, _ = course.run_cli("check", "essay.txt")
    assert status == 0
    assert "hint" in stdout


def test_a_file_matches_its_copy_but_never_itself(course, essay):
    reference_path = course.add_reference("mine.txt", BEES)
    (course.root / "references/link.txt").symlink_to(course.write_file("other.txt", ORIGINAL_AFTER))
    assert (
        course.run_cli("check", reference_path).status
        == course.run_cli("check", "other.txt").status
        == 0
    )
    assert course.get_source_names(BEES) == ["mine.txt"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_offsets_and_lines_refer_to_the_decoded_file(course, encoding, newline):
    padding = f"Café déjà vu – naïve façade.{newline}" * 900
    course.add_reference("coast.txt", (padding + COAST).encode(encoding))
    text = ESSAY.replace("shop", "café").replace("\n", newline)
    [finding] = course.get_findings(text.encode(encoding))
    source = finding["source"]
    assert text[finding["start"] : finding["end"]] == TIDES
    assert ((padding + COAST)[source["start"] : source["end"]], source["line"]) == (TIDES, 901)


def test_a_missing_default_directory_is_a_notice(course):
    course.write_file("essay.txt", ESSAY)
    status, stdout, stderr = course.run_cli("check", "essay.txt")
    assert status == 0
    assert "no folder references/" in stderr
    assert "Compared with no files" in stdout


def test_an_empty_references_directory_is_a_notice_and_a_missing_one_an_error(course, essay):
    (course.root / "empty").mkdir()
    status, _, stderr = course.run_cli("check", "essay.txt", "--references", "empty")
    assert status == 0
    assert "empty/ holds no readable file" in stderr
    status, _, stderr = course.run_cli("check", "essay.txt", "--references", "absent")
    assert status == 2
    assert "no folder absent/" in stderr


@pytest.mark.parametrize(
    ("settings", "expected_text"),
    [("method = 'magic'", "method"), ("sensitivty = 'low'", "sensitivty"), ("style = ", "line 1")],
)
def test_an_invalid_settings_file_is_an_error_that_names_the_cause(
    course, essay, settings, expected_text
):
    course.write_file("plagls.toml", f"{settings}\n")
    status, _, stderr = course.run_cli("check", "essay.txt")
    assert status == 2
    assert "plagls.toml" in stderr
    assert expected_text in stderr


def test_settings_come_from_above_the_working_directory_never_from_a_submission(course, essay):
    course.write_file("plagls.toml", "references = 'references'")
    course.write_file("class/one/plagls.toml", "references = []")
    course.write_file("class/one/essay.txt", ESSAY)
    os.chdir("class")
    assert course.run_cli("check", "one/essay.txt").status == 1


def test_an_unreadable_reference_is_skipped_and_the_others_are_used(course, essay):
    course.add_reference("old.doc", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600))
    course.add_reference("~$lock.docx", b"x")
    report = course.get_report("essay.txt")
    assert [item["path"] for item in report["skipped"]] == ["references/old.doc"]
    assert len(report["documents"][0]["findings"]) == 1


def test_a_file_that_cannot_be_checked_exits_2(course, essay):
    course.write_file("broken.pdf", b"%PDF-1.4 and no more")
    assert course.run_cli("check", "broken.pdf").status == 2
    assert course.run_cli("check", "missing.txt").status == 2
    (course.root / "empty").mkdir()
    assert course.run_cli("check", "empty").status == 2


def test_control_characters_do_not_reach_the_terminal(course):
    course.add_reference("a\x1b[2J.txt", COAST.replace("moon", "moon\x1b"))
    course.write_file("essay.txt", ESSAY)
    status, stdout, stderr = course.run_cli("check", "essay.txt")
    assert status == 1
    assert "\x1b" not in stdout + stderr


def test_ignored_passages_are_reported_without_honour_ignores(course, essay):
    course.write_file("essay.md", f"<!-- plagls: off -->\n\n{TIDES}\n\n<!-- plagls: on -->\n")
    assert course.run_cli("check", "essay.md").status == 1
    [document] = course.get_report("essay.md", "--honour-ignores")["documents"]
    assert (document["findings"], document["similarity"]) == ([], 0)


def test_a_parallel_check_in_a_subprocess_equals_the_in_process_check(course, essay):
    for seed in range(100):
        copied = TIDES if seed % 2 else ""
        course.write_file(f"class/{seed:02}.txt", " ".join([*generate_sentences(seed, 3), copied]))
    command = [sys.executable, "-m", "plagls", "check", "class", "--format", "json"]
    subprocess_stdout = run_process(command).stdout
    assert subprocess_stdout.count('"copied"') == 50
    assert subprocess_stdout == course.run_cli("check", "class", "--format", "json").stdout


def test_status_shows_settings_contents_and_staleness(course, essay):
    course.write_file("plagls.toml", "sensitivity = 'high'")
    course.add_reference("photo.jpg", b"\xff\xd8\xff")
    course.run_cli("index")
    stdout = course.run_cli("status").stdout
    for expected_text in (
        'sensitivity = "high"',
        "1 file,",
        "up to date",
        "skipped references/photo",
        "MB",
    ):
        assert expected_text in stdout
    course.add_reference("bees.txt", BEES)
    assert "out of date" in course.run_cli("status").stdout


def test_the_python_api_checks_text_and_files(course, essay):
    checker = Checker.for_folders("references", sensitivity="low")
    [finding] = checker.check_text(ESSAY).findings
    assert (finding.span.get_text(ESSAY), finding.source.text) == (TIDES, TIDES)
    assert checker.check_file(essay).findings == [finding]
    with pytest.raises(PlaglsError, match="no folder"):
        Checker.for_folders("absent")


def test_a_default_run_opens_no_connection(course, essay):
    script = (
        "import os, sys\n"
        "sys.addaudithook(lambda event, _: event.startswith('socket.') and os._exit(9))\n"
        "from plagls.cli import main\n"
        "print([main(['index']), main(['status']), int(main(['check', 'essay.txt']))])"
    )
    result = run_process([sys.executable, "-c", script])
    assert result.returncode == 0
    assert "coast.txt" in result.stdout
    assert result.stdout.splitlines()[-1] == "[0, 0, 1]"
