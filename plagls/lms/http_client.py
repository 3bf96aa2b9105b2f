"""An HTTP client that retries throttled requests and sends its token only to the LMS's origin."""

import re
import time
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Literal, NamedTuple

import httpx
import msgspec

from plagls.core.errors import PlaglsError
from plagls.lms.archive_reader import FILE_TOO_LARGE_REASON, MAX_FILE_BYTES
from plagls.lms.errors import ItemUnavailableError

TOKEN_VARIABLE = "PLAGLS_TOKEN"
_MAX_ATTEMPTS = 7
_INITIAL_BACKOFF_SECONDS = 0.5  # doubles with each attempt
_MAX_BACKOFF_SECONDS = 120.0  # a longer Retry-After ends the sync
_TIMEOUT_SECONDS = 60.0
_MAX_REDIRECTS = 10
_RETRYABLE_STATUSES = frozenset({429, 502, 503, 504})
_LOOPBACK_HOSTS = frozenset({"localhost", "127.0.0.1", "::1"})
_RESUME_HINT = "Run this again later; it continues where it stopped."

# Where a request has the token: in the Authorization header, in the named form field, or nowhere.
AuthScheme = Literal["header", "wstoken", "token"] | None


class HttpResponse(NamedTuple):
    status: int
    body: bytes
    headers: httpx.Headers
    next_page_url: str  # from the Link header; empty on the last page


