"""Runs detectors on one document, and isolates their failures."""

import threading
from collections.abc import Iterable, Sequence

from plagls.core.errors import describe_error
from plagls.detection.detector import (
    CostClass,
    Detection,
    Detector,
    DetectorFailure,
    DetectorSession,
    Query,
)
from plagls.index.reader import StaleIndexError


class DetectorRunner:
    """Holds a session for each detector. The two cost classes may run on different threads."""

    def __init__(self, detectors: Sequence[Detector]) -> None:
        self._per_edit_sessions = [
            detector.create_session()
            for detector in detectors
            if detector.cost is CostClass.PER_EDIT
        ]
        self.deferred_detectors = [d for d in detectors if d.cost is CostClass.DEFERRED]
        self._deferred_sessions: dict[str, DetectorSession] = {}
        self._deferred_lock = threading.Lock()

    def run_per_edit_detectors(self, query: Query) -> Detection:
        """Exceptions propagate: without these detectors, an empty result would read as clean."""
        return _merge_detections(session.detect(query) for session in self._per_edit_sessions)

    def run_deferred_detectors(self, query: Query, *, index_only: bool = False) -> Detection:
        """A detector that raises is listed in `failures`, and the others still run.

        With `index_only`, the detectors that do not use the index are skipped.
        """
        detectors = [d for d in self.deferred_detectors if d.uses_index or not index_only]
        detections = []
        with self._deferred_lock:
            for detector in detectors:
                detections.append(detection := self._run_isolated(detector, query))
                query = query._replace(prior_matches=[*query.prior_matches, *detection.matches])
        return _merge_detections(detections)

    def _run_isolated(self, detector: Detector, query: Query) -> Detection:
        try:
            if detector.name not in self._deferred_sessions:
                self._deferred_sessions[detector.name] = detector.create_session()
            return self._deferred_sessions[detector.name].detect(query)
        except StaleIndexError:  # the caller can repair the index and try again
            raise
        except Exception as error:
            self._deferred_sessions.pop(detector.name, None)  # its caches may be inconsistent
            return Detection(failures=[DetectorFailure(detector.name, describe_error(error))])


def _merge_detections(detections: Iterable[Detection]) -> Detection:
    parts = list(detections)
    return Detection(
        [match for part in parts for match in part.matches],
        [finding for part in parts for finding in part.findings],
        [notice for part in parts for notice in part.notices],
        [failure for part in parts for failure in part.failures],
    )
