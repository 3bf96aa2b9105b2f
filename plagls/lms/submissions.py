"""Collection of the submitted files in a directory or zip, each with its author."""

import io
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZipInfo

from plagls.core.authors import Author
from plagls.core.directory_walk import walk_directory
from plagls.core.errors import PlaglsError, SkippedFile
from plagls.lms.archive_reader import check_archive_limits, iter_members, open_zip, read_member
from plagls.lms.download_files import apply_export_filenames
from plagls.lms.empty_directories import (
    create_placeholders,
    is_placeholder,
    remove_needless_placeholders,
)
from plagls.lms.errors import ItemUnavailableError
from plagls.lms.import_manifest import read_import_records
from plagls.lms.import_records import ImportRecord
from plagls.lms.own_output import OWN_OUTPUT_REASON, is_own_output
from plagls.lms.submission import Submission
from plagls.lms.submission_identity import (
    assign_download_id,
    remove_superseded,
    unify_authors,
)
from plagls.lms.timestamps import convert_utc_time
from plagls.parsing.hidden_files import (
    get_hidden_file_reason,
    get_icloud_target,
    is_ignored_submission_name,
)

_ZIPSTREAM_HOST_SYSTEM = 6  # in the zips of ZipStream-PHP, which Moodle uses
_DRIVE_ZIP_SUFFIX = re.compile(r"-[0-9]{8}T[0-9]{6}Z(?:-[0-9]+)+")


def collect_submissions(
    path: Path, *, keep_superseded: bool = False, keep_unreadable: bool = False
) -> tuple[list[Submission], list[SkippedFile]]:
    """Return the files in `path`, which is a directory, a zip or one file, and those skipped.

    Authors come from import manifests and LMS file names. A zip that has an author is expanded.
    Unless `keep_superseded`, the attempts before a student's latest are skipped. With
    `keep_unreadable`, files that have a `skip_reason` are returned too, and are not skipped, and
    so is a placeholder for each empty directory. `assign_authors` removes the needless ones.
    """
    skipped: list[SkippedFile] = []
    if path.is_dir():
        files = _list_directory(path, skipped)
    elif path.suffix.lower() == ".zip":
        files = _read_zip(path, str(path))
    else:
        records = _read_ancestor_records(path.resolve().parent)
        return [_create_file_submission(path, path.name, records)], skipped
    if keep_unreadable:
        files += create_placeholders(path, files)
    files.sort(key=lambda file: file.display_path)
    submissions: list[Submission] = []
    loaded_bytes = sum(len(file.content) for file in files if isinstance(file.content, bytes))
    for file in apply_export_filenames(list(map(_mark_hidden_file, files)), skipped):
        if file.skip_reason:
            submissions.append(file)
        elif not file.author and is_own_output(file.display_path, file.content):
            skipped.append(SkippedFile(file.display_path, OWN_OUTPUT_REASON))
        elif file.author and file.display_path.lower().endswith(".zip"):
            members = _expand_nested_zip(file, loaded_bytes)
            loaded_bytes += sum(len(m.content) for m in members if isinstance(m.content, bytes))
            submissions += members
        else:
            submissions.append(file)
    unreadable = [file for file in submissions if file.skip_reason]
    submissions = [file for file in submissions if not file.skip_reason]
    if not keep_superseded:
        submissions = remove_superseded(submissions, skipped)
    if keep_unreadable:
        submissions += unreadable
    else:
        skipped += (SkippedFile(file.display_path, file.skip_reason) for file in unreadable)
    return unify_authors(submissions), skipped


def _mark_hidden_file(file: Submission) -> Submission:
    """Set `skip_reason` for a dot file. An iCloud placeholder gets the name of its target."""
    directory, separator, name = file.original_name.rpartition("/")
    if not (reason := get_hidden_file_reason(name)):
        return file
    original_name = directory + separator + (get_icloud_target(name) or name)
    return replace(file, original_name=original_name, skip_reason=reason)


def assign_authors(submissions: list[Submission], by_file: bool = False) -> list[Submission]:
    """Give each of `submissions` that has no author the one that its path names.

    Below the directories that all such files share, the author's label is the first directory.
    With `by_file`, or if there is no such directory, it is the path without its extension.
    """
    paths = [(PurePosixPath(f.original_name).parts, f) for f in submissions if not f.author]
    paths = [(parts, file) for parts, file in paths if not is_placeholder(file)]
    # A dot file above the students' directories must not change their labels.
    readable_depth = _count_common_directories([p for p, file in paths if not file.skip_reason])
    common_depth = _count_common_directories([p for p, _ in paths if len(p) > readable_depth])
    assigned = {}
    for index, submission in enumerate(submissions):
        if submission.author:
            continue
        path = submission.original_name.encode(errors="replace").decode()
        *directories, filename = PurePosixPath(path).parts
        if is_placeholder(submission) and (
            by_file
            or len(directories) <= common_depth
            or not any(parts[:common_depth] == (*directories[:common_depth],) for parts, _ in paths)
        ):
            continue  # not a student's directory
        directories = directories[common_depth:]
        if by_file or not directories:
            label = "/".join((*directories, PurePosixPath(filename).stem))
            name = filename
        else:
            label = directories[0]
            name = "/".join((*directories[1:], filename))
        assigned[index] = replace(submission, author=Author.from_name(label), original_name=name)
    assigned = dict(zip(assigned, assign_download_id(list(assigned.values())), strict=True))
    files = [assigned.get(index, file) for index, file in enumerate(submissions)]
    return remove_needless_placeholders(unify_authors([file for file in files if file.author]))


