"""Tracks the formatting that can hide the text of an RTF file."""

import re

from plagls.parsing.document import HiddenReason
from plagls.parsing.visibility import (
    BLACK,
    MAX_PAGE_POINTS,
    TWIPS_PER_POINT,
    WHITE,
    Color,
    TextAppearance,
)

DELETED = "deleted"  # a tracked deletion, which is dropped

_CHARACTER_WORDS = (
    *("v", "deleted", "cf", "fs", "charscalex", "highlight", "cb", "chcbpat", "chshdng"),
    *("outl", "shad", "embo", "impr"),
)
_PARAGRAPH_WORDS = ("cbpat", "shading", "intbl", "itap", "li")
_ROW_WORDS = ("trowd", "trcbpat", "clcbpat", "clcbpatraw", "clshdng", "cellx", "cell", "row")
CONTROL_WORDS = (*_CHARACTER_WORDS, *_PARAGRAPH_WORDS, *_ROW_WORDS, "plain", "pard", "shptxt")
_MAX_INDENT_TWIPS = MAX_PAGE_POINTS * TWIPS_PER_POINT
_COLOR_TABLE = re.compile(r"\{\\colortbl([^{}]*+)")
_COLOR = re.compile(r"\\red(\d{1,3})\s*+\\green(\d{1,3})\s*+\\blue(\d{1,3})")
_PAGE_FILL = re.compile(
    r"\{\\\*\\background\b.{0,2000}?\\sn fillColor\}\s*+\{\\sv (\d{1,8})\}", re.S
)
_BACKDROP = re.compile(r"\\shpfblwtxt1|\\sn fBehindDocument\}\s*+\{\\sv 1")


class RtfVisibility:
    def __init__(self, source: str) -> None:
        table = _COLOR_TABLE.search(source)
        entries = map(_COLOR.search, table[1].split(";") if table else ())
        self._colors = {
            index: (int(entry[1]), int(entry[2]), int(entry[3]))
            for index, entry in enumerate(entries)
            if entry
        }
        self._page_color: Color = WHITE
        if fill := _PAGE_FILL.search(source):
            red, green, blue, _ = int(fill[1]).to_bytes(4, "little")
            self._page_color = red, green, blue
        self.has_backdrop = bool(_BACKDROP.search(source))
        # The properties of each open group. They are replaced, never mutated.
        self._groups: list[dict[str, int]] = [{}]
        self._cell_colors: list[Color | None] = []
        self._row_color: Color | None = self._page_color
        self._next_cell_color: Color | None = self._page_color
        self._cell_index = 0

    def open_group(self) -> None:
        self._groups.append(self._groups[-1])

    def close_group(self) -> None:
        if len(self._groups) > 1:
            self._groups.pop()

    def apply_control_word(self, word: str, number: int) -> None:
        if word in _ROW_WORDS:
            self._apply_row_word(word, number)
        elif word in ("plain", "pard"):
            kept_words = _PARAGRAPH_WORDS if word == "plain" else _CHARACTER_WORDS
            self._groups[-1] = {
                k: v for k, v in self._groups[-1].items() if k in kept_words or k == "shptxt"
            }
        else:
            self._groups[-1] = self._groups[-1] | {word: number}

    def _apply_row_word(self, word: str, number: int) -> None:
        match word:
            case "trowd":
                self._cell_colors = []
                self._row_color = self._next_cell_color = self._page_color
            case "trcbpat":
                self._row_color = self._next_cell_color = self._colors.get(number, self._row_color)
            case "clcbpat" | "clcbpatraw":
                self._next_cell_color = self._colors.get(number, self._next_cell_color)
            case "clshdng" if number:
                self._next_cell_color = None
            case "cellx":
                self._cell_colors.append(self._next_cell_color)
                self._next_cell_color = self._row_color
            case "cell":
                self._cell_index += 1
            case "row":
                self._cell_index = 0

    def _get_background(self, properties: dict[str, int]) -> Color | None:
        background: Color | None = self._page_color
        if properties.get("shptxt"):  # a text box has its own fill, or lies over anything
            background = None
        elif properties.get("intbl"):
            # A nested row is defined after its cells.
            is_defined = self._cell_index < len(self._cell_colors) and properties.get("itap", 1) < 2
            background = self._cell_colors[self._cell_index] if is_defined else None
        for color_word, pattern_word in (("cbpat", "shading"), ("cb", ""), ("chcbpat", "chshdng")):
            background = self._colors.get(properties.get(color_word) or -1, background)
            if properties.get(pattern_word):
                background = None
        return background

    def get_hidden_reason(self) -> str:
        """Return a `HiddenReason` or DELETED for the text at the current position, or ""."""
        properties = self._groups[-1]
        if properties.get("deleted"):
            return DELETED
        if properties.get("v"):
            return HiddenReason.FORMATTING
        if abs(properties.get("li", 0)) > _MAX_INDENT_TWIPS:
            return HiddenReason.OFF_PAGE
        color = self._colors.get(properties.get("cf", -1))
        background = self._get_background(properties)
        if highlight := self._colors.get(properties.get("highlight") or -1):
            color = color or (BLACK if background == WHITE else None)
            background = highlight
        if any(map(properties.get, ("outl", "shad", "embo", "impr"))):
            color = None
        size = properties.get("fs", 0) / 2 or None
        scale = properties.get("charscalex", 0) / 100 or 1
        return TextAppearance(color, background, size, scale).hidden_reason or ""
