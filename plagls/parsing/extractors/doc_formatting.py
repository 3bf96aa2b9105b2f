"""Reads the formatting of a Word 97-2003 file that decides whether its text is visible.

The structures are those of [MS-DOC] 2.4.6. An address is a byte offset in the WordDocument stream.
"""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise
from struct import unpack_from
from typing import NamedTuple

from plagls.parsing.document import HiddenReason
from plagls.parsing.visibility import BLACK, WHITE, Color, TextAppearance

type Properties = dict[int, bytes]  # the operand of each property modifier, by its code

# Offsets, in the File Information Block, of the location of a structure in the table stream.
_STYLESHEET_OFFSET = 0xA2
_CHAR_PAGES_OFFSET = 0xFA
_PARAGRAPH_PAGES_OFFSET = 0x102

_PAGE_BYTES = 512
_PARAGRAPH_ENTRY_BYTES = 13
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, None, 3)  # by the top three bits of the code
_PARAGRAPH_STYLE_TYPE = 1
_MAX_STYLE_DEPTH = 16

_DELETED = 0x0800
_VANISH = 0x083C
_HIGHLIGHT = 0x2A0C
_INDEXED_COLOR = 0x2A42
_CHAR_STYLE = 0x4A30
_HALF_POINTS = 0x4A43
_WIDTH_PERCENT = 0x4852
_COLOR = 0x6870
_IN_TABLE = 0x2416
_TABLE_DEFINITION = 0xD608  # its size has two bytes
# Of a run, then of a paragraph: the code with full colours, and the one with palette indices.
_SHADING_CODES = ((0xCA71, 0x4866), (0xC64D, 0x442D))
_NO_SHADING_PATTERN = 0xFFFF
_TOGGLE_AS_STYLE, _TOGGLE_OPPOSITE = 0x80, 0x81
_PALETTE: dict[int, Color] = {1: BLACK, 8: WHITE}  # another index counts as unknown


class RunFormat(NamedTuple):
    hidden_reason: HiddenReason | None = None
    is_deleted: bool = False  # as a tracked change
    is_in_table: bool = False  # whose shading is not read


def read_structure(stream: bytes, table: bytes, fib_offset: int) -> bytes:
    """Return the part of `table` whose start and length are at `fib_offset` in `stream`."""
    start, length = unpack_from("<II", stream, fib_offset)
    return table[start : start + length]


def _to_integer(operand: bytes) -> int:
    return int.from_bytes(operand, "little")


def _parse_properties(data: bytes) -> Properties:
    properties = {}
    offset = 0
    while offset + 2 < len(data):
        code = _to_integer(data[offset : offset + 2])
        offset += 2
        size = _OPERAND_BYTES[code >> 13]
        if code == _TABLE_DEFINITION:
            size = _to_integer(data[offset : offset + 2]) + 1
        elif size is None:
            size = data[offset]
            offset += 1
        properties[code] = data[offset : offset + size]
        offset += size
    return properties


def _iter_pages(stream: bytes, directory: bytes) -> Iterator[tuple[tuple[int, ...], bytes]]:
    """Yield the start addresses of the ranges of each formatting page, and the page."""
    page_count = max(len(directory) - 4, 0) // 8
    numbers = unpack_from(f"<{page_count}I", directory, 4 * page_count + 4) if page_count else ()
    for number in dict.fromkeys(numbers):
        page = stream[number * _PAGE_BYTES : (number + 1) * _PAGE_BYTES]
        yield unpack_from(f"<{page[-1]}I", page), page


def _read_char_ranges(stream: bytes, directory: bytes) -> dict[int, bytes]:
    ranges = {0: b""}
    for starts, page in _iter_pages(stream, directory):
        for index, start in enumerate(starts):
            offset = 2 * page[4 * (len(starts) + 1) + index]
            ranges[start] = page[offset + 1 : offset + 1 + page[offset]] if offset else b""
    return ranges


def _read_paragraph_ranges(stream: bytes, directory: bytes) -> dict[int, bytes]:
    """Each value starts with the index of the paragraph's style."""
    ranges = {0: b""}
    for starts, page in _iter_pages(stream, directory):
        for index, start in enumerate(starts):
            offset = 2 * page[4 * (len(starts) + 1) + _PARAGRAPH_ENTRY_BYTES * index]
            if not offset:
                ranges[start] = b""
            elif page[offset]:
                ranges[start] = page[offset + 1 : offset + 2 * page[offset]]
            else:
                ranges[start] = page[offset + 2 : offset + 2 + 2 * page[offset + 1]]
    return ranges


