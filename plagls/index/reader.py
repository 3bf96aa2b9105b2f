"""A read-only, point-in-time view of stored indexes or of documents in memory."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import TokenSequence, analyze_text
from plagls.analysis.tokenizer import HashArray
from plagls.core.arrays import concatenate_ranges
from plagls.core.errors import PlaglsError
from plagls.core.findings import PageStart, Source
from plagls.core.spans import Span, get_line_number, get_page_number
from plagls.index.checksums import CorruptionError
from plagls.index.directory import IndexDirectory
from plagls.index.directory_reader import DirectoryIndexReader
from plagls.index.doc_id_set import DocIdSet
from plagls.index.document_list import (
    DocumentList,
    IndexedDocument,
    InMemoryDocuments,
    StoredDocuments,
)
from plagls.index.document_store import TextFragment, TextReader
from plagls.index.fingerprints import POSITION_BITS, POSITION_MASK
from plagls.index.manifest import Manifest
from plagls.index.retention import get_content_artifact_root, get_corpus_artifact_root
from plagls.index.segments import BLOCK_BITS, BLOCK_TOKENS, Segment, SegmentBuilder
from plagls.parsing.document import MaskedText, ParsedDocument


class StaleIndexError(PlaglsError):
    """A stored file is missing or corrupt. An update repairs the index."""


class PostingRanges(NamedTuple):
    """The locations of some fingerprints' postings, which have not been read yet."""

    segment_bounds: list[NDArray[np.intp]]  # for each segment, interleaved starts and ends
    counts: NDArray[np.intp]  # (fingerprints,) over all segments


# Returns a document's text from its origin, or None if that no longer has the same digest.
type TextReloader = Callable[[IndexedDocument], MaskedText | None]


class Excerpt(NamedTuple):
    """A range of an indexed document."""

    text: str  # masked
    tokens: TokenSequence  # with offsets into `text`
    offset: int  # of `text` in the document


class Postings(NamedTuple):
    fingerprint_indices: NDArray[np.intp]  # (postings,) indices into the requested fingerprints
    positions: NDArray[np.int64]  # (postings,) doc_id above POSITION_BITS, token index below


