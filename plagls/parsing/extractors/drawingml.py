"""The theme colours and fills of DrawingML, which Word and PowerPoint files share."""

import colorsys
from collections.abc import Mapping

from plagls.parsing.extractors.zip_container import XmlElement, get_attribute, get_local_name
from plagls.parsing.visibility import (
    BLACK,
    MAX_INVISIBLE_OPACITY,
    WHITE,
    Color,
    parse_hex_color,
    parse_number,
)

type ThemeColors = Mapping[str, Color | None]

EMUS_PER_POINT = 12_700
FULL_PERCENTAGE = 100_000
_FILL_TAGS = frozenset(["noFill", "solidFill", "gradFill", "blipFill", "pattFill", "grpFill"])
_NAMED_COLORS = {"white": WHITE, "window": WHITE, "black": BLACK, "windowText": BLACK}
_DEFAULT_COLOR_MAP = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}


def read_theme_colors(theme: XmlElement, color_map: Mapping[str, str]) -> ThemeColors:
    """Return colours by their name in `theme`, and by their alias in `color_map`."""
    colors = {
        get_local_name(entry): parse_color(entry, {})
        for entry in theme.iterfind("{*}themeElements/{*}clrScheme/*")
    }
    aliases = {**_DEFAULT_COLOR_MAP, **color_map}
    return colors | {alias: colors.get(name) for alias, name in aliases.items()}


def adjust_luminance(color: Color, factor: float, offset: float) -> Color:
    hue, luminance, saturation = colorsys.rgb_to_hls(*(channel / 255 for channel in color))
    luminance = min(1, max(0, luminance * factor + offset))
    red, green, blue = colorsys.hls_to_rgb(hue, luminance, saturation)
    return round(red * 255), round(green * 255), round(blue * 255)


def parse_percentage(value: str) -> float:
    """Return a fraction. Strict OOXML writes "50%", and transitional OOXML 50000."""
    return parse_number(value) / (100 if value.endswith("%") else FULL_PERCENTAGE)


def parse_color(parent: XmlElement, theme: ThemeColors) -> Color | None:
    """Return the colour in `parent`, or None unless it is one opaque colour."""
    if (element := parent.find("*")) is None:
        return None
    value = get_attribute(element, "val")
    color = (
        parse_hex_color(get_attribute(element, "lastClr") or value)
        or theme.get(value)
        or _NAMED_COLORS.get(value)
    )
    transforms = {get_local_name(t): parse_percentage(get_attribute(t, "val")) for t in element}
    factor = transforms.pop("lumMod", 1)
    offset = transforms.pop("lumOff", 0)
    if color is None or transforms.pop("alpha", 1) < 1 or transforms:
        return None
    return adjust_luminance(color, factor, offset)


def find_fill(properties: XmlElement | None) -> XmlElement | None:
    children = () if properties is None else properties
    return next((child for child in children if get_local_name(child) in _FILL_TAGS), None)


def parse_fill_color(fill: XmlElement | None, theme: ThemeColors) -> Color | None:
    is_solid = fill is not None and get_local_name(fill) == "solidFill"
    return parse_color(fill, theme) if fill is not None and is_solid else None


def is_transparent(fill: XmlElement) -> bool:
    alpha = get_attribute(fill.find("*/{*}alpha"), "val")
    return get_local_name(fill) == "noFill" or (
        bool(alpha) and parse_percentage(alpha) <= MAX_INVISIBLE_OPACITY
    )
