"""Signing in and out, the health check, and static files."""

import secrets
from functools import cache
from importlib.resources import files
from pathlib import PurePosixPath

from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from plagls.lsp.listener_config import is_valid_token
from plagls.reports.environment import read_script, read_stylesheet
from plagls.services.audit import record_event
from plagls.services.principals import OWNER
from plagls.web.context import AppState, RequestContext
from plagls.web.routing import Access, Extension
from plagls.web.security import HEALTH_PATH
from plagls.web.sessions import create_session, delete_session, get_cookie_name

extension = Extension()

_LOGIN_CODE_KEY = "login_code"
_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def create_login_url(state: AppState) -> str:
    """Return a link that works once, since other users can read a browser's command line."""
    code = state.resources[_LOGIN_CODE_KEY] = secrets.token_urlsafe(24)
    return f"{state.config.base_url}/login?token={code}"


@extension.add_route("GET", HEALTH_PATH, Access.UNRESTRICTED)
def check_health(context: RequestContext) -> Response:
    with context.archive.begin_read() as session:
        session.connection()
    return PlainTextResponse("ok")


@extension.add_route("GET", "/static/{name}", Access.UNRESTRICTED)
async def get_static_file(context: RequestContext) -> Response:
    name = context.request.path_params["name"]
    if (content := _read_static_files().get(name)) is None:
        raise HTTPException(404)
    return Response(content, media_type=_MEDIA_TYPES[PurePosixPath(name).suffix])


@cache
def _read_static_files() -> dict[str, bytes]:
    contents = {"shared.css": read_stylesheet().encode(), "shared.js": read_script().encode()}
    for file in (files("plagls.web") / "static").iterdir():
        if PurePosixPath(file.name).suffix in _MEDIA_TYPES:
            contents[file.name] = file.read_bytes()
    return contents


@extension.add_route("GET", "/login", Access.UNRESTRICTED)
def open_login_link(context: RequestContext) -> Response:
    return _log_in(context, context.request.query_params.get("token", ""))


@extension.add_route("POST", "/login", Access.UNRESTRICTED)
def submit_login_form(context: RequestContext) -> Response:
    return _log_in(context, str(context.form.get("token", "")).strip())


def _log_in(context: RequestContext, token: str) -> Response:
    config, resources = context.state.config, context.state.resources
    if is_valid_token(token, resources.get(_LOGIN_CODE_KEY, "")):
        resources.pop(_LOGIN_CODE_KEY, None)
    elif not is_valid_token(token, config.token):
        raise HTTPException(401, "That token is wrong or out of date.")
    with context.archive.begin_write() as session:
        session_token = create_session(session, config, OWNER)
        record_event(session, OWNER, "start-session")
    context.request.scope["root_path"] = ""  # leave any session that the path carries
    response = context.redirect_to("show_home")
    response.set_cookie(
        get_cookie_name(config), session_token, httponly=True, secure=config.uses_tls
    )
    return response


@extension.add_route("POST", "/logout", Access.SIGNED_IN)
def submit_logout_form(context: RequestContext) -> Response:
    if context.login:
        with context.archive.begin_write() as session:
            delete_session(session, context.state.config, context.login.token)
    return context.redirect_to("show_home")
