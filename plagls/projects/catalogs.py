"""The works that the citation keys of a project can refer to."""

from functools import lru_cache
from pathlib import Path

from plagls.bibliography.bibitems import parse_bibitems
from plagls.bibliography.resolver import parse_catalog
from plagls.core.draft_catalog import DraftCatalog
from plagls.core.errors import PlaglsError
from plagls.core.metadata import DocumentMetadata
from plagls.projects.file_tree import DiskTree, FileTree
from plagls.projects.project import Project
from plagls.projects.root_finder import RootFinder
from plagls.projects.typed_lists import find_typed_entries

_CACHED_CATALOG_COUNT = 8

_parse_cached = lru_cache(_CACHED_CATALOG_COUNT)(parse_catalog)


def load_project_catalog(tree: FileTree, project: Project) -> tuple[DraftCatalog, list[str]]:
    """Return the entries of the project's catalog files and reference lists, and any errors."""
    entries: list[DocumentMetadata] = []
    errors = []
    for path in project.catalog_paths:
        try:
            parsed, error = _parse_cached(path.suffix, tree.read_text(path))
        except PlaglsError as read_error:
            parsed, error = [], str(read_error)
        entries += (entry.metadata for entry in parsed)
        if error:
            errors.append(f"{path.name}: {error}")
    for path in project.bibitem_paths:
        try:
            entries += parse_bibitems(tree.read_text(path))
        except PlaglsError:
            continue  # the project has a notice for it
    is_text_missing = any(notice.is_text_missing for notice in project.notices)
    is_complete = bool(entries) and not (errors or project.has_missing_catalog or is_text_missing)
    paths = tuple(map(str, project.catalog_paths)) if isinstance(tree, DiskTree) else ()
    typed_entries = () if entries else find_typed_entries(tree, project)
    return DraftCatalog(tuple(entries), paths, is_complete, typed_entries), errors


class OpenFileCatalogLoader:
    """The CatalogLoader of a file that is open in a local editor."""

    def __init__(self, path: Path, workspace: Path) -> None:
        self.dependencies: frozenset[Path] = frozenset()  # the files that the last call accessed
        self._path = path
        self._workspace = workspace
        self._last_call: tuple[str, DraftCatalog] | None = None

    def __call__(self, text: str) -> DraftCatalog:
        catalog, self.dependencies = self._load_catalog(text)
        self._last_call = text, catalog
        return catalog

    def is_stale(self) -> bool:
        """Return whether the files on disk now give another catalog than the last call did."""
        if not (last_call := self._last_call):
            return False
        catalog, self.dependencies = self._load_catalog(last_call[0])
        return catalog != last_call[1]

    def _load_catalog(self, text: str) -> tuple[DraftCatalog, frozenset[Path]]:
        path = DiskTree().identify_file(str(self._path))
        tree = DiskTree({path: text})
        if not (project := RootFinder(tree, self._workspace).find_project(path)):
            return DraftCatalog(), frozenset()
        catalog, _ = load_project_catalog(tree, project)
        return catalog, frozenset(tree.accessed_paths - {path})
