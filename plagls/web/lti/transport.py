"""Sends one bounded HTTP request, with no redirect and no retry."""

import time
from functools import cache
from importlib.metadata import version
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import httpx
import msgspec

from plagls.lsp.addresses import is_loopback
from plagls.web.config import normalize_origin
from plagls.web.lti.claims import LtiError

MAX_JSON_BYTES = 20_000_000  # Moodle returns a whole roster in one page
MAX_CONCURRENT_REQUESTS = 8  # of one job
MAX_JOB_FAILURES = 80  # with the queue's backoff, about three days of retries
_IDLE_TIMEOUT_SECONDS = 20
_TOTAL_TIMEOUT_SECONDS = 300


class ResponseTooLargeError(LtiError):
    pass


class PlatformResponse(NamedTuple):
    origin: str  # for messages: a path or a query may contain a credential
    status: int
    body: bytes
    redirect_url: str  # empty unless `status` is a redirect
    next_page_url: str

    def check_status(self) -> None:
        if not httpx.codes.is_success(self.status):
            raise LtiError(f"{self.origin} returned HTTP {self.status}.")

    def decode_json[T](self, schema: type[T]) -> T:
        self.check_status()
        try:
            return msgspec.json.decode(self.body, type=schema, strict=False)
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise LtiError(f"The response from {self.origin} is malformed ({error}).") from None


def parse_origin(url: str) -> str:
    """Return the origin of `url`, which must use HTTPS or loopback, and have no credentials."""
    origin = normalize_origin(url)
    if not origin or "@" in urlsplit(url).netloc:
        raise LtiError("A URL of the LMS is not of the form https://HOST/PATH.")
    if not (origin.startswith("https:") or is_loopback_origin(origin)):
        raise LtiError(f"{origin} does not use HTTPS.")
    return origin


def is_loopback_origin(origin: str) -> bool:
    return is_loopback(urlsplit(origin).hostname or "")


def send_request(
    method: str,
    url: str,
    *,
    token: str = "",
    accept: str = "application/json",
    max_bytes: int = MAX_JSON_BYTES,
    **content: Any,
) -> PlatformResponse:
    """The caller has checked that `url` may be requested. `content` is `json` or `data`."""
    origin = parse_origin(url)
    if not (token.isascii() and token.isprintable()):
        raise LtiError(f"The token for {origin} is not printable ASCII.")
    headers = {"Accept": accept} | ({"Authorization": f"Bearer {token}"} if token else {})
    client = _create_client(uses_tls=origin.startswith("https:"))
    deadline = time.monotonic() + _TOTAL_TIMEOUT_SECONDS
    body = bytearray()
    try:
        with client.stream(method, url, headers=headers, **content) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > max_bytes:
                    raise ResponseTooLargeError(f"{origin} sent over {max_bytes:,} bytes.")
                if time.monotonic() > deadline:
                    raise LtiError(f"{origin} took over {_TOTAL_TIMEOUT_SECONDS} s to respond.")
        next_page = response.links.get("next", {}).get("url")
        next_page_url = str(response.url.join(next_page)) if next_page else ""
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        # Only the text of a ConnectError is certain to contain no header or URL.
        cause = error if isinstance(error, httpx.ConnectError) else type(error).__name__
        raise LtiError(f"A request to {origin} failed ({cause}).") from None
    redirect_url = str(response.next_request.url) if response.next_request else ""
    return PlatformResponse(origin, response.status_code, bytes(body), redirect_url, next_page_url)


@cache
def _create_client(*, uses_tls: bool) -> httpx.Client:
    """A proxy from the environment is used only with TLS, since it could read any other request."""
    return httpx.Client(
        headers={"User-Agent": f"plagls/{version('plagls')}"},
        timeout=_IDLE_TIMEOUT_SECONDS,
        trust_env=uses_tls,
    )
