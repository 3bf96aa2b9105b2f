"""Looks at the works that a whole draft cites, apart from its matches."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from plagls.attribution.citation_types import Citation, CitationForm, CitationKind
from plagls.attribution.citations import MAX_SENTENCE_CHARS, find_citations
from plagls.attribution.draft_works import DraftWorks, find_list_spans
from plagls.attribution.library import ReferenceLibrary
from plagls.attribution.misquotation import EDITORIAL_MARK
from plagls.attribution.notes import is_remark, refers_to_previous_work
from plagls.attribution.quotations import find_quotations
from plagls.attribution.resolution import CITATION_KEY, CitationResolver, describe_work
from plagls.bibliography.works import WorkProfile, get_content_words
from plagls.core.attribution_faults import MissingQuotation
from plagls.core.findings import Attribution, Finding, FindingCode, Severity, Source
from plagls.core.spans import Span, merge_spans
from plagls.parsing.document import AnnotationKind, MaskedText

_MIN_QUOTATION_WORDS = 6  # a shorter one may be a term, or scare quotes
_MAX_CITATION_GAP_CHARS = 4  # after a quotation: punctuation and a space
_SENTENCE_BREAK = re.compile(r"[.!?]\s+[^\W\d_a-z]|\n\s*\n")
_UNRESOLVABLE_FORMS = (CitationForm.LOCATOR, CitationForm.OTHER)
_WORD = re.compile(r"\w\S*")


def list_unchecked_works(
    text: MaskedText, works: DraftWorks, library: ReferenceLibrary
) -> list[str]:
    """Return the listed and keyed works that match no reading, or the notes if there are none."""
    labels = (a.label for a in text.annotations if a.kind is AnnotationKind.CITATION)
    keys = (key.casefold() for label in labels for key in CITATION_KEY.findall(label))
    cited = [
        describe_work(entry)
        for key in keys
        if (entry := works.works_by_key.get(key))
        and not library.find_keyed_work(entry.citation_key)
    ]
    cited += (entry.text for entry in works.entries if not entry.is_repeat)
    if not cited:
        notes = (note.text for note in works.notes if not note.is_repeat)
        cited = [note for note in notes if not (is_remark(note) or refers_to_previous_work(note))]
    return [work for work in dict.fromkeys(cited) if work and not library.find_readings(work)]


def find_missing_quotations(
    text: MaskedText,
    matched_spans: Sequence[Span],
    works: DraftWorks,
    library: ReferenceLibrary,
    can_read: Callable[[Source], bool],
) -> Iterator[Finding]:
    """Yield information for each quotation outside `matched_spans` that its cited work lacks."""
    known_spans = merge_spans([*matched_spans, *(span for span, _ in find_list_spans(text))])
    quotations = [
        span
        for span in find_quotations(text)
        if _is_prose(span.get_text(text.masked)) and not _overlaps_any(span, known_spans)
    ]
    if not quotations:
        return
    citations = [c for c in find_citations(text) if c.kind is CitationKind.CITATION]
    citations.sort(key=attrgetter("span"))
    resolver = CitationResolver(text.masked, citations, works, library)
    for quotation in quotations:
        resolutions = [
            resolution
            for citation in _find_adjacent_citations(text.masked, quotation, citations)
            if (resolution := resolver.resolve_citation(citation)).works
        ]
        readings = [
            [p for work in resolution.works for p in library.find_readings(work)]
            for resolution in resolutions
        ]
        paths = {profile.path for profiles in readings for profile in profiles}
        has_several_works = any(len(r.works) > 1 and not r.is_one_work for r in resolutions)
        if len(paths) != 1 or not all(readings) or has_several_works:
            continue
        (path,) = paths
        if _is_title(quotation.get_text(text.masked), readings[0][0]):
            continue
        segments = _split_at_marks(text, quotation, citations)
        source = library.read_source(path, Span(0, 0))
        if can_read(source) and not all(library.contains_words(path, s) for s in segments):
            yield Finding(
                FindingCode.MISQUOTED,
                quotation,
                0.0,
                Severity.INFORMATION,
                Attribution.QUOTED_AND_CITED,
                Source(path, source.span, "", metadata=source.metadata),
                attribution_fault=MissingQuotation(),
            )


def _is_prose(quotation: str) -> bool:
    """A quoted title has capitals."""
    words = _WORD.findall(quotation)
    capitalized_count = sum(word[:1].isupper() for word in words)
    return len(words) >= _MIN_QUOTATION_WORDS and 2 * capitalized_count < len(words)


def _is_title(quotation: str, profile: WorkProfile) -> bool:
    return set(get_content_words(quotation)) <= set(get_content_words(profile.metadata.title))


def _overlaps_any(span: Span, sorted_spans: Sequence[Span]) -> bool:
    index = bisect_left(sorted_spans, span)
    return any(map(span.get_overlap, sorted_spans[max(0, index - 1) : index + 1]))


def _find_adjacent_citations(
    text: str, quotation: Span, citations: Sequence[Citation]
) -> list[Citation]:
    """Return those at the end of `quotation`, or else those that lead into it in its sentence."""
    start, end = (
        bisect_left(citations, offset, key=lambda citation: citation.span.start)
        for offset in (
            quotation.start - MAX_SENTENCE_CHARS,
            quotation.end + _MAX_CITATION_GAP_CHARS,
        )
    )
    nearby = [c for c in citations[start:end] if c.form not in _UNRESOLVABLE_FORMS]
    return [c for c in nearby if c.span.end >= quotation.end - 1] or [
        citation
        for citation in nearby
        if citation.is_narrative
        and citation.span.end <= quotation.start
        and not _SENTENCE_BREAK.search(text, citation.span.end, quotation.start)
    ]


def _split_at_marks(text: MaskedText, quotation: Span, citations: Sequence[Citation]) -> list[str]:
    marks = [Span(*mark.span()) for mark in EDITORIAL_MARK.finditer(text.raw, *quotation)]
    start = bisect_left(citations, quotation.start, key=lambda citation: citation.span.start)
    end = bisect_left(citations, quotation.end, key=lambda citation: citation.span.start)
    marks += (citation.span for citation in citations[start:end])
    offsets = [quotation.start, *(o for mark in merge_spans(marks) for o in mark), quotation.end]
    return [text.masked[start:end] for start, end in zip(offsets[::2], offsets[1::2], strict=True)]
