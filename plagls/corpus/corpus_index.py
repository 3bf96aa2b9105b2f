"""A CorpusSource together with one revision of its index."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from plagls.core.errors import SkippedFile
from plagls.corpus.source import CorpusListing, CorpusSource
from plagls.index.directory import IndexDirectory
from plagls.index.directory_reader import DirectoryIndexReader
from plagls.index.document_list import IndexedDocument
from plagls.index.indexer import compute_digest, compute_text_digest, get_file_digest
from plagls.index.reader import IndexReader
from plagls.parsing.batch import parse_files
from plagls.parsing.document import MaskedText
from plagls.parsing.ocr.status import OcrMode, OcrOptions


class CorpusIndex(NamedTuple):
    source: CorpusSource
    reader: DirectoryIndexReader
    unlisted: Sequence[SkippedFile] = ()  # CorpusListing.skipped of the last update

    @classmethod
    def open(cls, source: CorpusSource, directory: IndexDirectory | None = None) -> CorpusIndex:
        """Open the index as it is stored. By default, it is in this process's cache directory."""
        directory = directory or IndexDirectory.for_source(source.source_id)
        return cls(source, DirectoryIndexReader.open(directory))

    def matches_listing(self, listing: CorpusListing) -> bool:
        """Return True if the index is intact, and has an entry for exactly `listing.versions`."""
        directory = self.reader.directory
        return (
            not directory.is_marked_corrupt()
            and directory.has_manifest()
            and not self.reader.find_changed_ids(listing.versions)
        )

    def list_skipped(self) -> list[SkippedFile]:
        entries = (entry for entry in self.reader.manifest.unindexed if entry.skip_reason)
        return [*(SkippedFile(e.document_id, e.skip_reason) for e in entries), *self.unlisted]


def create_index_reader(indexes: Sequence[CorpusIndex]) -> IndexReader:
    """Return one reader of all `indexes`, which restores a corrupt text from its source."""
    sources = {index.reader.directory: index.source for index in indexes}
    return IndexReader.from_readers(
        [index.reader for index in indexes], partial(_reload_text, sources)
    )


def _reload_text(
    sources: dict[IndexDirectory, CorpusSource], document: IndexedDocument
) -> MaskedText | None:
    assert document.directory
    with suppress(OSError):
        data = sources[document.directory].read_bytes(document.path)
        if (digest := compute_digest(document.path, data)) == get_file_digest(document.digest):
            [parsed] = parse_files([(document.path, data)], OcrOptions(OcrMode.CACHE_ONLY))
            if (
                not isinstance(parsed, SkippedFile)
                and compute_text_digest(digest, parsed) == document.digest
            ):
                return parsed.text
    return None
