"""The works that a draft lists: its reference list, its notes and its catalog."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from plagls.attribution.citation_types import CIRCLED_NUMBERS, SUPERSCRIPTS
from plagls.attribution.notes import expand_references
from plagls.attribution.reference_lists import find_list_headings, find_reference_lists
from plagls.bibliography.bibitems import BIBITEM
from plagls.bibliography.names import split_normalized_words
from plagls.core.draft_catalog import DraftCatalog
from plagls.core.metadata import DocumentMetadata
from plagls.core.spans import Span, merge_spans
from plagls.parsing.document import INLINE_MASK, AnnotationKind, MaskedText

_UNTITLED_LIST_SEARCH_CHARS = 30_000  # at the end of a draft
_MAX_ENTRY_CHARS = 1000
_MIN_UNTITLED_LIST_LINES = 3
_LABEL = re.compile(
    r"(?<![^\s\[])(?:[\[［]\s*(\d{1,4})\s*[\]］]|\((\d{1,4})\)"
    r"|(\d{1,4})(?: ?[.)．](?!\d)|(?=[ \t]+[^\W\d_a-z])))"
)
_WORD = re.compile(r"\w")
_MARKUP_LABEL = re.compile(r"^[ \t]*(\d{1,4})[.)](?=\s)", re.MULTILINE)
_ALPHABETIC_LABEL = re.compile(r"\[([A-Z][A-Za-z]{1,4}\+?\d\d[a-z]?)\]")
_NOTE_LINE = re.compile(rf"\n[ \t]*([{SUPERSCRIPTS}]+|[{CIRCLED_NUMBERS}])([^\n]+)")
_NOTE_MARK = re.compile(rf"\s*([{SUPERSCRIPTS}]+)")
_ENTRY_BREAK = re.compile(r"\n\s*\n|\u2029|(?<=[.\d)。])[ \t\r]*\n(?![ \t]*(?:[a-z(\d]))")
_REPEATED_AUTHOR = re.compile(r"[-—_–]{3}")
_OTHER_LIST_HEADING = re.compile(r"notes|further", re.IGNORECASE)
_PARENTHESIZED_FIRST_NUMBER = re.compile(r"\(1[,)–-]")


class ListEntry(NamedTuple):
    label: str  # its number or key, or ""
    text: str
    is_repeat: bool = False  # `text` starts with that of an earlier entry or note


@dataclass(frozen=True)
class DraftWorks:
    """It has no offsets, so an edit outside the lists and notes leaves it equal."""

    entries: tuple[ListEntry, ...] = ()
    notes: tuple[ListEntry, ...] = ()
    catalog: DraftCatalog = DraftCatalog()  # noqa: RUF009
    # From the start of the reference list on. Empty unless the draft certainly has one.
    list_words: frozenset[str] = frozenset()
    list_numbers: frozenset[str] = frozenset()  # every number there that may be a label
    has_parenthesized_numbers: bool = False  # otherwise "(3)" is a page

    @cached_property
    def texts_by_label(self) -> dict[str, list[str]]:
        """A label repeats if each chapter or page has its own numbers."""
        texts: dict[str, list[str]] = {}
        for label, text, _ in (*self.entries, *self.notes):
            texts.setdefault(label, []).append(text)
        texts.pop("", None)
        return texts

    @cached_property
    def works_by_key(self) -> dict[str, DocumentMetadata]:
        """Keys are case-folded, as BibTeX's are."""
        return {entry.citation_key.casefold(): entry for entry in self.catalog.entries}

    @property
    def last_number(self) -> int:
        """The highest number in the reference list, or 0 if it is not numbered."""
        return max((int(label) for label, *_ in self.entries if label.isdecimal()), default=0)


NO_WORKS = DraftWorks()


def normalize_label(label: str) -> str:
    """Convert raised and circled digits, and remove the caret of a Markdown note."""
    return unicodedata.normalize("NFKC", label).removeprefix("^")


def find_list_spans(text: MaskedText) -> list[tuple[Span, str]]:
    """Return each reference list without its heading, and the heading or ""."""
    masked = text.masked
    headings = find_list_headings(masked)
    start = min(
        (
            *(a.start for a in text.annotations if a.kind is AnnotationKind.BIBLIOGRAPHY),
            *(heading.start for heading in headings),
            max(0, len(masked) - _UNTITLED_LIST_SEARCH_CHARS) if not headings else len(masked),
        )
    )
    spans = [s.shift_by(start) for s in find_reference_lists(text.get_slice(start, len(masked)))]
    boundaries = [
        a.start for a in text.annotations if a.kind in (AnnotationKind.HEADING, AnnotationKind.NOTE)
    ]
    boundaries += (*(heading.start for heading in headings), len(masked))
    lists = []
    for heading in headings:
        section = Span(heading.end, min(offset for offset in boundaries if offset >= heading.end))
        ends = [min(span.end, section.end) for span in spans if span.get_overlap(section)]
        if len(numbers := _find_numbers(text, section)) >= _MIN_UNTITLED_LIST_LINES:
            _, (_, last_label_end) = numbers[-1]
            ends.append(last_label_end)
        if end := max(ends, default=0):
            # The last entries may be of a form that is not recognized.
            if section.end - end < _MAX_ENTRY_CHARS:
                end = section.end
            lists.append((Span(section.start, end), heading.get_text(masked)))
    notes = merge_spans(
        Span(a.start, a.end) for a in text.annotations if a.kind is AnnotationKind.NOTE
    )
    taken_spans = [*(span for span, _ in lists), *notes]
    lists += ((span, "") for span in spans if not any(map(span.get_overlap, taken_spans)))
    return sorted(lists)


