"""The declarative base class, and column types that behave alike on SQLite and PostgreSQL."""

import time
from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import JSON, BigInteger, Dialect, Enum, ForeignKey, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase, Mapped, MappedColumn, mapped_column

type UnixTime = int  # in seconds
type JsonObject = dict[str, Any]

MAX_ROW_ID = 2**31 - 1


def parse_row_id(text: str) -> int | None:
    """Return None unless `text` is a number that an id column can contain."""
    is_short_number = text.isdecimal() and len(text) <= len(str(MAX_ROW_ID))
    return int(text) if is_short_number and int(text) <= MAX_ROW_ID else None


def get_unix_time() -> int:
    return int(time.time())


class UnicodeText(TypeDecorator[str]):
    """Replaces NUL, which PostgreSQL rejects, and lone surrogates, which both drivers reject."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        if value is None:
            return None
        return value.encode(errors="replace").decode().replace("\0", "\N{REPLACEMENT CHARACTER}")


class Base(DeclarativeBase):
    # SQLite can alter only the constraints that have a name.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: UnicodeText,
        UnixTime: BigInteger,
        JsonObject: JSON,
        StrEnum: Enum(
            StrEnum,
            native_enum=False,
            length=32,
            values_callable=lambda members: [member.value for member in members],
        ),
    }


# Without it, SQLite reuses the id of a deleted row, which links and the audit log still contain.
UNIQUE_IDS = {"sqlite_autoincrement": True}


class Record(Base):
    """A row with an id that is never reused."""

    __abstract__ = True
    __table_args__: Any = UNIQUE_IDS

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


def reference_table(table_name: str, *, primary_key: bool = False) -> MappedColumn[Any]:
    """Return an indexed foreign key. Deleting the referenced row deletes the referring one."""
    foreign_key = ForeignKey(f"{table_name}.id", ondelete="CASCADE")
    return mapped_column(foreign_key, index=True, primary_key=primary_key)
