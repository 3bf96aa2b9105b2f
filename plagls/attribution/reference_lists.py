"""Detects reference lists by the format of their entries.

A heading only lowers the evidence that an entry needs, so prose under one is never excluded.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from plagls.attribution.block_quotations import normalize_lines
from plagls.bibliography.names import CAPITAL_PATTERN, DATE_PATTERN, LINK_PATTERN, NAME_PATTERN
from plagls.core.metadata import YEAR_PATTERN
from plagls.core.spans import Span, merge_spans
from plagls.parsing.document import AnnotationKind, MaskedText

_MAX_ENTRY_CHARS = 900
_MAX_TITLE_LOWERCASE_WORDS = 36
_MAX_ENTRY_LOWERCASE_WORDS = 50
_MIN_SENTENCE_LOWERCASE_WORDS = 6
_MAX_ENTRY_SENTENCES = 3  # a title, a subtitle, and the title of a book or journal
_MAX_ENTRY_GAP_CHARS = 400  # a page footer or an unrecognized entry may lie between two entries
_MIN_AUTHORLESS_ENTRIES = 3  # in a list that has no heading and no recognized author

_INITIALS = rf"{CAPITAL_PATTERN}\.(?:[ -]?{CAPITAL_PATTERN}\b\.?){{0,3}}"
_ENTRY_START = re.compile(
    rf"""\n[ \t]*+(?![a-z]++\ [a-z]{{4}})
    (?P<entry>(?P<label>\[[\w+]{{1,8}}\][ \t]*+|\d{{1,3}}[.)]?[ \t]++|[-*•][ \t]++)?
    (?:(?P<author>{NAME_PATTERN}(?:\ {NAME_PATTERN})?
            (?:,\ ?{_INITIALS}|,?\ [A-ZА-Я]{{1,3}}(?:[,.]|\ \()
            |,\ {NAME_PATTERN}(?:\ {NAME_PATTERN})?(?:[.,:]|\ \(|\ and\ {CAPITAL_PATTERN})))
        |{_INITIALS}\ {NAME_PATTERN}|["“][^\W_a-z]|[-—_]{{3}}|{LINK_PATTERN}
        |{NAME_PATTERN}(?:\ (?:(?:of|for|on|and|the|&)\ ){{0,2}}{NAME_PATTERN}){{0,8}}+
            (?:[.,]\ |,?\ \(|\ et\ al)(?![a-z])
        |(?(label){CAPITAL_PATTERN}|(?!))))""",
    re.X,
)
_PUBLICATION_DATA = re.compile(
    rf"""\({DATE_PATTERN}(?:,\ [\w\ ]{{3,14}})?\)
        (?:[.,:]|\s+(?:{CAPITAL_PATTERN}|["“‘'\d])|\s*\Z)
    |[.,，]\s+{DATE_PATTERN}(?:[.,;:，]|\s+[A-Z][a-z]{{2}}[\ ;]|\s*\Z)(?![^()]{{0,60}}\))
    |(?:Jan|Feb|Mar|Apr|May|June?|July?|Aug|Sept?|Oct|Nov|Dec)\.\ {YEAR_PATTERN}
    |\d\ ?\(\d{{1,4}}(?:[-–]\d+)?\)[:,]|\d:\ ?\d+[-–]\d|\b[Vv]ol\.\ ?\d
    |{LINK_PATTERN}|\bISBN|\bPress\b
    |\w:\ {CAPITAL_PATTERN}[\w\ &.-]{{2,40}},\ {YEAR_PATTERN}""",
    re.X,
)
_FIELD_END = re.compile(r"[.。][\"”’']?(?:\s+|\Z)|,[\"”’]\s+|。|\n[ \t\r]*\n\s*")
_SHORT_LINE = re.compile(r"\n[ \t]*+([^\n]{2,60}+)(?![^\n])")
BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_URL = re.compile(rf"{LINK_PATTERN}\S+")
_IDEOGRAPH = re.compile(r"[\u3040-\u9fff]")
_CONTAINER_FIELD = re.compile(r"In:? |Retrieved |Available |Paper presented |.*\bpp\. ?\Z", re.S)
_TRAILING_PAGES_OR_YEAR = re.compile(rf"(?:\d[-–]\d+|, {YEAR_PATTERN}|\({YEAR_PATTERN}\))\.?\s*\Z")
_HEADING = re.compile(
    r"""[\W\d_]*(?:[IVX]+\.\ )?(?:(?:selected|annotated|primary|secondary|list\ of|cited)\ )?
    (?:references?(?:\ (?:list|cited))?|(?:works?|literature|sources)\ (?:cited|consulted)|sources
    |bibliogra\w+|citations|(?:end|foot)?notes|further\ reading|literat\w+|quellen\w*
    |r[eé]f[eé]r[eê]n\w+(?:\ bibliogr\w+)?|riferimenti(?:\ bibliografici)?|obras\ citadas
    |ouvrages\ cités|fuentes|fontes|bronnen\w*|käll\w+|kilder|lähteet|piśmiennictwo|kaynak\w+
    |irodalom\w*|(?:список\ )?(?:использованн\w+\ )?(?:литератур|источник)\w+
    |библиография|література|βιβλιογραφία|daftar\ pustaka|参考文献|參考文獻|참고\ ?문헌
    |المراجع|المصادر|منابع)[\W_]*""",
    re.X | re.I,
)


class _ReferenceEntry(NamedTuple):
    span: Span
    has_author: bool  # it starts with a name in bibliographic format: "Ames, J."
    has_publication_data: bool  # a date, pages or a URL, in the format of an entry


def find_reference_lists(masked_text: MaskedText) -> list[Span]:
    """Return reference lists, including their headings, as sorted and disjoint spans."""
    text = normalize_lines(masked_text.masked)
    spans = [
        span.shift_by(-1)
        for kind, start, end, _ in masked_text.annotations
        if kind is AnnotationKind.BIBLIOGRAPHY
        for span in _remove_prose_paragraphs(text, start + 1, end + 1)
    ]
    for entries in _find_entry_groups(text):
        start, end = entries[0].span.start, entries[-1].span.end
        previous_line_start, previous_line = _get_previous_line(text, start)
        published_entries = [entry for entry in entries if entry.has_publication_data]
        if _HEADING.fullmatch(previous_line) and (
            published_entries or any(entry.has_author for entry in entries)
        ):
            start = previous_line_start
        elif len(published_entries) < _MIN_AUTHORLESS_ENTRIES and (
            _is_continuation_line(text, start)
            or not any(entry.has_author for entry in published_entries)
        ):
            continue
        spans.append(Span(start - 1, end - 1))  # reverts the shift of normalize_lines
    return merge_spans(spans)


def find_list_headings(text: str) -> list[Span]:
    """Return each line that is only a heading such as "References"."""
    lines = _SHORT_LINE.finditer(normalize_lines(text))
    return [
        Span(*line.span(1)).shift_by(-1) for line in lines if _HEADING.fullmatch(line[1].rstrip())
    ]


def has_publication_data(text: str) -> bool:
    return bool(_PUBLICATION_DATA.search(text))


def _remove_prose_paragraphs(text: str, start: int, end: int) -> Iterator[Span]:
    """Yield the rest of a range that markup calls a bibliography. Anyone can apply that style."""
    run_start = start
    for separator in (*BLANK_LINE.finditer(text, start, end), None):
        paragraph_end = separator.end() if separator else end
        if _is_prose(text[start:paragraph_end].strip()):
            if run_start < start:
                yield Span(run_start, start)
            run_start = paragraph_end
        start = paragraph_end
    if run_start < end:
        yield Span(run_start, end)


def _is_prose(paragraph: str) -> bool:
    """Return whether `paragraph` has more sentences than the titles of its entries explain."""
    word_counts = list(map(_count_sentence_words, _FIELD_END.split(paragraph)))
    entry_count = len(_PUBLICATION_DATA.findall(paragraph))
    if not word_counts[0]:  # it may start with a name
        entry_start = _ENTRY_START.match(f"\n{paragraph}")
        has_author = bool(entry_start and entry_start["author"])
        entry_count = entry_count or int(has_author or bool(re.search(YEAR_PATTERN, paragraph)))
    return (
        sum(word_counts) > entry_count * _MAX_ENTRY_LOWERCASE_WORDS
        or sum(map(bool, word_counts)) > entry_count * _MAX_ENTRY_SENTENCES
    )


def _get_previous_line(text: str, offset: int) -> tuple[int, str]:
    """Return the start and the text of the last non-blank line before `offset`."""
    window_start = max(0, offset - 200)
    window = text[window_start:offset].rstrip()
    line = window.rpartition("\n")[2].lstrip()
    return window_start + len(window) - len(line), line


def _is_continuation_line(text: str, start: int) -> bool:
    """Return whether the line at `start` continues a wrapped sentence."""
    line_start, line = _get_previous_line(text, start)
    is_unfinished = len(line) > 50 and (line[-1].islower() or line[-1] in ",;(&")
    return is_unfinished and not BLANK_LINE.search(text, line_start, start)


def _find_entry_groups(text: str) -> Iterator[list[_ReferenceEntry]]:
    """Yield groups of consecutive entries. Each group is a candidate reference list."""
    entries: list[_ReferenceEntry] = []
    for entry_match, next_match in pairwise((*_ENTRY_START.finditer(text), None)):
        assert entry_match
        start = entry_match.start("entry")
        max_end = min(next_match.start() if next_match else len(text), start + _MAX_ENTRY_CHARS)
        entry = _parse_entry(text, start, max_end, has_author=bool(entry_match["author"]))
        if entry is None or _HEADING.fullmatch(entry.span.get_text(text)):
            continue
        if entries and _is_list_boundary(text[entries[-1].span.end : start]):
            yield entries
            entries = []
        entries.append(entry)
    if entries:
        yield entries


def _is_list_boundary(gap: str) -> bool:
    """Return whether `gap`, the text between two entries, is too long or contains a sentence."""
    if len(gap) > _MAX_ENTRY_GAP_CHARS:
        return True
    return any(_count_sentence_words(field) for field in _FIELD_END.split(gap))


def _count_sentence_words(field: str) -> int:
    """Return the number of lowercase words if `field` resembles a sentence, and otherwise 0."""
    words = _URL.sub("", field).split()
    lowercase_count = sum(map(str.islower, words))
    if not field.isascii():  # words in scripts without case count as lowercase
        lowercase_count += len(_IDEOGRAPH.findall(field)) // 2
        lowercase_count += sum(word.isalpha() and word.upper() == word.lower() for word in words)
    if lowercase_count >= _MIN_SENTENCE_LOWERCASE_WORDS and 2 * lowercase_count > len(words):
        return lowercase_count
    return 0


def _parse_entry(text: str, start: int, max_end: int, has_author: bool) -> _ReferenceEntry | None:
    """Return the entry that begins at `start` and ends by `max_end`, if there is one.

    An entry consists of names, numbers, capitalized phrases and at most one sentence, its title.
    """
    if blank_line := BLANK_LINE.search(text, start, max_end):
        max_end = blank_line.start()
    field_start = end = start
    has_title = False
    lowercase_count = 0
    while field_start < max_end:
        field_end = _FIELD_END.search(text, field_start, max_end)
        field = text[field_start : field_end.end() if field_end else max_end]
        sentence_word_count = _count_sentence_words(field)
        lowercase_count += sum(map(str.islower, field.split()))
        if (
            sentence_word_count > _MAX_TITLE_LOWERCASE_WORDS
            or lowercase_count > _MAX_ENTRY_LOWERCASE_WORDS
        ):
            break
        if sentence_word_count and not _CONTAINER_FIELD.match(field):
            if has_title or (field_start == start and not has_author):
                break
            has_title = True
            # A final sentence is a comment on the entry, unless it is in the title's position.
            if _TRAILING_PAGES_OR_YEAR.search(field) or _is_author_date(text[start:field_start]):
                end = field_start + len(field.rstrip())
        else:
            end = field_start + len(field.rstrip())
        field_start += len(field)
    if end <= start:
        return None
    has_publication_data = bool(_PUBLICATION_DATA.search(text[start:end]))
    return _ReferenceEntry(Span(start, end), has_author, has_publication_data)


def _is_author_date(prefix: str) -> bool:
    """Return whether `prefix` has the form "Ames, A. (2019).", which a title must follow."""
    return prefix.rstrip().endswith(").") and prefix.count("(") == 1 and ":" not in prefix
