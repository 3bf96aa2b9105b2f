"""Checks an open document again when its bibliography, or its root document, changes on disk."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from plagls.corpus.watcher import DirectoryWatcher
from plagls.lsp.document import OpenDocument
from plagls.services.scheduler import Scheduler, WorkKind


class CatalogWatcher:
    """Only for a local session. One operating-system watcher serves all of its documents."""

    def __init__(
        self, scheduler: Scheduler, list_documents: Callable[[], Iterable[OpenDocument]]
    ) -> None:
        self._scheduler = scheduler
        self._list_documents = list_documents
        self._lock = asyncio.Lock()
        self._paths: frozenset[Path] = frozenset()
        self._watcher: DirectoryWatcher | None = None

    def update_paths(self) -> None:
        """Watch the files that the catalogs of the open documents were last loaded from."""
        loaders = filter(None, (document.catalog_loader for document in self._list_documents()))
        paths = frozenset[Path]().union(*(loader.dependencies for loader in loaders))
        if paths != self._paths:
            self._paths = paths
            self._scheduler.start_task(self._restart_watcher())

    async def _restart_watcher(self) -> None:
        loop = asyncio.get_running_loop()

        def handle_change() -> None:
            loop.call_soon_threadsafe(lambda: self._scheduler.start_task(self._recheck_stale()))

        async with self._lock:
            if self._watcher:
                self._watcher.stop()
                self._watcher = None
            if self._paths:
                self._watcher = DirectoryWatcher(sorted(self._paths), handle_change)
                with suppress(OSError):
                    await self._scheduler.run_in_pool(WorkKind.FILE_IO, self._watcher.start)
        await self._recheck_stale()  # a file may have changed before it was watched

    async def _recheck_stale(self) -> None:
        async with self._lock:
            for document in list(self._list_documents()):
                if not (loader := document.catalog_loader):
                    continue
                if await self._scheduler.run_in_pool(WorkKind.FILE_IO, loader.is_stale):
                    document.discard_analysis()
        self.update_paths()
