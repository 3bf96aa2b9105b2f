"""What a platform's administrator uses: dynamic registration, and the tool's public documents."""

from msgspec import Struct, field
from sqlalchemy import select
from sqlalchemy.orm import Session
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from plagls.archive.columns import get_unix_time
from plagls.services.audit import record_event
from plagls.web.context import RequestContext
from plagls.web.lti.claims import Identifier, LtiError, Url
from plagls.web.lti.login import allow_framing
from plagls.web.lti.models import Platform, PlatformStatus
from plagls.web.lti.platform_client import check_origin
from plagls.web.lti.records import format_course_key_prefix
from plagls.web.lti.signing import build_key_set
from plagls.web.lti.tool_configuration import (
    KEY_SET_PATH,
    build_canvas_configuration,
    build_registration,
)
from plagls.web.lti.transport import parse_origin, send_request
from plagls.web.routing import Access, Extension

extension = Extension()

INVITATION_LIFETIME_SECONDS = 7 * 24 * 3600


class _Product(Struct):
    product_family_code: str = ""


class _OpenIdConfiguration(Struct):
    issuer: Url
    authorization_endpoint: Url
    registration_endpoint: Url
    token_endpoint: Url
    jwks_uri: Url
    authorization_server: str | None = None
    scopes_supported: list[str] = field(default_factory=list)
    product: _Product = field(
        default_factory=_Product, name="https://purl.imsglobal.org/spec/lti-platform-configuration"
    )


class _RegistrationResponse(Struct):
    client_id: Identifier


@extension.add_route("GET", KEY_SET_PATH, Access.UNRESTRICTED)
def get_key_set(context: RequestContext) -> Response:
    return JSONResponse(build_key_set(context.archive))


@extension.add_route("GET", "/lti/canvas.json", Access.UNRESTRICTED)
def get_canvas_configuration(context: RequestContext) -> Response:
    return JSONResponse(build_canvas_configuration(context.state.config.base_url))


@extension.add_route("GET", "/lti/register/{code}", Access.UNRESTRICTED)
def register_dynamically(context: RequestContext) -> Response:
    """Requests go only to the addresses that the owner gave for this invitation."""
    allow_framing(context)
    with context.archive.begin_read() as session:
        invited = _get_invited_platform(context, session)
    query = context.request.query_params
    if not (url := query.get("openid_configuration")):
        raise LtiError("Paste this link into the LMS, as the URL for dynamic registration.")
    token = query.get("registration_token", "")
    check_origin(invited, url)
    configuration = send_request("GET", url, token=token).decode_json(_OpenIdConfiguration)
    check_origin(invited, configuration.issuer)  # or it could claim another LMS's users
    check_origin(invited, configuration.registration_endpoint)
    endpoints = {
        "authorization_url": configuration.authorization_endpoint,
        "token_url": configuration.token_endpoint,
        "key_set_url": configuration.jwks_uri,
    }
    for endpoint in endpoints.values():
        parse_origin(endpoint)
    body = build_registration(
        context.state.config.base_url,
        configuration.scopes_supported,
        is_canvas=configuration.product.product_family_code == "canvas",
    )
    response = send_request("POST", configuration.registration_endpoint, token=token, json=body)
    client_id = response.decode_json(_RegistrationResponse).client_id
    with context.archive.begin_write() as session:
        platform = _get_invited_platform(context, session)
        for name, endpoint in endpoints.items():
            setattr(platform, name, endpoint)
        platform.token_audience = configuration.authorization_server or ""
        assign_identity(session, platform, configuration.issuer, client_id)
        platform.status = PlatformStatus.PENDING
        platform.invitation_code = None
        record_event(session, None, "register-platform", platform_id=platform.id)
    return context.render_page("lti/registered.html")


def assign_identity(session: Session, platform: Platform, issuer: str, client_id: str) -> None:
    """Call it once, after the addresses of `platform` are set."""
    if session.scalar(select(Platform.id).filter_by(issuer=issuer, client_id=client_id)):
        raise LtiError(f"The client id “{client_id}” of {issuer} is already registered.")
    platform.issuer = issuer
    platform.client_id = client_id
    platform.course_key_prefix = format_course_key_prefix(platform)


def _get_invited_platform(context: RequestContext, session: Session) -> Platform:
    code = context.request.path_params["code"]
    platform = session.scalar(select(Platform).filter_by(invitation_code=code))
    if platform is None or platform.created_at + INVITATION_LIFETIME_SECONDS <= get_unix_time():
        raise HTTPException(
            403, "This registration link was used or has expired. Ask plagls's owner for another."
        )
    return platform
