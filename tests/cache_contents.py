"""Reads a cache directory for tests that look for retained text."""

import re
from compression import zstd
from contextlib import suppress

ZSTD_MAGIC = re.escape(bytes.fromhex("28b52ffd"))


def read_cache_bytes(directory):
    """Return the bytes of every file, and of every compressed page in them."""
    contents = []
    for path in directory.rglob("*"):
        with suppress(FileNotFoundError):  # a running server has just deleted it
            contents.append(path.read_bytes() if path.is_file() else b"")
    data = b"".join(contents)
    parts = [data]
    for frame in re.finditer(ZSTD_MAGIC, data):
        with suppress(zstd.ZstdError):  # the magic number also occurs by chance
            parts.append(zstd.ZstdDecompressor().decompress(data[frame.start() :]))
    return b"".join(parts)
