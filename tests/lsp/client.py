"""A minimal LSP client, for tests and benchmarks of the real server process."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from itertools import count

TIMEOUT_SECONDS = 30  # the timeout of every wait, in seconds
PUBLISH_DIAGNOSTICS = "textDocument/publishDiagnostics"
CAPABILITIES = {
    "workspace": {"configuration": True, "workspaceEdit": {"documentChanges": True}},
    "window": {"workDoneProgress": True},
    "textDocument": {
        "publishDiagnostics": {"versionSupport": True, "relatedInformation": True},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "codeAction": {"codeActionLiteralSupport": {}, "isPreferredSupport": True},
    },
}


class ErrorResponse(Exception):
    """The peer sent an error response."""

    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]


def start_server(*arguments, cwd, prelude="", **environment):
    """Start `plagls serve` after the Python code `prelude`. Its stderr goes to `process.log`."""
    program = f"import sys\n{prelude}\nfrom plagls.cli import main\nsys.exit(main())"
    log_file = tempfile.TemporaryFile("a+b")  # noqa: SIM115
    process = subprocess.Popen(
        [sys.executable, "-c", program, "serve", *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=log_file,
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in environment.items()}},
    )
    process.log = log_file
    return process


def read_log(process):
    process.log.seek(0)
    return process.log.read().decode()


def wait_until(predicate):
    """Poll `predicate`, and return its first truthy result."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"timeout: {predicate} still returns {result!r}"
        time.sleep(0.02)
    return result


def wait_for_port(daemon):
    """Wait until `daemon` logs its address, and return the port."""

    def find_address_lines():
        assert daemon.poll() is None, f"the daemon exited: {read_log(daemon)}"
        return [line for line in read_log(daemon).splitlines() if "listening on" in line]

    return int(wait_until(find_address_lines)[0].rpartition(":")[2])


def frame_message(message):
    """Add the header to a body in bytes, or to the fields of a JSON-RPC message."""
    if not isinstance(message, bytes):
        message = json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%b" % (len(message), message)


def create_position(line, character=0):
    return {"line": line, "character": character}


