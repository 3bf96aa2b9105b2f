"""Pairs the sentences of a paraphrase with those of its source, for display.

It needs only the two texts, so a finding stores no text that redaction would have to remove.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.segmentation import TokenSequence, analyze_text
from plagls.core.spans import Span
from plagls.detection.paraphrase.regions import get_sentence_bounds
from plagls.detection.paraphrase.similarity import (
    ContentWords,
    SentenceAlignment,
    align_sentences,
    extract_content_words,
)

_MIN_MARKED_SIMILARITY = 0.5  # of two words; "proof" and "evidence" are above it
_MIN_PAIR_SCORE = 0.2  # a sentence that is less similar to every source sentence has no pair
# A neighbour of the best source sentence is shown too if it adds this fraction of the sentence.
_MIN_ADDED_COVERAGE = 0.12
_MAX_WORD_PAIRS = 4_000_000  # in the similarity matrix; a passage of two regions has a tenth


class SentencePair(NamedTuple):
    """`terms` are the words that the two sides share, or have a near synonym of."""

    span: Span
    terms: list[Span]
    source_span: Span  # empty if the sentence follows none of the source's
    source_terms: list[Span]


class _Text(NamedTuple):
    tokens: TokenSequence
    words: ContentWords
    sentence_spans: list[Span]  # they cover the whole text
    word_bounds: list[int]  # (sentences + 1,) into `words`

    def get_word_spans(self, first_word: int, is_selected: NDArray[np.bool_]) -> list[Span]:
        indices = self.words.token_indices[first_word + np.flatnonzero(is_selected)]
        starts, ends = self.tokens.starts[indices].tolist(), self.tokens.ends[indices].tolist()
        return list(map(Span, starts, ends, strict=True))


def _analyze_sentences(text: str) -> _Text:
    tokens = analyze_text(text)
    bounds = get_sentence_bounds(tokens)
    words = extract_content_words(tokens, bounds)
    first_tokens = bounds[words.sentence_indices[1:]].tolist()
    starts = [tokens.get_span(text, index, index + 1).start for index in first_tokens]
    spans = [Span(*edges) for edges in pairwise([0, *starts, len(text)])]
    return _Text(tokens, words, spans, [*words.sentence_starts.tolist(), len(words.stems)])


def _find_source_range(query: _Text, alignment: SentenceAlignment, sentence: int) -> range:
    """Return the best source sentence, with each neighbour that `sentence` merges with it."""
    rows = slice(*query.word_bounds[sentence : sentence + 2])
    best = int(alignment.best_sources[sentence])
    similarities = alignment.best_by_sentence[rows]
    similarities = np.where(similarities >= _MIN_MARKED_SIMILARITY, similarities, 0)
    weights = query.words.weights[rows]
    gains = weights @ np.maximum(similarities - similarities[:, [best]], 0) / weights.sum()
    merged = [int(i) for i in np.flatnonzero(gains >= _MIN_ADDED_COVERAGE) if abs(i - best) == 1]
    return range(min([best, *merged]), max([best, *merged]) + 1)


def pair_sentences(text: str, source_text: str) -> list[SentencePair]:
    """Return pairs whose spans cover `text` in order, or none if the texts cannot be aligned."""
    query, source = _analyze_sentences(text), _analyze_sentences(source_text)
    if not 0 < len(query.words.stems) * len(source.words.stems) <= _MAX_WORD_PAIRS:
        return []
    alignment = align_sentences(query.words, source.words)
    pairs = []
    for sentence, span in enumerate(query.sentence_spans):
        if alignment.scores[sentence, alignment.best_sources[sentence]] < _MIN_PAIR_SCORE:
            pairs.append(SentencePair(span, [], Span(0, 0), []))
            continue
        sources = _find_source_range(query, alignment, sentence)
        rows = slice(*query.word_bounds[sentence : sentence + 2])
        columns = slice(source.word_bounds[sources.start], source.word_bounds[sources.stop])
        is_shared = alignment.word_similarities[rows, columns] >= _MIN_MARKED_SIMILARITY
        source_spans = source.sentence_spans[sources.start : sources.stop]
        pairs.append(
            SentencePair(
                span,
                query.get_word_spans(rows.start, is_shared.any(axis=1)),
                Span(source_spans[0].start, source_spans[-1].end),
                source.get_word_spans(columns.start, is_shared.any(axis=0)),
            )
        )
    return pairs
