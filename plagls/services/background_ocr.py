"""Runs OCR on references outside index updates, so that no other reference waits for it."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from plagls.core.metadata import DocumentId
from plagls.core.progress import ProgressCallback
from plagls.corpus.corpus_index import CorpusIndex
from plagls.corpus.ocr_policy import find_ocr_backlog
from plagls.corpus.source import CorpusSource
from plagls.index.entries import DocumentVersion
from plagls.parsing.batch import parse_files
from plagls.parsing.ocr.cache import MAX_ATTEMPTS, compute_content_hash, delete_cached_results
from plagls.parsing.ocr.status import OcrMode, OcrOptions

type OcrBacklog = dict[DocumentId, tuple[CorpusSource, DocumentVersion]]

_PROGRESS_UNITS_PER_DOCUMENT = 1000


class _StoppedError(Exception):
    """Unwinds `parse_files`, which kills its workers."""


class BackgroundOcr:
    """Fills the OCR cache. The index update that follows reads the results from it."""

    def __init__(self) -> None:
        self._attempt_counts = Counter[tuple[DocumentId, DocumentVersion]]()
        self._stop_requested = threading.Event()

    def stop(self) -> None:
        self._stop_requested.set()

    def find_backlog(self, indexes: Sequence[CorpusIndex]) -> OcrBacklog:
        """Return the documents to recognize, smallest first."""
        pairs = [
            (index.source, entry)
            for index in indexes
            for entry in find_ocr_backlog(index.reader.manifest.iter_remarked_entries())
            if self._attempt_counts[entry.document_id, entry.version] < MAX_ATTEMPTS
        ]
        pairs.sort(key=lambda pair: pair[0].get_byte_count(pair[1].version))
        return {entry.document_id: (source, entry.version) for source, entry in pairs}

    def recognize_documents(
        self,
        backlog: OcrBacklog,
        progress: ProgressCallback,
        on_recognized: Callable[[DocumentId], None],
    ) -> None:
        """Block until `backlog` is done or `stop` is called. The callbacks run on any thread."""
        completed_units = dict.fromkeys(map(str, backlog), 0)
        submitted: list[tuple[DocumentId, str]] = []  # with content hashes

        def report_progress(name: str, completed: int, total: int) -> None:
            if self._stop_requested.is_set():
                raise _StoppedError
            units = _PROGRESS_UNITS_PER_DOCUMENT * completed // total
            if units > completed_units[name] or not any(completed_units.values()):
                completed_units[name] = units
                progress(sum(completed_units.values()), _PROGRESS_UNITS_PER_DOCUMENT * len(backlog))

        def read_documents() -> Iterator[tuple[str, bytes]]:
            for document_id, (source, version) in backlog.items():
                self._attempt_counts[document_id, version] += 1
                with suppress(OSError):  # it was deleted, and the next update removes it
                    data = source.read_bytes(document_id)
                    submitted.append((document_id, compute_content_hash(data)))
                    yield document_id, data

        options = OcrOptions(OcrMode.BACKGROUND, report_progress)
        with suppress(_StoppedError):
            for index, _ in enumerate(parse_files(read_documents(), options)):
                document_id, content_hash = submitted[index]
                try:
                    backlog[document_id][0].read_bytes(document_id)
                except OSError:  # it was deleted meanwhile, and results were written after that
                    delete_cached_results([content_hash])
                report_progress(document_id, 1, 1)
                on_recognized(document_id)
