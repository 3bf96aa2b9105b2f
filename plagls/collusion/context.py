"""What the checks of one class's submissions share."""

from collections.abc import Sequence
from dataclasses import dataclass

from plagls.analysis.segmentation import TokenSequence
from plagls.collusion.common_text import CommonMasks
from plagls.collusion.corpus_partition import CorpusPartition
from plagls.collusion.parsed_submissions import ParsedSubmission
from plagls.core.findings import Source
from plagls.detection.detector import Detector
from plagls.engine.snapshot import SnapshotProvider


@dataclass(frozen=True)
class ComparisonContext:
    """The input that all workers share. Sequences are indexed by doc id in the class's index."""

    course_provider: SnapshotProvider
    partition: CorpusPartition
    class_provider: SnapshotProvider
    submissions: Sequence[ParsedSubmission]
    tokens: Sequence[TokenSequence]
    common_masks: Sequence[CommonMasks]
    text_ids: Sequence[int]  # equal for the files with the same text and markup
    collaborator_ids: Sequence[frozenset[int]]  # the files of its author or group, and itself
    candidate_ids: Sequence[set[int]]  # the files that each file may share text with
    long_run_ids: Sequence[set[int]]  # the candidates that share a long run with it
    semantic_detector: Detector | None  # over the class's index, if `meaning` is on

    def is_common_text(self, source: Source) -> bool:
        """Return whether most of `source`, a passage of a classmate's file, is common text."""
        doc_id = self.class_provider.snapshot.index.find_doc_id(source.path or "")
        assert doc_id is not None
        mask = self.common_masks[doc_id].is_common[self.tokens[doc_id].find_range(source.span)]
        return bool(2 * mask.sum() > len(mask))
