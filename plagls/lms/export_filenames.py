"""Parsers for the file names in the downloads of Moodle, Canvas, Blackboard and Brightspace."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from plagls.core.authors import Author, AuthorId, IdScope
from plagls.core.metadata import YEAR_PATTERN
from plagls.lms.timestamps import convert_utc_time, parse_brightspace_time

_MOODLE_MARKER = "_assignsubmission_"
_CANVAS_FILENAME = re.compile(
    r"(?:(?:LATE_)?anon_(?P<anonymous_id>[A-Za-z0-9]{5})"
    r"|(?P<name>[^\sA-Z./-]{0,200}?)(?:_LATE|_late)?_(?P<user_id>[1-9][0-9]{0,19}))"
    r"_(?:(?P<page_kind>text|link)\.html|(?P<attachment_id>[1-9][0-9]{0,19})_(?P<filename>.+))",
    re.DOTALL,
)
_MAX_SINGLE_AUTHOR_CANVAS_FILES = 2
# "_attempt_2026-03-01-10-00-00", with the word in any language.
_BLACKBOARD_ATTEMPT = re.compile(r"_[^\W\d_]{1,20}_([0-9]{4}(?:-[0-9]{2}){5})(?:_|\.txt\Z)")
# "{user id}-{folder id} - {name} - {date and time}", then "/{file}" or " - {file}".
_BRIGHTSPACE_PATH = re.compile(
    r"(?:(?P<directory>.*?)/)??(?P<user_id>[0-9]{1,12})-(?P<folder_id>[0-9]{1,12}) - "
    r"(?P<name>[^/]{1,200}?) ?- (?P<time>[^/-]{0,24}?20[0-9]{2},? [0-9][^/-]{2,12}?)"
    r"(?:/| - )(?P<filename>.+)",
    re.DOTALL,
)
# The start of a reading's name that has Canvas's form: "ames_2019_3_" or "week_2_1_".
_READING_PREFIX = re.compile(
    rf"(?:[^A-Z0-9]{{1,200}}_{YEAR_PATTERN}|(?:chapter|ch|lecture|lesson|module|reading|unit|week|part)_[0-9]+)"
    r"_(?:[0-9]{1,3}|1[0-9]{3})_"
)


class ExportFilename(NamedTuple):
    """The fields of one path in a download."""

    lms_name: Literal["Moodle", "Canvas", "Blackboard", "Brightspace"]
    author: Author  # always with the id in the path; see resolve_moodle_authors
    original_name: str  # as the student named the file
    kind: Literal["file", "text", "link", "receipt"] = "file"
    attachment_id: str = ""  # Canvas only; the members of a group share it
    download_directory: str = ""
    folder_id: str = ""  # Brightspace only; identifies the assignment
    submitted_at: int | None = None  # of the attempt, in Unix time

    @property
    def download_key(self) -> tuple[str, str, str]:
        """Equal for the files of one download, within which participant numbers are unique."""
        return self.lms_name, self.download_directory, self.folder_id

    @property
    def sequence_number(self) -> int | None:
        """An id that the LMS issues in ascending order, at about the time of the assignment."""
        number = self.author.id.key if self.lms_name == "Moodle" else self.attachment_id
        return int(number) if number.isdecimal() and len(number) < 19 else None


class _BlackboardAttempt(NamedTuple):
    prefix: str  # "{assignment}_{user name}"
    timestamp: str
    filename: str  # empty for a receipt


def parse_export_filenames(
    paths: Sequence[str], *, is_complete: bool = True
) -> list[ExportFilename | None]:
    """Parse each of `paths` (with forward slashes); None marks one that follows no LMS's layout.

    Paths are classified together with their siblings, since each directory may be a download.
    Unless `is_complete`, there are other directories than those of `paths`.
    """
    paths = [unicodedata.normalize("NFC", path) for path in paths]
    paths_by_directory = defaultdict(list)
    for path in filter(None, paths):
        paths_by_directory[path.rpartition("/")[0]].append(path)
    is_only_directory = is_complete and len(paths_by_directory) == 1
    results: dict[str, ExportFilename | None] = {}
    for siblings in paths_by_directory.values():
        assignment_prefix = _find_blackboard_assignment_prefix(siblings)
        filenames = [
            _parse_moodle_path(path)
            or _parse_brightspace_path(path)
            or _parse_blackboard_path(path, assignment_prefix)
            for path in siblings
        ]
        if not any(filenames) and not _are_readings(siblings):
            canvas_filenames = [_parse_canvas_path(path) for path in siblings]
            if _is_canvas_download(canvas_filenames, is_only_directory):
                filenames = canvas_filenames
        results.update(zip(siblings, filenames, strict=True))
    return list(map(results.get, paths))


def get_download_prefix(path: str) -> str | None:
    """Return the start of the paths in the Moodle download that `path` is in, if it is in one."""
    prefix, marker, _ = path.partition(_MOODLE_MARKER)
    return prefix[: max(prefix.rfind("/"), prefix.rfind(os.sep)) + 1] if marker else None


def find_export_authors(filenames: Sequence[ExportFilename]) -> list[Author]:
    """Return the author of each of `filenames`, as far as names alone show it."""
    participants = defaultdict(list)  # by download directory
    for filename in filenames:
        if filename.lms_name == "Moodle":
            participants[filename.download_directory].append(filename.author)
    moodle_authors = {
        directory: resolve_moodle_authors(authors) for directory, authors in participants.items()
    }
    return [
        moodle_authors[filename.download_directory][filename.author]
        if filename.lms_name == "Moodle"
        else filename.author
        for filename in filenames
    ]


def _parse_brightspace_path(path: str) -> ExportFilename | None:
    match = _BRIGHTSPACE_PATH.fullmatch(path)
    if not match:
        return None
    return ExportFilename(
        "Brightspace",
        Author.from_account(match["name"], match["user_id"], "Brightspace"),
        f"{match['time']}/{match['filename']}",
        download_directory=match["directory"] or "",
        folder_id=match["folder_id"],
        submitted_at=parse_brightspace_time(match["time"]),
    )


def _parse_moodle_path(path: str) -> ExportFilename | None:
    prefix, marker, suffix = path.partition(_MOODLE_MARKER)
    download_directory, _, participant = prefix.rpartition("/")
    plugin_name = re.match(r"[a-z0-9]+[_/]+", suffix)
    if not (marker and participant and plugin_name):
        return None
    original_name = suffix[plugin_name.end() :]
    if not original_name:
        return None
    name, _, number = participant.rpartition("_")
    if not (name and number.isdecimal()):  # the default group has no number
        name = participant
        number = ""
    author = Author(
        normalize_moodle_name(name),
        AuthorId(IdScope.ASSIGNMENT, number, lms_name="Moodle"),
        f"#{number}",
    )
    return ExportFilename("Moodle", author, original_name, download_directory=download_directory)


def normalize_moodle_name(full_name: str) -> str:
    """Remove the characters that Moodle omits from file names, so that its API and zips agree."""
    name = re.sub(r"""[\x00-\x1f&<>"`|':\\/]""", "", unicodedata.normalize("NFC", full_name))
    return " ".join(name.replace("_", " ").split()) or "unnamed"


