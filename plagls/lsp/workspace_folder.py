"""The state that applies to the documents of one workspace folder."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from weakref import WeakKeyDictionary

from plagls.engine.snapshot import Snapshot
from plagls.engine.suppressions import Suppressions
from plagls.lsp.source_locations import SourceLocator
from plagls.projects.catalogs import OpenFileCatalogLoader
from plagls.services.index_service import IndexService
from plagls.services.snapshot_handle import SnapshotHandle

# All sessions on a snapshot share one cache of locations.
_locators = WeakKeyDictionary[Snapshot, SourceLocator]()


@dataclass(eq=False)
class FolderContext:
    index_service: IndexService
    suppressions: Suppressions  # without a root, they are the client's to store
    settings_errors: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.snapshot_handle = SnapshotHandle(self.index_service)
        self.ignore_file_lock = asyncio.Lock()

    def create_catalog_loader(self, path: Path | None) -> OpenFileCatalogLoader | None:
        root = Path(self.index_service.manager.settings.root).resolve()
        return OpenFileCatalogLoader(path, root) if path else None

    def get_source_key(self, path: str) -> str:
        """Return the path of a source in ignore entries. A remote client stores its entries."""
        is_shared = self.index_service.is_shared
        return self.get_source_locator().get_relative_path(path) if is_shared else path

    def get_source_locator(self) -> SourceLocator:
        snapshot = self.snapshot_handle.snapshot
        if (locator := _locators.get(snapshot)) is None:
            locator = SourceLocator(snapshot.index, snapshot.settings, self.index_service.is_shared)
            _locators[snapshot] = locator
        return locator
