"""The files and pages of a course, independent of the export or API that provides them."""

import html
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import NamedTuple

from plagls.core.errors import SkippedFile
from plagls.lms.filenames import sanitize_path
from plagls.lms.import_records import SubmissionRecord


@dataclass(frozen=True, slots=True)
class CourseItem:
    """A file or page whose content is fetched on demand."""

    key: str  # identifies the item within its collection
    path: tuple[str, ...]  # unsanitized components, as the LMS names them
    revision: str  # changes whenever the content changes
    fetch_content: Callable[[], bytes]  # may raise ItemUnavailableError
    title: str = ""
    url: str = ""
    submission: SubmissionRecord | None = None  # None for course material
    group: str = ""
    is_exported: bool = False  # from an export, which unlike an API may be out of date

    @property
    def record_key(self) -> str:
        """`FileRecord.item`. It includes the path, so that a renamed item moves."""
        return f"{self.key} {sanitize_path(self.path)}"

    def with_submission(self, submission: SubmissionRecord, group: str = "") -> CourseItem:
        """Return a copy that is part of `submission`. Submissions have no title."""
        return replace(self, submission=submission, group=group, title="")


class ItemCollection(NamedTuple):
    origin: str  # an export's file name, or the URL of a part of a course
    items: Sequence[CourseItem]
    prune: bool = False  # whether to delete recorded files of `origin` that are not in `items`


class CourseListing(NamedTuple):
    collections: list[ItemCollection]
    skipped: list[SkippedFile]  # entries of the export or course that yield no item


def render_page(title: str, body: str) -> bytes:
    """Return a UTF-8 HTML document for the fragment `body`."""
    head = f'<!DOCTYPE html>\n<meta charset="utf-8">\n<title>{html.escape(title)}</title>\n'
    return f"{head}{body}\n".encode(errors="replace")


def create_page_item(key: str, path: Sequence[str], body: str, url: str) -> CourseItem:
    """Return an item for the HTML fragment `body`. The last component of `path` is its title."""
    *directories, title = path
    content = render_page(title, body)
    revision = sha256(content).hexdigest()
    return CourseItem(key, (*directories, f"{title}.html"), revision, lambda: content, title, url)
