"""What an index records about each document."""

import os

import msgspec

from plagls.core.metadata import DocumentId, DocumentMetadata
from plagls.core.spans import Span
from plagls.index.segments import Extent
from plagls.parsing.ocr.status import OcrStatus

DocumentVersion = tuple[int, ...]  # changes whenever the document does; opaque to the index


class ParsedContent(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A ParsedDocument without its text. Documents with the same digest share it."""

    digest: str
    metadata: DocumentMetadata
    page_starts: tuple[int, ...]
    page_unit: str
    is_extracted: bool
    notice: str
    ocr_spans: tuple[Span, ...] = ()
    ocr_status: OcrStatus = OcrStatus.NOT_NEEDED
    page_labels: tuple[str, ...] = ()


class OcrState(msgspec.Struct, array_like=True, frozen=True, gc=False):
    status: OcrStatus
    content_hash: str  # names the document's directory in the OCR cache


class ManifestEntry(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """One version of a document. `content` is None if it has no indexed text."""

    encoded_id: bytes  # a DocumentId may contain surrogates, which a MessagePack string may not
    version: DocumentVersion
    content: ParsedContent | None = None
    segment: str = ""
    extent: Extent = Extent(0, 0)
    metadata: DocumentMetadata | None = None  # overrides `content.metadata`
    skip_reason: str = ""
    is_retryable: bool = False  # `skip_reason` is for display only; the next update tries again
    timeout_count: int = 0  # consecutive parser timeouts of this version
    ocr: OcrState | None = None  # None if the document needs no OCR

    @property
    def document_id(self) -> DocumentId:
        return DocumentId(os.fsdecode(self.encoded_id))

    def get_metadata(self) -> DocumentMetadata | None:
        """Return None if the document has no indexed text."""
        return (self.metadata or self.content.metadata) if self.content else None


def encode_id(document_id: DocumentId) -> bytes:
    return os.fsencode(document_id)
