"""Separates the body text of PDF pages from footnotes, headers and footers."""

import re
import unicodedata
from collections import defaultdict
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from plagls.parsing.extractors.pdf.glyphs import TextLine

_MAX_HEADER_FOOTER_LINES = 3  # at each of the top and bottom edges
_MIN_HEADER_REPEATS = 3
_MAX_NOTE_HEIGHT_RATIO = 0.93  # relative to the line height of the body

SUPERSCRIPT_NUMBER = re.compile("([⁰¹²³⁴⁵⁶⁷⁸⁹]+)")
_PAGE_NUMBER = re.compile(
    r"(?!\d+[)\].]+\Z)"  # the wrapped end of a citation
    r"\W*(?:(?i:page|p\.|seite|página|pagina) ?)?(?:\d{1,4}|[ivx]{1,6})"
    r"(?: ?(?:of|/|von|de) ?\d+)?\W*"
)
_NOTE_START = re.compile(r"(?:(\d{1,3})(?!\d)[.)]?|(?=[*∗†‡§])) ?")


class PageLayout(NamedTuple):
    lines: list[TextLine]
    notes: dict[str, str]  # by number; the key "" has unnumbered notes and rotated text


def compute_body_line_height(pages: list[list[TextLine]]) -> float:
    """Return the median line height, weighted by text length."""
    heights = [line.height for lines in pages for line in lines for _ in line.text[::20]]
    return median(heights) if heights else 0


def get_edge_lines(lines: list[TextLine]) -> tuple[list[TextLine], list[TextLine]]:
    """Return the top lines and the bottom lines, each ordered from the page edge inward."""
    sorted_lines = sorted(
        (line for line in lines if not line.is_rotated), key=lambda line: line.top
    )
    return sorted_lines[:_MAX_HEADER_FOOTER_LINES], sorted_lines[::-1][:_MAX_HEADER_FOOTER_LINES]


def _get_repeat_key(line: TextLine) -> str:
    return re.sub(r"[\d\s]+", "", line.text)


def remove_headers_and_footers(pages: list[list[TextLine]]) -> list[list[TextLine]]:
    """Remove page numbers, and edge lines that repeat at the same position on other pages."""
    tops_by_key = defaultdict[str, list[float]](list)
    for top, bottom in map(get_edge_lines, pages):
        for line in {*top, *bottom}:
            tops_by_key[_get_repeat_key(line)].append(line.top)
    min_repeats = 2 if len(pages) <= 2 * _MIN_HEADER_REPEATS else _MIN_HEADER_REPEATS

    def is_header_or_footer(line: TextLine) -> bool:
        repeat_count = sum(
            abs(top - line.top) < line.height / 2 for top in tops_by_key[_get_repeat_key(line)]
        )
        is_repeated = repeat_count >= min_repeats and not re.search(r"(?i)\bibid\b", line.text)
        return is_repeated or bool(_PAGE_NUMBER.fullmatch(line.text))

    filtered_pages = []
    for lines in pages:
        removed_lines: set[TextLine] = set()
        for edge in get_edge_lines(lines):
            for line in edge:
                if is_header_or_footer(line):
                    removed_lines.add(line)
                elif not line.is_on_same_row(edge[0]):
                    break
        filtered_pages.append([line for line in lines if line not in removed_lines])
    # If at least 75% of the lines repeat, the pages are copies of one text, not only headers.
    return filtered_pages if sum(map(len, filtered_pages)) * 4 > sum(map(len, pages)) else pages


def _find_first_note_index(
    column: list[TextLine], body_height: float, cited_numbers: set[str]
) -> int:
    """Return the index at which the footnotes of `column` start, or its length if it has none.

    Footnotes are the trailing lines in small type, from a line that starts with a footnote symbol
    or with one of `cited_numbers`.
    """
    note_index = len(column)
    for index in reversed(range(1, len(column))):
        note_match = _NOTE_START.match(column[index].text)
        is_small = column[index].height <= body_height * _MAX_NOTE_HEIGHT_RATIO
        if note_match and (note_match[1] in cited_numbers or (is_small and not note_match[1])):
            note_index = index
        elif not is_small:
            break
    return note_index


def separate_notes(lines: list[TextLine], body_height: float) -> PageLayout:
    superscripts = SUPERSCRIPT_NUMBER.findall(" ".join(line.text for line in lines))
    cited_numbers = {unicodedata.normalize("NFKC", number) for number in superscripts}
    upright = [line for line in lines if not line.is_rotated]
    page = PageLayout([], defaultdict(str))
    column_starts = (
        index
        for index, (previous, current) in enumerate(pairwise(upright), 1)
        if current.bottom < previous.top
    )
    for start, end in pairwise([0, *column_starts, len(upright)]):
        note_index = start + _find_first_note_index(upright[start:end], body_height, cited_numbers)
        page.lines.extend(upright[start:note_index])
        number = ""
        for line in upright[note_index:end]:
            note_match = _NOTE_START.match(line.text)
            text = line.text
            if note_match and note_match[1] in cited_numbers and note_match[1] not in page.notes:
                number = note_match[1]
                text = text[note_match.end() :]
            page.notes[number] += f" {text}"
    for line in lines[len(upright) :]:
        page.notes[""] += f" {line.text}"
    return page
