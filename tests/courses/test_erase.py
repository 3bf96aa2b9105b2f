"""`plagls erase` removes imported work, and a later import does not bring it back."""

import pytest
from cache_contents import read_cache_bytes
from courses.builders import create_moodle_files, generate_essay, write_files, write_zip

ESSAYS = {"Ada Byrne": generate_essay(1, 2), "Ben Cole": generate_essay(3, 4)}


@pytest.fixture
def course_directory(run_cli, references_directory):
    """Two imports, indexed by a check of a copy of Ada's first essay."""
    directory = references_directory.parent
    write_zip(directory / "autumn.zip", create_moodle_files(**ESSAYS))
    spring = {"Cy Dunn": generate_essay(5), "Ada Byrne": generate_essay(6)}
    write_zip(directory / "spring.zip", create_moodle_files(**spring))
    write_files(directory, {"copy.txt": ESSAYS["Ada Byrne"]})
    for name in ("autumn.zip", "spring.zip"):
        assert run_cli("import", name).status == 0
    assert run_cli("check", "copy.txt").status == 1
    return directory


def read_stored_bytes(course_directory):
    references = course_directory / "references"
    paths = "".join(map(str, references.rglob("*"))).encode()
    return (
        paths + read_cache_bytes(references) + read_cache_bytes(course_directory.parent / "cache")
    )


def test_erased_student_leaves_no_name_or_text_and_is_not_imported_again(run_cli, course_directory):
    traces = [b"Byrne", ESSAYS["Ada Byrne"][:40].encode(), generate_essay(6)[:40].encode()]
    assert all(trace in read_stored_bytes(course_directory) for trace in traces)
    result = run_cli("erase", "--student", "byrne", "--yes")
    assert (result.status, result.stdout.count("Ada Byrne")) == (0, 2)
    assert not any(trace in read_stored_bytes(course_directory) for trace in traces)
    (course_directory / "autumn.zip").rename(course_directory / "again.zip")
    assert "it was erased" in run_cli("import", "again.zip").stderr
    assert run_cli("check", "copy.txt").status == 0
    assert not any(trace in read_stored_bytes(course_directory) for trace in traces)
    assert b"Ben Cole" in read_stored_bytes(course_directory)


def test_erased_import_spares_the_students_other_work(run_cli, course_directory):
    assert run_cli("erase", "--import", "autumn", "--yes").status == 0
    run_cli("import", "autumn.zip")
    assert [path.name for path in (course_directory / "references").glob("[!.]*")] == ["spring"]
    assert len(list((course_directory / "references/spring").iterdir())) == 2


def test_erasing_by_date(run_cli, course_directory):
    assert "no file" in run_cli("erase", "--before", "1971-01-01", "--yes").stderr
    assert "Erased 4 files" in run_cli("erase", "--before", "2999-01-01", "--yes").stdout


def test_nothing_is_erased_without_confirmation(run_cli, course_directory):
    result = run_cli("erase", "--student", "Ben Cole")
    assert result.status == 2
    assert "--yes" in result.stderr
    assert (course_directory / "references" / result.stdout.strip()).exists()


def test_sync_does_not_restore_an_erased_student(run_cli, lms, references_directory):
    lms.add_submission(1, "Student One", ("essay.txt", b"first"))
    lms.add_submission(2, "Student Two", ("essay.txt", b"second"))
    run_cli("sync", lms.address, "--assignment", "essay")
    assert run_cli("erase", "--student", "Student One", "--yes").status == 0
    run_cli("sync", lms.address, "--assignment", "essay")
    assert [path.read_text() for path in references_directory.rglob("essay.txt")] == ["second"]
