"""Parallel execution on this machine's cores or on a Dask cluster."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from plagls.core.errors import PlaglsError
from plagls.core.process_tuning import tune_process
from plagls.core.progress import ProgressCallback

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

WORKER_KILLED_MESSAGE = "a worker was killed, perhaps for lack of memory; try again"
_CHUNKS_PER_WORKER = 8
_CONNECT_TIMEOUT_SECONDS = 10
_SUBPROCESS_NICENESS = 10
_MAX_WINDOWS_WORKERS = 61  # ProcessPoolExecutor raises ValueError for more
_PARENT_WATCHER_NAME = "plagls-parent-watcher"

_worker_task: Callable[[Any], Any]  # set once in each worker process


class Cluster(NamedTuple):
    """Workers on other machines, which see the same files under the same paths."""

    executor: Executor
    worker_count: int


def get_core_count() -> int:
    core_count = os.process_cpu_count() or 1
    return min(core_count, _MAX_WINDOWS_WORKERS) if sys.platform == "win32" else core_count


def detach_stdin() -> int:
    """Point file descriptor 0 at the null device, and return a duplicate of the original.

    Call this before a thread blocks on stdin. On Windows, a pending read on the standard input
    handle blocks the loading of some DLLs, such as NumPy's (numpy#24290).
    """
    descriptor = os.dup(0)
    with Path(os.devnull).open("rb") as null_device:
        os.dup2(null_device.fileno(), 0)
    return descriptor


def exit_with_parent(wait_for_parent: Callable[[], object]) -> None:
    """Exit this process when `wait_for_parent`, which runs on a new thread, returns or raises.

    A worker that outlived a killed parent would keep its CPU and the index's write lock.
    """

    def watch_parent() -> None:
        try:
            wait_for_parent()
        finally:
            os._exit(0)

    threading.Thread(target=watch_parent, name=_PARENT_WATCHER_NAME, daemon=True).start()


@contextmanager
def connect_cluster(address: str | None) -> Iterator[Cluster | None]:
    """Connect to the Dask scheduler at `address`. Yield None if there is no address."""
    if not address:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise PlaglsError('--scheduler needs Dask: run `pip install ".[cluster]"`') from None
    create_client: Callable[..., Any] = Client
    try:
        client = create_client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PlaglsError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        if not (worker_count := sum(client.nthreads().values())):
            raise PlaglsError(f"the scheduler at {address} has no workers; start `dask worker`")
        yield Cluster(client.get_executor(pure=False), worker_count)


def map_parallel[Shared, Item, Output](
    task: Callable[[Shared, Item], Output],
    shared: Shared,
    items: Sequence[Item],
    *,
    min_items_per_worker: int = 16,
    cluster: Cluster | None = None,
    share_memory: bool = False,
) -> Iterator[Output]:
    """Yield `task(shared, item)` for each item, in order.

    The arguments must be picklable, and the main module safe to import, as the command line's is.
    With `share_memory`, local workers that cannot be forked are threads, so `shared` is not copied.
    """
    if cluster:
        worker_count = cluster.worker_count
    else:
        worker_count = min(get_core_count(), len(items) // min_items_per_worker)
    chunk_size = len(items) // (max(worker_count, 1) * _CHUNKS_PER_WORKER) + 1
    if cluster:
        chunks = [items[start : start + chunk_size] for start in range(0, len(items), chunk_size)]
        for outputs in cluster.executor.map(partial(_run_chunk, task, shared), chunks):
            yield from outputs
    elif worker_count < 2:
        yield from (task(shared, item) for item in items)
    elif share_memory and not _can_fork():
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(worker_count) as threads:
            yield from threads.map(partial(task, shared), items)
    else:
        with _create_process_pool(worker_count, partial(task, shared)) as pool:
            yield from pool.map(_run_worker_task, items, chunksize=chunk_size)


@contextmanager
def submit_parallel[Item, Output](
    task: Callable[[Item], Output], items: Sequence[Item]
) -> Iterator[list[Future[Output]]]:
    """Start `task` on each item, in forked processes or else threads. Safe in any host program."""
    from concurrent.futures import ThreadPoolExecutor

    worker_count = max(min(get_core_count(), len(items)), 1)
    use_fork = worker_count > 1 and _can_fork()
    with (
        _create_process_pool(worker_count, task) if use_fork else ThreadPoolExecutor(worker_count)
    ) as pool:
        futures = [pool.submit(_run_worker_task if use_fork else task, item) for item in items]
        try:
            yield futures
        finally:
            pool.shutdown(cancel_futures=True)


def call_in_subprocess[Output](
    function: Callable[[ProgressCallback], Output], progress: ProgressCallback | None
) -> Output:
    """Run a picklable `function` in a new low-priority process, and relay its progress.

    The caller's threads then do not compete with it for the interpreter lock.
    """
    from multiprocessing import get_context

    context = get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    with receiver:
        with sender:
            process = context.Process(target=_run_and_report, args=(function, sender.send))
            process.start()
        try:
            while (message := receiver.recv())[0] == "progress":
                if progress:
                    progress(*message[1])
        except EOFError:
            raise PlaglsError(WORKER_KILLED_MESSAGE) from None
        finally:
            process.join()
    if message[0] == "error":
        raise message[1]
    output: Output = message[1]
    return output


def create_spawned_pool(worker_count: int) -> Executor:
    """Return a pool for a long-running program. Its workers start when they are needed."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    return ProcessPoolExecutor(worker_count, get_context("spawn"), _initialize_idle_worker)


def _initialize_idle_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C stops its parent, and then it exits
    initialize_child_process()


def initialize_child_process() -> None:
    from multiprocessing import parent_process

    tune_process()
    if parent := parent_process():
        exit_with_parent(parent.join)


def _run_and_report(
    function: Callable[[ProgressCallback], object], send: Callable[[object], None]
) -> None:
    _initialize_worker(function)
    if sys.platform != "win32":
        os.nice(_SUBPROCESS_NICENESS)
    try:
        send(("output", function(lambda *amounts: send(("progress", amounts)))))
    except Exception as error:
        with suppress(OSError):  # the parent has exited
            send(("error", error))


def _initialize_worker(task: Callable[[Any], Any]) -> None:
    global _worker_task
    _worker_task = task
    initialize_child_process()


def _run_worker_task(item: object) -> Any:
    return _worker_task(item)


def _run_chunk[Shared, Item, Output](
    task: Callable[[Shared, Item], Output], shared: Shared, items: Sequence[Item]
) -> list[Output]:
    return [task(shared, item) for item in items]


def _can_fork() -> bool:
    """A fork starts at once and shares memory, but is safe only on Linux and without threads.

    The parent watcher does not count, because it holds no lock.
    """
    threads = [thread for thread in threading.enumerate() if thread.name != _PARENT_WATCHER_NAME]
    return sys.platform == "linux" and len(threads) == 1


@contextmanager
def _create_process_pool(worker_count: int, task: Callable[[Any], Any]) -> Iterator[Executor]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    context = get_context("fork" if _can_fork() else "spawn")
    try:
        with ProcessPoolExecutor(worker_count, context, _initialize_worker, (task,)) as pool:
            yield pool
    except BrokenProcessPool:
        raise PlaglsError(WORKER_KILLED_MESSAGE) from None
