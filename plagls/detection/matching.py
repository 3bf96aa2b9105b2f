"""Steps that detectors share: merging passages and building matches."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from plagls.analysis.char_folding import fold_text
from plagls.analysis.exact_runs import MIN_RUN_WORDS, find_exact_runs
from plagls.analysis.segmentation import OBFUSCATED, UNSPACED, TokenSequence, analyze_text
from plagls.analysis.tokenizer import tokenize_text
from plagls.core.findings import ExactRun, FindingCode, Match
from plagls.core.spans import Span
from plagls.index.reader import IndexReader

_MIN_COPIED_RUN_WORDS = 6  # a shorter run does not count as the source's wording
_MIN_COPIED_FRACTION = 0.7  # of a passage's tokens in such runs, for FindingCode.COPIED


class AlignedPassage(NamedTuple):
    """A span of the checked document, and the span of the reference `doc_id` that it matches."""

    span: Span
    doc_id: int
    source_span: Span
    score: float
    is_summary: bool = False


def merge_passages(
    passages: Iterable[AlignedPassage],
    max_gap_chars: int,
    max_source_gap_chars: int,
    max_source_gap_ratio: float = math.inf,
) -> list[AlignedPassage]:
    """Merge passages of one reference that are within both gaps of each other; sort the result.

    The source gap is also limited to `max_source_gap_ratio` times the length of the merged span.
    """
    closed: list[AlignedPassage] = []
    active: list[AlignedPassage] = []
    for passage in sorted(passages, key=lambda passage: (passage.doc_id, passage.span)):
        candidates = active
        active = []
        for other in candidates:
            gap_chars = passage.span.start - other.span.end
            source_gap_chars = get_gap_chars(other.source_span, passage.source_span)
            merged_length = max(other.span.end, passage.span.end) - other.span.start
            if other.doc_id != passage.doc_id or gap_chars > max_gap_chars:
                closed.append(other)
            elif source_gap_chars > min(max_source_gap_chars, max_source_gap_ratio * merged_length):
                active.append(other)
            else:
                passage = _merge_pair(other, passage)
        active.append(passage)
    return sorted(closed + active)


def _merge_pair(first: AlignedPassage, second: AlignedPassage) -> AlignedPassage:
    """Return the bounding passage. Its score is the mean, weighted by length."""
    first_chars = first.span.end - first.span.start
    second_chars = second.span.end - second.span.start
    score_sum = first.score * first_chars + second.score * second_chars
    return AlignedPassage(
        get_bounding_span(first.span, second.span),
        first.doc_id,
        get_bounding_span(first.source_span, second.source_span),
        score_sum / max(first_chars + second_chars, 1),
        first.is_summary if first_chars > second_chars else second.is_summary,
    )


def get_bounding_span(first: Span, second: Span) -> Span:
    return Span(min(first.start, second.start), max(first.end, second.end))


def get_gap_chars(first: Span, second: Span) -> int:
    """Return the distance between the spans, which is negative if they overlap."""
    return max(first.start, second.start) - min(first.end, second.end)


def _get_tokens_per_word(tokens: TokenSequence) -> int:
    """Return 2 if most of `tokens` are Chinese characters or Thai syllables, and otherwise 1."""
    return 2 if np.count_nonzero(tokens.flags & UNSPACED) * 2 > len(tokens) else 1


def classify_match(runs: Iterable[ExactRun], tokens: TokenSequence) -> FindingCode:
    """Return COPIED if long `runs` cover most of the passage's `tokens`, and otherwise REWORDED."""
    copied_words = sum(run.word_count for run in runs if run.word_count >= _MIN_COPIED_RUN_WORDS)
    if copied_words * _get_tokens_per_word(tokens) >= _MIN_COPIED_FRACTION * len(tokens):
        return FindingCode.COPIED
    return FindingCode.REWORDED


def build_match(passage: AlignedPassage, tokens: TokenSequence, reader: IndexReader) -> Match:
    """Read the source of `passage`, and find its exact runs. `tokens` cover the whole document."""
    source = reader.read_source(passage.doc_id, passage.source_span)
    source_text = reader.read_masked_text(passage.doc_id, source.span)
    query_tokens = tokens[tokens.find_range(passage.span)]
    source_tokens = tokenize_text(fold_text(source_text))
    tokens_per_word = _get_tokens_per_word(query_tokens)
    runs = []
    for start, source_start, length in find_exact_runs(query_tokens.hashes, source_tokens.hashes):
        if (word_count := length // tokens_per_word) >= MIN_RUN_WORDS:
            span = Span(int(query_tokens.starts[start]), int(query_tokens.ends[start + length - 1]))
            source_span = Span(
                int(source_tokens.starts[source_start]),
                int(source_tokens.ends[source_start + length - 1]),
            )
            runs.append(ExactRun(span, source_span.shift_by(source.span.start), word_count))
    return Match(
        classify_match(runs, query_tokens),
        passage.span,
        round(passage.score, 3),
        source,
        tuple(runs),
        is_obfuscated=_is_obfuscated(query_tokens, source_text),
        is_summary=passage.is_summary,
    )


def _is_obfuscated(query_tokens: TokenSequence, source_text: str) -> bool:
    """Return whether an obfuscated query token is in `source_text`, and is not obfuscated there."""
    if not (is_flagged := query_tokens.flags & OBFUSCATED > 0).any():
        return False
    source_tokens = analyze_text(source_text)
    flagged_in_source = source_tokens.hashes[source_tokens.flags & OBFUSCATED > 0]
    flagged_in_query_only = np.setdiff1d(query_tokens.hashes[is_flagged], flagged_in_source)
    return bool(np.isin(flagged_in_query_only, source_tokens.hashes).any())
