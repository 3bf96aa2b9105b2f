"""Recognition of plagls's own reports, which quote students and must not be read as documents."""

import codecs
import os
import re
from contextlib import suppress
from pathlib import Path

OWN_OUTPUT_REASON = (
    "a report by plagls, so it is not read; save reports elsewhere. "
    "If it is someone's work, it imitates a report, so read it yourself"
)
_EDGE_BYTES = 8192  # how much of a file's start and end is searched; even, for UTF-16
_HTML_HEAD = re.compile(
    r'\s*<!DOCTYPE html>\s*<html lang="en">\s*<head>(?:\s*<meta [^>]*>)*?'
    r'\s*<meta name="referrer" content="no-referrer">(?:\s*<meta [^>]*>)+'
    r"\s*<title>(?:Similarity report|Class comparison)</title>"
)
# Every report states its scope, in words that end as in `format_scope`.
_SCOPE_SUFFIX = "; not the web"
_JSON_SCOPE = re.compile(rf'(?m)^ +"compared": ".*{_SCOPE_SUFFIX}"')
_TEXT_FOOTER = re.compile(
    rf"(?m)^Compared .*{_SCOPE_SUFFIX}\.\r?(?:\n(?:A finding is evidence .*|plagls: .*|\r?))*\Z"
)
_STANDARD_STREAM_DESCRIPTORS = (1, 2)


def is_own_output(path: str, content: bytes | Path) -> bool:
    """Return whether the file at `path` is a report, or is about to receive one."""
    try:
        head, tail = _read_edges(content)
    except OSError:  # it is reported when the file is parsed
        return False
    if len(head) < _EDGE_BYTES and _is_standard_stream(path):
        return True
    if not head:  # `tee` and PowerShell create the file, and give plagls a pipe
        return "report" in Path(path).name.lower()
    # Windows PowerShell redirects as UTF-16.
    encoding = "utf-16-le" if head.startswith(codecs.BOM_UTF16_LE) else "utf-8"
    start = head.decode(encoding, "replace").removeprefix("\ufeff")
    if _HTML_HEAD.match(start):
        return True
    end = tail.decode(encoding, "replace")
    pattern = _JSON_SCOPE if start.startswith("{") else _TEXT_FOOTER
    return _SCOPE_SUFFIX in end and bool(pattern.search(end))


def _read_edges(content: bytes | Path) -> tuple[bytes, bytes]:
    if isinstance(content, bytes):
        return content[:_EDGE_BYTES], content[-_EDGE_BYTES:]
    with content.open("rb") as file:
        head = file.read(_EDGE_BYTES)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _EDGE_BYTES))
        return head, file.read(_EDGE_BYTES)


def _is_standard_stream(path: str) -> bool:
    with suppress(OSError, ValueError):
        status = os.stat(path)  # noqa: PTH116 (pathlib is slow)
        # Some file systems give every file the inode number 0.
        return status.st_ino != 0 and any(
            os.path.samestat(status, os.fstat(descriptor))
            for descriptor in _STANDARD_STREAM_DESCRIPTORS
        )
    return False
