"""Per-token arrays that describe a match and the text around it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from plagls.analysis.run_mapping import map_tokens_to_source
from plagls.analysis.segmentation import (
    JOINED,
    OBFUSCATED,
    PARAGRAPH_START,
    SENTENCE_START,
    UNSPACED,
    TokenSequence,
    analyze_text,
)
from plagls.analysis.source_windows import SourceWindowFinder
from plagls.attribution.citation_types import Citation, CitationForm, CitationKind
from plagls.attribution.citations import MAX_SENTENCE_CHARS, find_citations, find_speakers
from plagls.attribution.notes import is_remark
from plagls.attribution.quotations import find_quotations
from plagls.bibliography.names import get_family_name
from plagls.core.arrays import find_true_ranges
from plagls.core.findings import ExactRun, FindingCode, Match, Source
from plagls.core.lines import LineTable
from plagls.core.spans import Span, merge_spans
from plagls.parsing.document import AnnotationKind, MaskedText

NO_INDEX = -1
_MAX_MENTIONED_AUTHORS = 3
_MAX_SHORT_CITATION_CHARS = 300
_SHORT_CITATION = re.compile(r"[^\W\d_a-z].*[,\d]", re.DOTALL)


class MatchContext:
    """Each array has one element for each of `tokens`, of which `match_range` is the match.

    `run_indices` and `quotation_indices` point into `runs` and `quotations`, or are NO_INDEX.
    """

    def __init__(
        self,
        masked_text: MaskedText,
        tokens: TokenSequence,
        match: Match,
        reference_lists: list[Span],
    ) -> None:
        self.raw_text = masked_text.raw
        self.text = masked_text.masked
        self.tokens = tokens
        self.match = match
        self.match_range = tokens.find_range(match.span)
        self.runs = match.runs
        if not self.runs and match.code is FindingCode.COPIED:
            token_count = self.match_range.stop - self.match_range.start
            self.runs = (ExactRun(match.span, match.source.span, token_count),)
        self.run_indices = self._get_span_indices([run.span for run in self.runs])
        self.quotations = find_quotations(masked_text)
        self.quotation_indices = self._get_span_indices(self.quotations)
        self.is_in_reference_list = self._get_span_indices(reference_lists) != NO_INDEX

        # The match, with the rest of any quotation that it starts or ends in.
        overlapping_quotations = [span for span in self.quotations if span.get_overlap(match.span)]
        [extended_span] = merge_spans([match.span, *overlapping_quotations])
        self.extended_range = tokens.find_range(extended_span)

        citations = [*find_citations(masked_text), *find_speakers(self.text, extended_span)]
        citations += self._find_author_mentions(extended_span)
        notes, citations = _separate_notes(masked_text, extended_span, citations)
        self.citations = sorted(citations, key=attrgetter("span"))
        # Bracketed citations and footnotes interrupt a sentence, and do not count as its words.
        parentheticals = [*notes, *(citation.parenthetical for citation in self.citations)]
        self.is_parenthetical = self._get_span_indices(parentheticals) != NO_INDEX
        named_citation_spans = [citation.span for citation in self.citations if citation.names]
        is_in_named_citation = self._get_span_indices(named_citation_spans) != NO_INDEX
        # A token's share of the word count: "don't" is one word, and a Chinese character is half.
        self.word_weights = np.where(tokens.flags & UNSPACED, 0.5, tokens.flags & JOINED == 0)
        self.word_weights[self.is_parenthetical | is_in_named_citation] = 0
        self.sentence_numbers = self._number_segments(SENTENCE_START)
        self.paragraph_numbers = self._number_segments(PARAGRAPH_START)

    def get_span(self, start_token: int, end_token: int) -> Span:
        """Return the span of a half-open token range, clipped to the match."""
        start, end = self.tokens.get_span(self.text, start_token, end_token)
        return Span(max(start, self.match.span.start), min(end, self.match.span.end))

    def map_token_to_source(self, token_index: int) -> Span:
        """Return the source span of the token at `token_index`, which must be in a run."""
        run = self.runs[self.run_indices[token_index]]
        token_range = slice(token_index, token_index + 1)
        return map_tokens_to_source(run, token_range, self.tokens, self.source_tokens)

    def narrow_source(self, first_token: int, last_token: int) -> Source:
        """Return the source of an inclusive token range. Both of its ends must be in runs."""
        spans = self.map_token_to_source(first_token), self.map_token_to_source(last_token)
        return self._clip_source(min(span.start for span in spans), max(span.end for span in spans))

    def find_reworded_source(self, start_token: int, end_token: int) -> Source:
        """Return the sentences of the match's source that a half-open token range follows."""
        source = self.match.source
        passage = self.tokens[start_token:end_token]
        # The passage usually follows the source between the exact runs on either side of it.
        before = bisect_right(self.runs, passage.starts[0], key=attrgetter("span.end"))
        after = bisect_left(self.runs, passage.ends[-1], key=attrgetter("span.start"))
        gap_start = self.runs[before - 1].source_span.end if before else source.span.start
        gap_end = self.runs[after].source_span.start if after < len(self.runs) else source.span.end
        gap_range = self.source_tokens.find_range(Span(gap_start, gap_end))
        if not (window := self._window_finder.find_window(passage, gap_range)):
            return source
        window_tokens = self.source_tokens[window[0] : window[1]].shift_by(-source.span.start)
        span = window_tokens.get_span(source.text or "", 0, len(window_tokens))
        return self._clip_source(*span.shift_by(source.span.start))

    def _clip_source(self, start: int, end: int) -> Source:
        source = self.match.source
        start, end = max(source.span.start, start), min(source.span.end, end)
        if start >= end:
            return source
        # Given a line, `narrow_to` scans the text up to `start`, which is quadratic over the
        # findings of a long match. So the line comes from a table that is built once.
        narrowed_source = replace(source, line=0).narrow_to(Span(start, end))
        if not source.line:
            return narrowed_source
        relative_line, _ = self._source_line_table.get_position(start - source.span.start)
        return replace(narrowed_source, line=source.line + relative_line - 1)

    def is_range_obfuscated(self, start_token: int, end_token: int) -> bool:
        """Return whether the obfuscation of the match applies to a half-open token range.

        It applies to every range if no token of the match has the OBFUSCATED flag.
        """
        indices = self._obfuscated_token_indices
        start, end = indices.searchsorted((start_token, end_token))
        return bool(start < end or not indices.size)

    @cached_property
    def source_tokens(self) -> TokenSequence:
        source = self.match.source
        return analyze_text(source.text or "").shift_by(source.span.start)

    @cached_property
    def _window_finder(self) -> SourceWindowFinder:
        return SourceWindowFinder(self.source_tokens)

    @cached_property
    def _source_line_table(self) -> LineTable:
        return LineTable(self.match.source.text or "")

    @cached_property
    def _obfuscated_token_indices(self) -> NDArray[np.intp]:
        flags = self.tokens.flags[self.match_range]
        return np.flatnonzero(flags & OBFUSCATED) + int(self.match_range.start)

    def _find_author_mentions(self, span: Span) -> Iterator[Citation]:
        """Yield the source's author wherever the writer names them shortly before `span`."""
        source = self.match.source
        if source.path is None or source.metadata.is_submission:
            return
        for author in source.metadata.authors[:_MAX_MENTIONED_AUTHORS]:
            if len(name := get_family_name(author)) > 1 and not name.islower():
                pattern = re.compile(r"\s+".join(map(re.escape, name.split())) + r"\b")
                start = max(0, span.start - MAX_SENTENCE_CHARS)
                for mention in pattern.finditer(self.text, start, span.start):
                    empty_span = Span(mention.end(), mention.end())
                    kind = CitationKind.SPEAKER
                    yield Citation(Span(*mention.span()), empty_span, name, "", True, kind)

    def _get_span_indices(self, spans: Sequence[Span]) -> NDArray[np.intp]:
        """Return for each token the index of the span that it starts in, or NO_INDEX."""
        span_indices = np.full(len(self.tokens), NO_INDEX, np.intp)
        for span_index, (start, end) in enumerate(self.tokens.starts.searchsorted(spans).tolist()):
            span_indices[start:end] = span_index
        return span_indices

    def _number_segments(self, flag: int) -> NDArray[np.intp]:
        """Return each token's segment number, where `flag` is SENTENCE or PARAGRAPH.

        A parenthetical belongs to the segment before it.
        """
        flags = self.tokens.flags
        is_start = (flags & flag > 0) & ~self.is_parenthetical
        starts, ends = find_true_ranges(self.is_parenthetical).T
        is_start[ends[(flags[starts] & flag > 0) & (ends < len(is_start))]] = True
        if flag == SENTENCE_START:
            is_start[self._find_masked_sentence_starts()] = True
        return np.cumsum(is_start)

    def _find_masked_sentence_starts(self) -> list[int]:
        r"""Return the first token of each sentence that starts with a command such as \citet{...}.

        The command is masked, so segmentation sees no capital letter there.
        """
        tokens = self.tokens
        return [
            token_index
            for citation in self.citations
            if citation.is_narrative and citation.form is CitationForm.KEYS
            if 0 < (token_index := tokens.find_range(citation.span).start) < len(tokens)
            if "." in self.text[tokens.ends[token_index - 1] : citation.span.start]
        ]


