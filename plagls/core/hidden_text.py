"""The evidence of a `hidden-text` finding."""

from enum import StrEnum
from typing import NamedTuple


class HiddenTextEffect(StrEnum):
    """What hidden text would do to a check that counted it."""

    SPLITS_WORDS = "splits-words"
    FAKES_ATTRIBUTION = "fakes-attribution"
    INTERRUPTS_MATCH = "interrupts-match"
    PADS_TEXT = "pads-text"


class HiddenTextEvidence(NamedTuple):
    effect: HiddenTextEffect
    reasons: tuple[str, ...]  # values of `HiddenReason`, in order of first occurrence
    fragment_count: int
    char_count: int  # excluding whitespace
    excerpt: str  # the first distinct fragments
