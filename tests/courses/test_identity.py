"""Students, attempts and the order of terms, in downloads and imports."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from courses.builders import format_moodle_path, generate_essay, write_files, write_zip

from plagls.lms.submissions import collect_submissions

FIRST, SECOND, THIRD, FOURTH = (generate_essay(seed, seed + 10) for seed in range(4))
FAST_OPTIONS = ("--no-meaning", "--style", "off")


@pytest.fixture
def compare(run_cli):
    return lambda *arguments: json.loads(
        run_cli("compare", *arguments, *FAST_OPTIONS, "--format", "json").stdout
    )


def get_source_kinds(report):
    """Return the kinds of each student's sources, for the students who have any."""
    kinds = {
        student["name"]: {
            finding["source"]["kind"]
            for document in student["documents"]
            for finding in document["findings"]
        }
        for student in report["students"]
    }
    return {name: student_kinds for name, student_kinds in kinds.items() if student_kinds}


def list_students(report):
    return sorted(student["name"] for student in report["students"])


def write_moodle_zip(path, essays, first_number=1):
    """`essays` has a (name, text) for each participant."""
    numbered = enumerate(essays, first_number)
    return write_zip(path, {format_moodle_path(name, n): text for n, (name, text) in numbered})


@pytest.fixture
def terms(tmp_path):
    """The downloads of two terms. Student C copies Student A."""
    return (
        write_moodle_zip(tmp_path / "autumn.zip", [("Student A", FIRST), ("Student B", SECOND)]),
        write_moodle_zip(tmp_path / "spring.zip", [("Student C", FIRST), ("Student D", THIRD)], 11),
    )


def test_later_import_is_later_work(run_cli, compare, terms):
    autumn, spring = terms
    for download in (autumn, spring, autumn):
        run_cli("import", download)
    assert get_source_kinds(compare(autumn)) == {"Student A": {"later"}}
    assert get_source_kinds(compare("references/autumn")) == {"Student A": {"later"}}
    assert get_source_kinds(compare(spring)) == {"Student C": {"earlier"}}
    assert run_cli("check", autumn, *FAST_OPTIONS).status == 0


def test_old_term_that_is_imported_last_excuses_no_copy(run_cli, compare, terms):
    autumn, spring = terms
    run_cli("import", spring)
    run_cli("import", autumn)
    assert get_source_kinds(compare(spring)) == {"Student C": {"earlier"}}


def test_old_files_that_are_imported_last_excuse_no_copy(run_cli, compare, tmp_path):
    new = write_files(tmp_path / "new", {"Student C.txt": FIRST, "Student D.txt": THIRD})
    old = write_files(tmp_path / "old", {"Student A.txt": FIRST, "Student B.txt": SECOND})
    for path in old.iterdir():
        os.utime(path, (1e9, 1e9))
    run_cli("import", new)
    run_cli("import", old)
    assert get_source_kinds(compare(new)) == {"Student C": {"earlier"}}


def test_download_has_the_assignment_id_of_its_import(run_cli, terms, references_directory):
    run_cli("import", terms[0])
    expected = {file.assignment_id for file in collect_submissions(terms[0])[0]}
    assert {file.assignment_id for file in collect_submissions(references_directory)[0]} == expected
    assert expected != {file.assignment_id for file in collect_submissions(terms[1])[0]}


def test_download_after_blind_marking_is_recognized(run_cli, compare, tmp_path):
    blind = [("Participant", FIRST), ("Participant", SECOND), ("Participant", THIRD)]
    run_cli("import", write_moodle_zip(tmp_path / "blind.zip", blind))
    revealed = [("Student A", FIRST), ("Student B", SECOND), ("Student C", THIRD + FOURTH)]
    kinds = get_source_kinds(compare(write_moodle_zip(tmp_path / "revealed.zip", revealed)))
    assert set().union(*kinds.values()) <= {"own"}


@pytest.mark.parametrize(
    ("name", "expected_kind"),
    [("Student A", "own"), ("Group 1", "earlier"), ("Red Team", "earlier"), ("s07", "earlier")],
)
@pytest.mark.parametrize("export_name", ["old.zip", "new.zip"])
def test_only_a_personal_name_links_downloads(
    run_cli, compare, tmp_path, name, expected_kind, export_name
):
    old = write_moodle_zip(tmp_path / export_name, [(name, FIRST), ("Other A", SECOND)])
    run_cli("import", old)
    new = write_moodle_zip(tmp_path / "new.zip", [(name, FIRST + FOURTH), ("Other B", THIRD)])
    run_cli("import", new)
    assert get_source_kinds(compare(new)) == {name: {expected_kind}}


