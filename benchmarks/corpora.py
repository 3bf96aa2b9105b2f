"""Reference directories built from the public corpora that docs/accuracy.md lists."""

import shutil
from pathlib import Path


def create_large_reference_directory(data_directory: Path, workspace: Path) -> Path:
    """Copy 92 MB of references into `workspace`: 3,230 web pages and 100 novels."""
    references = workspace / "references"
    shutil.copytree(data_directory / "pan13/src", references / "web")
    shutil.copytree(data_directory / "novels", references / "novels")
    return references
