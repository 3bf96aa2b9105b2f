"""Extracts OpenDocument texts and presentations, with all tracked changes accepted."""

from plagls.core.errors import PlaglsError
from plagls.core.metadata import DocumentMetadata
from plagls.parsing.document import AnnotationKind, ParsedDocument
from plagls.parsing.extractors.embedded_pictures import PictureQueue
from plagls.parsing.extractors.opendocument_visibility import (
    MAX_STYLE_DEPTH,
    OpenDocumentVisibility,
    parse_length,
)
from plagls.parsing.extractors.text_builder import (
    TextBuilder,
    classify_style,
    get_block_indent,
    raise_note_numbers,
)
from plagls.parsing.extractors.zip_container import (
    XmlElement,
    ZipContainer,
    get_attribute,
    get_element_texts,
    get_local_name,
    resolve_part_name,
)
from plagls.parsing.rejections import ENCRYPTED
from plagls.parsing.visibility import parse_number

_SKIPPED_TAGS = frozenset(
    [
        "annotation",
        "binary-data",
        "desc",
        "forms",
        "note-citation",
        "object",
        "page-number",
        "ruby-text",
        "title",
        "tracked-changes",
    ]
)
_KINDS_BY_TAG = {
    "list": AnnotationKind.LIST,
    "table": AnnotationKind.TABLE,
    "bibliography": AnnotationKind.BIBLIOGRAPHY,
}


class _OpenDocumentReader:
    def __init__(self, container: ZipContainer, styles: XmlElement, content: XmlElement) -> None:
        self._pictures = PictureQueue(container)
        self._visibility = OpenDocumentVisibility(styles, content)
        self._appearance = self._visibility.page_appearance
        self._styles = {
            get_attribute(style, "name"): style
            for stylesheet in (styles, content)
            for style in stylesheet.iter("{*}style")
        }
        self._pending_frames: list[XmlElement] = []  # written after the current paragraph

    def _resolve_style(self, name: str) -> tuple[AnnotationKind | None, float]:
        """Return the annotation kind and the indent, in points, of the style `name`."""
        kind = None
        margin = first_line_indent = ""
        for _ in range(MAX_STYLE_DEPTH):
            kind = kind or classify_style(name.replace("_20_", " "))
            if (style := self._styles.get(name)) is None:
                break
            properties = style.find("{*}paragraph-properties")
            margin = margin or get_attribute(properties, "margin-left")
            first_line_indent = first_line_indent or get_attribute(properties, "text-indent")
            name = get_attribute(style, "parent-style-name")
        return kind, get_block_indent(
            parse_length(margin) or 0, parse_length(first_line_indent) or 0
        )

    def _is_raised(self, element: XmlElement) -> bool:
        style = self._styles.get(get_attribute(element, "style-name"))
        properties = None if style is None else style.find("{*}text-properties")
        position, *_ = get_attribute(properties, "text-position").split() or [""]
        return position == "super" or parse_number(position) > 0

    def write_children(
        self, parent: XmlElement, builder: TextBuilder, *, is_inline: bool = False
    ) -> None:
        outer_appearance = self._appearance
        self._appearance = self._visibility.enter_element(
            outer_appearance, get_local_name(parent), parent
        )
        reason = self._appearance.hidden_reason
        if is_inline:
            text = parent.text or ""
            if text[:1].isdigit() and self._is_raised(parent):
                text = raise_note_numbers(text)
            builder.write_run(text, reason)
        for element in parent:
            if (tag := get_local_name(element)) and tag not in _SKIPPED_TAGS:
                self._write_element(tag, element, builder, is_inline)
            if is_inline:
                builder.write_run(element.tail, reason)
        self._appearance = outer_appearance

    def _write_element(
        self, tag: str, element: XmlElement, builder: TextBuilder, is_inline: bool
    ) -> None:
        match tag:
            case "p" | "h":
                kind, indent = self._resolve_style(get_attribute(element, "style-name"))
                with builder.open_paragraph(AnnotationKind.HEADING if tag == "h" else kind, indent):
                    start = builder.length
                    self.write_children(element, builder, is_inline=True)
                    if self._visibility.has_backdrop:
                        builder.reveal_uncertain_text(start)
                frames, self._pending_frames = self._pending_frames, []
                for frame in frames:
                    self.write_children(frame, builder)
            case "s" | "tab":
                builder.write_run(" ", self._appearance.hidden_reason)
            case "image":
                part = resolve_part_name("", get_attribute(element, "href"))
                width = parse_length(get_attribute(element.getparent(), "width"))
                # The images of one frame are alternatives, and the last is the raster fallback.
                if next(element.itersiblings("{*}image"), None) is None:
                    self._pictures.add_picture(part, width)
                self._pictures.write_pictures(builder)
                self.write_children(element, builder)
            case "table-row" | "table-cell":
                with builder.annotate_table_part(element, is_row=tag == "table-row"):
                    self.write_children(element, builder, is_inline=is_inline)
            case "line-break":
                builder.end_line()
            case "frame" | "custom-shape" | "g" if is_inline:
                self._pending_frames.append(element)
            case "note":
                note_builder = TextBuilder()
                appearance = self._appearance
                self._appearance = self._visibility.page_appearance._replace(
                    forced_reason=appearance.forced_reason
                )
                self.write_children(element, note_builder)
                self._appearance = appearance
                builder.add_built_note(note_builder, appearance.hidden_reason)
            case "a" | "bibliography-mark":
                label = get_attribute(element, "href") or get_attribute(element, "identifier")
                with builder.annotate_range(AnnotationKind.CITATION, label):
                    self.write_children(element, builder, is_inline=is_inline)
            case _:
                if tag == "page":
                    builder.start_page()
                with builder.annotate_range(_KINDS_BY_TAG.get(tag)):
                    self.write_children(element, builder, is_inline=is_inline)


def extract_document(data: bytes) -> ParsedDocument:
    container = ZipContainer(data)
    builder = TextBuilder()
    if (
        container.parse_optional_xml("META-INF/manifest.xml").find(".//{*}encryption-data")
        is not None
    ):
        raise PlaglsError(ENCRYPTED)
    content = container.parse_xml("content.xml")
    properties = container.parse_optional_xml("meta.xml")
    (body,) = content.findall("{*}body")
    _OpenDocumentReader(
        container, container.parse_optional_xml("styles.xml"), content
    ).write_children(body, builder)
    return builder.build_document(
        DocumentMetadata(
            "".join(get_element_texts(properties, "title")),
            get_element_texts(properties, "initial-creator"),
        ),
        "slide",
    )
