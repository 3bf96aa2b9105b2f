"""An IndexManager for a server that updates it before every check, even of a large archive."""

import threading
from contextlib import suppress

from plagls.core.directory_walk import ListingCache
from plagls.core.errors import PlaglsError
from plagls.corpus.watcher import DirectoryWatcher
from plagls.services.indexing import IndexManager

MIN_WATCHED_FILES = 20_000  # listing fewer takes under 0.1 s


class WatchedIndexManager(IndexManager):
    """With many references, it lists only the directories that have changed."""

    _start_lock = threading.Lock()

    def warm_up(self) -> None:
        """If there are many references, list them now, so that the first check need not."""
        if self._count_documents() >= MIN_WATCHED_FILES:
            with suppress(PlaglsError):  # the first check reports it
                self.refresh_index()

    def refresh_index(self) -> None:
        with self._start_lock:
            if not self._listing_cache and self._count_documents() >= MIN_WATCHED_FILES:
                cache = ListingCache()
                directories = self.settings.reference_directories
                with suppress(OSError):  # without a watcher, every update lists every file
                    DirectoryWatcher(
                        directories, self._update_in_background, listing_cache=cache
                    ).start()
                    self._listing_cache = cache
        super().refresh_index()

    def _update_in_background(self) -> None:
        """The next `refresh_index` reports a failure."""
        with suppress(PlaglsError):
            self.update()

    def _count_documents(self) -> int:
        return sum(len(table) for index in self.indexes for table in index.reader.manifest.tables)