def _separate_notes(
    masked_text: MaskedText, match_span: Span, citations: list[Citation]
) -> tuple[list[Span], list[Citation]]:
    """Return the footnotes that count as parentheticals, and the citations that apply.

    If most of `match_span` is in one footnote, only the citations inside that footnote apply.
    """
    notes = []
    for kind, start, end, _ in masked_text.annotations:
        if kind is not AnnotationKind.NOTE:
            continue
        note = Span(start, end)
        if 2 * note.get_overlap(match_span) <= match_span.end - match_span.start:
            notes.append(note)
            # The note's reference stands for these, and "(Example Press 2019)" names no author.
            citations = [
                citation
                for citation in citations
                if not start < citation.span.start < end or citation.is_markup
            ]
        else:
            citations = [citation for citation in citations if start < citation.span.start < end]
            citations += _find_short_citations(masked_text.masked, note, match_span)
    return notes, citations


def _find_short_citations(text: str, note: Span, passage: Span) -> Iterator[Citation]:
    """Yield the rest of `note` on each side of `passage`, if it is like "Ames, Tides, 12."."""
    for span in (Span(note.start, passage.start), Span(passage.end, note.end)):
        label = span.get_text(text).strip()
        is_short = len(label) <= _MAX_SHORT_CITATION_CHARS
        if is_short and _SHORT_CITATION.search(label) and not is_remark(label):
            is_lead_in = span.start == note.start
            parenthetical = Span(span.end, span.end) if is_lead_in else span
            yield Citation(span, parenthetical, "", label, is_lead_in, form=CitationForm.NOTE)
