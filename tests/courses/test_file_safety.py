"""Permissions, links and per-file errors in the target directory of `import` and `sync`."""

import errno
import os
import stat
from pathlib import Path

import pytest
from courses.builders import format_moodle_path, read_visible_files, write_files, write_zip

from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, read_manifest

WEEK_DIRECTORY = "Tides/files/Week 1"
STAGING_DIRECTORY_NAME = ".plagls-partial"
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes and symlinks")


@pytest.fixture(autouse=True)
def _set_permissive_umask():
    previous = os.umask(0o022)
    yield
    os.umask(previous)


@pytest.fixture
def export(tmp_path):
    return write_zip(
        tmp_path / "autumn.zip",
        {format_moodle_path("A", 1): "first", format_moodle_path("B", 2): "second"},
    )


def get_mode(path):
    return stat.S_IMODE(path.lstat().st_mode)


def list_exposed_paths(directory):
    return [path for path in (directory, *directory.rglob("*")) if get_mode(path) & 0o077]


def inject_error(patch, method, filename, error_number, winerror=None):
    """Make `Path.<method>` fail whenever one of its paths is named `filename`."""
    original = getattr(Path, method)

    def raise_error(*arguments, **options):
        if any(isinstance(path, Path) and path.name == filename for path in arguments):
            error = OSError(error_number, os.strerror(error_number))
            error.winerror = winerror
            raise error
        return original(*arguments, **options)

    patch.setattr(Path, method, raise_error)


@posix_only
def test_import_is_owner_only(run_cli, references_directory, export):
    assert "2 added" in run_cli("import", export).stdout
    assert list_exposed_paths(references_directory) == []


@posix_only
def test_sync_is_owner_only_while_it_runs(run_cli, lms, references_directory):
    for user_id in (1, 2):
        lms.add_submission(user_id, f"Student {user_id}", ("essay.txt", b"essay"))
    exposed = []

    def list_currently_exposed_paths():
        return list_exposed_paths(references_directory) if references_directory.exists() else []

    lms.intercept = lambda request: exposed.extend(list_currently_exposed_paths())
    assert "3 added" in run_cli("sync", lms.address, "--assignment", "Essay").stdout
    assert exposed == list_exposed_paths(references_directory) == []


@posix_only
def test_files_of_earlier_imports_become_owner_only(
    run_cli, references_directory, export, tmp_path
):
    run_cli("import", export)
    for path in (references_directory, *references_directory.rglob("*")):
        path.chmod(0o755 if path.is_dir() else 0o644)
    write_files(references_directory, {"mine/notes.txt": "mine"})
    outside = write_files(tmp_path / "outside", {"essay.txt": "outside"})
    (references_directory / "autumn/B/essay.txt").unlink()
    (references_directory / "autumn/B/essay.txt").symlink_to(outside / "essay.txt")
    assert (
        run_cli(
            "import", write_zip(tmp_path / "spring.zip", {format_moodle_path("C", 3): "x"})
        ).status
        == 0
    )
    expected = {".", "mine", "mine/notes.txt", "autumn/B/essay.txt"}
    assert {
        str(path.relative_to(references_directory))
        for path in list_exposed_paths(references_directory)
    } == expected
    assert get_mode(outside / "essay.txt") == 0o644


@posix_only
@pytest.mark.parametrize("dangling", [False, True])
@pytest.mark.parametrize("name", [STAGING_DIRECTORY_NAME, ".plagls-lock", IMPORT_MANIFEST_NAME])
def test_linked_internal_file_is_refused(
    run_cli, references_directory, export, tmp_path, name, dangling
):
    content = b'{"version": 1, "files": {}}'
    outside = write_files(tmp_path / "outside", {"file": content})
    references_directory.mkdir()
    target = outside if name == STAGING_DIRECTORY_NAME else outside / "file"
    (references_directory / name).symlink_to(outside / "absent" if dangling else target)
    result = run_cli("import", export)
    assert result.status == 2 and f"{name} is a link" in result.stderr
    assert read_visible_files(outside) == {"file": content}


@posix_only
def test_links_in_the_staging_directory_are_not_followed(
    run_cli, references_directory, export, tmp_path
):
    outside = write_files(tmp_path / "outside", {"file": "outside"})
    (references_directory / STAGING_DIRECTORY_NAME).mkdir(parents=True)
    (references_directory / STAGING_DIRECTORY_NAME / "unfinished").symlink_to(outside / "file")
    assert run_cli("import", export).status == 0
    assert read_visible_files(outside) == {"file": b"outside"}
    assert sorted(read_visible_files(references_directory).values()) == [b"first", b"second"]


