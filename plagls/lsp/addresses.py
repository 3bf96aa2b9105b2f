"""The address of a course daemon, and the environment variables for its tokens."""

from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from plagls.core.errors import PlaglsError

# Tokens are not options, because every user of the machine can read a command line.
COURSE_TOKEN_VARIABLE = "PLAGLS_COURSE_TOKEN"
TEACHER_TOKEN_VARIABLE = "PLAGLS_TEACHER_TOKEN"


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class ServerAddress(NamedTuple):
    host: str
    port: int
    uses_tls: bool

    def __str__(self) -> str:
        scheme = "tls://" if self.uses_tls else ""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{scheme}{host}:{self.port}"


def parse_address(address: str) -> ServerAddress:
    """Parse `HOST:PORT` or `tls://HOST:PORT`. Any host but loopback implies TLS."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if parts.hostname and parts.port and parts.scheme in ("", "tls"):
            uses_tls = bool(parts.scheme) or not is_loopback(parts.hostname)
            return ServerAddress(parts.hostname, parts.port, uses_tls)
    except ValueError:
        pass
    raise PlaglsError(f"{address} is not an address. Write HOST:PORT or tls://HOST:PORT.")
