"""OIDC login initiation, and the proof that a launch returns to the browser that began it.

The proof is a partitioned cookie. In a frame that cannot have one, it is an entry in the frame's
session storage. The session that a launch creates is in the URL's path, and needs neither.
"""

import secrets
from importlib.resources import files

import httpx
from sqlalchemy import delete
from starlette.responses import RedirectResponse, Response

from plagls.archive.columns import get_unix_time
from plagls.web.context import RequestContext
from plagls.web.lti.claims import LtiError
from plagls.web.lti.models import LoginAttempt
from plagls.web.lti.verification import find_platform
from plagls.web.routing import Access, Extension

extension = Extension()

LOGIN_PATH = "/lti/login"
LAUNCH_PATH = "/lti/launch"
_LOGIN_LIFETIME_SECONDS = 600
_COOKIE_PREFIX = "__Host-lti-"  # each login has its own cookie, since tabs may launch together
_COOKIE_ATTRIBUTES = "Path=/; Secure; SameSite=None; Partitioned"
_LOGIN_PARAMETERS = ("iss", "client_id", "login_hint", "lti_message_hint")
_MAX_PARAMETER_CHARS = 8000


def allow_framing(context: RequestContext) -> None:
    """For a page without a session. An error must be readable before the platform is known."""
    context.set_policy_directive("frame-ancestors", "*")


@extension.add_route("GET", "/lti/script.js", Access.UNRESTRICTED)
def get_lti_script(_: RequestContext) -> Response:
    script = (files("plagls.web.lti") / "script.js").read_bytes()
    return Response(script, media_type="text/javascript")


@extension.add_route("GET", LOGIN_PATH, Access.UNRESTRICTED)
@extension.add_route("POST", LOGIN_PATH, Access.UNRESTRICTED)
def initiate_login(context: RequestContext) -> Response:
    allow_framing(context)
    received = {**context.request.query_params, **context.form}
    parameters = {name: str(received[name]) for name in _LOGIN_PARAMETERS if name in received}
    if not (parameters.get("iss") and parameters.get("login_hint")):
        raise LtiError("The login has no `iss` or `login_hint`. Open plagls from your course.")
    if sum(map(len, parameters.values())) > _MAX_PARAMETER_CHARS:
        raise LtiError(f"The login's parameters have over {_MAX_PARAMETER_CHARS} characters.")
    with context.archive.begin_read() as session:
        platform = find_platform(session, parameters["iss"], parameters.get("client_id", ""))
    attempt = LoginAttempt(
        state=secrets.token_hex(),
        nonce=secrets.token_hex(),
        platform_id=platform.id,
        expires_at=get_unix_time() + _LOGIN_LIFETIME_SECONDS,
    )
    with context.archive.begin_write() as session:
        session.execute(delete(LoginAttempt).where(LoginAttempt.expires_at <= get_unix_time()))
        session.add(attempt)
    query = {name: value for name, value in parameters.items() if name.endswith("_hint")} | {
        "scope": "openid",
        "response_type": "id_token",
        "response_mode": "form_post",
        "prompt": "none",
        "client_id": platform.client_id,
        "redirect_uri": context.state.config.base_url + LAUNCH_PATH,
        "state": attempt.state,
        "nonce": attempt.nonce,
    }
    url = str(httpx.URL(platform.authorization_url).copy_merge_params(query))
    response: Response = RedirectResponse(url, 302)
    if context.request.headers.get("sec-fetch-dest", "document") != "document":
        response = context.render_page(
            "lti/login.html",
            key=_COOKIE_PREFIX + attempt.state,
            authorization_url=url,
            new_window_url=context.build_url("initiate_login", query=parameters),
        )
    _set_cookie(response, attempt.state, _LOGIN_LIFETIME_SECONDS)
    return response


def find_login_attempt(context: RequestContext) -> LoginAttempt:
    with context.archive.begin_read() as session:
        attempt = session.get(LoginAttempt, str(context.form.get("state", "")))
    if attempt is None or attempt.expires_at <= get_unix_time():
        raise LtiError("This launch has expired or was already used. Open it from your course.")
    return attempt


def is_same_browser(context: RequestContext, attempt: LoginAttempt) -> bool:
    """Only the script of `render_storage_check` posts a launch from the app's own origin."""
    return (
        _COOKIE_PREFIX + attempt.state in context.request.cookies
        or context.request.headers.get("origin") == context.state.config.base_url
    )


def render_storage_check(context: RequestContext, attempt: LoginAttempt, token: str) -> Response:
    """Return a page that posts the launch again if its session storage has the login."""
    return context.render_page(
        "lti/storage_check.html",
        key=_COOKIE_PREFIX + attempt.state,
        fields={"state": attempt.state, "id_token": token},
    )


def delete_login_cookie(response: Response, attempt: LoginAttempt) -> None:
    _set_cookie(response, attempt.state, 0)


def _set_cookie(response: Response, state: str, lifetime_seconds: int) -> None:
    cookie = f"{_COOKIE_PREFIX}{state}=1; Max-Age={lifetime_seconds}; {_COOKIE_ATTRIBUTES}"
    response.headers.append("Set-Cookie", cookie)
