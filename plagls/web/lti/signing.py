"""The tool's RSA keys, and the tokens that it signs."""

import secrets
from typing import Any

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm
from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.archive.columns import get_unix_time
from plagls.archive.database import Archive
from plagls.services.audit import record_event
from plagls.services.principals import Principal
from plagls.web.lti.models import SigningKey

ALGORITHM = "RS256"
_KEY_BITS = 2048
_PUBLIC_EXPONENT = 65537
_TOKEN_LIFETIME_SECONDS = 300
_BACKDATING_SECONDS = 5  # a platform refuses an `iat` that is ahead of its clock


def load_keys(archive: Archive) -> list[SigningKey]:
    """Return the current key and the next one. The first call creates them."""
    with archive.begin_read() as session:
        if keys := _list_keys(session):
            return keys
    new_keys = [_generate_key(), _generate_key()]
    with archive.begin_write() as session:
        if not _list_keys(session):
            session.add_all(new_keys)
        return _list_keys(session)


def rotate_keys(archive: Archive, actor: Principal) -> None:
    """Delete the current key. The next one replaces it, and is already in platforms' caches."""
    load_keys(archive)
    new_key = _generate_key()
    with archive.begin_write() as session:
        session.delete(_list_keys(session)[0])
        session.add(new_key)
        record_event(session, actor, "rotate-keys")


def build_key_set(archive: Archive) -> dict[str, Any]:
    keys = []
    for key in load_keys(archive):
        numbers = RSAAlgorithm.to_jwk(_parse_key(key).public_key(), as_dict=True)
        keys.append(
            {"kid": key.key_id, "alg": ALGORITHM, "use": "sig"}
            | {name: numbers[name] for name in ("kty", "n", "e")}
        )
    return {"keys": keys}


def sign_claims(archive: Archive, claims: dict[str, Any]) -> str:
    """Return a short-lived JWT of `claims`."""
    key = load_keys(archive)[0]
    issued_at = get_unix_time() - _BACKDATING_SECONDS
    times = {"iat": issued_at, "exp": issued_at + _TOKEN_LIFETIME_SECONDS}
    signer = jwt.Key.load(_parse_key(key), ALGORITHM)
    return jwt.encode(claims | times, signer, headers={"kid": key.key_id})


def _list_keys(session: Session) -> list[SigningKey]:
    return list(session.scalars(select(SigningKey).order_by(SigningKey.id)))


def _generate_key() -> SigningKey:
    pem = rsa.generate_private_key(_PUBLIC_EXPONENT, _KEY_BITS).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return SigningKey(key_id=secrets.token_hex(12), private_pem=pem.decode())


def _parse_key(key: SigningKey) -> rsa.RSAPrivateKey:
    # Validation tests primality, which is slow, and is for keys that were generated elsewhere.
    parsed = serialization.load_pem_private_key(
        key.private_pem.encode(), None, unsafe_skip_rsa_key_validation=True
    )
    assert isinstance(parsed, rsa.RSAPrivateKey)
    return parsed
