"""Computes whether the text of an HTML element is visible, from its attributes and its CSS."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from plagls.parsing.document import HiddenReason
from plagls.parsing.markup.css import REVEALABLE, Declarations, Features, Stylesheet, get_features
from plagls.parsing.markup.html_elements import INLINE_TAGS, NON_PROSE_TAGS
from plagls.parsing.visibility import (
    BLACK,
    MAX_INVISIBLE_OPACITY,
    WHITE,
    Color,
    TextAppearance,
    parse_hex_color,
    parse_number,
)

_DEFAULT_FONT_POINTS = 12
_MIN_OFF_PAGE_POINTS = 700
_MAX_CACHED_CHILDREN = 128
_POINTS_PER_UNIT = {"": 0.75, "px": 0.75, "pt": 1, "pc": 12, "in": 72, "cm": 28.35, "mm": 2.835}
_LENGTH = re.compile(r"(-?\d*\.?\d+)([a-z]*|%)")
_FONT_SHORTHAND_SIZE = re.compile(r"(?:^|\s)(0|[\d.]++(?:[a-z]++|%))(?=[\s/])")
_ZERO_SCALE = re.compile(r"scale[xy]?\(\s*0\s*[,)]")
_EMPTY_CLIP = re.compile(r"rect\((?:\s*[01](?:px)?\s*,?){4}\)|inset\((?:50|100)%\)")
_ASSISTIVE_CLASS = re.compile(
    r"sr-only|screen-?reader|visually-?hidden|assistive|a11y|accessib|offscreen|skip|tooltip",
    re.IGNORECASE,
)
_STYLING_ATTRIBUTES = frozenset(["class", "style", "hidden", "color", "text", "bgcolor"])
_TRANSPARENT_BACKGROUNDS = ("none", "initial", "inherit", "unset", "0 0", "")


@dataclass(frozen=True)
class ElementStyle:
    """An open element, with the formatting that its content inherits."""

    tag: str
    features: Features
    appearance: TextAppearance
    is_removed: bool = False  # it occupies no space in the line
    is_invisible: bool = False  # `visibility: hidden`, which a descendant can override
    is_transparent: bool = False  # `color: transparent`
    is_assistive: bool = False
    is_prose: bool = True
    # A cache of the styles of its children, by tag and attributes.
    children: dict[tuple[object, ...], ElementStyle] = field(
        default_factory=dict, init=False, compare=False, repr=False
    )

    @cached_property
    def hidden_reason(self) -> HiddenReason | None:
        reason = self.appearance.hidden_reason
        if not reason and (self.is_invisible or self.is_transparent):
            reason = HiddenReason.FORMATTING if self.is_invisible else HiddenReason.COLOR
        return HiddenReason.ASSISTIVE if reason and self.is_assistive else reason

    @property
    def leaves_gap(self) -> bool:
        return not self.is_removed and self.appearance.hidden_reason is not HiddenReason.TINY


class PageStyles(NamedTuple):
    """What applies to the whole page, wherever in the page it is declared."""

    stylesheet: Stylesheet
    has_external_stylesheet: bool = False
    has_script: bool = False

    def create_root(self) -> ElementStyle:
        colors = (None, None) if self.has_external_stylesheet else (BLACK, WHITE)
        return ElementStyle("", frozenset(["html", "body"]), TextAppearance(*colors))

    def open_element(
        self, ancestors: list[ElementStyle], tag: str, attributes: Mapping[str, str]
    ) -> ElementStyle:
        """Return the style of a child of the last of `ancestors`."""
        # Dropping what cannot affect the style lets most elements share a cache entry.
        selected_features = self.stylesheet.selected_features
        attributes = {
            name: value
            if name in _STYLING_ATTRIBUTES
            or (f"#{value}" if name == "id" else f"[{name}={value}") in selected_features
            else ""
            for name, value in attributes.items()
        }
        cache = ancestors[-1].children
        key = tag, *attributes.items()
        if key not in cache:
            if len(cache) >= _MAX_CACHED_CHILDREN:
                cache.clear()
            cache[key] = self._compute_style(ancestors, tag, attributes)
        return cache[key]

    def _compute_style(
        self, ancestors: list[ElementStyle], tag: str, attributes: Mapping[str, str]
    ) -> ElementStyle:
        parent = ancestors[-1]
        features = get_features(tag, attributes) if self.stylesheet.has_rules else frozenset[str]()
        values = _read_presentational_attributes(tag, attributes)
        for name, value in self.stylesheet.compute_declarations(
            features, [ancestor.features for ancestor in ancestors], attributes.get("style", "")
        ).items():
            values.pop(name, None)
            values[name] = value
        is_prose = parent.is_prose and tag not in NON_PROSE_TAGS
        appearance = parent.appearance
        if self.has_external_stylesheet and "class" in attributes and not parent.hidden_reason:
            appearance = appearance._replace(color=None, background=None)
        style = ElementStyle(
            tag,
            features,
            appearance,
            parent.is_removed,
            parent.is_invisible,
            parent.is_transparent,
            parent.is_assistive,
            is_prose,
        )
        if not values:
            return style
        is_interactive = (
            REVEALABLE in values
            or "animation" in values
            or "animation-name" in values
            or attributes.get("hidden") == "until-found"
            or (self.has_script and ("id" in attributes or "class" in attributes))
        )
        style = _apply_font_and_colors(style, values)
        # A tab or a collapsed section is one click away, so it is read.
        if not is_interactive or tag in INLINE_TAGS:
            style = _apply_layout(style, values)
        if style.hidden_reason and not parent.hidden_reason:
            is_assistive = is_interactive or _is_assistive(attributes, values)
            style = replace(style, is_assistive=is_assistive)
        return style


def _read_presentational_attributes(tag: str, attributes: Mapping[str, str]) -> Declarations:
    values = {}
    if "hidden" in attributes:
        values["display"] = "none"
    if tag == "a" and "href" in attributes:
        values["color"] = "#0000ee"
    elif tag == "mark":
        values |= {"color": "black", "background-color": "yellow"}
    color_attribute = {"font": "color", "body": "text"}.get(tag, "")
    for name, key in (("color", color_attribute), ("background-color", "bgcolor")):
        if value := attributes.get(key, "").strip().lower():
            values[name] = f"#{value.lstrip('#')}" if parse_hex_color(value) else value
    if "background" in attributes:
        values["background-image"] = "url()"
    return values


def _is_assistive(attributes: Mapping[str, str], values: Declarations) -> bool:
    return (
        any(name == "role" or name.startswith(("aria-", "itemprop")) for name in attributes)
        or bool(_ASSISTIVE_CLASS.search(attributes.get("class", "")))
        or _is_clipped(values)
    )


def _is_clipped(values: Declarations) -> bool:
    return bool(_EMPTY_CLIP.search(values.get("clip", "") + values.get("clip-path", "")))


@lru_cache(256)
def _parse_color(value: str) -> tuple[Color | None, float]:
    """Return the colour, or None if it is unknown or translucent, and its opacity."""
    from tinycss2.color4 import parse_color

    color: Any = parse_color(value)  # the type stubs lack the attributes of a colour
    if color is None or isinstance(color, str):
        return None, 1
    if color.alpha < 1 or color.space not in ("srgb", "hsl", "hwb"):
        return None, color.alpha
    red, green, blue = (round(255 * min(1, max(0, c or 0))) for c in color.to("srgb").coordinates)
    return (red, green, blue), 1


def _parse_length(value: str, font_points: float) -> float | None:
    """Return points. A percentage is taken to be of `font_points`."""
    if not (match := _LENGTH.fullmatch(value)):
        return None
    relative_units = {"em": font_points, "%": font_points / 100, "rem": _DEFAULT_FONT_POINTS}
    scale = _POINTS_PER_UNIT.get(match[2], relative_units.get(match[2]))
    return None if scale is None else float(match[1]) * scale


def _apply_font_and_colors(style: ElementStyle, values: Declarations) -> ElementStyle:
    color, background, size, _, forced_reason = style.appearance
    parent_size = _DEFAULT_FONT_POINTS if size is None else size
    is_transparent = style.is_transparent
    if values.get("position") in ("absolute", "fixed"):  # it may lie over anything
        background = None
    for name, value in values.items():
        if name in ("color", "-webkit-text-fill-color") and value not in (
            "inherit",
            "currentcolor",
        ):
            color, opacity = _parse_color(value)
            is_transparent = opacity <= MAX_INVISIBLE_OPACITY
        elif name in ("background", "background-color") and value not in _TRANSPARENT_BACKGROUNDS:
            fill, opacity = _parse_color(value)
            background = fill if opacity else style.appearance.background
        elif name == "font-size" and value != "inherit":
            size = _parse_length(value, parent_size)
        elif name == "font" and value != "inherit":
            match = _FONT_SHORTHAND_SIZE.search(value)
            size = _parse_length(match[1], parent_size) if match else None
    has_image = values.get("background-image", "none") != "none"
    if has_image or "gradient(" in values.get("background", ""):
        background, is_transparent = None, False  # `background-clip: text` paints the letters
    if values.get("text-shadow", "none") != "none":
        color, is_transparent = None, False
    appearance = TextAppearance(color, background, size, forced_reason=forced_reason)
    return replace(style, appearance=appearance, is_transparent=is_transparent)


def _apply_layout(style: ElementStyle, values: Declarations) -> ElementStyle:
    def get_points(name: str) -> float | None:
        return _parse_length(values.get(name, ""), _DEFAULT_FONT_POINTS)

    if values.get("visibility", "inherit") != "inherit":
        style = replace(style, is_invisible=values["visibility"] in ("hidden", "collapse"))
    is_positioned = values.get("position") in ("absolute", "fixed", "relative")
    offset_names = ["margin-left", "margin-top", "text-indent"]
    offset_names += ("left", "top", "right") if is_positioned else ()
    is_collapsed = values.get("overflow") in ("hidden", "clip") and any(
        (points := get_points(name)) is not None and points <= 1
        for name in ("width", "height", "max-width", "max-height")
    )
    opacity = values.get("opacity", "1")
    is_removed = values.get("position") in ("absolute", "fixed")
    if values.get("display") == "none" or is_collapsed or _is_clipped(values):
        reason, is_removed = HiddenReason.FORMATTING, True
    elif any((get_points(name) or 0) < -_MIN_OFF_PAGE_POINTS for name in offset_names):
        reason = HiddenReason.OFF_PAGE
    elif parse_number(opacity, 1) / (100 if "%" in opacity else 1) <= MAX_INVISIBLE_OPACITY:
        reason = HiddenReason.COLOR
    elif _ZERO_SCALE.search(values.get("transform", "")):
        reason = HiddenReason.FORMATTING
    else:
        return style
    appearance = style.appearance._replace(forced_reason=reason)
    return replace(style, appearance=appearance, is_removed=style.is_removed or is_removed)
