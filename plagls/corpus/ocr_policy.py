"""Decides when a document whose OCR is incomplete is read again."""

from collections.abc import Iterable
from typing import NamedTuple

from plagls.core.metadata import DocumentId
from plagls.index.entries import ManifestEntry
from plagls.parsing.ocr.status import OcrMode


class OcrPolicy(NamedTuple):
    """By default an update runs OCR itself. With CACHE_ONLY, its caller fills the OCR cache."""

    mode: OcrMode = OcrMode.FOREGROUND
    cached_ids: frozenset[DocumentId] = frozenset()  # recognized since the last update

    def find_outdated_ids(self, entries: Iterable[ManifestEntry]) -> set[DocumentId]:
        """Return the documents that an update must read again, although they are unchanged."""
        document_ids = {entry.document_id for entry in find_ocr_backlog(entries)}
        return document_ids & self.cached_ids if self.mode is OcrMode.CACHE_ONLY else document_ids


DEFAULT_OCR_POLICY = OcrPolicy()


def find_ocr_backlog(entries: Iterable[ManifestEntry]) -> list[ManifestEntry]:
    """Return the entries that have unread images which OCR could read now."""
    incomplete = [entry for entry in entries if entry.ocr and entry.ocr.status.is_incomplete]
    if not incomplete:
        return []
    from plagls.parsing.ocr.installation import find_tesseract

    return incomplete if find_tesseract() else []
