"""The files of one index: a manifest, segments, and a stored text for each digest."""

import hashlib
import os
import struct
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from weakref import WeakValueDictionary

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from plagls.core.filesystem import (
    create_private_directory,
    create_private_file,
    get_cache_directory,
    write_atomically,
)
from plagls.index.checksums import CorruptionError, map_array, write_array
from plagls.index.document_store import verify_text, write_text
from plagls.index.manifest import FileSignature, Manifest
from plagls.index.segments import Segment, SegmentFiles
from plagls.parsing.document import MaskedText

# Increment when parsers, character folding, stop words, fingerprints or the layout change.
VERSION = 11
_MANIFEST_NAME = "manifest.msgpack"
_MANIFEST_PREFIX = struct.Struct("<IQ")  # VERSION, and the checksum of the rest
_ARRAY_TYPES = {"postings": np.uint64, "offsets": np.uint32, "buckets": np.uint32}

# By index path and checksum, while they are in use, so that their decoded columns are reused.
_decoded_manifests = WeakValueDictionary[tuple[Path, int], Manifest]()


def get_indexes_root() -> Path:
    return get_cache_directory() / "indexes"


def _get_signature(status: os.stat_result) -> FileSignature:
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class IndexDirectory:
    path: Path

    @classmethod
    def for_source(cls, source_id: str) -> IndexDirectory:
        return cls(get_indexes_root() / hashlib.sha256(os.fsencode(source_id)).hexdigest()[:24])

    @property
    def source_id_path(self) -> Path:
        """The file that contains the source id. Its modification time is the last access."""
        return self.path / "folder"  # every release must find it, to evict another's indexes

    @property
    def cleanup_marker_path(self) -> Path:
        """This file exists while there may be texts that the manifest does not list."""
        return self.path / "needs-cleanup"

    def create_layout(self, source_id: str) -> None:
        for name in ("texts", "segments"):
            create_private_directory(self.path / name)
        if not self.source_id_path.exists():
            write_atomically(self.source_id_path, os.fsencode(source_id))

    def update_access_time(self) -> None:
        with suppress(OSError):
            os.utime(self.source_id_path)

    def has_manifest(self) -> bool:
        return (self.path / _MANIFEST_NAME).exists()

    def read_manifest(self) -> Manifest:
        """Return an empty manifest if the file is missing, corrupt or of another VERSION."""
        with (
            suppress(OSError, struct.error, msgspec.DecodeError),
            (self.path / _MANIFEST_NAME).open("rb", buffering=0) as file,
        ):
            version, checksum = _MANIFEST_PREFIX.unpack(file.read(_MANIFEST_PREFIX.size))
            if version == VERSION:
                if manifest := _decoded_manifests.get((self.path, checksum)):
                    return manifest
                if xxh3_64_intdigest(body := file.readall()) == checksum:
                    manifest = msgspec.msgpack.decode(body, type=Manifest)
                    return _decoded_manifests.setdefault((self.path, checksum), manifest)
        return Manifest()

    def write_manifest(self, manifest: Manifest) -> None:
        data = bytearray(_MANIFEST_PREFIX.size)
        msgspec.msgpack.Encoder().encode_into(manifest, data, -1)
        checksum = xxh3_64_intdigest(memoryview(data)[_MANIFEST_PREFIX.size :])
        _MANIFEST_PREFIX.pack_into(data, 0, VERSION, checksum)
        write_atomically(self.path / _MANIFEST_NAME, data)
        _decoded_manifests[self.path, checksum] = manifest

    def get_text_path(self, digest: str) -> str:
        return f"{self.path}{os.sep}texts{os.sep}{digest}"  # pathlib is too slow for each document

    def write_text(self, digest: str, text: MaskedText) -> None:
        path = self.get_text_path(digest)
        try:
            # No manifest refers to a new file yet, so it needs no atomic write.
            with create_private_file(path) as file:
                write_text(file, text)
        except FileExistsError:
            write_text(buffer := BytesIO(), text)
            write_atomically(Path(path), buffer.getvalue())

    def list_digests(self) -> set[str]:
        """Return the digests of the stored texts."""
        with suppress(OSError):
            return set(os.listdir(self.path / "texts"))  # noqa: PTH208
        return set()

    def write_segment(self, segment: Segment) -> tuple[str, list[FileSignature]]:
        """Return the segment's name. It is new, so that no mapped file is ever replaced."""
        name = os.urandom(8).hex()
        for array_name in _ARRAY_TYPES:
            write_array(self._get_array_path(name, array_name), getattr(segment, array_name))
        return name, self._read_segment_signatures(name)

    def open_segments(self, manifest: Manifest) -> dict[str, Segment]:
        """Map the segments whose signatures match `manifest`. Contents are verified when read."""
        segments = {}
        for name, segment in manifest.segments.items():
            with suppress(OSError, ValueError):
                if self._read_segment_signatures(name) == segment.signatures:
                    segments[name] = self._map_segment(name)
        return segments

    def find_corrupt_files(self, manifest: Manifest) -> set[str]:
        """Read everything; return the segment names and text digests that fail verification."""
        corrupt = set()
        for name, segment in self.open_segments(manifest).items():
            try:
                segment.verify_all()
            except CorruptionError:
                corrupt.add(name)
        for digest in manifest.list_digests():
            try:
                verify_text(self.get_text_path(digest))
            except CorruptionError, OSError:
                corrupt.add(digest)
        return corrupt

    def mark_corrupt(self) -> None:
        """Make the next update, in any process, verify every file. This needs no lock."""
        (self.path / "corrupt").touch(0o600)

    def is_marked_corrupt(self) -> bool:
        return (self.path / "corrupt").exists()

    def clear_corrupt_mark(self) -> None:
        (self.path / "corrupt").unlink(missing_ok=True)

    def delete_unreferenced_segments(self, manifest: Manifest) -> None:
        """Delete the segments that `manifest` does not list. The caller holds the write lock."""
        for path in (*(self.path / "segments").iterdir(), *self.path.glob("*.tmp")):
            if path.suffix[1:] not in _ARRAY_TYPES or path.stem not in manifest.segments:
                with suppress(OSError):  # Windows keeps a mapped file until a later update
                    path.unlink()

    def delete_unreferenced_texts(self, manifest: Manifest) -> None:
        """Like `delete_unreferenced_segments`, but raise OSError if a text remains."""
        errors = []
        for digest in self.list_digests() - manifest.list_digests():
            try:
                Path(self.get_text_path(digest)).unlink()
            except OSError as error:
                errors.append(error)
        if errors:
            raise errors[0]

    def _get_array_path(self, segment_name: str, array_name: str) -> Path:
        return self.path / "segments" / f"{segment_name}.{array_name}"

    def _read_segment_signatures(self, name: str) -> list[FileSignature]:
        return [_get_signature(self._get_array_path(name, array).stat()) for array in _ARRAY_TYPES]

    def _map_segment(self, name: str) -> Segment:
        files = SegmentFiles(
            *(
                map_array(self._get_array_path(name, array_name), dtype)
                for array_name, dtype in _ARRAY_TYPES.items()
            )
        )
        return Segment(files.postings.values, files.offsets.values, files.buckets.values, files)
