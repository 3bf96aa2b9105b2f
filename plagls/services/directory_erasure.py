"""Erases imported work from a directory: call `plan_erasure`, then `erase_files`."""

import shutil
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NamedTuple

from plagls.core.authors import Author
from plagls.core.erasure import list_file_keys, list_student_keys
from plagls.core.errors import PlaglsError
from plagls.core.filesystem import write_atomically
from plagls.core.roster import EMPTY_ROSTER
from plagls.index.retention import delete_orphaned_artifacts, evict_unused_indexes
from plagls.lms.erasure_record import read_erasure_times, write_erasure_times
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, encode_manifest, read_manifest
from plagls.lms.import_records import ImportRecord
from plagls.lms.target_directory import STAGING_DIRECTORY_NAME, lock_target_directory
from plagls.parsing.ocr.cache import delete_results_by_digest
from plagls.services.student_lookup import find_student


class ErasurePlan(NamedTuple):
    directory: Path
    records: Mapping[str, ImportRecord]  # by path relative to `directory`
    erased_authors: Collection[Author] = ()  # whose other work is refused too


def plan_erasure(
    directory: Path, *, student: str = "", import_name: str = "", before: date | None = None
) -> ErasurePlan:
    """Select by exactly one of the criteria. Raise PlaglsError if no file matches."""
    manifest_path = directory / IMPORT_MANIFEST_NAME
    if not manifest_path.is_file():
        raise PlaglsError(f"nothing was imported into {directory}. Name the directory with --from.")
    records = read_manifest(manifest_path)
    authors: set[Author] = set()
    if student:
        authors = _find_aliases(student, {r.author for r in records.values() if r.author})
        selected = {name: record for name, record in records.items() if record.author in authors}
    elif before:
        end_time = datetime(before.year, before.month, before.day, tzinfo=UTC).timestamp()
        selected = {
            name: record
            for name, record in records.items()
            if (work := record.submission)
            and (work.submitted_at or work.imported_at or end_time) < end_time
        }
    else:
        selected = {
            name: record
            for name, record in records.items()
            if import_name in (record.origin, name.partition("/")[0])
        }
    if not selected:
        names = ", ".join(sorted({name.partition("/")[0] for name in records})) or "none"
        raise PlaglsError(f"no file in {directory} matches. Its imports are: {names}.")
    return ErasurePlan(directory.resolve(), selected, authors)


def _find_aliases(query: str, authors: Collection[Author]) -> set[Author]:
    """Return the identities of one student, which differ between a course's assignments."""
    students = EMPTY_ROSTER.resolve_authors(sorted(authors))
    student = find_student(query, set(students.values()), EMPTY_ROSTER)
    return {author for author, resolved in students.items() if resolved == student}


def erase_files(plan: ErasurePlan) -> None:
    """The manifest changes last, so the same command completes an interrupted erasure."""
    directory = plan.directory
    with lock_target_directory(directory):
        keys = set[str]().union(
            *map(list_student_keys, plan.erased_authors),
            *(list_file_keys(record.author, record.sha256) for record in plan.records.values()),
        )
        times = read_erasure_times(directory) | dict.fromkeys(keys, int(time.time()))
        write_erasure_times(directory, times)
        for name, record in plan.records.items():
            _delete_file(directory, directory / name)
            delete_results_by_digest(record.sha256)
        shutil.rmtree(directory / STAGING_DIRECTORY_NAME, ignore_errors=True)
        evict_unused_indexes(lambda source_id: not _is_nested(directory, Path(source_id)))
        delete_orphaned_artifacts()
        manifest_path = directory / IMPORT_MANIFEST_NAME
        remaining = {n: r for n, r in read_manifest(manifest_path).items() if n not in plan.records}
        write_atomically(manifest_path, encode_manifest(remaining), fsync=True)


def _delete_file(directory: Path, path: Path) -> None:
    """Delete `path` and the directories that this empties, which are named after the student."""
    if not path.parent.resolve().is_relative_to(directory):
        raise PlaglsError(f"{path.parent} is a link that leaves {directory}. Remove the link.")
    path.unlink(missing_ok=True)
    with suppress(OSError):  # it is not empty
        for parent in path.relative_to(directory).parents[:-1]:
            (directory / parent).rmdir()


def _is_nested(first: Path, second: Path) -> bool:
    return first.is_relative_to(second) or second.is_relative_to(first)
