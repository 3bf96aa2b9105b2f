"""Extracts PowerPoint slides, each followed by its diagrams and its speaker notes."""

from collections.abc import Iterator

from plagls.parsing.document import AnnotationKind, ParsedDocument
from plagls.parsing.extractors.drawingml import EMUS_PER_POINT
from plagls.parsing.extractors.embedded_pictures import PictureQueue
from plagls.parsing.extractors.pptx_visibility import SlideVisibility
from plagls.parsing.extractors.text_builder import TextBuilder
from plagls.parsing.extractors.zip_container import (
    PartRelationship,
    XmlElement,
    ZipContainer,
    get_attribute,
    get_local_name,
)
from plagls.parsing.visibility import parse_number

_HEADER_FOOTER_PLACEHOLDERS = frozenset(("sldNum", "dt", "ftr", "hdr"))
_TITLE_PLACEHOLDERS = frozenset(("title", "ctrTitle"))


class _SlideWriter:
    def __init__(self, container: ZipContainer, slide_size: XmlElement | None) -> None:
        self.builder = TextBuilder()
        self._container = container
        self._slide_size = slide_size
        self._pictures = PictureQueue(container)
        self._templates: dict[str, XmlElement] = {}  # layouts, masters and themes, by part name
        self._relationships: dict[str, PartRelationship] = {}
        self._visibility: SlideVisibility | None = None  # None in notes and diagrams

    def _read_templates(self, part: str) -> Iterator[XmlElement]:
        """Yield the layout, the master and the theme of the slide `part`."""
        for kind in ("slideLayout", "slideMaster", "theme"):
            part = self._container.find_related_part(part, kind) if part else ""
            if part not in self._templates:
                self._templates[part] = self._container.parse_optional_xml(part)
            yield self._templates[part]

    def write_slide(self, part: str) -> None:
        slide = self._container.parse_xml(part)
        layout, master, theme = self._read_templates(part)
        self._relationships = self._container.read_relationships(part)
        self._visibility = SlideVisibility((slide, layout, master), theme, self._slide_size)
        self.builder.start_page()
        self._write_children(slide)
        self._pictures.write_pictures(self.builder)
        self._visibility = None
        for kind in ("diagramData", "notesSlide"):
            for relationship in self._relationships.values():
                if relationship.kind == kind:
                    self._write_children(self._container.parse_optional_xml(relationship.target))

    def _write_children(self, parent: XmlElement) -> None:
        for element in parent:
            tag = get_local_name(element)
            if tag == "t" and not len(element):  # in a diagram, `t` contains paragraphs
                reason = self._visibility.classify_run(parent) if self._visibility else None
                self.builder.write_run(element.text, reason)
            elif tag == "br":
                self.builder.end_line()
            elif tag == "p":
                with self.builder.open_paragraph():
                    self._write_children(element)
            elif tag == "pic":
                self._queue_picture(element)
            elif tag not in ("Fallback", "oMath", "rPr", "spPr"):
                self._write_container(tag, element)

    def _queue_picture(self, picture: XmlElement) -> None:
        link = self._relationships.get(get_attribute(picture.find("*/{*}blip"), "embed"))
        width = parse_number(get_attribute(picture.find("{*}spPr/{*}xfrm/{*}ext"), "cx"))
        if link and self._visibility:
            self._pictures.add_picture(link.target, width / EMUS_PER_POINT or None)

    def _write_container(self, tag: str, element: XmlElement) -> None:
        placeholder_type = get_attribute(element.find("{*}nvSpPr/{*}nvPr/{*}ph"), "type")
        if placeholder_type in _HEADER_FOOTER_PLACEHOLDERS:
            return
        builder = self.builder
        start = builder.length
        self._write_children(element)
        if tag == "tbl":
            builder.add_annotation(AnnotationKind.TABLE, start)
        elif placeholder_type in _TITLE_PLACEHOLDERS:
            builder.add_annotation(AnnotationKind.HEADING, start)
        if placeholder_type == "ctrTitle" and len(builder.page_starts) == 1:
            builder.propose_title(start)


def extract_document(data: bytes) -> ParsedDocument:
    container = ZipContainer(data)
    main_part = container.find_related_part("", "officeDocument")
    slide_relationships = container.read_relationships(main_part)
    presentation = container.parse_xml(main_part)
    writer = _SlideWriter(container, presentation.find("{*}sldSz"))
    (slides,) = presentation.findall("{*}sldIdLst")
    for entry in slides:
        # Of the entry's two `id` attributes, the namespaced one identifies the relationship.
        relationship_id = next(value for key, value in entry.items() if key.endswith("}id"))
        writer.write_slide(slide_relationships[relationship_id].target)
    return writer.builder.build_document(container.read_core_properties(), "slide")
