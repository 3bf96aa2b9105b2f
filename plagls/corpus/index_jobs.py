"""Indexing jobs. Each reads and parses documents into one segment, on a core or a Dask worker."""

import mmap
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import ExitStack
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from plagls.core.errors import RetryableSkippedFile, SkippedFile, TimedOutFile
from plagls.core.metadata import DocumentId
from plagls.core.parallel import Cluster, submit_parallel
from plagls.core.progress import ProgressCallback
from plagls.corpus.source import CorpusSource
from plagls.index.directory import IndexDirectory
from plagls.index.entries import DocumentVersion, ManifestEntry, OcrState, encode_id
from plagls.index.indexer import HASH_CHARS, IndexBatch, SegmentWriter, compute_digest
from plagls.index.manifest import Manifest
from plagls.lms.own_output import OWN_OUTPUT_REASON, is_own_output
from plagls.parsing.batch import parse_files
from plagls.parsing.ocr.status import OcrMode, OcrOptions, OcrSkippedFile
from plagls.parsing.registry import get_rejection_reason, needs_worker

_MAX_JOB_TEXT_BYTES = 64 << 20  # a job needs about four times this in memory
_MIN_JOB_TEXT_BYTES = 2 << 20  # less does not repay starting another job
_MIN_BINARY_TO_TEXT_RATIO = 4  # a PDF or an office file is at least this many times its text
_PROGRESS_INTERVAL_SECONDS = 0.1


class IndexJob(NamedTuple):
    source: CorpusSource
    directory: IndexDirectory
    versions: dict[DocumentId, DocumentVersion]
    reuses_contents: bool  # a content that the stored manifest lists is not parsed again
    unusable_digests: frozenset[str]  # unless it is one of these
    ocr_mode: OcrMode = OcrMode.FOREGROUND

    @property
    def byte_count(self) -> int:
        return sum(map(self.source.get_byte_count, self.versions.values()))


