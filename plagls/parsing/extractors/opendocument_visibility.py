"""Resolves the formatting that can hide the text of an OpenDocument file."""

import re

from plagls.parsing.document import HiddenReason
from plagls.parsing.extractors.zip_container import XmlElement, get_attribute, get_local_name
from plagls.parsing.visibility import (
    MAX_INVISIBLE_OPACITY,
    MAX_PAGE_POINTS,
    WHITE,
    Color,
    TextAppearance,
    parse_hex_color,
    parse_number,
)

MAX_STYLE_DEPTH = 10
_POINTS_PER_UNIT = {"pt": 1, "pc": 12, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4}
_LENGTH = re.compile(rf"(-?\d*\.?\d+)({'|'.join(_POINTS_PER_UNIT)})")
_SHAPE_TAGS = ("frame", "custom-shape", "rect", "ellipse", "circle", "polygon", "path", "g")
_STYLE_FAMILIES = {
    **dict.fromkeys(("p", "h"), "paragraph"),
    **dict.fromkeys(("span", "a"), "text"),
    **dict.fromkeys(("page", "master-page"), "drawing-page"),
    **dict.fromkeys(_SHAPE_TAGS, "graphic"),
    **{name: name for name in ("section", "table", "table-row", "table-cell")},
}

type _Properties = dict[str, str]  # those of text, and with the prefix "box:" those of its box


def parse_length(value: str) -> float | None:
    """Return points."""
    match = _LENGTH.fullmatch(value)
    return float(match[1]) * _POINTS_PER_UNIT[match[2]] if match else None


def _read_properties(style: XmlElement) -> _Properties:
    properties: _Properties = {}
    for group in style.iterchildren("*"):
        prefix = "" if get_local_name(group) == "text-properties" else "box:"
        properties |= {prefix + key.rpartition("}")[2]: value for key, value in group.items()}
        if len(image := group.findall("{*}background-image")) and (
            len(image[0]) or image[0].attrib
        ):
            properties["box:fill"] = "bitmap"
    if "color" in properties:
        properties.setdefault("use-window-font-color", "false")
    return properties


def _apply_fill(background: Color | None, properties: _Properties) -> Color | None:
    fill = properties.get("box:fill", "none")
    if fill == "none":
        return parse_hex_color(properties.get("box:background-color", "")) or background
    is_opaque = fill == "solid" and properties.get("box:opacity", "100%") == "100%"
    return parse_hex_color(properties.get("box:fill-color", "")) if is_opaque else None


