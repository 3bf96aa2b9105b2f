"""The indexes of the archive: one of all students' work, and one for each course's readings
and each assignment's prompt.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs
from sqlalchemy.orm import Session

from plagls.archive.corpus_source import ArchiveSource, describe_current_work, describe_material
from plagls.archive.database import Archive
from plagls.archive.models import Assignment, Document
from plagls.archive.repository import list_prompts, list_readings
from plagls.config import Settings
from plagls.core.filesystem import create_private_directory
from plagls.corpus.index_update import update_index
from plagls.corpus.ocr_policy import OcrPolicy
from plagls.corpus.source import CorpusSource
from plagls.index.directory import IndexDirectory
from plagls.parsing.ocr.status import OcrMode
from plagls.services.indexing import IndexManager

SOURCES_DIRECTORY_NAME = "sources"
_WORK_SOURCE_NAME = "submissions"


class ArchiveIndexManager(IndexManager):
    """Indexes a fixed list of sources. It ignores the paths in `settings`."""

    def __init__(self, settings: Settings, sources: Sequence[ArchiveSource]) -> None:
        self.sources = sources
        super().__init__(structs.replace(settings, references=(), templates=(), public=()))

    def _list_sources(self) -> list[CorpusSource]:
        return list(self.sources)

    @property
    def notices(self) -> list[str]:
        """None, since a notice would contain a path. Each document's row has its own."""
        return []

    def get_row_ids(self) -> dict[str, int]:
        """Return the id of each Document, by its path in the index."""
        return {path: e.row_id for source in self.sources for path, e in source.entries.items()}


def _create_root(archive: Archive, name: str) -> Path:
    return create_private_directory(archive.data_directory / SOURCES_DIRECTORY_NAME / name)


def create_source(archive: Archive, name: str, documents: Iterable[Document]) -> ArchiveSource:
    """`documents` are readings or prompts."""
    root = _create_root(archive, name)
    return ArchiveSource.from_documents(root, archive.blobs, describe_material(documents))


def _create_work_source(session: Session, archive: Archive) -> ArchiveSource:
    root = _create_root(archive, _WORK_SOURCE_NAME)
    return ArchiveSource.from_documents(root, archive.blobs, describe_current_work(session))


def list_assignment_sources(
    session: Session, archive: Archive, assignment: Assignment
) -> list[ArchiveSource]:
    """Return its course's readings, its prompt, and the current work of every assignment.

    That includes its own, so that the index does not change from one comparison to the next.
    """
    course_id = assignment.course_id
    return [
        create_source(archive, f"readings-{course_id}", list_readings(session, course_id)),
        create_source(archive, f"prompt-{assignment.id}", list_prompts(session, assignment.id)),
        _create_work_source(session, archive),
    ]


def remove_deleted_work(archive: Archive) -> None:
    """Delete from the index what is no longer current work. New work is not indexed."""
    with archive.begin_read() as session:
        source = _create_work_source(session, archive)
    directory = IndexDirectory.for_source(source.source_id)
    if directory.path.exists():
        indexed_ids = (key for table in directory.read_manifest().tables for key in table.ids)
        entries = {key: source.entries[key] for key in indexed_ids if key in source.entries}
        update_index(
            replace(source, entries=entries), None, ocr_policy=OcrPolicy(OcrMode.CACHE_ONLY)
        )