def split_job(job: IndexJob, worker_count: int) -> list[IndexJob]:
    """Balance text files over `worker_count` jobs, and bound the memory of each job.

    Jobs have nearby documents, so that a change to one directory concerns few segments.
    Binary formats are split only for memory, because their parser has its own workers.
    """
    jobs = []
    for is_binary in (True, False):
        sizes = {}
        for document_id, version in job.versions.items():
            if needs_worker(document_id) == is_binary:
                size = job.source.get_byte_count(version)
                sizes[document_id] = 0 if get_rejection_reason(document_id, size) else size
        total_bytes = sum(sizes.values())
        if is_binary:
            job_count = total_bytes // (_MAX_JOB_TEXT_BYTES * _MIN_BINARY_TO_TEXT_RATIO) + 1
        else:
            useful_workers = min(worker_count, total_bytes // _MIN_JOB_TEXT_BYTES)
            job_count = max(total_bytes // _MAX_JOB_TEXT_BYTES + 1, useful_workers)
        for document_ids in _partition_by_size(sizes, job_count, min(job_count, worker_count)):
            jobs.append(job._replace(versions={key: job.versions[key] for key in document_ids}))
    return jobs


def _partition_by_size(
    sizes: dict[DocumentId, int], min_count: int, group_size: int
) -> list[list[DocumentId]]:
    """Split `sizes` into consecutive groups, and balance each over `group_size` partitions."""
    group_count = -(-min_count // group_size)
    total_bytes = sum(sizes.values()) + 1
    groups: list[list[DocumentId]] = [[] for _ in range(group_count)]
    for document_id, end in zip(sizes, accumulate(sizes.values()), strict=True):
        groups[end * group_count // total_bytes].append(document_id)
    partitions: list[list[DocumentId]] = []
    for group in groups:
        members: list[list[DocumentId]] = [[] for _ in range(group_size)]
        loads = [0] * group_size
        for document_id in sorted(group, key=sizes.__getitem__, reverse=True):
            least_loaded = loads.index(min(loads))
            members[least_loaded].append(document_id)
            loads[least_loaded] += sizes[document_id]
        partitions += (sorted(member) for member in members if member)
    return partitions


def run_jobs(
    jobs: list[IndexJob], progress: ProgressCallback | None, cluster: Cluster | None
) -> list[IndexBatch]:
    """Run `jobs` in parallel. `progress` receives bytes."""
    sizes = np.array([job.byte_count for job in jobs], np.int64)
    total_bytes = int(sizes.sum())
    # (jobs,) in memory that forked workers share. A mapping cannot be empty.
    completed_bytes = np.frombuffer(mmap.mmap(-1, 8 * len(jobs) + 8), np.int64)[:-1]

    def run_local_job(job_index: int) -> IndexBatch:
        def add_completed_bytes(size: int) -> None:
            completed_bytes[job_index] += size

        return run_job(jobs[job_index], add_completed_bytes)

    with ExitStack() as stack:
        if cluster:
            futures = [cluster.executor.submit(run_job, job) for job in jobs]
        else:
            futures = stack.enter_context(submit_parallel(run_local_job, range(len(jobs))))
        while progress and wait(futures, _PROGRESS_INTERVAL_SECONDS).not_done:
            is_done = [future.done() for future in futures]
            progress(int(np.where(is_done, sizes, completed_bytes).sum()), total_bytes)
        if progress and jobs:
            progress(total_bytes, total_bytes)
        return [future.result() for future in futures]


def run_job(
    job: IndexJob, add_completed_bytes: Callable[[int], None] = lambda size: None
) -> IndexBatch:
    """Return an entry for each of `job.versions`, whether it was indexed or skipped."""
    source, directory, versions, reuses_contents, unusable_digests, ocr_mode = job
    manifest = directory.read_manifest() if reuses_contents else Manifest()
    writer = SegmentWriter(directory, min(job.byte_count, _MAX_JOB_TEXT_BYTES))
    skipped_entries: list[ManifestEntry] = []
    being_parsed: deque[tuple[DocumentId, str]] = deque()  # with digests; `parse_files` reads ahead
    reported_bytes = Counter[str]()
    progress_lock = threading.Lock()

    def report_progress(name: str, completed: int = 1, total: int = 1) -> None:
        size = source.get_byte_count(versions[DocumentId(name)]) * completed // total
        with progress_lock:
            add_completed_bytes(size - reported_bytes[name])
            reported_bytes[name] = size

    def record_failure(document_id: DocumentId, failure: SkippedFile, digest: str = "") -> None:
        entry = create_skipped_entry(document_id, versions[document_id], failure)
        if isinstance(failure, OcrSkippedFile):
            entry = replace(entry, ocr=OcrState(failure.status, digest[:HASH_CHARS]))
        skipped_entries.append(entry)

    def read_unparsed_documents() -> Iterator[tuple[str, bytes]]:
        for document_id, version in versions.items():
            size = source.get_byte_count(version)
            data = _read_document(source, document_id, size)
            if isinstance(data, SkippedFile):
                record_failure(document_id, data)
            elif (digest := compute_digest(document_id, data)) not in unusable_digests and (
                content := manifest.find_content(digest)
            ):
                writer.add_duplicate(document_id, version, content)
            else:
                being_parsed.append((document_id, digest))
                yield document_id, data
                continue
            report_progress(document_id)

    for document in parse_files(read_unparsed_documents(), OcrOptions(ocr_mode, report_progress)):
        document_id, digest = being_parsed.popleft()
        if isinstance(document, SkippedFile):
            record_failure(document_id, document, digest)
        else:
            writer.add_document(document_id, versions[document_id], digest, document)
        report_progress(document_id)
    entries, segments = writer.flush_segment()
    return IndexBatch(entries + skipped_entries, segments)


def create_skipped_entry(
    document_id: DocumentId, version: DocumentVersion, failure: SkippedFile
) -> ManifestEntry:
    return ManifestEntry(
        encode_id(document_id),
        version,
        skip_reason=failure.reason,
        is_retryable=isinstance(failure, RetryableSkippedFile),
        timeout_count=int(isinstance(failure, TimedOutFile)),
    )


def _read_document(source: CorpusSource, document_id: DocumentId, size: int) -> bytes | SkippedFile:
    if reason := get_rejection_reason(document_id, size):
        return SkippedFile(document_id, reason)
    try:
        data = source.read_bytes(document_id)
        is_report = is_own_output(document_id, data)
        return SkippedFile(document_id, OWN_OUTPUT_REASON) if is_report else data
    except OSError as error:
        return RetryableSkippedFile(document_id, f"{error.strerror}; check its permissions")