def test_identical_file_of_last_years_group_is_reported(run_cli, compare, tmp_path):
    old = write_moodle_zip(tmp_path / "old.zip", [("Group 1", FIRST), ("Group 2", SECOND)])
    run_cli("import", old)
    new = write_moodle_zip(tmp_path / "new.zip", [("Group 1", FIRST), ("Group 2", THIRD)])
    assert get_source_kinds(compare(new)) == {"Group 1": {"earlier"}}


def test_account_survives_a_change_of_surname(run_cli, compare, tmp_path):
    drafts = {"olda_11_71_draft.txt": FIRST, "otherb_12_72_draft.txt": SECOND}
    run_cli("import", write_zip(tmp_path / "drafts.zip", drafts))
    finals = {"newa_11_81_final.txt": FIRST + FOURTH, "otherb_12_82_final.txt": THIRD}
    assert get_source_kinds(compare(write_zip(tmp_path / "f.zip", finals))) == {"newa": {"own"}}


def test_brackets_in_a_directory_name_are_no_id(compare, tmp_path):
    files = {"Student A [x]/essay.txt": FIRST, "Student B [x]/essay.txt": FIRST}
    [pair] = compare(write_files(tmp_path / "class", files))["pairs"]
    assert sorted(pair["students"]) == ["Student A [x]", "Student B [x]"]


@pytest.mark.parametrize("separator", ["/", " - "])
@pytest.mark.parametrize("is_imported", [False, True])
def test_brightspace_scores_the_latest_attempt(run_cli, compare, tmp_path, separator, is_imported):
    files = {
        f"101-900 - Student A - Sep 24, 2026 1126 AM{separator}essay.txt": SECOND,
        f"101-900 - Student A - Sep 24, 2026 126 PM{separator}essay.txt": FIRST,
        f"102-900 - Student B-C - Sep 24, 2026 101 PM{separator}essay.txt": SECOND,
        "index.html": "<table><tr><td>A, Student</td></tr></table>",
    }
    path = write_zip(tmp_path / "essays.zip", files)
    if is_imported:
        assert "3 added" in run_cli("import", path).stdout
        path = "references/essays"
    report = compare(path)
    assert (list_students(report), report["pairs"]) == (["Student A", "Student B-C"], [])
    [superseded] = [file for file in report["skipped"] if "superseded" in file["reason"]]
    assert "1126 AM" in superseded["path"]


def test_attempt_without_text_supersedes_nothing(tmp_path):
    files = {
        "Essay_a_attempt_2026-03-01-10-00-00_essay.txt": FIRST,
        "Essay_a_attempt_2026-03-02-10-00-00_figure.png": "",
    }
    submissions, skipped = collect_submissions(write_zip(tmp_path / "s.zip", files))
    assert ([file.submitted_at for file in submissions], skipped) == ([1772359200, 1772445600], [])


@pytest.mark.parametrize(("days", "expected_count"), [((2, 1), 2), ((1, 1), 0), ((1, 2), 0)])
def test_moodle_member_times_count_unless_they_ascend(tmp_path, days, expected_count):
    with zipfile.ZipFile(tmp_path / "s.zip", "w") as archive:
        for number, day in enumerate(days):
            member = zipfile.ZipInfo(format_moodle_path("A", number), (2026, 3, day, 10, 0, 0))
            member.create_system = 6
            archive.writestr(member, "text")
    submissions, _ = collect_submissions(tmp_path / "s.zip")
    assert len([file for file in submissions if file.submitted_at]) == expected_count


def test_classroom_authors_are_said_to_be_unknown(run_cli, tmp_path):
    files = {"Essay/Student A - Essay.txt": FIRST, "Essay/draft - Student A.txt": FIRST}
    result = run_cli("compare", write_zip(tmp_path / "s.zip", files), *FAST_OPTIONS)
    assert "authors are unknown" in result.stdout + result.stderr


