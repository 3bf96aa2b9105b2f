"""Keeps a course's index up to date in the background, as its reference directories change."""

import asyncio
import ctypes
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from time import monotonic
from weakref import WeakKeyDictionary

from plagls.config import Settings
from plagls.core.errors import PlaglsError
from plagls.core.metadata import DocumentId
from plagls.core.progress import ProgressCallback
from plagls.corpus.index_update import update_index
from plagls.corpus.ocr_policy import OcrPolicy
from plagls.corpus.watcher import DirectoryWatcher
from plagls.engine.snapshot import Snapshot
from plagls.index.update_result import UpdateResult
from plagls.parsing.ocr.status import OcrMode
from plagls.services.background_ocr import BackgroundOcr
from plagls.services.error_reporting import FailureReporter, format_error
from plagls.services.index_subprocess import update_in_subprocess
from plagls.services.indexing import IndexManager
from plagls.services.scheduler import Scheduler, WorkKind
from plagls.services.source_access import Audience, SourceAccessPolicy

_RECHECK_INTERVAL_SECONDS = 10  # for open documents, while references are being tokenized
_OCR_POLL_INTERVAL_SECONDS = 5  # for Tesseract to be installed


class IndexService:
    """Serves the stored index at once, and updates it meanwhile. Use it on the event loop."""

    @classmethod
    async def open(
        cls, settings: Settings, scheduler: Scheduler, *, is_shared: bool = False
    ) -> IndexService:
        """`is_shared` means that the clients are remote, and may read only public sources."""
        manager = IndexManager(settings)
        await scheduler.run_in_pool(WorkKind.FILE_IO, lambda: manager.snapshot.index)
        return cls(manager, scheduler, is_shared)

    def __init__(self, manager: IndexManager, scheduler: Scheduler, is_shared: bool) -> None:
        self.manager = manager
        self.is_shared = is_shared
        self.failure_reporter = FailureReporter(is_shared)
        # Listeners are called when any of the public attributes below changes.
        self.listeners: set[Callable[[IndexService], None]] = set()
        self.revision = 0  # incremented whenever open documents must be checked again
        self.is_indexing = True
        self.progress_percent = 0
        self.error_message = ""  # why the last update failed
        self.notices: list[str] = []
        self.latest_change: tuple[datetime, UpdateResult] | None = None
        self._refresh_scope_and_notices()

        self._scheduler = scheduler
        self._loop = asyncio.get_running_loop()
        self._snapshot = manager.snapshot
        self._tokenized_snapshot: Snapshot | None = None
        self._policies = WeakKeyDictionary[Snapshot, SourceAccessPolicy]()
        self._update_lock = asyncio.Lock()
        self._update_requested = asyncio.Event()
        self._is_closed = False
        settings = manager.settings
        paths = (*settings.reference_directories, *map(settings.resolve_path, settings.templates))
        self._watcher = DirectoryWatcher(paths, self.request_update)
        self._update_task = scheduler.start_task(self._run_update_loop())
        self._ocr = BackgroundOcr()
        self._recognized_ids: set[DocumentId] = set()  # in the OCR cache, but not yet indexed
        self._update_finished = asyncio.Event()
        self._first_update_finished = asyncio.Event()
        self._ocr_task = scheduler.start_task(self._run_ocr_loop())

    def get_access_policy(self, snapshot: Snapshot) -> SourceAccessPolicy:
        """Return the policy that all clients share for `snapshot`. Thread-safe."""
        audience = Audience.REMOTE if self.is_shared else Audience.OWNER
        return self._policies.setdefault(snapshot, SourceAccessPolicy(audience, snapshot.settings))

    def request_update(self) -> None:
        """Schedule an update. Thread-safe."""
        self._loop.call_soon_threadsafe(self._update_requested.set)

    def close(self) -> None:
        self._update_task.cancel()
        self._ocr_task.cancel()
        self._ocr.stop()
        self._watcher.stop()
        self._is_closed = True
        self._first_update_finished.set()
        self._mark_idle()

    async def update_index(self) -> UpdateResult:
        """Update now. Any failure is stored in `error_message`, and raised as PlaglsError."""
        async with self._update_lock:
            ocr_policy = OcrPolicy(OcrMode.CACHE_ONLY, frozenset(self._recognized_ids))
            self._recognized_ids.clear()
            try:
                result = await self._scheduler.run_in_pool(
                    WorkKind.INDEXING, self._run_update, ocr_policy
                )
                self.error_message = ""
                if result != UpdateResult():
                    self.latest_change = datetime.now().astimezone(), result
                return result
            except Exception as error:
                self.error_message = format_error(error)
                raise PlaglsError(self.error_message) from None
            finally:
                if self._snapshot is not self.manager.snapshot:
                    self._snapshot = self.manager.snapshot
                    self.revision += 1
                self._mark_idle()
                self._update_finished.set()
                self._first_update_finished.set()

    async def wait_until_indexed(self) -> None:
        """Wait for the first update, and for any that is running. OCR and `meaning` may go on."""
        await self._first_update_finished.wait()
        async with self._update_lock:
            return

    def _run_update(self, ocr_policy: OcrPolicy) -> UpdateResult:
        """Runs on an indexing thread."""
        progress = self._bind_to_loop(self._set_progress)
        updater = update_in_subprocess if self.is_shared else update_index
        try:
            return self.manager.update(progress, updater=partial(updater, ocr_policy=ocr_policy))
        finally:
            self._refresh_scope_and_notices()
            _release_free_memory()

    def _refresh_scope_and_notices(self) -> None:
        manager = self.manager
        self.scope = manager.scope
        if self.is_shared:  # notices name the server's files
            return
        root_prefix = os.path.join(manager.settings.root, "")  # noqa: PTH118
        skipped = (
            f"{path.removeprefix(root_prefix)}: {reason}" for path, reason in manager.skipped
        )
        self.notices = [*manager.notices, *skipped]

    async def _run_update_loop(self) -> None:
        with suppress(OSError):  # without a watcher, the reindex command still works
            await self._scheduler.run_in_pool(WorkKind.FILE_IO, self._watcher.start)
        while True:
            self._update_requested.clear()
            with suppress(PlaglsError):
                await self.update_index()
            if self.manager.settings.meaning and self._tokenized_snapshot is not self._snapshot:
                self._tokenized_snapshot = self._snapshot
                self._scheduler.start_task(self._update_subwords())
            await self._update_requested.wait()

    async def _run_ocr_loop(self) -> None:
        """This can take minutes, so checks and index updates continue meanwhile."""

        def schedule_indexing(document_id: DocumentId) -> None:
            self._loop.call_soon_threadsafe(self._recognized_ids.add, document_id)
            self.request_update()

        run_in_pool = partial(self._scheduler.run_in_pool, WorkKind.OCR)
        progress = self._bind_to_loop(self._set_progress)
        await self._update_finished.wait()
        while True:
            self._update_finished.clear()
            if backlog := await run_in_pool(self._ocr.find_backlog, self.manager.indexes):
                try:
                    await run_in_pool(
                        self._ocr.recognize_documents, backlog, progress, schedule_indexing
                    )
                except Exception as error:
                    self.error_message = format_error(error)
                with suppress(PlaglsError):
                    await self.update_index()  # so that the next backlog is current
            with suppress(TimeoutError):
                await asyncio.wait_for(self._update_finished.wait(), _OCR_POLL_INTERVAL_SECONDS)

    async def _update_subwords(self) -> None:
        """This can take minutes, so lexical checks and index updates continue meanwhile."""
        next_recheck_time = 0.0

        def report_progress(completed: int, total: int) -> None:
            nonlocal next_recheck_time
            if monotonic() >= next_recheck_time:  # the vectors so far are already searchable
                next_recheck_time = monotonic() + _RECHECK_INTERVAL_SECONDS
                self.revision += 1
                self._notify_listeners()
            self._set_progress(completed, total)

        progress = self._bind_to_loop(report_progress)
        try:
            await self._scheduler.run_in_pool(
                WorkKind.SUBWORDS, self.manager.update_subwords, progress
            )
            self.revision += 1
        except Exception as error:
            self.error_message = format_error(error)
            self._tokenized_snapshot = None
        self._mark_idle()

    def _bind_to_loop(self, callback: ProgressCallback) -> ProgressCallback:
        """Return a callback for any thread, which runs `callback` on the event loop."""

        def schedule_callback(completed: int, total: int) -> None:
            self._loop.call_soon_threadsafe(callback, completed, total)

        return schedule_callback

    def _set_progress(self, completed: int, total: int) -> None:
        percent = min(100, 100 * completed // max(total, 1))
        if not self._is_closed and (percent != self.progress_percent or not self.is_indexing):
            self.is_indexing = True
            self.progress_percent = percent
            self._notify_listeners()

    def _mark_idle(self) -> None:
        self.is_indexing = False
        self.progress_percent = 0
        self._notify_listeners()

    def _notify_listeners(self) -> None:
        for listener in list(self.listeners):
            listener(self)


def _release_free_memory() -> None:
    """glibc retains the memory that indexing has freed, which can be most of the process's size."""
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)
