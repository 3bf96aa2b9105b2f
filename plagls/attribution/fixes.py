"""Quick fixes that quote, cite or correct the passage of a finding."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from plagls.analysis.segmentation import PARAGRAPH_START, SENTENCE_START
from plagls.attribution.citation_types import Citation, CitationForm, CitationKind
from plagls.attribution.citation_writer import CitationWriter, list_styles, read_layout
from plagls.attribution.citations import find_citations
from plagls.attribution.passage_alignment import PassageAlignment, trim_period
from plagls.attribution.quotation_marks import Marks, get_title_marks, quote_spans, select_marks
from plagls.attribution.quotations import find_quotations
from plagls.attribution.resolution import parse_numbers
from plagls.attribution.text_edits import (
    QuickFix,
    TextEdit,
    create_insertion,
    expand_to_paragraphs,
    merge_edits,
)
from plagls.bibliography.formatter import escape_markup
from plagls.core.attribution_faults import (
    CitationProblem,
    Misquotation,
    Patchwriting,
    WrongCitation,
)
from plagls.core.draft_catalog import DraftCatalog
from plagls.core.findings import Attribution, Finding, FindingCode, Severity
from plagls.core.spans import Span
from plagls.parsing.incremental import parse_markup
from plagls.parsing.registry import find_syntax

_NO_CATALOG = DraftCatalog()
_MARK_STYLE_CONTEXT_CHARS = 20_000  # searched on each side for the author's style of marks
_MAX_PASSAGE_CHARS = 10_000  # quoting is no remedy for a longer passage
_MIN_PARAGRAPH_TOKENS = 4  # a shorter paragraph of a passage is a heading, and is not cited
_MAX_SENTENCE_END_DISTANCE_CHARS = 120  # a citation moves at most this far to end its sentence
_MAX_PASTED_NUMBER_DISTANCE_CHARS = 4  # after the passage
_MAX_RESTORED_WORDS = 6  # a longer omission becomes an ellipsis
_MAX_TITLE_CITATION_CHARS = 80
_PERIOD_AND_CLOSING_MARK = re.compile(r"""(?<=\w)\.(["”’»]|'{1,2})\Z""")
_SENTENCE_END = re.compile(r"[.!?。]|\n\s*\n|\u2029")
_ELLIPSES_BY_SYNTAX = {"latex": r"\ldots{}", "html": "&hellip;"}

type _Cite = Callable[[Span], str]  # returns the citation of the text in a span


def create_fixes(
    raw_text: str, syntax_name: str, finding: Finding, catalog: DraftCatalog = _NO_CATALOG
) -> list[QuickFix]:
    """Return the fixes for `finding`, best first.

    Only a warning has fixes, a submission has none, and no fix cites a redacted source.
    """
    source, span = finding.source, finding.span
    if not source or finding.severity != Severity.WARNING:
        return []
    if source.metadata.is_submission or span.end - span.start > _MAX_PASSAGE_CHARS:
        return []
    style_start = max(0, span.start - _MARK_STYLE_CONTEXT_CHARS)
    marks = select_marks(raw_text[style_start : span.end + _MARK_STYLE_CONTEXT_CHARS], syntax_name)
    fixer = _PassageFixer(raw_text, syntax_name, finding, marks)
    if not fixer.needs_citation and not fixer.needs_entry:
        fixes = [fixer.create_fix(None)]
    elif source.path is None:
        return []
    else:
        layout = read_layout(raw_text, syntax_name, catalog)
        fixes = [
            fixer.create_fix(CitationWriter(layout, source, style, get_title_marks(marks)))
            for style in list_styles(layout, source)
        ]
    return [fix for fix in fixes if fix.edits or fix.catalog_addition]


class _PassageFixer:
    """It works on the paragraphs around the finding."""

    def __init__(self, raw_text: str, syntax_name: str, finding: Finding, marks: Marks) -> None:
        assert finding.source
        self._finding = finding
        self._syntax_name = syntax_name
        self._marks = marks
        window = expand_to_paragraphs(raw_text, finding.span)
        self._offset = window.start
        self._span = finding.span.shift_by(-window.start)
        syntax = find_syntax("", syntax_name)
        self._text = parse_markup(window.get_text(raw_text), syntax and syntax.parse_block)
        citations = [c for c in find_citations(self._text) if c.kind is CitationKind.CITATION]
        fault = finding.attribution_fault
        wrong = fault if isinstance(fault, WrongCitation) else None
        self._removed_spans = list(self._find_removed_spans(citations, wrong))
        is_uncited = finding.attribution in (Attribution.NONE, Attribution.QUOTED)
        is_named = bool(wrong and wrong.names_source and wrong.problem is CitationProblem.NO_ENTRY)
        self.needs_entry = is_named and not self._removed_spans
        self.needs_citation = is_uncited or bool(wrong and not self.needs_entry)
        self._is_quoted = finding.attribution in (Attribution.QUOTED, Attribution.QUOTED_AND_CITED)
        is_copied = finding.code is FindingCode.COPIED or isinstance(fault, Patchwriting)
        self._needs_marks = is_copied and not self._is_quoted
        own_spans = (
            [] if finding.attribution is Attribution.NONE else [c.parenthetical for c in citations]
        )
        skipped_spans = [*own_spans, *self._removed_spans]
        self._alignment = PassageAlignment(self._text, self._span, finding.source, skipped_spans)

    def create_fix(self, writer: CitationWriter | None) -> QuickFix:
        citations: list[str] = []

        def cite_span(span: Span) -> str:
            if not (writer and self.needs_citation):
                return ""
            citations.append(writer.format_citation(self._alignment.get_page_labels(span)))
            return citations[-1]

        edits = list(self._correct_wording())
        if self._needs_marks:
            edits += self._quote_verbatim_parts(cite_span)
        elif self.needs_citation:
            edits += (self._cite_quotations if self._is_quoted else self._cite_paragraphs)(
                cite_span
            )
        edits += (TextEdit(span, "") for span in self._removed_spans)
        edits = [edit.shift_by(self._offset) for edit in edits]
        if writer and self.needs_entry:
            writer.add_entry()
        if writer:
            edits += writer.edits
        citation = citations[0].lstrip(" ~")[:_MAX_TITLE_CITATION_CHARS] if citations else ""
        catalog_addition = writer.catalog_addition if writer else None
        return QuickFix(self._get_title(citation), merge_edits(edits), catalog_addition)

    def _get_title(self, citation: str) -> str:
        fault = self._finding.attribution_fault
        if isinstance(fault, Misquotation):
            return (
                f"Correct the quotation and cite {citation}"
                if citation
                else "Correct the quotation"
            )
        if self._needs_marks:
            return f"Quote and cite {citation}" if citation else "Add quotation marks"
        if not citation:
            return "Add the entry to the reference list"
        return (
            f"Replace the citation with {citation}"
            if self._removed_spans
            else f"Add the citation {citation}"
        )

    def _find_removed_spans(
        self, citations: Sequence[Citation], wrong: WrongCitation | None
    ) -> Iterator[Span]:
        """Yield pasted numbers, or a wrong citation of one work that is no part of a sentence."""
        extended_span = Span(self._span.start, self._span.end + _MAX_PASTED_NUMBER_DISTANCE_CHARS)
        for citation in citations:
            if wrong and wrong.problem is not CitationProblem.PASTED:
                is_wrong = citation.span == wrong.span.shift_by(self._span.start)
                is_removed = is_wrong and _is_replaceable(citation, wrong)
            else:  # a number in an uncited copy is the source's, since the writer's would count
                is_removed = (
                    bool(wrong or self._finding.attribution is Attribution.NONE)
                    and citation.form is CitationForm.NUMBERS
                    and not citation.label.startswith("(")
                    and citation.span.get_overlap(extended_span if wrong else self._span) > 0
                )
            if is_removed:
                prefix = self._text.raw[: citation.span.start]
                yield Span(len(prefix.rstrip(" ~\xa0")), citation.span.end)

    def _correct_wording(self) -> Iterator[TextEdit]:
        fault = self._finding.attribution_fault
        for span, quoted_text, source_text in (
            fault.differences if isinstance(fault, Misquotation) else ()
        ):
            span = span.shift_by(self._span.start)
            text = escape_markup(source_text, self._syntax_name)
            if not source_text:
                span = Span(len(self._text.raw[: span.start].rstrip()), span.end)
            elif not quoted_text:
                is_long = len(source_text.split()) > _MAX_RESTORED_WORDS
                text = self._get_ellipsis() if is_long else text
                is_spaced = " " in self._span.get_text(self._text.masked)
                text = f" {text}" if is_spaced else text
            yield TextEdit(span, text)

    def _get_ellipsis(self) -> str:
        return _ELLIPSES_BY_SYNTAX.get(self._syntax_name, "…")

    def _quote_verbatim_parts(self, cite_span: _Cite) -> list[TextEdit]:
        """Cite after the last quotation of each sentence."""
        parts = self._alignment.find_verbatim_parts(self._removed_spans)
        spans = [part.span for part in parts]
        if not self._finding.source or not self._finding.source.text:  # it is redacted
            spans = self._split_paragraphs()
        edits, ends = quote_spans(self._text, spans, self._marks)
        ellipsis = f"{self._get_ellipsis()} "
        edits += (create_insertion(o, ellipsis) for part in parts for o in part.ellipsis_offsets)
        uncited_start = None
        for (span, next_span), end in zip(pairwise([*spans, None]), ends, strict=True):
            assert span
            uncited_start = span.start if uncited_start is None else uncited_start
            if not next_span or _SENTENCE_END.search(self._text.masked, end, next_span.start):
                edits.append(create_insertion(end, cite_span(Span(uncited_start, end))))
                uncited_start = None
        return edits

    def _split_paragraphs(self) -> list[Span]:
        tokens = self._alignment.tokens
        token_range = tokens.find_range(self._span)
        is_start = tokens.flags[token_range][1:] & PARAGRAPH_START
        inner_starts = (np.flatnonzero(is_start) + token_range.start + 1).tolist()
        bounds = pairwise([token_range.start, *inner_starts, token_range.stop])
        ranges = [(start, end) for start, end in bounds if start < end]
        long_ranges = [
            (start, end) for start, end in ranges if end - start >= _MIN_PARAGRAPH_TOKENS
        ]
        text = self._text.masked
        return [trim_period(text, tokens.get_span(text, *r)) for r in long_ranges or ranges]

    def _cite_paragraphs(self, cite_span: _Cite) -> list[TextEdit]:
        return [
            create_insertion(self._find_citation_offset(span), cite_span(span))
            for span in self._split_paragraphs()
        ]

    def _find_citation_offset(self, span: Span) -> int:
        """Return the end of the last sentence of `span` if that is near, or else `span.end`."""
        tokens, text = self._alignment.tokens, self._text.masked
        token_range = tokens.find_range(span)
        starts = np.flatnonzero(tokens.flags[token_range.stop :] & SENTENCE_START)
        end_token = token_range.stop + int(starts[0]) if starts.size else len(tokens)
        end = trim_period(text, tokens.get_span(text, token_range.start, end_token)).end
        end = end if end - span.end <= _MAX_SENTENCE_END_DISTANCE_CHARS else span.end
        return next((s.start for s in self._removed_spans if s.start <= end <= s.end), end)

    def _cite_quotations(self, cite_span: _Cite) -> Iterator[TextEdit]:
        """Cite after the last quotation in each paragraph."""
        text = self._text.masked
        quotations = [span for span in find_quotations(self._text) if span.get_overlap(self._span)]
        uncited_start = self._span.start
        for quotation, next_quotation in pairwise((*(quotations or [self._span]), None)):
            assert quotation
            end = quotation.end
            if next_quotation and not _has_line_break(text[end : next_quotation.start]):
                continue
            citation = cite_span(Span(uncited_start, end))
            uncited_start = end
            content_end = quotation.start + len(quotation.get_text(text).rstrip())
            ending = _PERIOD_AND_CLOSING_MARK.search(self._text.raw[end - 4 : end])
            if _has_line_break(text[content_end:end]):  # masked markup that closes a block
                yield create_insertion(content_end, citation)
            elif ending and citation[0] in " ~":  # a note's mark follows the period
                yield TextEdit(Span(end - len(ending[0]), end), f"{ending[1]}{citation}.")
            else:
                yield create_insertion(end, citation)


def _is_replaceable(citation: Citation, wrong: WrongCitation) -> bool:
    if citation.is_narrative:
        return False
    match citation.form:
        case CitationForm.NAMES:
            return ";" not in citation.names and not wrong.names_source
        case CitationForm.NUMBERS:
            is_remark = wrong.problem is CitationProblem.EMPTY_NOTE
            return len(parse_numbers(citation.label)) == 1 and not is_remark
        case CitationForm.KEYS:
            return "," not in citation.label
    return citation.form is CitationForm.PREVIOUS


def _has_line_break(text: str) -> bool:
    return "\n" in text or "\u2029" in text
