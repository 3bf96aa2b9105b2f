"""Crash-safe synchronization of a directory with a course listing.

Items are first fetched into a staging directory, where a later run can reuse them. The manifest
is then written with both the new and the old digest of each file, and only then are the files
renamed to their final paths. After a crash at any point, plagls can therefore distinguish its
own files from the user's, and every submission has a recorded author.
"""

import mimetypes
import os
import shutil
import stat
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import file_digest, sha256
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from plagls.core.erasure import ERASED_REASON, is_erased, list_lookup_keys
from plagls.core.errors import SkippedFile
from plagls.core.filesystem import create_private_directory, write_atomically
from plagls.core.progress import ProgressCallback
from plagls.lms.erasure_record import read_erasure_times
from plagls.lms.errors import ItemUnavailableError
from plagls.lms.filenames import generate_numbered_names, sanitize_path
from plagls.lms.import_manifest import (
    IMPORT_MANIFEST_NAME,
    encode_manifest,
    read_manifest,
)
from plagls.lms.import_records import ImportRecord
from plagls.lms.items import CourseItem, CourseListing, ItemCollection
from plagls.lms.submission_updates import update_submission_records
from plagls.lms.target_directory import (
    STAGING_DIRECTORY_NAME,
    convert_directory_errors,
    convert_file_errors,
    lock_target_directory,
    restrict_permissions,
)

_MEDIA_TYPE_PREFIXES = ("audio/", "video/")
_NON_FILE_DIGEST = "not a file"  # equals no recorded digest


@dataclass(slots=True)
class SyncResult:
    added_count: int = 0
    updated_count: int = 0
    removed_count: int = 0
    unchanged_count: int = 0
    skipped: list[SkippedFile] = field(default_factory=list)

    @property
    def is_every_item_skipped(self) -> bool:
        synced_count = self.added_count + self.updated_count + self.unchanged_count
        return bool(self.skipped) and synced_count == 0


type _RecordId = tuple[str, str, str]


def _get_record_id(record: ImportRecord) -> _RecordId:
    """Include the assignment, since two years' exports can have equal names and files."""
    return record.origin, record.item, record.submission.assignment if record.submission else ""


class _StagedFile(NamedTuple):
    path: Path
    record: ImportRecord
    item_key: str


def sync_directory(
    directory: Path, listing: CourseListing, progress: ProgressCallback
) -> SyncResult:
    """Write the items of `listing` to `directory`, without overwriting the user's files or edits.

    An OSError on one item skips that item. A full disk raises PlaglsError.
    """
    with convert_directory_errors(directory), lock_target_directory(directory):
        synchronizer = _DirectorySynchronizer(directory.resolve())
        items = synchronizer.plan_items(listing.collections)
        try:
            for completed_count, (origin, item) in enumerate(items):
                progress(completed_count, len(items))
                synchronizer.stage_item(origin, item)
        finally:
            synchronizer.commit_staged_files()
        synchronizer.prune_files({origin for origin, _, prune in listing.collections if prune})
        synchronizer.delete_staging_directory()
    synchronizer.result.skipped += listing.skipped
    return synchronizer.result


