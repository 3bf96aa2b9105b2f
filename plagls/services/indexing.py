"""Opens and updates the indexes of a course's references, and provides snapshots of them."""

import os
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from plagls.config import Settings
from plagls.core.directory_walk import ListingCache
from plagls.core.errors import PlaglsError, SkippedFile
from plagls.core.filesystem import get_cache_directory
from plagls.core.parallel import Cluster
from plagls.core.progress import ProgressCallback
from plagls.corpus.corpus_index import CorpusIndex, create_index_reader
from plagls.corpus.directory_source import create_directory_sources
from plagls.corpus.index_update import update_index
from plagls.corpus.source import CorpusSource
from plagls.detection.registry import create_semantic_detector
from plagls.engine.result import CheckScope
from plagls.engine.snapshot import Snapshot
from plagls.engine.templates import Templates, load_templates
from plagls.index.directory import IndexDirectory
from plagls.index.retention import delete_orphaned_artifacts, evict_unused_indexes
from plagls.index.update_result import UpdateResult

if TYPE_CHECKING:
    from plagls.detection.semantic.detector import SemanticDetector

__all__ = ["CacheStatus", "IndexManager", "IndexStatus", "UpdateResult", "read_cache_status"]

type _IndexUpdater = Callable[
    [CorpusSource, ProgressCallback | None, bool, Cluster | None], tuple[CorpusIndex, UpdateResult]
]


class IndexStatus(NamedTuple):
    source_id: str
    document_count: int
    token_count: int
    byte_count: int
    is_current: bool


class CacheStatus(NamedTuple):
    path: Path
    byte_count: int


@dataclass(frozen=True, eq=False)
class _Generation:
    """The open indexes between two updates. Its snapshot is built on first use."""

    settings: Settings
    indexes: Sequence[CorpusIndex]
    templates: Templates
    semantic_detector: SemanticDetector | None

    @cached_property
    def snapshot(self) -> Snapshot:
        index = create_index_reader(self.indexes)
        return Snapshot(self.settings, index, self.templates, self.semantic_detector)

    def has_same_contents(self, other: _Generation) -> bool:
        def get_contents(generation: _Generation) -> list[object]:
            return [
                (reader.manifest, reader.segments.keys(), list(unlisted))
                for _, reader, unlisted in generation.indexes
            ]

        return self.templates is other.templates and get_contents(self) == get_contents(other)


