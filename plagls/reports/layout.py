"""Splits a document into the headings, paragraphs and tables that an HTML report shows."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from plagls.analysis.segmentation import PARAGRAPH_START, analyze_text
from plagls.core.spans import Span, get_page_number, merge_spans
from plagls.parsing.document import INLINE_MASK, AnnotationKind, MaskedText, ParsedDocument
from plagls.parsing.incremental import parse_markup
from plagls.parsing.registry import find_syntax
from plagls.reports.escaping import shorten_text
from plagls.reports.hidden_text import mask_hidden_text

_MAX_HEADING_CHARS = 48  # in a location
_MAX_TABLE_COLUMNS = 63  # Word's limit
_MIN_ANNOTATED_FRACTION = 0.8  # of a paragraph; less is inline markup, such as a quotation
_BLOCK_KINDS = (
    AnnotationKind.TABLE,
    AnnotationKind.HEADING,
    AnnotationKind.NOTE,
    AnnotationKind.LIST,
    AnnotationKind.QUOTATION,
)
_LINE_END = re.compile(r"\r\n?|\n")
_OTHER_LINE_END = re.compile(r"\r\n?|[\f\u2028]")
_BLANK_LINES = re.compile(r"\n\s{0,999}\n")
_LINE = re.compile(r"[^\s\u2060][^\r\n\f\u2029]*")
_EXTRACTED_PARAGRAPH = re.compile(r"[^\s\u2060](?:[^\n\f\u2029]|\n(?!\n))*")
_HTML_CELL_TAG = re.compile(r"<t([rdh])\b", re.IGNORECASE)

type TableRows = list[list[Span]]


class Block(NamedTuple):
    kind: str  # "paragraph", or a value of _BLOCK_KINDS
    span: Span
    location: str  # such as "“Methods”, paragraph 2"
    rows: TableRows  # of a table


class DocumentLayout(NamedTuple):
    document: ParsedDocument
    text: str  # as displayed, with the offsets of `document.text`
    blocks: list[Block]

    def format_location(self, offset: int) -> str:
        """Return the page of `offset`, or else its heading and paragraph."""
        if page := get_page_number(self.document.page_starts, offset):
            return f"{self.document.page_unit} {page}"
        index = bisect_right(self.blocks, offset, key=lambda block: block.span.end)
        return self.blocks[min(index, len(self.blocks) - 1)].location if self.blocks else ""


def build_layout(path: str, document: ParsedDocument) -> DocumentLayout:
    source = document.text
    spans_by_kind = {
        kind: merge_spans(Span(a.start, a.end) for a in source.annotations if a.kind is kind)
        for kind in _BLOCK_KINDS
    }
    if document.is_extracted and not path.lower().endswith(".pdf"):
        text, block_pattern = source.masked, _EXTRACTED_PARAGRAPH
    else:
        text = source.masked if _is_html(path) else source.raw
        text = _unwrap_lines(mask_hidden_text(source, text), source.masked)
        structure = [*spans_by_kind[AnnotationKind.HEADING], *spans_by_kind[AnnotationKind.TABLE]]
        text, block_pattern = _mask_markup(text, source.masked, merge_spans(structure)), _LINE
    blocks: list[Block] = []
    heading = ""
    paragraph_count = table_count = 0
    for kind, start, spans in _group_paragraphs(text, block_pattern, spans_by_kind):
        span = Span(spans[0].start, spans[-1].end)
        rows = []
        if kind == AnnotationKind.HEADING:
            title = shorten_text(
                normalize_breaks(span.get_text(text)), _MAX_HEADING_CHARS, placeholder="…"
            )
            heading, paragraph_count, position = f"“{title}”", 0, "heading"
        elif kind == AnnotationKind.TABLE:
            table_count += 1
            rows, position = (
                _split_table(source, start, spans, _is_html(path)),
                f"table {table_count}",
            )
        else:
            paragraph_count += 1
            position = f"paragraph {paragraph_count}"
        location = f"{heading}, {position}" if heading else position
        blocks.append(Block(kind, span, "notes" if kind == AnnotationKind.NOTE else location, rows))
    return DocumentLayout(document, text, blocks)


def prepare_excerpt(path: str, text: str) -> str:
    """Mask HTML tags, and replace line ends inside paragraphs with spaces. Offsets are kept."""
    if _is_html(path) and (syntax := find_syntax(path)):
        text = parse_markup(text, syntax.parse_block).masked
    return _unwrap_lines(text, text)


def normalize_breaks(text: str) -> str:
    """Remove inline masks, convert breaks to LF, and collapse blank lines. Offsets change."""
    text = _OTHER_LINE_END.sub("\n", text.replace(INLINE_MASK, "")).replace("\u2029", "\n\n")
    return _BLANK_LINES.sub("\n\n", text)


def _is_html(path: str) -> bool:
    """An LMS stores a typed answer as HTML, whose tags the student never saw."""
    syntax = find_syntax(path)
    return syntax is not None and syntax.name == "html"


def _unwrap_lines(text: str, masked_text: str) -> str:
    tokens = analyze_text(masked_text)
    starts_paragraph = np.append(tokens.flags & PARAGRAPH_START, [PARAGRAPH_START])

    def unwrap_line(line_end: re.Match[str]) -> str:
        if starts_paragraph[tokens.starts.searchsorted(line_end.start())]:
            return line_end[0]
        return " " * len(line_end[0])

    return _LINE_END.sub(unwrap_line, text)


def _mask_markup(text: str, masked_text: str, spans: list[Span]) -> str:
    """Return `text` with each of `spans`, and any "#" before it, taken from `masked_text`."""
    parts: list[str] = []
    offset = 0
    for span in spans:
        before = text[offset : span.start].rstrip("#= ")
        parts += (before.ljust(span.start - offset), span.get_text(masked_text))
        offset = span.end
    return "".join(parts) + text[offset:]


def _group_paragraphs(
    text: str, pattern: re.Pattern[str], spans_by_kind: dict[AnnotationKind, list[Span]]
) -> Iterator[tuple[str, int, list[Span]]]:
    """Yield the kind, start and paragraphs of each block. Only a table has several paragraphs."""
    table = Span(0, 0)
    table_paragraphs: list[Span] = []
    for match in pattern.finditer(text):
        span = Span(match.start(), match.start() + len(match[0].rstrip()))
        kind, container = _classify_paragraph(span, spans_by_kind)
        if table_paragraphs and container != table:
            yield AnnotationKind.TABLE, table.start, table_paragraphs
            table_paragraphs = []
        if kind == AnnotationKind.TABLE:
            table = container
            table_paragraphs.append(span)
        else:
            yield kind, span.start, [span]
    if table_paragraphs:
        yield AnnotationKind.TABLE, table.start, table_paragraphs


def _classify_paragraph(
    paragraph: Span, spans_by_kind: dict[AnnotationKind, list[Span]]
) -> tuple[str, Span]:
    """Return the first kind that annotates most of `paragraph`, and the annotation's span."""
    middle = (paragraph.start + paragraph.end) // 2
    for kind, spans in spans_by_kind.items():
        index = bisect_right(spans, middle, key=lambda span: span.end)
        overlap = spans[index].get_overlap(paragraph) if index < len(spans) else 0
        if overlap > _MIN_ANNOTATED_FRACTION * (paragraph.end - paragraph.start):
            return kind, spans[index]
    return "paragraph", paragraph


