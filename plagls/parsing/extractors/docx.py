"""Extracts the text of Word documents, with all tracked changes accepted."""

import re
from dataclasses import replace

from plagls.parsing.document import AnnotationKind, HiddenReason, ParsedDocument
from plagls.parsing.extractors.docx_citations import MENDELEY_TAG_PREFIX, CitationFields
from plagls.parsing.extractors.docx_styles import ParagraphStyle, apply_properties, read_styles
from plagls.parsing.extractors.docx_visibility import (
    DocxVisibility,
    RunContext,
    has_backdrop,
)
from plagls.parsing.extractors.drawingml import EMUS_PER_POINT
from plagls.parsing.extractors.embedded_pictures import PictureQueue
from plagls.parsing.extractors.text_builder import (
    TextBuilder,
    get_block_indent,
    raise_note_numbers,
)
from plagls.parsing.extractors.zip_container import (
    XmlElement,
    ZipContainer,
    get_attribute,
    get_local_name,
)
from plagls.parsing.visibility import parse_number

_MAX_CHUNK_DEPTH = 4
_BACKDROP_RADIUS_BLOCKS = 20  # paragraphs and tables, on each side of a picture's anchor
_MIN_HEADER_BACKDROP_POINTS = 150  # a shorter picture stays in the margin
_MISSING_CHUNK_NOTICE = (
    "some imported content was not read; open the file in Word and save it again"
)
_SKIPPED_TAGS = frozenset(
    ["del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "sectPr", "tblPr", "tcPr", "rt"]
)
_TEXT_BY_TAG = {"tab": " ", "ptab": " ", "sym": " ", "noBreakHyphen": "-"}
# The fields of Word's own citations, Zotero, Mendeley and EndNote.
_CITATION_FIELD = re.compile(r"\bCITATION\b|CSL_CITATION|ZOTERO_ITEM|EN\.CITE\b")
_BIBLIOGRAPHY_FIELD = re.compile(r"\bBIBLIOGRAPHY\b|CSL_BIBLIOGRAPHY|ZOTERO_BIBL|EN\.REFLIST")
_VML_WIDTH = re.compile(r"(?<![\w-])width:\s*([\d.]+)pt")
_LINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')


class DocxReader:
    def __init__(self, container: ZipContainer, depth: int = 0) -> None:
        """`depth` counts the documents that import this one."""
        self._depth = depth
        self.notice = ""
        self.main_part = container.find_related_part("", "officeDocument") or "word/document.xml"
        self._container = container
        self._relationships = container.read_relationships(self.main_part)
        self.document = container.parse_xml(self.main_part)
        styles = self._parse_related_part("styles")
        self._styles = read_styles(styles)
        self._visibility = DocxVisibility(
            self.document,
            styles,
            self._parse_related_part("theme"),
            self._parse_related_part("settings"),
        )
        self._context = self._visibility.page_context
        self._hidden_reason: HiddenReason | None = None  # of the current run
        self._leaves_gap = False
        self._may_have_backdrop = False
        self._pictures = PictureQueue(container)
        self._citation_fields = CitationFields(container, self.main_part)
        self._notes = {
            (f"{kind}Reference", get_attribute(note, "id")): note
            for kind in ("footnote", "endnote")
            for note in self._parse_related_part(f"{kind}s")
        }
        self._pending_text_boxes: list[XmlElement] = []  # written after the current paragraph
        self._open_fields: list[tuple[list[str], int]] = []  # instruction fragments, and start

    def _parse_related_part(self, kind: str) -> XmlElement:
        return self._container.parse_optional_xml(
            self._container.find_related_part(self.main_part, kind)
        )

    def write_body(self, builder: TextBuilder) -> None:
        (body,) = self.document.findall("{*}body")
        has_header_backdrop = any(
            has_backdrop(self._container.parse_optional_xml(part), _MIN_HEADER_BACKDROP_POINTS)
            for kind, part in self._relationships.values()
            if kind in ("header", "footer")
        )
        backdrop_indices = {
            index + offset
            for index, block in enumerate(body if has_backdrop(body) else ())
            if has_backdrop(block)
            for offset in range(-_BACKDROP_RADIUS_BLOCKS, _BACKDROP_RADIUS_BLOCKS + 1)
        }
        for index, block in enumerate(body):
            self._may_have_backdrop = has_header_backdrop or index in backdrop_indices
            if (tag := get_local_name(block)) not in _SKIPPED_TAGS:
                self._write_element(tag, block, builder)

    def _write_in_context(
        self, context: RunContext, parent: XmlElement, builder: TextBuilder
    ) -> None:
        outer_context, self._context = self._context, context
        self._write_children(parent, builder)
        self._context = outer_context

    def _write_children(self, parent: XmlElement, builder: TextBuilder) -> None:
        for element in parent:
            tag = get_local_name(element)
            if tag == "t":
                self._write_text(element, builder)
            elif tag not in _SKIPPED_TAGS:
                self._write_element(tag, element, builder)

    def _write_text(self, element: XmlElement, builder: TextBuilder) -> None:
        text = element.text or ""
        if text[:2].strip(" ,")[:1].isdigit() and self._visibility.is_raised(
            self._context, element
        ):
            text = raise_note_numbers(text)
        builder.write_run(text, self._hidden_reason, leaves_gap=self._leaves_gap)

    def _write_element(self, tag: str, element: XmlElement, builder: TextBuilder) -> None:
        match tag:
            case "p":
                self._write_paragraph(element, builder)
            case "r":
                self._hidden_reason, self._leaves_gap = self._visibility.classify_run(
                    self._context, element
                )
                self._write_children(element, builder)
            case "tr" | "tc":
                context = self._visibility.enter_row_or_cell(self._context, element)
                with builder.annotate_table_part(element, is_row=tag == "tr"):
                    self._write_in_context(context, element, builder)
            case "altChunk":
                self._write_chunk(element, builder)
            case "blip" | "imagedata":
                self._queue_picture(element)
            case "relIds" if part := self._find_drawing_part(element, get_attribute(element, "dm")):
                self._pictures.add_diagram(part)
            case "br" | "cr" | "tab" | "txbxContent" | "oMath" if (
                self._hidden_reason is HiddenReason.FORMATTING
            ):
                pass
            case "br" | "cr":
                builder.end_line()
            case "txbxContent":
                self._pending_text_boxes.append(element)
            case "oMath":
                with builder.annotate_range(AnnotationKind.FORMULA):
                    builder.write_text("□")
            case "footnoteReference" | "endnoteReference":
                self._write_note(tag, element, builder)
            case "fldChar" | "instrText":
                self._handle_field_element(element, builder)
            case "fldSimple":
                start = builder.length
                self._write_children(element, builder)
                self._annotate_field(get_attribute(element, "instr"), start, builder)
            case "sdt":
                start = builder.length
                self._write_children(element, builder)
                control_tag = get_attribute(element.find("{*}sdtPr/{*}tag"), "val")
                if control_tag.startswith(MENDELEY_TAG_PREFIX):
                    self._annotate_citation(control_tag, start, builder)
            case "hyperlink" if link := self._relationships.get(get_attribute(element, "id")):
                with builder.annotate_range(AnnotationKind.CITATION, link.target):
                    self._write_children(element, builder)
            case "tbl":
                with builder.annotate_range(
                    AnnotationKind.TABLE if _has_multiple_columns(element) else None
                ):
                    context = self._visibility.enter_table(self._context, element)
                    self._write_in_context(context, element, builder)
            case _ if tag in _TEXT_BY_TAG:
                builder.write_text(_TEXT_BY_TAG[tag])
            case _:
                self._write_children(element, builder)

    def _write_note(self, tag: str, reference: XmlElement, builder: TextBuilder) -> None:
        # Remove the note, so that one that refers to itself cannot recurse.
        if (note := self._notes.pop((tag, get_attribute(reference, "id")), None)) is None:
            return
        reason = self._hidden_reason
        context = self._visibility.page_context
        if reason is HiddenReason.FORMATTING:  # Word then omits the note too
            context = context._replace(forced_reason=reason)
        note_builder = TextBuilder()
        pictures, self._pictures = self._pictures, PictureQueue(self._container)
        self._write_in_context(context, note, note_builder)
        self._pictures, self._hidden_reason = pictures, reason
        builder.add_built_note(note_builder, reason)

    def _find_drawing_part(self, element: XmlElement, relationship_id: str) -> str:
        """Return the part of a picture or a diagram, or "" if it is not to be read."""
        link = self._relationships.get(relationship_id)
        # The relationship ids in a note are those of the notes' part.
        is_in_note = next(element.iterancestors("{*}footnote", "{*}endnote"), None) is not None
        is_hidden = self._hidden_reason is HiddenReason.FORMATTING
        return link.target if link and not (is_in_note or is_hidden) else ""

    def _queue_picture(self, image: XmlElement) -> None:
        relationship_id = get_attribute(image, "embed") or get_attribute(image, "id")
        if not (part := self._find_drawing_part(image, relationship_id)):
            return
        drawing = next(image.iterancestors("{*}inline", "{*}anchor"), None)
        if drawing is None:  # a VML shape, such as the preview of an equation
            style_width = _VML_WIDTH.search(get_attribute(image.getparent(), "style"))
            width = parse_number(style_width[1]) if style_width else 0
        else:
            width = parse_number(get_attribute(drawing.find("{*}extent"), "cx")) / EMUS_PER_POINT
        self._pictures.add_picture(part, width or None)

    def _write_chunk(self, chunk: XmlElement, builder: TextBuilder) -> None:
        from plagls.parsing.extractors.docx_chunks import write_chunk  # it imports other parsers

        link = self._relationships.get(get_attribute(chunk, "id"))
        if not link or not self._container.has_part(link.target):
            self.notice = _MISSING_CHUNK_NOTICE
            return
        data = self._container.read_part(link.target)
        if not data.startswith(b"PK\x03\x04"):
            write_chunk(builder, link.target, data)
        elif self._depth < _MAX_CHUNK_DEPTH:
            reader = DocxReader(ZipContainer(data, self._container), self._depth + 1)
            reader.write_body(builder)
            self.notice = self.notice or reader.notice
        else:
            self.notice = _MISSING_CHUNK_NOTICE

    def _write_paragraph(self, paragraph: XmlElement, builder: TextBuilder) -> None:
        properties = next(paragraph.iterchildren("{*}pPr"), None)
        style_id = (
            ""
            if properties is None
            else get_attribute(next(properties.iterchildren("{*}pStyle"), None), "val")
        )
        style = self._styles.get(style_id, ParagraphStyle())
        start = builder.length
        context = self._visibility.enter_paragraph(self._context, style_id, properties)
        self._write_in_context(context, paragraph, builder)
        self._hidden_reason = None
        if self._may_have_backdrop:
            builder.reveal_uncertain_text(start)
        if properties is not None and properties.find("{*}rPr/{*}del") is not None:
            return  # the paragraph mark is deleted, so the text continues in the next paragraph
        if style is self._styles.get("Title"):
            builder.propose_title(start)
        kind, *margins = apply_properties(style, properties)
        builder.end_paragraph(start, kind, get_block_indent(*margins))
        self._pictures.write_pictures(builder)
        text_boxes, self._pending_text_boxes = self._pending_text_boxes, []
        for text_box in text_boxes:
            context = self._visibility.enter_text_box(self._context, text_box)
            self._write_in_context(context, text_box, builder)

    def _handle_field_element(self, element: XmlElement, builder: TextBuilder) -> None:
        char_type = get_attribute(element, "fldCharType")
        if char_type == "begin":
            self._open_fields.append(([], builder.length))
        elif self._open_fields and char_type == "end":
            fragments, start = self._open_fields.pop()
            self._annotate_field("".join(fragments), start, builder)
        elif self._open_fields:
            self._open_fields[-1][0].append(element.text or "")

    def _annotate_field(self, instruction: str, start: int, builder: TextBuilder) -> None:
        if _BIBLIOGRAPHY_FIELD.search(instruction):
            builder.add_annotation(AnnotationKind.BIBLIOGRAPHY, start)
        elif _CITATION_FIELD.search(instruction):
            self._annotate_citation(instruction, start, builder)
        elif link := _LINK_FIELD.match(instruction):
            builder.add_annotation(AnnotationKind.CITATION, start, link[1])

    def _annotate_citation(self, instruction: str, start: int, builder: TextBuilder) -> None:
        builder.add_annotation(AnnotationKind.CITATION, start, builder.get_text(start))
        if works := self._citation_fields.describe_works(instruction):
            builder.add_annotation(AnnotationKind.CITATION_FIELD, start, works)


def _has_multiple_columns(table: XmlElement) -> bool:
    """A single-column table is only a border around prose, as in a worksheet."""
    return table.find("{*}tr/{*}tc[2]") is not None


def extract_document(data: bytes) -> ParsedDocument:
    container = ZipContainer(data)
    builder = TextBuilder()
    reader = DocxReader(container)
    reader.write_body(builder)
    document = builder.build_document(container.read_core_properties())
    return replace(document, notice=reader.notice) if reader.notice else document
