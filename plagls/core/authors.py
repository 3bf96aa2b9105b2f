"""The identity of the student who submitted a document."""

from enum import StrEnum
from typing import NamedTuple

from plagls.core.personal_names import get_name_variants, is_personal_name


class IdScope(StrEnum):
    """Where an AuthorId is unique, from the widest scope to the narrowest."""

    ACCOUNT = "account"  # an LMS user id or user name, which survives a change of name
    ASSIGNMENT = "assignment"  # a participant number or anonymous id, valid in one assignment
    NAME = "name"  # no id is known, so the key is the case-folded name


class AuthorId(NamedTuple):
    scope: IdScope
    key: str
    # What issued `key`: a site's URL for an account, and otherwise an assignment id. Empty if
    # unknown, as for the accounts in a download.
    origin: str = ""
    lms_name: str = ""


class Author(NamedTuple):
    """After `Roster.resolve_authors`, the authors of a class are equal if they are one student."""

    name: str
    id: AuthorId
    tag: str = ""  # the id as the LMS shows it, such as "11" or "#12"; empty if it shows none

    @classmethod
    def from_name(cls, name: str) -> Author:
        return cls(name, AuthorId(IdScope.NAME, name.casefold()))

    @classmethod
    def from_account(cls, name: str, key: str, lms_name: str, site_url: str = "") -> Author:
        return cls(name, AuthorId(IdScope.ACCOUNT, key, site_url, lms_name), key)

    @property
    def label(self) -> str:
        """The name, with the tag that distinguishes it from a namesake's. It may change."""
        return f"{self.name} [{self.tag}]" if self.tag else self.name

    def with_assignment(self, assignment_id: str) -> Author:
        """Return a copy whose id, unless it is an account, is valid only in `assignment_id`."""
        if self.id.scope is IdScope.ACCOUNT:
            return self
        return self._replace(id=self.id._replace(origin=assignment_id))


def are_ids_comparable(first: AuthorId, second: AuthorId) -> bool:
    """Return whether one issuer gave both ids, so that their keys decide who is who."""
    if first.scope is not second.scope:
        return False
    if first.scope is not IdScope.ACCOUNT:
        return first.origin == second.origin
    return _is_equal_or_unknown(first.lms_name, second.lms_name) and _is_equal_or_unknown(
        first.origin, second.origin
    )


def may_be_same_author(first: Author | None, second: Author | None) -> bool:
    """Compare ids of one issuer, and otherwise personal names. Unknown authors never match.

    A name may link two namesakes. That error shows a copy as information, whereas the opposite
    error accuses students of copying their own drafts.
    """
    if first is None or second is None:
        return False
    if are_ids_comparable(first.id, second.id):
        return first.id.key == second.id.key
    return have_same_name(first, second) and all(map(is_personal_name, (first.name, second.name)))


def have_same_name(first: Author, second: Author) -> bool:
    return not get_name_variants(first.name).isdisjoint(get_name_variants(second.name))


def _is_equal_or_unknown(first: str, second: str) -> bool:
    return first == second or not (first and second)
