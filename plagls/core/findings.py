"""Matches and findings. They are data: `plagls.reports.messages` turns them into text."""

from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from plagls.core.attribution_faults import AttributionFault
from plagls.core.hidden_text import HiddenTextEvidence
from plagls.core.metadata import DocumentMetadata
from plagls.core.spans import Span, get_line_number
from plagls.core.style_evidence import StyleEvidence


class FindingCode(StrEnum):
    COPIED = "copied"
    REWORDED = "reworded"
    TRANSLATED = "translated"
    STYLE_SHIFT = "style-shift"
    HIDDEN_TEXT = "hidden-text"
    MISQUOTED = "misquoted"
    WRONG_CITATION = "wrong-citation"


class Attribution(StrEnum):
    NONE = "none"
    CITED = "cited"
    QUOTED = "quoted"
    QUOTED_AND_CITED = "quoted-and-cited"


class Severity(StrEnum):
    WARNING = "warning"
    INFORMATION = "information"
    HINT = "hint"


class SourceKind(StrEnum):
    """How a source relates to the checked document."""

    READING = "reading"
    CLASSMATE = "classmate"  # another student's submission to the same assignment
    EARLIER = "earlier"  # another student's work, not known to be later
    LATER = "later"  # another student's work that was submitted afterwards
    OWN = "own"  # other work by the same student

    @property
    def is_informational(self) -> bool:
        """True if a match with such a source counts against nobody."""
        return self in (SourceKind.LATER, SourceKind.OWN)


class PageStart(NamedTuple):
    offset: int  # in the reference
    number: int  # 1-based
    label: str  # the printed number


@dataclass(frozen=True, slots=True)
class Source:
    """The passage of a reference that a finding matches."""

    path: str | None  # absolute; None, like `text`, if the source is redacted
    span: Span
    text: str | None
    line: int = 0  # of `span.start`, 1-based; 0 if unknown
    page: int | None = None  # of `span.start`, 1-based
    page_unit: str = "page"
    metadata: DocumentMetadata = DocumentMetadata()  # noqa: RUF009
    kind: SourceKind = SourceKind.READING
    is_ocr: bool = False  # `text` may have recognition errors
    pages: tuple[PageStart, ...] = ()  # those that `span` touches

    @property
    def page_label(self) -> str:
        """The printed number of `page`, or "" if the reference has no pages."""
        return self.pages[0].label if self.pages else str(self.page or "")

    def narrow_to(self, span: Span) -> Source:
        """Return the part of this passage in `span`, which counts from the reference's start."""
        if self.text is None:
            return replace(self, span=span)
        relative_span = span.shift_by(-self.span.start)
        line = self.line and self.line + get_line_number(self.text, relative_span.start) - 1
        pages = [page for page in self.pages if page.offset < max(span.end, span.start + 1)]
        while len(pages) > 1 and pages[1].offset <= span.start:
            del pages[0]
        return replace(
            self,
            span=span,
            text=relative_span.get_text(self.text),
            line=line,
            page=pages[0].number if pages else self.page,
            pages=tuple(pages),
        )


@dataclass(frozen=True, slots=True)
class Finding:
    """Evidence about one passage of a checked document."""

    code: FindingCode
    span: Span
    score: float  # from 0 to 1
    severity: Severity = Severity.WARNING
    attribution: Attribution = Attribution.NONE
    source: Source | None = None
    other_sources: tuple[Source, ...] = ()  # other references that contain the passage
    is_obfuscated: bool = False  # with homoglyphs or zero-width characters
    attribution_fault: AttributionFault | None = None  # beyond missing marks or a missing citation
    is_reference_list: bool = False  # the passage is part of a bibliography
    style_evidence: StyleEvidence | None = None
    hidden_text: HiddenTextEvidence | None = None
    is_paraphrase: bool = False  # the evidence is shared meaning and order, not shared wording

    @property
    def sources(self) -> tuple[Source, ...]:
        return (self.source, *self.other_sources) if self.source else ()

    def shift_by(self, delta: int) -> Finding:
        # This runs for each finding on each edit, and dataclasses.replace is slower.
        return Finding(
            self.code,
            self.span.shift_by(delta),
            self.score,
            self.severity,
            self.attribution,
            self.source,
            self.other_sources,
            self.is_obfuscated,
            self.attribution_fault,
            self.is_reference_list,
            self.style_evidence,
            self.hidden_text,
            self.is_paraphrase,
        )


class ExactRun(NamedTuple):
    """Consecutive words that the checked document and a source share verbatim."""

    span: Span
    source_span: Span
    word_count: int


@dataclass(frozen=True, slots=True)
class Match:
    """A passage that a detector found in a reference, before its attribution is classified."""

    code: FindingCode
    span: Span
    score: float
    source: Source
    runs: tuple[ExactRun, ...] = ()  # of three words or more, sorted by `span`
    other_sources: tuple[Source, ...] = ()
    is_obfuscated: bool = False  # with homoglyphs or zero-width characters
    is_summary: bool = False  # it condenses a much longer text
    is_paraphrase: bool = False  # see `Finding`

    def shift_by(self, delta: int) -> Match:
        runs = tuple(
            ExactRun(span.shift_by(delta), source_span, word_count)
            for span, source_span, word_count in self.runs
        )
        return Match(
            self.code,
            self.span.shift_by(delta),
            self.score,
            self.source,
            runs,
            self.other_sources,
            self.is_obfuscated,
            self.is_summary,
            self.is_paraphrase,
        )
