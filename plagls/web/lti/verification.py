"""Verifies a platform's signed messages against its key set, which is cached in the database."""

import time
from typing import Any

import jwt
import msgspec
from sqlalchemy import select, update
from sqlalchemy.orm import Session

from plagls.archive.database import Archive
from plagls.archive.models import Job
from plagls.web.context import AppState
from plagls.web.lti.claims import CLAIM_PREFIX, LtiError
from plagls.web.lti.models import Platform
from plagls.web.lti.platform_client import check_approval
from plagls.web.lti.signing import ALGORITHM
from plagls.web.lti.transport import MAX_JOB_FAILURES, send_request
from plagls.web.routing import Extension

extension = Extension()

KEY_SET_JOB = "lti-key-set"  # its key is a platform's id
_KEY_SET_LIFETIME_SECONDS = 3600
_MAX_KEY_SET_BYTES = 1_000_000
_CLOCK_SKEW_SECONDS = 60


class UnknownKeyError(LtiError):
    pass


class _KeySet(msgspec.Struct):
    keys: list[dict[str, Any]]


def find_platform(session: Session, issuer: str, client_id: str) -> Platform:
    """Return the approved platform. `client_id` may be empty if `issuer` has only one."""
    query = select(Platform).where(Platform.issuer == issuer, Platform.client_id.is_not(None))
    platforms = session.scalars(query.filter_by(client_id=client_id) if client_id else query).all()
    if len(platforms) != 1:
        raise LtiError(
            f"plagls has {len(platforms)} registrations with the issuer “{issuer[:200]}” and the "
            f"client id “{client_id[:200]}”, and needs exactly one. Tell your LMS's administrator."
        )
    check_approval(platforms[0])
    return platforms[0]


def find_sender(session: Session, token: str) -> Platform:
    """Return the platform that `token` claims to be from. Nothing is verified yet."""
    try:
        claims = jwt.decode(token, options={"verify_signature": False})
    except (jwt.PyJWTError, ValueError) as error:
        raise LtiError(f"The message is not a JWT ({error}).") from None
    return find_platform(session, str(claims.get("iss")), str(_list_audiences(claims)[0]))


def verify_token(platform: Platform, token: str, delay_seconds: float = 0) -> dict[str, Any]:
    """Return the claims of `token`, if it was valid `delay_seconds` ago. It sends no request."""
    try:
        header = jwt.get_unverified_header(token)
        if header.get("alg") != ALGORITHM or not header.get("kid"):
            raise LtiError(f"The message is not signed with {ALGORITHM} and a key id.")
        key = next((k for k in platform.key_set.get("keys", ()) if k["kid"] == header["kid"]), None)
        if key is None:
            raise UnknownKeyError("The message is signed with a key that is not the LMS's.")
        claims = jwt.decode(
            token,
            jwt.PyJWK(key, ALGORITHM),
            [ALGORITHM],
            {"require": ["exp", "iat"]},
            audience=platform.client_id,
            issuer=platform.issuer,
            leeway=_CLOCK_SKEW_SECONDS + delay_seconds,
        )
    except (jwt.PyJWTError, ValueError) as error:
        raise LtiError(f"The message is not valid ({error}).") from None
    parties = [*_list_audiences(claims), claims.get("azp") or platform.client_id]
    if any(party != platform.client_id for party in parties):
        raise LtiError("The message is not valid (`aud` or `azp` names another client).")
    deployment_id = claims.get(f"{CLAIM_PREFIX}deployment_id")
    if platform.deployment_ids and deployment_id not in platform.deployment_ids:
        raise LtiError(f"The deployment “{deployment_id}” of “{platform.name}” is not approved.")
    return claims


def verify_with_current_keys(archive: Archive, platform: Platform, token: str) -> dict[str, Any]:
    """Like `verify_token`, but fetch the key set if it is stale or lacks the token's key."""
    if not is_key_set_stale(platform):
        try:
            return verify_token(platform, token)
        except UnknownKeyError:
            pass
    refresh_key_set(archive, platform)
    return verify_token(platform, token)


def convert_claims(claims: dict[str, Any], schema: Any) -> Any:
    try:
        return msgspec.convert(claims, schema, strict=False)
    except msgspec.ValidationError as error:
        raise LtiError(f"The message is not valid LTI 1.3 ({error}).") from None


def is_key_set_stale(platform: Platform) -> bool:
    return time.time() - platform.key_set_fetched_at > _KEY_SET_LIFETIME_SECONDS


def refresh_key_set(archive: Archive, platform: Platform) -> None:
    """Update both the row and the detached `platform`."""
    check_approval(platform)
    fetched_at = time.time()
    response = send_request("GET", platform.key_set_url, max_bytes=_MAX_KEY_SET_BYTES)
    keys = [key for key in response.decode_json(_KeySet).keys if "kid" in key]
    platform.key_set = {"keys": keys}
    platform.key_set_fetched_at = fetched_at
    with archive.begin_write() as session:
        session.execute(
            update(Platform)
            .filter_by(id=platform.id, key_set_url=platform.key_set_url)
            .values(key_set=platform.key_set, key_set_fetched_at=fetched_at)
        )


@extension.add_job(KEY_SET_JOB, queue="lti-metadata", max_failures=MAX_JOB_FAILURES)
def run_key_set_refresh(state: AppState, job: Job) -> None:
    with state.archive.begin_read() as session:
        platform = session.get(Platform, int(job.key))
    if platform and is_key_set_stale(platform):
        refresh_key_set(state.archive, platform)


def _list_audiences(claims: dict[str, Any]) -> list[Any]:
    audience = claims.get("aud")
    return audience if isinstance(audience, list) and audience else [audience]
