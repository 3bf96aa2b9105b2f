"""Describes the tool to a platform: in dynamic registration, and as Canvas's JSON configuration."""

from collections.abc import Collection
from typing import Any
from urllib.parse import urlsplit

from plagls.web.lti.claims import (
    ASSET_SCOPE,
    CUSTOM_PARAMETERS,
    NOTICE_SCOPE,
    REPORT_SCOPE,
    ROSTER_SCOPE,
)
from plagls.web.lti.login import LAUNCH_PATH, LOGIN_PATH

KEY_SET_PATH = "/lti/jwks"
_SCOPES = (ROSTER_SCOPE, NOTICE_SCOPE, ASSET_SCOPE, REPORT_SCOPE)
_NAME = "plagls"
_DESCRIPTION = "Checks writing against the course’s readings and other students’ work."
_PROCESSOR_PLACEMENT = "ActivityAssetProcessor"


def build_registration(
    base_url: str, supported_scopes: Collection[str], *, is_canvas: bool
) -> dict[str, Any]:
    """Request only what the platform supports, since Canvas refuses any other scope."""
    launch_url = base_url + LAUNCH_PATH
    placements = [("LtiDeepLinkingRequest", "ContentArea")]
    if ASSET_SCOPE in supported_scopes:
        placements.append(("LtiDeepLinkingRequest", _PROCESSOR_PLACEMENT))
    if is_canvas:
        placements.append(("LtiResourceLinkRequest", "course_navigation"))
    return {
        "application_type": "web",
        "response_types": ["id_token"],
        "grant_types": ["implicit", "client_credentials"],
        "token_endpoint_auth_method": "private_key_jwt",
        "client_name": _NAME,
        "initiate_login_uri": base_url + LOGIN_PATH,
        "redirect_uris": [launch_url],
        "jwks_uri": base_url + KEY_SET_PATH,
        "scope": " ".join(scope for scope in _SCOPES if scope in supported_scopes),
        "https://purl.imsglobal.org/spec/lti-tool-configuration": {
            "domain": urlsplit(base_url).netloc,
            "description": _DESCRIPTION,
            "target_link_uri": launch_url,
            "claims": ["iss", "sub", "name"],
            "custom_parameters": CUSTOM_PARAMETERS,
            "messages": [
                {"type": kind, "label": _NAME, "target_link_uri": launch_url, "placements": [name]}
                for kind, name in placements
            ],
        },
    }


def build_canvas_configuration(base_url: str) -> dict[str, Any]:
    message_types = {
        "course_navigation": "LtiResourceLinkRequest",
        "link_selection": "LtiDeepLinkingRequest",
        _PROCESSOR_PLACEMENT: "LtiDeepLinkingRequest",
    }
    placements = [
        {"placement": name, "message_type": kind, "text": _NAME}
        for name, kind in message_types.items()
    ]
    return {
        "title": _NAME,
        "description": _DESCRIPTION,
        "oidc_initiation_url": base_url + LOGIN_PATH,
        "target_link_uri": base_url + LAUNCH_PATH,
        "public_jwk_url": base_url + KEY_SET_PATH,
        "scopes": _SCOPES,
        "custom_fields": CUSTOM_PARAMETERS,
        "extensions": [
            {
                "platform": "canvas.instructure.com",
                "domain": urlsplit(base_url).netloc,
                "privacy_level": "name_only",
                "settings": {"placements": placements},
            }
        ],
    }
