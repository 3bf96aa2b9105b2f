"""Settings and their defaults."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import msgspec

from plagls.config.paths import validate_path
from plagls.config.search_baselines import ChunkSettings, ClusterSettings
from plagls.config.style_baseline import OutlierSettings
from plagls.core.errors import PlaglsError

SETTINGS_FILE_NAME = "plagls.toml"
DEFAULT_REFERENCE_DIRECTORY = "references"
_PATH_LIST_KEYS = ("references", "templates", "public", "own_work")

SearchMethod = Literal["pairs", "clusters", "chunks"]
StyleMethod = Literal["segments", "outliers", "off"]
Sensitivity = Literal["low", "normal", "high"]


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Paths are relative to `root`: the directory of plagls.toml, or else the workspace."""

    root: str = "."
    references: tuple[str, ...] | None = None  # None: the default, which may be missing
    templates: tuple[str, ...] = ()  # files or directories whose text is never a finding
    own_work: tuple[str, ...] = ()  # files or directories that the writer wrote
    public: tuple[str, ...] = ()  # files, directories or globs that a course daemon may show
    method: SearchMethod = "pairs"
    style: StyleMethod = "segments"
    sensitivity: Sensitivity = "normal"
    meaning: bool = False
    meaning_model: str = ""  # a Hugging Face name or a directory; empty for the default
    clusters: ClusterSettings = ClusterSettings()
    chunks: ChunkSettings = ChunkSettings()
    outliers: OutlierSettings = OutlierSettings()

    def resolve_path(self, path: str) -> Path:
        return (Path(self.root) / Path(path).expanduser()).resolve()

    @property
    def reference_directories(self) -> tuple[Path, ...]:
        """The references and `own_work`, except any path that is nested in another."""
        configured = (DEFAULT_REFERENCE_DIRECTORY,) if self.references is None else self.references
        directories = dict.fromkeys(map(self.resolve_path, (*configured, *self.own_work)))
        return tuple(
            d for d in directories if not any(parent in directories for parent in d.parents)
        )

    def apply_overrides(self, overrides: Mapping[str, Any], origin: str) -> Settings:
        """Return a copy with the `overrides` that are not None. Errors name `origin`."""
        merged = msgspec.to_builtins(self)
        for key, value in overrides.items():
            if isinstance(value, Mapping) and isinstance(merged.get(key), dict):
                merged[key] |= {name: item for name, item in value.items() if item is not None}
            elif isinstance(value, str) and key in _PATH_LIST_KEYS:
                merged[key] = [value]
            elif value is not None:
                merged[key] = value
        try:
            settings = msgspec.convert(merged, Settings)
        except msgspec.ValidationError as error:
            problem = str(error).replace("`$.", "`")
            raise PlaglsError(
                f"{origin}: {problem}. Correct or remove it; docs/settings.md lists the choices."
            ) from None
        paths = {key: getattr(settings, key) or () for key in _PATH_LIST_KEYS}
        paths["meaning_model"] = (settings.meaning_model,)
        for key, values in paths.items():
            if overrides.get(key) is not None:
                for value in values:
                    validate_path(f"{origin}: {key}", value, settings.root)
        return settings


def find_settings_file(start: Path) -> Path | None:
    """Return the nearest plagls.toml in or above the directory `start`."""
    candidates = (directory / SETTINGS_FILE_NAME for directory in (start, *start.parents))
    # A broken symlink is returned too, so that it is reported instead of being ignored.
    return next((path for path in candidates if path.is_file() or _is_broken_link(path)), None)


def _is_broken_link(path: Path) -> bool:
    return path.is_symlink() and not path.exists()


def load_settings(start: Path) -> Settings:
    """Load the settings that apply in `start`, a workspace or working directory.

    Never pass a checked file's directory: a submission could include its own plagls.toml.
    """
    start = start.resolve()
    path = find_settings_file(start)
    if path is None:
        return Settings(root=str(start))
    try:
        overrides = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise PlaglsError(f"{path}: {error}. Correct it, and save it as UTF-8 TOML.") from None
    return Settings().apply_overrides({**overrides, "root": str(path.parent)}, str(path))
