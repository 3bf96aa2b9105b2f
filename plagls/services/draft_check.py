"""Checks a draft that a writer uploads for themselves. Nothing of it is stored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from msgspec import structs
from sqlalchemy.orm import Session

from plagls.archive.database import Archive
from plagls.archive.models import Course
from plagls.archive.repository import list_readings
from plagls.config import Settings
from plagls.core.errors import PlaglsError
from plagls.engine.document_analysis import check_document
from plagls.engine.result import CheckReport, CheckScope
from plagls.engine.snapshot import InMemorySnapshotProvider, SnapshotProvider
from plagls.engine.templates import Templates
from plagls.index.reader import IndexReader
from plagls.lms.filenames import find_unused_name
from plagls.lms.submission import Submission
from plagls.parsing.ocr.cache import compute_content_hash, delete_cached_results
from plagls.services.archive_index import ArchiveIndexManager, create_source
from plagls.services.check import CheckInput, parse_check_input
from plagls.services.source_access import redact_report


class UploadedFile(NamedTuple):
    name: str
    content: bytes


def open_public_readings(
    session: Session, archive: Archive, settings: Settings, course: Course
) -> ArchiveIndexManager:
    """Return an index of the readings that students may read. The caller updates it."""
    readings = [reading for reading in list_readings(session, course.id) if reading.is_public]
    source = create_source(archive, f"public-readings-{course.id}", readings)
    return ArchiveIndexManager(settings, [source])


def check_against_files(
    draft: UploadedFile, sources: Sequence[UploadedFile], settings: Settings
) -> CheckReport:
    contents: dict[str, bytes] = {}
    for name, content in dict.fromkeys(sources):
        contents[find_unused_name(name, contents)] = content
    parsed = _parse_files([UploadedFile(*item) for item in contents.items()])
    index = IndexReader.from_documents(dict(parsed.documents))
    provider = InMemorySnapshotProvider(structs.replace(settings, own_work=()), index, Templates())
    report = check_draft(draft, provider)
    return replace(report, skipped=parsed.skipped)


def check_draft(draft: UploadedFile, provider: SnapshotProvider) -> CheckReport:
    """Raise PlaglsError if `draft` cannot be read. The result names no other student."""
    parsed = _parse_files([draft])
    if not parsed.documents:
        raise PlaglsError(f"{draft.name} was not checked: {parsed.skipped[0].reason}.")
    ((_, document),) = parsed.documents
    result = replace(check_document(provider, "", document), path=draft.name)
    scope = CheckScope(len(provider.snapshot.index.documents), None)
    return redact_report(CheckReport([result], (), scope))


def _parse_files(files: Sequence[UploadedFile]) -> CheckInput:
    """As bytes, a file cannot include others from the server's disk."""
    return parse_check_input([Submission(name, None, content, name) for name, content in files])


def delete_ocr_results(files: Sequence[UploadedFile]) -> None:
    """The OCR cache would otherwise keep the text of a scanned draft."""
    delete_cached_results(compute_content_hash(file.content) for file in files)
