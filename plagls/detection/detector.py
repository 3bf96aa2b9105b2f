"""The protocol that every detector implements."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from plagls.analysis.segmentation import TokenSequence
from plagls.core.findings import Finding, Match
from plagls.index.doc_id_set import NO_DOC_IDS, DocIdSet
from plagls.index.reader import IndexReader
from plagls.parsing.document import MaskedText
from plagls.parsing.incremental import IncrementalParser


class CostClass(Enum):
    """When a detector runs in an editor. A batch check runs both classes."""

    PER_EDIT = auto()  # after every edit
    DEFERRED = auto()  # once typing pauses, on a background thread


class Query(NamedTuple):
    """One version of the checked document, and what to compare it with."""

    text: MaskedText | IncrementalParser  # always immutable for a deferred detector
    tokens: TokenSequence
    reader: IndexReader
    excluded_doc_ids: DocIdSet = NO_DOC_IDS
    prior_matches: Sequence[Match] = ()  # from the detectors that ran before

    def get_masked_text(self) -> MaskedText:
        return self.text if isinstance(self.text, MaskedText) else self.text.get_masked_text()


class DetectorFailure(NamedTuple):
    detector_name: str
    reason: str

    def format_notice(self) -> str:
        return f"The {self.detector_name} check failed. {self.reason}"


class Detection(NamedTuple):
    """The output of one or more detectors."""

    matches: Sequence[Match] = ()  # passages with a source; the engine classifies their attribution
    findings: Sequence[Finding] = ()  # passages without a source
    notices: Sequence[str] = ()
    failures: Sequence[DetectorFailure] = ()


class DetectorSession(Protocol):
    """A detector's state for one document. It may cache work between versions."""

    def detect(self, query: Query) -> Detection: ...


class Detector(Protocol):
    """Shared by any number of documents and threads."""

    @property
    def name(self) -> str: ...

    @property
    def cost(self) -> CostClass: ...

    @property
    def uses_index(self) -> bool:
        """False if the result depends on the document alone."""

    def create_session(self) -> DetectorSession: ...
