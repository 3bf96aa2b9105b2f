"""The records of the import manifest. Their field names are the stored format."""

from typing import Self

import msgspec

from plagls.core.authors import Author, AuthorId, IdScope
from plagls.core.metadata import DocumentKind, DocumentMetadata

PROMPT_DIRECTORY_NAME = "prompts"  # directly below the directory of a course or export


class SubmissionRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """Who submitted a file, for which assignment and when. Times are Unix times, in seconds."""

    name: str
    id_scope: IdScope
    id: str
    id_origin: str = ""
    lms: str = ""
    tag: str = ""
    assignment: str = ""
    submission: str = ""  # the LMS's id, which outlasts anonymous grading
    submitted_at: int | None = None
    superseded: bool = False  # by a later attempt or upload
    # These three order the downloads that have no `submitted_at`: see import_order.py.
    imported_at: int | None = None
    modified_at: int | None = None
    sequence_number: int | None = None

    @classmethod
    def from_author(
        cls, author: Author, assignment: str, submitted_at: int | None = None, submission: str = ""
    ) -> Self:
        scope, key, origin, lms_name = author.with_assignment(assignment).id
        return cls(
            author.name,
            scope,
            key,
            origin,
            lms_name,
            author.tag,
            assignment,
            submission,
            submitted_at,
        )

    @property
    def author(self) -> Author:
        return Author(
            self.name, AuthorId(self.id_scope, self.id, self.id_origin, self.lms), self.tag
        )

    def with_author(self, author: Author) -> Self:
        scope, key, origin, lms_name = author.id
        return msgspec.structs.replace(
            self,
            name=author.name,
            id_scope=scope,
            id=key,
            id_origin=origin,
            lms=lms_name,
            tag=author.tag,
        )


class FileRecord(msgspec.Struct, frozen=True, omit_defaults=True):
    """One file that plagls wrote, as both format versions store it."""

    origin: str  # the export, or the part of a course, that contains the item
    item: str  # the item's identifier within `origin`: its key, a space and its preferred path
    sha256: tuple[str, ...]  # the current digest, then previous ones during a replacement
    revision: str = ""  # changes whenever the item changes
    title: str = ""
    url: str = ""
    student: str = ""  # `Author.label`; empty for course material
    group: str = ""


class ImportRecord(FileRecord, frozen=True):
    """A FileRecord, joined with its SubmissionRecord."""

    submission: SubmissionRecord | None = None

    @property
    def author(self) -> Author | None:
        return self.submission.author if self.submission else None

    def with_submission(self, submission: SubmissionRecord) -> Self:
        return msgspec.structs.replace(self, student=submission.author.label, submission=submission)

    def create_metadata(self, relative_path: str) -> DocumentMetadata:
        """`relative_path` is this record's key in the manifest."""
        metadata = DocumentMetadata(title=self.title, url=self.url)
        if submission := self.submission:
            return metadata.with_submitter(submission.author)._replace(
                submitted_at=submission.submitted_at,
                imported_at=submission.imported_at,
                assignment_id=submission.assignment,
            )
        if relative_path.split("/")[1:2] == [PROMPT_DIRECTORY_NAME]:
            return metadata._replace(kind=DocumentKind.TEMPLATE)
        return metadata
