"""Reads and edits plagls-ignore.toml. An edit leaves every other byte of the file unchanged."""

import json
import os
import re
import stat
import tomllib
from collections.abc import Collection
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import msgspec

from plagls.core.errors import PlaglsError
from plagls.core.filesystem import write_atomically
from plagls.engine.suppressions import IgnoreEntry, Suppressions

IGNORE_FILE_NAME = "plagls-ignore.toml"
_FORMAT_VERSION = 1
_FILE_HEADER = f"""\
# Passages and sources that plagls does not underline. Delete an entry to see it again.
# `plagls check` still reports them, unless it is asked not to.
version = {_FORMAT_VERSION}
"""
# With the blank line before it, which `_format_entry` writes.
_TABLE_HEADER = re.compile(rb"^(?:\r?\n)?[ \t]*\[\[[ \t]*(?:passage|source)[ \t]*\]\]", re.M)


class _PassageTable(msgspec.Struct):
    text: str
    document: str = ""
    code: str = ""


class _SourceTable(msgspec.Struct):
    path: str


class _IgnoreFile(msgspec.Struct, forbid_unknown_fields=True):
    version: int = _FORMAT_VERSION
    passage: list[_PassageTable] = []
    source: list[_SourceTable] = []


def load_suppressions(root: Path) -> Suppressions:
    """Read the ignore file in `root`, if any. Raise PlaglsError if it is unreadable or invalid."""
    path = root / IGNORE_FILE_NAME
    return Suppressions(root, _parse_entries(path, _read_ignore_file(path)))


def append_entries(root: Path, entries: Collection[IgnoreEntry]) -> Suppressions:
    """Append the `entries` that the ignore file in `root` lacks, and return all suppressions."""
    path = root / IGNORE_FILE_NAME
    existing_data = _read_ignore_file(path)
    existing_entries = _parse_entries(path, existing_data)
    text = "".join(_format_entry(entry) for entry in entries if entry not in existing_entries)
    if not text:
        return Suppressions(root, existing_entries)
    if not existing_data:
        text = _FILE_HEADER + text
    elif not existing_data.endswith(b"\n"):
        text = "\n" + text
    newline = "\r\n" if b"\r\n" in existing_data else "\n"
    appended_data = text.replace("\n", newline).encode(errors="replace")
    suppressions = Suppressions(root, _parse_entries(path, existing_data + appended_data))
    try:
        with open(path, "ab", buffering=0, opener=_open_without_links) as stream:
            original_size = stream.tell()
            if stream.write(appended_data) != len(appended_data):
                stream.truncate(original_size)
                raise OSError(0, "the disk is full")
    except OSError as error:
        raise _create_write_error(path, error) from None
    return suppressions


def remove_entries(root: Path, entries: Collection[IgnoreEntry]) -> Suppressions:
    """Delete `entries` from the ignore file in `root`, and return the remaining suppressions."""
    path = root / IGNORE_FILE_NAME
    old_data = _read_ignore_file(path)
    expected = [entry for entry in _parse_entries(path, old_data) if entry not in entries]
    new_data = _remove_tables(path, old_data, entries)
    if _parse_entries(path, new_data) != expected:  # such as an array of inline tables
        raise PlaglsError(f"{path} has that entry in a form that plagls cannot edit. Delete it.")
    if new_data != old_data:
        try:
            os.close(_open_without_links(path, os.O_WRONLY))
            mode = stat.S_IMODE(path.stat().st_mode)
            write_atomically(path, new_data, fsync=True)
            path.chmod(mode)
        except OSError as error:
            raise _create_write_error(path, error) from None
    return Suppressions(root, expected)


def _remove_tables(path: Path, data: bytes, entries: Collection[IgnoreEntry]) -> bytes:
    """Comments after a table's last key are kept, because they may describe the next table."""
    starts = [header.start() for header in _TABLE_HEADER.finditer(data)]
    chunks = [data[start:end] for start, end in pairwise([0, *starts, len(data)])]
    for index, table in enumerate(chunks[1:], 1):
        with suppress(PlaglsError):  # the header was inside a multi-line string
            if all(entry in entries for entry in _parse_entries(path, table)):
                lines = table.splitlines(keepends=True)
                last_key = max(i for i, line in enumerate(lines) if line.strip()[:1] not in b"#")
                chunks[index] = b"".join(lines[last_key + 1 :])
    return b"".join(chunks)


def _format_entry(entry: IgnoreEntry) -> str:
    lines = ["", "[[source]]" if entry.path else "[[passage]]"]
    for key, value in msgspec.to_builtins(entry).items():
        # A JSON string is a TOML basic string, except that TOML also requires DEL to be escaped.
        literal = json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
        lines.append(f"{key} = {literal}")
    return "\n".join(lines) + "\n"


def _read_ignore_file(path: Path) -> bytes:
    try:
        if not stat.S_ISREG(path.stat().st_mode):  # reading a FIFO or a device may block forever
            raise PlaglsError(f"{path} is not a regular file. Delete it.")
        return path.read_bytes()
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise PlaglsError(f"{path}: {error.strerror}. Check that you may read it.") from None


def _parse_entries(path: Path, data: bytes) -> list[IgnoreEntry]:
    try:
        table = tomllib.loads(data.decode("utf-8-sig"))
        if (version := table.get("version", _FORMAT_VERSION)) != _FORMAT_VERSION:
            raise PlaglsError(
                f"{path} has version = {version!r:.20}, but the supported version is "
                f"{_FORMAT_VERSION}. Update plagls to use it."
            )
        content = msgspec.convert(table, _IgnoreFile)
    except (ValueError, RecursionError) as error:
        raise PlaglsError(
            f"{path}: {error}. Correct it and save it as UTF-8 TOML, or delete it."
        ) from None
    tables = [*content.passage, *content.source]
    return msgspec.convert(tables, list[IgnoreEntry], from_attributes=True)


def _open_without_links(path: str | Path, flags: int) -> int:
    """An opener for `open` that refuses links, whose target may be outside the workspace."""
    remedy = "plagls does not write through links. Replace it with a regular file."
    if Path(path).is_symlink():
        raise PlaglsError(f"{path} is a symbolic link, and {remedy}")
    # O_NOFOLLOW covers a link created after the check above. Windows does not have it.
    descriptor = os.open(path, flags | getattr(os, "O_NOFOLLOW", 0), 0o666)
    if os.fstat(descriptor).st_nlink > 1:
        os.close(descriptor)
        raise PlaglsError(f"{path} is a hard link, and {remedy}")
    return descriptor


def _create_write_error(path: Path, error: OSError) -> PlaglsError:
    return PlaglsError(f"{path}: {error.strerror}. Check that you can write to it.")
