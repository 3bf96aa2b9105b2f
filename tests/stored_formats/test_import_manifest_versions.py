"""Version 1 of .plagls-sources.json is upgraded without loss, and version 2 keeps loading."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from courses.builders import generate_paragraph, read_visible_files
from courses.mock_lms import TOKEN, MockMoodleServer
from stored_formats.test_stored_formats import (
    DEFAULT_DETECTOR_OPTIONS,
    FIXTURE_DIRECTORY,
    IMPORT_MANIFEST_NAME,
    run_cli,
)

ASSIGNMENT_DIRECTORY = "references/Tides/submissions/Essay"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLAGLS_TOKEN", TOKEN)


def run_compare(directory):
    arguments = ["compare", directory, *DEFAULT_DETECTOR_OPTIONS, "--format", "json"]
    return json.loads(run_cli(*arguments).stdout)


@pytest.mark.parametrize("fixture_name", ["relabelled", "version-2"])
def test_copies_under_old_labels_are_one_student(fixture_name):
    shutil.copytree(FIXTURE_DIRECTORY / fixture_name, "references")
    report = run_compare(ASSIGNMENT_DIRECTORY)
    assert [len(student["documents"]) for student in report["students"]] == [1] * 5
    assert (report["pairs"], len(report["skipped"])) == ([], 9)


def test_sync_upgrades_version_1_and_keeps_every_file():
    directory = Path(shutil.copytree(FIXTURE_DIRECTORY / "relabelled", "references"))
    old_files = read_visible_files(directory)
    manifest = directory / IMPORT_MANIFEST_NAME
    with closing(MockMoodleServer()) as moodle:
        text = manifest.read_text("utf-8").replace("https://moodle.example.edu", moodle.url)
        manifest.write_text(text, "utf-8")
        for user_id, name in enumerate(["Student A", "Student Z", "Student C"], 1):
            moodle.add_submission(
                user_id, name, ("essay.txt", generate_paragraph(user_id, 3).encode())
            )
        run_cli("sync", moodle.address, "--assignment", "Essay")
        assert moodle.list_downloads() == []
    assert json.loads(manifest.read_bytes())["version"] == 2
    assert read_visible_files(directory) == old_files
    report = run_compare(ASSIGNMENT_DIRECTORY)
    names = sorted(student["name"] for student in report["students"])
    assert (names[:3], len(names), report["pairs"]) == (
        ["Student A", "Student C", "Student Z"],
        5,
        [],
    )


def test_version_2_keeps_attempts_and_the_order_of_imports():
    shutil.copytree(FIXTURE_DIRECTORY / "version-2", "references")
    [skipped] = run_compare("references/attempts")["skipped"]
    assert "926 PM" in skipped["path"]
    for term, expected_kind in (("autumn", "later"), ("spring", "earlier")):
        assert {
            finding["source"]["kind"]
            for student in run_compare(f"references/{term}")["students"]
            for finding in student["documents"][0]["findings"]
        } == {expected_kind}