def is_classroom_download(submissions: Sequence[Submission]) -> bool:
    """Return whether `submissions`, before `assign_authors`, are named as in Google Classroom.

    Its folder is flat, and it names its copies "{student} - {title}". Uploads keep their names.
    """
    submissions = [file for file in submissions if not is_placeholder(file)]
    paths = [PurePosixPath(file.original_name) for file in submissions if not file.author]
    if len(paths) < len(submissions) or len({path.parent for path in paths}) != 1:
        return False
    is_from_drive = any(_DRIVE_ZIP_SUFFIX.search(file.display_path) for file in submissions)
    return is_from_drive or 2 * sum(" - " in path.stem for path in paths) >= len(paths)


def _count_common_directories(paths: list[tuple[str, ...]]) -> int:
    depth = 0
    while paths and all(len(path) > depth + 1 and path[depth] == paths[0][depth] for path in paths):
        depth += 1
    return depth


def _read_ancestor_records(directory: Path) -> dict[Path, ImportRecord]:
    """Merge the manifests of `directory` and its ancestors. The nearest takes precedence."""
    records: dict[Path, ImportRecord] = {}
    for ancestor in (*reversed(directory.parents), directory):
        records |= read_import_records(ancestor)
    return records


def _list_directory(root: Path, skipped: list[SkippedFile]) -> list[Submission]:
    # A manifest below `root` could be part of a submission, which must not name its own author.
    records = _read_ancestor_records(root.resolve())
    listing = walk_directory(root, is_ignored_submission_name)
    skipped += (
        SkippedFile(str(root / name), reason) for name, reason in listing.unreadable.items()
    )
    return [
        _create_file_submission(
            root / name, name.replace(os.sep, "/"), records, modified_ns // 10**9
        )
        for name, (_, modified_ns, _) in listing.files.items()
    ]


def _create_file_submission(
    path: Path,
    relative_path: str,
    records: dict[Path, ImportRecord],
    modified_at: int | None = None,
) -> Submission:
    record = records.get(path.resolve()) if records else None
    if record and (recorded := record.submission):
        return Submission(
            str(path),
            recorded.author,
            path,
            path.name,
            record.group,
            submitted_at=recorded.submitted_at,
            assignment_id=recorded.assignment,
            imported_at=recorded.imported_at,
            is_superseded=recorded.superseded,
            is_recorded=True,
        )
    return Submission(str(path), None, path, relative_path, modified_at=modified_at)


def _read_zip(file: Path | IO[bytes], display_path: str, loaded_bytes: int = 0) -> list[Submission]:
    """Load the members of `file`. `loaded_bytes` counts towards the archive size limit."""
    submissions = []
    with open_zip(file, display_path) as archive:
        members = dict(iter_members(archive))
        file_sizes = (member.file_size for member in members.values())
        check_archive_limits(display_path, len(members), file_sizes, loaded_bytes)
        has_upload_times = _has_upload_times(list(members.values()))
        for name, member in members.items():
            try:
                content = read_member(archive, member)
            except ItemUnavailableError as error:
                path = f"{display_path}/{name}"
                submissions.append(Submission(path, None, b"", name, skip_reason=str(error)))
                continue
            modified_at = convert_utc_time(*member.date_time)
            is_upload_time = has_upload_times and "_assignsubmission_file" in name
            submissions.append(
                Submission(
                    f"{display_path}/{name}",
                    None,
                    content,
                    name,
                    submitted_at=modified_at if is_upload_time else None,
                    modified_at=modified_at,
                )
            )
    return submissions


def _has_upload_times(members: list[ZipInfo]) -> bool:
    """Some Moodle versions date each member when they write it, so that the times ascend."""
    times = [member.date_time for member in members]
    is_from_moodle = all(member.create_system == _ZIPSTREAM_HOST_SYSTEM for member in members)
    return is_from_moodle and times != sorted(times)


def _expand_nested_zip(archive: Submission, loaded_bytes: int) -> list[Submission]:
    """Return the members of `archive`, with its author, group and time."""
    file = io.BytesIO(archive.content) if isinstance(archive.content, bytes) else archive.content
    try:
        members = _read_zip(file, archive.display_path, loaded_bytes)
    except PlaglsError as error:
        reason = str(error).removeprefix(f"{archive.display_path} ")
        return [replace(archive, skip_reason=reason)]
    if not members:
        return [replace(archive, skip_reason="the zip contains no document; ask for it again")]
    return [
        replace(
            archive,
            display_path=member.display_path,
            content=member.content,
            original_name=f"{archive.original_name}/{member.original_name}",
            skip_reason=member.skip_reason,
        )
        for member in map(_mark_hidden_file, members)
    ]
