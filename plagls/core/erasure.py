"""The keys by which erased work is recognized if it is imported again.

A key is a hash, so the record of an erasure has no name or text. It confirms a correct guess.
"""

from collections.abc import Iterable, Mapping
from hashlib import sha256

from plagls.core.authors import Author, IdScope
from plagls.core.personal_names import get_name_variants, is_personal_name, normalize_name

ERASED_REASON = "it was erased, so it is not imported again"


def list_file_keys(author: Author | None, digests: Iterable[str]) -> set[str]:
    """A classmate's identical file has another key. `digests` are SHA-256 values of content."""
    name = normalize_name(author.name) if author else ""
    return {_hash_fields("file", name, digest) for digest in digests}


def list_student_keys(author: Author) -> set[str]:
    """Return the keys to store when `author` is erased."""
    if author.id.scope is IdScope.ACCOUNT:
        return _list_account_keys(author) | _list_name_keys(author, "name")
    return _list_name_keys(author, "name") | _list_name_keys(author, "name without account")


def list_lookup_keys(author: Author | None, digests: Iterable[str] = ()) -> set[str]:
    """Return the keys of incoming work. An account tells its holder from an erased namesake."""
    keys = list_file_keys(author, digests)
    if author is None:
        return keys
    if author.id.scope is IdScope.ACCOUNT:
        return keys | _list_account_keys(author) | _list_name_keys(author, "name without account")
    return keys | _list_name_keys(author, "name")


def is_erased(
    times_by_key: Mapping[str, int], keys: Iterable[str], submitted_at: int | None
) -> bool:
    """Work that is known to be submitted after the erasure is new, and is accepted."""
    return any((submitted_at or 0) <= times_by_key.get(key, -1) for key in keys)


def _list_account_keys(author: Author) -> set[str]:
    """A download does not name its site, so the key has the site only for a launch."""
    origin = author.id.origin if author.id.lms_name == "launch" else ""
    return {_hash_fields("account", author.id.lms_name, origin, author.id.key)}


def _list_name_keys(author: Author, kind: str) -> set[str]:
    variants = get_name_variants(author.name) if is_personal_name(author.name) else ()
    return {_hash_fields(kind, variant) for variant in variants}


def _hash_fields(*fields: str) -> str:
    return sha256(ascii(fields).encode()).hexdigest()
