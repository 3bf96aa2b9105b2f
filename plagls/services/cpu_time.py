"""A thread's CPU time, with that of the worker processes that it has waited for."""

import threading
from time import thread_time


class _ThreadState(threading.local):
    worker_seconds = 0.0


_state = _ThreadState()


def add_worker_cpu_time(seconds: float) -> None:
    _state.worker_seconds += seconds


def get_cpu_time() -> float:
    return thread_time() + _state.worker_seconds