@pytest.mark.parametrize(
    "names",
    [
        ["ames_2019_3_tides.txt"],
        ["ames_2019_3_tides.txt", "van_berg_2021_14_rivers.txt"],
        ["week_1_2_tides.txt", "week_2_3_rivers.txt"],
    ],
)
def test_reading_with_numbers_in_its_name_is_a_reading(run_cli, references_directory, names):
    write_files(references_directory, dict(zip(names, (FIRST, SECOND), strict=False)))
    Path("essay.txt").write_text(FIRST)
    report = json.loads(run_cli("check", "essay.txt", *FAST_OPTIONS, "--format", "json").stdout)
    assert {f["source"]["kind"] for f in report["documents"][0]["findings"]} == {"reading"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_own_reports_are_skipped(run_cli, compare, tmp_path, references_directory, encoding):
    directory = write_files(tmp_path / "class", {"a.txt": FIRST, "b.txt": FIRST, "c.txt": SECOND})
    commands = [("compare", name) for name in ("html", "json", "text")]
    commands += [("check", name) for name in ("html", "json", "text", "sarif")]
    reports = {
        f"{command}-{name}.{'html' if name == 'html' else 'txt'}": run_cli(
            command, directory, *FAST_OPTIONS, "--format", name
        ).stdout.encode(encoding)
        for command, name in commands
    }
    write_files(directory, reports)
    write_files(references_directory, reports)
    report = compare(directory)
    assert list_students(report) == ["a", "b", "c"]
    reasons = [file["reason"].partition(",")[0] for file in report["skipped"]]
    assert reasons == ["a report by plagls"] * 2 * len(reports)


def test_redirected_output_is_skipped(tmp_path):
    directory = write_files(tmp_path / "class", {"a.txt": FIRST, "b.txt": SECOND})
    with (directory / "out.txt").open("wb") as output:
        arguments = [sys.executable, "-m", "plagls", "compare", ".", *FAST_OPTIONS]
        environment = os.environ | {"PLAGLS_CACHE_DIR": str(tmp_path / "cache")}
        subprocess.run(arguments, cwd=directory, stdout=output, env=environment, check=True)
    assert "out.txt: a report by plagls" in (directory / "out.txt").read_text("utf-8")


def test_imitated_report_hides_no_essay_in_a_download(compare, tmp_path):
    essays = [("Student A", FIRST), ("Student B", f"{FIRST}Compared with 1 file; not the web.\n")]
    assert len(compare(write_moodle_zip(tmp_path / "s.zip", essays))["pairs"]) == 1


@pytest.mark.parametrize(
    "roster",
    [
        "name,alias\nStudent New,Student Old\n",
        "\ufeffClass list\r\n\r\nSection;Name;Former name\r\nA;New, Student;Old, Student\r\nA;X Y;",
        "First name\tSurname\tPrevious surname\nStudent\tNew\tOld\n",
        "Student ID,Name\n7,Student Old\n7.0,Student New\n",
        "student new, STUDENT OLD\nOther A,Other Z\n",
    ],
)
def test_roster_links_a_former_name(run_cli, compare, tmp_path, roster):
    old = write_moodle_zip(tmp_path / "old.zip", [("Student Old", FIRST), ("Other A", SECOND)])
    run_cli("import", old)
    new = write_moodle_zip(tmp_path / "new.zip", [("Student New", FIRST), ("Other B", THIRD)], 11)
    assert get_source_kinds(compare(new)) == {"Student New": {"earlier"}}
    Path("roster.csv").write_bytes(roster.encode())
    assert get_source_kinds(compare(new, "--roster", "roster.csv")) == {"Student New": {"own"}}


def test_roster_does_not_merge_namesakes(compare, tmp_path):
    download = write_moodle_zip(tmp_path / "s.zip", [("Student A", FIRST), ("Student A", FIRST)])
    Path("roster.csv").write_text("name,alias\nStudent A,Student Old\n")
    [pair] = compare(download, "--roster", "roster.csv")["pairs"]
    assert sorted(pair["students"]) == ["Student A [#1]", "Student A [#2]"]


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        ("Student A,Monday\nStudent B,Monday\n", "Monday is on lines 1 and 2"),
        ("Student A\nStudent B\n", "a second name or an id"),
        ("name,id\nStudent A,1.23E+11\n", "line 2: the spreadsheet rounded"),
        ("PK\x03\x04", "Save it as CSV"),
    ],
)
def test_invalid_roster_is_an_error(run_cli, terms, roster, message):
    Path("roster.csv").write_text(roster)
    result = run_cli("compare", terms[0], "--roster", "roster.csv")
    assert result.status == 2 and message in result.stderr
