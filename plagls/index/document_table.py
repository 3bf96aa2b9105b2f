"""The entries of one segment, by column, so that opening an index decodes none of them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, count
from typing import NamedTuple, cast

import msgspec
import numpy as np
from numpy.typing import NDArray

from plagls.core.metadata import DocumentId, DocumentKind, DocumentMetadata
from plagls.index.entries import DocumentVersion, ManifestEntry
from plagls.index.segments import Extent

KINDS = tuple(DocumentKind)
_SEPARATOR = "\0"
_entry_decoder = msgspec.msgpack.Decoder(ManifestEntry)


class DocumentColumns(NamedTuple):
    """Each array has shape (documents,)."""

    first_blocks: NDArray[np.int64]
    token_counts: NDArray[np.int64]
    kind_indices: NDArray[np.int64]  # into KINDS
    is_described: NDArray[np.int64]  # 1 if it has a title, an author or a citation key

    @classmethod
    def from_documents(
        cls, extents: Iterable[Extent], metadata: Iterable[DocumentMetadata]
    ) -> DocumentColumns:
        rows = [
            (*extent, KINDS.index(m.kind), bool(m.title or m.authors or m.citation_key))
            for extent, m in zip(extents, metadata, strict=True)
        ]
        return cls(*np.array(rows, np.int64).reshape(-1, len(cls._fields)).T)


class DocumentTable(msgspec.Struct, array_like=True, frozen=True, dict=True):
    """Rows are in the order of their extents. Revisions share the tables that do not change."""

    encoded_ids: bytes
    joined_digests: str
    encoded_versions: bytes
    column_bytes: bytes  # the DocumentColumns, then where each entry ends in `encoded_entries`
    encoded_entries: bytes
    remarked_rows: list[int]  # those that have a notice or an OCR state

    @classmethod
    def from_entries(cls, entries: Iterable[ManifestEntry]) -> DocumentTable:
        """`entries` must have content, and there must be at least one."""
        rows = sorted(entries, key=lambda entry: entry.extent)
        contents = [entry.content for entry in rows if entry.content]
        columns = DocumentColumns.from_documents(
            (entry.extent for entry in rows), filter(None, map(ManifestEntry.get_metadata, rows))
        )
        encoded = list(map(msgspec.msgpack.encode, rows))
        return cls(
            _SEPARATOR.encode().join(entry.encoded_id for entry in rows),
            _SEPARATOR.join(content.digest for content in contents),
            msgspec.msgpack.encode([entry.version for entry in rows]),
            np.array((*columns, list(accumulate(map(len, encoded)))), "<i8").tobytes(),
            b"".join(encoded),
            [row for row, entry in enumerate(rows) if entry.ocr or contents[row].notice],
        )

    def __len__(self) -> int:
        return len(self._column_matrix[0])

    def __iter__(self) -> Iterator[ManifestEntry]:
        return map(self.get_entry, range(len(self)))

    def get_entry(self, row: int) -> ManifestEntry:
        ends = self._column_matrix[-1]
        return _entry_decoder.decode(self.encoded_entries[ends[row - 1] if row else 0 : ends[row]])

    def list_digests(self) -> list[str]:
        return self.joined_digests.split(_SEPARATOR)

    @cached_property
    def columns(self) -> DocumentColumns:
        return DocumentColumns(*self._column_matrix[:-1])

    @cached_property
    def ids(self) -> Sequence[DocumentId]:
        return cast("list[DocumentId]", os.fsdecode(self.encoded_ids).split(_SEPARATOR))

    @cached_property
    def versions(self) -> list[DocumentVersion]:
        return msgspec.msgpack.decode(self.encoded_versions, type=list[DocumentVersion])

    @cached_property
    def rows_by_digest(self) -> dict[str, int]:
        return dict(zip(self.list_digests(), count()))

    @cached_property
    def _column_matrix(self) -> NDArray[np.int64]:
        return np.frombuffer(self.column_bytes, "<i8").reshape(len(DocumentColumns._fields) + 1, -1)
