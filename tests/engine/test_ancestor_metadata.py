"""A reference directory inside an import or a Moodle download still contains students' work."""

import json

import pytest
from engine.passages import BEES, GLACIERS, TIDES
from lsp.client import wait_for_port
from lsp.courses import create_course

from plagls import Checker
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, ImportRecord, encode_manifest

STUDENT = "Ada Lovelace"
IMPORT_DIRECTORY = "archive/2025/essays"
MOODLE_DIRECTORY = f"archive/{STUDENT}_9_assignsubmission_file"
MANIFEST_PATH = f"archive/{IMPORT_MANIFEST_NAME}"


def build_manifest(student):
    record = ImportRecord("export", "1", (), student=student)
    return encode_manifest({"2025/essays/earlier.txt": record})


def write_archive(course, layout):
    """Write BEES as a student's work, and return the directory that contains it."""
    directory = MOODLE_DIRECTORY if layout == "moodle" else IMPORT_DIRECTORY
    course.write_file(f"{directory}/earlier.txt", BEES)
    if layout != "moodle":
        course.write_file(MANIFEST_PATH, build_manifest(STUDENT) if layout == "import" else "{")
    return directory


def get_source_metadata(directory):
    [finding] = Checker.for_folders(directory).check_text(BEES).findings
    return finding.source.metadata


@pytest.mark.parametrize("layout", ["import", "moodle", "corrupt manifest"])
def test_the_course_daemon_does_not_name_the_submission(tmp_path, layout):
    with create_course(tmp_path) as course:
        paths = json.dumps([write_archive(course, layout), "references"])
        course.write_file("plagls.toml", f"references = {paths}\npublic = {paths}")
        course.write_file("references/glaciers.txt", GLACIERS)
        client = course.connect_client(wait_for_port(course.start_server("--port", 0))).initialize()
        diagnostics = client.open_document(
            course.get_uri(), f"{BEES}\n\n{GLACIERS}"
        ).wait_for_diagnostics(2)
    assert "glaciers.txt" in json.dumps(diagnostics)
    assert "earlier.txt" not in json.dumps(diagnostics)


@pytest.mark.parametrize("layout", ["import", "moodle"])
def test_compare_counts_the_submission_as_earlier_work(course, layout):
    directory = write_archive(course, layout)
    course.write_file("class/Bob.txt", BEES)
    course.write_file("class/Cy.txt", TIDES)
    output = course.run_cli("compare", "class", "--references", directory).stdout
    assert "1 file of earlier work and 0 readings" in " ".join(output.split())


def test_a_change_to_an_ancestor_manifest_updates_the_index(course):
    course.write_file(f"{IMPORT_DIRECTORY}/earlier.txt", BEES)
    assert not get_source_metadata(IMPORT_DIRECTORY).is_submission
    for student in (STUDENT, "Grace Hopper"):
        course.write_file(MANIFEST_PATH, build_manifest(student))
        assert get_source_metadata(IMPORT_DIRECTORY).submitted_by.name == student
    (course.root / MANIFEST_PATH).unlink()
    assert not get_source_metadata(IMPORT_DIRECTORY).is_submission


@pytest.mark.parametrize("directory", ["archive", IMPORT_DIRECTORY])
@pytest.mark.parametrize("fault", ["corrupt", "dangling link"])
def test_a_document_below_an_unreadable_manifest_has_no_author(course, directory, fault):
    write_archive(course, "corrupt manifest")
    if fault == "dangling link":
        (course.root / MANIFEST_PATH).unlink()
        (course.root / MANIFEST_PATH).symlink_to("absent")
    metadata = get_source_metadata(directory)
    assert (metadata.is_submission, metadata.submitted_by) == (True, None)


def test_an_unreadable_manifest_does_not_affect_a_sibling_directory(course):
    course.write_file(MANIFEST_PATH, "{")
    course.write_file("archive-readings/bees.txt", BEES)
    assert not get_source_metadata(course.root).is_submission
