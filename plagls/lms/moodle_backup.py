"""The readings, pages, prompts and submissions in a Moodle backup."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element

from msgspec.structs import replace

from plagls.core.authors import Author
from plagls.core.errors import SkippedFile
from plagls.lms.course_archive import MOODLE_MANIFEST_NAME, CourseArchive
from plagls.lms.export_filenames import create_moodle_account, resolve_moodle_authors
from plagls.lms.filenames import sanitize_path
from plagls.lms.import_records import PROMPT_DIRECTORY_NAME, SubmissionRecord
from plagls.lms.items import CourseItem, create_page_item

_ACTIVITY_PATH = re.compile(r"activities/([a-z0-9]+)_[0-9]+/\1\.xml")
# Components whose files teachers upload. Other files, such as forum attachments, may be students'.
_COURSE_MATERIAL_COMPONENTS = frozenset(
    {"mod_resource", "mod_folder", "mod_page", "mod_book", "mod_label", "course"}
)
_NULL_VALUE = "$@NULL@$"


class _BackupFileOwner(NamedTuple):
    """An activity or submission, with the values that its files inherit."""

    directories: tuple[str, ...]
    url: str = ""
    submission: SubmissionRecord | None = None


def iter_backup_items(
    archive: CourseArchive, root_name: str, skipped: list[SkippedFile]
) -> Iterator[CourseItem]:
    """Yield items with paths below `root_name`, and append the other files to `skipped`."""
    site_url = _get_text(archive.parse_xml(MOODLE_MANIFEST_NAME), "information/original_wwwroot")
    authors = _read_authors(archive, site_url)
    activities: dict[str, _BackupFileOwner] = {}  # by context id
    submissions: dict[str, _BackupFileOwner] = {}  # by submission id
    for match in filter(None, map(_ACTIVITY_PATH.fullmatch, archive.members)):
        member_name = match[0]
        module_type = match[1]
        activity = archive.parse_xml(member_name)
        title = _get_text(activity, f"{module_type}/name")
        url = site_url and f"{site_url}/mod/{module_type}/view.php?id={activity.get('moduleid')}"
        directories = (
            root_name,
            PROMPT_DIRECTORY_NAME if module_type == "assign" else "files",
            title,
        )
        activities[activity.get("contextid", "")] = _BackupFileOwner(directories, url)
        if body := _get_text(activity, "page/content"):
            yield create_page_item(member_name, (root_name, "pages", title), body, url)
        if body := _get_text(activity, "assign/intro") + _get_text(activity, "assign/activity"):
            yield create_page_item(
                member_name, (root_name, PROMPT_DIRECTORY_NAME, title), body, url
            )
        if body := _get_text(activity, "label/intro"):
            yield create_page_item(
                member_name, (root_name, PROMPT_DIRECTORY_NAME, title), body, url
            )
        for chapter in activity.iterfind("book/chapters/chapter"):
            path = root_name, "pages", title, _get_text(chapter, "title")
            yield create_page_item(chapter.get("id", ""), path, _get_text(chapter, "content"), url)
        directories = root_name, "submissions", title
        assignment_id = url or sanitize_path(directories)
        for submission, record in _iter_attempts(activity, assignment_id, authors, site_url):
            submission_id = record.submission
            owner = _BackupFileOwner((*directories, record.author.label), url, record)
            submissions[submission_id] = owner
            if body := _get_text(submission, ".//submission_onlinetext/onlinetext"):
                item = create_page_item(
                    submission_id, (*owner.directories, "onlinetext"), body, url
                )
                yield item.with_submission(record)
    yield from _list_file_items(archive, root_name, activities, submissions, skipped)


def _list_file_items(
    archive: CourseArchive,
    root_name: str,
    activities: dict[str, _BackupFileOwner],
    submissions: dict[str, _BackupFileOwner],
    skipped: list[SkippedFile],
) -> list[CourseItem]:
    """Return the items of files.xml, ordered by their position in `archive`."""
    positioned_items = []
    for file in archive.parse_xml("files.xml").iterfind("file"):
        filename = _get_text(file, "filename")
        if filename == ".":  # a directory
            continue
        component = _get_text(file, "component")
        is_prompt = _get_text(file, "filearea").startswith(("intro", "activityattachment"))
        owner = None
        if component == "assignsubmission_file":
            owner = submissions.get(_get_text(file, "itemid"))
        elif component in _COURSE_MATERIAL_COMPONENTS or is_prompt:
            default_owner = _BackupFileOwner((root_name, "files"))
            owner = activities.get(_get_text(file, "contextid"), default_owner)
        digest = _get_text(file, "contenthash")
        member = archive.members.get(f"files/{digest[:2]}/{digest}")
        if owner is None:
            reason = f"neither a reading nor an assignment's submission ({component})"
            skipped.append(SkippedFile(filename, reason))
        elif member is None:
            reason = "listed, but not in the backup; back up with files"
            skipped.append(SkippedFile(filename, reason))
        else:
            item = CourseItem(
                key=file.get("id", ""),
                path=(*owner.directories, *_get_text(file, "filepath").split("/"), filename),
                revision=digest,
                fetch_content=member.read_bytes,
                url=owner.url,
                submission=owner.submission,
            )
            positioned_items.append((member.position, item))
    return [item for _, item in sorted(positioned_items, key=lambda pair: pair[0])]


def _read_authors(archive: CourseArchive, site_url: str) -> dict[str, Author]:
    """Return the users and groups by `AuthorId.key`. A backup without user data has none."""
    owners = []
    if "users.xml" in archive.members:
        for user in archive.parse_xml("users.xml").iterfind("user"):
            name = f"{_get_text(user, 'firstname')} {_get_text(user, 'lastname')}"
            owners.append(create_moodle_account(name, f"user {user.get('id')}", site_url))
    if "groups.xml" in archive.members:
        for group in archive.parse_xml("groups.xml").iterfind("group"):
            group_id = group.get("id")
            name = _get_text(group, "name")
            owners.append(
                create_moodle_account(name, f"group {group_id}", site_url, f"#{group_id}")
            )
    return {author.id.key: author for author in resolve_moodle_authors(owners).values()}


def _iter_attempts(
    activity: Element, assignment_id: str, authors: dict[str, Author], site_url: str
) -> Iterator[tuple[Element, SubmissionRecord]]:
    """Yield the attempts of `activity`. A reopened attempt that is empty supersedes none."""
    attempts = []
    latest_numbers: dict[str, int] = {}
    for element in activity.iterfind("assign/submissions/submission"):
        user_id = _get_text(element, "userid")
        key = f"group {_get_text(element, 'groupid')}" if user_id == "0" else f"user {user_id}"
        number = _get_integer(element, "attemptnumber")
        attempts.append((element, key, number))
        if _get_integer(element, ".//numfiles") or _get_text(element, ".//onlinetext"):
            latest_numbers[key] = max(latest_numbers.get(key, 0), number)
    for element, key, number in attempts:
        author = authors.get(key) or create_moodle_account("", key, site_url)
        submitted_at = _get_integer(element, "timemodified") or None
        record = SubmissionRecord.from_author(
            author, assignment_id, submitted_at, element.get("id", "")
        )
        yield element, replace(record, superseded=number < latest_numbers.get(key, 0))


def _get_integer(element: Element, path: str) -> int:
    text = _get_text(element, path)
    return int(text) if re.fullmatch(r"[0-9]{1,12}", text) else 0


def _get_text(element: Element, path: str) -> str:
    text = element.findtext(path, "")
    return "" if text == _NULL_VALUE else text
