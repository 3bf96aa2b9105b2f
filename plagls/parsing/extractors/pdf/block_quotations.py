"""Finds the paragraphs of a PDF that are set in as a block quotation."""

import re
from collections.abc import Sequence
from itertools import groupby

from plagls.parsing.extractors.pdf.glyphs import TextLine
from plagls.parsing.extractors.pdf.page_layout import PageLayout

type Paragraph = list[tuple[int, TextLine]]  # each line with its page index

LIST_ITEM_START = re.compile(r"[•◦▪■●‣\uf0a7\uf0b7]|\[\d{1,3}\] ")
_TRAILING_CITATION = re.compile(r"(?:\d[)\]]+|[⁰¹²³⁴-⁹])\.?$")
_MIN_INDENT_POINTS = 8  # Typst sets a quotation in by one em
_MAX_INDENT_POINTS = 110
_ALIGNMENT_POINTS = 2
_MAX_BODY_WIDTH_RATIO = 1.6  # relative to the block; a wider line spans two columns
_MAX_BLOCK_PARAGRAPHS = 12


def find_quoted_paragraphs(paragraphs: Sequence[Paragraph], pages: list[PageLayout]) -> set[int]:
    """Return the indices of each indented block that is introduced or ends with a citation."""
    quoted: set[int] = set()
    index = 0
    while index < len(paragraphs):
        end = index + 1
        previous = paragraphs[index - 1][-1][1] if index else None
        lead_in = previous if previous and previous.text.endswith((":", ",")) else None
        if (left := _get_left(paragraphs[index])) is not None:
            while (
                end < min(len(paragraphs), index + _MAX_BLOCK_PARAGRAPHS)
                and not _ends_with_citation(paragraphs[end - 1])
                and _continues_block(paragraphs[end], left)
            ):
                end += 1
            block = [item for paragraph in paragraphs[index:end] for item in paragraph]
            is_marked = lead_in or _ends_with_citation(block)
            if is_marked and len(block) > 1 and _is_set_in(block, left, lead_in, pages):
                quoted.update(range(index, end))
            else:
                end = index + 1
        index = end
    return quoted


def _ends_with_citation(paragraph: Paragraph) -> bool:
    return bool(_TRAILING_CITATION.search(paragraph[-1][1].text[-12:]))


def _get_left(paragraph: Paragraph) -> float | None:
    """Return the left edge on the first page, or None for a list item or a ragged edge."""
    _, items = next(groupby(paragraph, key=lambda item: item[0]))
    first, *others = (line for _, line in items)
    left = others[0].left if others else first.left
    is_hanging = first.left < left - _ALIGNMENT_POINTS
    is_ragged = bool(others) and abs(others[-1].left - left) > _ALIGNMENT_POINTS
    return None if is_hanging or is_ragged or LIST_ITEM_START.match(first.text) else left


def _continues_block(paragraph: Paragraph, left: float) -> bool:
    """A single line may be the indented first line of the body, unless it has the citation."""
    if len(paragraph) == 1 and not _ends_with_citation(paragraph):
        return False
    own_left = _get_left(paragraph) if len(paragraph) > 1 else paragraph[0][1].left
    return own_left is not None and abs(own_left - left) <= _ALIGNMENT_POINTS


def _is_set_in(
    block: Paragraph, left: float, lead_in: TextLine | None, pages: list[PageLayout]
) -> bool:
    """Compare `left` with that of the wider lines on the page, or else of `lead_in`."""
    width = max(line.right for _, line in block) - left
    body_lines = [
        line
        for line in pages[block[0][0]].lines
        if width < line.width < width * _MAX_BODY_WIDTH_RATIO and line.left < left < line.right
    ]
    indents = sorted(left - line.left for line in body_lines)
    indent = indents[len(indents) // 2] if len(indents) > 1 else 0
    if lead_in and not _MIN_INDENT_POINTS <= indent <= _MAX_INDENT_POINTS:
        indent = left - lead_in.left
    return _MIN_INDENT_POINTS <= indent <= _MAX_INDENT_POINTS
