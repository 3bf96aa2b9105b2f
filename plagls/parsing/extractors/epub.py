"""Extracts the chapters of EPUB books, in spine order."""

import re
from functools import partial

from plagls.core.errors import PlaglsError
from plagls.core.metadata import DocumentMetadata
from plagls.parsing.decoding import decode_text
from plagls.parsing.document import ParsedDocument
from plagls.parsing.extractors.html_tree import write_html
from plagls.parsing.extractors.text_builder import TextBuilder
from plagls.parsing.extractors.zip_container import (
    ZipContainer,
    get_attribute,
    get_element_texts,
    resolve_part_name,
)

_TIME_OF_DAY = re.compile(r"T\d\d:(?!00:00)")


def extract_document(data: bytes) -> ParsedDocument:
    container = ZipContainer(data)
    builder = TextBuilder()
    package_part = get_attribute(
        container.parse_xml("META-INF/container.xml").find(".//{*}rootfile"), "full-path"
    )
    package_document = container.parse_xml(package_part)
    parts_by_id = {
        item.get("id"): resolve_part_name(package_part, item.get("href", ""))
        for item in package_document.iter("{*}item")
    }
    cipher_references = container.parse_optional_xml("META-INF/encryption.xml").iter(
        "{*}CipherReference"
    )
    encrypted_parts = {
        resolve_part_name("", reference.get("URI", "")) for reference in cipher_references
    }
    stylesheets: dict[str, str] = {}

    def read_stylesheet(chapter: str, link: str) -> str:
        part = resolve_part_name(chapter, link)
        if part not in stylesheets and container.has_part(part):
            stylesheets[part] = decode_text(container.read_part(part))
        return stylesheets.get(part, "")

    for entry in package_document.iter("{*}itemref"):
        chapter = parts_by_id[entry.get("idref")]
        if chapter in encrypted_parts:
            raise PlaglsError("protected by DRM; use a copy without it")
        html = decode_text(container.read_part(chapter))
        write_html(builder, html, partial(read_stylesheet, chapter))
    # A date is the publication date, unless it has another `event` or is a conversion timestamp.
    dates = (
        element.text
        for element in package_document.iter("{*}date")
        if get_attribute(element, "event") in ("", "publication")
    )
    title = next(iter(get_element_texts(package_document, "title")), "")
    date = next((date for date in dates if date and not _TIME_OF_DAY.search(date)), "")
    return builder.build_document(
        DocumentMetadata(title, get_element_texts(package_document, "creator"), date)
    )
