"""The manifest: the documents and files that make up one revision of an index."""

from collections.abc import Iterator

import msgspec

from plagls.index.document_table import DocumentTable
from plagls.index.entries import ManifestEntry, ParsedContent

FileSignature = tuple[int, int]  # the size and modification time of an index file, as written


class SegmentInfo(msgspec.Struct, array_like=True, frozen=True):
    signatures: list[FileSignature]  # one for each array file
    documents: DocumentTable


class Manifest(msgspec.Struct, frozen=True, weakref=True):
    segments: dict[str, SegmentInfo] = {}  # by name
    unindexed: list[ManifestEntry] = []  # skipped documents, and metadata files

    @property
    def tables(self) -> list[DocumentTable]:
        return [segment.documents for segment in self.segments.values()]

    def iter_remarked_entries(self) -> Iterator[ManifestEntry]:
        """Yield at least the entries that have a skip reason, a notice or an OCR state."""
        yield from self.unindexed
        for table in self.tables:
            yield from map(table.get_entry, table.remarked_rows)

    def find_content(self, digest: str) -> ParsedContent | None:
        for segment in self.segments.values():
            if (row := segment.documents.rows_by_digest.get(digest)) is not None:
                return segment.documents.get_entry(row).content
        return None

    def list_digests(self) -> set[str]:
        return set[str]().union(*(table.rows_by_digest for table in self.tables))

    def list_ocr_hashes(self) -> set[str]:
        return {entry.ocr.content_hash for entry in self.iter_remarked_entries() if entry.ocr}
