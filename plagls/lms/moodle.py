"""A client that lists a course's files, pages, prompts and submissions through Moodle's API."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import msgspec

from plagls.core.authors import Author
from plagls.core.errors import PlaglsError, SkippedFile
from plagls.lms.assignments import select_assignments
from plagls.lms.errors import ItemUnavailableError
from plagls.lms.export_filenames import create_moodle_account, resolve_moodle_authors
from plagls.lms.http_client import TOKEN_VARIABLE, HttpResponse, LmsHttpClient, decode_response
from plagls.lms.import_records import PROMPT_DIRECTORY_NAME, SubmissionRecord
from plagls.lms.items import CourseItem, CourseListing, ItemCollection, create_page_item
from plagls.lms.moodle_responses import (
    MoodleAssignment,
    MoodleAssignmentRecords,
    MoodleAssignmentsResponse,
    MoodleCoursesResponse,
    MoodleErrorResponse,
    MoodleFile,
    MoodlePagesResponse,
    MoodleParticipant,
    MoodleSection,
    MoodleSubmission,
)

_REOPENED_REASON = (
    "reopened, and Moodle lists only the new attempt, which is empty; "
    "for the earlier attempt, import a course backup that includes user data"
)


class MoodleClient:
    def __init__(self, http_client: LmsHttpClient, base_url: str, course_id: str) -> None:
        self._http_client = http_client
        self._base_url = base_url
        self._course_id = course_id

    def list_course(self, assignment_selectors: Sequence[str]) -> CourseListing:
        """List the course material, and the submissions to the selected assignments."""
        courses = self._call_function(
            "mod_assign_get_assignments", MoodleCoursesResponse, {"courseids[0]": self._course_id}
        ).courses
        if not courses:
            raise PlaglsError(
                f"Moodle lists no course with id {self._course_id} for your token. "
                "Enrol in it first."
            )
        course_name = html.unescape(courses[0].fullname)
        assignments = courses[0].assignments
        for assignment in assignments:
            assignment.name = html.unescape(assignment.name)
        selected_ids = select_assignments(
            {assignment.cmid: assignment.name for assignment in assignments}, assignment_selectors
        )
        course_material = [
            *self._iter_module_items(course_name),
            *self._iter_pages(course_name),
            *self._iter_prompts(course_name, assignments),
        ]
        course_url = f"{self._base_url}/course/view.php?id={self._course_id}"
        collections = [ItemCollection(course_url, course_material, prune=True)]
        skipped: list[SkippedFile] = []
        for assignment in assignments:
            if assignment.cmid in selected_ids:
                url = self._get_module_url("assign", assignment.cmid)
                items = list(self._iter_submissions(course_name, assignment, skipped))
                collections.append(ItemCollection(url, items))
        return CourseListing(collections, skipped)

    def _get_module_url(self, module_type: str, module_id: int) -> str:
        return f"{self._base_url}/mod/{module_type}/view.php?id={module_id}"

    def _call_function[T](self, function: str, schema: type[T], arguments: dict[str, str]) -> T:
        form = {"wsfunction": function, "moodlewsrestformat": "json", **arguments}
        url = f"{self._base_url}/webservice/rest/server.php"
        response = self._http_client.call_api(url, "wstoken", form)
        if error_code := _get_error_code(response):
            raise ItemUnavailableError(
                f"Moodle refused {function} ({error_code}). Check that {TOKEN_VARIABLE} is a "
                "current token of one of the course's teachers, for a service that has this "
                "function."
            )
        return decode_response(response, schema, "Moodle")

    def _create_file_item(
        self, parent_id: int, file: MoodleFile, directories: Sequence[str], url: str
    ) -> CourseItem:
        """`parent_id` is the id of the module or submission that contains `file`."""
        relative_path = f"{file.filepath or ''}{file.filename or ''}"
        return CourseItem(
            key=str(parent_id),
            path=(*directories, *relative_path.split("/")),
            revision=f"{file.timemodified} {file.filesize}",
            fetch_content=partial(self._download_file, file),
            url=url,
        )

    def _download_file(self, file: MoodleFile) -> bytes:
        if not file.fileurl:
            raise ItemUnavailableError("Moodle lists no URL for it; download it yourself")
        response = self._http_client.download_file(file.fileurl, "token", file.filesize)
        if error_code := _get_error_code(response):
            raise ItemUnavailableError(
                f"Moodle refused it ({error_code}); ask for a token that may download files"
            )
        return response.body

    def _iter_module_items(self, course_name: str) -> Iterator[CourseItem]:
        sections = self._call_function(
            "core_course_get_contents", list[MoodleSection], {"courseid": self._course_id}
        )
        for module in (module for section in sections for module in section.modules):
            if module.modname == "page":
                continue
            directories = course_name, "files", html.unescape(module.name)
            url = self._get_module_url(module.modname, module.id)
            if module.modname == "label" and module.description:
                path = course_name, PROMPT_DIRECTORY_NAME, html.unescape(module.name)
                yield create_page_item(str(module.id), path, module.description, url)
            for file in module.contents:
                if file.type == "file":
                    yield self._create_file_item(module.id, file, directories, url)

    def _iter_pages(self, course_name: str) -> Iterator[CourseItem]:
        response = self._call_function(
            "mod_page_get_pages_by_courses", MoodlePagesResponse, {"courseids[0]": self._course_id}
        )
        for page in response.pages:
            path = course_name, "pages", html.unescape(page.name)
            url = self._get_module_url("page", page.coursemodule)
            yield create_page_item(str(page.coursemodule), path, page.content or "", url)

    def _iter_prompts(
        self, course_name: str, assignments: Sequence[MoodleAssignment]
    ) -> Iterator[CourseItem]:
        for assignment in assignments:
            path = course_name, PROMPT_DIRECTORY_NAME, assignment.name
            url = self._get_module_url("assign", assignment.cmid)
            if body := "\n".join(filter(None, (assignment.intro, assignment.activity))):
                yield create_page_item(str(assignment.cmid), path, body, url)
            for file in assignment.introattachments:
                yield self._create_file_item(assignment.cmid, file, path, url)
            for file in assignment.activityattachments:
                yield self._create_file_item(assignment.cmid, file, (*path, "instructions"), url)

    def _fetch_assignment_records(
        self, function: str, assignment: MoodleAssignment
    ) -> list[MoodleAssignmentRecords]:
        arguments = {"assignmentids[0]": str(assignment.id)}
        return self._call_function(function, MoodleAssignmentsResponse, arguments).assignments

    def _iter_submissions(
        self, course_name: str, assignment: MoodleAssignment, skipped: list[SkippedFile]
    ) -> Iterator[CourseItem]:
        records = self._fetch_assignment_records("mod_assign_get_submissions", assignment)
        if not records:
            raise PlaglsError(
                f"your token may not grade {assignment.name!r}. Use a teacher's token."
            )
        authors = self._fetch_authors(assignment)
        url = self._get_module_url("assign", assignment.cmid)
        for submission in records[0].submissions:
            key = (
                f"group {submission.groupid}"
                if assignment.teamsubmission
                else f"user {submission.userid}"
            )
            # A suspended student has a submission, but is no participant.
            author = authors.get(key) or create_moodle_account("", key, self._base_url)
            record = SubmissionRecord.from_author(
                author, url, submission.timemodified or None, str(submission.id)
            )
            directories = course_name, "submissions", assignment.name, author.label
            items = list(self._iter_submission_items(submission, directories, url))
            if not items and (submission.attemptnumber or submission.status == "reopened"):
                skipped.append(SkippedFile("/".join(directories), _REOPENED_REASON))
            yield from (item.with_submission(record) for item in items)

    def _iter_submission_items(
        self, submission: MoodleSubmission, directories: Sequence[str], url: str
    ) -> Iterator[CourseItem]:
        for plugin in submission.plugins:
            if plugin.type == "file":
                for file in (file for area in plugin.fileareas for file in area.files):
                    item = self._create_file_item(submission.id, file, directories, url)
                    yield replace(item, revision=f"{item.revision} {submission.timemodified}")
            elif plugin.type == "onlinetext":
                path = *directories, "onlinetext"
                for field in plugin.editorfields:
                    if field.text:
                        yield create_page_item(str(submission.id), path, field.text, url)

    def _fetch_authors(self, assignment: MoodleAssignment) -> dict[str, Author]:
        """Return the users or groups by `AuthorId.key`, with the labels of the assignment's zip."""
        arguments = {"assignid": str(assignment.id), "groupid": "0", "filter": "", "onlyids": "1"}
        participants = self._call_function(
            "mod_assign_list_participants", list[MoodleParticipant], arguments
        )
        owners: dict[str, Author] = {}
        participant_tags = None
        for participant in participants:
            key = f"user {participant.id}"
            if assignment.teamsubmission:
                key = f"group {participant.groupid}"
                name = html.unescape(participant.groupname) or "Default group"
                tag = f"#{participant.groupid}"
            elif assignment.blindmarking and not assignment.revealidentities:
                name, _, number = participant.fullname.rpartition(" ")  # "Participant 12"
                tag = f"#{number}"
            else:
                if participant_tags is None:
                    participant_tags = self._fetch_participant_tags(assignment)
                name = participant.fullname
                tag = participant_tags.get(participant.id, "")
            owners[key] = create_moodle_account(name, key, self._base_url, tag)
        authors = resolve_moodle_authors(owners.values())
        return {key: authors[owner] for key, owner in owners.items()}

    def _fetch_participant_tags(self, assignment: MoodleAssignment) -> dict[int, str]:
        """Return the participant numbers by user id, or none if the token may not read them."""
        try:
            records = self._fetch_assignment_records("mod_assign_get_user_mappings", assignment)
        except ItemUnavailableError:
            return {}
        return {
            mapping.userid: f"#{mapping.id}" for record in records for mapping in record.mappings
        }


def _get_error_code(response: HttpResponse) -> str:
    """Return the error code in the body, or "". Moodle sends its errors with HTTP status 200."""
    try:
        return msgspec.json.decode(response.body, type=MoodleErrorResponse).errorcode
    except msgspec.DecodeError, ValueError, RecursionError:
        return ""
