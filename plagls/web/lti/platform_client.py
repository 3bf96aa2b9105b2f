"""Calls the services of an approved platform, with OAuth 2 client-credentials tokens."""

import secrets
import threading
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from plagls.web.context import AppState
from plagls.web.lti.claims import ASSET_SCOPE, LtiError
from plagls.web.lti.models import Platform, PlatformStatus
from plagls.web.lti.signing import sign_claims
from plagls.web.lti.transport import (
    PlatformResponse,
    is_loopback_origin,
    parse_origin,
    send_request,
)

_ASSERTION_TYPE = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
_EXPIRY_MARGIN_SECONDS = 30
_MAX_REDIRECTS = 10


class _TokenResponse(Struct):
    access_token: str
    expires_in: float = 3600


@dataclass
class _CachedToken:
    value: str = ""
    expires_at: float = 0  # on the monotonic clock
    lock: threading.Lock = field(default_factory=threading.Lock)


def check_approval(platform: Platform) -> None:
    if platform.status is not PlatformStatus.APPROVED:
        raise LtiError(f"The owner of this plagls server has not approved “{platform.name}”.")


def check_origin(platform: Platform, url: str) -> str:
    """Return the origin of `url`, which must be one of `platform.origins`."""
    origin = parse_origin(url)
    if origin not in platform.origins:
        raise LtiError(
            f"{origin} is not an approved address of “{platform.name}”. "
            "The owner of this plagls server can add it on the page “LMS connections”."
        )
    return origin


@dataclass(frozen=True)
class PlatformClient:
    """It may be shared between threads. Never call it inside a write transaction."""

    state: AppState
    platform: Platform

    def call_service(self, scope: str, method: str, url: str, **options: Any) -> PlatformResponse:
        """`options` are those of `send_request`. A rejected token is replaced once."""
        check_approval(self.platform)
        check_origin(self.platform, url)
        token = self._get_token(scope)
        response = send_request(method, url, token=token, **options)
        if response.status == 401:
            response = send_request(method, url, token=self._get_token(scope, token), **options)
        return response

    def download_asset(self, url: str, max_bytes: int) -> bytes:
        """Follow redirects, with the token only until one of them leaves the origin of `url`."""
        response = self.call_service(ASSET_SCOPE, "GET", url, accept="*/*", max_bytes=max_bytes)
        asset_origin = response.origin
        has_left_origin = False
        for _ in range(_MAX_REDIRECTS):
            if not response.redirect_url:
                response.check_status()
                return response.body
            token = self._get_token(ASSET_SCOPE)
            origin = parse_origin(response.redirect_url)
            has_left_origin |= origin != asset_origin
            if is_loopback_origin(origin) and not is_loopback_origin(response.origin):
                raise LtiError(f"{response.origin} redirected a download to a loopback address.")
            if has_left_origin and token in unquote(response.redirect_url):
                raise LtiError(f"A redirect would send the access token to {origin}.")
            response = send_request(
                "GET",
                response.redirect_url,
                token="" if has_left_origin else token,
                accept="*/*",
                max_bytes=max_bytes,
            )
        raise LtiError(f"{asset_origin} redirected a download {_MAX_REDIRECTS} times.")

    def _get_token(self, scope: str, rejected_token: str = "") -> str:
        cache_key = f"lti-token {self.platform.id} {self.platform.token_url} {scope}"
        cached: _CachedToken = self.state.resources.setdefault(cache_key, _CachedToken())
        with cached.lock:
            if cached.value == rejected_token or time.monotonic() >= cached.expires_at:
                response = self._request_token(scope)
                cached.value = response.access_token
                cached.expires_at = time.monotonic() + response.expires_in - _EXPIRY_MARGIN_SECONDS
            return cached.value

    def _request_token(self, scope: str) -> _TokenResponse:
        platform = self.platform
        claims = {
            "iss": platform.client_id,
            "sub": platform.client_id,
            "aud": platform.token_audience or platform.token_url,
            "jti": secrets.token_urlsafe(),
        }
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": _ASSERTION_TYPE,
            "client_assertion": sign_claims(self.state.archive, claims),
            "scope": scope,
        }
        response = send_request("POST", platform.token_url, data=form)
        if response.status in (400, 401):
            raise LtiError(
                f"{response.origin} refused a token for the scope {scope} (HTTP {response.status})."
                " Check that the LMS grants it to plagls, and can fetch plagls's public keys."
            )
        return response.decode_json(_TokenResponse)
