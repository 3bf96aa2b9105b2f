"""The archive's record of erased work, which keeps it from being stored again."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Mapped, Session, mapped_column

from plagls.archive.columns import Base, UnixTime, get_unix_time
from plagls.core.authors import Author
from plagls.core.erasure import is_erased, list_lookup_keys
from plagls.core.errors import PlaglsError


class ErasedWorkError(PlaglsError):
    """The submission was erased before. Trying again cannot succeed."""


class ErasureKey(Base):
    __tablename__ = "erasure_keys"

    key: Mapped[str] = mapped_column(primary_key=True)  # see `core.erasure`
    erased_at: Mapped[UnixTime]


def record_erasure(session: Session, keys: Iterable[str]) -> None:
    for key in keys:
        session.merge(ErasureKey(key=key, erased_at=get_unix_time()))


def is_work_erased(
    session: Session, author: Author, digests: Iterable[str], submitted_at: int | None
) -> bool:
    keys = list_lookup_keys(author, digests)
    rows = session.scalars(select(ErasureKey).where(ErasureKey.key.in_(keys)))
    return is_erased({row.key: row.erased_at for row in rows}, keys, submitted_at)
