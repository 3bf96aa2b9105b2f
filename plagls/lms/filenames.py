"""Sanitization of names from an LMS into relative paths that are valid on every system.

A sanitized path is part of an item's key in the import manifest, so a change to these rules
renames files that are already synced.
"""

import re
import unicodedata
from collections.abc import Container, Iterator, Sequence
from itertools import count
from pathlib import PurePosixPath

from plagls.parsing.registry import is_ignored_name

_MAX_NAME_BYTES = 100
_MAX_DIRECTORY_DEPTH = 8
_MAX_SUFFIX_CHARS = 12
_FORBIDDEN_CHARS = re.compile(
    r'[\x00-\x1f\x7f-\x9f/\\:*?"<>|\u202a-\u202e\u2066-\u2069\ud800-\udfff]'
)
_IGNORED_PREFIX = re.compile(r"\A(?:[. ]|~\$)+")  # would make the indexer ignore the file
_WINDOWS_DEVICE_NAME = re.compile(
    r"(?i)(?:con|conin\$|conout\$|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(?:\.|\Z)"
)


def sanitize_path(parts: Sequence[str]) -> str:
    """Join `parts` with forward slashes into a path that cannot leave its base directory."""
    *directories, filename = parts
    directories = [name for name in directories if name.strip(". ")][:_MAX_DIRECTORY_DEPTH]
    return "/".join(map(_sanitize_name, [*directories, filename]))


def _sanitize_name(name: str) -> str:
    name = _FORBIDDEN_CHARS.sub("_", unicodedata.normalize("NFC", name)).rstrip(". ")
    suffix = PurePosixPath(name).suffix
    if len(suffix) > _MAX_SUFFIX_CHARS:
        suffix = ""
    stem = _IGNORED_PREFIX.sub("", name.removesuffix(suffix))
    stem = stem.encode()[: _MAX_NAME_BYTES - len(suffix.encode())].decode(errors="ignore")
    name = (stem.rstrip(". ") or "unnamed") + suffix
    if is_ignored_name(name):
        return f"{name}_"
    return f"_{name}" if _WINDOWS_DEVICE_NAME.match(name) else name


def add_copy_number(path: str, copy_number: int) -> str:
    """Insert `copy_number` before the suffix of `path`, as in "essay (2).txt"."""
    suffix = PurePosixPath(path).suffix
    return f"{path.removesuffix(suffix)} ({copy_number}){suffix}"


def generate_numbered_names(path: str) -> Iterator[str]:
    """Yield `path`, and then its numbered variants without end."""
    yield path
    for copy_number in count(2):
        yield add_copy_number(path, copy_number)


def find_unused_name(path: str, used_paths: Container[str]) -> str:
    return next(name for name in generate_numbered_names(path) if name not in used_paths)
