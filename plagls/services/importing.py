"""Import of an LMS export, and sync of an LMS course, into a reference directory."""

from collections.abc import Sequence
from pathlib import Path

from plagls.config import DEFAULT_REFERENCE_DIRECTORY, load_settings
from plagls.core.errors import PlaglsError
from plagls.core.progress import ProgressCallback
from plagls.lms.directory_sync import SyncResult, sync_directory
from plagls.lms.export_reader import open_export
from plagls.lms.import_manifest import read_import_records


def find_default_target_directory(working_directory: Path) -> Path:
    """Return the first reference directory in the settings that apply to `working_directory`.

    Raise PlaglsError if there is none, or if its configured path contains a dangling link.
    """
    settings = load_settings(working_directory)
    directories = [path for path in settings.reference_directories if not path.is_file()]
    if not directories:
        raise PlaglsError("plagls.toml names no reference folder. Name one with --into.")
    directory = directories[0]
    for configured_path in settings.references or (DEFAULT_REFERENCE_DIRECTORY,):
        if settings.resolve_path(configured_path) == directory:
            unresolved_path = Path(settings.root, Path(configured_path).expanduser())
            for path in (unresolved_path, *unresolved_path.parents):
                if path.is_symlink() and not path.exists():
                    raise PlaglsError(f"{path} is a dangling link. Correct or delete it.")
    return directory


def import_export(
    export_path: Path, target_directory: Path, progress: ProgressCallback
) -> SyncResult:
    """Add the items of `export_path` to `target_directory`. No file is replaced or deleted."""
    if not export_path.exists():
        raise PlaglsError(f"{export_path} does not exist. Check the path.")
    if target_directory.resolve().is_relative_to(export_path.resolve()):
        raise PlaglsError(
            f"{target_directory} lies inside what is imported ({export_path}). "
            "Name another directory with --into."
        )
    with open_export(export_path, read_import_records(target_directory)) as listing:
        return sync_directory(target_directory, listing, progress)


def sync_course(
    address: str,
    token: str,
    assignment_selectors: Sequence[str],
    target_directory: Path,
    progress: ProgressCallback,
) -> SyncResult:
    """Update `target_directory` from the Canvas or Moodle course whose web page is at `address`.

    `assignment_selectors` are the names or ids of the assignments whose submissions to fetch.
    """
    from plagls.lms.remote_course import open_remote_course  # import_export does not need httpx

    with open_remote_course(address, token, assignment_selectors) as listing:
        return sync_directory(target_directory, listing, progress)
