"""A client that lists a course's files, pages, prompts and submissions through Canvas's API."""

from collections.abc import Iterator, Sequence
from functools import partial

from msgspec import Struct

from plagls.core.authors import Author
from plagls.core.errors import PlaglsError, SkippedFile
from plagls.lms.assignments import select_assignments
from plagls.lms.errors import ItemUnavailableError
from plagls.lms.export_filenames import create_anonymous_author, normalize_canvas_name
from plagls.lms.http_client import TOKEN_VARIABLE, HttpResponse, LmsHttpClient, decode_response
from plagls.lms.import_records import PROMPT_DIRECTORY_NAME, SubmissionRecord
from plagls.lms.items import (
    CourseItem,
    CourseListing,
    ItemCollection,
    create_page_item,
    render_page,
)
from plagls.lms.timestamps import parse_iso_time

_LOCKED_REASON = "locked in Canvas; ask the course's teacher for it"


class _CanvasCourse(Struct):
    name: str | None = None


class _CanvasGroup(Struct):
    id: int | None = None
    name: str | None = None


class _CanvasFolder(Struct):
    id: int
    full_name: str


class _CanvasFile(Struct):
    id: int
    display_name: str
    url: str | None = None
    folder_id: int | None = None
    size: int | None = None
    modified_at: str | None = None
    updated_at: str | None = None


class _CanvasPage(Struct):
    page_id: int
    title: str
    updated_at: str
    body: str | None = None


class _CanvasAssignment(Struct):
    id: int
    name: str
    description: str | None = None
    anonymize_students: bool = False


class _CanvasUser(Struct):
    name: str = ""
    sortable_name: str = ""


class _CanvasDiscussionEntry(Struct):
    message: str | None = None
    attachment: _CanvasFile | None = None


class _CanvasSubmission(Struct):
    id: int
    user_id: int | None = None
    anonymous_id: str | None = None
    user: _CanvasUser | None = None
    group: _CanvasGroup | None = None
    submission_type: str | None = None
    submitted_at: str | None = None
    body: str | None = None
    attachments: list[_CanvasFile] | None = None
    discussion_entries: list[_CanvasDiscussionEntry] | None = None  # this student's posts