def _read_styles(stylesheet: bytes) -> dict[int, tuple[int, Properties]]:
    """Return the index of each style's base style, and its own properties."""
    header_size, style_count, base_size = unpack_from("<3H", stylesheet)
    styles = {}
    offset = 2 + header_size
    for index in range(style_count):
        size = _to_integer(stylesheet[offset : offset + 2])
        style = stylesheet[offset + 2 : offset + 2 + size]
        offset += 2 + size + size % 2
        if not style:
            continue
        type_and_base, group_count = unpack_from("<2H", style, 2)
        position = base_size + 4 + 2 * _to_integer(style[base_size : base_size + 2])  # the name
        properties: Properties = {}
        for group_index in range(min(group_count & 0xF, 2)):
            length = _to_integer(style[position : position + 2])
            has_style_index = group_index == 0 and type_and_base & 0xF == _PARAGRAPH_STYLE_TYPE
            start = position + (4 if has_style_index else 2)
            properties |= _parse_properties(style[start : position + 2 + length])
            position += 2 + length + length % 2
        styles[index] = type_and_base >> 4, properties
    return styles


def _merge_properties(base: Properties, overrides: Properties) -> Properties:
    merged = base | overrides
    if _INDEXED_COLOR in overrides and _COLOR not in overrides:
        merged.pop(_COLOR, None)
    toggle = _to_integer(overrides.get(_VANISH, b""))
    if toggle in (_TOGGLE_AS_STYLE, _TOGGLE_OPPOSITE):
        is_inherited = bool(_to_integer(base.get(_VANISH, b"")))
        merged[_VANISH] = bytes([is_inherited != (toggle == _TOGGLE_OPPOSITE)])
    return merged


def _parse_color(operand: bytes) -> Color | None:
    """The fourth byte marks the automatic colour."""
    return (operand[0], operand[1], operand[2]) if operand[3:4] == b"\0" else None


def _get_background(properties: Properties) -> Color | None:
    if highlight := _to_integer(properties.get(_HIGHLIGHT, b"")):
        return _PALETTE.get(highlight)
    for code, indexed_code in _SHADING_CODES:
        if shading := properties.get(code):
            if _to_integer(shading[8:10]) not in (0, _NO_SHADING_PATTERN):
                return None
            if fill := _parse_color(shading[4:8]):
                return fill
        elif _to_integer(properties.get(indexed_code, b"")) not in (0, _NO_SHADING_PATTERN):
            return None
    return WHITE


class DocFormatting:
    def __init__(self, stream: bytes, table: bytes) -> None:
        self._styles = _read_styles(read_structure(stream, table, _STYLESHEET_OFFSET))
        self._chars = _read_char_ranges(stream, read_structure(stream, table, _CHAR_PAGES_OFFSET))
        self._paragraphs = _read_paragraph_ranges(
            stream, read_structure(stream, table, _PARAGRAPH_PAGES_OFFSET)
        )
        self._char_starts = sorted(self._chars)
        self._paragraph_starts = sorted(self._paragraphs)
        self._boundaries = sorted({*self._chars, *self._paragraphs})
        self._formats: dict[tuple[bytes, bytes], RunFormat] = {}

    def iter_runs(self, start: int, end: int) -> Iterator[tuple[int, int, RunFormat]]:
        """Split the addresses from `start` to `end` wherever the formatting changes."""
        boundaries = self._boundaries
        inner = boundaries[bisect_right(boundaries, start) : bisect_right(boundaries, end - 1)]
        for run_start, run_end in pairwise([start, *inner, end]):
            char_index = bisect_right(self._char_starts, run_start) - 1
            paragraph_index = bisect_right(self._paragraph_starts, run_start) - 1
            key = (
                self._paragraphs[self._paragraph_starts[paragraph_index]],
                self._chars[self._char_starts[char_index]],
            )
            if key not in self._formats:
                self._formats[key] = self._resolve_format(*key)
            yield run_start, run_end, self._formats[key]

    def _resolve_style(self, index: int, depth: int = 0) -> Properties:
        if index not in self._styles or depth > _MAX_STYLE_DEPTH:
            return {}
        base_index, properties = self._styles[index]
        return _merge_properties(self._resolve_style(base_index, depth + 1), properties)

    def _resolve_format(self, paragraph_data: bytes, char_data: bytes) -> RunFormat:
        direct = _parse_properties(char_data)
        properties = self._resolve_style(_to_integer(paragraph_data[:2]))
        properties |= _parse_properties(paragraph_data[2:])
        if _CHAR_STYLE in direct:
            char_style = self._resolve_style(_to_integer(direct[_CHAR_STYLE]))
            properties = _merge_properties(properties, char_style)
        properties = _merge_properties(properties, direct)

        def get_number(code: int) -> int:
            return _to_integer(properties.get(code, b""))

        color = _PALETTE.get(get_number(_INDEXED_COLOR))
        appearance = TextAppearance(
            _parse_color(properties[_COLOR]) if _COLOR in properties else color,
            _get_background(properties),
            get_number(_HALF_POINTS) / 2 or None,
            get_number(_WIDTH_PERCENT) / 100 or 1,
            HiddenReason.FORMATTING if get_number(_VANISH) else None,
        )
        is_deleted = get_number(_DELETED) in (1, _TOGGLE_OPPOSITE)
        return RunFormat(appearance.hidden_reason, is_deleted, bool(get_number(_IN_TABLE)))
