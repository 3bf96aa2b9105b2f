"""Parser subprocesses, so that a hang or a crash fails only one file.

They are plain subprocesses, because multiprocessing would run the user's main script again.
"""

import faulthandler
import os
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from plagls.core.errors import RetryableSkippedFile, SkippedFile, TimedOutFile
from plagls.core.parallel import detach_stdin, exit_with_parent
from plagls.parsing import limits
from plagls.parsing.document import ParsedDocument
from plagls.parsing.ocr.status import DEFAULT_OCR_OPTIONS, OcrMode, OcrOptions
from plagls.parsing.registry import parse_file

_Process = subprocess.Popen[bytes]
_ParseRequest = tuple[str, Path | bytes, float, OcrMode]  # name, content, timeout in seconds


class ParserPool:
    """Up to `max_workers` processes, each started on demand."""

    def __init__(self, max_workers: int, ocr: OcrOptions = DEFAULT_OCR_OPTIONS) -> None:
        self._ocr = ocr
        self._threads = ThreadPoolExecutor(max_workers, "plagls-parser")
        self._idle_processes: SimpleQueue[_Process] = SimpleQueue()
        self._processes: list[_Process] = []
        self._lock = threading.Lock()
        self._is_closed = False

    def submit(self, name: str, content: Path | bytes) -> Future[ParsedDocument | SkippedFile]:
        return self._threads.submit(self._parse_in_worker, name, content)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        for process in self._processes:
            process.kill()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes:
            with suppress(OSError), process:  # closes its pipes, and waits for it
                pass

    def _acquire_process(self) -> _Process:
        with suppress(Empty):
            while (process := self._idle_processes.get_nowait()).poll() is not None:
                pass  # it exited while idle, which must not fail the next file
            return process
        with self._lock:
            if self._is_closed:
                raise OSError("the parser pool is closed")
            import_path = os.pathsep.join(filter(None, sys.path))
            # -P keeps the working directory, which may contain students' files, off sys.path.
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": import_path, "OPENBLAS_NUM_THREADS": "1"},
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            self._processes.append(process)
        return process

    def _parse_in_worker(self, name: str, content: Path | bytes) -> ParsedDocument | SkippedFile:
        try:
            process = self._acquire_process()
        except OSError as error:
            reason = f"its parser could not be started ({error}); try again"
            return RetryableSkippedFile(name, reason)
        assert process.stdin and process.stdout
        start_time = time.monotonic()
        timeout_seconds = limits.PARSE_TIMEOUT_SECONDS
        try:
            pickle.dump((name, content, timeout_seconds, self._ocr.mode), process.stdin)
            process.stdin.flush()
            while not isinstance(
                result := pickle.load(process.stdout), ParsedDocument | SkippedFile
            ):
                start_time = time.monotonic()
                self._ocr.on_progress(name, *result)
        except OSError, EOFError, pickle.UnpicklingError:
            process.kill()
            remedy = "save it again, or split it into parts"
            if time.monotonic() - start_time >= timeout_seconds:
                return TimedOutFile(name, f"not read within {timeout_seconds} seconds; {remedy}")
            return RetryableSkippedFile(name, f"its parser crashed; {remedy}")
        self._idle_processes.put(process)
        return result


def _run_worker() -> None:
    request_pipe = os.fdopen(detach_stdin(), "rb")
    response_pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that a library's output cannot corrupt a response
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core dump would contain the text
        with suppress(ValueError):  # a lower limit is in force
            resource.setrlimit(resource.RLIMIT_DATA, (limits.MAX_WORKER_MEMORY_BYTES,) * 2)
    requests: SimpleQueue[_ParseRequest] = SimpleQueue()

    def receive_requests() -> None:
        while True:  # until EOFError, when the parent exits for any reason
            requests.put(pickle.load(request_pipe))

    def send_message(message: object) -> None:
        pickle.dump(message, response_pipe)
        response_pipe.flush()

    def report_ocr_progress(_: str, completed: int, total: int) -> None:
        """Restart the parser timeout, because each run of Tesseract has a timeout of its own."""
        send_message((completed, total))
        faulthandler.dump_traceback_later(timeout_seconds, exit=True)

    exit_with_parent(receive_requests)
    while True:
        name, content, timeout_seconds, ocr_mode = requests.get()
        # This timer needs no interpreter lock, so it also stops a parser that never releases it.
        faulthandler.dump_traceback_later(timeout_seconds, exit=True)
        result = parse_file(name, content, OcrOptions(ocr_mode, report_ocr_progress))
        faulthandler.cancel_dump_traceback_later()
        send_message(result)


if __name__ == "__main__":
    _run_worker()
