"""Zip reading with limits on size and member count."""

import lzma
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

from plagls.core.errors import PlaglsError
from plagls.lms.errors import ItemUnavailableError
from plagls.lms.filenames import add_copy_number
from plagls.parsing.hidden_files import is_ignored_submission_name
from plagls.parsing.registry import is_ignored_name

MAX_FILE_BYTES = 256 << 20
MAX_ARCHIVE_BYTES = 4 << 30  # uncompressed
MAX_ARCHIVE_FILES = 100_000
FILE_TOO_LARGE_REASON = f"larger than {MAX_FILE_BYTES >> 20} MB; save its text in a smaller file"

# What zipfile raises for corrupt data or an unsupported feature.
ARCHIVE_ERRORS = (
    BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    ValueError,
    RuntimeError,
)
_ENCRYPTED_FLAG = 0x1


def open_zip(file: Path | IO[bytes], display_path: str) -> ZipFile:
    """Open `file`, or raise a PlaglsError whose message starts with `display_path`."""
    try:
        try:
            # Canvas and macOS write UTF-8 names without setting the UTF-8 flag.
            return ZipFile(file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            return ZipFile(file)
    except (FileNotFoundError, PermissionError) as error:
        raise PlaglsError(f"{display_path}: {error.strerror}. Check the path.") from None
    except ARCHIVE_ERRORS:
        raise PlaglsError(f"{display_path} is not a whole zip file. Download it again.") from None


def check_archive_limits(
    display_path: str, file_count: int, file_sizes: Iterable[int], loaded_bytes: int = 0
) -> None:
    """Raise PlaglsError if `file_count`, or `file_sizes` plus `loaded_bytes`, is over its limit.

    Files over MAX_FILE_BYTES are never read, so their sizes do not count.
    """
    total_bytes = loaded_bytes + sum(size for size in file_sizes if size <= MAX_FILE_BYTES)
    if file_count > MAX_ARCHIVE_FILES or total_bytes > MAX_ARCHIVE_BYTES:
        raise PlaglsError(
            f"{display_path} unpacks to more than {MAX_ARCHIVE_BYTES >> 30} GB or "
            f"{MAX_ARCHIVE_FILES:,} files. Unpack it yourself, and keep only the documents."
        )


def iter_members(archive: ZipFile) -> Iterator[tuple[str, ZipInfo]]:
    """Yield each file that is not ignored, with a unique path that uses forward slashes."""
    copy_counts: dict[str, int] = {}
    for member in archive.infolist():
        path = member.filename.replace("\\", "/")
        if path.endswith("/") or not PurePosixPath(path).name or _is_ignored_path(path):
            continue
        unique_path = path
        while unique_path in copy_counts:
            copy_counts[path] += 1
            unique_path = add_copy_number(path, copy_counts[path])
        copy_counts[unique_path] = 1
        yield unique_path, member


def _is_ignored_path(path: str) -> bool:
    *directories, name = (part for part in path.split("/") if part != ".")
    return (name != ".." and is_ignored_submission_name(name)) or any(
        is_ignored_name(directory) for directory in directories if directory != ".."
    )


def read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    """Raise ItemUnavailableError if `member` is too large, encrypted or corrupt."""
    if member.file_size > MAX_FILE_BYTES:
        raise ItemUnavailableError(FILE_TOO_LARGE_REASON)
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise ItemUnavailableError("locked with a password; unpack the zip yourself")
    try:
        with archive.open(member) as stream:
            return stream.read(member.file_size + 1)  # bounded, in case the declared size is false
    except ARCHIVE_ERRORS:
        raise ItemUnavailableError(
            "damaged, or packed by an unusual method; download it again, or unpack it yourself"
        ) from None
