"""Derivation of SubmissionRecords from version 1 of the import manifest, which has only labels.

A label changes with a student's name and with blind marking, and each change made `sync` fetch
the files again. Here those copies get one author, and all but the newest are marked superseded.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from plagls.core.authors import Author, AuthorId, IdScope
from plagls.lms.export_filenames import ExportFilename, parse_export_filenames
from plagls.lms.import_order import compute_import_time
from plagls.lms.import_records import FileRecord, SubmissionRecord
from plagls.lms.timestamps import parse_iso_time

_LABEL = re.compile(r"(?P<name>.+) \[(?P<tag>[^\[\]]+)\]", re.DOTALL)
_MOODLE_FALLBACK_NAME = re.compile(r"(?:user|group) [0-9]+")
_MOODLE_ASSIGNMENT_URL = re.compile(r"(https?://.+)/mod/assign/view\.php\?id=\w+")
_CANVAS_ASSIGNMENT_URL = re.compile(r"(https?://.+)/courses/[^/]+/assignments/[0-9]+")
_SYNC_KEY = re.compile(r"(?:text )?[0-9]*")
_BACKUP_ITEM = re.compile(r"[0-9a-f]* [0-9a-f]{1,16} ([^/]+/submissions/[^/]+)/")
_DOWNLOAD_ITEM = re.compile(r"(.+?) [0-9a-f]{16} ", re.DOTALL)
_DAY_SECONDS = 24 * 3600


def upgrade_records(
    manifest_path: Path, records: Mapping[str, FileRecord]
) -> dict[str, SubmissionRecord]:
    """Return a SubmissionRecord for each of `records`, all of which name a student."""
    write_times = {name: _get_write_time(manifest_path.parent / name) for name in records}
    records_by_origin: dict[str, dict[str, FileRecord]] = defaultdict(dict)
    for name in sorted(records, key=write_times.__getitem__):
        records_by_origin[records[name].origin][name] = records[name]
    upgraded: dict[str, SubmissionRecord] = {}
    import_times: dict[int, int] = {}
    for origin, origin_records in records_by_origin.items():
        if _MOODLE_ASSIGNMENT_URL.fullmatch(origin) or _CANVAS_ASSIGNMENT_URL.fullmatch(origin):
            upgraded |= _upgrade_synced_records(origin_records)
            continue
        submissions = _upgrade_imported_records(origin_records)
        # A copy of the directory rewrites its files in any order, so only the day is evidence.
        day_number = max(map(write_times.__getitem__, submissions)) // _DAY_SECONDS // 10**9
        day_end = min((day_number + 1) * _DAY_SECONDS, _get_write_time(manifest_path) // 10**9)
        import_time = compute_import_time(list(submissions.values()), upgraded.values(), day_end)
        import_time = min(import_time, import_times.setdefault(day_number, import_time))
        upgraded |= {name: replace(s, imported_at=import_time) for name, s in submissions.items()}
    return upgraded


def _get_write_time(path: Path) -> int:
    """Return the modification time in nanoseconds, or 0 if the file is missing."""
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return 0


def _parse_label(label: str, lms_name: str, site_url: str = "") -> Author:
    match = _LABEL.fullmatch(label)
    name, tag = match.groups() if match else (label, "")
    if tag.startswith("#"):
        return Author(name, AuthorId(IdScope.ASSIGNMENT, tag[1:], lms_name=lms_name), tag)
    if lms_name == "Moodle":
        key = tag or name
        if _MOODLE_FALLBACK_NAME.fullmatch(key):
            return Author(name, AuthorId(IdScope.ACCOUNT, key, site_url, lms_name), tag)
        return Author.from_name(label)
    return Author.from_account(name, tag, lms_name, site_url) if tag else Author.from_name(label)


def _upgrade_imported_records(records: Mapping[str, FileRecord]) -> dict[str, SubmissionRecord]:
    """Upgrade the records of one export. A download's item key is the path in the download."""
    matches = [_DOWNLOAD_ITEM.match(record.item) for record in records.values()]
    filenames = parse_export_filenames([match[1] if match else "" for match in matches])
    upgraded = {}
    latest_times: dict[AuthorId, int] = defaultdict(int)
    for (name, record), filename in zip(records.items(), filenames, strict=True):
        if backup_item := _BACKUP_ITEM.match(record.item):
            site = _MOODLE_ASSIGNMENT_URL.fullmatch(record.url)
            author = _parse_label(record.student, "Moodle", site[1] if site else "")
            upgraded[name] = SubmissionRecord.from_author(author, record.url or backup_item[1])
        elif filename:
            upgraded[name] = _upgrade_download_record(record, filename)
            author_id = upgraded[name].author.id
            latest_times[author_id] = max(latest_times[author_id], filename.submitted_at or 0)
        else:
            author = Author.from_name(record.student)
            upgraded[name] = SubmissionRecord.from_author(author, record.origin)
    return {
        name: replace(
            record, superseded=(record.submitted_at or 0) < latest_times[record.author.id]
        )
        for name, record in upgraded.items()
    }


