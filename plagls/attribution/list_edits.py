"""Adds an entry to a draft's reference list, in the form of the entries that it has."""

import re

from plagls.attribution.text_edits import TextEdit, create_insertion
from plagls.bibliography.names import split_normalized_words
from plagls.core.spans import Span
from plagls.parsing.document import MaskedText

_ENTRY_LINE = re.compile(r"(?m)^([ \t]*(?:[-*+] |\\item |<(?:li|p)\b[^<>]*>)?)(?=[^\W\d_a-z])")
_HTML_ITEM_END = re.compile(r"</(li|p)>")
_END_OF_ENVIRONMENT = re.compile(r"\\end\s*\{thebibliography\}")


def add_bibitem(raw_text: str, key: str, entry: str) -> TextEdit | None:
    """Return None unless the draft has a `thebibliography` environment."""
    end = _END_OF_ENVIRONMENT.search(raw_text)
    return end and create_insertion(
        end.start(), f"\\bibitem{{{key}}} {entry}{_get_newline(raw_text)}"
    )


def add_list_entry(text: MaskedText, list_span: Span, entry: str, number: int = 0) -> TextEdit:
    """An entry with a `number` goes last. Any other goes before the first that sorts after it."""
    raw = text.raw
    content = list_span.get_text(text.masked)
    first_offset = list_span.end - len(content.lstrip())
    start = raw.rfind("\n", 0, first_offset) + 1
    end = list_span.start + len(content.rstrip())
    newline = _get_newline(raw)
    is_spaced = re.search(r"\n\s*\n", raw[start:end]) or "\n" not in raw[start:end]
    if item_end := _HTML_ITEM_END.search(raw, end - 1):
        label = f"[{number}] " if number and "[" in content else ""
        item = f"{newline}<{item_end[1]}>{label}{entry}</{item_end[1]}>"
        return create_insertion(item_end.end(), item)
    line_end = re.compile(r"[^\r\n]*").match(raw, end)
    assert line_end
    separator = newline * (2 if is_spaced else 1)
    if number:
        label_match = re.match(r"(\W*)\d+(\S*\s+)", raw[start:end])
        label = f"{label_match[1]}{number}{label_match[2]}" if label_match else f"[{number}] "
        return create_insertion(line_end.end(), f"{separator}{label}{entry}")
    entry_starts = [
        line
        for line in _ENTRY_LINE.finditer(raw, start, end)
        if line.start() == start or line[1].strip() or raw.endswith(separator, 0, line.start())
        if line.start() == start or raw[: line.start()].rstrip()[-1:] not in ",&"
    ]
    prefix = entry_starts[0][1] if entry_starts else ""
    sort_key = split_normalized_words(entry)
    # Without blank lines or bullets, a line that starts with a capital may continue an entry.
    for line in entry_starts if is_spaced or prefix.strip() else entry_starts[:1]:
        if split_normalized_words(raw[line.end() : line.end() + 100]) > sort_key:
            return create_insertion(line.start(), f"{prefix}{entry}{separator}")
    return create_insertion(line_end.end(), f"{separator}{prefix}{entry}")


def append_paragraph(raw_text: str, paragraph: str) -> TextEdit:
    return create_insertion(len(raw_text.rstrip()), 2 * _get_newline(raw_text) + paragraph)


def _get_newline(raw_text: str) -> str:
    return "\r\n" if "\r\n" in raw_text else "\n"
