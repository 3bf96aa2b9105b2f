"""A minimal client of the draft page's WebSocket."""

import itertools
import json

from websockets.sync.client import connect

DRAFT_URI = "untitled:draft.txt"
_TIMEOUT_SECONDS = 120


def connect_socket(page_url, **options):
    url = f"ws{page_url.removeprefix('http')}/lsp"
    return connect(url, proxy=None, open_timeout=_TIMEOUT_SECONDS, **options)


class DraftClient:
    """Records the latest `diagnostics` and `status` of its one document."""

    def __init__(self, socket, text, uri=DRAFT_URI):
        self.socket = socket
        self.document = {"uri": uri}
        self.diagnostics = self.status = None
        self._request_ids = itertools.count()
        options = {"status": True, "sourceText": True}
        self.send_request("initialize", {"capabilities": {}, "initializationOptions": options})
        self.send_notification("initialized", {})
        item = {"uri": uri, "languageId": "plaintext", "version": 0, "text": text}
        self.send_notification("textDocument/didOpen", {"textDocument": item})

    def send_notification(self, method, params):
        self.socket.send(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}))

    def send_request(self, method, params):
        """Return the whole response."""
        request = {"jsonrpc": "2.0", "id": next(self._request_ids), "method": method}
        self.socket.send(json.dumps(request | {"params": params}))
        while (message := self.receive_message()).get("id") != request["id"]:
            pass
        return message

    def receive_message(self):
        message = json.loads(self.socket.recv(_TIMEOUT_SECONDS))
        if message.get("method") == "textDocument/publishDiagnostics":
            self.diagnostics = message["params"]["diagnostics"]
        elif message.get("method") == "plagls/status" and message["params"].get("uri"):
            self.status = message["params"]
        return message

    def wait_for_state(self, state):
        while not self.status or self.status["state"] != state:
            self.receive_message()
