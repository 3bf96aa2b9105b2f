"""Finds which words of a finding's passage are its source's, and on which pages."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from plagls.analysis.exact_runs import find_exact_runs
from plagls.analysis.language_detection import get_multilingual_stop_set
from plagls.analysis.segmentation import HAS_DIGIT, JOINED, PARAGRAPH_START, analyze_text
from plagls.core.findings import Source
from plagls.core.spans import Span
from plagls.parsing.document import MaskedText
from plagls.parsing.incremental import parse_markup
from plagls.parsing.registry import find_syntax

_MIN_STOP_WORD_RUN_TOKENS = 6  # a shorter run of stop words alone is anyone's


class VerbatimPart(NamedTuple):
    span: Span  # without a final period
    source_span: Span
    ellipsis_offsets: tuple[int, ...] = ()  # where the source has more words


class _Run(NamedTuple):
    """Half-open ranges of the draft's and the source's tokens."""

    start: int
    end: int
    source_start: int
    source_end: int


class PassageAlignment:
    def __init__(
        self, text: MaskedText, span: Span, source: Source, skipped_spans: Sequence[Span]
    ) -> None:
        """`skipped_spans`, such as citations, are not words of the passage."""
        self._text = text.masked
        self._source = source
        self.tokens = analyze_text(text.masked)
        is_included = np.zeros(len(self.tokens), np.bool_)
        is_included[self.tokens.find_range(span)] = True
        for skipped_span in skipped_spans:
            is_included[self.tokens.find_range(skipped_span)] = False
        self._indices = np.flatnonzero(is_included).tolist()
        syntax = find_syntax(source.path or "")
        source_text = parse_markup(source.text or "", syntax and syntax.parse_block).masked
        self._source_tokens = analyze_text(source_text).shift_by(source.span.start)
        hashes = self.tokens.hashes[is_included]
        is_content = ~get_multilingual_stop_set().contains(hashes)
        self._runs = [
            _Run(start, start + length, source_start, source_start + length)
            for start, source_start, length in find_exact_runs(hashes, self._source_tokens.hashes)
            if length >= _MIN_STOP_WORD_RUN_TOKENS or is_content[start : start + length].any()
        ]

    def find_verbatim_parts(self, removed_spans: Sequence[Span]) -> list[VerbatimPart]:
        """Return the texts to quote. `removed_spans` will be deleted, so they split none."""
        parts: list[VerbatimPart] = []
        previous = None
        for run in self._split_runs(removed_spans):
            span = self._get_span(run)
            source_tokens = self._source_tokens
            source_span = Span(
                int(source_tokens.starts[run.source_start]),
                int(source_tokens.ends[run.source_end - 1]),
            )
            part = VerbatimPart(span, source_span)
            if previous and self._is_continuation(previous, run, removed_spans):
                first = parts.pop()
                omitted_flags = source_tokens.flags[previous.source_end : run.source_start]
                offsets = first.ellipsis_offsets
                if not (omitted_flags & HAS_DIGIT).all():  # more than the source's note numbers
                    offsets += (span.start,)
                part = VerbatimPart(
                    Span(first.span.start, span.end),
                    Span(first.source_span.start, source_span.end),
                    offsets,
                )
            parts.append(part)
            previous = run
        return parts

    def get_page_labels(self, span: Span) -> tuple[str, ...]:
        """Return the first and the last page of the text in `span`: none, one or two labels."""
        offsets = [
            int(self._source_tokens.starts[run.source_start + index - run.start])
            for run in self._runs
            for index in range(run.start, run.end)
            if span.start <= self.tokens.starts[self._indices[index]] < span.end
        ] or [self._source.span.start, self._source.span.end - 1]
        pages = self._source.pages
        if not pages:
            return (self._source.page_label,) if self._source.page else ()
        starts = [page.offset for page in pages]
        indices = (max(0, bisect_right(starts, o) - 1) for o in (min(offsets), max(offsets)))
        return tuple(dict.fromkeys(pages[index].label for index in indices))

    def _split_runs(self, removed_spans: Sequence[Span]) -> Iterator[_Run]:
        """Split at paragraphs and citations, and drop a part of a word such as "don't"."""
        flags, indices = self.tokens.flags, self._indices
        for run in self._runs:
            shift = run.source_start - run.start
            start, end = run.start, run.end
            while start < end and flags[indices[start]] & JOINED:
                start += 1
            while start < end and (flags[indices[end - 1] + 1 :][:1] & JOINED).any():
                end -= 1
            for index in range(start + 1, end + 1):
                if index == end or self._is_interrupted(index, removed_spans):
                    yield _Run(start, index, start + shift, index + shift)
                    start = index

    def _is_interrupted(self, index: int, removed_spans: Sequence[Span]) -> bool:
        """Return whether a paragraph break or a citation precedes the passage's token `index`."""
        previous, current = self._indices[index - 1 : index + 1]
        return bool(self.tokens.flags[current] & PARAGRAPH_START) or any(
            not any(span.start <= offset < span.end for span in removed_spans)
            for offset in self.tokens.starts[previous + 1 : current].tolist()
        )

    def _is_continuation(self, previous: _Run, run: _Run, removed_spans: Sequence[Span]) -> bool:
        return (
            previous.end == run.start
            and previous.source_end <= run.source_start
            and not self._is_interrupted(run.start, removed_spans)
        )

    def _get_span(self, run: _Run) -> Span:
        span = self.tokens.get_span(
            self._text, self._indices[run.start], self._indices[run.end - 1] + 1
        )
        return trim_period(self._text, span)


def trim_period(text: str, span: Span) -> Span:
    return Span(span.start, span.start + len(span.get_text(text).rstrip(".。")))
