"""Resolves the annotation kind and the indents of a paragraph in a Word document."""

from typing import NamedTuple

from plagls.parsing.document import AnnotationKind
from plagls.parsing.extractors.text_builder import (
    classify_style,
)
from plagls.parsing.extractors.zip_container import (
    XmlElement,
    get_attribute,
)
from plagls.parsing.visibility import TWIPS_PER_POINT, parse_number


class ParagraphStyle(NamedTuple):
    kind: AnnotationKind | None = None
    left_points: float = 0
    first_line_points: float = 0


def apply_properties(style: ParagraphStyle, properties: XmlElement | None) -> ParagraphStyle:
    """Return `style` overridden by the `properties` of a paragraph or a derived style."""
    if properties is None:
        return style
    if get_attribute(properties.find("{*}numPr/{*}numId"), "val") not in ("", "0"):
        style = style._replace(kind=style.kind or AnnotationKind.LIST)
    margins = properties.find("{*}ind")
    left = get_attribute(margins, "left") or get_attribute(margins, "start")
    if (hanging := get_attribute(margins, "hanging")) or get_attribute(margins, "firstLine"):
        style = style._replace(first_line_points=-parse_number(hanging) / TWIPS_PER_POINT)
    return style._replace(left_points=int(left) / TWIPS_PER_POINT) if left.isdecimal() else style


def read_styles(stylesheet: XmlElement) -> dict[str, ParagraphStyle]:
    styles: dict[str, ParagraphStyle] = {}
    for style in stylesheet.iter("{*}style"):
        parent = styles.get(get_attribute(style.find("{*}basedOn"), "val"), ParagraphStyle())
        name = get_attribute(style.find("{*}name"), "val")
        # Word applies "List Paragraph" to any paragraph that is indented with the toolbar button.
        kind = None if name == "List Paragraph" else classify_style(name) or parent.kind
        styles[get_attribute(style, "styleId")] = apply_properties(
            parent._replace(kind=kind), style.find("{*}pPr")
        )
    return styles
