"""A process that analyses documents for a course daemon, which can then use every core."""

import pickle
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from multiprocessing import get_context
from multiprocessing.managers import BaseManager
from time import thread_time
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from plagls.core.findings import Finding, Match
from plagls.core.parallel import initialize_child_process
from plagls.detection.detector import DetectorFailure
from plagls.engine.document_analysis import DeferredResult, DocumentAnalysis
from plagls.engine.snapshot import Snapshot
from plagls.index.reader import StaleIndexError
from plagls.parsing.incremental import IncrementalParser
from plagls.parsing.registry import Syntax, load_syntax
from plagls.services.cpu_time import add_worker_cpu_time
from plagls.services.source_access import SourceAccessPolicy


class MissingSnapshotError(Exception):
    """The request must be repeated with `pickled_references`."""


class CheckRequest(NamedTuple):
    """It has the document's whole state, so that a new worker can take over."""

    syntax_name: str
    text: str
    deferred_result: DeferredResult | None  # to apply
    snapshot_id: int
    pickled_references: bytes = b""  # a Snapshot and a SourceAccessPolicy


class CheckResponse(NamedTuple):
    findings: list[Finding]
    similarity: float
    notices: Sequence[str]
    failures: Sequence[DetectorFailure]


@dataclass(eq=False)
class _References:
    snapshot: Snapshot
    policy: SourceAccessPolicy


class _HostedDocument:
    """A SnapshotProvider for its own analysis."""

    def __init__(self, syntax: Syntax, references: _References) -> None:
        self.references = references
        parser = IncrementalParser(syntax.parse_block)
        self.analysis = DocumentAnalysis(self, parser, redact_match=self._redact_match)
        self.deferred_job: Callable[[], DeferredResult] | None = None

    @property
    def snapshot(self) -> Snapshot:
        return self.references.snapshot

    def repair_snapshot(self) -> None:
        raise StaleIndexError("only the daemon can repair the index")

    def _redact_match(self, match: Match) -> Match:
        return self.references.policy.redact_match(match)


class AnalysisHost:
    """Runs in the worker. Each of the daemon's threads is served by a thread of its own."""

    def __init__(self) -> None:
        self._documents: dict[int, _HostedDocument] = {}
        self._references = WeakValueDictionary[int, _References]()

    def call_method(
        self, closed_ids: list[int], name: str, document_id: int, *args: Any
    ) -> tuple[Any, float]:
        """Return the result of the method `name`, and the CPU seconds that it took."""
        for closed_id in closed_ids:
            self._documents.pop(closed_id, None)
        start_time = thread_time()
        return getattr(self, name)(document_id, *args), thread_time() - start_time

    def check_text(self, document_id: int, request: CheckRequest) -> CheckResponse:
        if not (references := self._references.get(request.snapshot_id)):
            if not request.pickled_references:
                raise MissingSnapshotError
            references = _References(*pickle.loads(request.pickled_references))
            self._references[request.snapshot_id] = references
        if document_id not in self._documents:
            self._documents[document_id] = _HostedDocument(
                load_syntax(request.syntax_name), references
            )
        document = self._documents[document_id]
        document.references = references
        analysis = document.analysis
        if analysis.parser.raw != request.text:
            analysis.update_text(request.text)
        if request.deferred_result:
            analysis.apply_deferred_result(request.deferred_result)
        findings = analysis.get_findings()
        similarity = analysis.compute_similarity(findings)
        return CheckResponse(findings, similarity, analysis.notices, analysis.failures)

    def compute_similarity(self, document_id: int, findings: list[Finding]) -> float:
        return self._documents[document_id].analysis.compute_similarity(findings)

    def create_deferred_job(self, document_id: int) -> bool:
        document = self._documents[document_id]
        document.deferred_job = document.analysis.create_deferred_job()
        return document.deferred_job is not None

    def run_deferred_job(self, document_id: int) -> DeferredResult:
        document = self._documents[document_id]
        job, document.deferred_job = document.deferred_job, None
        assert job
        return job()


class _HostManager(BaseManager):
    create_host: Callable[[], AnalysisHost]


_HostManager.register("create_host", AnalysisHost)


class AnalysisWorker:
    """The daemon's side. The process starts on first use, and again if it dies. Thread-safe."""

    def __init__(self) -> None:
        self.document_ids = count()
        self.closed_ids: list[int] = []  # the next call reports them
        self._host: AnalysisHost | None = None
        self._lock = threading.Lock()

    def call_method(self, name: str, document_id: int, *args: Any) -> Any:
        """Call a method of AnalysisHost. Raise EOFError or OSError if the process has died."""
        with self._lock:
            if not self._host:
                manager = _HostManager(ctx=get_context("spawn"))
                manager.start(initialize_child_process)
                self._host = manager.create_host()
            host = self._host
            closed_ids = [self.closed_ids.pop() for _ in range(len(self.closed_ids))]
        try:
            result, cpu_seconds = host.call_method(closed_ids, name, document_id, *args)
        except EOFError, OSError:
            with self._lock:
                if self._host is host:
                    self._host = None
            raise
        add_worker_cpu_time(cpu_seconds)
        return result
