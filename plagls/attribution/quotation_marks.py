"""Adds quotation marks of the kind that a draft already uses."""

import re
from collections.abc import Iterator, Sequence

from plagls.attribution.quotations import find_quotations
from plagls.attribution.text_edits import TextEdit, create_insertion
from plagls.core.spans import Span
from plagls.parsing.document import INLINE_MASK, MaskedText

type Marks = tuple[str, str]  # opening and closing

_MAX_QUOTED_TERM_CHARS = 120  # a new quotation is extended to contain such a term
_DOUBLE_MARK = re.compile(rf'{INLINE_MASK}*+["“”„]{INLINE_MASK}*+')
_MARKS_BY_SYNTAX = {"latex": ("``", "''"), "html": ("&ldquo;", "&rdquo;"), "typst": ('"', '"')}
_TYPOGRAPHIC_MARKS = (  # in order of precedence
    ("„", "“"),
    ("„", "”"),
    ("「", "」"),
    ("“", "”"),
    ("«\xa0", "\xa0»"),
    ("« ", " »"),
    ("«", "»"),
)
_ASCII_INNER_MARKS = {'"': ("'", "'"), "``": ("{}`", "'{}"), "&ldquo;": ("&lsquo;", "&rsquo;")}


def select_marks(text: str, syntax_name: str) -> Marks:
    """Return the opening and closing quotation marks of the syntax, or else those in `text`."""
    if syntax_name in _MARKS_BY_SYNTAX:
        return _MARKS_BY_SYNTAX[syntax_name]
    for opening, closing in _TYPOGRAPHIC_MARKS:
        if opening in text and closing in text:
            return opening, closing
    return '"', '"'


def get_title_marks(marks: Marks) -> Marks:
    return marks if marks[0] in _ASCII_INNER_MARKS else ("“", "”")


def quote_spans(
    masked_text: MaskedText, spans: Sequence[Span], marks: Marks
) -> tuple[list[TextEdit], list[int]]:
    """Return the edits that put each of `spans` between `marks`, and the end of each quotation."""
    text = masked_text.masked
    opening, closing = marks
    quoted_terms = [
        quotation
        for quotation in find_quotations(masked_text)
        if quotation.end - quotation.start <= _MAX_QUOTED_TERM_CHARS
    ]
    edits: list[TextEdit] = []
    ends: list[int] = []
    for span in spans:
        enclosed_spans = [span, *(term for term in quoted_terms if term.get_overlap(span))]
        start = min(enclosed.start for enclosed in enclosed_spans)
        end = max(enclosed.end for enclosed in enclosed_spans)
        if ends and start < ends[-1]:
            start = max(span.start, ends[-1])
            end = max(end, ends[-1])
        if text.count("(", start, end) > text.count(")", start, end) and text.startswith(")", end):
            end += 1
        edits.append(create_insertion(start, opening))
        edits += _replace_nested_marks(masked_text, Span(start, end), opening)
        edits.append(create_insertion(end, closing))
        ends.append(end)
    return edits, ends


def _replace_nested_marks(
    masked_text: MaskedText, span: Span, outer_mark: str
) -> Iterator[TextEdit]:
    """Yield edits that replace double marks in `span` with single ones that suit `outer_mark`."""
    typographic_marks = ("‚", "‘") if outer_mark == "„" else ("‘", "’")
    opening, closing = _ASCII_INNER_MARKS.get(outer_mark, typographic_marks)
    for mark in _DOUBLE_MARK.finditer(masked_text.masked, *span):
        is_opening = mark.start() == span.start or masked_text.raw[mark.start() - 1] in " \t\r\n([—"
        yield TextEdit(Span(*mark.span()), opening if is_opening else closing)
