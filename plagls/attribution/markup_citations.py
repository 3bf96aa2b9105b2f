"""Detects the citations that markup declares: keys, links, notes, fields and raised numbers."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import takewhile

from plagls.attribution.citation_types import (
    CLOSING_MARKS,
    SUPERSCRIPTS,
    Citation,
    CitationForm,
    normalize_citation_text,
)
from plagls.core.spans import Span
from plagls.parsing.document import INLINE_MASK, AnnotationKind, MaskedText

_RAISED_MARKUP_HINT = re.compile(r"\^|sup")
_RAISED_NUMBERS = re.compile(
    r"(?:<sup\b[^<>]*+>|\\textsuperscript\{|#super\[|:sup:`|\$(?:\{\})?\^\{?|(?<!\[)\^(?!\[))"
    r"(?:\\?\[|\{\[\})?(\d[\d,–\s-]*+)[^<>\n$^`]{0,20}?(?:</sup>|\}\$?|\](?!\^)|[`$^])"
)
_NOTE_POSITION = re.compile(rf"(?:[^\W\d]{{4}}|[.,;:{CLOSING_MARKS})。])[ {INLINE_MASK}]*\Z")
_SHORT_WORD_POSITION = re.compile(rf"[^\W\d]{{2}}{INLINE_MASK}*\Z")
_EXPONENTS = ("2", "3")
_INLINE_NOTE = re.compile(r"\\(?:foot|end|side)note(?!text)|#footnote|\^\[")
_NARRATIVE_COMMAND = re.compile(r"@|\\(?:citet|citeauthor|textcite)", re.I)
_KEYED_COMMAND = re.compile(r"(?:\[[^\]@]{0,40})?@|\\\w*cite|#cite|:cite", re.I)


def find_markup_citations(masked_text: MaskedText) -> list[Citation]:
    citations = list(_find_annotated_citations(masked_text))
    if masked_text.raw is not masked_text.masked and _RAISED_MARKUP_HINT.search(masked_text.raw):
        citations += _find_raised_numbers(masked_text)
    return citations


def _find_annotated_citations(masked_text: MaskedText) -> Iterator[Citation]:
    raw, text, annotations = masked_text
    for index, (kind, start, end, label) in enumerate(annotations):
        span, empty_span = Span(start, end), Span(end, end)
        if kind is AnnotationKind.CITATION_FIELD:
            yield Citation(span, empty_span, label=label, form=CitationForm.FIELD)
        elif kind is AnnotationKind.NOTE and _INLINE_NOTE.match(raw, start):
            inner = takewhile(lambda a: a.start < end, annotations[index + 1 :])  # noqa: B023
            if not any(a.kind is AnnotationKind.CITATION and a.start > start for a in inner):
                note = normalize_citation_text(text[start:end])
                yield Citation(span, span, label=note, form=CitationForm.NOTE)
        elif kind is not AnnotationKind.CITATION or _INLINE_NOTE.match(raw, start):
            continue
        elif not raw[start:end].strip(SUPERSCRIPTS):
            number = unicodedata.normalize("NFKC", raw[start:end])
            yield Citation(span, empty_span, label=label, form=CitationForm.NOTE, note_label=number)
        elif raw.startswith("[^", start):
            key = label.removeprefix("^")
            yield Citation(span, empty_span, form=CitationForm.NOTE, note_label=key)
        else:
            is_narrative = bool(_NARRATIVE_COMMAND.match(raw, start))
            form = CitationForm.KEYS if _KEYED_COMMAND.match(raw, start) else CitationForm.OTHER
            yield Citation(span, empty_span, "", label, is_narrative, form=form)


def _find_raised_numbers(masked_text: MaskedText) -> Iterator[Citation]:
    """Yield numbers that markup raises, except exponents of a short symbol, as in km²."""
    for match in _RAISED_NUMBERS.finditer(masked_text.raw):
        prefix = masked_text.masked[max(0, match.start() - 8) : match.start()]
        if _NOTE_POSITION.search(prefix) or (
            match[1] not in _EXPONENTS and _SHORT_WORD_POSITION.search(prefix)
        ):
            span = Span(*match.span())
            yield Citation(span, span, label=match[1], form=CitationForm.NUMBERS)
