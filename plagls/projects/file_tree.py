"""The files that a document's includes may name: a directory on disk, or one submission."""

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Protocol

from plagls.core.errors import PlaglsError
from plagls.lms.submission import Submission
from plagls.parsing import limits, rejections
from plagls.parsing.decoding import decode_text

_CACHED_FILE_COUNT = 256

_decode_cached = lru_cache(_CACHED_FILE_COUNT)(decode_text)


class OutsideProjectError(PlaglsError):
    """A name leads out of the project, whether or not a file is there."""


class FileTree(Protocol):
    def identify_file(self, display_path: str) -> Path:
        """Return the path by which this tree knows a file that the user named or listed."""

    def locate_file(self, path: Path, project_directory: Path) -> Path | None:
        """Return the canonical `path`, or None if it is no file. May raise OutsideProjectError."""

    def read_text(self, path: Path) -> str:
        """Raise PlaglsError, with the cause and the remedy, on failure."""

    def list_files(self, directory: Path) -> list[Path]:
        """Return the entries of `directory`, sorted, or none if it cannot be listed."""


class DiskTree:
    """`accessed_paths` has each file that was read or looked for. `buffers` replace files."""

    def __init__(self, buffers: Mapping[Path, str] | None = None) -> None:
        self.accessed_paths: set[Path] = set()
        self._buffers = buffers or {}

    def identify_file(self, display_path: str) -> Path:
        path = Path(display_path)
        return path.parent.resolve() / path.name

    def locate_file(self, path: Path, project_directory: Path) -> Path | None:
        # The first test needs no I/O, so a network path is refused without being contacted.
        if not _normalize_path(path).is_relative_to(project_directory):
            raise OutsideProjectError(str(path))
        try:
            real_path = path.resolve()
        except OSError, ValueError:
            return None
        if not real_path.is_relative_to(project_directory):
            raise OutsideProjectError(str(path))
        self.accessed_paths.add(real_path)
        return real_path if real_path in self._buffers or real_path.is_file() else None

    def read_text(self, path: Path) -> str:
        if path in self._buffers:
            return self._buffers[path]
        self.accessed_paths.add(path)
        return _read_content(path)

    def list_files(self, directory: Path) -> list[Path]:
        try:
            return sorted(directory.iterdir())
        except OSError:
            return []


class SubmissionTree:
    """Only `files` exist. Unless they have one author, a project is confined to its directory."""

    def __init__(self, files: Iterable[Submission]) -> None:
        self._files = {self.identify_file(file.display_path): file for file in files}
        self._has_author = all(file.author for file in self._files.values())
        self._directory = Path(os.path.commonpath([path.parent for path in self._files]))
        # An LMS adds the student's name to each file name, but includes have the original name.
        self._paths_by_alias = {
            path.parent / PurePosixPath(file.original_name).name: path
            for path, file in self._files.items()
        } | {path: path for path in self._files}

    def identify_file(self, display_path: str) -> Path:
        return _normalize_path(Path(display_path).absolute())

    def locate_file(self, path: Path, project_directory: Path) -> Path | None:
        boundary = self._directory if self._has_author else project_directory
        path = _normalize_path(path)
        if not path.is_relative_to(boundary):
            raise OutsideProjectError(str(path))
        if not (found := self._paths_by_alias.get(path)):
            return None
        content = self._files[found].content
        if isinstance(content, Path) and not content.resolve().is_relative_to(boundary.resolve()):
            raise OutsideProjectError(str(path))
        return found

    def read_text(self, path: Path) -> str:
        return _read_content(self._files[path].content)

    def list_files(self, directory: Path) -> list[Path]:
        return sorted(path for path in self._files if path.parent == directory)


def _normalize_path(path: Path) -> Path:
    return Path(os.path.normpath(path))


def _read_content(content: Path | bytes) -> str:
    try:
        if isinstance(content, Path) and not content.is_file():  # reading a pipe would block
            raise PlaglsError("not a regular file; save its text to one")
        size = content.stat().st_size if isinstance(content, Path) else len(content)
        if size > limits.MAX_MARKUP_BYTES:
            raise PlaglsError(rejections.format_size_limit_error(limits.MAX_MARKUP_BYTES))
        return _decode_cached(content.read_bytes() if isinstance(content, Path) else content)
    except OSError as error:
        raise PlaglsError(f"{error.strerror}; check that you may read it") from error
