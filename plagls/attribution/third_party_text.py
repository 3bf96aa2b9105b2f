"""Decides whether a passage of a student's work is a third party's, and so is fair to cite."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import analyze_text
from plagls.attribution.citation_scope import (
    ATTRIBUTION_CONTEXT_CHARS,
    CitationScope,
    get_cited_words,
    is_named_speaker,
)
from plagls.attribution.citation_types import CitationKind
from plagls.attribution.match_context import NO_INDEX, MatchContext
from plagls.attribution.reference_lists import find_reference_lists
from plagls.core.findings import FindingCode, Match, Source
from plagls.core.spans import Span
from plagls.parsing.document import MaskedText

# A student's own words are those that the student attributes to nobody. Some are still a third
# party's, copied without credit, so a short passage is not evidence against whoever cites it.
_MIN_OWN_WORDS = 40  # APA's length for a block quotation
_MIN_OWN_FRACTION = 0.5  # of a reworded passage, whose source span is approximate
_MIN_WHOLE_WORK_FRACTION = 0.5  # of the source's characters; no such passage is too short


class CitedPassage(NamedTuple):
    """A passage that the checked document cites, located in the source that it matches."""

    source_spans: Sequence[Span]  # not empty
    cited_words: frozenset[str]  # of the cited names; empty for a citation such as "[3]"
    is_quoted: bool


def is_third_party_text(
    source_text: MaskedText, passage: CitedPassage, is_widespread: bool
) -> bool:
    """Return whether `passage` of `source_text` may come from the work that is cited for it.

    `is_widespread` is True if the work of a further student contains the passage.
    """
    start = min(span.start for span in passage.source_spans)
    end = max(span.end for span in passage.source_spans)
    offset = max(0, start - ATTRIBUTION_CONTEXT_CHARS)
    text = source_text.get_slice(offset, end + ATTRIBUTION_CONTEXT_CHARS)
    tokens = analyze_text(text.masked)
    is_in_passage = np.zeros(len(tokens), np.bool_)
    for source_span in passage.source_spans:
        is_in_passage[tokens.find_range(source_span.shift_by(-offset))] = True
    if not is_in_passage.any():
        return True
    span = Span(start, end).shift_by(-offset)
    match = Match(FindingCode.REWORDED, span, 1, Source(None, span, None))
    context = MatchContext(text, tokens, match, find_reference_lists(text))
    weights = context.word_weights * is_in_passage
    own_word_count = weights[~_mark_attributed_tokens(context, passage)].sum()
    is_mostly_own = own_word_count > _MIN_OWN_FRACTION * weights.sum()
    passage_chars = sum(_count_chars(s.get_text(source_text.masked)) for s in passage.source_spans)
    if passage_chars >= _MIN_WHOLE_WORK_FRACTION * _count_chars(source_text.masked):
        return not (is_mostly_own or own_word_count >= _MIN_OWN_WORDS)
    if own_word_count < _MIN_OWN_WORDS or not (is_mostly_own or passage.is_quoted):
        return True
    return is_widespread


def _count_chars(text: str) -> int:
    return sum(map(len, text.split()))


def _mark_attributed_tokens(context: MatchContext, passage: CitedPassage) -> NDArray[np.bool_]:
    """Mark quotations, sentences with a citation, and paragraphs that may cite the same work."""
    sentences, paragraphs = context.sentence_numbers, context.paragraph_numbers
    is_attributed: NDArray[np.bool_] = context.quotation_indices != NO_INDEX
    is_attributed |= context.is_in_reference_list
    # Otherwise an essay that cites one work in each paragraph could be quoted as that work.
    includes_paragraphs = not passage.is_quoted or np.ptp(paragraphs[context.match_range]) == 0
    for scoped in CitationScope(context).citations:
        citation = scoped.citation
        is_certain = citation.kind is CitationKind.CITATION
        if is_certain or is_named_speaker(citation):
            is_attributed[
                sentences.searchsorted(scoped.first_sentence) : sentences.searchsorted(
                    scoped.last_sentence, "right"
                )
            ] = True
        words = get_cited_words([citation])
        is_comparable = words and passage.cited_words
        may_be_same_work = bool(words & passage.cited_words) if is_comparable else is_certain
        if includes_paragraphs and may_be_same_work:
            is_attributed |= paragraphs == scoped.paragraph
    return is_attributed
