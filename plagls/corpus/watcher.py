"""Debounced change notification for reference directories."""

import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer

from plagls.core.directory_walk import ListingCache
from plagls.corpus.directory_source import find_ancestor_manifests
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME

_DEBOUNCE_SECONDS = 0.15
_MAX_DEBOUNCE_SECONDS = 3.0  # so that continuous events cannot postpone a notification forever
_EVENT_TYPES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]


class DirectoryWatcher(events.FileSystemEventHandler):
    """Calls `on_change` when something may have changed. The callback must scan for what did."""

    def __init__(
        self,
        directories: Sequence[Path],
        on_change: Callable[[], None],
        *,
        poll_seconds: float = 5.0,
        rescan_seconds: float = 300.0,
        listing_cache: ListingCache | None = None,
    ) -> None:
        """Without an event, `on_change` runs every `rescan_seconds`, in case one was lost.

        If the operating system refuses a watch, it runs every `poll_seconds` instead. Whatever
        may be outdated in `listing_cache` is invalidated first.
        """
        self._directories = directories
        self._on_change = on_change
        self._poll_seconds = poll_seconds
        self._rescan_seconds = rescan_seconds
        self._listing_cache = listing_cache or ListingCache()
        self._observer = Observer()
        self._has_event = threading.Event()
        self._is_stopped = False
        self._has_watches = False

    def start(self) -> None:
        self._observer.start()
        self._schedule_watches()
        threading.Thread(target=self._run_debounce_loop, name="watcher", daemon=True).start()

    def stop(self) -> None:
        self._is_stopped = True
        self._has_event.set()
        self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        for path in (Path(str(name)) for name in (event.src_path, event.dest_path) if name):
            self._listing_cache.invalidate_directory(path.parent)
            if self._is_root_or_ancestor(path):
                self._has_watches = False  # a watched directory itself was created or deleted
                self._has_event.set()
            elif any(path.is_relative_to(directory) for directory in self._directories) or (
                path.name == IMPORT_MANIFEST_NAME and self._is_root_or_ancestor(path.parent)
            ):
                self._has_event.set()

    def _is_root_or_ancestor(self, path: Path) -> bool:
        return any(directory.is_relative_to(path) for directory in self._directories)

    def _schedule_watches(self) -> None:
        self._observer.unschedule_all()
        self._has_watches = True
        try:
            for directory in self._directories:
                ancestors = {path.parent for path in find_ancestor_manifests(directory)}
                # The nearest existing ancestor reports when `directory` is created or deleted.
                if nearest := next((path for path in directory.parents if path.is_dir()), None):
                    ancestors.add(nearest)
                for ancestor in ancestors:
                    self._observer.schedule(self, str(ancestor), event_filter=_EVENT_TYPES)
                if directory.is_dir():
                    self._observer.schedule(
                        self, str(directory), recursive=True, event_filter=_EVENT_TYPES
                    )
        except OSError:
            self._has_watches = False

    def _run_debounce_loop(self) -> None:
        next_rescan_time = time.monotonic() + self._rescan_seconds
        while not self._is_stopped:
            self._has_event.wait(self._rescan_seconds if self._has_watches else self._poll_seconds)
            deadline = time.monotonic() + _MAX_DEBOUNCE_SECONDS
            self._has_event.clear()
            while self._has_event.wait(_DEBOUNCE_SECONDS) and time.monotonic() < deadline:
                self._has_event.clear()
            if self._is_stopped:
                return
            if not self._has_watches or time.monotonic() >= next_rescan_time:
                if not self._has_watches:
                    self._schedule_watches()
                self._listing_cache.invalidate_all_directories()
                next_rescan_time = time.monotonic() + self._rescan_seconds
            self._on_change()
