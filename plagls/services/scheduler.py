"""Thread pools for work that must not block the event loop, and fair scheduling of it."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from operator import attrgetter
from time import monotonic
from typing import TYPE_CHECKING, Any

from plagls.core.parallel import get_core_count
from plagls.core.rate_limit import TokenBucket
from plagls.services.cpu_time import get_cpu_time

if TYPE_CHECKING:
    from plagls.services.analysis_worker import AnalysisWorker

_MIN_LANE_CONNECTIONS = 16  # in each lane, before another process is started
_TIME_SLICE_SECONDS = 0.03  # for which one client's check may delay the others'
_COOLDOWN_RATIO = 5  # idle seconds after a low-priority task, for each second that it took
_MAX_LOW_PRIORITY_WAIT_SECONDS = 1.0  # for the task, and again for its cooldown


class WorkKind(Enum):
    """Each has its own pool, so that an edit never waits for stylometry, nor either for a file."""

    CHECK = auto()
    DEFERRED = auto()
    WORKER_CALL = auto()  # a check or a deferred job that runs in another process
    FILE_IO = auto()
    INDEXING = auto()
    SUBWORDS = auto()
    OCR = auto()


_THREAD_COUNTS = {
    WorkKind.CHECK: 16,  # enough that a few book-length documents leave some threads free
    WorkKind.DEFERRED: 1,
    WorkKind.WORKER_CALL: 256,  # such a thread only waits
    WorkKind.FILE_IO: 4,
    WorkKind.INDEXING: 4,
    WorkKind.SUBWORDS: 4,
    WorkKind.OCR: 4,
}


class Scheduler:
    """Owns the pools and locks of one event loop. Any number of courses may share it."""

    def __init__(self) -> None:
        self._pools = {
            kind: ThreadPoolExecutor(thread_count, kind.name.lower())
            for kind, thread_count in _THREAD_COUNTS.items()
        }
        self._lanes = [Lane(self)]
        self._tasks: set[asyncio.Task[Any]] = set()  # the loop has only weak references to tasks

    def start_task[T](self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def run_in_pool[T](
        self, kind: WorkKind, function: Callable[..., T], *args: Any
    ) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._pools[kind], function, *args)

    def join_lane(self) -> Lane:
        """Return the lane for a new connection, which must decrement its `connection_count`."""
        local_lane, *worker_lanes = self._lanes
        lanes = (lane for lane in self._lanes if lane.connection_count < _MIN_LANE_CONNECTIONS)
        if not (lane := next(lanes, None)):
            if 1 < get_core_count() > len(worker_lanes):
                from plagls.services.analysis_worker import AnalysisWorker

                self._lanes.append(lane := Lane(self, AnalysisWorker()))
            else:
                lane = min(worker_lanes, key=attrgetter("connection_count"), default=local_lane)
        lane.connection_count += 1
        return lane


class Lane:
    """The connections whose checks share one interpreter: this process's, or that of `worker`."""

    def __init__(self, scheduler: Scheduler, worker: AnalysisWorker | None = None) -> None:
        self.worker = worker
        self.connection_count = 0
        self._scheduler = scheduler
        self._serialization_lock = asyncio.Lock()
        self._low_priority_lock = asyncio.Lock()

    async def run_serialized[T](self, kind: WorkKind, function: Callable[[], T]) -> T:
        """Run `function` alone for up to one time slice; after that, the next one starts too.

        Threads contend for the interpreter lock, so checks cost least when run one at a time.
        """
        async with self._serialization_lock:
            future = self._scheduler.run_in_pool(
                WorkKind.WORKER_CALL if self.worker else kind, function
            )
            await asyncio.wait([future], timeout=_TIME_SLICE_SECONDS)
        return await future

    async def run_low_priority[T](self, task: Callable[[], Awaitable[T]]) -> T:
        """Run `task` under the background lock, which is released after a further cooldown.

        The cooldown is proportional to the elapsed time, which throttles this work under load.
        """
        loop = asyncio.get_running_loop()
        await self._low_priority_lock.acquire()
        start_time = monotonic()
        try:
            future = asyncio.ensure_future(task())
            await asyncio.wait([future], timeout=_MAX_LOW_PRIORITY_WAIT_SECONDS)
        finally:
            elapsed_seconds = monotonic() - start_time
            cooldown = min(_COOLDOWN_RATIO * elapsed_seconds, _MAX_LOW_PRIORITY_WAIT_SECONDS)
            loop.call_later(cooldown, self._low_priority_lock.release)
        return await future


class CpuQuota:
    """One connection's share of CPU time. It is unlimited if `cpu_seconds` is None."""

    def __init__(self, scheduler: Scheduler, cpu_seconds: TokenBucket | None = None) -> None:
        self._scheduler = scheduler
        self._cpu_seconds = cpu_seconds
        self._lane: Lane | None = None
        self._locks = defaultdict[WorkKind, asyncio.Lock](asyncio.Lock)

    def get_lane(self) -> Lane:
        """A connection joins a lane when it first needs one."""
        self._lane = self._lane or self._scheduler.join_lane()
        return self._lane

    def leave_lane(self) -> None:
        """Call this once, when the connection closes."""
        if self._lane:
            self._lane.connection_count -= 1

    async def run_in_pool[T](self, kind: WorkKind, function: Callable[..., T], *args: Any) -> T:
        """Run `function` and charge its CPU time. If limited, calls of one `kind` are queued."""
        scheduler = self._scheduler
        if (bucket := self._cpu_seconds) is None:
            return await scheduler.run_in_pool(kind, function, *args)
        lane = self.get_lane()
        lock = self._locks[kind]
        used_seconds = 0.0

        def run_timed() -> T:
            nonlocal used_seconds
            start_time = get_cpu_time()
            try:
                return function(*args)
            finally:
                used_seconds = get_cpu_time() - start_time

        async def run_and_charge() -> T:
            try:
                if kind is WorkKind.CHECK:
                    return await lane.run_serialized(kind, run_timed)
                if kind is WorkKind.DEFERRED:
                    return await lane.run_low_priority(lambda: lane.run_serialized(kind, run_timed))
                return await scheduler.run_in_pool(kind, run_timed)
            finally:
                bucket.consume_tokens(used_seconds)
                lock.release()

        await lock.acquire()
        try:
            await self.charge_cpu_time(0)
        except asyncio.CancelledError:
            lock.release()
            raise
        # A thread cannot be cancelled, so cancellation must not release its lock or its charge.
        return await asyncio.shield(run_and_charge())

    async def charge_cpu_time(self, used_seconds: float) -> None:
        """Subtract `used_seconds` from a limited quota, and sleep while it is overdrawn."""
        if self._cpu_seconds:
            await asyncio.sleep(self._cpu_seconds.consume_tokens(used_seconds))
