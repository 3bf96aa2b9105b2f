"""Decision thresholds by sensitivity. `benchmarks.accuracy --sensitivity` measures each."""

import math
from typing import NamedTuple

from plagls.config import Sensitivity

_BASE_INDEX_TOKENS = 1_000_000
_ADDED_SUPPORT_PER_DOUBLING = 0.25
_MAX_ADDED_SUPPORT = 1.0


class LexicalThresholds(NamedTuple):
    min_seed_support: float
    min_token_logit: float  # for a token to be part of a passage
    min_passage_logit: float  # for the mean of a passage's best tokens, at a typical score
    max_gap_tokens: int  # a longer run of unlabelled tokens splits a passage
    min_retained_sentence_logit: float  # below this, a sentence is removed from a passage
    min_added_sentence_logit: float  # above this, a sentence near a passage is borrowed too

    def scale_to_index(self, index_token_count: int) -> LexicalThresholds:
        """Raise `min_seed_support` for a large index, where more seeds occur by chance."""
        doublings = math.log2(max(index_token_count / _BASE_INDEX_TOKENS, 1))
        added_support = min(_ADDED_SUPPORT_PER_DOUBLING * doublings, _MAX_ADDED_SUPPORT)
        return self._replace(min_seed_support=self.min_seed_support + added_support)


# `python -m training.sentence_classifier` prints the trade-off that chose the sentence logits.
SEARCH_THRESHOLDS: dict[Sensitivity, LexicalThresholds] = {
    "low": LexicalThresholds(3.0, 0.0, 4.0, 4, -1.5, 2.0),
    "normal": LexicalThresholds(2.2, -1.0, 2.0, 4, -1.5, -1.0),
    "high": LexicalThresholds(1.9, -1.5, 0.0, 4, -1.5, -1.5),
}
