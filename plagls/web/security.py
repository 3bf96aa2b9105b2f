"""Middleware for every request: the Host check, a session's path prefix, and response headers."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from plagls.web.config import WebConfig
from plagls.web.sessions import SESSION_PATH_PREFIX

# Keys of the ASGI scope.
PATH_TOKEN_KEY = "plagls.path_token"
POLICY_KEY = "plagls.content_security_policy"  # this response's directives, which may be changed

HEALTH_PATH = "/healthz"
_CONTENT_SECURITY_POLICY = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": "'self'",
    "img-src": "'self' data:",
    "connect-src": "'self'",
    "form-action": "'self'",
    "base-uri": "'none'",
    "frame-ancestors": "'none'",
}
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, a browser would send `Origin: null` with the app's own forms.
    "Referrer-Policy": "same-origin",
}
_HSTS_HEADER = "max-age=31536000"


class SecurityMiddleware:
    def __init__(self, app: ASGIApp, config: WebConfig) -> None:
        self._app = app
        self._config = config

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        policy = scope[POLICY_KEY] = dict(_CONTENT_SECURITY_POLICY)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = "; ".join(map(" ".join, policy.items()))
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if self._config.public_url.startswith("https:"):
                    headers["Strict-Transport-Security"] = _HSTS_HEADER
            await send(message)

        if scope["path"].startswith(SESSION_PATH_PREFIX):
            token = scope["path"].removeprefix(SESSION_PATH_PREFIX).partition("/")[0]
            scope[PATH_TOKEN_KEY] = token
            scope["root_path"] = SESSION_PATH_PREFIX + token
        await self._select_app(scope)(scope, receive, send_with_headers)

    def _select_app(self, scope: Scope) -> ASGIApp:
        host = Headers(scope=scope).get("host", "")
        # A load balancer probes by IP address.
        if scope["path"] == HEALTH_PATH or self._config.is_allowed_host(host):
            return self._app
        if scope["type"] == "websocket":
            return WebSocketClose()
        return PlainTextResponse("The Host header is not the address in --public-url.", 400)
