"""Merges the settings of one workspace folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from plagls.config import Settings, find_settings_file, load_settings
from plagls.core.errors import PlaglsError

_EDITOR_KEYS = frozenset(Settings.__struct_fields__) - {"root"}
_PATH_KEYS = ("references", "templates", "own_work")
# Lua has one value for an empty list and an empty table, and a cleared text field gives "".
_UNSET_VALUES: tuple[object, ...] = (None, "", [], {})


def resolve_folder_settings(
    directory: Path | None, cli_overrides: Mapping[str, Any], editor_section: object
) -> tuple[Settings, list[str]]:
    """Apply plagls.toml, `cli_overrides` and `editor_section`, in that order.

    Return the settings, and an error message for each invalid value that was skipped.
    """
    settings, errors = _load_base_settings(directory)
    settings = settings.apply_overrides(cli_overrides, "the command line")
    for key, value in editor_section.items() if isinstance(editor_section, dict) else ():
        if key not in _EDITOR_KEYS or value in _UNSET_VALUES:
            continue
        try:
            settings = settings.apply_overrides({key: value}, f"the editor's setting plagls.{key}")
        except PlaglsError as error:
            errors.append(str(error))
            continue
        if key in _PATH_KEYS and directory:
            paths = [p if p.startswith("~") else str(directory / p) for p in getattr(settings, key)]
            settings = settings.apply_overrides({key: paths}, "the editor")
    try:
        for path in (*(settings.references or ()), *settings.templates, *settings.own_work):
            settings.resolve_path(path)
    except (OSError, RuntimeError, ValueError) as error:
        errors.append(f"{path!r} is not a usable path ({error}). Correct it in the settings.")
        settings = replace(settings, references=(), templates=(), own_work=())
    return settings, errors


def _load_base_settings(directory: Path | None) -> tuple[Settings, list[str]]:
    if directory is None:  # the home directory is not a safe default for the references
        return Settings(str(Path.home()), references=()), []
    try:
        return load_settings(directory), []
    except PlaglsError as error:
        settings_path = find_settings_file(directory)
        root = settings_path.parent if settings_path else directory
        return Settings(root=str(root)), [str(error)]