def parse_course_url(address: str) -> httpx.URL:
    """Raise PlaglsError unless `address` is an HTTPS or loopback URL without credentials."""
    try:
        url = httpx.URL(address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if not url.host or url.userinfo or not _is_secure_url(url):
        # The message omits `address`, which may contain a password.
        raise PlaglsError(
            "the course's address must start with https:// and contain no password. "
            "Copy it from your browser."
        )
    return url


def _is_secure_url(url: httpx.URL) -> bool:
    return url.scheme == "https" or (url.scheme == "http" and url.host in _LOOPBACK_HOSTS)


class LmsHttpClient:
    def __init__(self, site_url: httpx.URL, token: str) -> None:
        if not re.fullmatch(r"[!-~]{8,}", token):
            raise PlaglsError(
                f"set {TOKEN_VARIABLE} to your access token for {site_url.host}. "
                "docs/lms.md says where to get one."
            )
        self._site_url = site_url
        self._token = token
        # A proxy from the environment could read an unencrypted request.
        self._client = httpx.Client(timeout=_TIMEOUT_SECONDS, trust_env=site_url.scheme == "https")

    def close(self) -> None:
        self._client.close()

    def call_api(
        self, url: str, auth_scheme: AuthScheme, form: Mapping[str, str] | None = None
    ) -> HttpResponse:
        """Request `url`. Raise PlaglsError if it, or a redirect, leaves the site's origin."""
        response = self._follow_redirects(url, auth_scheme, form or {}, allow_cross_origin=False)
        # A token echoed in the body would otherwise reach an error message or a saved page.
        return response._replace(body=response.body.replace(self._token.encode(), b"[token]"))

    def download_file(
        self, url: str, auth_scheme: AuthScheme, expected_bytes: int | None
    ) -> HttpResponse:
        """Download `url`, without the token if it is on another origin."""
        if (expected_bytes or 0) > MAX_FILE_BYTES:
            raise ItemUnavailableError(FILE_TOO_LARGE_REASON)
        response = self._follow_redirects(url, auth_scheme, {}, allow_cross_origin=True)
        if response.status != httpx.codes.OK:
            raise ItemUnavailableError(
                f"the LMS returned HTTP {response.status}; check that you may open it"
            )
        if expected_bytes and len(response.body) != expected_bytes:
            raise ItemUnavailableError(
                f"the LMS sent {len(response.body)} bytes instead of {expected_bytes}, possibly a "
                "login or error page; check that your token may download files"
            )
        return response

    def _follow_redirects(
        self,
        location: str,
        auth_scheme: AuthScheme,
        form: Mapping[str, str],
        *,
        allow_cross_origin: bool,
    ) -> HttpResponse:
        url = site_url = self._site_url
        for _ in range(_MAX_REDIRECTS):
            try:
                url = url.join(location)
            except httpx.InvalidURL, ValueError:
                raise ItemUnavailableError("the LMS returned a malformed URL for it") from None
            is_same_origin = (url.scheme, url.netloc) == (site_url.scheme, site_url.netloc)
            if not is_same_origin:
                if not allow_cross_origin:
                    raise PlaglsError(
                        f"{site_url.host} points to another site, which does not get your token. "
                        "Open the course in your browser, and use the address that it ends at."
                    )
                if self._token in f"{url} {url.params.multi_items()} {url.path}":
                    raise ItemUnavailableError("its URL would send your token to another site")
            if url.scheme != "https" and not (site_url.scheme == "http" and _is_secure_url(url)):
                raise ItemUnavailableError("its URL does not use HTTPS; download it yourself")
            response = self._send_with_retries(url, auth_scheme if is_same_origin else None, form)
            if not (httpx.codes.is_redirect(response.status) and "location" in response.headers):
                return response
            location = response.headers["location"]
        raise ItemUnavailableError(f"the LMS redirected it {_MAX_REDIRECTS} times")

    def _send_with_retries(
        self, url: httpx.URL, auth_scheme: AuthScheme, form: Mapping[str, str]
    ) -> HttpResponse:
        for attempt in count(1):
            delay_seconds = _INITIAL_BACKOFF_SECONDS * 2 ** (attempt - 1)
            try:
                response = self._send_request(url, auth_scheme, form)
            except httpx.RequestError as error:
                cause = str(error).replace(self._token, "[token]") or type(error).__name__
                if isinstance(error, httpx.ConnectError) and attempt > 1:
                    break  # a wrong host name or certificate is not transient
            else:
                if not _is_retryable(response):
                    return response
                cause = f"it is busy (HTTP {response.status})"
                if (retry_after := _parse_retry_after(response.headers)) is not None:
                    delay_seconds = retry_after
            if attempt == _MAX_ATTEMPTS or delay_seconds > _MAX_BACKOFF_SECONDS:
                break
            time.sleep(delay_seconds)
        raise PlaglsError(f"a request to {url.host} failed: {cause}. {_RESUME_HINT}")

    def _send_request(
        self, url: httpx.URL, auth_scheme: AuthScheme, form: Mapping[str, str]
    ) -> HttpResponse:
        # The token is never in the URL, which servers and proxies log.
        headers = {}
        data = None
        if auth_scheme == "header":
            headers["Authorization"] = f"Bearer {self._token}"
        elif auth_scheme:
            data = {**form, auth_scheme: self._token}
        method = "POST" if data else "GET"
        with self._client.stream(method, url, headers=headers, data=data) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_FILE_BYTES:
                    raise ItemUnavailableError(FILE_TOO_LARGE_REASON)
        next_page_url = response.links.get("next", {}).get("url", "")
        return HttpResponse(response.status_code, bytes(body), response.headers, next_page_url)


def _is_retryable(response: HttpResponse) -> bool:
    if response.status == httpx.codes.FORBIDDEN:  # Canvas throttles with this status
        return b"Rate Limit Exceeded" in response.body
    return response.status in _RETRYABLE_STATUSES


def _parse_retry_after(headers: httpx.Headers) -> float | None:
    """Return the delay in seconds that Retry-After requests, as a number or as an HTTP date.

    Return None if the header is absent or malformed, or if its date has passed, as it may with
    clock skew.
    """
    value = headers.get("retry-after", "")
    if value.isdecimal():
        return float(value)
    try:
        date = parsedate_to_datetime(value)
    except ValueError, OverflowError:
        return None
    # The asctime form has no time zone, and means UTC.
    delay_seconds = date.replace(tzinfo=date.tzinfo or UTC).timestamp() - time.time()
    return delay_seconds if delay_seconds > 0 else None


def decode_response[T](response: HttpResponse, schema: type[T], lms_name: str) -> T:
    """Decode the JSON body as `schema`. Raise PlaglsError on a mismatch or a status but 200."""
    if response.status != httpx.codes.OK:
        raise PlaglsError(
            f"{lms_name} returned HTTP {response.status}. Check the address. {_RESUME_HINT}"
        )
    try:
        return msgspec.json.decode(response.body, type=schema, strict=False)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise PlaglsError(
            f"the response does not match {lms_name}'s API ({error}). Check the address."
        ) from None