def _split_table(
    source: MaskedText, start: int, paragraphs: list[Span], is_html: bool
) -> TableRows:
    """Arrange `paragraphs` in cells. An empty cell is an empty span."""
    rows: TableRows = []
    previous_end = min(start, paragraphs[0].start)
    has_cell_annotations = AnnotationKind.TABLE_CELL in _get_labels(
        source, Span(previous_end, paragraphs[-1].end)
    )
    for paragraph in paragraphs:
        cell_count = len(rows[-1]) if rows else 0
        gap = Span(previous_end, paragraph.start)
        if has_cell_annotations:
            labels = _get_labels(source, gap)
            starts_row = AnnotationKind.TABLE_ROW in labels
            column = int(labels.get(AnnotationKind.TABLE_CELL, cell_count - 1))
        else:
            starts_row, column = _parse_cell_separator(
                gap.get_text(source.raw), cell_count, is_html
            )
        previous_end = paragraph.end
        if starts_row or not rows:
            rows.append([])
        row = rows[-1]
        if row and column < len(row):
            row[-1] = Span(row[-1].start, paragraph.end)
        else:
            empty_count = min(column, _MAX_TABLE_COLUMNS) - len(row)
            row += [*[Span(paragraph.start, paragraph.start)] * empty_count, paragraph]
    column_count = min(max(map(len, rows)), _MAX_TABLE_COLUMNS)
    return [row + [Span(row[-1].end, row[-1].end)] * (column_count - len(row)) for row in rows]


def _get_labels(source: MaskedText, span: Span) -> dict[AnnotationKind, str]:
    """Return the last label of each kind of annotation that starts in `span` or at its end."""
    start_index = bisect_left(source.annotations, span.start, key=lambda a: a.start)
    end_index = bisect_right(source.annotations, span.end, key=lambda a: a.start)
    return {a.kind: a.label for a in source.annotations[start_index:end_index]}


def _parse_cell_separator(separator: str, cell_count: int, is_html: bool) -> tuple[bool, int]:
    """Return whether the text after the markup `separator` starts a row, and its column index.

    `cell_count` is the length of the current row.
    """
    if is_html:
        tags = "".join(_HTML_CELL_TAG.findall(separator)).lower()
        _, row_tag, cell_tags = tags.rpartition("r")
        return bool(row_tag), max(0, len(cell_tags) - 1 + (0 if row_tag else cell_count))
    _, line_break, line = separator.rpartition("\n")
    return bool(line_break), max(0, line.count("|") - 1) + (0 if line_break else cell_count)
