"""Spreads concurrent requests over the cores. A server that is not busy starts no process."""

import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor

from plagls.core.errors import PlaglsError
from plagls.core.parallel import WORKER_KILLED_MESSAGE, create_spawned_pool, get_core_count


class OverflowPool:
    """Thread-safe."""

    def __init__(self) -> None:
        self._worker_count = get_core_count() - 1
        self._pool: Executor | None = None
        self._local_count = self._remote_count = 0  # of the calls that are running
        self._lock = threading.Lock()

    def call_function[Output](self, function: Callable[[], Output]) -> Output:
        """Run a picklable `function` on this thread, or in a worker if that is less busy."""
        pool = None
        with self._lock:
            if self._remote_count < self._local_count * self._worker_count:
                pool = self._pool = self._pool or create_spawned_pool(self._worker_count)
                self._remote_count += 1
            else:
                self._local_count += 1
        try:
            return pool.submit(function).result() if pool else function()
        except BrokenExecutor:
            self._pool = None
            raise PlaglsError(WORKER_KILLED_MESSAGE) from None
        finally:
            with self._lock:
                if pool:
                    self._remote_count -= 1
                else:
                    self._local_count -= 1
