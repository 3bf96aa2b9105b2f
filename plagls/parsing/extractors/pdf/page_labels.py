"""Finds the page numbers that a reader of a PDF sees, which a citation must give."""

import re
from collections import Counter
from collections.abc import Sequence

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from plagls.parsing.extractors.pdf.glyphs import TextLine
from plagls.parsing.extractors.pdf.page_layout import get_edge_lines

_EDGE_NUMBER = re.compile(r"^\W*(\d{1,4})\b(?![.,:/–-]\d)|(?<![\d.,:/–-])\b(\d{1,4})\W*$")
_LABEL = re.compile(r"[A-Za-z]{0,3}-?\d{1,5}|[ivxlcIVXLC]{1,7}")
_MAX_EDGE_LINE_CHARS = 150
_MIN_NUMBERED_PAGES = 2


def read_declared_labels(pdf: pdfium.PdfDocument) -> list[str]:
    """Return the label of each page, which is "" if the file declares none that can be cited."""
    labels = map(pdf.get_page_label, range(len(pdf)))
    return [label if _LABEL.fullmatch(label) else "" for label in labels]


def find_page_labels(declared: Sequence[str], pages: Sequence[list[TextLine]]) -> tuple[str, ...]:
    """Return the label of each page, or () if they count from 1.

    Declared labels that count from 1 are a writer's default, so printed numbers override them.
    """
    ordinals = [str(number) for number in range(1, len(pages) + 1)]
    labels = [label or ordinal for label, ordinal in zip(declared, ordinals, strict=True)]
    if labels == ordinals and (shift := _find_printed_shift(pages)):
        labels = [
            str(number + shift if number + shift > 0 else number)
            for number in range(1, len(pages) + 1)
        ]
    return () if labels == ordinals else tuple(labels)


def _find_printed_shift(pages: Sequence[list[TextLine]]) -> int:
    """Return the printed number minus the ordinal, if most pages agree on it, and otherwise 0."""
    shifts = Counter[int]()
    for ordinal, lines in enumerate(pages, 1):
        shifts.update(
            {
                int(match[1] or match[2]) - ordinal
                for edge in get_edge_lines(lines)
                for line in edge
                if line.is_on_same_row(edge[0]) and len(line.text) <= _MAX_EDGE_LINE_CHARS
                for match in _EDGE_NUMBER.finditer(line.text)
            }
        )
    shift, count = max(shifts.items(), key=lambda item: (item[1], -abs(item[0])), default=(0, 0))
    return shift if count >= max(_MIN_NUMBERED_PAGES, len(pages) / 2) else 0
