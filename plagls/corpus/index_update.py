"""Incremental update of an index from its CorpusSource."""

from collections import defaultdict
from contextlib import suppress

from msgspec.structs import replace

from plagls.core.errors import PlaglsError, SkippedFile
from plagls.core.filesystem import get_cache_directory
from plagls.core.metadata import DocumentId
from plagls.core.parallel import Cluster, get_core_count
from plagls.core.progress import ProgressCallback
from plagls.corpus.corpus_index import CorpusIndex
from plagls.corpus.index_jobs import IndexJob, create_skipped_entry, run_jobs, split_job
from plagls.corpus.ocr_policy import DEFAULT_OCR_POLICY, OcrPolicy
from plagls.corpus.source import CorpusSource
from plagls.index.checksums import CorruptionError
from plagls.index.directory import IndexDirectory
from plagls.index.directory_reader import DirectoryIndexReader
from plagls.index.entries import DocumentVersion, ManifestEntry, encode_id
from plagls.index.indexer import IndexBatch, compute_digest, get_file_digest
from plagls.index.manifest import FileSignature
from plagls.index.update_result import UpdateResult
from plagls.index.writer import open_writer

_MAX_TIMEOUTS = 3

type _Versions = dict[DocumentId, DocumentVersion]
type _Entries = dict[DocumentId, ManifestEntry]


def update_index(
    source: CorpusSource,
    progress: ProgressCallback | None,
    rebuild: bool = False,
    cluster: Cluster | None = None,
    ocr_policy: OcrPolicy = DEFAULT_OCR_POLICY,
) -> tuple[CorpusIndex, UpdateResult]:
    """Return the updated index and the changes. A current index needs no lock and no write."""
    directory = IndexDirectory.for_source(source.source_id)
    directory.update_access_time()
    # Read before the manifest, since a writer clears the mark after it replaces the manifest.
    was_corrupt = directory.is_marked_corrupt()
    index = CorpusIndex.open(source, directory)
    listing = source.list_documents()
    result = UpdateResult()
    changed_ids = index.reader.find_changed_ids(listing.versions)
    is_stale = rebuild or was_corrupt or changed_ids or not directory.has_manifest()
    needs_cleanup = directory.cleanup_marker_path.exists()
    if not (is_stale or needs_cleanup or _find_retried_ids(index.reader, ocr_policy)):
        return index._replace(unlisted=listing.skipped), result
    try:
        with open_writer(directory, source.source_id, rebuild) as writer:
            if directory.read_manifest() != index.reader.manifest:
                listing = source.list_documents()  # another writer's listing may be newer

            def commit_changes(base: DirectoryIndexReader) -> tuple[CorpusIndex, UpdateResult]:
                versions = listing.versions
                is_unchanged = _is_same_state(base, index.reader)
                ids = changed_ids if is_unchanged else base.find_changed_ids(versions)
                unchanged_names, batch, changes = _index_changes(
                    source, base, versions, ids, progress, cluster, ocr_policy
                )
                reader = writer.commit_batch(base, unchanged_names, batch)
                return CorpusIndex(source, reader), changes

            try:
                index, result = commit_changes(writer.open_base())
            except CorruptionError:  # in a segment that was merged, or a text that was reused
                index, result = commit_changes(writer.open_base(verify=True))
    except CorruptionError as error:
        raise PlaglsError(
            f"{error}, even after a repair. Set PLAGLS_CACHE_DIR to a path on another disk."
        ) from None
    except OSError as error:
        if is_stale:  # otherwise only a retry failed, and the stored index is still usable
            raise PlaglsError(
                f"the index cannot be written in {get_cache_directory()} "
                f"({error.strerror or error}). Free some space there, or set PLAGLS_CACHE_DIR to "
                "a directory that you can write to."
            ) from None
    return index._replace(unlisted=listing.skipped), result


def _is_same_state(first: DirectoryIndexReader, second: DirectoryIndexReader) -> bool:
    return (
        first.manifest is second.manifest
        and first.segments.keys() == second.segments.keys()
        and first.corrupt_digests == second.corrupt_digests
    )


def _find_retried_ids(reader: DirectoryIndexReader, ocr_policy: OcrPolicy) -> set[DocumentId]:
    """Return the documents that are read again, although they have not changed."""
    entries = list(reader.manifest.iter_remarked_entries())
    retryable_ids = {entry.document_id for entry in entries if entry.is_retryable}
    return retryable_ids | ocr_policy.find_outdated_ids(entries)


