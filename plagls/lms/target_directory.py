"""Locking, permissions and I/O error handling for the directory that a sync writes to."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from plagls.core.errors import PlaglsError, SkippedFile
from plagls.core.filesystem import create_private_directory
from plagls.lms.errors import ItemUnavailableError
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME

STAGING_DIRECTORY_NAME = ".plagls-partial"
_LOCK_FILE_NAME = ".plagls-lock"
_INTERNAL_NAMES = (_LOCK_FILE_NAME, STAGING_DIRECTORY_NAME, IMPORT_MANIFEST_NAME)
_GROUP_AND_OTHER_BITS = 0o077
_WINDOWS_MAX_PATH_CHARS = 260  # including the terminating NUL
_WINDOWS_PATH_TOO_LONG = 206  # ERROR_FILENAME_EXCED_RANGE
# ERROR_HANDLE_DISK_FULL, ERROR_DISK_FULL and ERROR_DISK_QUOTA_EXCEEDED
_WINDOWS_DISK_FULL = (39, 112, 1295)


@contextmanager
def lock_target_directory(directory: Path) -> Iterator[None]:
    """Create and lock `directory`.

    Raise PlaglsError if it is already locked, or if one of plagls's internal files is a link.
    """
    create_private_directory(directory)
    for path in (directory / name for name in _INTERNAL_NAMES):
        if path.is_symlink() or path.is_junction():
            raise PlaglsError(
                f"{path} is a link, and plagls does not write through links. "
                "Delete it, or replace it with its target."
            )
    lock_path = directory / _LOCK_FILE_NAME
    if lock_path.is_file() and lock_path.stat().st_nlink > 1:  # locking truncates the file
        raise PlaglsError(f"{lock_path} is a hard link. Delete it.")
    try:
        with FileLock(lock_path, timeout=0, mode=0o600):
            yield
    except Timeout:
        raise PlaglsError(
            f"another import or sync is writing to {directory}. Wait for it."
        ) from None


def restrict_permissions(directory: Path, relative_paths: Iterable[str]) -> SkippedFile | None:
    """Make `relative_paths`, their parents below `directory` and the internal files owner-only.

    Return only the first failure, since a file system without modes fails for every path.
    """
    if os.name == "nt":  # mode bits do not control access there
        return None
    paths = {directory / name for name in _INTERNAL_NAMES}
    paths.update((directory / STAGING_DIRECTORY_NAME).iterdir())
    for relative_path in relative_paths:
        path = directory / relative_path
        path = path.parent.resolve() / path.name
        paths.update(part for part in (path, *path.parents) if directory in part.parents)
    failures = []
    for path in sorted(paths):
        try:
            _restrict_to_owner(path)
        except OSError as error:
            failures.append((path, error))
    if not failures:
        return None
    path, cause = failures[0]
    reason = f"cannot be made owner-only ({cause.strerror}); paths affected: {len(failures)}"
    return SkippedFile(path.relative_to(directory).as_posix(), reason)


def _restrict_to_owner(path: Path) -> None:
    """Clear the group and other permission bits of `path`, unless it is missing or a symlink."""
    with suppress(FileNotFoundError, NotADirectoryError):
        mode = path.lstat().st_mode
        if mode & _GROUP_AND_OTHER_BITS and not stat.S_ISLNK(mode):
            path.chmod(stat.S_IMODE(mode) & ~_GROUP_AND_OTHER_BITS)


@contextmanager
def convert_directory_errors(directory: Path) -> Iterator[None]:
    """Convert an OSError to a PlaglsError that names `directory`."""
    try:
        yield
    except OSError as error:
        if _is_disk_full(error):
            raise PlaglsError(
                f"the disk that holds {directory} is full ({error.strerror}). "
                "Free some space, and run this again."
            ) from None
        raise PlaglsError(
            f"cannot write to {directory} ({error}). Correct that, or name another with --into."
        ) from None


@contextmanager
def convert_file_errors(path: Path) -> Iterator[None]:
    """Convert an OSError on `path` to ItemUnavailableError, unless it affects the file system."""
    try:
        yield
    except OSError as error:
        if _is_disk_full(error) or error.errno == errno.EROFS:
            raise
        if (
            error.errno == errno.ENAMETOOLONG
            or getattr(error, "winerror", None) == _WINDOWS_PATH_TOO_LONG
            # Windows reports most paths over its limit as not found.
            or (error.errno == errno.ENOENT and len(str(path)) >= _WINDOWS_MAX_PATH_CHARS)
        ):
            reason = (
                f"its path is too long ({len(str(path))} characters); "
                "use a shorter --into, or enable long paths in Windows"
            )
        elif isinstance(error, PermissionError):
            reason = f"{error.strerror}; close it in other programs, or check its permissions"
        else:
            reason = str(error.strerror or error)
        raise ItemUnavailableError(f"{reason}; the next run tries it again") from None


def _is_disk_full(error: OSError) -> bool:
    return (
        error.errno in (errno.ENOSPC, errno.EDQUOT)
        or getattr(error, "winerror", None) in _WINDOWS_DISK_FULL
    )
