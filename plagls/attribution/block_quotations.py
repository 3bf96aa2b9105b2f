"""Detects block quotations that only layout marks: indentation, `>` or a separate paragraph."""

import re
from collections.abc import Iterator

from plagls.attribution.citations import has_trailing_citation
from plagls.core.spans import Span
from plagls.parsing.document import MaskedText

MAX_WRAPPED_LINE_CHARS = 120  # a longer line is a whole paragraph
_MAX_VERSE_LINE_CHARS = 55  # up to this width, a short line does not end a paragraph
_MAX_UNINDENTED_LINES = 40
_MAX_UNINDENTED_CHARS = 1200  # a longer paragraph without indentation is the author's own text
_MIN_INDENT_COLUMNS = 2

_LINE = re.compile(r"[^\n]*")
_LIST_ITEM = re.compile(r"[ \t]*(?:[-*•◦▪–]|\(?(?:\d{1,2}|[a-z])[.)])\s")
_LINE_FINAL_COLON = re.compile(r":[ \t\r]*\n\s*")
# "As she writes:" introduces a quotation. "Answer:" and "Question 2:" are headings.
_INTRODUCTION = re.compile(r"\S\s+(?:[^\W\dA-Z][\w'’-]*|\S*[)\]\"”])\s?:\Z")
_INDENTED_BLOCK = re.compile(r"\n(?:(?:[ ]{2}|[ ]?\t)[ \t]*+\S[^\n]*+(?:\n|\Z))++")
_PREFIXED_BLOCK = re.compile(r"\n(?:>[^\n]*+(?:\n|\Z))++")


def normalize_lines(text: str) -> str:
    """Return `text` with a line feed before every line, and no non-breaking spaces.

    The line feed before the first line shifts all offsets by one.
    """
    if "\n" not in text:
        text = text.replace("\r", "\n")
    return "\n" + text.replace("\u2029", "\n").replace("\xa0", " ")


def find_block_quotations(masked_text: MaskedText) -> Iterator[Span]:
    """Yield block quotations, unsorted and possibly overlapping."""
    text = normalize_lines(masked_text.masked)
    yield from (span.shift_by(-1) for span in _find_unindented_quotations(text))
    if masked_text.raw == masked_text.masked:  # indentation is not significant in markup
        for block in _PREFIXED_BLOCK.finditer(text):
            yield Span(block.start(), block.start() + len(block.group()[1:].rstrip()))
        for block in _INDENTED_BLOCK.finditer(text):
            if span := _parse_indented_quotation(text, block.start() + 1, block.end()):
                yield span.shift_by(-1)


def _has_introduction_before(text: str, offset: int) -> bool:
    return bool(_INTRODUCTION.search(text[max(0, offset - 40) : offset]))


def _find_unindented_quotations(text: str) -> Iterator[Span]:
    """Yield paragraphs that follow an introduction with a colon and end with a citation."""
    for colon in _LINE_FINAL_COLON.finditer(text):
        start = line_start = colon.end()
        if not _has_introduction_before(text, colon.start() + 1) or _LIST_ITEM.match(text, start):
            continue
        max_width = 0
        for _ in range(_MAX_UNINDENTED_LINES):
            line = _LINE.match(text, line_start)
            assert line
            content = line.group().rstrip()
            if not content or content.endswith(":") or line.end() - start > _MAX_UNINDENTED_CHARS:
                break
            search_start = max(start, line_start - MAX_WRAPPED_LINE_CHARS)
            if has_trailing_citation(text, search_start, line.end()):
                yield Span(start, line_start + len(content))
                break
            max_width = max(max_width, len(content))
            is_short = max_width > _MAX_VERSE_LINE_CHARS and len(content) < 0.75 * max_width
            is_last_line = len(content) > MAX_WRAPPED_LINE_CHARS or (
                is_short and content.endswith((".", "!", "?"))
            )
            line_start = min(line.end() + 1, len(text))
            # The citation may be on a line of its own.
            if is_last_line and not text.startswith("(", line_start):
                break


def _get_indent_columns(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))


def _parse_indented_quotation(text: str, start: int, end: int) -> Span | None:
    """Return the span of the indented block `text[start:end]`, or None if it is no quotation."""
    block = text[start:end].rstrip()
    lines = block.split("\n")
    preceding_text = text[max(0, start - 4000) : start]
    lead_in = preceding_text.rstrip()
    previous_line = lead_in.rpartition("\n")[2]
    if not lead_in or _LIST_ITEM.match(block) or _LIST_ITEM.match(previous_line):
        return None
    block_indent = min(map(_get_indent_columns, lines))
    if block_indent < _get_indent_columns(previous_line) + _MIN_INDENT_COLUMNS:
        return None
    # A single indented line needs more evidence, because it may be a first-line indent.
    is_wrapped = len(lines) > 1 and max(map(len, lines)) <= MAX_WRAPPED_LINE_CHARS
    follows_blank_line = preceding_text.count("\n", len(lead_in)) > 1
    following_text = text[end : end + 2 * MAX_WRAPPED_LINE_CHARS]
    is_whole_paragraph = (
        not following_text[:1].strip()
        or len(block) > MAX_WRAPPED_LINE_CHARS
        or block[-1] in ".!?)]"
    )
    if is_wrapped:
        is_quotation = follows_blank_line or lead_in.endswith(":")
    elif len(lines) > 1 or not is_whole_paragraph:
        is_quotation = False
    else:
        is_cited_between_unindented_lines = (
            len(previous_line) > _MAX_VERSE_LINE_CHARS
            and not _get_indent_columns(following_text.lstrip("\r\n"))
            and has_trailing_citation(text, start, start + len(block))
        )
        is_quotation = is_cited_between_unindented_lines or _has_introduction_before(
            lead_in, len(lead_in)
        )
    if not is_quotation:
        return None
    return Span(start + len(block) - len(block.lstrip()), start + len(block))
