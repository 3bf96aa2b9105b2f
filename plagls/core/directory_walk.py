"""Recursive directory listing."""

import os
import stat
from collections import deque
from collections.abc import Callable, Iterable
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

# Size, modification time and status change time. No program can set the last, so it reveals a
# change that preserves the other two.
StatSignature = tuple[int, int, int]


class DirectoryListing(NamedTuple):
    """All paths are relative to the root, unless the walk `is_absolute`."""

    files: dict[str, StatSignature]
    unreadable: dict[str, str]  # the reason and the remedy
    directories: list[str]  # those that were listed, each with a trailing separator


class _DirectoryContents(NamedTuple):
    """One directory's own entries, with paths as in DirectoryListing."""

    signature: StatSignature
    real_path: str
    files: dict[str, StatSignature]
    unreadable: dict[str, str]
    subdirectories: list[str]
    has_links: bool


class ListingCache:
    """Lets a walk skip the directories whose entries and files have not changed. Thread-safe.

    A directory's own signature shows that an entry was added, renamed or removed. The owner must
    call `invalidate_directory` when a file in it is modified.
    """

    def __init__(self) -> None:
        self._contents: dict[str, dict[Path, _DirectoryContents]] = {}  # by path, then by root

    def __reduce__(self) -> tuple[Callable[[], None], tuple[()]]:
        """Another process is not told of modifications, so it gets None."""
        return type(None), ()

    def invalidate_directory(self, directory: Path) -> None:
        self._contents.pop(os.path.join(directory, ""), None)  # noqa: PTH118

    def invalidate_all_directories(self) -> None:
        self._contents.clear()

    def read_directory(
        self, root: Path, prefix: str, is_ignored: Callable[[str], bool]
    ) -> _DirectoryContents:
        path = os.path.join(root, prefix)  # noqa: PTH118
        # Inserted before the scan, so that an invalidation during the scan discards its result.
        by_root = self._contents.setdefault(path, {})
        contents = by_root.get(root)
        if not contents or contents.signature != _get_signature(os.stat(path)):  # noqa: PTH116
            contents = _read_directory(root, prefix, is_ignored)
            # Nothing reports a change to the target of a link.
            if not contents.has_links and Path(contents.real_path) == Path(path):
                by_root[root] = contents
        return contents


def walk_directory(
    root: Path,
    is_ignored: Callable[[str], bool],
    excluded_directories: Iterable[Path] = (),
    cache: ListingCache | None = None,
    *,
    is_absolute: bool = False,
) -> DirectoryListing:
    """List the regular files below `root`, breadth first. `is_ignored` receives each base name.

    Symbolic links are followed, but no directory is entered twice.
    """
    listing = DirectoryListing({}, {}, [])
    read_directory = cache.read_directory if cache else _read_directory
    visited = {os.path.realpath(directory) for directory in excluded_directories}
    pending = deque([os.path.join(root, "") if is_absolute else ""])  # noqa: PTH118
    while pending:
        prefix = pending.popleft()
        try:
            contents = read_directory(root, prefix, is_ignored)
        except OSError as error:
            listing.unreadable[prefix] = f"{error.strerror}; check this directory's permissions"
            continue
        if contents.real_path not in visited:
            visited.add(contents.real_path)
            listing.directories.append(prefix)
            listing.files.update(contents.files)
            listing.unreadable.update(contents.unreadable)
            pending += contents.subdirectories
    return listing


def _get_signature(status: os.stat_result) -> StatSignature:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _read_directory(
    root: Path, prefix: str, is_ignored: Callable[[str], bool]
) -> _DirectoryContents:
    path = root / prefix
    signature = _get_signature(path.stat())
    entries = sorted(os.scandir(path), key=attrgetter("name"))
    has_links = any(map(os.DirEntry.is_symlink, entries))
    contents = _DirectoryContents(signature, os.path.realpath(path), {}, {}, [], has_links)
    for entry in entries:
        if is_ignored(entry.name):
            continue
        name = prefix + entry.name
        try:
            status = entry.stat()
        except OSError as error:
            if os.path.lexists(entry):
                contents.unreadable[name] = f"{error.strerror}; fix the link or its permissions"
            continue
        if stat.S_ISREG(status.st_mode):
            contents.files[name] = _get_signature(status)
        elif stat.S_ISDIR(status.st_mode):
            contents.subdirectories.append(name + os.sep)
        else:
            contents.unreadable[name] = "not a regular file; move it out of the directory"
    return contents
