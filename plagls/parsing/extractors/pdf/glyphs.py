"""Groups the characters of a PDF page into line fragments, and repairs spaces and accents."""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import pypdfium2.raw as raw  # type: ignore[import-untyped]
from numpy.typing import NDArray

from plagls.parsing.extractors.pdf.bulk_calls import declare_function
from plagls.parsing.extractors.pdf.chars import LINE_END_HYPHEN, PageChars
from plagls.parsing.extractors.pdf.hidden_runs import HiddenRun, HiddenRunTable
from plagls.parsing.extractors.pdf.letter_spacing import iter_tracked_gaps
from plagls.parsing.extractors.pdf.visibility import HiddenChars
from plagls.parsing.extractors.text_builder import to_superscript

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+")

# In line heights.
_MIN_GUTTER_WIDTH = 0.9  # the spaces of justified text are narrower
_MIN_SPACE_WIDTH = 0.065  # PDFium omits the spaces of a tightly set line; kerning is narrower
_MIN_LINE_RETURN_WIDTH = 1.5  # leftward; a subscript moves back less
_MIN_SUPERSCRIPT_RISE = 0.2
_MIN_HIDDEN_GAP_WIDTH = 0.12  # hidden text that is narrower does not look like a space

_MAX_ROTATION_SAMPLES = 9

