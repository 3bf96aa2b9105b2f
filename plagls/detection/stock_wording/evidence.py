"""Measures the information that two passages share, with and without their stock wording."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from plagls.core.spans import Span
from plagls.detection.stock_wording.citations import find_full_citations, find_listed_references
from plagls.detection.stock_wording.formulas import find_formulaic_words
from plagls.detection.stock_wording.headings import (
    find_annotated_headings,
    find_plain_headings,
    find_quoted_titles,
    find_title_mentions,
)
from plagls.detection.stock_wording.names import find_names
from plagls.detection.stock_wording.passage_pair import Passage, PassagePair
from plagls.detection.stock_wording.repetition import (
    compute_sequence_bits,
    find_repeated_words,
    find_sequential_labels,
    find_stock_answers,
)
from plagls.detection.stock_wording.words import find_word_range
from plagls.parsing.document import AnnotationKind

# What one unit of stock wording counts for. None is free, so enough of them are still a finding.
_NAME_BITS = 12.0  # a typical content word
_QUERY_HEADING_BITS = 15.0
_SOURCE_HEADING_BITS = 6.0
_CITATION_BITS = 6.0
_FORMULA_WORD_BITS = 0.25
# A heading of the query with such an exact run of the source's prose is a copy, however styled.
_MIN_COPIED_HEADING_RUN_WORDS = 12
_NUMBERED_LINE = re.compile(r"^[ \t]*[\[(]?[\d¹²³⁴-⁹⁰]{1,3}[\].)]?[ \t]*[^\W\d].*(?:\n.+)*", re.M)


class Evidence(NamedTuple):
    """Information about the query's side of a match."""

    total_bits: float  # of all its words
    stock_bits: float  # of its stock wording
    shared_bits: float  # of the words that the source shares
    specific_bits: float  # what remains of `shared_bits` once stock wording is discounted


class _StockUnit(NamedTuple):
    """Words of the query that together count for at most `max_bits`."""

    indices: list[int]
    max_bits: float


def measure_evidence(pair: PassagePair, source_title: str) -> Evidence:
    query = pair.query
    words = query.matched_words
    offset = query.match_range.start
    bits_by_index = {index: query.words[index].bits for index in pair.source_indices}
    shared_bits = sum(bits_by_index.values())

    def clip_to_match(indices: set[int]) -> set[int]:
        return {index - offset for index in indices if index in query.match_range}

    # A match may be a few rows of a table, which only its context shows to be one.
    label_indices = clip_to_match(find_sequential_labels(query.text.masked, query.words))
    answer_indices = find_stock_answers(words, pair.source.matched_words)
    answer_indices |= clip_to_match(find_stock_answers(query.words, pair.source.words))
    repeated_indices = find_repeated_words(words) | answer_indices
    stock_indices = {offset + index for index in label_indices | repeated_indices}
    for index in stock_indices:
        bits_by_index.pop(index, None)

    unit_indices: set[int] = set()
    for indices, max_bits in _find_stock_units(pair, source_title):
        unit_indices.update(indices)
        unit_bits = sum(bits_by_index.get(index, 0) for index in indices)
        if unit_bits > max_bits:
            for index in bits_by_index.keys() & indices:
                bits_by_index[index] *= max_bits / unit_bits
    stock_indices |= unit_indices

    sequence_bits = compute_sequence_bits(
        words,
        [range(run.start - offset, run.stop - offset) for run in pair.runs],
        {index for index in repeated_indices if offset + index not in unit_indices}
        | answer_indices,
        label_indices,
    )
    return Evidence(
        sum(word.bits for word in words),
        sum(query.words[index].bits for index in query.match_range if index in stock_indices),
        shared_bits,
        sum(bits_by_index.values()) + sequence_bits,
    )


def _find_stock_units(pair: PassagePair, source_title: str) -> Iterator[_StockUnit]:
    query, source, language = pair.query, pair.source, pair.language

    def map_to_query(source_range: range) -> list[int]:
        return [index for index, other in pair.source_indices.items() if other in source_range]

    is_shared = [index in pair.source_indices for index in range(len(query.words))]
    formulaic_indices = sorted(
        find_formulaic_words(query.text.masked, query.words, is_shared, language)
    )
    yield _StockUnit(
        formulaic_indices, _FORMULA_WORD_BITS * sum(is_shared[i] for i in formulaic_indices)
    )

    for name in find_names(source.text.masked, source.words, language):
        yield _StockUnit(map_to_query(name), _NAME_BITS)

    for title in find_title_mentions(source_title, query.words, language):
        yield _StockUnit(list(title), _SOURCE_HEADING_BITS)
    for heading in find_plain_headings(source.text.masked, source.words, source.is_document_start):
        yield _StockUnit(map_to_query(heading), _SOURCE_HEADING_BITS)
    for title in find_quoted_titles(source.text.masked, source.words):
        yield _StockUnit(map_to_query(title), _SOURCE_HEADING_BITS)
    long_runs = [run for run in pair.runs if len(run) >= _MIN_COPIED_HEADING_RUN_WORDS]
    for heading in {
        *find_annotated_headings(query.text, query.words),
        *find_plain_headings(query.text.masked, query.words, query.is_document_start),
    }:
        indices = [index for index in heading if not any(index in run for run in long_runs)]
        yield _StockUnit(indices, _QUERY_HEADING_BITS)

    for span in find_listed_references(source.text.masked):
        yield _StockUnit(map_to_query(find_word_range(source.words, span)), _CITATION_BITS)
    if note_citations := list(_find_note_citations(query)):
        cited_indices = {
            index
            for span in find_full_citations(source.text.masked)
            for index in map_to_query(find_word_range(source.words, span))
        }
        for citation in note_citations:
            yield _StockUnit([i for i in citation if i in cited_indices], _CITATION_BITS)


def _find_note_citations(passage: Passage) -> Iterator[range]:
    """Yield the index range of each full citation in a note, or in a paragraph numbered as one."""
    text, words = passage.text.masked, passage.words
    bounds = Span(words[0].start, words[-1].end)
    notes = [
        Span(start, end)
        for kind, start, end, _ in passage.text.annotations
        if kind is AnnotationKind.NOTE and bounds.get_overlap(Span(start, end))
    ]
    notes += (Span(*line.span()) for line in _NUMBERED_LINE.finditer(text, *bounds))
    for note in notes:
        for span in find_full_citations(note.get_text(text)):
            yield find_word_range(words, span.shift_by(note.start))
