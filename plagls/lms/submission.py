"""One submitted file, with its author, assignment and time."""

from dataclasses import dataclass
from pathlib import Path

from plagls.core.authors import Author
from plagls.core.metadata import DocumentMetadata


@dataclass(frozen=True, slots=True)
class Submission:
    """One submitted file."""

    display_path: str  # ends in the file's extension
    author: Author | None  # None if unknown
    content: Path | bytes
    # As the student named the file. Without an author, the path within the directory or zip.
    original_name: str
    group: str = ""  # the group that the LMS records for this submission
    submitted_at: int | None = None  # Unix time, in seconds
    assignment_id: str = ""  # as in DocumentMetadata
    imported_at: int | None = None  # as in DocumentMetadata
    is_superseded: bool = False  # by a later attempt or upload
    is_recorded: bool = False  # whether an import manifest gives the fields above
    modified_at: int | None = None  # of the file or zip member, in Unix time
    sequence_number: int | None = None  # as in ExportFilename
    skip_reason: str = ""  # why the file cannot be read, if that is known before parsing

    def apply_to_metadata(self, metadata: DocumentMetadata) -> DocumentMetadata:
        """Return `metadata` with this submission's author, time and assignment."""
        return metadata.with_submitter(self.author)._replace(
            submitted_at=self.submitted_at,
            imported_at=self.imported_at,
            assignment_id=self.assignment_id,
        )

    def read_bytes(self) -> bytes:
        return self.content if isinstance(self.content, bytes) else self.content.read_bytes()
