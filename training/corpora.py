"""Reading and partitioning the public corpora that docs/accuracy.md lists."""

import zlib
from functools import cache
from pathlib import Path

from plagls.parsing.decoding import decode_text


@cache
def read_text(path: Path) -> str:
    return decode_text(path.read_bytes())


def get_author_id(file_name: str) -> str:
    """Return a key that all documents of one author share.

    A student paper is named subject.level.student.paper. Any other document has a key of its own.
    """
    if file_name.count(".") > 2:
        return file_name.rsplit(".", 2)[0]
    return file_name.removesuffix(".txt")


def get_fold(file_name: str) -> int:
    """Return the cross-validation fold, 0 or 1. All documents of an author are in one fold."""
    return zlib.crc32(get_author_id(file_name).encode()) // 7 % 2
