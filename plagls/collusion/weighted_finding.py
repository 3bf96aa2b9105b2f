"""A finding, with what the class comparison needs to weigh it."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import TokenSequence
from plagls.collusion.evidence import SharedWording
from plagls.core.findings import Finding, Severity
from plagls.core.spans import Span


class WeightedFinding(NamedTuple):
    finding: Finding
    counted_tokens: NDArray[np.intp]  # the token indices of its words that are not excluded
    source_doc_id: int = -1  # if the source is a submission
    wording: SharedWording | None = None  # if the source is a submission

    def count_paraphrased_words(
        self, tokens: TokenSequence, spans: Iterable[Span]
    ) -> WeightedFinding:
        """Record in `wording` how many counted words lie in `spans`, which are disjoint.

        A cited passage has none: two students who cite one work paraphrase it independently.
        """
        if self.finding.severity is Severity.HINT:
            return self
        offsets = tokens.starts[self.counted_tokens]
        count = sum(
            int(offsets.searchsorted(end) - offsets.searchsorted(start)) for start, end in spans
        )
        if not (self.wording and count):
            return self
        return self._replace(wording=self.wording._replace(paraphrased_word_count=count))