def _upgrade_download_record(record: FileRecord, filename: ExportFilename) -> SubmissionRecord:
    author = _parse_label(record.student, filename.lms_name)
    if filename.lms_name == "Brightspace":  # version 1 took each attempt for a student
        author = filename.author
    # Moodle's numbers are not restored: version 1 mixed the years of exports with one name.
    submission = SubmissionRecord.from_author(author, record.origin, filename.submitted_at)
    return replace(submission, sequence_number=filename.sequence_number)


def _upgrade_synced_records(records: Mapping[str, FileRecord]) -> dict[str, SubmissionRecord]:
    """Upgrade the records of one assignment, which are ordered from the oldest file."""
    upgraded = {name: _upgrade_synced_record(record) for name, record in records.items()}
    keys = {name: _get_sync_key(record) for name, record in records.items()}
    authors_by_key: dict[str, list[Author]] = defaultdict(list)
    for name, submission in upgraded.items():
        if not records[name].group:  # a Canvas group's members share an attachment, and so a key
            authors_by_key[keys[name]].append(submission.author)
    replacements: dict[AuthorId, Author] = {}
    for authors in authors_by_key.values():
        authors = [replacements.get(author.id, author) for author in authors]
        ids = {author.id for author in authors}
        if len(set(authors)) > 1 and sum(key.scope is IdScope.ACCOUNT for key in ids) < 2:
            ids |= {key for key, other in replacements.items() if other.id in ids}
            replacements |= dict.fromkeys(ids, _merge_authors(authors))
    newest_names: dict[tuple[AuthorId, str, str], str] = {}
    latest_times: dict[AuthorId, int] = defaultdict(int)
    for name, submission in upgraded.items():
        author = replacements.get(submission.author.id, submission.author)
        upgraded[name] = submission.with_author(author)
        newest_names[author.id, keys[name], _get_item_filename(records[name])] = name
        if author.id.lms_name != "Canvas":  # there, the time is one attachment's
            latest_times[author.id] = max(latest_times[author.id], submission.submitted_at or 0)
    current_names = set(newest_names.values())
    return {
        name: replace(
            submission,
            superseded=name not in current_names
            or 0 < (submission.submitted_at or 0) < latest_times[submission.author.id],
        )
        for name, submission in upgraded.items()
    }


def _upgrade_synced_record(record: FileRecord) -> SubmissionRecord:
    key = _get_sync_key(record)
    if site := _MOODLE_ASSIGNMENT_URL.fullmatch(record.origin):
        author = _parse_label(record.student, "Moodle", site[1])
        times = re.fullmatch(r"\w+ \w+ ([0-9]{1,12})", record.revision)
        submitted_at = int(times[1]) if times else None
        return SubmissionRecord.from_author(author, record.origin, submitted_at, key)
    author = _parse_label(record.student, "Canvas", record.origin.partition("/courses/")[0])
    submitted_at = parse_iso_time(record.revision.partition(" ")[0])
    submission_id = key.partition(" ")[2]  # only the key of a typed answer has it
    return SubmissionRecord.from_author(author, record.origin, submitted_at, submission_id)


def _get_sync_key(record: FileRecord) -> str:
    match = _SYNC_KEY.match(record.item)
    return match[0] if match else ""


def _get_item_filename(record: FileRecord) -> str:
    """Return the preferred path below COURSE/submissions/ASSIGNMENT/STUDENT."""
    return "/".join(PurePosixPath(record.item).parts[4:])


def _merge_authors(authors: list[Author]) -> Author:
    """Return the newest real name of `authors`, with an account id if any of them has one."""
    named = [
        author
        for author in authors
        if author.name not in ("anon", "Participant")
        and not _MOODLE_FALLBACK_NAME.fullmatch(author.name)
    ]
    newest = (named or authors)[-1]
    accounts = [author.id for author in authors if author.id.scope is IdScope.ACCOUNT]
    return newest._replace(id=accounts[-1]) if accounts else newest
