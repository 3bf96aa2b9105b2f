"""Writes files with the records that an import would give them."""

from plagls.core.authors import Author, AuthorId, IdScope
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, encode_manifest, read_manifest
from plagls.lms.import_records import ImportRecord, SubmissionRecord

_START_TIME = 1_700_000_000
_DAY_SECONDS = 86_400


def _write_imported_file(course, directory, name, contents, record):
    manifest_path = course.root / directory / IMPORT_MANIFEST_NAME
    records = read_manifest(manifest_path) if manifest_path.exists() else {}
    course.write_file(manifest_path, encode_manifest(records | {name: record}))
    return course.write_file(f"{directory}/{name}", contents)


def add_submission(
    course, student, contents, assignment="autumn", day=0, directory="references", suffix=".txt"
):
    """Return the path of `student`'s file for `assignment`, which was submitted on `day`."""
    name = f"{assignment}/{student}{suffix}"
    submission = SubmissionRecord.from_author(
        Author(student, AuthorId(IdScope.ACCOUNT, student.lower())),
        assignment,
        _START_TIME + day * _DAY_SECONDS,
    )
    record = ImportRecord(assignment, name, ()).with_submission(submission)
    return _write_imported_file(course, directory, name, contents, record)


def add_prompt(course, contents):
    name = "course/prompts/essay.txt"
    _write_imported_file(course, "references", name, contents, ImportRecord("course", name, ()))
