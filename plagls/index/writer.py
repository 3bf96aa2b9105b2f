"""Commits new revisions of an index, one writer at a time."""

from collections import defaultdict
from collections.abc import Iterator, Set
from contextlib import contextmanager, suppress

from plagls.index import retention
from plagls.index.directory import IndexDirectory
from plagls.index.directory_reader import DirectoryIndexReader
from plagls.index.document_table import DocumentTable
from plagls.index.indexer import IndexBatch
from plagls.index.manifest import Manifest, SegmentInfo
from plagls.index.merge_policy import MergePolicy, apply_merges
from plagls.parsing.ocr.cache import delete_cached_results


class IndexWriter:
    """Obtain one from `open_writer`, which holds the write lock."""

    def __init__(self, directory: IndexDirectory, rebuild: bool) -> None:
        self._directory = directory
        self._rebuild = rebuild
        self._was_marked_corrupt = directory.is_marked_corrupt()
        self.has_only_added = False  # it has committed a revision with every previous text

    def open_base(self, *, verify: bool = False) -> DirectoryIndexReader:
        """Return the revision to build on. With `verify`, corrupt files count as missing."""
        if self._rebuild and not verify:
            return DirectoryIndexReader(self._directory, Manifest(), {})
        base = DirectoryIndexReader.open(self._directory)
        return base.exclude_corrupt_files() if verify or self._was_marked_corrupt else base

    def commit_batch(
        self, base: DirectoryIndexReader, unchanged_names: Set[str], batch: IndexBatch
    ) -> DirectoryIndexReader:
        """Commit and open a revision with `batch`, and the segments `unchanged_names` of `base`.

        `batch.entries` may refer to the other segments of `base`. Raise CorruptionError, and commit
        nothing, if a segment that must be merged is corrupt.
        """
        old_segments = base.manifest.segments
        entries_by_segment = defaultdict(list)
        for entry in batch.entries:
            entries_by_segment[entry.segment].append(entry)
        unindexed = entries_by_segment.pop("", [])
        segments = {name: info for name, info in old_segments.items() if name in unchanged_names}
        for name, entries in entries_by_segment.items():
            signatures = batch.segments.get(name) or old_segments[name].signatures
            segments[name] = SegmentInfo(signatures, DocumentTable.from_entries(entries))
        manifest = Manifest(segments, unindexed)
        merges = MergePolicy().find_merges(manifest, base.manifest)
        manifest = apply_merges(self._directory, manifest, merges)
        if self._rebuild:
            retention.delete_content_artifacts(self._directory)
        if not old_segments:  # a rebuild, or the first revision of this VERSION
            retention.delete_corpus_artifacts(self._directory)
        previous = self._directory.read_manifest()  # a rebuild has an empty `base`
        delete_cached_results(previous.list_ocr_hashes() - manifest.list_ocr_hashes())
        self._directory.write_manifest(manifest)
        if self._was_marked_corrupt:
            self._directory.clear_corrupt_mark()
        digests = {entry.content.digest for entry in batch.entries if entry.content}
        self.has_only_added = bool(old_segments) and all(
            digests.issuperset(info.documents.rows_by_digest)
            for name, info in old_segments.items()
            if name not in unchanged_names
        )
        return DirectoryIndexReader.open(self._directory, manifest)


@contextmanager
def open_writer(directory: IndexDirectory, source_id: str, rebuild: bool) -> Iterator[IndexWriter]:
    """Wait for the write lock. On exit, delete the files that the manifest does not list."""
    from filelock import FileLock

    directory.create_layout(source_id)
    marker_path = directory.cleanup_marker_path
    with FileLock(directory.path / "lock", mode=0o600):
        was_interrupted = marker_path.exists()
        marker_path.touch(0o600)
        writer = IndexWriter(directory, rebuild)
        try:
            yield writer
        finally:
            manifest = directory.read_manifest()
            directory.delete_unreferenced_segments(manifest)
            with suppress(OSError):  # the marker stays, so that the next update tries again
                # Listing the texts of a large archive takes longer than adding one to it.
                if was_interrupted or not writer.has_only_added:
                    retention.request_artifact_collection(directory)
                    directory.delete_unreferenced_texts(manifest)
                    # Again, because another process may have collected while the texts existed.
                    retention.request_artifact_collection(directory)
                marker_path.unlink()
