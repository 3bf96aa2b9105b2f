"""Array files with a checksum per block, so that a reader verifies only the blocks that it uses.

Layout: the array's bytes, zero-padded to a multiple of `BLOCK_BYTES`; one 32-bit checksum per
block; and the array's size. A checksum is a multiply-shift hash of the block's 64-bit words, its
number and the file name, so a misplaced block also fails. NumPy computes it for many blocks at
once: calling a hash library for each block made a batch check a third slower.
"""

import mmap
import os
import sys
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import DTypeLike, NDArray
from xxhash import xxh3_64_intdigest

from plagls.core.arrays import find_equal_runs
from plagls.core.filesystem import create_private_file

BLOCK_BYTES = 128  # a lookup reads a whole block per fingerprint; checksums add 3% to a file
_WORDS_PER_BLOCK = BLOCK_BYTES // 8
_CHECKSUM_TYPE = np.dtype("<u4")
_SIZE_BYTES = 8
_BATCH_BLOCKS = 1 << 13  # hashed at once, so that the temporaries fit the CPU cache
# Arbitrary odd numbers: one for each word of a block, and one for the block's number.
_MULTIPLIERS = np.array(
    [xxh3_64_intdigest(bytes([index])) | 1 for index in range(_WORDS_PER_BLOCK + 1)], np.uint64
)

# By path, inode and size. Revisions share a mapping, since a new one faults on every page again.
_mappings = WeakValueDictionary[tuple[Path, int, int], mmap.mmap]()


class CorruptionError(ValueError):
    """A cached file differs from what was written. `args[0]` is its path."""

    def __str__(self) -> str:
        return f"the cache file {self.args[0]} is corrupt"


def _compute_checksums(
    path: Path, blocks: NDArray[np.uint64], block_numbers: NDArray[np.intp]
) -> NDArray[np.uint32]:
    """`blocks` is (len(block_numbers), _WORDS_PER_BLOCK)."""
    hashes = blocks @ _MULTIPLIERS[:-1]
    hashes += block_numbers.astype(np.uint64) * _MULTIPLIERS[-1]
    hashes += np.uint64(xxh3_64_intdigest(os.fsencode(path.name)))
    checksums: NDArray[np.uint32] = (hashes >> np.uint64(32)).astype(_CHECKSUM_TYPE)
    return checksums


class ArrayFile(NamedTuple):
    """A memory-mapped array. Verification is never cached: mapped pages can change at any time."""

    path: Path
    values: NDArray[Any]  # (rows,)
    blocks: NDArray[np.uint64]  # (blocks, _WORDS_PER_BLOCK) the same bytes, with their padding
    checksums: NDArray[np.uint32]  # (blocks,)

    def verify_rows(self, rows: NDArray[np.intp]) -> None:
        """Raise CorruptionError if a block that contains one of `rows` is corrupt."""
        block_numbers = rows // (BLOCK_BYTES // self.values.itemsize)
        self._verify_blocks(block_numbers[find_equal_runs(block_numbers)[0]])

    def verify_all(self) -> None:
        self._verify_blocks(np.arange(len(self.blocks)))

    def _verify_blocks(self, block_numbers: NDArray[np.intp]) -> None:
        for start in range(0, len(block_numbers), _BATCH_BLOCKS):
            batch = block_numbers[start : start + _BATCH_BLOCKS]
            actual = _compute_checksums(self.path, self.blocks.take(batch, 0), batch)
            if (actual != self.checksums[batch]).any():
                raise CorruptionError(self.path)


def write_array(path: Path, values: NDArray[Any]) -> None:
    """Create `path` from a contiguous one-dimensional array."""
    data = values.view(np.uint8)
    checksums = []
    with create_private_file(path) as file:
        for start in range(0, len(data), _BATCH_BLOCKS * BLOCK_BYTES):
            batch = data[start : start + _BATCH_BLOCKS * BLOCK_BYTES]
            if padding := -len(batch) % BLOCK_BYTES:
                batch = np.pad(batch, (0, padding))
            file.write(batch.data)
            blocks = batch.view("<u8").reshape(-1, _WORDS_PER_BLOCK)
            block_numbers = np.arange(len(blocks)) + start // BLOCK_BYTES
            checksums.append(_compute_checksums(path, blocks, block_numbers).tobytes())
        file.writelines((*checksums, _encode_size(len(data))))


def _encode_size(byte_count: int) -> bytes:
    """Return 6 bytes of size and 2 of its hash, since no block's checksum covers the size."""
    encoded = byte_count.to_bytes(_SIZE_BYTES - 2, "little")
    return encoded + (xxh3_64_intdigest(encoded) & 0xFFFF).to_bytes(2, "little")


def _map_file(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        key = path, status.st_ino, status.st_size
        if (mapping := _mappings.get(key)) is None:
            if sys.platform == "win32":
                mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            else:  # a descriptor for each mapping would exceed the limit on open files
                mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ, trackfd=False)
            _mappings[key] = mapping
    return mapping


def map_array(path: Path, dtype: DTypeLike) -> ArrayFile:
    """Map a file from `write_array`, reading only its size. Raise ValueError if that is wrong."""
    mapping = _map_file(path)
    trailer = mapping[-_SIZE_BYTES:]
    byte_count = int.from_bytes(trailer[:-2], "little")
    block_count = -(-byte_count // BLOCK_BYTES)
    blocks_end = block_count * BLOCK_BYTES
    checksums_end = blocks_end + block_count * _CHECKSUM_TYPE.itemsize
    if trailer != _encode_size(byte_count) or len(mapping) != checksums_end + _SIZE_BYTES:
        raise CorruptionError(path)
    data = np.frombuffer(mapping, np.uint8)
    return ArrayFile(
        path,
        data[:byte_count].view(dtype),
        data[:blocks_end].view("<u8").reshape(-1, _WORDS_PER_BLOCK),
        data[blocks_end:checksums_end].view(_CHECKSUM_TYPE),
    )