class OpenDocumentVisibility:
    def __init__(self, styles: XmlElement, content: XmlElement) -> None:
        self._styles = {
            (get_attribute(style, "family"), get_attribute(style, "name")): style
            for root in (styles, content)
            for style in root.iter("{*}style", "{*}default-style")
        }
        self._properties: dict[tuple[str, str], _Properties] = {}
        self._masters = {get_attribute(m, "name"): m for m in styles.iter("{*}master-page")}
        layouts = [_read_properties(layout) for layout in styles.iter("{*}page-layout")]
        self._page_extent = (
            max(
                (
                    parse_length(layout.get(name, "")) or 0
                    for layout in layouts
                    for name in ("box:page-width", "box:page-height")
                ),
                default=0,
            )
            or MAX_PAGE_POINTS
        )
        page_colors = {_apply_fill(WHITE, layout) for layout in layouts} or {WHITE}
        # Pages of different colours are treated like a picture behind the text.
        self.has_backdrop = len(page_colors) > 1 or any(
            self._get_properties(shape, "graphic").get("box:run-through") == "background"
            for root in (styles, content)
            for shape in root.iter(*(f"{{*}}{tag}" for tag in _SHAPE_TAGS))
        )
        page = TextAppearance(background=WHITE if WHITE in page_colors else None)
        if len(page_colors) == 1:
            page = TextAppearance(background=page_colors.pop())
        self.page_appearance = _apply_text_properties(page, self._resolve_style("paragraph", ""))

    def _resolve_style(self, family: str, name: str) -> _Properties:
        if (family, name) not in self._properties:
            properties: _Properties = {}
            style = self._styles.get((family, name))
            for _ in range(MAX_STYLE_DEPTH):
                if style is None:
                    break
                properties = _read_properties(style) | properties
                parent = get_attribute(style, "parent-style-name")
                style = self._styles.get((family, parent)) if parent else None
            self._properties[family, name] = properties
        return self._properties[family, name]

    def _get_properties(self, element: XmlElement, family: str) -> _Properties:
        if not (name := get_attribute(element, "style-name")):
            return {}
        if family == "graphic" and (family, name) not in self._styles:
            family = "presentation"
        return self._resolve_style(family, name)

    def _is_painted(self, shape: XmlElement) -> bool:
        properties = self._get_properties(shape, "graphic")
        return shape.find("{*}text-box") is None or properties.get("box:fill", "none") != "none"

    def _get_slide_color(self, slide: XmlElement) -> Color | None:
        """Return None if a shape or a picture may lie between the slide and its text."""
        color: Color | None = WHITE
        for page in (self._masters.get(get_attribute(slide, "master-page-name")), slide):
            if page is not None:
                color = _apply_fill(color, self._get_properties(page, "drawing-page"))
                shapes = page.iterchildren(*(f"{{*}}{tag}" for tag in _SHAPE_TAGS))
                if any(map(self._is_painted, shapes)):
                    return None
        return color

    def enter_element(
        self, parent: TextAppearance, tag: str, element: XmlElement
    ) -> TextAppearance:
        if not (family := _STYLE_FAMILIES.get(tag)):
            return parent._replace(background=None) if tag == "notes" else parent
        if tag == "page":
            return TextAppearance(background=self._get_slide_color(element))
        properties = self._get_properties(element, family)
        background, reason = parent.background, parent.forced_reason
        offsets = [properties.get("box:margin-left", "")]
        if family == "graphic":
            offsets = [get_attribute(element, "x"), get_attribute(element, "y")]
            is_on_slide = next(element.iterancestors("{*}page"), None) is not None
            # A frame in a text may lie over anything, and a shape has a fill by default.
            if not is_on_slide or tag != "frame":
                background = None
            parent = TextAppearance()
        elif tag == "table" and get_attribute(element, "template-name"):
            background = None
        if any(abs(parse_length(offset) or 0) > self._page_extent for offset in offsets):
            reason = HiddenReason.OFF_PAGE
        if tag == "section" and get_attribute(element, "display") == "none":
            reason = HiddenReason.FORMATTING
        appearance = parent._replace(
            background=_apply_fill(background, properties), forced_reason=reason
        )
        return _apply_text_properties(appearance, properties)


def _apply_text_properties(parent: TextAppearance, properties: _Properties) -> TextAppearance:
    color, background, size, width_scale, reason = parent
    if "color" in properties:
        color = parse_hex_color(properties["color"])
    if (
        properties.get("use-window-font-color") == "true"
        or properties.get("text-outline") == "true"
        or properties.get("text-shadow", "none") != "none"
    ):
        color = None
    background = parse_hex_color(properties.get("background-color", "")) or background
    if font_size := properties.get("font-size"):
        is_relative = font_size.endswith("%")
        size = (
            (size or 12) * parse_number(font_size) / 100 if is_relative else parse_length(font_size)
        )
    width_scale = parse_number(properties.get("text-scale", "")) / 100 or width_scale
    if properties.get("display") == "none":
        reason = HiddenReason.FORMATTING
    elif properties.get("display") == "true" and reason is HiddenReason.FORMATTING:
        reason = None
    # LibreOffice writes an opacity of 0% beside the automatic colour.
    opacity = parse_number(properties.get("opacity", ""), 100) / 100
    if color and "color" in properties and opacity <= MAX_INVISIBLE_OPACITY:
        reason = reason or HiddenReason.COLOR
    return TextAppearance(color, background, size, width_scale, reason)
