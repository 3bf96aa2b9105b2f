"""The stdio transport."""

import asyncio
import os
import sys
from contextlib import suppress
from threading import Thread

from plagls.core.parallel import detach_stdin

_READ_BUFFER_BYTES = 1 << 20


class StdioTransport:
    """Takes over stdin and stdout, so that no library or child process can corrupt the protocol."""

    def __init__(self) -> None:
        self.reader = asyncio.StreamReader()
        self._loop = asyncio.get_running_loop()
        self._input_descriptor = detach_stdin()
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
        # A thread, because asyncio cannot read Windows' anonymous pipes.
        Thread(target=self._read_input, daemon=True).start()

    def write_bytes(self, data: bytes) -> None:
        try:
            self._output.write(data)
            self._output.flush()
        except OSError:
            self._signal_eof()

    def watch_parent_process(self, pid: int | None) -> None:
        """End the input when process `pid` exits, even if another process keeps the pipe open."""
        import psutil  # type: ignore[import-untyped]

        def wait_for_exit(process: psutil.Process) -> None:
            with suppress(psutil.Error):
                process.wait()
                self._signal_eof()

        # Only an ancestor, because a pid from another container names an unrelated process.
        with suppress(psutil.Error):
            for ancestor in psutil.Process().parents():
                if ancestor.pid == pid:
                    Thread(target=wait_for_exit, args=(ancestor,), daemon=True).start()

    def _read_input(self) -> None:
        with suppress(OSError, RuntimeError):
            while data := os.read(self._input_descriptor, _READ_BUFFER_BYTES):
                self._loop.call_soon_threadsafe(self.reader.feed_data, data)
        self._signal_eof()

    def _signal_eof(self) -> None:
        with suppress(RuntimeError):  # the loop is already closed
            self._loop.call_soon_threadsafe(self.reader.feed_eof)
