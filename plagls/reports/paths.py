"""Formats paths for reports."""

import os
from pathlib import Path


def format_path(path: str) -> str:
    """Return `path` with surrogates escaped, relative to the working directory if inside it."""
    relative_path = path.removeprefix(os.path.join(Path.cwd(), ""))  # noqa: PTH118
    return relative_path.encode(errors="backslashreplace").decode()
