"""One course daemon for each course that has an open draft page, over its public readings."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from time import monotonic

from sqlalchemy.exc import SQLAlchemyError
from starlette.concurrency import run_in_threadpool

from plagls.archive.models import Course
from plagls.archive.repository import list_readings
from plagls.core.errors import describe_error
from plagls.core.metadata import DocumentMetadata
from plagls.engine.snapshot import Snapshot
from plagls.lsp.listener_config import ListenerConfig
from plagls.lsp.tcp_server import TcpServer
from plagls.services.archive_index import ArchiveIndexManager
from plagls.services.draft_check import open_public_readings
from plagls.services.error_reporting import logger
from plagls.services.index_service import IndexService
from plagls.services.scheduler import Scheduler
from plagls.services.source_access import Audience, SourceAccessPolicy
from plagls.web.context import AppState

POLL_INTERVAL_SECONDS = 2.0  # for changes to the readings, which another process may make
_IDLE_TIMEOUT_SECONDS = 300  # after the last connection, until the index is closed
# No listener uses the address. The route authenticates each client, so there are no tokens.
_DAEMON_CONFIG = ListenerConfig(
    "127.0.0.1", 0, "", "", None, None, max_clients=2000, max_write_buffer_bytes=8 << 20
)


class _PublicReadingPolicy(SourceAccessPolicy):
    """Redacts a reading as soon as it is withdrawn, even if the index still contains it."""

    def __init__(self, manager: ArchiveIndexManager) -> None:
        super().__init__(Audience.STUDENT, manager.settings)
        self._manager = manager

    def __reduce__(self) -> tuple[type[SourceAccessPolicy], tuple[object, ...]]:
        """A worker knows of no withdrawal, but this process redacts its findings again."""
        return SourceAccessPolicy, (Audience.STUDENT, self._manager.settings)

    def can_read(self, path: str | None, metadata: DocumentMetadata) -> bool:
        is_listed = any(path in source.entries for source in self._manager.sources)
        return is_listed and super().can_read(path, metadata)


class _PublicReadingService(IndexService):
    manager: ArchiveIndexManager

    def get_access_policy(self, snapshot: Snapshot) -> SourceAccessPolicy:
        return _PublicReadingPolicy(self.manager)

    def _refresh_scope_and_notices(self) -> None:
        """A file's name or reason may identify a student, so give only the count."""
        super()._refresh_scope_and_notices()
        count = len(self.manager.skipped)
        notice = f"Public readings that could not be read, and so were not compared: {count}."
        self.notices = [notice] if count else []

    @property
    def has_withdrawn_readings(self) -> bool:
        paths = {document.path for document in self.manager.snapshot.index.documents}
        return not paths.issubset(self.manager.get_row_ids())


class _CourseDaemon:
    def __init__(
        self, manager: ArchiveIndexManager, version: Hashable, scheduler: Scheduler
    ) -> None:
        self.service = _PublicReadingService(manager, scheduler, is_shared=True)
        self.server = TcpServer(_DAEMON_CONFIG, self.service, scheduler)
        self.version = version  # of the readings in `service.manager.sources`
        self.connection_count = 0
        self.last_used_time = monotonic()

    @property
    def is_idle(self) -> bool:
        idle_seconds = monotonic() - self.last_used_time
        return not self.connection_count and idle_seconds > _IDLE_TIMEOUT_SECONDS


class CourseDaemons:
    """Use it on the event loop."""

    def __init__(self, state: AppState) -> None:
        self.connection_counts = Counter[int | None]()  # by person id; None is the owner
        self._state = state
        self._scheduler = Scheduler()
        self._daemons: dict[int, _CourseDaemon] = {}
        self._lock = asyncio.Lock()

    @asynccontextmanager
    async def open_server(self, course: Course) -> AsyncIterator[TcpServer]:
        """Yield the course's server, whose index has no reading that is not public now."""
        async with self._lock:
            if course.id not in self._daemons:
                version = await run_in_threadpool(self._read_version, course)
                manager = await run_in_threadpool(self._open_manager, course)
                self._daemons[course.id] = _CourseDaemon(manager, version, self._scheduler)
                self._scheduler.start_task(self._watch_readings(course))
            daemon = self._daemons[course.id]
        daemon.connection_count += 1
        try:
            await self._refresh_readings(course, daemon)
            if daemon.service.has_withdrawn_readings:
                await daemon.service.wait_until_indexed()
            yield daemon.server
        finally:
            daemon.connection_count -= 1
            daemon.last_used_time = monotonic()

    async def _watch_readings(self, course: Course) -> None:
        daemon = self._daemons[course.id]
        try:
            while not daemon.is_idle:
                try:
                    if daemon.connection_count:
                        await self._refresh_readings(course, daemon)
                except (SQLAlchemyError, OSError) as error:
                    logger.error("%s", describe_error(error))
                await asyncio.sleep(POLL_INTERVAL_SECONDS)
        finally:
            del self._daemons[course.id]
            daemon.service.close()

    async def _refresh_readings(self, course: Course, daemon: _CourseDaemon) -> None:
        async with self._lock:
            version = await run_in_threadpool(self._read_version, course)
            if version != daemon.version:
                manager = await run_in_threadpool(self._open_manager, course)
                daemon.service.manager.sources = manager.sources
                daemon.version = version
                daemon.service.request_update()

    def _read_version(self, course: Course) -> Hashable:
        """Return a value that changes whenever the public readings do."""
        with self._state.archive.begin_read() as session:
            readings = list_readings(session, course.id)
            return tuple((r.id, r.name, r.sha256) for r in readings if r.is_public)

    def _open_manager(self, course: Course) -> ArchiveIndexManager:
        archive = self._state.archive
        with archive.begin_read() as session:
            manager = open_public_readings(session, archive, self._state.config.settings, course)
        manager.snapshot  # noqa: B018  # built on first use, which must not be on the event loop
        return manager
