"""Verifies the JWTs that the plugin signs with the shared secret."""

import os
import threading
import time

import jwt
import msgspec
from starlette.exceptions import HTTPException

from plagls.web.moodle.messages import LaunchClaims

SECRET_VARIABLE = "PLAGLS_MOODLE_SECRET"
_MIN_SECRET_CHARS = 32
_MAX_CLOCK_SKEW_SECONDS = 60


def decode_token[T](token: str, audience: str, claims_type: type[T]) -> T:
    """Return the claims of `token`, or raise HTTPException with the reason to refuse it."""
    secret = os.environ.get(SECRET_VARIABLE, "").strip()
    if len(secret) < _MIN_SECRET_CHARS:
        raise HTTPException(
            503,
            f"{SECRET_VARIABLE} on the plagls server is unset, or has fewer than "
            f"{_MIN_SECRET_CHARS} characters.",
        )
    try:
        claims = jwt.decode(
            token,
            jwt.Key.from_secret(secret.encode(), "HS256"),
            algorithms=["HS256"],
            audience=audience,
            leeway=_MAX_CLOCK_SKEW_SECONDS,
            options={"require": ["iat", "exp"]},
        )
        return msgspec.convert(claims, claims_type)
    except jwt.InvalidSignatureError:
        message = f"Moodle's shared secret differs from {SECRET_VARIABLE} on the plagls server."
    except jwt.ExpiredSignatureError, jwt.ImmatureSignatureError:
        message = (
            "The link or request has expired. Open it from Moodle again. If this repeats, the two "
            f"servers' clocks differ by more than {_MAX_CLOCK_SKEW_SECONDS} seconds."
        )
    except jwt.InvalidTokenError, msgspec.ValidationError:
        message = "The link or request has no valid token from the Moodle plugin."
    raise HTTPException(403, message)


class ReplayCache:
    """Makes a launch link single-use, since it stays in a browser's history and a proxy's log."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._expiry_by_id: dict[str, int] = {}
        self._start_time = int(time.time())

    def consume_token(self, claims: LaunchClaims) -> None:
        """Raise HTTPException if the token was used, or may have been before a restart."""
        with self._lock:
            min_expiry = time.time() - _MAX_CLOCK_SKEW_SECONDS
            self._expiry_by_id = {k: t for k, t in self._expiry_by_id.items() if t >= min_expiry}
            if claims.jti in self._expiry_by_id or claims.iat < self._start_time:
                raise HTTPException(403, "This link has been used. Open it from Moodle again.")
            self._expiry_by_id[claims.jti] = claims.exp
