"""Writes documents into a new segment. This needs no lock, so any worker can do it."""

import hashlib
import os
import zlib
from typing import NamedTuple

from msgspec.structs import replace

from plagls.core.metadata import DocumentId
from plagls.index.checksums import CorruptionError
from plagls.index.directory import IndexDirectory
from plagls.index.document_store import read_masked_text
from plagls.index.entries import DocumentVersion, ManifestEntry, OcrState, ParsedContent, encode_id
from plagls.index.manifest import FileSignature
from plagls.index.segments import SegmentBuilder
from plagls.parsing.document import ParsedDocument

HASH_CHARS = 32  # the hexadecimal digits at the start of a digest


def compute_digest(name: str, data: bytes) -> str:
    """Return the hash of `data`, followed by the extension of `name`, which selects its parser."""
    extension = os.path.splitext(name)[1][1:].lower()  # noqa: PTH122
    return hashlib.sha256(data).hexdigest()[:HASH_CHARS] + extension


def compute_text_digest(file_digest: str, document: ParsedDocument) -> str:
    """Return the name of the stored text. Text that OCR may yet extend has a name of its own."""
    if not document.ocr_status.is_incomplete:
        return file_digest
    return f"{file_digest}~{zlib.crc32(document.text.raw.encode(errors='replace')):08x}"


def get_file_digest(text_digest: str) -> str:
    """Invert `compute_text_digest`."""
    return text_digest.partition("~")[0]


class IndexBatch(NamedTuple):
    """Entries for IndexWriter.commit_batch, and the segments that were written for them."""

    entries: list[ManifestEntry]
    segments: dict[str, list[FileSignature]]  # by name


class SegmentWriter:
    def __init__(self, directory: IndexDirectory, expected_chars: int) -> None:
        self._directory = directory
        self._builder = SegmentBuilder(expected_chars)
        self._entries: list[ManifestEntry] = []

    def add_document(
        self,
        document_id: DocumentId,
        version: DocumentVersion,
        digest: str,
        document: ParsedDocument,
    ) -> None:
        """Store and index the text and metadata of `document`."""
        digest = compute_text_digest(digest, document)
        self._directory.write_text(digest, document.text)
        self._builder.add_text(document.text.masked)
        content = ParsedContent(
            digest,
            document.metadata,
            document.page_starts,
            document.page_unit,
            document.is_extracted,
            document.notice,
            document.ocr_spans,
            document.ocr_status,
            document.page_labels,
        )
        self._add_entry(document_id, version, content)

    def add_duplicate(
        self, document_id: DocumentId, version: DocumentVersion, content: ParsedContent
    ) -> None:
        """Index a document whose `content` is already stored."""
        text_path = self._directory.get_text_path(content.digest)
        try:
            self._builder.add_text(read_masked_text(text_path))
        except FileNotFoundError:
            raise CorruptionError(text_path) from None
        self._add_entry(document_id, version, content)

    def _add_entry(
        self, document_id: DocumentId, version: DocumentVersion, content: ParsedContent
    ) -> None:
        ocr = (
            OcrState(content.ocr_status, content.digest[:HASH_CHARS])
            if content.ocr_status
            else None
        )
        self._entries.append(ManifestEntry(encode_id(document_id), version, content, ocr=ocr))

    def flush_segment(self) -> IndexBatch:
        """Write the segment, unless it is empty. Readers see it only after a commit."""
        if not self._entries:
            return IndexBatch([], {})
        name, signatures = self._directory.write_segment(self._builder.build_segment())
        entries = [
            replace(entry, segment=name, extent=extent)
            for entry, extent in zip(self._entries, self._builder.extents, strict=True)
        ]
        return IndexBatch(entries, {name: signatures})
