"""Server-side sessions. A browser presents its token in a cookie, or as a path prefix."""

import hmac
import secrets
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import delete
from sqlalchemy.orm import Session

from plagls.archive.columns import get_unix_time
from plagls.archive.models import LoginSession
from plagls.services.principals import Principal
from plagls.web.config import WebConfig, normalize_origin

SESSION_PATH_PREFIX = "/s/"
SESSION_LIFETIME_SECONDS = 12 * 3600


class ActiveSession(NamedTuple):
    token: str
    principal: Principal
    frame_ancestors: str

    @property
    def csrf_token(self) -> str:
        return hmac.new(self.token.encode(), b"csrf", "sha256").hexdigest()


def create_session(
    session: Session,
    config: WebConfig,
    principal: Principal,
    *,
    frame_ancestors: Sequence[str] = (),
    lifetime_seconds: int = SESSION_LIFETIME_SECONDS,
) -> str:
    """Return the token of a new session, whose pages the origins `frame_ancestors` may frame."""
    token = secrets.token_urlsafe(32)
    now = get_unix_time()
    session.execute(delete(LoginSession).where(LoginSession.expires_at <= now))
    session.add(
        LoginSession(
            token_digest=_compute_digest(config, token),
            role=principal.role,
            person_id=principal.person_id,
            course_id=principal.course_id,
            assignment_id=principal.assignment_id,
            frame_ancestors=" ".join(filter(None, map(normalize_origin, frame_ancestors))),
            expires_at=now + lifetime_seconds,
        )
    )
    return token


def find_session(session: Session, config: WebConfig, token: str) -> ActiveSession | None:
    row = session.get(LoginSession, _compute_digest(config, token))
    if row is None or row.expires_at <= get_unix_time():
        return None
    principal = Principal(row.role, row.person_id, row.course_id, row.assignment_id)
    return ActiveSession(token, principal, row.frame_ancestors)


def delete_session(session: Session, config: WebConfig, token: str) -> None:
    session.execute(delete(LoginSession).filter_by(token_digest=_compute_digest(config, token)))


def get_cookie_name(config: WebConfig) -> str:
    """Browsers share cookies between the ports of a host, so the name includes the port."""
    return f"{'__Host-' if config.uses_tls else ''}plagls-{config.port}"


def _compute_digest(config: WebConfig, token: str) -> str:
    """Keyed by the owner's token, so that changing it ends every session."""
    key = config.token.encode(errors="replace")
    return hmac.new(key, token.encode(errors="replace"), "sha256").hexdigest()
