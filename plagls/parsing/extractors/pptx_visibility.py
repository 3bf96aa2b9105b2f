"""Resolves the formatting that can hide text on a PowerPoint slide."""

from collections.abc import Sequence
from typing import NamedTuple

from plagls.parsing.document import HiddenReason
from plagls.parsing.extractors.drawingml import (
    find_fill,
    is_transparent,
    parse_color,
    parse_fill_color,
    read_theme_colors,
)
from plagls.parsing.extractors.zip_container import XmlElement, get_attribute, get_local_name
from plagls.parsing.visibility import WHITE, Color, TextAppearance, parse_number

_SHAPE_TAGS = ("{*}sp", "{*}pic", "{*}grpSp", "{*}graphicFrame", "{*}AlternateContent")
_MAX_COMPARED_SHAPES = 200  # on a slide with more, every background is unknown
_SOLID_BACKGROUND_STYLE = "1001"


class _Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def overlaps(self, other: _Box) -> bool:
        return (
            self.left <= other.right
            and other.left <= self.right
            and self.top <= other.bottom
            and other.top <= self.bottom
        )


def _find_placeholder(shape: XmlElement) -> XmlElement | None:
    return shape.find("*/{*}nvPr/{*}ph")


def _is_painted(shape: XmlElement) -> bool:
    if (fill := find_fill(shape.find("{*}spPr"))) is not None and get_local_name(shape) == "sp":
        return get_local_name(fill) != "noFill"
    has_style_fill = get_attribute(shape.find("{*}style/{*}fillRef"), "idx") not in ("", "0")
    return has_style_fill or get_local_name(shape) != "sp"


class SlideVisibility:
    def __init__(
        self, pages: Sequence[XmlElement], theme: XmlElement, slide_size: XmlElement | None
    ) -> None:
        """`pages` are the slide, its layout and its master."""
        mappings = (
            p.find(path) for p in pages for path in ("*/{*}overrideClrMapping", "{*}clrMap")
        )
        color_map = next((dict(m.items()) for m in mappings if m is not None), {})
        self._theme = read_theme_colors(theme, color_map)
        self._shapes = [
            [
                shape
                for tree in page.iterfind("{*}cSld/{*}spTree")
                for shape in tree.iterchildren(*_SHAPE_TAGS)
            ]
            for page in pages
        ]
        width, height = (parse_number(get_attribute(slide_size, name)) for name in ("cx", "cy"))
        self._slide_box = _Box(0, 0, width, height) if width and height else None
        self._slide_color = self._read_slide_color(pages)
        self._painted_boxes: list[tuple[XmlElement, _Box | None]] | None = None

    def _read_slide_color(self, pages: Sequence[XmlElement]) -> Color | None:
        for page in pages:
            if (background := page.find("{*}cSld/{*}bg/*")) is not None:
                if background.get("idx") == _SOLID_BACKGROUND_STYLE:
                    return parse_color(background, self._theme)
                return parse_fill_color(find_fill(background), self._theme)
        return WHITE

    def _get_box(self, shape: XmlElement) -> _Box | None:
        """Return the box of a top-level `shape`, which a placeholder may inherit."""
        candidates = [shape]
        if (placeholder := _find_placeholder(shape)) is not None:
            for shapes, key in zip(self._shapes[1:], ("idx", "type"), strict=False):
                candidates += (
                    other
                    for other in shapes
                    if (inherited := _find_placeholder(other)) is not None
                    and inherited.get(key, "body") == placeholder.get(key, "body")
                )
        for candidate in candidates:
            offset, extent = (candidate.find(f".//{{*}}xfrm/{{*}}{tag}") for tag in ("off", "ext"))
            if offset is not None and extent is not None:
                left, top = (parse_number(offset.get(name, "")) for name in "xy")
                width, height = (parse_number(extent.get(name, "")) for name in ("cx", "cy"))
                return _Box(left, top, left + width, top + height)
        return None

    def _get_backdrop_color(self, shape: XmlElement) -> Color | None:
        """Return the slide's colour, or None if a shape or a picture may lie behind `shape`."""
        if sum(map(len, self._shapes)) > _MAX_COMPARED_SHAPES:
            return None
        if self._painted_boxes is None:
            painted = (s for shapes in self._shapes for s in shapes if _is_painted(s))
            self._painted_boxes = [(other, self._get_box(other)) for other in painted]
        box = self._get_box(shape) if self._painted_boxes else None
        is_covered = any(
            other is not shape and not (box and other_box and not box.overlaps(other_box))
            for other, other_box in self._painted_boxes
        )
        return None if is_covered else self._slide_color

    def classify_run(self, run: XmlElement) -> HiddenReason | None:
        """A colour that `run` inherits from the layout or the master is taken to be visible."""
        shape = next(run.iterancestors("{*}sp", "{*}tc"), None)
        if shape is None:
            return None
        if get_attribute(shape.find("*/{*}cNvPr"), "hidden") in ("1", "true"):
            return HiddenReason.FORMATTING
        is_top_level = (tree := shape.getparent()) is not None and get_local_name(tree) == "spTree"
        if is_top_level and self._slide_box and shape.find("{*}spPr/{*}xfrm") is not None:
            box = self._get_box(shape)
            if box and not box.overlaps(self._slide_box):
                return HiddenReason.OFF_PAGE
        if (properties := run.find("{*}rPr")) is None:
            return None
        size = parse_number(properties.get("sz", "")) / 100 or None
        fill = find_fill(properties)
        has_effect = any(
            properties.find(path) is not None for path in ("{*}ln/{*}solidFill", "{*}effectLst/*")
        )
        if fill is None or has_effect:
            return TextAppearance(size=size).hidden_reason
        if is_transparent(fill):
            return HiddenReason.COLOR
        if (highlight := properties.find("{*}highlight")) is not None:
            background = parse_color(highlight, self._theme)
        elif is_top_level and not _is_painted(shape):
            background = self._get_backdrop_color(shape)
        else:
            shape_fill = find_fill(next(shape.iterchildren("{*}spPr", "{*}tcPr"), None))
            background = parse_fill_color(shape_fill, self._theme)
        return TextAppearance(parse_fill_color(fill, self._theme), background, size).hidden_reason
