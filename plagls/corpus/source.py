"""The interface through which documents reach an index."""

from collections.abc import Iterable, Mapping, Set
from typing import NamedTuple, Protocol

from plagls.core.errors import SkippedFile
from plagls.core.metadata import DocumentId, DocumentMetadata
from plagls.index.entries import DocumentVersion


class CorpusListing(NamedTuple):
    versions: dict[DocumentId, DocumentVersion]  # of the documents and the metadata files
    skipped: list[SkippedFile]  # what could not be listed


class ResolvedMetadata(NamedTuple):
    documents: dict[DocumentId, DocumentMetadata]
    skipped: list[SkippedFile]  # the metadata files that could not be read in full


class CorpusSource(Protocol):
    """A collection of documents with one index. It is pickled for workers, so it must be small.

    A DocumentId ends in a file extension, which selects the parser.
    """

    @property
    def source_id(self) -> str:
        """Identifies the source, and so its index, across runs."""

    def list_documents(self) -> CorpusListing:
        """Return the current versions without reading any document. Every check calls this."""

    def get_byte_count(self, version: DocumentVersion) -> int:
        """Return the size of a document that has `version`."""

    def wait_until_stable(self, versions: Iterable[DocumentVersion]) -> None:
        """Wait until any further change to these documents would give them another version."""

    def read_bytes(self, document_id: DocumentId) -> bytes:
        """Raise OSError if the document cannot be read now."""

    def is_metadata_file(self, document_id: DocumentId) -> bool:
        """Return True if it only describes other documents. It is versioned, but not indexed."""

    def find_related_ids(
        self,
        changed_ids: set[DocumentId],
        listed_ids: Set[DocumentId],
        metadata_ids: Set[DocumentId],
    ) -> set[DocumentId]:
        """Return `changed_ids`, the ids whose metadata they affect, and what resolving those needs.

        A changed id may have been added or removed. `metadata_ids` are the listed metadata files.
        """

    def resolve_metadata(
        self, parsed: Mapping[DocumentId, DocumentMetadata | None], *, is_complete: bool
    ) -> ResolvedMetadata:
        """Merge the source's own metadata into `parsed`, whose keys are from `find_related_ids`.

        A value of `parsed` is None if nothing was indexed for its id. If `is_complete`, it has
        every listed id.
        """
