"""The kind of a source, and which of several sources is named."""

import json
import zipfile
from pathlib import Path

import pytest
from engine.passages import (
    BEES,
    ESTUARIES,
    GLACIERS,
    MUDFLATS,
    ORIGINAL_AFTER,
    ORIGINAL_BEFORE,
    TIDES,
    generate_sentences,
)
from engine.submissions import add_submission

from plagls import Checker

PASSAGE = f"{TIDES} {ESTUARIES}"


def check_submission(course, text, *options, student="Ada", day=100):
    """Return the JSON result of `text`, submitted for the assignment "spring"."""
    path = add_submission(course, student, text, "spring", day, directory="download")
    return course.get_report(path, *options)["documents"][0]


def summarize_findings(result):
    return [
        (Path(f["source"]["path"]).stem, f["source"]["kind"], f["severity"])
        for f in result["findings"]
    ]


def surround_passage(passage, seed):
    before, after = generate_sentences(seed, 2)
    return f"{before}\n\n{passage}\n\n{after}"


@pytest.mark.parametrize(
    ("student", "assignment", "day", "kind", "severity", "phrase"),
    [
        ("Bo", "autumn", 0, "earlier", "warning", "another student's work"),
        ("Bo", "spring", 101, "classmate", "warning", "a classmate's work"),
        ("Bo", "summer", 200, "later", "information", "later work"),
        ("Ada", "autumn", 0, "own", "information", "own work"),
    ],
)
def test_kind_decides_severity_and_message(
    course, student, assignment, day, kind, severity, phrase
):
    add_submission(course, student, surround_passage(PASSAGE, 1), assignment, day)
    result = check_submission(course, f"{ORIGINAL_BEFORE}\n\n{PASSAGE}")
    assert summarize_findings(result) == [(student, kind, severity)]
    assert (result["similarity"] > 0) == (severity == "warning")
    [finding] = result["findings"]
    assert phrase in finding["message"]
    assert "missing" not in finding["message"]
    assert "cite its source" not in finding["detail"]


def test_public_source_has_kind(course):
    course.add_reference("coast.txt", TIDES)
    add_submission(course, "Bo", BEES)
    result = Checker.for_folders("references").check_text(f"{TIDES}\n\n{ORIGINAL_AFTER}\n\n{BEES}")
    assert [finding.source.kind for finding in result.findings] == ["reading", "earlier"]


def test_identical_file_is_reused_work_only_in_another_assignment(course):
    add_submission(course, "Ada", PASSAGE, "spring", 100)
    assert check_submission(course, PASSAGE)["findings"] == []
    add_submission(course, "Ada", PASSAGE, "autumn", 0)
    [finding] = check_submission(course, PASSAGE)["findings"]
    assert (finding["source"]["kind"], "other_sources" in finding) == ("own", False)
    assert "autumn" in finding["source"]["path"]


def test_reference_is_checked_with_its_recorded_author_and_time(course):
    original_path = add_submission(course, "Ada", PASSAGE, "autumn", 0)
    add_submission(course, "Bo", surround_passage(PASSAGE, 1), "spring", 100)
    result = Checker.for_folders("references").check_file(original_path)
    assert [finding.source.kind for finding in result.findings] == ["later"]
    assert result.warnings == []


def test_roster_links_an_alias_to_own_work(course):
    add_submission(course, "Ames", surround_passage(PASSAGE, 1))
    assert summarize_findings(check_submission(course, PASSAGE)) == [("Ames", "earlier", "warning")]
    course.write_file("roster.csv", "name,alias\nAda,Ames\n")
    result = check_submission(course, PASSAGE, "--roster", "roster.csv")
    assert summarize_findings(result) == [("Ames", "own", "information")]
    assert course.run_cli("check", "download", "--roster", "absent.csv").status == 2


@pytest.mark.parametrize("essay_count", [1, 20, 200])
def test_reading_outranks_the_essays_that_quote_it(course, essay_count):
    lead_in = "As the survey of the harbour puts it so memorably,"
    course.add_reference("zz-coast.txt", f"{BEES} {PASSAGE} {MUDFLATS}")
    for index in range(essay_count):
        essay = surround_passage(f'{lead_in[3:]} "{PASSAGE}" (Ames, 2019)', index)
        add_submission(course, f"Student{index}", essay)
    [finding] = course.assert_findings(f"{ORIGINAL_BEFORE}\n\n<copied>{PASSAGE}</copied>")
    assert finding["source"]["path"].endswith("zz-coast.txt")
    assert 1 <= len(finding["other_sources"]) <= 5
    result = check_submission(course, f'I like how harbour puts it so memorably, "{PASSAGE}" [1]')
    assert summarize_findings(result) == [("zz-coast", "reading", "hint")]


