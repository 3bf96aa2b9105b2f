"""A set of the archive's documents as a CorpusSource."""

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.archive.blobs import BlobStore
from plagls.archive.models import Course, Document, Person, Submission
from plagls.archive.people import create_author
from plagls.core.authors import Author
from plagls.core.metadata import DocumentId, DocumentKind, DocumentMetadata
from plagls.corpus.metadata_resolver import resolve_directory_metadata
from plagls.corpus.source import CorpusListing, ResolvedMetadata
from plagls.index.entries import DocumentVersion

_VERSION_HASH_CHARS = 15  # 60 bits


class StoredFile(NamedTuple):
    row_id: int  # of the Document
    name: str
    sha256: str
    byte_count: int


type _DescribedFile = tuple[StoredFile, DocumentMetadata | None]


class SourceEntry(NamedTuple):
    row_id: int  # of the Document
    sha256: str
    version: DocumentVersion
    metadata: DocumentMetadata | None  # None for a reading, which describes itself


@dataclass(frozen=True, eq=False)
class ArchiveSource:
    """A DocumentId is "ROOT/ROW_ID/NAME". No file has that path: the content is a blob."""

    root: Path  # an empty directory, since the cache evicts an index whose source is missing
    blobs: BlobStore
    entries: Mapping[DocumentId, SourceEntry]

    @classmethod
    def from_documents(
        cls,
        root: Path,
        blobs: BlobStore,
        documents: Iterable[_DescribedFile],
    ) -> ArchiveSource:
        entries = {}
        for (row_id, name, sha256, byte_count), metadata in documents:
            # The index resolves metadata only if a version changes, so a rename must change it.
            metadata_hash = zlib.crc32(ascii(metadata).encode())
            version = byte_count, int(sha256[:_VERSION_HASH_CHARS], 16), metadata_hash
            document_id = DocumentId(f"{root}{os.sep}{row_id}{os.sep}{name}")
            entries[document_id] = SourceEntry(row_id, sha256, version, metadata)
        return cls(root, blobs, entries)

    @property
    def source_id(self) -> str:
        return str(self.root)

    def list_documents(self) -> CorpusListing:
        return CorpusListing({key: entry.version for key, entry in self.entries.items()}, [])

    def get_byte_count(self, version: DocumentVersion) -> int:
        return version[0]

    def wait_until_stable(self, versions: Iterable[DocumentVersion]) -> None:
        """A blob never changes."""

    def read_bytes(self, document_id: DocumentId) -> bytes:
        return self.blobs.read_bytes(self.entries[document_id].sha256)

    def is_metadata_file(self, document_id: DocumentId) -> bool:
        return False

    def find_related_ids(
        self,
        changed_ids: set[DocumentId],
        listed_ids: Set[DocumentId],
        metadata_ids: Set[DocumentId],
    ) -> set[DocumentId]:
        """A submission's metadata is in its own rows. The names of readings are read together."""
        return changed_ids | {key for key, entry in self.entries.items() if not entry.metadata}

    def resolve_metadata(
        self, parsed: Mapping[DocumentId, DocumentMetadata | None], *, is_complete: bool
    ) -> ResolvedMetadata:
        recorded = {key: metadata for key in parsed if (metadata := self.entries[key].metadata)}
        readings = {key: value for key, value in parsed.items() if value and key not in recorded}
        # An LMS's download that was uploaded as readings is still students' work.
        resolved = resolve_directory_metadata(self.root, readings).documents
        return ResolvedMetadata(resolved | recorded, [])


def describe_material(documents: Iterable[Document]) -> Iterator[_DescribedFile]:
    """`documents` are readings or prompts."""
    for document in documents:
        if not document.rejection_reason:
            is_prompt = document.kind is DocumentKind.TEMPLATE
            file = StoredFile(document.id, document.name, document.sha256, document.byte_count)
            yield file, DocumentMetadata(kind=DocumentKind.TEMPLATE) if is_prompt else None


def describe_current_work(session: Session) -> Iterator[_DescribedFile]:
    """Yield the files of every current submission. Loading them as objects would take minutes."""
    authors = {person.id: create_author(person) for person in session.scalars(select(Person))}
    query = (
        select(
            Document.id,
            Document.name,
            Document.sha256,
            Document.byte_count,
            Submission.person_id,
            Submission.assignment_id,
            Submission.submitted_at,
            Submission.received_at,
            Course.term_end,
        )
        .join(Submission, Document.submission_id == Submission.id)
        .join(Course, Document.course_id == Course.id)
        .where(Submission.is_current, Document.rejection_reason == "")
    )
    for row in session.execute(query):
        yield StoredFile(*row[:4]), _create_metadata(authors[row[4]], *row[5:])


def describe_submission(submission: Submission, course: Course) -> DocumentMetadata:
    return _create_metadata(
        create_author(submission.person),
        submission.assignment_id,
        submission.submitted_at,
        submission.received_at,
        course.term_end,
    )


def _create_metadata(
    author: Author,
    assignment_id: int,
    submitted_at: int | None,
    received_at: int,
    term_end: date | None,
) -> DocumentMetadata:
    """The end of its term bounds `imported_at`, so an old term may be uploaded after a new one."""
    if term_end:
        received_at = min(received_at, int(datetime.combine(term_end, time.max, UTC).timestamp()))
    return DocumentMetadata(
        kind=DocumentKind.SUBMISSION,
        submitted_by=author,
        submitted_at=submitted_at,
        assignment_id=str(assignment_id),
        imported_at=received_at,
    )
