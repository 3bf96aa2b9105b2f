"""The two sides of a match as words, and the alignment between them."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass

from plagls.analysis.exact_runs import MIN_RUN_WORDS, find_exact_runs
from plagls.analysis.language_detection import detect_language
from plagls.analysis.segmentation import UNSPACED, TokenSequence, analyze_text
from plagls.analysis.tokenizer import HashArray
from plagls.analysis.word_segmentation import SEGMENTABLE_TEXT, detect_segmentable_language
from plagls.core.spans import Span
from plagls.detection.stock_wording.words import Word, find_word_range, split_words
from plagls.parsing.document import MaskedText

_MIN_NUMBER_RUN_WORDS = 6  # outside such an exact run, tables share small numbers by chance
CONTEXT_TOKENS = 45  # on each side: enough for the rest of a title, or the next paragraph


@dataclass(frozen=True, slots=True)
class Passage:
    """One side of a match, with a few words of context."""

    text: MaskedText
    words: list[Word]
    match_range: range  # the indices in `words` of the match itself
    is_document_start: bool  # `words` starts with the document's first word

    @property
    def matched_words(self) -> list[Word]:
        return self.words[self.match_range.start : self.match_range.stop]


@dataclass(frozen=True, slots=True)
class PassagePair:
    query: Passage
    source: Passage
    language: str
    source_indices: dict[int, int]  # from each shared word of the query to its source word
    runs: list[range]  # the exact runs, as indices of the query's words


def align_passages(
    text: MaskedText,
    tokens: TokenSequence,
    span: Span,
    source_text: str,
    source_span: Span,
    is_source_start: bool,
) -> PassagePair:
    """Align `span` of `text` with `source_span` of `source_text`. Both texts include context."""
    source_tokens = analyze_text(source_text)
    language = _detect_passage_language(source_text, source_tokens, source_span)
    query = _create_passage(text, tokens, span, language, is_text_start=True)
    source = _create_passage(
        MaskedText.from_plain_text(source_text),
        source_tokens,
        source_span,
        language,
        is_source_start,
    )
    index_by_stem = {source.words[index].stem: index for index in source.match_range}
    source_indices = {
        index: index_by_stem[word.stem]
        for index, word in zip(query.match_range, query.matched_words, strict=True)
        if word.is_content and not word.has_digit and word.stem in index_by_stem
    }
    query_tokens = tokens[tokens.find_range(span)]
    matched_tokens = source_tokens[source_tokens.find_range(source_span)]
    source_last_offsets = [word.end - 1 for word in source.words]
    runs = []
    for start, source_start, length in _find_maximal_runs(
        query_tokens.hashes, matched_tokens.hashes
    ):
        token_starts = query_tokens.starts[start : start + length].tolist()
        run_source_starts = matched_tokens.starts[source_start : source_start + length].tolist()
        source_offsets = dict(zip(token_starts, run_source_starts, strict=True))
        run = find_word_range(query.words, Span(token_starts[0], token_starts[-1] + 1))
        runs.append(run)
        for index in run:
            word = query.words[index]
            if not word.has_digit or len(run) >= _MIN_NUMBER_RUN_WORDS:
                source_indices[index] = bisect_left(source_last_offsets, source_offsets[word.start])
    return PassagePair(query, source, language, source_indices, runs)


def _find_maximal_runs(
    query_hashes: HashArray, source_hashes: HashArray
) -> Iterator[tuple[int, int, int]]:
    """Like `find_exact_runs`, which breaks a run at each trigram that a table often repeats."""
    query, source = query_hashes.tolist(), source_hashes.tolist()
    covered_end = 0
    for start, source_start, _ in find_exact_runs(query_hashes, source_hashes):
        shift = source_start - start
        start = end = max(start, covered_end)
        while end < min(len(query), len(source) - shift) and query[end] == source[end + shift]:
            end += 1
        if end == start:
            continue
        while start > max(covered_end, -shift) and query[start - 1] == source[start + shift - 1]:
            start -= 1
        if end - start >= MIN_RUN_WORDS:
            covered_end = end
            yield start, start + shift, end - start


def _detect_passage_language(text: str, tokens: TokenSequence, span: Span) -> str:
    passage_text = span.get_text(text)
    is_unspaced = tokens.flags[tokens.find_range(span)] & UNSPACED > 0
    if is_unspaced.sum() * 2 > len(is_unspaced) and SEGMENTABLE_TEXT.search(passage_text):
        return detect_segmentable_language(text)
    # A table, a title or a citation may have no stop words, which leaves the language unknown.
    return detect_language(tokens.hashes) or "en"


def _create_passage(
    text: MaskedText, tokens: TokenSequence, span: Span, language: str, is_text_start: bool
) -> Passage:
    token_range = tokens.find_range(span)
    start = max(0, token_range.start - CONTEXT_TOKENS)
    words = split_words(text.masked, tokens[start : token_range.stop + CONTEXT_TOKENS], language)
    return Passage(text, words, find_word_range(words, span), is_text_start and start == 0)