class IndexManager:
    """A SnapshotProvider over the stored indexes. Readers never wait for an update."""

    _listing_cache: ListingCache | None = None

    def __init__(self, settings: Settings, indexes: Sequence[CorpusIndex] | None = None) -> None:
        """Open the indexes as they are stored. Call `update` to bring them up to date."""
        self.settings = settings
        self._update_lock = threading.Lock()
        self._semantic_detector = create_semantic_detector(settings) if settings.meaning else None
        if indexes is None:
            indexes = [CorpusIndex.open(source) for source in self._list_sources()]
        self._generation = _Generation(
            settings, indexes, load_templates(settings), self._semantic_detector
        )

    def __reduce__(self) -> tuple[Callable[..., IndexManager], tuple[object, ...]]:
        """A worker process maps the stored indexes itself."""
        locations = [(i.source, i.reader.directory, i.unlisted) for i in self._generation.indexes]
        return _open_in_worker, (self.settings, locations)

    @property
    def snapshot(self) -> Snapshot:
        return self._generation.snapshot

    @property
    def indexes(self) -> Sequence[CorpusIndex]:
        return self._generation.indexes

    def update(
        self,
        progress: ProgressCallback | None = None,
        rebuild: bool = False,
        cluster: Cluster | None = None,
        updater: _IndexUpdater = update_index,
    ) -> UpdateResult:
        """Raise PlaglsError if a configured directory is missing, after updating the others."""
        result = UpdateResult()
        with self._update_lock:
            old = self._generation
            evict_unused_indexes(_is_reference_root)
            sources = self._list_sources()
            indexes = []
            for source in sources:
                index, changes = updater(source, progress, rebuild, cluster)
                indexes.append(index)
                result.add_changes(changes)
            # Last, so that a document that moved to another directory keeps its artifacts.
            delete_orphaned_artifacts()
            source_ids = {source.source_id for source in sources}
            deleted = [i for i in old.indexes if i.source.source_id not in source_ids]
            result.removed += (document.path for document in create_index_reader(deleted).documents)
            templates = load_templates(self.settings, old.templates)
            new = _Generation(self.settings, indexes, templates, self._semantic_detector)
            if not new.has_same_contents(old):
                self._generation = new
        if self.settings.references is not None and (errors := self._describe_missing()):
            raise PlaglsError(errors[0])
        return result

    def refresh_index(self) -> None:
        """Bring the index and its subwords up to date. Raise PlaglsError as `update` does."""
        self.update()
        self.update_subwords()

    def repair_snapshot(self) -> None:
        self.update()

    def verify_index(self) -> None:
        """Read every stored segment and text, so that the next `update` rebuilds corrupt ones.

        A check needs no such call: it verifies what it reads.
        """
        for source in self._list_sources():
            directory = IndexDirectory.for_source(source.source_id)
            if directory.find_corrupt_files(directory.read_manifest()):
                directory.mark_corrupt()

    def read_index_statuses(self) -> list[IndexStatus]:
        """Compare each index with its source, without updating it."""
        return [_read_index_status(index) for index in self._generation.indexes]

    def update_subwords(self, progress: ProgressCallback | None = None) -> None:
        """Tokenize the new references, if `meaning` is on. It can take minutes."""
        if self._semantic_detector:
            self._semantic_detector.update(self.snapshot.index, progress)

    def is_reference_path(self, path: Path) -> bool:
        return any(
            form.is_relative_to(directory)
            for form in (path.absolute(), path.resolve())
            for directory in self.settings.reference_directories
        )

    @property
    def scope(self) -> CheckScope:
        directories = tuple(map(self._format_directory, self.settings.reference_directories))
        return CheckScope(len(self.snapshot.index.documents), directories)

    @property
    def skipped(self) -> list[SkippedFile]:
        generation = self._generation
        skipped = list(generation.templates.skipped)
        for index in generation.indexes:
            skipped += index.list_skipped()
        return sorted(set(skipped))  # directories may share an ancestor's import manifest

    @property
    def notices(self) -> list[str]:
        """The reasons why a check may find less than the user expects."""
        notices = self._describe_missing()
        for source, reader, _ in self._generation.indexes:
            root = Path(source.source_id)
            if root.is_file():
                root = root.parent
            elif not reader.manifest.segments and reader.directory.has_manifest():
                directory = self._format_directory(root)
                notices.append(f"{directory} holds no readable file. Put the readings in it.")
            notices += (
                f"{Path(entry.document_id).relative_to(root)}: {entry.content.notice}"
                for entry in reader.manifest.iter_remarked_entries()
                if entry.content and entry.content.notice
            )
        return notices

    def _list_sources(self) -> list[CorpusSource]:
        roots = list(filter(_is_reference_root, self.settings.reference_directories))
        return [*create_directory_sources(roots, Path(self.settings.root), self._listing_cache)]

    def _format_directory(self, directory: Path) -> str:
        root = Path(self.settings.root).resolve()
        is_file = directory.is_file() or (bool(directory.suffix) and not directory.exists())
        if directory.is_relative_to(root):
            directory = directory.relative_to(root)
        return str(directory) if is_file else os.path.join(directory, "")  # noqa: PTH118

    def _describe_missing(self) -> list[str]:
        return [
            f"{self._format_directory(directory)} does not exist. Check its spelling."
            if directory.suffix
            else f"There is no folder {self._format_directory(directory)}. Create it and put the "
            "readings in it, or name another as references in plagls.toml."
            for directory in self.settings.reference_directories
            if not _is_reference_root(directory)
        ]


def _is_reference_root(path: str | Path) -> bool:
    return os.path.isdir(path) or os.path.isfile(path)  # noqa: PTH112, PTH113


def read_cache_status() -> CacheStatus:
    path = get_cache_directory()
    return CacheStatus(path, _sum_file_sizes(path))


def _read_index_status(index: CorpusIndex) -> IndexStatus:
    source, reader, _ = index
    tables = reader.manifest.tables
    return IndexStatus(
        source.source_id,
        sum(map(len, tables)),
        sum(int(table.columns.token_counts.sum()) for table in tables),
        _sum_file_sizes(reader.directory.path),
        index.matches_listing(source.list_documents()),
    )


def _sum_file_sizes(directory: Path) -> int:
    return sum(path.stat().st_size for path in directory.rglob("*") if path.is_file())


def _open_in_worker(
    settings: Settings, locations: list[tuple[CorpusSource, IndexDirectory, Sequence[SkippedFile]]]
) -> IndexManager:
    if not all(directory.has_manifest() for _, directory, _ in locations):
        raise PlaglsError("a worker cannot see the index; put PLAGLS_CACHE_DIR on shared storage")
    indexes = [
        CorpusIndex.open(source, directory)._replace(unlisted=unlisted)
        for source, directory, unlisted in locations
    ]
    return IndexManager(settings, indexes)