class IndexReader:
    """Doc ids follow the order of DocumentIds, so that ties never depend on indexing history."""

    def __init__(
        self,
        documents: DocumentList,
        segments: Sequence[Segment],
        readers: Sequence[DirectoryIndexReader] = (),
        reload_text: TextReloader | None = None,
    ) -> None:
        self.documents = documents
        self.segments = tuple(segments)
        self.token_counts = documents.columns.token_counts  # (documents,)
        self.token_count = int(self.token_counts.sum())
        self._readers = readers
        self._directories = [reader.directory for reader in readers if reader.segments]
        self._reload_text = reload_text

    @classmethod
    def from_readers(
        cls, readers: Sequence[DirectoryIndexReader], reload_text: TextReloader
    ) -> IndexReader:
        """Combine stored indexes. `reload_text` replaces a stored text that is corrupt."""
        parts = [
            StoredDocuments(reader.manifest.segments[name].documents, reader.directory)
            for reader in readers
            for name in reader.segments
        ]
        segments = [segment for reader in readers for segment in reader.segments.values()]
        return cls(DocumentList(parts), segments, readers, reload_text)

    @classmethod
    def from_documents(cls, documents: Mapping[str, ParsedDocument]) -> IndexReader:
        """Index `documents` in memory. Their keys become DocumentIds."""
        builder = SegmentBuilder(sum(len(document.text.masked) for document in documents.values()))
        for document in documents.values():
            builder.add_text(document.text.masked)
        segment = builder.build_segment()
        return cls(DocumentList([InMemoryDocuments(documents, builder.extents)]), [segment])

    def __reduce__(self) -> tuple[Callable[..., IndexReader], tuple[object, ...]]:
        """Another process maps the same revision, or raises StaleIndexError."""
        if not self._readers:
            return IndexReader, (self.documents, self.segments)
        revisions = [(r.directory, r.manifest, len(r.segments)) for r in self._readers]
        return _reopen_revisions, (revisions, self._reload_text)

    def get_artifact_path(self, producer: str) -> Path | None:
        """Return the directory of `producer`'s content artifacts, or None if nothing is stored.

        It may not exist yet. Name each child by a document's digest, optionally with a suffix
        after a dot: it is then deleted when no index contains that digest.
        """
        if not self._directories:
            return None
        return get_content_artifact_root(self._directories[0].path.parent) / producer

    def get_corpus_artifact_path(self, producer: str) -> Path | None:
        """Like `get_artifact_path`, for artifacts that depend on all of this reader's documents."""
        if not self._directories:
            return None
        return get_corpus_artifact_root(self._directories) / producer

    def find_doc_id(self, document_id: str | Path) -> int | None:
        return self.documents.find_doc_id(os.fspath(document_id))

    def find_doc_ids(self, document_ids: Iterable[str | Path]) -> DocIdSet:
        """Ignore the `document_ids` that are not in the index."""
        doc_ids = map(self.find_doc_id, document_ids)
        return DocIdSet.from_ids(doc_id for doc_id in doc_ids if doc_id is not None)

    def find_posting_ranges(self, fingerprints: HashArray) -> PostingRanges:
        """Look up sorted `fingerprints`."""
        with self._report_corruption():
            segment_bounds = [
                segment.find_posting_bounds(fingerprints) for segment in self.segments
            ]
        segment_counts = (bounds[1::2] - bounds[0::2] for bounds in segment_bounds)
        totals = sum(segment_counts, np.zeros(len(fingerprints), np.intp))
        return PostingRanges(segment_bounds, totals)

    def read_postings(self, ranges: PostingRanges, is_selected: NDArray[np.bool_]) -> Postings:
        """Read the postings of the fingerprints in `ranges` for which `is_selected` is true."""
        selected = np.flatnonzero((ranges.counts > 0) & is_selected)
        fingerprint_indices = [selected[:0]]
        global_positions = [np.empty(0, np.int64)]
        for segment, shifts, bounds in zip(
            self.segments, self._position_shifts, ranges.segment_bounds, strict=True
        ):
            starts = bounds[2 * selected]
            counts = bounds[2 * selected + 1] - starts
            indices = concatenate_ranges(starts, counts)
            with self._report_corruption():
                positions = (segment.read_postings(indices) & POSITION_MASK).view(np.int64)
            fingerprint_indices.append(selected.repeat(counts))
            global_positions.append(positions + shifts[positions >> BLOCK_BITS])
        return Postings(np.concatenate(fingerprint_indices), np.concatenate(global_positions))

    def read_excerpt(self, doc_id: int, start_block: int, end_block: int) -> Excerpt:
        """Read a half-open range of a document's blocks. `end_block` may be past its end."""
        document = self.documents[doc_id]
        segment = self.segments[document.segment]
        first_block = document.extent.first_block
        with self._report_corruption():
            start = segment.read_offset(first_block + start_block)
            has_end = end_block * BLOCK_TOKENS < document.token_count
            end = segment.read_offset(first_block + end_block) if has_end else None
        text = self._read_range(doc_id, start, end, raw=False).text
        return Excerpt(text, analyze_text(text), start)

    def read_masked_text(self, doc_id: int, span: Span | None = None) -> str:
        return self._read_range(doc_id, *(span or (0, None)), raw=False).text

    def read_document(self, doc_id: int) -> ParsedDocument:
        """Read a whole document. A stored one has no annotations."""
        document = self.documents[doc_id]
        content = document.content
        if isinstance(content, ParsedDocument):
            return content
        text = MaskedText(
            self._read_range(doc_id, 0, None, raw=True).text,
            self._read_range(doc_id, 0, None, raw=False).text,
        )
        return ParsedDocument(
            text,
            document.metadata,
            content.page_starts,
            content.page_unit,
            content.is_extracted,
            ocr_spans=content.ocr_spans,
            page_labels=content.page_labels,
        )

    def read_source(self, doc_id: int, span: Span) -> Source:
        document = self.documents[doc_id]
        text, line = self._read_range(doc_id, *span, raw=True)
        page = get_page_number(document.content.page_starts, span.start)
        page_unit = document.content.page_unit
        is_ocr = any(map(span.get_overlap, document.content.ocr_spans))
        starts, labels = document.content.page_starts, document.content.page_labels
        last_page = get_page_number(starts, max(span.start, span.end - 1)) or 0
        pages = tuple(
            PageStart(starts[number - 1], number, labels[number - 1] if labels else str(number))
            for number in range(page or 1, last_page + 1)
        )
        return Source(
            document.path,
            span,
            text,
            line,
            page,
            page_unit,
            document.metadata,
            is_ocr=is_ocr,
            pages=pages,
        )

    @cached_property
    def _text_reader(self) -> TextReader:
        return TextReader()

    @cached_property
    def _position_shifts(self) -> list[NDArray[np.int64]]:
        """For each segment, (blocks,) the addend that converts a position to that of Postings."""
        segment_shifts = []
        for segment, doc_ids in zip(self.segments, self.documents.doc_ids_by_segment, strict=True):
            first_blocks = self.documents.columns.first_blocks[doc_ids]
            block_counts = np.append(first_blocks[1:], len(segment.offsets)) - first_blocks
            shifts = (doc_ids << POSITION_BITS) - (first_blocks << BLOCK_BITS)
            segment_shifts.append(shifts.repeat(block_counts))
        return segment_shifts

    def _mark_directories_corrupt(self) -> None:
        """Mark them all, so that one update also repairs corruption that is not yet detected."""
        for directory in self._directories:
            with suppress(OSError):  # a read-only cache
                directory.mark_corrupt()

    @contextmanager
    def _report_corruption(self) -> Iterator[None]:
        try:
            yield
        except CorruptionError as error:
            self._mark_directories_corrupt()
            raise StaleIndexError(
                f"{error}; run `plagls index` with write access to the cache"
            ) from error

    def _read_range(self, doc_id: int, start: int, end: int | None, *, raw: bool) -> TextFragment:
        document = self.documents[doc_id]
        if directory := document.directory:
            try:
                path = directory.get_text_path(document.digest)
                return self._text_reader.read_text(path, start, end, raw=raw)
            except CorruptionError:
                self._mark_directories_corrupt()
                text = self._restore_text(document, directory)
            except (OSError, ValueError, IndexError) as error:
                if directory.read_manifest() in (reader.manifest for reader in self._readers):
                    # No update has deleted the text.
                    self._mark_directories_corrupt()
                raise StaleIndexError("the index has changed; run `plagls index`") from error
        else:
            assert isinstance(document.content, ParsedDocument)
            text = document.content.text
        if raw:
            return TextFragment(text.raw[start:end], get_line_number(text.raw, start))
        return TextFragment(text.masked[start:end], 0)

    def _restore_text(self, document: IndexedDocument, directory: IndexDirectory) -> MaskedText:
        """Reload `document` and rewrite its stored text, without changing any snapshot."""
        text = self._reload_text(document) if self._reload_text else None
        if text is None:
            raise StaleIndexError(
                f"the stored text of {document.path} is corrupt; run `plagls index`"
            )
        with suppress(OSError):  # a read-only cache, or a file in use on Windows
            directory.write_text(document.digest, text)
        return text


def _reopen_revisions(
    revisions: list[tuple[IndexDirectory, Manifest, int]], reload_text: TextReloader
) -> IndexReader:
    readers = []
    for directory, manifest, segment_count in revisions:
        readers.append(reader := DirectoryIndexReader.open(directory, manifest))
        if len(reader.segments) < segment_count:
            raise StaleIndexError("the index has changed; run `plagls index`")
    return IndexReader.from_readers(readers, reload_text)