class CanvasClient:
    def __init__(self, http_client: LmsHttpClient, base_url: str, course_id: str) -> None:
        self._http_client = http_client
        self._base_url = base_url
        self._api_url = f"{base_url}/api/v1/courses/{course_id}"
        self._web_url = f"{base_url}/courses/{course_id}"

    def list_course(self, assignment_selectors: Sequence[str]) -> CourseListing:
        """List the course material, and the submissions to the selected assignments."""
        try:
            course = decode_response(self._call_api(self._api_url), _CanvasCourse, "Canvas")
            assignments = self._fetch_all_pages("assignments", list[_CanvasAssignment])
        except ItemUnavailableError:
            raise PlaglsError(
                f"Canvas denied access to {self._web_url}. Check the address, and that "
                f"{TOKEN_VARIABLE} is a current token of one of the course's teachers."
            ) from None
        course_name = course.name or "course"
        selected_ids = select_assignments(
            {assignment.id: assignment.name for assignment in assignments}, assignment_selectors
        )
        prompts = list(self._iter_prompts(course_name, assignments))
        collections = [ItemCollection(f"{self._web_url}/assignments", prompts, prune=True)]
        skipped: list[SkippedFile] = []
        for resource, iter_items in (("files", self._iter_files), ("pages", self._iter_pages)):
            try:
                items = list(iter_items(course_name))
            except ItemUnavailableError as error:
                skipped.append(SkippedFile(f"{course_name}/{resource}", str(error)))
            else:
                collections.append(ItemCollection(f"{self._web_url}/{resource}", items, prune=True))
        for assignment in assignments:
            if assignment.id in selected_ids:
                items = list(self._iter_submissions(course_name, assignment, skipped))
                collections.append(ItemCollection(self._get_assignment_url(assignment), items))
        return CourseListing(collections, skipped)

    def _get_assignment_url(self, assignment: _CanvasAssignment) -> str:
        return f"{self._web_url}/assignments/{assignment.id}"

    def _call_api(self, url: str) -> HttpResponse:
        response = self._http_client.call_api(url, "header")
        if response.status in (401, 403, 404):
            raise ItemUnavailableError(
                f"Canvas returned HTTP {response.status}: this part of the course is disabled, or "
                "your token may not read it. Use a teacher's token."
            )
        return response

    def _fetch_all_pages[T](self, resource: str, schema: type[list[T]], query: str = "") -> list[T]:
        """Return the records of the paginated `resource`."""
        url = f"{self._api_url}/{resource}?per_page=100{query}"
        visited_urls = set()
        records = []
        while url:
            if url in visited_urls:
                raise PlaglsError(
                    f"Canvas lists the same page of {resource} twice. Try again later."
                )
            visited_urls.add(url)
            response = self._call_api(url)
            records += decode_response(response, schema, "Canvas")
            url = response.next_page_url
        return records

    def _create_file_item(
        self, file: _CanvasFile, directories: Sequence[str], url: str
    ) -> CourseItem:
        return CourseItem(
            key=str(file.id),
            path=(*directories, file.display_name),
            revision=f"{file.modified_at or file.updated_at} {file.size}",
            fetch_content=partial(self._download_file, file),
            url=url,
        )

    def _download_file(self, file: _CanvasFile) -> bytes:
        if not file.url:
            raise ItemUnavailableError(_LOCKED_REASON)
        # A URL with a verifier is already authorized, and some sites reject a second credential.
        is_signed = "verifier=" in file.url
        response = self._http_client.download_file(
            file.url, None if is_signed else "header", file.size
        )
        return response.body

    def _iter_prompts(
        self, course_name: str, assignments: Sequence[_CanvasAssignment]
    ) -> Iterator[CourseItem]:
        for assignment in assignments:
            if assignment.description:
                path = course_name, PROMPT_DIRECTORY_NAME, assignment.name
                url = self._get_assignment_url(assignment)
                yield create_page_item(str(assignment.id), path, assignment.description, url)

    def _iter_files(self, course_name: str) -> Iterator[CourseItem]:
        folder_paths = {
            folder.id: folder.full_name.split("/")[1:]  # without the root, "course files"
            for folder in self._fetch_all_pages("folders", list[_CanvasFolder])
        }
        for file in self._fetch_all_pages("files", list[_CanvasFile]):
            directories = course_name, "files", *folder_paths.get(file.folder_id or 0, ())
            yield self._create_file_item(file, directories, f"{self._web_url}/files/{file.id}")

    def _iter_pages(self, course_name: str) -> Iterator[CourseItem]:
        for page in self._fetch_all_pages("pages", list[_CanvasPage]):
            resource = f"pages/page_id:{page.page_id}"
            yield CourseItem(
                key=str(page.page_id),
                path=(course_name, "pages", f"{page.title}.html"),
                revision=page.updated_at,
                fetch_content=partial(self._download_page, resource),
                title=page.title,
                url=f"{self._web_url}/{resource}",
            )

    def _download_page(self, resource: str) -> bytes:
        page = decode_response(self._call_api(f"{self._api_url}/{resource}"), _CanvasPage, "Canvas")
        if page.body is None:
            raise ItemUnavailableError(f"empty, or {_LOCKED_REASON}")
        return render_page(page.title, page.body)

    def _iter_submissions(
        self, course_name: str, assignment: _CanvasAssignment, skipped: list[SkippedFile]
    ) -> Iterator[CourseItem]:
        resource = f"assignments/{assignment.id}/submissions"
        query = "&include[]=user&include[]=group"
        for submission in self._fetch_all_pages(resource, list[_CanvasSubmission], query):
            if assignment.anonymize_students or submission.user_id is None:
                author = create_anonymous_author(submission.anonymous_id or str(submission.id))
                if submission.user_id is not None:
                    account = Author.from_account(
                        "", str(submission.user_id), "Canvas", self._base_url
                    )
                    author = author._replace(id=account.id)
                url = self._get_assignment_url(assignment)
            else:
                user = submission.user or _CanvasUser()
                name = normalize_canvas_name(user.sortable_name or user.name)
                author = Author.from_account(
                    name, str(submission.user_id), "Canvas", self._base_url
                )
                url = f"{self._web_url}/{resource}/{submission.user_id}"
            directories = course_name, "submissions", assignment.name, author.label
            if submission.submission_type == "online_url":  # its attachment is only a screenshot
                reason = "a link to a web page; save the page as a file"
                skipped.append(SkippedFile("/".join(directories), reason))
                continue
            entries = submission.discussion_entries or ()
            files = [*(submission.attachments or ()), *(entry.attachment for entry in entries)]
            attachments = {file.id: file for file in files if file}.values()
            items = [self._create_file_item(file, directories, url) for file in attachments]
            if submission.submission_type == "online_text_entry" and submission.body:
                key = f"text {submission.id}"
                items.append(create_page_item(key, (*directories, "text"), submission.body, url))
            if posts := "".join(f"<div>{e.message}</div>\n" for e in entries if e.message):
                key = f"discussion {submission.id}"
                items.append(create_page_item(key, (*directories, "discussion"), posts, url))
            if not items and submission.submission_type:
                reason = (
                    f"Canvas returns no text or file for its type ({submission.submission_type}); "
                    "save the work as a file, and import that"
                )
                skipped.append(SkippedFile("/".join(directories), reason))
            group = submission.group or _CanvasGroup()
            group_name = (group.name or f"group {group.id}") if group.id else ""
            record = SubmissionRecord.from_author(
                author,
                self._get_assignment_url(assignment),
                parse_iso_time(submission.submitted_at),
                str(submission.id),
            )
            yield from (item.with_submission(record, group_name) for item in items)
