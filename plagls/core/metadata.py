"""What identifies and describes a document."""

from enum import StrEnum
from typing import NamedTuple, NewType

from plagls.core.authors import Author

# Unique within a corpus and stable across snapshots. For a file, it is the absolute path.
# (A `doc_id` is different: a document's ordinal in one snapshot of the index.)
DocumentId = NewType("DocumentId", str)

YEAR_PATTERN = r"(?:1[5-9]|20)\d\d(?!\d)"


class DocumentKind(StrEnum):
    READING = "reading"  # course material, or any other work that may be cited
    SUBMISSION = "submission"  # a student's work, whether or not its author is known
    TEMPLATE = "template"  # an assignment's prompt, whose text is never a finding


class Publication(NamedTuple):
    """Where a work appeared. An empty value means unknown."""

    container: str = ""  # the title of its journal, book or proceedings
    is_in_journal: bool = False
    volume: str = ""
    issue: str = ""
    pages: str = ""
    publisher: str = ""
    doi: str = ""


class DocumentMetadata(NamedTuple):
    """The fields that name and cite a document. An empty value means unknown."""

    title: str = ""
    authors: tuple[str, ...] = ()  # bibliographic names: "Given Family" or "Family, Given"
    year: str = ""
    citation_key: str = ""  # in a BibTeX or CSL-JSON file
    url: str = ""
    kind: DocumentKind = DocumentKind.READING
    submitted_by: Author | None = None
    submitted_at: int | None = None  # Unix time, in seconds
    assignment_id: str = ""  # opaque; equal for the submissions to one assignment
    # An upper bound of `submitted_at`, which orders the imports that have no submission times.
    imported_at: int | None = None
    publication: Publication | None = None

    @property
    def is_submission(self) -> bool:
        return self.kind is DocumentKind.SUBMISSION

    def with_submitter(self, author: Author | None) -> DocumentMetadata:
        """Return a copy that describes a submission by `author`."""
        return self._replace(kind=DocumentKind.SUBMISSION, submitted_by=author)