def read_draft_works(text: MaskedText, catalog: DraftCatalog) -> DraftWorks:
    entries: list[ListEntry] = []
    list_start = len(text.masked)
    for span, heading in find_list_spans(text):
        list_entries = list(_split_entries(text, span))
        entries += list_entries
        is_certain = bool(heading) or len(list_entries) >= _MIN_UNTITLED_LIST_LINES
        if is_certain and not _OTHER_LIST_HEADING.search(heading):
            list_start = min(list_start, span.start)
    list_text = text.masked[list_start:]
    # Another file's list adds no `list_words`, because a quick fix could not add an entry to it.
    entries = entries or [ListEntry(*entry) for entry in catalog.typed_entries]
    return DraftWorks(
        tuple(ListEntry(*entry) for entry in expand_references(entries)),
        tuple(ListEntry(*note) for note in expand_references(_read_notes(text))),
        catalog,
        frozenset(split_normalized_words(list_text)),
        frozenset("".join(groups) for groups in _LABEL.findall(list_text)),
        bool(entries and _PARENTHESIZED_FIRST_NUMBER.search(text.masked, 0, list_start)),
    )


def clean_text(text: str) -> str:
    return " ".join(text[: 2 * _MAX_ENTRY_CHARS].replace(INLINE_MASK, "").split())


def _split_entries(text: MaskedText, span: Span) -> Iterator[ListEntry]:
    labels = (
        [(m[1], m.span()) for m in BIBITEM.finditer(text.raw, max(0, span.start - 200), span.end)]
        or [(m[1], m.span()) for m in _ALPHABETIC_LABEL.finditer(text.masked, *span)]
        or _find_numbers(text, span)
    )
    if labels:
        bounds = pairwise([*labels, ("", (span.end, 0))])
        for number, ((label, (_, start)), (_, (end, _))) in enumerate(bounds, 1):
            entry = clean_text(text.masked[start:end])
            yield ListEntry(label, entry)
            if not label.isdecimal():  # LaTeX numbers its entries too
                yield ListEntry(str(number), entry, is_repeat=True)
        return
    # A word processor's list has numbers that are not in the text.
    items = [
        clean_text(text.masked[a.start : a.end])
        for a in text.annotations
        if a.kind is AnnotationKind.LIST and span.start <= a.start < span.end
    ]
    if len(items) > 1:
        yield from (ListEntry(str(number), item) for number, item in enumerate(items, 1))
        return
    authors = ""
    for item in filter(None, map(clean_text, _ENTRY_BREAK.split(span.get_text(text.masked)))):
        if dashes := _REPEATED_AUTHOR.match(item):
            item = authors + item[dashes.end() :]
        authors = item.partition(",")[0]
        yield ListEntry("", item)


def _find_numbers(text: MaskedText, span: Span) -> list[tuple[str, tuple[int, int]]]:
    """Return the labels that count up from 1, in the form of the first.

    One at the start of a line is preferred, but a PDF's entries may be joined in one paragraph.
    """
    start = text.raw.rfind("\n", 0, span.start) + 1
    masked = text.masked[: span.end].replace(INLINE_MASK, " ")
    matches = list(_LABEL.finditer(masked, start))
    if not matches or _WORD.search(masked, span.start, matches[0].start()):
        matches = list(_MARKUP_LABEL.finditer(text.raw, start, span.end))  # a Markdown list
        if matches and not masked[span.start : matches[0].start()].strip():
            return [(str(number), match.span()) for number, match in enumerate(matches, 1)]
        return []
    form = re.sub(r"[\d\s]", "", matches[0][0])
    matches_by_number: dict[int, list[re.Match[str]]] = {}
    for match in matches:
        if re.sub(r"[\d\s]", "", match[0]) == form:
            matches_by_number.setdefault(int("".join(match.groups(""))), []).append(match)
    labels: list[tuple[str, tuple[int, int]]] = []
    offset = 0
    while candidates := [
        m for m in matches_by_number.get(len(labels) + 1, ()) if m.start() >= offset
    ]:
        match = max(candidates, key=lambda m: _starts_line(text.masked, m.start()))
        labels.append((str(len(labels) + 1), match.span()))
        offset = match.end()
    return labels


def _starts_line(text: str, offset: int) -> bool:
    return text[max(0, offset - 40) : offset].rstrip(" \t").endswith(("\n", "\u2029"))


def _read_notes(text: MaskedText) -> Iterator[ListEntry]:
    citations = [a for a in text.annotations if a.kind is AnnotationKind.CITATION]
    notes = [a for a in text.annotations if a.kind is AnnotationKind.NOTE]
    citation_index = 0
    for _, start, end, label in notes:
        if mark := _NOTE_MARK.match(text.masked, start, end):
            label, start = mark[1], mark.end()
        parts = [text.masked[start:end]]
        while citation_index < len(citations) and citations[citation_index].start < end:
            citation = citations[citation_index]
            citation_index += 1
            if citation.start > start:  # masked, so it is added in a form that is recognized
                parts.append(f"(@{clean_text(citation.label)})")
        yield ListEntry(normalize_label(label), clean_text(" ".join(parts)))
    if not notes and not text.masked.isascii():
        for label, note in _NOTE_LINE.findall(text.masked):
            yield ListEntry(normalize_label(label), clean_text(note))
