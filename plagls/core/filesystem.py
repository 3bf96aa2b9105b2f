"""The cache directory, and owner-only and atomic file creation."""

import os
import tempfile
from pathlib import Path
from typing import BinaryIO

import platformdirs


def get_cache_directory() -> Path:
    override = os.environ.get("PLAGLS_CACHE_DIR")
    return Path(override).absolute() if override else platformdirs.user_cache_path("plagls", False)


def create_private_directory(path: Path) -> Path:
    """Create `path` and its missing parents with mode 0700."""
    if not path.is_dir():
        create_private_directory(path.parent)
        path.mkdir(0o700, exist_ok=True)
    return path


def create_private_file(path: str | Path) -> BinaryIO:
    """Create `path` with mode 0600. Raise FileExistsError if it exists."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


def write_atomically(
    path: Path,
    data: bytes | bytearray,
    *,
    temporary_directory: Path | None = None,
    fsync: bool = False,
) -> None:
    """Write an owner-only file so that a reader sees all of it or none, even after a crash.

    `temporary_directory` must be on the file system of `path`. With `fsync`, the data also
    survives a power loss; caches have checksums instead, and are rebuilt.
    """
    create_private_directory(path.parent)
    descriptor, temporary_path = tempfile.mkstemp(".tmp", dir=temporary_directory or path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            if fsync:
                file.flush()
                os.fsync(descriptor)
        Path(temporary_path).replace(path)
    finally:
        Path(temporary_path).unlink(missing_ok=True)
