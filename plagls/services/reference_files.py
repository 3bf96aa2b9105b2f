"""Copies files into a reference directory, and finds one that is near a document."""

import filecmp
import shutil
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from plagls.bibliography.resolver import is_catalog_file
from plagls.config import DEFAULT_REFERENCE_DIRECTORY, Settings
from plagls.core.errors import PlaglsError
from plagls.lms.filenames import generate_numbered_names
from plagls.parsing.registry import get_rejection_reason, is_ignored_name


def copy_references(settings: Settings, paths: Sequence[Path]) -> None:
    """Copy `paths` to the first reference directory. No file is overwritten or duplicated.

    Raise PlaglsError before anything is copied if a file's format or size is not supported.
    """
    roots = settings.reference_directories
    directory = next((r for r in roots if r.is_dir() or not (r.exists() or r.suffix)), None)
    if not directory:
        raise PlaglsError("No reference folder is chosen. Choose one first.")
    try:
        for path in paths:
            if reason := _get_copy_rejection_reason(path):
                raise PlaglsError(f"{path.name}: {reason}.")
        directory.mkdir(parents=True, exist_ok=True)
        for path in paths:
            if not any(path.resolve().is_relative_to(root) for root in roots):
                _copy_file(path, directory)
    except OSError as error:
        raise PlaglsError(f"{error.filename or directory}: {error.strerror}.") from None


def _get_copy_rejection_reason(path: Path) -> str:
    if not path.is_file():
        return "not a file; choose the files themselves"
    if is_ignored_name(path.name):
        return "the name of a hidden, backup or lock file; rename it"
    if is_catalog_file(path.name):
        return ""
    return get_rejection_reason(path.name, path.stat().st_size)


def _copy_file(path: Path, directory: Path) -> None:
    for name in generate_numbered_names(path.name):
        target = directory / name
        if target.is_file() and filecmp.cmp(path, target, shallow=False):
            return
        if not target.exists(follow_symlinks=False):
            break
    try:
        shutil.copyfile(path, target)
    except OSError:
        target.unlink(missing_ok=True)
        raise


def find_nearby_references(document_path: Path, settings: Settings) -> Path | None:
    """Return a `references` directory beside the document, if no setting names other references.

    Inside the workspace, the document's ancestors are searched too, as for `chapters/one.tex`.
    """
    if settings.references:
        return None
    root = Path(settings.root)
    path = document_path.resolve()
    directories = [path.parent]
    if settings.references is None and path.is_relative_to(root):
        directories = list(takewhile(lambda parent: parent != root, path.parents))
    candidates = (directory / DEFAULT_REFERENCE_DIRECTORY for directory in directories)
    return next((candidate for candidate in candidates if candidate.is_dir()), None)
