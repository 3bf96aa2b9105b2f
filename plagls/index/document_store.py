"""Stored texts with random access: any range can be read without reading the rest.

A file contains the UTF-8 of the masked text and, if it differs, of the raw text, in pages of
`_PAGE_CHARS` characters, each compressed with Zstandard. A header gives each page's byte offset,
line and checksum. The header's own length and checksum precede it.
"""

import os
import struct
from compression import zstd
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import BinaryIO, NamedTuple

import msgspec
import numpy as np
from xxhash import xxh3_64_intdigest

from plagls.core.lines import find_line_starts
from plagls.core.spans import get_line_number
from plagls.index.checksums import CorruptionError
from plagls.parsing.document import MaskedText

_PAGE_CHARS = 1 << 14
_COMPRESSION_LEVEL = 1
_CACHED_READ_COUNT = 64
_MAX_CACHED_PAGES = 2  # of one read
_PREFIX = struct.Struct("<IQ")  # the header's length and checksum


class _TextHeader(msgspec.Struct, array_like=True):
    masked_offsets: list[int]  # the first byte of each page, and the end of the last page
    raw_offsets: list[int]
    line_counts: list[int]  # the line endings before each page
    checksums: list[int]  # of the masked pages, then of the raw pages if those differ


class TextFragment(NamedTuple):
    text: str
    line: int  # 1-based, of its start; 0 for masked text


def write_text(file: BinaryIO, text: MaskedText) -> None:
    masked_pages = _encode_pages(text.masked)
    raw_pages = [] if text.raw == text.masked else _encode_pages(text.raw)
    compressor = zstd.ZstdCompressor(_COMPRESSION_LEVEL)
    pages = [compressor.compress(page, compressor.FLUSH_FRAME) for page in masked_pages + raw_pages]
    offsets = [0, *accumulate(map(len, pages))]
    header = msgspec.msgpack.encode(
        _TextHeader(
            offsets[: len(masked_pages) + 1],
            offsets[-len(masked_pages) - 1 :],
            _count_preceding_lines(raw_pages or masked_pages),
            [xxh3_64_intdigest(page) for page in pages],
        )
    )
    file.writelines((_PREFIX.pack(len(header), xxh3_64_intdigest(header)), header, *pages))


class TextReader:
    """Caches the last pages that it has verified, since a match's source is read several times."""

    def __init__(self) -> None:
        self._get_pages = lru_cache(_CACHED_READ_COUNT)(_decode_pages)

    def read_text(self, path: str, start: int, end: int | None, *, raw: bool) -> TextFragment:
        """Raise CorruptionError if the header or a page from `start` to `end` is corrupt."""
        start_page = start // _PAGE_CHARS
        end_page = None if end is None else end // _PAGE_CHARS + 1
        is_short = end_page is not None and end_page - start_page <= _MAX_CACHED_PAGES
        get_pages = self._get_pages if is_short else _decode_pages
        text, line_count = get_pages(path, start_page, end_page, raw)
        base = start_page * _PAGE_CHARS
        line = line_count + get_line_number(text, start - base) if raw else 0
        return TextFragment(text[start - base : None if end is None else end - base], line)


def read_masked_text(path: str) -> str:
    """Return the whole text, or raise CorruptionError."""
    return _decode_pages(path, 0, None, raw=False)[0]


def _decode_pages(path: str, start_page: int, end_page: int | None, raw: bool) -> tuple[str, int]:
    """Return the text of a range of pages, and for raw text, the line endings before it."""
    with open(path, "rb") as file:  # noqa: PTH123
        header = _read_header(file)
        offsets = header.raw_offsets if raw else header.masked_offsets
        page_count = len(offsets) - 1
        end_page = page_count if end_page is None else min(end_page, page_count)
        checksums = header.checksums[-page_count:] if raw else header.checksums
        pages = _read_pages(
            file, offsets[start_page : end_page + 1], checksums[start_page:end_page]
        )
    text = b"".join(map(zstd.decompress, pages)).decode(errors="surrogatepass")
    return text, header.line_counts[start_page] if raw else 0


def verify_text(path: str) -> None:
    """Raise CorruptionError if any part of the file is corrupt."""
    with open(path, "rb") as file:  # noqa: PTH123
        header = _read_header(file)
        _read_pages(file, sorted({*header.masked_offsets, *header.raw_offsets}), header.checksums)


def _encode_pages(text: str) -> list[bytes]:
    starts = range(0, len(text), _PAGE_CHARS)
    return [text[start : start + _PAGE_CHARS].encode(errors="surrogatepass") for start in starts]


def _count_preceding_lines(pages: list[bytes]) -> list[int]:
    """Return the number of line endings before the start of each page, and before the end."""
    if len(pages) == 1 and len(pages[0]) < _PAGE_CHARS:  # no read can start on a second page
        return [0]
    line_starts = find_line_starts(np.frombuffer(b"".join(pages), np.uint8))
    page_starts = [0, *accumulate(map(len, pages))]
    counts: list[int] = line_starts.searchsorted(page_starts, "right").tolist()
    return counts


def _read_header(file: BinaryIO) -> _TextHeader:
    if len(prefix := file.read(_PREFIX.size)) == _PREFIX.size:
        size, checksum = _PREFIX.unpack(prefix)
        data = file.read(min(size, os.fstat(file.fileno()).st_size))
        if xxh3_64_intdigest(data) == checksum:
            return msgspec.msgpack.decode(data, type=_TextHeader)
    raise CorruptionError(file.name)


def _read_pages(file: BinaryIO, offsets: list[int], checksums: list[int]) -> list[bytes]:
    """Read and verify consecutive pages. `file` must be positioned at the end of its header."""
    file.seek(offsets[0], os.SEEK_CUR)
    pages = [file.read(end - start) for start, end in pairwise(offsets)]
    if [xxh3_64_intdigest(page) for page in pages] != checksums:
        raise CorruptionError(file.name)
    return pages
