"""A DocumentAnalysis that runs in an AnalysisWorker, for a document that has no file."""

import pickle
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count

from plagls.attribution.draft_works import NO_WORKS
from plagls.core.findings import Finding
from plagls.detection.detector import DetectorFailure
from plagls.engine.document_analysis import DeferredResult
from plagls.engine.snapshot import Snapshot
from plagls.index.reader import StaleIndexError
from plagls.parsing.incremental import CommonEnds
from plagls.parsing.registry import Syntax
from plagls.services.analysis_worker import (
    AnalysisWorker,
    CheckRequest,
    CheckResponse,
    MissingSnapshotError,
)
from plagls.services.snapshot_handle import SnapshotHandle

_snapshot_ids = weakref.WeakKeyDictionary[Snapshot, int]()
_unused_snapshot_ids = count()


class RemoteAnalysis:
    """It has the methods of DocumentAnalysis that an open document uses."""

    works = NO_WORKS  # its user reads only their catalog, which needs a file

    def __init__(self, worker: AnalysisWorker, handle: SnapshotHandle, syntax: Syntax) -> None:
        self.text = ""
        self._handle = handle
        self._syntax = syntax
        self._worker = worker
        self._document_id = next(worker.document_ids)
        self._deferred_result: DeferredResult | None = None
        self._is_result_sent = True
        self._response = CheckResponse([], 0, (), ())
        weakref.finalize(self, worker.closed_ids.append, self._document_id)

    @property
    def notices(self) -> Sequence[str]:
        return self._response.notices

    @property
    def failures(self) -> Sequence[DetectorFailure]:
        return self._response.failures

    def update_text(self, text: str, _known: CommonEnds) -> None:
        self.text = text

    def apply_deferred_result(self, result: DeferredResult) -> None:
        self._deferred_result = result
        self._is_result_sent = False

    def get_findings(self) -> list[Finding]:
        try:
            self._response = self._request_check()
        except StaleIndexError:
            self._handle.repair_snapshot()
            self._response = self._request_check()
        except EOFError, OSError:  # the worker has died, and the next call starts another
            self._is_result_sent = False
            self._response = self._request_check()
        self._is_result_sent = True
        return self._response.findings

    def compute_similarity(self, findings: Sequence[Finding]) -> float:
        if [f.span for f in findings] == [f.span for f in self._response.findings]:
            return self._response.similarity
        return float(self._worker.call_method("compute_similarity", self._document_id, findings))

    def create_deferred_job(self) -> Callable[[], DeferredResult] | None:
        if not self._worker.call_method("create_deferred_job", self._document_id):
            return None
        return partial(self._worker.call_method, "run_deferred_job", self._document_id)

    def _request_check(self) -> CheckResponse:
        snapshot, policy = self._handle.snapshot, self._handle.policy
        request = CheckRequest(
            self._syntax.name,
            self.text,
            None if self._is_result_sent else self._deferred_result,
            _snapshot_ids.setdefault(snapshot, next(_unused_snapshot_ids)),
        )
        check_text = partial(self._worker.call_method, "check_text", self._document_id)
        try:
            response: CheckResponse = check_text(request)
        except MissingSnapshotError:
            references = pickle.dumps((snapshot, policy))
            response = check_text(request._replace(pickled_references=references))
        return response