@pytest.mark.parametrize(
    ("method", "error_number", "winerror", "reason"),
    [
        ("replace", errno.EACCES, 32, "close it"),
        ("open", errno.EACCES, None, "close it"),
        ("replace", errno.ENOENT, 206, "too long"),
        ("replace", errno.EIO, None, os.strerror(errno.EIO)),
    ],
)
def test_failed_update_is_skipped_and_retried(
    run_cli, canvas, references_directory, method, error_number, winerror, reason
):
    canvas.files = {1: ("a.txt", b"old"), 2: ("b.txt", b"old"), 3: ("c.txt", b"old")}
    run_cli("sync", canvas.address)
    canvas.files = {1: ("a.txt", b"revised"), 2: ("b.txt", b"revised")}
    with pytest.MonkeyPatch.context() as patch:
        inject_error(patch, method, "a.txt", error_number, winerror)
        result = run_cli("sync", canvas.address)
    assert (
        result.status == 0
        and f"skipped {WEEK_DIRECTORY}/a.txt" in result.stderr
        and reason in result.stderr
    )
    assert read_visible_files(references_directory / WEEK_DIRECTORY) == {
        "a.txt": b"old",
        "b.txt": b"revised",
    }
    assert "0 added, 1 updated, 0 removed" in run_cli("sync", canvas.address).stdout
    assert read_visible_files(references_directory / WEEK_DIRECTORY) == {
        "a.txt": b"revised",
        "b.txt": b"revised",
    }


def test_failed_deletion_is_skipped_and_retried(run_cli, canvas, references_directory):
    canvas.files = {1: ("a.txt", b"one"), 2: ("b.txt", b"two")}
    run_cli("sync", canvas.address)
    canvas.files = {}
    with pytest.MonkeyPatch.context() as patch:
        inject_error(patch, "unlink", "a.txt", errno.EACCES, 32)
        result = run_cli("sync", canvas.address)
    assert result.status == 0 and f"skipped {WEEK_DIRECTORY}/a.txt" in result.stderr
    assert read_visible_files(references_directory / WEEK_DIRECTORY) == {"a.txt": b"one"}
    assert "1 removed" in run_cli("sync", canvas.address).stdout


def test_renamed_item_keeps_its_old_copy_until_the_new_one_is_written(
    run_cli, lms, references_directory
):
    lms.files = {1: ("a.txt", b"one")}
    run_cli("sync", lms.address)
    lms.files = {1: ("long.txt", b"one")}
    with pytest.MonkeyPatch.context() as patch:
        inject_error(patch, "replace", "long.txt", errno.ENAMETOOLONG)
        result = run_cli("sync", lms.address)
    assert result.status == 0 and "too long" in result.stderr
    assert read_visible_files(references_directory / WEEK_DIRECTORY) == {"a.txt": b"one"}
    run_cli("sync", lms.address)
    assert read_visible_files(references_directory / WEEK_DIRECTORY) == {"long.txt": b"one"}


def test_failed_directory_creation_skips_one_student(run_cli, references_directory, export):
    with pytest.MonkeyPatch.context() as patch:
        inject_error(patch, "mkdir", "A", errno.ENAMETOOLONG)
        assert (
            "1 added, 0 updated, 0 removed, 0 unchanged, 1 sk" in run_cli("import", export).stdout
        )
    assert list(read_manifest(references_directory / IMPORT_MANIFEST_NAME)) == [
        "autumn/B/essay.txt"
    ]
    assert "1 added, 0 updated, 0 removed, 1 unchanged" in run_cli("import", export).stdout


@pytest.mark.parametrize("operation", ["fsync", "replace"])
def test_full_disk_is_an_error(run_cli, references_directory, export, operation):
    def raise_error(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.MonkeyPatch.context() as patch:
        if operation == "fsync":
            patch.setattr(os, "fsync", raise_error)
        else:
            inject_error(patch, "replace", "essay.txt", errno.ENOSPC)
        result = run_cli("import", export)
    assert result.status == 2 and f"disk that holds {references_directory} is full" in result.stderr
    assert "2 added" in run_cli("import", export).stdout