class LspClient:
    def __init__(self, reader, write_bytes, process=None, connection=None):
        self.process = process
        self.messages = []  # every message received
        self.is_closed = False
        self.settings = {}  # the `plagls` section by scope URI; the default is under None
        self._write_bytes = write_bytes
        self._connection = connection
        self._message_received = threading.Condition()
        self._write_lock = threading.Lock()
        self._request_ids = count(1)
        threading.Thread(target=self._read_messages, args=(reader,), daemon=True).start()

    @classmethod
    def from_process(cls, process) -> LspClient:
        def write_bytes(data):
            process.stdin.write(data)
            process.stdin.flush()

        return cls(process.stdout, write_bytes, process)

    @classmethod
    def connect(cls, port) -> LspClient:
        connection = socket.create_connection(("127.0.0.1", port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return cls(connection.makefile("rb"), connection.sendall, connection=connection)

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        else:
            with suppress(OSError):
                self._connection.shutdown(socket.SHUT_RDWR)
            self._connection.close()

    def _read_messages(self, reader):
        with suppress(OSError, ValueError):
            while header := reader.readline():
                reader.readline()
                message = json.loads(reader.read(int(header.split(b":")[1])))
                if "id" in message and "method" in message:
                    self.handle_request(message)
                with self._message_received:
                    self.messages.append(message)
                    self._message_received.notify_all()
        with self._message_received:
            self.is_closed = True
            self._message_received.notify_all()

    def handle_request(self, request):
        """Respond to `workspace/configuration` from `settings`, and to others with null."""
        items = request.get("params", {}).get("items")
        default = self.settings.get(None)
        result = items and [self.settings.get(item.get("scopeUri"), default) for item in items]
        self.send_message({"id": request["id"], "result": result})

    def write_bytes(self, data):
        with self._write_lock:
            self._write_bytes(data)

    def send_message(self, message):
        self.write_bytes(frame_message(message))

    def send_notification(self, method, params=None):
        self.send_message({"method": method, "params": params})

    def wait_for_message(self, predicate, start_index=0):
        """Return the first message from `start_index` on that satisfies `predicate`."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        with self._message_received:
            while True:
                for message in self.messages[start_index:]:
                    if predicate(message):
                        return message
                start_index = len(self.messages)
                timeout = deadline - time.monotonic()
                if self.is_closed or not self._message_received.wait(timeout):
                    raise AssertionError(
                        f"no matching message before {'EOF' if self.is_closed else 'the timeout'}\n"
                        f"last messages: {self.messages[-3:]}\n"
                        f"log: {self.process and read_log(self.process)}"
                    )

    def get_received_params(self, method, start_index=0):
        """Return the params of each `method` message received so far."""
        return [m.get("params") for m in self.messages[start_index:] if m.get("method") == method]

    def send_request(self, method, params=None):
        request_id = next(self._request_ids)
        start_index = len(self.messages)
        self.send_message({"id": request_id, "method": method, "params": params})
        response = self.wait_for_message(
            lambda message: message.get("id") == request_id, start_index
        )
        if "error" in response:
            raise ErrorResponse(response["error"])
        return response["result"]

    def initialize(
        self, *folder_uris, capabilities=CAPABILITIES, process_id=None, **options
    ) -> LspClient:
        params = {
            "processId": process_id,
            "workspaceFolders": [{"uri": str(uri), "name": "folder"} for uri in folder_uris]
            or None,
            "capabilities": capabilities,
            "initializationOptions": {"status": True, **options},
        }
        self.capabilities = self.send_request("initialize", params)["capabilities"]
        self.send_notification("initialized", {})
        return self

    def execute_command(self, name, *arguments):
        return self.send_request(
            "workspace/executeCommand", {"command": name, "arguments": arguments}
        )

    def change_configuration(self, section):
        self.settings[None] = section
        self.send_notification("workspace/didChangeConfiguration", {"settings": None})

    def wait_for_notification(self, method, uri, predicate):
        """Wait until the last `method` notification for `uri` satisfies `predicate`."""

        def is_relevant(message):
            return message.get("method") == method and message["params"]["uri"] == uri

        with self._message_received:
            indices = reversed(range(len(self.messages)))
            last_index = next((i for i in indices if is_relevant(self.messages[i])), 0)
        return self.wait_for_message(
            lambda m: is_relevant(m) and predicate(m["params"]), last_index
        )["params"]

    def wait_for_status(self, state, uri=None):
        return self.wait_for_notification(
            "plagls/status", uri, lambda status: status["state"] == state
        )

    def wait_for_shown_message(self, substring):
        """Wait for a `window/showMessage` that contains `substring`, and return its text."""

        def is_match(message):
            is_shown = message.get("method") == "window/showMessage"
            return is_shown and substring in message["params"]["message"]

        return self.wait_for_message(is_match)["params"]["message"]

    def open_document(self, uri, text, language="markdown") -> ClientDocument:
        return ClientDocument(self, uri, text, language)


class ClientDocument:
    """A document that a client has open."""

    def __init__(self, client: LspClient, uri, text, language):
        self.client = client
        self.uri = uri
        self.version = 1
        self.identifier = {"uri": uri}  # the TextDocumentIdentifier of its requests
        item = {"uri": uri, "languageId": language, "version": 1, "text": text}
        client.send_notification("textDocument/didOpen", {"textDocument": item})

    def send_changes(self, *changes):
        self.version += 1
        identifier = {"uri": self.uri, "version": self.version}
        params = {"textDocument": identifier, "contentChanges": changes}
        self.client.send_notification("textDocument/didChange", params)

    def replace_range(self, start, end, text):
        self.send_changes({"range": {"start": start, "end": end}, "text": text})

    def apply_workspace_edit(self, workspace_edit):
        if "changes" in workspace_edit:
            edits = workspace_edit["changes"][self.uri]
        else:
            edits = workspace_edit["documentChanges"][0]["edits"]
        self.send_changes(*({"range": e["range"], "text": e["newText"]} for e in reversed(edits)))

    def wait_for_diagnostics(self, count=None, predicate=lambda diagnostics: True):
        """Wait for `count` diagnostics of the current version that satisfy `predicate`."""

        def is_match(params):
            diagnostics = params["diagnostics"]
            is_current = params.get("version") == self.version
            return is_current and count in (None, len(diagnostics)) and predicate(diagnostics)

        return self.client.wait_for_notification(PUBLISH_DIAGNOSTICS, self.uri, is_match)[
            "diagnostics"
        ]

    def wait_for_status(self, state):
        return self.client.wait_for_status(state, self.uri)

    def send_request(self, method, position=None):
        return self.client.send_request(
            method, {"textDocument": self.identifier, "position": position}
        )

    def request_hover(self, position):
        result = self.send_request("textDocument/hover", position)
        return result and result["contents"]["value"]

    def request_code_actions(self, position, **context):
        empty_range = {"start": position, "end": position}
        params = {"textDocument": self.identifier, "range": empty_range, "context": context}
        return self.client.send_request("textDocument/codeAction", params)

    def close(self):
        self.client.send_notification("textDocument/didClose", {"textDocument": self.identifier})