def resolve_moodle_authors(participants: Iterable[Author]) -> dict[Author, Author]:
    """Map each of `participants` to a copy that has its tag only if it has a namesake."""
    participants_by_name = defaultdict(set)
    for participant in participants:
        participants_by_name[participant.name.casefold()].add(participant)
    return {
        participant: participant if len(namesakes) > 1 else participant._replace(tag="")
        for namesakes in participants_by_name.values()
        for participant in namesakes
    }


def create_moodle_account(name: str, key: str, site_url: str, tag: str = "") -> Author:
    """`key` is "user 12" or "group 3". It is also the default of `name` and of `tag`."""
    # Group 0 is not a group, but the students of one assignment who have none.
    scope = IdScope.ASSIGNMENT if key == "group 0" else IdScope.ACCOUNT
    author_id = AuthorId(scope, key, site_url, "Moodle")
    return (
        Author(normalize_moodle_name(name), author_id, tag or key)
        if name
        else Author(key, author_id)
    )


def _parse_canvas_path(path: str) -> ExportFilename | None:
    directory, _, name = path.rpartition("/")
    match = _CANVAS_FILENAME.fullmatch(name)
    if not match:
        return None
    if match["anonymous_id"]:
        author = create_anonymous_author(match["anonymous_id"])
    else:
        author = Author.from_account(match["name"] or "unnamed", match["user_id"], "Canvas")
    if match["page_kind"]:
        kind: Literal["text", "link"] = "text" if match["page_kind"] == "text" else "link"
        return ExportFilename("Canvas", author, f"{kind}.html", kind, download_directory=directory)
    return ExportFilename(
        "Canvas",
        author,
        match["filename"],
        attachment_id=match["attachment_id"],
        download_directory=directory,
    )


