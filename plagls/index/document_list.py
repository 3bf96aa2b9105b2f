"""The documents of an IndexReader, by doc id. Each is decoded when it is first used."""

import hashlib
import os
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from plagls.core.metadata import DocumentId, DocumentKind, DocumentMetadata
from plagls.index.directory import IndexDirectory
from plagls.index.doc_id_set import DocIdSet
from plagls.index.document_table import KINDS, DocumentColumns, DocumentTable
from plagls.index.entries import ParsedContent
from plagls.index.indexer import HASH_CHARS, get_file_digest
from plagls.index.segments import Extent
from plagls.parsing.document import ParsedDocument


class IndexedDocument(NamedTuple):
    path: DocumentId
    digest: str  # of its content
    metadata: DocumentMetadata
    segment: int  # an index into IndexReader.segments
    extent: Extent
    content: ParsedContent | ParsedDocument  # a ParsedDocument if the index is in memory
    directory: IndexDirectory | None = None

    @property
    def token_count(self) -> int:
        return self.extent.token_count


class StoredDocuments:
    """The documents of a stored segment."""

    def __init__(self, table: DocumentTable, directory: IndexDirectory) -> None:
        self.ids = table.ids
        self.columns = table.columns
        self._table = table
        self._directory = directory

    def list_digests(self) -> list[str]:
        return self._table.list_digests()

    def read_row(self, row: int, segment: int) -> IndexedDocument:
        entry = self._table.get_entry(row)
        content, metadata = entry.content, entry.get_metadata()
        assert content and metadata
        return IndexedDocument(
            self.ids[row], content.digest, metadata, segment, entry.extent, content, self._directory
        )


class InMemoryDocuments:
    """The documents of a segment that was built in memory."""

    def __init__(self, documents: Mapping[str, ParsedDocument], extents: Sequence[Extent]) -> None:
        self.ids = list(map(DocumentId, documents))
        self.columns = DocumentColumns.from_documents(
            extents, (document.metadata for document in documents.values())
        )
        self._rows = list(zip(documents.values(), extents, strict=True))

    def list_digests(self) -> list[str]:
        return [_hash_text(document) for document, _ in self._rows]

    def read_row(self, row: int, segment: int) -> IndexedDocument:
        document, extent = self._rows[row]
        digest = _hash_text(document)
        return IndexedDocument(self.ids[row], digest, document.metadata, segment, extent, document)


def _hash_text(document: ParsedDocument) -> str:
    text_bytes = document.text.masked.encode(errors="surrogatepass")
    return hashlib.sha256(text_bytes).hexdigest()[:HASH_CHARS]


class DocumentList:
    """`parts` has the documents of each segment."""

    def __init__(self, parts: Sequence[StoredDocuments | InMemoryDocuments]) -> None:
        self._parts = parts
        self._ids = list(chain.from_iterable(part.ids for part in parts))
        order = sorted(range(len(self._ids)), key=self._ids.__getitem__)
        self._rows = np.array(order, np.intp)  # by doc id, into `_ids`
        self._part_bounds = [0, *accumulate(len(part.ids) for part in parts)]
        empty = DocumentColumns.from_documents((), ())
        self.columns = DocumentColumns(
            *(
                np.concatenate(column)[self._rows]
                for column in zip(empty, *(part.columns for part in parts), strict=True)
            )
        )
        doc_ids = np.empty_like(self._rows)
        doc_ids[self._rows] = np.arange(len(doc_ids))
        self.doc_ids_by_segment = np.split(doc_ids, self._part_bounds[1:])[:-1]  # by row
        self._documents: dict[int, IndexedDocument] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, doc_id: int) -> IndexedDocument:
        if (document := self._documents.get(doc_id)) is None:
            document = self._documents[doc_id] = self._read_document(doc_id)
        return document

    def __iter__(self) -> Iterator[IndexedDocument]:
        return (document for _, document in self.iter_documents(range(len(self))))

    def iter_documents(self, doc_ids: Iterable[int]) -> Iterator[tuple[int, IndexedDocument]]:
        """This retains no document, since all of an archive's would take much memory."""
        return ((i, self._documents.get(i) or self._read_document(i)) for i in doc_ids)

    def get_path(self, doc_id: int) -> DocumentId:
        return self._ids[self._rows[doc_id]]

    def find_doc_id(self, path: str) -> int | None:
        if sys.platform == "win32":
            return self._doc_ids_by_normalized_path.get(os.path.normcase(path))
        doc_id = bisect_left(range(len(self)), path, key=self.get_path)
        return doc_id if doc_id < len(self) and self.get_path(doc_id) == path else None

    def find_by_digests(self, digests: Set[str]) -> dict[str, list[int]]:
        """Return the doc ids of the files that have each of `digests`."""
        found: dict[str, list[int]] = {digest: [] for digest in digests}
        for part, doc_ids in zip(self._parts, self.doc_ids_by_segment, strict=True):
            for row, digest in enumerate(map(get_file_digest, part.list_digests())):
                if digest in found:
                    found[digest].append(int(doc_ids[row]))
        return found

    def select_kind(self, kind: DocumentKind) -> DocIdSet:
        return DocIdSet.from_mask(self.columns.kind_indices == KINDS.index(kind))

    @cached_property
    def _doc_ids_by_normalized_path(self) -> dict[str, int]:
        return {os.path.normcase(self.get_path(doc_id)): doc_id for doc_id in range(len(self))}

    def _read_document(self, doc_id: int) -> IndexedDocument:
        row = int(self._rows[doc_id])
        segment = bisect_right(self._part_bounds, row) - 1
        return self._parts[segment].read_row(row - self._part_bounds[segment], segment)
