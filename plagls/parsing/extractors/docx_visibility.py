"""Resolves the formatting that can hide a run of a Word document (ECMA-376 part 1, 17.7)."""

from typing import NamedTuple

from plagls.parsing.document import HiddenReason
from plagls.parsing.extractors.drawingml import (
    EMUS_PER_POINT,
    ThemeColors,
    adjust_luminance,
    find_fill,
    parse_fill_color,
    parse_percentage,
    read_theme_colors,
)
from plagls.parsing.extractors.zip_container import XmlElement, get_attribute, get_local_name
from plagls.parsing.visibility import (
    BLACK,
    MAX_INVISIBLE_OPACITY,
    MAX_PAGE_POINTS,
    TWIPS_PER_POINT,
    WHITE,
    Color,
    TextAppearance,
    parse_hex_color,
    parse_number,
)

type _Properties = dict[str, XmlElement]  # children of `rPr` or `pPr`, by local name

_MAX_STYLE_DEPTH = 50
_EFFECT_TAGS = ("outline", "shadow", "emboss", "imprint", "glow")  # each shows white on white
_RUN_TAGS = tuple(
    f"{{*}}{name}"
    for name in (
        *("rStyle", "vanish", "color", "highlight", "shd", "sz", "szCs", "w", "spacing"),
        *("vertAlign", "rtl", "cs", "textFill", "textOutline", *_EFFECT_TAGS),
    )
)
_THEME_ALIASES = {
    **{"background1": "bg1", "background2": "bg2", "text1": "tx1", "text2": "tx2"},
    **{"light1": "lt1", "light2": "lt2", "dark1": "dk1", "dark2": "dk2"},
    **{"hyperlink": "hlink", "followedHyperlink": "folHlink", "t1": "tx1", "t2": "tx2"},
}
_HIGHLIGHT_COLORS = {
    **{"black": "000000", "blue": "0000FF", "cyan": "00FFFF", "green": "00FF00"},
    **{"magenta": "FF00FF", "red": "FF0000", "yellow": "FFFF00", "white": "FFFFFF"},
    **{"darkBlue": "000080", "darkCyan": "008080", "darkGreen": "008000", "darkRed": "800000"},
    **{"darkMagenta": "800080", "darkYellow": "808000", "darkGray": "808080"},
    "lightGray": "C0C0C0",
}


class RunContext(NamedTuple):
    """What a run inherits from the page, text box, table, cell and paragraph that contain it."""

    background: Color | None = WHITE
    forced_reason: HiddenReason | None = None
    table_style: str = ""
    paragraph_style: str = ""


def _is_on(toggle: XmlElement | None) -> bool:
    return toggle is not None and get_attribute(toggle, "val") not in ("0", "false", "off")


def _get_number(element: XmlElement | None, name: str = "val", default: float = 0) -> float:
    return parse_number(get_attribute(element, name), default)


def _read_run_properties(parent: XmlElement | None) -> _Properties:
    if parent is None or (properties := next(parent.iterchildren("{*}rPr"), None)) is None:
        return {}
    return {get_local_name(child): child for child in properties.iterchildren(*_RUN_TAGS)}


