"""Turns the classifier's sentence logits into passages, each with the source that it follows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from plagls.config import Sensitivity
from plagls.core.spans import Span
from plagls.detection.matching import AlignedPassage, get_gap_chars

_MAX_SOURCE_GAP_CHARS = 1500  # between the sources of consecutive sentences in a passage
MIN_PASSAGE_TOKENS = 16
_MIN_SIMILARITY = 0.17  # a sentence with less has no evidence except its neighbours
_NEUTRAL_PASSAGE_TOKENS = 40
_MIN_CONFIDENT_LOGIT = 1.0  # for a sentence to count towards a length above the neutral one
# Added to a passage's best logit, by its length; interpolated between these points.
_PASSAGE_TOKENS = (MIN_PASSAGE_TOKENS, _NEUTRAL_PASSAGE_TOKENS, 80)
_LOGIT_ADJUSTMENTS = (-5.0, 0.0, 2.0)
_MIN_PART_TOKENS = 8  # a new paragraph, or a sentence without evidence, divides a passage
_MIN_LOCATING_SIMILARITY_RATIO = 0.6  # to a passage's best, for a sentence to widen its source


class ParaphraseThresholds(NamedTuple):
    min_gate_logit: float  # for an anchor's region to be classified
    min_sentence_logit: float  # for a sentence to be part of a passage
    min_passage_logit: float  # for a passage's best sentence, after _LOGIT_ADJUSTMENTS


# `python -m benchmarks.paraphrase` prints the trade-off. docs/accuracy.md has the figures.
THRESHOLDS: dict[Sensitivity, ParaphraseThresholds] = {
    "low": ParaphraseThresholds(-2.5, 1.0, 6.5),
    "normal": ParaphraseThresholds(-3.0, -0.5, 4.0),
    "high": ParaphraseThresholds(-4.5, -1.0, 2.5),
}


class ScoredSentence(NamedTuple):
    """A sentence of the checked document, and the source sentence that is most similar to it."""

    span: Span
    doc_id: int
    source_span: Span
    logit: float  # the log odds that it follows the source
    similarity: float  # of the two sentences' words, from 0 to 1
    token_range: Span  # includes any sentences of stop words alone that follow it
    paragraph: int  # equal for the sentences of one paragraph
    is_matched: bool  # another detector's match overlaps it


def select_passages(
    sentences: Iterable[ScoredSentence], thresholds: ParaphraseThresholds
) -> list[AlignedPassage]:
    """Return disjoint passages outside the matched sentences. A sentence keeps its best source."""
    best_by_span: dict[Span, ScoredSentence] = {}
    for sentence in sorted(sentences, key=lambda sentence: -sentence.logit):
        if sentence.logit >= thresholds.min_sentence_logit and not sentence.is_matched:
            best_by_span.setdefault(sentence.span, sentence)
    passages: list[AlignedPassage] = []
    for run in _split_runs(sorted(best_by_span.values())):
        supported = [sentence for sentence in run if sentence.similarity >= _MIN_SIMILARITY]
        if _compute_passage_logit(supported) < thresholds.min_passage_logit:
            continue
        for _, paragraph in groupby(supported, lambda sentence: sentence.paragraph):
            parts = _split_runs(paragraph)
            passages += (_create_passage(p) for p in parts if _count_tokens(p) >= _MIN_PART_TOKENS)
    return passages


def _compute_passage_logit(run: Sequence[ScoredSentence]) -> float:
    """A short passage needs more, because two restatements of a question look like one."""
    if (token_count := _count_tokens(run)) < MIN_PASSAGE_TOKENS:
        return -math.inf
    # Many doubtful sentences are what an independent text on the same topic looks like.
    confident_count = _count_tokens([s for s in run if s.logit >= _MIN_CONFIDENT_LOGIT])
    token_count = max(min(token_count, _NEUTRAL_PASSAGE_TOKENS), confident_count)
    adjustment = float(np.interp(token_count, _PASSAGE_TOKENS, _LOGIT_ADJUSTMENTS))
    return max(sentence.logit for sentence in run) + adjustment


def _count_tokens(run: Sequence[ScoredSentence]) -> int:
    return sum(sentence.token_range.end - sentence.token_range.start for sentence in run)


def _split_runs(sentences: Iterable[ScoredSentence]) -> Iterator[list[ScoredSentence]]:
    """Yield the runs of consecutive sentences that follow one part of one source."""
    run: list[ScoredSentence] = []
    for sentence in sentences:
        if run and (
            sentence.token_range.start > run[-1].token_range.end
            or sentence.doc_id != run[-1].doc_id
            or get_gap_chars(sentence.source_span, run[-1].source_span) > _MAX_SOURCE_GAP_CHARS
        ):
            yield run
            run = []
        run.append(sentence)
    if run:
        yield run


def _create_passage(run: Sequence[ScoredSentence]) -> AlignedPassage:
    min_similarity = _MIN_LOCATING_SIMILARITY_RATIO * max(sentence.similarity for sentence in run)
    source_spans = [s.source_span for s in run if s.similarity >= min_similarity]
    return AlignedPassage(
        Span(run[0].span.start, run[-1].span.end),
        run[0].doc_id,
        Span(min(span.start for span in source_spans), max(span.end for span in source_spans)),
        sum(sentence.similarity for sentence in run) / len(run),
    )
