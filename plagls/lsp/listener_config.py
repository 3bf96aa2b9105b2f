"""A course daemon's listening address, TLS certificate, tokens and connection limits."""

import hmac
import ssl
from dataclasses import dataclass
from pathlib import Path

from plagls.core.errors import PlaglsError
from plagls.lsp.addresses import COURSE_TOKEN_VARIABLE, TEACHER_TOKEN_VARIABLE, is_loopback

_MIN_TOKEN_CHARS = 16


@dataclass(frozen=True)
class ListenerConfig:
    host: str
    port: int
    course_token: str
    teacher_token: str
    certificate_path: Path | None
    key_path: Path | None
    max_clients: int
    max_pending_connections: int = 256  # that have not authenticated yet
    handshake_timeout_seconds: float = 10  # for the TLS handshake, and again for `initialize`
    max_write_buffer_bytes: int = 32 << 20  # of output that a client has not read

    def __post_init__(self) -> None:
        if not is_loopback(self.host) and not (self.course_token and self.certificate_path):
            raise PlaglsError(
                f"Listening on {self.host or 'every address'} needs a token and TLS. "
                f"Set {COURSE_TOKEN_VARIABLE}, and give --certificate and --key."
            )
        for variable, token in (
            (COURSE_TOKEN_VARIABLE, self.course_token),
            (TEACHER_TOKEN_VARIABLE, self.teacher_token),
        ):
            if 0 < len(token) < _MIN_TOKEN_CHARS:
                raise PlaglsError(
                    f"{variable} has {len(token)} characters; the minimum is {_MIN_TOKEN_CHARS}."
                )
        if self.course_token and self.course_token == self.teacher_token:
            raise PlaglsError(
                f"{TEACHER_TOKEN_VARIABLE} must differ from {COURSE_TOKEN_VARIABLE}, "
                "which students have."
            )
        if self.key_path and not self.certificate_path:
            raise PlaglsError("--key needs --certificate.")

    def create_tls_context(self) -> ssl.SSLContext | None:
        if not self.certificate_path:
            return None
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        try:
            context.load_cert_chain(self.certificate_path, self.key_path, password="")
        except OSError as error:
            raise PlaglsError(
                f"{self.certificate_path} and its key cannot be used ({error.strerror or error}). "
                "Give matching PEM files, with no passphrase on the key."
            ) from None
        return context


def is_valid_token(presented: object, expected: str) -> bool:
    """Compare in constant time. An empty `expected` token matches nothing."""
    return bool(expected) and hmac.compare_digest(
        str(presented).encode(), expected.encode(errors="replace")
    )
