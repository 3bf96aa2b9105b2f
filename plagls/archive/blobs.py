"""Content-addressed storage of uploaded files."""

import hashlib
import io
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from plagls.core.filesystem import create_private_directory


@dataclass(frozen=True)
class BlobStore:
    root: Path

    @property
    def temporary_directory(self) -> Path:
        """For partial files. The server empties it when it starts."""
        return create_private_directory(self.root / "tmp")

    def get_path(self, sha256: str) -> Path:
        return self.root / sha256[:2] / sha256

    def read_bytes(self, sha256: str) -> bytes:
        return self.get_path(sha256).read_bytes()

    def store_content(self, content: bytes | IO[bytes] | Path) -> str:
        """Store `content` durably, and return its SHA-256. A stream must be seekable."""
        if isinstance(content, Path):
            with content.open("rb") as source:
                is_stored = content == self.get_path(content.name)
                return content.name if is_stored else self.store_content(source)
        stream = io.BytesIO(content) if isinstance(content, bytes) else content
        sha256 = compute_digest(stream)
        path = self.get_path(sha256)
        if path.exists():
            return sha256
        stream.seek(0)
        descriptor, temporary_name = tempfile.mkstemp(dir=self.temporary_directory)
        try:
            with os.fdopen(descriptor, "wb") as file:
                shutil.copyfileobj(stream, file)
                file.flush()
                os.fsync(descriptor)
            create_private_directory(path.parent)
            Path(temporary_name).replace(path)
        finally:
            Path(temporary_name).unlink(missing_ok=True)
        _sync_directory(path.parent)
        return sha256

    def list_digests(self) -> set[str]:
        return {path.name for path in self.root.glob("??/*")}

    def delete_blob(self, sha256: str) -> None:
        self.get_path(sha256).unlink(missing_ok=True)

    def delete_temporary_files(self) -> None:
        shutil.rmtree(self.temporary_directory)


def compute_digest(content: bytes | IO[bytes] | Path) -> str:
    """Return the key that `content` has as a blob."""
    if isinstance(content, Path):
        with content.open("rb") as file:
            return compute_digest(file)
    stream = io.BytesIO(content) if isinstance(content, bytes) else content
    stream.seek(0)
    return hashlib.file_digest(cast("io.BufferedIOBase", stream), "sha256").hexdigest()


def _sync_directory(path: Path) -> None:
    """Make a rename into `path` survive a power loss. Windows cannot open a directory."""
    if sys.platform != "win32":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