def _index_changes(
    source: CorpusSource,
    base: DirectoryIndexReader,
    all_versions: _Versions,
    changed_ids: set[DocumentId],
    progress: ProgressCallback | None,
    cluster: Cluster | None,
    ocr_policy: OcrPolicy,
) -> tuple[set[str], IndexBatch, UpdateResult]:
    """Return the segments of `base` that do not change, and the entries of all other documents.

    The cost depends on the size of the segments that change, and not on that of the index.
    """
    result = UpdateResult()
    changed_ids = changed_ids | _find_retried_ids(base, ocr_policy)
    old_entries = list(base.manifest.unindexed)
    unindexed_ids = changed_ids.union(entry.document_id for entry in old_entries)
    metadata_ids = {i for i in unindexed_ids if i in all_versions and source.is_metadata_file(i)}
    related_ids = source.find_related_ids(changed_ids, all_versions.keys(), metadata_ids)
    unchanged_names = set()
    for name, segment in base.manifest.segments.items():
        if related_ids.isdisjoint(segment.documents.ids):
            unchanged_names.add(name)
        else:
            old_entries += segment.documents
    ids = sorted(changed_ids.union(entry.document_id for entry in old_entries))
    versions = {key: all_versions[key] for key in ids if key in all_versions}
    intact = {entry.document_id: entry for entry in old_entries if base.is_intact(entry)}
    for document_id in ocr_policy.find_outdated_ids(intact.values()):
        del intact[document_id]
    entries = {
        document_id: entry
        for document_id, entry in intact.items()
        if versions.get(document_id) == entry.version and not entry.is_retryable
    }
    stale = _exclude_entries(versions, entries)
    source.wait_until_stable(stale.values())
    obsolete = [entry for document_id, entry in intact.items() if document_id not in entries]
    entries |= _detect_renames(source, stale, obsolete, result)
    entries |= {
        document_id: ManifestEntry(encode_id(document_id), version)
        for document_id, version in stale.items()
        if source.is_metadata_file(document_id)
    }

    unread = _exclude_entries(stale, entries)
    unusable_digests = frozenset(
        entry.content.digest
        for entry in old_entries
        if entry.content and entry.document_id not in intact
    )
    jobs = split_job(
        IndexJob(
            source,
            base.directory,
            unread,
            bool(base.manifest.segments),
            unusable_digests,
            ocr_policy.mode,
        ),
        cluster.worker_count if cluster else get_core_count(),
    )
    new_segments: dict[str, list[FileSignature]] = {}
    for batch in run_jobs(jobs, progress, cluster):
        entries |= {
            entry.document_id: _limit_retries(entry, intact.get(entry.document_id))
            for entry in batch.entries
        }
        new_segments |= batch.segments
    _update_metadata(source, entries, related_ids, len(all_versions))

    previous = {entry.document_id: entry for entry in old_entries if entry.content}
    for document_id in stale:
        if reason := entries[document_id].skip_reason:
            result.skipped.append(SkippedFile(document_id, reason))
        elif document_id in unread:
            (result.changed if document_id in previous else result.added).append(document_id)
    live = {(entry.segment, entry.extent) for entry in entries.values()}
    result.removed += [
        document_id
        for document_id, entry in previous.items()
        if document_id not in versions and (entry.segment, entry.extent) not in live
    ]
    return unchanged_names, IndexBatch(list(entries.values()), new_segments), result


def _limit_retries(entry: ManifestEntry, previous: ManifestEntry | None) -> ManifestEntry:
    """Stop retrying a version after _MAX_TIMEOUTS, since each try delays the whole update."""
    if not (entry.timeout_count and previous and previous.version == entry.version):
        return entry
    timeout_count = previous.timeout_count + 1
    if timeout_count < _MAX_TIMEOUTS:
        return replace(entry, timeout_count=timeout_count)
    reason = f"{entry.skip_reason}, or run `plagls index --rebuild` to try again"
    return replace(entry, skip_reason=reason, is_retryable=False)


def _exclude_entries(versions: _Versions, entries: _Entries) -> _Versions:
    return {key: version for key, version in versions.items() if key not in entries}


def _detect_renames(
    source: CorpusSource, stale: _Versions, obsolete: list[ManifestEntry], result: UpdateResult
) -> _Entries:
    """Reuse `obsolete` entries for the `stale` documents that were only touched or renamed."""
    sizes = set()
    candidates_by_digest = defaultdict[str, _Entries](dict)
    for entry in obsolete:
        if entry.content:
            sizes.add(source.get_byte_count(entry.version))
            candidates_by_digest[get_file_digest(entry.content.digest)][entry.document_id] = entry
    reused = {}
    for document_id, version in stale.items():
        if source.get_byte_count(version) not in sizes:
            continue
        with suppress(OSError):
            digest = compute_digest(document_id, source.read_bytes(document_id))
            if candidates := candidates_by_digest[digest]:
                if not (match := candidates.pop(document_id, None)):
                    match = candidates.popitem()[1]
                    result.renamed.append(document_id)
                reused[document_id] = replace(
                    match, encoded_id=encode_id(document_id), version=version
                )
    return reused


def _update_metadata(
    source: CorpusSource, entries: _Entries, related_ids: set[DocumentId], listed_count: int
) -> None:
    """For `related_ids`, set each document's metadata, and each metadata file's failure."""
    related = {key: entry for key, entry in entries.items() if key in related_ids}
    resolved = source.resolve_metadata(
        {key: entry.content.metadata if entry.content else None for key, entry in related.items()},
        is_complete=len(related) == listed_count,
    )
    failures = {failure.path: failure for failure in resolved.skipped}
    for document_id, entry in related.items():
        if entry.content:
            metadata = resolved.documents[document_id]
            if metadata != (entry.metadata or entry.content.metadata):
                entries[document_id] = replace(entry, metadata=metadata)
        elif failure := failures.get(document_id):
            entries[document_id] = create_skipped_entry(document_id, entry.version, failure)
        elif source.is_metadata_file(document_id):
            entries[document_id] = ManifestEntry(entry.encoded_id, entry.version)