class DocxVisibility:
    def __init__(
        self, document: XmlElement, styles: XmlElement, theme: XmlElement, settings: XmlElement
    ) -> None:
        self._styles = {get_attribute(style, "styleId"): style for style in styles.iter("{*}style")}
        self._default_style = next(
            (
                style_id
                for style_id, style in self._styles.items()
                if get_attribute(style, "type") == "paragraph"
                and get_attribute(style, "default") in ("1", "true", "on")
            ),
            "",
        )
        self._defaults = _read_run_properties(styles.find("{*}docDefaults/{*}rPrDefault"))
        mapping = settings.find("{*}clrSchemeMapping")
        color_map = {
            _THEME_ALIASES.get(name, name): _THEME_ALIASES.get(value, value)
            for name in ("bg1", "t1", "bg2", "t2")
            if (value := get_attribute(mapping, name))
        }
        self._theme: ThemeColors = read_theme_colors(theme, color_map)
        self._page_extent = (
            max(
                (
                    _get_number(size, name) / TWIPS_PER_POINT
                    for size in document.iter("{*}pgSz")
                    for name in "wh"
                ),
                default=0,
            )
            or MAX_PAGE_POINTS
        )
        self.page_context = RunContext(self._read_page_color(document, settings))
        self._inherited_properties: dict[tuple[str, str, str], _Properties] = {}
        self._paragraph_shadings: dict[str, XmlElement | None] = {}
        self._table_style_tags: dict[str, set[str]] = {}
        self._reasons: dict[object, tuple[HiddenReason | None, bool]] = {}

    def _read_page_color(self, document: XmlElement, settings: XmlElement) -> Color | None:
        if (background := document.find("{*}background")) is None:
            return WHITE
        color = self._parse_color(background, "color") or WHITE
        is_displayed = color == WHITE or _is_on(settings.find("{*}displayBackgroundShape"))
        return color if is_displayed and background.find(".//{*}fill") is None else None

    def _parse_color(self, element: XmlElement | None, name: str) -> Color | None:
        """Parse the attribute `name`, unless a theme colour supersedes it."""
        prefix = "themeFill" if name == "fill" else "theme"
        theme_name = get_attribute(element, "themeFill" if name == "fill" else "themeColor")
        if not (color := self._theme.get(_THEME_ALIASES.get(theme_name, theme_name))):
            return parse_hex_color(get_attribute(element, name))
        if tint := parse_hex_color(get_attribute(element, f"{prefix}Tint") * 3):
            return adjust_luminance(color, tint[0] / 255, 1 - tint[0] / 255)
        if shade := parse_hex_color(get_attribute(element, f"{prefix}Shade") * 3):
            return adjust_luminance(color, shade[0] / 255, 0)
        return color

    def _apply_shading(self, background: Color | None, shading: XmlElement | None) -> Color | None:
        pattern = get_attribute(shading, "val")
        if shading is None or pattern == "nil":
            return background
        if pattern == "solid":
            return self._parse_color(shading, "color")
        if pattern in ("clear", ""):
            return self._parse_color(shading, "fill") or background
        return None

    def _get_style_chain(self, style_id: str) -> list[XmlElement]:
        """Return the style `style_id` followed by its ancestors."""
        chain: list[XmlElement] = []
        while (style := self._styles.get(style_id)) is not None and len(chain) < _MAX_STYLE_DEPTH:
            chain.append(style)
            style_id = get_attribute(style.find("{*}basedOn"), "val")
        return chain

    def _get_table_style_tags(self, style_id: str) -> set[str]:
        """Return which of "shd" and "color" the style sets, in any of its conditional formats."""
        if style_id not in self._table_style_tags:
            self._table_style_tags[style_id] = {
                get_local_name(element)
                for style in self._get_style_chain(style_id)
                for element in style.iter("{*}shd", "{*}color")
            }
        return self._table_style_tags[style_id]

    def enter_table(self, context: RunContext, table: XmlElement) -> RunContext:
        style_id = get_attribute(table.find("{*}tblPr/{*}tblStyle"), "val")
        background = self._apply_shading(context.background, table.find("{*}tblPr/{*}shd"))
        if "shd" in self._get_table_style_tags(style_id):
            background = None
        return context._replace(background=background, table_style=style_id)

    def enter_row_or_cell(self, context: RunContext, element: XmlElement) -> RunContext:
        properties = next(element.iterchildren("{*}tcPr", "{*}tblPrEx"), None)
        shading = None if properties is None else next(properties.iterchildren("{*}shd"), None)
        return context._replace(background=self._apply_shading(context.background, shading))

    def enter_text_box(self, context: RunContext, content: XmlElement) -> RunContext:
        """An unfilled box may lie over anything, so its background is unknown."""
        background = None
        reason = context.forced_reason
        if (shape := next(content.iterancestors("{*}wsp"), None)) is not None:
            background = parse_fill_color(find_fill(shape.find("{*}spPr")), self._theme)
        if (anchor := next(content.iterancestors("{*}anchor"), None)) is not None:
            offsets = (parse_number(o.text or "") for o in anchor.iterfind("*/{*}posOffset"))
            if any(abs(offset) / EMUS_PER_POINT > self._page_extent for offset in offsets):
                reason = HiddenReason.OFF_PAGE
            if get_attribute(anchor.find("{*}docPr"), "hidden") in ("1", "true"):
                reason = HiddenReason.FORMATTING
        return RunContext(background, reason)

    def enter_paragraph(
        self, context: RunContext, style_id: str, properties: XmlElement | None
    ) -> RunContext:
        style_id = style_id if style_id in self._styles else self._default_style
        if style_id not in self._paragraph_shadings:
            shadings = (style.find("{*}pPr/{*}shd") for style in self._get_style_chain(style_id))
            self._paragraph_shadings[style_id] = next((s for s in shadings if s is not None), None)
        shading = self._paragraph_shadings[style_id]
        reason = context.forced_reason
        for child in () if properties is None else properties.iterchildren("{*}shd", "{*}ind"):
            if get_local_name(child) == "shd":
                shading = child
            elif abs(_get_number(child, "left")) / TWIPS_PER_POINT > self._page_extent:
                reason = HiddenReason.OFF_PAGE
        background = self._apply_shading(context.background, shading)
        return RunContext(background, reason, context.table_style, style_id)

    def _inherit_properties(self, context: RunContext, character_style: str) -> _Properties:
        key = context.table_style, context.paragraph_style, character_style
        if key in self._inherited_properties:
            return self._inherited_properties[key]
        inherited = dict(self._defaults)
        toggles = []
        for style_id in key:
            properties: _Properties = {}
            for style in reversed(self._get_style_chain(style_id)):
                properties |= _read_run_properties(style)
            if _is_on(toggle := properties.pop("vanish", None)):
                toggles.append(toggle)
            inherited |= properties
            if style_id != character_style and "color" in self._get_table_style_tags(key[0]):
                inherited.pop("color", None)  # a conditional format may override it
        # `vanish` is a toggle property (17.7.3): two types of style that set it cancel out.
        if len(toggles) % 2 and (toggle := toggles[0]) is not None:
            inherited["vanish"] = toggle
        self._inherited_properties[key] = inherited
        return inherited

    def classify_run(
        self, context: RunContext, run: XmlElement
    ) -> tuple[HiddenReason | None, bool]:
        """Return why `run` is hidden, if it is, and whether it still occupies space."""
        direct = _read_run_properties(run)
        key = context, *((name, *child.items()) for name, child in direct.items())
        if key in self._reasons and "textFill" not in direct and "textOutline" not in direct:
            return self._reasons[key]
        style_id = get_attribute(direct.get("rStyle"), "val")
        properties = self._inherit_properties(context, style_id) | direct
        reason = self._resolve_appearance(context, properties).hidden_reason
        is_expanded = reason is HiddenReason.TINY and _get_number(properties.get("spacing")) > 0
        self._reasons[key] = reason, reason is HiddenReason.COLOR or is_expanded
        return self._reasons[key]

    def is_raised(self, context: RunContext, run_child: XmlElement) -> bool:
        direct = _read_run_properties(run_child.getparent())
        inherited = self._inherit_properties(context, get_attribute(direct.get("rStyle"), "val"))
        return get_attribute((inherited | direct).get("vertAlign"), "val") == "superscript"

    def _resolve_appearance(self, context: RunContext, properties: _Properties) -> TextAppearance:
        reason = context.forced_reason
        color = self._parse_color(properties.get("color"), "val")
        background = self._apply_shading(context.background, properties.get("shd"))
        highlight = _HIGHLIGHT_COLORS.get(get_attribute(properties.get("highlight"), "val"))
        if highlight:
            # The automatic colour adapts to shading, but not to a highlight.
            color = color or (BLACK if background == WHITE else None)
            background = parse_hex_color(highlight)
        outline = find_fill(properties.get("textOutline"))
        has_outline = outline is not None and get_local_name(outline) != "noFill"
        if has_outline or any(_is_on(properties.get(tag)) for tag in _EFFECT_TAGS):
            color = None
        elif (fill := find_fill(properties.get("textFill"))) is not None:
            color = parse_fill_color(fill, self._theme)
            # Unlike in DrawingML, `alpha` is the transparency here.
            opacity = 1 - parse_percentage(get_attribute(fill.find("*/{*}alpha"), "val"))
            if get_local_name(fill) == "noFill" or opacity <= MAX_INVISIBLE_OPACITY:
                reason = reason or HiddenReason.COLOR
        is_complex_script = _is_on(properties.get("rtl")) or _is_on(properties.get("cs"))
        half_points = _get_number(properties.get("szCs" if is_complex_script else "sz"))
        return TextAppearance(
            color,
            background,
            half_points / 2 or None,
            _get_number(properties.get("w")) / 100 or 1,
            HiddenReason.FORMATTING if _is_on(properties.get("vanish")) else reason,
        )


def has_backdrop(element: XmlElement, min_height_points: float = 0) -> bool:
    """Return whether `element` anchors a picture or a shape behind the text."""
    return any(
        anchor.get("behindDoc") in ("1", "true")
        and _get_number(anchor.find("{*}extent"), "cy") >= min_height_points * EMUS_PER_POINT
        for anchor in element.iter("{*}anchor")
    ) or any(
        "z-index:-" in shape.get("style", "")
        and next(shape.iterancestors("{*}Fallback"), None) is None
        for shape in element.iter("{*}shape", "{*}rect", "{*}roundrect", "{*}group")
    )