def test_copied_essay_is_the_source_around_its_quotation(course):
    course.add_reference("coast.txt", PASSAGE)
    essay = f'{BEES} "{PASSAGE}" (Ames, 2019). {GLACIERS}'
    add_submission(course, "Bo", essay)
    assert summarize_findings(check_submission(course, essay)) == [
        ("Bo", "earlier", "warning"),
        ("coast", "reading", "hint"),
        ("Bo", "earlier", "warning"),
    ]


def test_copied_paraphrase_of_a_reading_names_the_essay(course):
    course.add_reference("coast.txt", f"{PASSAGE} {MUDFLATS}")
    paraphrase = (
        "Two bulges of water are dragged by the moon round our planet, so each harbour meets both "
        "every day. The incoming flood is funnelled by narrow estuaries and climbs rivers in a "
        "breaking wave that surfers can ride inland for miles (Ames, 2019)."
    )
    assert summarize_findings(check_submission(course, paraphrase)) == [
        ("coast", "reading", "hint")
    ]
    add_submission(course, "Bo", surround_passage(paraphrase, 1))
    assert summarize_findings(check_submission(course, paraphrase)) == [
        ("Bo", "earlier", "warning")
    ]


@pytest.mark.parametrize("later_count", [1, 20])
def test_information_does_not_hide_a_warning(course, later_count):
    text = f"{TIDES}\n\n{ORIGINAL_BEFORE} {ORIGINAL_AFTER}\n\n{BEES}"
    course.add_reference("zz-coast.txt", TIDES)
    add_submission(course, "Zoe", BEES, "autumn", 0)
    add_submission(course, "Ada", text, "winter", 50)
    for index in range(later_count):
        add_submission(course, f"Student{index}", text, "summer", 200)
    assert summarize_findings(check_submission(course, text)) == [
        ("zz-coast", "reading", "warning"),
        ("Ada", "own", "information"),
        ("Zoe", "earlier", "warning"),
    ]


def test_copy_of_own_earlier_draft_counts_against_nobody(course):
    add_submission(course, "Ada", surround_passage(PASSAGE, 1), "autumn", 10)
    add_submission(course, "Bo", PASSAGE, "winter", 50)
    assert summarize_findings(check_submission(course, PASSAGE)) == [("Ada", "own", "information")]
    add_submission(course, "Zoe", surround_passage(PASSAGE, 2), "summer", 0)
    assert summarize_findings(check_submission(course, PASSAGE)) == [("Zoe", "earlier", "warning")]


def test_download_without_a_time_takes_that_of_its_imported_copy(course):
    for term, name, text in (
        ("autumn", "amesada_101_9001_essay.txt", PASSAGE),
        ("spring", "bellbo_202_9002_essay.txt", surround_passage(PASSAGE, 1)),
    ):
        with zipfile.ZipFile(course.root / f"{term}.zip", "w") as archive:
            archive.writestr(name, text)
        assert course.run_cli("import", f"{term}.zip").status == 0
    for term, kind in (("autumn", "later"), ("spring", "earlier")):
        [finding] = course.get_report(f"{term}.zip")["documents"][0]["findings"]
        assert finding["source"]["kind"] == kind


def test_compare_does_not_count_a_copy_of_own_earlier_draft(course):
    def get_kinds():
        result = course.run_cli("compare", "download", "--student", "Ada", "--format", "json")
        [document] = json.loads(result.stdout)["documents"]
        return {f["source"]["kind"] for f in document["findings"] if f["severity"] == "warning"}

    add_submission(course, "Ada", PASSAGE, "spring", 100, directory="download")
    add_submission(course, "Cy", BEES, "spring", 100, directory="download")
    add_submission(course, "Ada", surround_passage(PASSAGE, 1), "autumn", 10)
    add_submission(course, "Bo", PASSAGE, "winter", 50)
    assert get_kinds() == set()
    add_submission(course, "Zoe", surround_passage(PASSAGE, 2), "summer", 0)
    assert get_kinds() == {"earlier"}
