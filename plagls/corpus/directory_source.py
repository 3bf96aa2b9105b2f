"""A directory of reference files, or one reference file, as a CorpusSource."""

import os
import time
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from plagls.bibliography.resolver import is_catalog_file
from plagls.bibliography.zotero import find_support_files, is_zotero_directory
from plagls.core.directory_walk import ListingCache, walk_directory
from plagls.core.errors import SkippedFile
from plagls.core.filesystem import get_cache_directory
from plagls.core.metadata import DocumentId, DocumentMetadata
from plagls.corpus.metadata_dependencies import find_related_files
from plagls.corpus.metadata_resolver import resolve_directory_metadata
from plagls.corpus.source import CorpusListing, ResolvedMetadata
from plagls.index.entries import DocumentVersion
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME
from plagls.parsing.hidden_files import ICLOUD_REASON, get_icloud_target
from plagls.parsing.registry import is_ignored_name

_TIMESTAMP_RESOLUTION_SECONDS = 0.02  # two writes within it can leave the same timestamps
_UNREADABLE_VERSION = (0, 0, 0)


@dataclass(frozen=True)
class DirectorySource:
    """A DocumentId is an absolute path, and a version is a StatSignature."""

    root: Path  # absolute
    catalog_paths: tuple[Path, ...] = ()  # outside `root`; they may describe its files
    listing_cache: ListingCache | None = field(default=None, compare=False)

    @property
    def source_id(self) -> str:
        return str(self.root)

    def list_documents(self) -> CorpusListing:
        """List the files below `root`, and the import manifests of its ancestors."""
        if self.root.is_file():
            paths = self.root, *self.catalog_paths, *find_ancestor_manifests(self.root)
            return CorpusListing({DocumentId(str(p)): _read_version(p) for p in paths}, [])
        files, unreadable, _ = walk_directory(
            self.root, _is_ignored, [get_cache_directory()], self.listing_cache, is_absolute=True
        )
        for path in [p for p in files if p.endswith(".icloud") and get_icloud_target(Path(p).name)]:
            del files[path]
            unreadable[path] = ICLOUD_REASON
        for path in find_support_files(self.root, files):
            del files[path]
        listing = CorpusListing(cast("dict[DocumentId, DocumentVersion]", files), [])
        manifest_paths = find_ancestor_manifests(self.root)
        for name, reason in unreadable.items():
            if name.endswith(IMPORT_MANIFEST_NAME):  # it still makes the files below it private
                manifest_paths.append(self.root / name)
            else:
                listing.skipped.append(SkippedFile(str(self.root / name), reason))
        for metadata_path in (*manifest_paths, *self.catalog_paths):
            listing.versions[DocumentId(str(metadata_path))] = _read_version(metadata_path)
        return listing

    def get_byte_count(self, version: DocumentVersion) -> int:
        return version[0]

    def wait_until_stable(self, versions: Iterable[DocumentVersion]) -> None:
        now = time.time()
        ages = (abs(now - max(version[1:]) / 1e9) for version in versions)
        if any(age < _TIMESTAMP_RESOLUTION_SECONDS for age in ages):
            time.sleep(_TIMESTAMP_RESOLUTION_SECONDS)

    def read_bytes(self, document_id: DocumentId) -> bytes:
        with open(document_id, "rb", buffering=0) as file:  # noqa: PTH123 (pathlib is slow)
            return file.readall()

    def is_metadata_file(self, document_id: DocumentId) -> bool:
        return document_id.endswith(IMPORT_MANIFEST_NAME) or is_catalog_file(document_id)

    def find_related_ids(
        self,
        changed_ids: set[DocumentId],
        listed_ids: Set[DocumentId],
        metadata_ids: Set[DocumentId],
    ) -> set[DocumentId]:
        return find_related_files(changed_ids, listed_ids, metadata_ids)

    def resolve_metadata(
        self, parsed: Mapping[DocumentId, DocumentMetadata | None], *, is_complete: bool
    ) -> ResolvedMetadata:
        directory = self.root.parent if self.root.is_file() else self.root
        return resolve_directory_metadata(directory, parsed, is_complete=is_complete)


def create_directory_sources(
    roots: Sequence[Path], settings_root: Path, listing_cache: ListingCache | None = None
) -> list[DirectorySource]:
    """A catalog file in `roots` describes the files of all the others.

    A Zotero library has no catalog of its own, so the .bib files in `settings_root` describe it.
    """
    listed = [root for root in roots if is_catalog_file(root.name) and root.is_file()]
    sources = []
    for root in roots:
        nearby = sorted(settings_root.resolve().glob("*.bib")) if is_zotero_directory(root) else []
        paths = (p for p in (*listed, *nearby) if not p.is_relative_to(root) and p.is_file())
        sources.append(DirectorySource(root, tuple(dict.fromkeys(paths)), listing_cache))
    return sources


def find_ancestor_manifests(root: Path) -> list[Path]:
    """Return the import manifests above `root`, which may be a subdirectory of an import."""
    paths = (directory / IMPORT_MANIFEST_NAME for directory in root.parents)
    return [path for path in paths if os.path.lexists(path)]


def _is_ignored(name: str) -> bool:
    return is_ignored_name(name) and name != IMPORT_MANIFEST_NAME and not get_icloud_target(name)


def _read_version(path: Path) -> DocumentVersion:
    try:
        status = path.stat()
    except OSError:
        return _UNREADABLE_VERSION
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns
