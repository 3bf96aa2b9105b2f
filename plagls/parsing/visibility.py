"""Decides from the formatting of text whether a reader can see it."""

import re
from functools import lru_cache
from typing import NamedTuple

from plagls.parsing.document import HiddenReason

type Color = tuple[int, int, int]  # sRGB, from 0 to 255

BLACK: Color = (0, 0, 0)
WHITE: Color = (255, 255, 255)
TWIPS_PER_POINT = 20
MAX_PAGE_POINTS = 1584  # the side of Word's largest page
MAX_INVISIBLE_OPACITY = 0.05
# Channels, unlike luminance contrast, leave yellow on white visible. Word's lightest grey differs
# from white by 13, and its next by 38.
_MAX_INVISIBLE_CHANNEL_DIFFERENCE = 20
_MIN_LEGIBLE_POINTS = 2.5
_HEX_COLOR = re.compile(r"#?([0-9A-Fa-f]{6})")


class TextAppearance(NamedTuple):
    """None is a value that is automatic or unknown, such as a picture. It never hides text."""

    color: Color | None = None
    background: Color | None = WHITE
    size: float | None = None  # in points
    width_scale: float = 1
    forced_reason: HiddenReason | None = None  # applies whatever the other fields are

    @property
    def hidden_reason(self) -> HiddenReason | None:
        if self.forced_reason:
            return self.forced_reason
        if (12 if self.size is None else self.size) * self.width_scale < _MIN_LEGIBLE_POINTS:
            return HiddenReason.TINY
        if self.color and self.background and _are_indistinguishable(self.color, self.background):
            return HiddenReason.COLOR
        return None


@lru_cache(256)
def _are_indistinguishable(color: Color, background: Color) -> bool:
    difference = max(abs(a - b) for a, b in zip(color, background, strict=True))
    return difference <= _MAX_INVISIBLE_CHANNEL_DIFFERENCE


def parse_hex_color(value: str) -> Color | None:
    """Parse RRGGBB or #RRGGBB. Any other `value`, such as "auto", gives None."""
    if not (match := _HEX_COLOR.fullmatch(value)):
        return None
    red, green, blue = bytes.fromhex(match[1])
    return red, green, blue


def parse_number(value: str, default: float = 0) -> float:
    """Parse a decimal number, ignoring a percent sign."""
    try:
        return float(value.removesuffix("%"))
    except ValueError:
        return default
