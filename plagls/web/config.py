"""The web app's address, TLS certificate, token and limits."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from plagls.config import Settings
from plagls.core.errors import PlaglsError
from plagls.lsp.addresses import is_loopback

TOKEN_VARIABLE = "PLAGLS_WEB_TOKEN"
MAX_FORM_BYTES = 1_000_000
MAX_DOCUMENT_BYTES = 100_000_000
MAX_UPLOAD_BYTES = 2_000_000_000
MAX_UPLOAD_FILES = 2000
_MIN_TOKEN_CHARS = 16
_WILDCARD_HOSTS = ("", "0.0.0.0", "::")
_DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class WebConfig:
    token: str = field(repr=False)  # the owner's
    settings: Settings  # of the working directory
    host: str = "127.0.0.1"
    port: int = 8750
    public_url: str = ""  # the origin that browsers use, if it is not `host` and `port`
    is_behind_proxy: bool = False  # that terminates TLS
    certificate_path: Path | None = None
    key_path: Path | None = None

    def __post_init__(self) -> None:
        if len(self.token) < _MIN_TOKEN_CHARS:
            raise PlaglsError(
                f"{TOKEN_VARIABLE} has {len(self.token)} characters; "
                f"the minimum is {_MIN_TOKEN_CHARS}."
            )
        if self.key_path and not self.certificate_path:
            raise PlaglsError("--key needs --certificate.")
        if not (is_loopback(self.host) or self.certificate_path or self.is_behind_proxy):
            raise PlaglsError(
                f"Listening on {self.host or 'every address'} needs TLS. Give --certificate and "
                "--key, or --behind-proxy if a proxy provides it."
            )
        if not self.public_url and (self.is_behind_proxy or self.host in _WILDCARD_HOSTS):
            raise PlaglsError("Give --public-url, the address that browsers will open.")
        if self.public_url:
            parts = urlsplit(normalize_origin(self.public_url))
            if not parts.hostname or urlsplit(self.public_url)[2:] not in (
                ("", "", ""),
                ("/", "", ""),
            ):
                raise PlaglsError(f"--public-url {self.public_url} is not https://HOST[:PORT].")
            if parts.scheme != "https" and not is_loopback(parts.hostname):
                raise PlaglsError(f"--public-url {self.public_url} must start with https://.")

    @property
    def base_url(self) -> str:
        """The origin of absolute links, with no trailing slash."""
        scheme = "https" if self.certificate_path else "http"
        host = f"[{self.host}]" if ":" in self.host else self.host
        return normalize_origin(self.public_url or f"{scheme}://{host}:{self.port}")

    @property
    def uses_tls(self) -> bool:
        return self.base_url.startswith("https:")

    def is_allowed_host(self, host_header: str) -> bool:
        """Any other name may be a DNS rebinding attack. A tunnel may change the port."""
        hostname = urlsplit(normalize_origin(f"http://{host_header}")).hostname or ""
        return is_loopback(hostname) or hostname == urlsplit(self.base_url).hostname

    def is_allowed_origin(self, origin: str, host_header: str) -> bool:
        scheme = urlsplit(self.base_url).scheme
        return origin in (self.base_url, normalize_origin(f"{scheme}://{host_header}"))


def normalize_origin(url: str) -> str:
    """Return the origin of `url` as a browser serializes it, or "" if it is not an HTTP URL."""
    try:
        parts = urlsplit(url)
        port = parts.port
        host = (parts.hostname or "").encode("idna").decode()
    except ValueError:
        return ""
    is_valid_host = bool(host) and all(char.isalnum() or char in "-._:" for char in host)
    if parts.scheme not in _DEFAULT_PORTS or not is_valid_host:
        return ""
    if ":" in host:
        host = f"[{host}]"
    suffix = "" if port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{port}"
    return f"{parts.scheme}://{host}{suffix}"