class _DirectorySynchronizer:
    """The state of one run. A `name` is a path relative to the directory, as in the manifest."""

    def __init__(self, directory: Path) -> None:
        self.result = SyncResult()
        self._directory = directory
        self._staging_directory = directory / STAGING_DIRECTORY_NAME
        self._manifest_path = directory / IMPORT_MANIFEST_NAME
        self._records = read_manifest(self._manifest_path) if self._manifest_path.exists() else {}
        self._saved_manifest = (
            self._manifest_path.read_bytes() if self._records else encode_manifest({})
        )
        self._erasure_times = read_erasure_times(directory)
        self._names_by_record_id: dict[_RecordId, str] = {}
        self._listed_record_ids: set[_RecordId] = set()
        # Case-folded, since Windows and macOS compare names case-insensitively.
        self._reserved_names = {name.casefold() for name in self._records}
        self._staged_files: dict[str, _StagedFile] = {}
        self._failed_items: set[tuple[str, str]] = set()  # (origin, CourseItem.key)
        create_private_directory(self._staging_directory)
        if failure := restrict_permissions(directory, self._records):
            self.result.skipped.append(failure)

    def plan_items(self, collections: Sequence[ItemCollection]) -> list[tuple[str, CourseItem]]:
        """Update the recorded submissions from `collections`; return each item with its origin."""
        planned = [
            (origin, item)
            for origin, items, _ in collections
            for item in update_submission_records(self._records, origin, items)
        ]
        self._names_by_record_id = {
            _get_record_id(record): name for name, record in self._records.items()
        }
        return planned

    def stage_item(self, origin: str, item: CourseItem) -> None:
        """Fetch `item` into the staging directory, unless it is unchanged or must be skipped."""
        preferred_name = sanitize_path(item.path)
        record = ImportRecord(
            origin=origin,
            item=item.record_key,
            sha256=(),
            revision=item.revision,
            title=item.title,
            url=item.url,
            student=item.submission.author.label if item.submission else "",
            group=item.group,
            submission=item.submission,
        )
        record_id = _get_record_id(record)
        if record_id in self._listed_record_ids:
            return
        self._listed_record_ids.add(record_id)
        try:
            if _is_media_file(preferred_name):
                raise ItemUnavailableError("a recording, which has no text to compare")
            self._reject_if_erased(record)
            name = self._names_by_record_id.get(record_id) or self._reserve_name(preferred_name)
            with convert_file_errors(self._directory / name):
                self._stage_if_changed(name, item, record)
        except ItemUnavailableError as error:
            self._failed_items.add((origin, item.key))
            self.result.skipped.append(SkippedFile(preferred_name, str(error)))

    def _reject_if_erased(self, record: ImportRecord) -> None:
        submitted_at = record.submission.submitted_at if record.submission else None
        if self._erasure_times and is_erased(
            self._erasure_times, list_lookup_keys(record.author, record.sha256), submitted_at
        ):
            raise ItemUnavailableError(ERASED_REASON)

    def _stage_if_changed(self, name: str, item: CourseItem, record: ImportRecord) -> None:
        digest = self._compute_digest(name)
        if old_record := self._records.get(name):
            is_edited = digest is not None and digest not in old_record.sha256
            is_current = digest in old_record.sha256[:1]
            if old_record.revision == item.revision and (is_edited or is_current):
                self._records[name] = replace(record, sha256=old_record.sha256[:1])
                self.result.unchanged_count += 1
                return
            if is_edited:
                raise ItemUnavailableError(
                    "you changed this file, so it is kept; delete it to get the LMS's version"
                )
        self._staged_files[name] = self._fetch_item(item, record)

    def _reserve_name(self, preferred_name: str) -> str:
        """Reserve `preferred_name`, or its first numbered variant that is unused."""
        name = next(
            name
            for name in generate_numbered_names(preferred_name)
            if name.casefold() not in self._reserved_names
            and not os.path.lexists(self._directory / name)
        )
        self._reserved_names.add(name.casefold())
        return name

    def _compute_digest(self, name: str) -> str | None:
        """Return the SHA-256 of the file at `name`, or None if nothing exists there."""
        path = self._directory / name
        if not path.parent.resolve().is_relative_to(self._directory):
            raise ItemUnavailableError(
                "its directory is a link that leaves the target directory; remove the link"
            )
        try:
            mode = path.lstat().st_mode  # unlike lexists, distinguishes inaccessible from missing
        except FileNotFoundError, NotADirectoryError:
            return None
        if not stat.S_ISREG(mode):
            return _NON_FILE_DIGEST
        with path.open("rb") as file:
            return file_digest(file, "sha256").hexdigest()

    def _fetch_item(self, item: CourseItem, record: ImportRecord) -> _StagedFile:
        """Stage the content of `item`, or reuse the copy that an interrupted run staged."""
        cache_key = repr((record.origin, record.item, record.revision))
        path = self._staging_directory / sha256(cache_key.encode()).hexdigest()
        is_staged = path.is_file(follow_symlinks=False)
        content = path.read_bytes() if is_staged else item.fetch_content()
        record = replace(record, sha256=(sha256(content).hexdigest(),))
        self._reject_if_erased(record)
        if not is_staged:
            write_atomically(path, content, fsync=True)
        return _StagedFile(path, record, item.key)

    def commit_staged_files(self) -> None:
        """Record the staged files in the manifest, then move them to their final paths."""
        old_records = dict(self._records)
        for name, (_, record, _) in self._staged_files.items():
            old_digests = old_records[name].sha256 if name in old_records else ()
            self._records[name] = replace(record, sha256=record.sha256 + old_digests)
        self._save_manifest()
        for name, (staged_path, record, item_key) in self._staged_files.items():
            try:
                with convert_file_errors(self._directory / name):
                    self._move_staged_file(staged_path, name)
            except ItemUnavailableError as error:
                self._failed_items.add((record.origin, item_key))
                self.result.skipped.append(SkippedFile(name, str(error)))
                if name in old_records:
                    self._records[name] = old_records[name]
                else:
                    del self._records[name]
            else:
                self._records[name] = record
        self._save_manifest()

    def _move_staged_file(self, staged_path: Path, name: str) -> None:
        path = self._directory / name
        digest = self._compute_digest(name)  # the user may have saved a file since staging
        if digest and digest not in self._records[name].sha256:
            raise ItemUnavailableError(
                "you saved a file with this name during the sync; run this again"
            )
        try:
            create_private_directory(path.parent)
        except FileExistsError, NotADirectoryError:
            raise ItemUnavailableError(
                "a file has the name of its directory; rename that file"
            ) from None
        staged_path.replace(path)
        if digest:
            self.result.updated_count += 1
        else:
            self.result.added_count += 1

    def prune_files(self, origins: set[str]) -> None:
        """Delete the unedited files of `origins` whose items this run did not list."""
        for name, record in list(self._records.items()):
            is_listed = _get_record_id(record) in self._listed_record_ids
            if record.origin not in origins or is_listed:
                continue
            if any(
                record.origin == origin and record.item.startswith(f"{item_key} ")
                for origin, item_key in self._failed_items
            ):
                continue  # a renamed item whose new copy was skipped: this is the only copy
            path = self._directory / name
            try:
                with convert_file_errors(path), suppress(ItemUnavailableError):
                    if self._compute_digest(name) in record.sha256:
                        path.unlink()
                        self.result.removed_count += 1
            except ItemUnavailableError as error:
                reason = f"removed from the LMS, but not deleted: {error}"
                self.result.skipped.append(SkippedFile(name, reason))
                continue  # keep the record, so that the next run deletes the file
            if os.path.lexists(path):
                reason = "removed from the LMS, but you changed it, so it is kept"
                self.result.skipped.append(SkippedFile(name, reason))
            del self._records[name]
        self._save_manifest()

    def delete_staging_directory(self) -> None:
        shutil.rmtree(self._staging_directory, ignore_errors=True)  # the next run retries

    def _save_manifest(self) -> None:
        manifest = encode_manifest(self._records)
        if manifest != self._saved_manifest:
            write_atomically(
                self._manifest_path,
                manifest,
                temporary_directory=self._staging_directory,
                fsync=True,
            )
            self._saved_manifest = manifest


def _is_media_file(name: str) -> bool:
    media_type = mimetypes.types_map.get(PurePosixPath(name).suffix.lower(), "")
    return media_type.startswith(_MEDIA_TYPE_PREFIXES)
