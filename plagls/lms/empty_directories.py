"""Placeholders for directories without a document, so that their students are not overlooked."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from plagls.core.directory_walk import walk_directory
from plagls.lms.archive_reader import open_zip
from plagls.lms.submission import Submission
from plagls.parsing.registry import is_ignored_name

_REASON = "the directory contains no document; ask for the work again"
_FILENAME = "(empty)"


def create_placeholders(path: Path, files: Sequence[Submission]) -> list[Submission]:
    """Return one for each directory in `path`, a directory or zip, that has none of `files`."""
    directories = _list_directories(path)
    prefix = str(path) if path.parts else ""  # a path below "." does not start with it
    for file in files:
        relative_path = file.display_path.removeprefix(prefix).replace("\\", "/").lstrip("/")
        directories.difference_update(PurePosixPath(relative_path).parents)
    return [
        Submission(f"{path}/{name}", None, b"", f"{name}/{_FILENAME}", skip_reason=_REASON)
        for name in directories
        if name.parts and not any(map(is_ignored_name, name.parts))
    ]


def _list_directories(path: Path) -> set[PurePosixPath]:
    if path.is_dir():
        names = walk_directory(path, is_ignored_name).directories
        return {PurePosixPath(Path(name).as_posix()) for name in names}
    with open_zip(path, str(path)) as archive:
        # The suffix makes the entry of a directory a child of that directory.
        members = (name.replace("\\", "/").lstrip("/") + _FILENAME for name in archive.namelist())
        return {parent for member in members for parent in PurePosixPath(member).parents}


def is_placeholder(file: Submission) -> bool:
    return file.skip_reason == _REASON


def remove_needless_placeholders(files: Sequence[Submission]) -> list[Submission]:
    """Keep only the first placeholder of each author who has no other file."""
    authors = {file.author for file in files if not is_placeholder(file)}
    kept = []
    for file in files:
        if not is_placeholder(file) or file.author not in authors:
            kept.append(file)
            authors.add(file.author)
    return kept
