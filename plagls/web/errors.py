"""Error responses: a page for a browser, and JSON for any other client."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from plagls.core.errors import PlaglsError, describe_error
from plagls.web.context import RequestContext

_TITLES = {401: "Sign in", 403: "No access", 404: "Not found", 500: "Something went wrong"}
_DEFAULT_MESSAGES = {
    401: "You are not signed in, or your session has ended.",
    403: "Your account does not have access to this page.",
    404: "This page does not exist. What it showed may have been erased.",
}


def render_error(request: Request, error: Exception) -> Response:
    headers = None
    if isinstance(error, HTTPException):
        status_code, message, headers = error.status_code, error.detail, error.headers
        if message == HTTPStatus(status_code).phrase:
            message = _DEFAULT_MESSAGES.get(status_code, message)
    else:
        status_code = 400 if isinstance(error, PlaglsError) else 500
        message = describe_error(error)
    response: Response
    if "text/html" in request.headers.get("accept", ""):
        context = getattr(request.state, "context", None) or RequestContext(request)
        response = context.render_page(
            "error.html",
            status_code,
            title=_TITLES.get(status_code, "That did not work"),
            message=message,
            needs_login=status_code == 401,
        )
    else:
        response = JSONResponse({"error": message.encode(errors="replace").decode()}, status_code)
    response.headers.update(headers or {})
    return response


class ErrorMiddleware:
    """Starlette's own raises the error again, and the server would log a document's text."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except ClientDisconnect:
            pass
        except Exception as error:
            if scope["type"] != "http":
                raise
            await render_error(Request(scope), error)(scope, receive, send)
