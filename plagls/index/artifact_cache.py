"""Checksummed files of NumPy arrays that a detector derives from indexed documents."""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from plagls.core.filesystem import write_atomically
from plagls.index import directory

Arrays = dict[str, NDArray[Any]]
_PackedArrays = dict[str, tuple[str, tuple[int, ...], memoryview]]  # dtype, shape and bytes


class ArrayCache(NamedTuple):
    """Content artifacts, keyed by a document's digest and by `producer_key`."""

    path: Path | None  # from IndexReader.get_artifact_path; None disables the cache
    producer_key: str  # the producer's version and parameters

    def load_arrays(self, digest: str) -> Arrays:
        if self.path is None:
            return {}
        return read_arrays(self.path / self._get_file_name(digest), self.producer_key)

    def save_arrays(self, digest: str, arrays: Arrays) -> None:
        if self.path is not None:
            write_arrays(self.path / self._get_file_name(digest), self.producer_key, arrays)

    def _get_file_name(self, digest: str) -> str:
        """Courses with different settings may share a document, so each key has its own file."""
        return f"{digest}.{zlib.crc32(self.producer_key.encode(errors='replace')):08x}"


def write_arrays(path: Path, cache_key: str, arrays: Arrays) -> None:
    """`cache_key` identifies everything that `arrays` depend on, apart from `path`."""
    body = msgspec.msgpack.encode(
        {name: (array.dtype.str, array.shape, array.tobytes()) for name, array in arrays.items()}
    )
    with suppress(OSError):  # a full disk costs only the time to compute the arrays again
        write_atomically(path, msgspec.msgpack.encode((_format_header(cache_key, body), body)))


def read_arrays(path: Path, cache_key: str) -> Arrays:
    """Return no arrays if `path` is missing or corrupt, or has another version or `cache_key`."""
    with suppress(OSError, ValueError, msgspec.DecodeError):
        header, body = msgspec.msgpack.decode(path.read_bytes(), type=tuple[str, memoryview])
        if header == _format_header(cache_key, body):
            packed = msgspec.msgpack.decode(body, type=_PackedArrays)
            return {
                name: np.frombuffer(data, dtype).reshape(shape).copy()
                for name, (dtype, shape, data) in packed.items()
            }
    return {}


def _format_header(cache_key: str, body: bytes | memoryview) -> str:
    return f"{directory.VERSION} {zlib.crc32(body)} {cache_key}"
