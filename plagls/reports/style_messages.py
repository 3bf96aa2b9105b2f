"""The text of style-shift findings."""

from collections.abc import Iterable, Iterator

from plagls.core.style_evidence import (
    OutlierEvidence,
    SegmentEvidence,
    SentenceLengthDifference,
    StyleDifference,
    StyleEvidence,
    StyleMarker,
    VocabularyOverlap,
)

STYLE_SHIFT_MESSAGE = "This passage is written differently from the rest of the document"
_DISCLAIMER = (
    "This is a reason to look, not proof: a change of subject or purpose can also change how "
    "one person writes."
)
_NO_MARKER_SUMMARY = "It differs in many small ways, and no single habit of writing stands out."
_MAX_DIFFERENCE_COUNT = 3
_MARKER_LABELS = {
    StyleMarker.FIRST_PERSON_SINGULAR: "uses of “I”, “me” or “my”",
    StyleMarker.FIRST_PERSON_PLURAL: "uses of “we”, “us” or “our”",
    StyleMarker.SECOND_PERSON: "uses of “you” or “your”",
    StyleMarker.THIRD_PERSON_SINGULAR: "uses of “he” or “she” and their forms",
    StyleMarker.DEFINITE_ARTICLE: "uses of “the”",
    StyleMarker.WHICH: "uses of “which”",
    StyleMarker.PAST_COPULA: "uses of “was” or “were”",
    StyleMarker.CONNECTIVE: "links such as “however” and “thus”",
    StyleMarker.HEDGE: "hedges such as “may” and “perhaps”",
    StyleMarker.COMMA: "commas",
    StyleMarker.SEMICOLON: "semicolons",
    StyleMarker.COLON: "colons",
    StyleMarker.BRACKET: "brackets",
    StyleMarker.QUESTION: "questions",
    StyleMarker.EXCLAMATION: "exclamations",
    StyleMarker.DASH: "dashes",
    StyleMarker.NUMBER: "numbers",
    StyleMarker.CONTRACTION: "contractions",
}


def format_style_detail(evidence: StyleEvidence) -> str:
    if isinstance(evidence, OutlierEvidence):
        return f"{_format_outlier_evidence(evidence)} {_DISCLAIMER}"
    return f"{_format_segment_evidence(evidence)} {_DISCLAIMER}"


def _format_outlier_evidence(evidence: OutlierEvidence) -> str:
    return (
        f"Its similarity to the document's average style falls to {evidence.min_similarity:.3f}, "
        f"where the mean is {evidence.mean_similarity:.3f} and the threshold "
        f"{evidence.threshold:.3f}. This rule finds an outlier in most documents, whoever wrote "
        "them."
    )


def _format_segment_evidence(evidence: SegmentEvidence) -> str:
    context = "the rest" if evidence.is_context_whole_document else "the text around it"
    phrases = "; ".join(
        _format_difference(difference, context)
        for difference in evidence.differences[:_MAX_DIFFERENCE_COUNT]
    )
    summary = f"It has {phrases}." if phrases else _NO_MARKER_SUMMARY
    if evidence.vocabulary is None:
        return summary
    return " ".join((summary, *_format_vocabulary(evidence.vocabulary, context)))


def _format_difference(difference: StyleDifference, context: str) -> str:
    if isinstance(difference, SentenceLengthDifference):
        return (
            f"sentences of {difference.passage_mean:.0f} words on average, "
            f"where {context} has {difference.context_mean:.0f}"
        )
    label = _MARKER_LABELS[difference.marker]
    comparison = f"where {context} has {_format_rate(difference.context_rate)}"
    if not difference.passage_rate:
        return f"no {label}, {comparison} in 1,000 words"
    return f"{_format_rate(difference.passage_rate)} {label} in 1,000 words, {comparison}"


def _format_rate(rate_per_word: float) -> str:
    """Return the rate per 1,000 words."""
    if rate_per_word >= 0.001:
        return f"{1000 * rate_per_word:.0f}"
    return "under 1" if rate_per_word else "none"


def _format_vocabulary(overlap: VocabularyOverlap, context: str) -> Iterator[str]:
    shared = overlap.shared_stem_count or "none"
    yield f"It shares {shared} of its {overlap.stem_count} less common words with {context}."
    if keywords := _quote_words(overlap.passage_only_keywords):
        yield f"It repeats words that {context} never uses: {keywords}."
    if keywords := _quote_words(overlap.context_only_keywords):
        yield f"It lacks key words of {context}: {keywords}."


def _quote_words(words: Iterable[str]) -> str:
    return ", ".join(f"“{word}”" for word in words)
