"""A loopback HTTP server that logs its requests and can inject failures."""

import json
import re
import threading
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl

DISCONNECT = object()  # in place of a Reply: close the connection without a response


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def token(self):
        return self.headers.get("Authorization", "").removeprefix("Bearer ")


class Reply(NamedTuple):
    status: int
    body: bytes | dict = b""
    headers: dict | None = None


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """A client that was killed resets its connections."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_request(self):
        path, _, query = self.path.partition("?")
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        request = Request(self.command, path, dict(parse_qsl(query)), self.headers, body)
        reply = self.server.owner.create_response(request) if len(body) == length else DISCONNECT
        if reply is DISCONNECT:
            self.close_connection = True
            return
        status, body, headers = reply if isinstance(reply, Reply) else Reply(200, reply)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = handle_request

    def log_message(self, *_):
        pass


class HttpServer:
    """`intercept(request, forward)` replaces a response. `close` raises a handler's exception."""

    def __init__(self):
        self.requests = []
        self.intercept = None
        self._errors = []
        self._routes = []
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        # For a browser, "localhost" is another site than the tool's "127.0.0.1".
        self.url = f"http://localhost:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        if self._errors:
            raise self._errors[0]

    def add_route(self, method, pattern, handler):
        self._routes.append((method, re.compile(pattern), handler))

    def create_response(self, request):
        self.requests.append(request)
        try:
            intercept = self.intercept
            return (
                intercept(request, self._dispatch_request)
                if intercept
                else self._dispatch_request(request)
            )
        except Exception as error:
            self._errors.append(error)
            return Reply(500)

    def replace_replies(self, path_part, reply):
        """Give `reply` to every request whose path contains `path_part`."""
        self.intercept = lambda r, forward: reply if path_part in r.path else forward(r)

    def _dispatch_request(self, request):
        for method, pattern, handler in self._routes:
            if method == request.method and (match := pattern.fullmatch(request.path)):
                return handler(request, *match.groups())
        return Reply(404)
