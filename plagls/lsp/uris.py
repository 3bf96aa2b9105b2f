"""Document URIs, which clients encode in more than one way."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

DRAFT_SCHEME = "plagls-draft"  # the extracted text of the binary file at the same path
NOTEBOOK_CELL_SCHEME = "vscode-notebook-cell"
_DRIVE_LETTER = re.compile(r"/[a-zA-Z]:")


def get_file_path(uri: str) -> Path | None:
    """Return None unless `uri` names a file. Neovim's URI for an untitled buffer is `file://`.

    Unlike `Path.from_uri`, this accepts another platform's paths, which remote clients send.
    """
    scheme, host, path = _split_uri(uri)
    if scheme != "file" or not path:
        return None
    if host:
        path = f"//{host}{path}"
    elif _DRIVE_LETTER.match(path):
        path = path[1].lower() + path[2:]
    return None if "\0" in path else Path(path)


def get_document_path(uri: str) -> Path | None:
    """Return the file of a document: that of its `file:` URI, its binary draft or its notebook."""
    scheme = _split_uri(uri)[0]
    if scheme == NOTEBOOK_CELL_SCHEME:  # in a remote window, its authority is the window's
        return get_file_path(f"file://{urlsplit(uri).path}")
    return get_file_path(f"file{uri[len(scheme) :]}" if scheme == DRAFT_SCHEME else uri)


def get_scheme_and_name(uri: str) -> tuple[str, str]:
    """Return the scheme and the last path segment. Both are empty if `uri` is malformed."""
    scheme, _, path = _split_uri(uri)
    return scheme, path.rpartition("/")[2]


def normalize_uri(uri: str) -> str:
    """Return a key that is independent of percent-encoding and of the case of a drive letter."""
    path = get_file_path(uri)
    return f"file:{path.as_posix()}" if path else uri


def _split_uri(uri: str) -> tuple[str, str, str]:
    """Return the scheme, and the decoded host and path."""
    try:
        parts = urlsplit(uri)
    except ValueError:
        return "", "", ""
    return parts.scheme, unquote(parts.netloc), unquote(parts.path)
