"""The measurements behind a style-shift finding. `reports.style_messages` renders them."""

from enum import Enum, auto
from typing import NamedTuple


class StyleMarker(Enum):
    """A class of words or punctuation whose rate a reader can verify."""

    FIRST_PERSON_SINGULAR = auto()
    FIRST_PERSON_PLURAL = auto()
    SECOND_PERSON = auto()
    THIRD_PERSON_SINGULAR = auto()
    DEFINITE_ARTICLE = auto()
    WHICH = auto()
    PAST_COPULA = auto()
    CONNECTIVE = auto()
    HEDGE = auto()
    COMMA = auto()
    SEMICOLON = auto()
    COLON = auto()
    BRACKET = auto()
    QUESTION = auto()
    EXCLAMATION = auto()
    DASH = auto()
    NUMBER = auto()
    CONTRACTION = auto()


class MarkerRateDifference(NamedTuple):
    """Occurrences of `marker` per word, in the passage and in its context."""

    marker: StyleMarker
    passage_rate: float
    context_rate: float
    z_score: float  # absolute


class SentenceLengthDifference(NamedTuple):
    """Mean words per sentence, in the passage and in its context."""

    passage_mean: float
    context_mean: float
    z_score: float  # absolute


type StyleDifference = MarkerRateDifference | SentenceLengthDifference


class VocabularyOverlap(NamedTuple):
    """The uncommon stems of a passage and its context. Keywords are sorted by weight."""

    stem_count: int  # in the passage
    shared_stem_count: int
    passage_only_keywords: tuple[str, ...]
    context_only_keywords: tuple[str, ...]


class SegmentEvidence(NamedTuple):
    """How a passage differs from its context, for `style = "segments"`."""

    differences: tuple[StyleDifference, ...]  # those that the decision used, largest effect first
    vocabulary: VocabularyOverlap | None  # None if the decision did not use it
    is_context_whole_document: bool  # if False, the context is only the nearby text


class OutlierEvidence(NamedTuple):
    """Cosine similarities to the document's mean vector, for `style = "outliers"`."""

    min_similarity: float  # in the passage
    mean_similarity: float  # in the document
    threshold: float


type StyleEvidence = SegmentEvidence | OutlierEvidence