def create_anonymous_author(anonymous_id: str) -> Author:
    """Return the identity of a student under Canvas's anonymous grading."""
    return Author(
        "anon", AuthorId(IdScope.ASSIGNMENT, anonymous_id, lms_name="Canvas"), f"#{anonymous_id}"
    )


def normalize_canvas_name(sortable_name: str) -> str:
    """Return `sortable_name` as Canvas writes it in a zip."""
    return re.sub(r"\W", "", unicodedata.normalize("NFC", sortable_name).lower()) or "unnamed"


def _are_readings(paths: Sequence[str]) -> bool:
    """Return whether most of the names in Canvas's form have a year or a week for a user id."""
    names = [path.rpartition("/")[2] for path in paths if _parse_canvas_path(path)]
    return 2 * sum(1 for name in names if _READING_PREFIX.match(name)) > len(names)


def _is_canvas_download(
    filenames: Sequence[ExportFilename | None], is_only_directory: bool
) -> bool:
    """Return whether most of `filenames` parsed, with ids that each map to one name.

    An ordinary name such as essay_2024_1_final.txt also matches Canvas's pattern.
    """
    parsed = [filename for filename in filenames if filename]
    users = {(filename.author.id, filename.author.name) for filename in parsed}
    attachments = {
        (filename.attachment_id, filename.original_name)
        for filename in parsed
        if filename.attachment_id
    }
    return (
        2 * len(parsed) > len(filenames)
        and len(users) == len(dict(users))
        and len(attachments) == len(dict(attachments))
        and (
            len(users) > 1 or (is_only_directory and len(parsed) <= _MAX_SINGLE_AUTHOR_CANVAS_FILES)
        )
    )


def _parse_blackboard_attempt(path: str) -> _BlackboardAttempt | None:
    name = path.rpartition("/")[2]
    match = _BLACKBOARD_ATTEMPT.search(name)
    if not match or "_" not in name[: match.start()].strip("_"):
        return None
    return _BlackboardAttempt(name[: match.start()], match[1], name[match.end() :])


def _find_blackboard_assignment_prefix(paths: Sequence[str]) -> str:
    """Return the longest common prefix of the attempts' names that ends in an underscore.

    One name cannot be split alone, since assignment and user names may both contain underscores.
    """
    attempts = filter(None, map(_parse_blackboard_attempt, paths))
    return find_common_prefix([attempt.prefix for attempt in attempts], "_")


def find_common_prefix(names: Sequence[str], separator: str) -> str:
    """Return the longest common prefix of `names` that ends in `separator`, or an empty string."""
    if not names:
        return ""
    prefix = ""
    # What the first and last names in sort order share, all names share.
    first_parts = min(names).split(separator)[:-1]
    last_parts = max(names).split(separator)[:-1]
    for first_part, last_part in zip(first_parts, last_parts, strict=False):
        if first_part != last_part:
            break
        prefix += first_part + separator
    return prefix


def _parse_blackboard_path(path: str, assignment_prefix: str) -> ExportFilename | None:
    attempt = _parse_blackboard_attempt(path)
    if not attempt:
        return None
    if assignment_prefix and attempt.prefix.startswith(assignment_prefix):
        user_name = attempt.prefix.removeprefix(assignment_prefix)
    else:
        user_name = attempt.prefix.rpartition("_")[2]
    if not user_name:
        return None
    return ExportFilename(
        "Blackboard",
        Author.from_account(user_name, user_name, "Blackboard"),
        f"{attempt.timestamp} {attempt.filename or 'text.html'}",
        "file" if attempt.filename else "receipt",
        download_directory=path.rpartition("/")[0],
        submitted_at=convert_utc_time(*map(int, attempt.timestamp.split("-"))),
    )
