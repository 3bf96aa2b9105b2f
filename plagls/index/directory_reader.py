"""One revision of one stored index."""

from collections.abc import Mapping
from itertools import compress
from operator import ne
from typing import NamedTuple

from plagls.core.metadata import DocumentId
from plagls.index.directory import IndexDirectory
from plagls.index.entries import DocumentVersion, ManifestEntry
from plagls.index.manifest import Manifest
from plagls.index.segments import Segment


class DirectoryIndexReader(NamedTuple):
    directory: IndexDirectory
    manifest: Manifest
    segments: dict[str, Segment]  # by name; those whose files are missing or changed are absent
    corrupt_digests: frozenset[str] = frozenset()  # of the stored texts that failed verification

    @classmethod
    def open(
        cls, directory: IndexDirectory, manifest: Manifest | None = None
    ) -> DirectoryIndexReader:
        """By default, open the latest revision."""
        manifest = manifest or directory.read_manifest()
        return cls(directory, manifest, directory.open_segments(manifest))

    def exclude_corrupt_files(self) -> DirectoryIndexReader:
        """Verify every file, and return a reader in which corrupt ones count as missing."""
        corrupt = self.directory.find_corrupt_files(self.manifest)
        segments = {name: segment for name, segment in self.segments.items() if name not in corrupt}
        return self._replace(segments=segments, corrupt_digests=frozenset(corrupt))

    def is_intact(self, entry: ManifestEntry) -> bool:
        return not entry.content or (
            entry.segment in self.segments and entry.content.digest not in self.corrupt_digests
        )

    def find_changed_ids(self, versions: Mapping[DocumentId, DocumentVersion]) -> set[DocumentId]:
        """Return the ids that have no intact entry with their version, or only an entry.

        No Python code runs for each document, because every check calls this.
        """
        unindexed = {entry.document_id: entry.version for entry in self.manifest.unindexed}
        changed = {key for key, version in unindexed.items() if versions.get(key) != version}
        for name, segment in self.manifest.segments.items():
            table = segment.documents
            is_changed = map(ne, table.versions, map(versions.get, table.ids), strict=True)
            changed.update(compress(table.ids, is_changed))
            if name not in self.segments or self.corrupt_digests:
                changed.update(entry.document_id for entry in table if not self.is_intact(entry))
        tables = self.manifest.tables
        if changed or len(unindexed) + sum(map(len, tables)) != len(versions):
            changed |= set(versions).difference(unindexed, *(table.ids for table in tables))
        return changed