_LINE = re.compile(f"[^\r\n{LINE_END_HYPHEN}]+{LINE_END_HYPHEN}?")
_ACCENTS = dict(
    zip(
        "`´ˆ˜¯˘˙¨˚˝ˇ¸˛",
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_ACCENT = re.compile(f"[{''.join(_ACCENTS)}]")
_NUMBERS = re.compile(r"(?<![\d\s(\[-]) ?\d{1,3}(?:[,–-]\d{1,3})*+(?!\w)")

_NEWLINES = "\r\n"
_DIGIT = re.compile(r"\d")

_get_char_angle = declare_function("FPDFText_GetCharAngle", "fpi")


class TextLine(NamedTuple):
    """A line or a fragment of one. Coordinates are in points, and y increases downward."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    is_rotated: bool = False  # relative to the rest of the page, like a stamp in the margin
    ocr_paragraph: tuple[int, int, int] | None = None  # indices of the page, image and paragraph

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def width(self) -> float:
        return self.right - self.left

    def is_on_same_row(self, other: TextLine) -> bool:
        overlap = min(self.bottom, other.bottom) - max(self.top, other.top)
        return overlap > min(self.height, other.height) / 2

    def is_adjacent_to(self, other: TextLine) -> bool:
        gap = max(other.left - self.right, self.left - other.right)
        return self.is_on_same_row(other) and gap <= _MIN_GUTTER_WIDTH * max(
            self.height, other.height
        )

    def merge_with(self, other: TextLine) -> TextLine:
        longer = self if len(self.text) > len(other.text) else other
        left = min(self.left, other.left)
        right = max(self.right, other.right)
        return TextLine(f"{self.text} {other.text}", left, right, longer.top, longer.bottom)


class PageGlyphs:
    """Coordinate arrays have one element per character, rotated so that the text is upright."""

    def __init__(self, chars: PageChars, hidden: HiddenChars, run_table: HiddenRunTable) -> None:
        self._page = chars.text_page
        self._page_address = chars.address
        self.text = chars.text
        self._output_chars = list(self.text)  # a repair may replace one with several, or none
        self._visible_indices = chars.nonblank_indices
        if hidden:
            is_hidden = np.isin(self._visible_indices, list(hidden))
            self._visible_indices = self._visible_indices[~is_hidden]
        self._hidden = hidden
        self._run_table = run_table
        self._prefixes: dict[int, str] = {}  # placeholders, by the index of a visible character
        self._suffixes: dict[int, str] = {}
        self.detached_placeholders: list[str] = []  # of hidden runs on no visible line
        sample_indices = self._visible_indices[
            :: len(self._visible_indices) // _MAX_ROTATION_SAMPLES + 1
        ]
        rotations = [self._get_rotation(index) for index in sample_indices.tolist()]
        self._page_rotation = max(rotations, key=rotations.count, default=0)
        left, bottom, right, top = chars.boxes.T
        top, bottom = -top, -bottom
        for _ in range(self._page_rotation):
            left, right, top, bottom = top, bottom, -right, -left
        self._left, self._right, self._top, self._bottom = left, right, top, bottom
        self._height = bottom - top

    def _get_rotation(self, index: int) -> int:
        """Return the rotation of the character at `index`, in quarter turns."""
        angle: float = _get_char_angle(self._page_address, index)
        return round(angle / math.pi * 2) % 4

    def iter_fragments(self) -> Iterator[TextLine]:
        """Yield PDFium's lines, split at each gap that is as wide as a column gutter."""
        previous_indices = self._visible_indices[:-1]
        next_indices = self._visible_indices[1:]
        heights = np.maximum(
            np.maximum(self._height[previous_indices], self._height[next_indices]), 0.01
        )
        gaps = (self._left[next_indices] - self._right[previous_indices]) / heights
        # PDFium omits some line breaks, where the lines are set so tightly that they overlap.
        is_line_break = (gaps < -_MIN_LINE_RETURN_WIDTH) & (
            self._top[next_indices] > self._bottom[previous_indices] - heights / 2
        )
        if RIGHT_TO_LEFT.search(self.text):
            gaps = np.maximum(
                gaps, (self._left[previous_indices] - self._right[next_indices]) / heights
            )
            self._repair_right_to_left_text()
        self._add_spaces(gaps, next_indices - previous_indices == 1)
        self._remove_letter_spacing(gaps)
        starts = self._visible_indices.searchsorted(
            [line.start() for line in _LINE.finditer(self.text)]
        )
        boundaries = {
            *starts.tolist(),
            *(np.flatnonzero(is_line_break | (gaps > _MIN_GUTTER_WIDTH)) + 1).tolist(),
            len(self._visible_indices),
        }
        boundaries -= self._replace_hidden_runs(gaps)
        if len(positions := sorted(boundaries)) < 2:
            return
        lefts = np.minimum.reduceat(self._left[self._visible_indices], positions[:-1]).tolist()
        rights = np.maximum.reduceat(self._right[self._visible_indices], positions[:-1]).tolist()
        for (start, end), left, right in zip(pairwise(positions), lefts, rights, strict=True):
            yield self._build_fragment(self._visible_indices[start:end], left, right)

    def _add_spaces(self, gaps: NDArray[np.float32], is_consecutive: NDArray[np.bool_]) -> None:
        is_wide = is_consecutive & (gaps > _MIN_SPACE_WIDTH)
        # If an adjacent gap is also wide, the word is letter-spaced and has no missing space.
        is_spaced = np.zeros(len(gaps) + 2, np.bool_)
        is_spaced[1:-1] = is_consecutive & (gaps > _MIN_SPACE_WIDTH / 2)
        for index in self._visible_indices[:-1][
            is_wide & ~is_spaced[:-2] & ~is_spaced[2:]
        ].tolist():
            pair = self.text[index : index + 2]
            if pair.isascii() and pair.isalpha():
                self._output_chars[index] += " "

    def _remove_letter_spacing(self, gaps: NDArray[np.float32]) -> None:
        for position, is_word_gap in iter_tracked_gaps(self.text, self._visible_indices, gaps):
            previous, following = self._visible_indices[position : position + 2].tolist()
            if not self.text[previous + 1 : following].strip(" "):
                self._clear_chars(previous + 1, following)
                self._output_chars[previous] = self._output_chars[previous].rstrip(" ")
                if is_word_gap:
                    self._output_chars[previous] += " "

    def _clear_chars(self, start: int, end: int) -> None:
        self._output_chars[start:end] = [""] * (end - start)

    def _replace_hidden_runs(self, gaps: NDArray[np.float32]) -> set[int]:
        """Replace the hidden characters with placeholders.

        Return the positions in `_visible_indices` of the characters that continue a word after one.
        """
        joined_positions: set[int] = set()
        if not self._hidden:
            return joined_positions
        hidden_indices = sorted(self._hidden)
        positions = self._visible_indices.searchsorted(hidden_indices).tolist()
        visible_indices = [-1, *self._visible_indices.tolist(), len(self.text)]
        for position, group in groupby(
            zip(positions, hidden_indices, strict=True), lambda pair: pair[0]
        ):
            indices = [index for _, index in group]
            previous, following = visible_indices[position : position + 2]
            before = self.text[previous + 1 : indices[0]]
            after = self.text[indices[-1] + 1 : following]
            is_joined = (
                0 < position <= len(gaps)
                and abs(gaps[position - 1]) < _MIN_HIDDEN_GAP_WIDTH
                and abs(self._top[previous] - self._top[following]) < self._height[previous] / 4
            )
            placeholders = self._intern_runs(indices, leaves_gap=not is_joined)
            self._clear_chars(previous + 1, following)
            if is_joined:
                joined_positions.add(position)
                self._suffixes[previous] = placeholders
            elif position and "\n" not in before:
                self._suffixes[previous] = f"{before[:1]}{placeholders}{after[:1].strip(_NEWLINES)}"
                if not placeholders:
                    self._suffixes[previous] = " "
            elif following < len(self.text) and "\n" not in self.text[indices[0] : following]:
                self._prefixes[following] = placeholders + after[:1]
            elif placeholders:
                self.detached_placeholders.append(placeholders)
        return joined_positions

    def _intern_runs(self, indices: list[int], leaves_gap: bool) -> str:
        placeholders = ""
        start = indices[0]
        for reason, group in groupby(indices, self._hidden.get):
            end = max(group) + 1
            if reason:
                text = self.text[start:end].replace(LINE_END_HYPHEN, "-")
                text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
                placeholders += self._run_table.intern_run(HiddenRun(text, reason, leaves_gap))
            start = end
        return placeholders

    def _repair_right_to_left_text(self) -> None:
        """PDFium reverses the letters of a ligature, and inserts a space before vowel signs."""
        for word in RIGHT_TO_LEFT.finditer(self.text):
            start, end = word.span()
            if start and unicodedata.combining(word[0][0]) and self.text[start - 1] == " ":
                self._output_chars[start - 1] = ""
            glyph_starts = np.flatnonzero(np.diff(self._left[start:end])) + start + 1
            for glyph_start, glyph_end in pairwise([start, *glyph_starts.tolist(), end]):
                glyph_chars = self._output_chars[glyph_start:glyph_end]
                self._output_chars[glyph_start:glyph_end] = glyph_chars[::-1]

    def _build_fragment(self, indices: NDArray[np.intp], left: float, right: float) -> TextLine:
        start, end = int(indices[0]), int(indices[-1]) + 1
        median_index = int(indices[self._height[indices].argsort(kind="stable")[len(indices) // 2]])
        top, bottom = float(self._top[median_index]), float(self._bottom[median_index])
        digit = _DIGIT.search(self.text, start + 1, end)
        search_start = max(start + 1, digit.start() - 1) if digit else end
        for numbers in _NUMBERS.finditer(self.text, search_start, end):
            if numbers.end() - 1 not in self._hidden and (
                self._get_rise(numbers.end() - 1, median_index)
                > (bottom - top) * _MIN_SUPERSCRIPT_RISE
            ):
                self._output_chars[slice(*numbers.span())] = map(
                    str.strip, to_superscript(numbers[0])
                )
        for accent in _ACCENT.finditer(self.text, start, end):
            if accent.start() not in self._hidden:
                self._combine_accent(accent.start(), indices)
        if self._hidden:
            for index in indices.tolist():
                prefix, suffix = self._prefixes.get(index, ""), self._suffixes.get(index, "")
                self._output_chars[index] = prefix + self._output_chars[index] + suffix
        text = "".join(self._output_chars[start:end]).rstrip(" ")
        return TextLine(
            text, left, right, top, bottom, self._get_rotation(median_index) != self._page_rotation
        )

    def _get_rise(self, digit_index: int, median_index: int) -> float:
        """Return the height of a digit above the baseline of the character at `median_index`.

        This uses the digit's tight bounding box, because a font may have superscript glyphs.
        """
        if self._page_rotation:
            return float(self._bottom[median_index] - self._bottom[digit_index])
        x = ctypes.c_double()
        baseline = ctypes.c_double()
        raw.FPDFText_GetCharOrigin(self._page.raw, median_index, x, baseline)
        return float(self._page.get_charbox(digit_index)[1] - baseline.value)

    def _combine_accent(self, accent_index: int, indices: NDArray[np.intp]) -> None:
        """Combine an accent with the letter below it. TeX draws them as separate characters."""
        center = (self._left[accent_index] + self._right[accent_index]) / 2
        for base_index in indices[
            (self._left[indices] < center) & (center < self._right[indices])
        ].tolist():
            if base_index != accent_index and self._output_chars[base_index].isalpha():
                letter = self._output_chars[base_index].replace("ı", "i")
                letter += _ACCENTS[self.text[accent_index]]
                self._output_chars[base_index] = unicodedata.normalize("NFC", letter)
                self._output_chars[accent_index] = ""
                if abs(base_index - accent_index) == 2:
                    middle_index = (base_index + accent_index) // 2
                    self._output_chars[middle_index] = self._output_chars[middle_index].strip()
                return
