"""Drivers for plagls's command line and language server, as Windows processes under Wine."""

import json
import os
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from time import monotonic
from urllib.parse import quote

TIMEOUT_SECONDS = 120


@dataclass(frozen=True)
class WindowsCourse:
    root: Path
    drive_c: Path
    extra_environment: dict[str, str] = field(default_factory=dict)

    @property
    def cache_directory(self):
        return self.root.with_name("cache")

    def write_file(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def get_windows_path(self, path):
        return "C:\\" + str(path.relative_to(self.drive_c)).replace("/", "\\")

    def get_uri(self, name="", drive="C:"):
        return f"file:///{drive}/{quote(str((self.root / name).relative_to(self.drive_c)))}"

    def start_process(self, *arguments):
        """Start plagls on Windows Python, with pipes, since Wine rejects pytest's capture files."""
        environment = {
            "LC_ALL": "C.UTF-8",  # how Wine decodes Unix file names; the code page stays 1252
            "WINEDLLOVERRIDES": "ucrtbase=n",  # Microsoft's C runtime instead of Wine's
            "PLAGLS_CACHE_DIR": self.get_windows_path(self.cache_directory),
            "PYTHONUTF8": "0",
            "PYTHON_CPU_COUNT": "2",  # process pools start, whatever the host's core count
        }
        return subprocess.Popen(
            [os.environ["WINELOADER"], os.environ["WINDOWS_PYTHON"], "-m", "plagls", *arguments],
            cwd=self.root,
            env=os.environ | environment | self.extra_environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def run_on_windows(self, *arguments, expected_status=0):
        process = self.start_process(*arguments)
        return _read_output(process, expected_status).replace("\r\n", "\n")

    def run_on_linux(self, *arguments, expected_status=0):
        process = subprocess.Popen(
            [sys.executable, "-m", "plagls", *arguments],
            cwd=self.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        return _read_output(process, expected_status)


def _read_output(process, expected_status):
    with process:
        try:
            stdout, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
        finally:
            process.kill()
    assert process.returncode == expected_status, (process.returncode, stdout, stderr.decode())
    assert b"Traceback" not in stderr, stderr.decode()
    return stdout.decode()


def parse_report(output):
    """Parse a JSON report, with forward slashes in place of Windows' path separators."""
    return json.loads(output.replace("\\\\", "/"))


class WindowsLspClient:
    def __init__(self, process):
        self._process = process
        self._request_ids = count(1)
        self._messages = SimpleQueue()
        self._diagnostics = {}  # the latest for each URI, spelled as the server sent it
        self._readers = [
            threading.Thread(target=target, daemon=True)
            for target in (self._read_messages, self._forward_stderr)
        ]
        for reader in self._readers:
            reader.start()

    def initialize(self, root_uri):
        capabilities = {"textDocument": {"hover": {"contentFormat": ["plaintext"]}}}
        self.send_request("initialize", {"rootUri": root_uri, "capabilities": capabilities})
        self.send_notification("initialized", {})

    def open_document(self, uri, text):
        document = {"uri": uri, "languageId": "markdown", "version": 1, "text": text}
        self.send_notification("textDocument/didOpen", {"textDocument": document})

    def send_notification(self, method, params):
        self._write_message({"method": method, "params": params})

    def send_request(self, method, params):
        request_id = next(self._request_ids)
        deadline = monotonic() + TIMEOUT_SECONDS
        self._write_message({"id": request_id, "method": method, "params": params})
        while (
            "method" in (message := self._receive_message(deadline)) or message["id"] != request_id
        ):
            pass
        assert "error" not in message, message
        return message["result"]

    def wait_for_diagnostics(self, uri, predicate):
        deadline = monotonic() + TIMEOUT_SECONDS
        while uri not in self._diagnostics or not predicate(self._diagnostics[uri]):
            self._receive_message(deadline)
        return self._diagnostics[uri]

    def shut_down(self):
        """Return the server's exit status."""
        self.send_request("shutdown", None)
        self.send_notification("exit", None)
        return self._process.wait(TIMEOUT_SECONDS)

    def close(self):
        with self._process:
            self._process.kill()
            for reader in self._readers:
                reader.join(TIMEOUT_SECONDS)

    def _write_message(self, message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _receive_message(self, deadline):
        try:
            message = self._messages.get(timeout=max(0, deadline - monotonic()))
        except Empty:
            raise TimeoutError(f"the latest diagnostics are {self._diagnostics}") from None
        assert message is not None, "the server closed stdout"
        if message.get("method") == "textDocument/publishDiagnostics":
            self._diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
        return message

    def _forward_stderr(self):
        for line in self._process.stderr:
            sys.stderr.write(line.decode(errors="replace"))

    def _read_messages(self):
        stdout = self._process.stdout
        try:
            while header := stdout.readline():
                assert stdout.readline() == b"\r\n", f"unexpected line after {header}"
                length = int(header.removeprefix(b"Content-Length:"))
                self._messages.put(json.loads(stdout.read(length)))
        finally:
            self._messages.put(None)
