"""Reads the zip container of XML parts that OOXML, OpenDocument and EPUB files use."""

import posixpath
from collections import Counter
from io import BytesIO
from typing import NamedTuple
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from plagls.core.errors import PlaglsError
from plagls.core.metadata import DocumentMetadata
from plagls.parsing.limits import MAX_BINARY_BYTES, MAX_UNPACKED_BYTES
from plagls.parsing.rejections import ENCRYPTED, format_size_limit_error

XmlElement = etree._Element


class PartRelationship(NamedTuple):
    kind: str
    target: str  # a part name, or an external URL


def get_local_name(element: XmlElement) -> str:
    """Return the tag without its namespace, which differs between editions of a format."""
    tag = element.tag
    return tag.rpartition("}")[2] if isinstance(tag, str) else ""


def get_attribute(element: XmlElement | None, name: str) -> str:
    """Return the attribute whose local name is `name`, or "" if it or `element` is missing."""
    for key, value in () if element is None else element.items():
        if key.rpartition("}")[2] == name:
            return value
    return ""


def get_element_texts(root: XmlElement, name: str) -> tuple[str, ...]:
    return tuple(element.text or "" for element in root.iter(f"{{*}}{name}"))


def resolve_part_name(part: str, link: str) -> str:
    """Return the name of the part that `link`, a URL relative to `part`, refers to."""
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(link)))[1:]


class ZipContainer:
    def __init__(self, data: bytes, parent: ZipContainer | None = None) -> None:
        """A container that is a part of `parent` counts towards its size limits."""
        self._root: ZipContainer = parent._root if parent else self
        self._zip = ZipFile(BytesIO(data))
        self._entries = {entry.filename.lower(): entry for entry in self._zip.infolist()}
        self._unpacked_bytes = Counter[str]()  # by type of content
        self._relationships_by_part: dict[str, dict[str, PartRelationship]] = {}

    def has_part(self, part: str) -> bool:
        return part.lower() in self._entries

    def read_part(self, part: str) -> bytes:
        return self._read_entry(part, "text", MAX_UNPACKED_BYTES)

    def read_picture(self, part: str) -> bytes:
        return self._read_entry(part, "pictures", MAX_BINARY_BYTES)

    def _read_entry(self, part: str, content_type: str, max_total_bytes: int) -> bytes:
        entry = self._entries[part.lower()]
        if entry.flag_bits & 1:
            raise PlaglsError(ENCRYPTED)
        self._root._unpacked_bytes[content_type] += entry.file_size
        if self._root._unpacked_bytes[content_type] > max_total_bytes:
            raise PlaglsError(
                format_size_limit_error(max_total_bytes, f"of {content_type} when unpacked")
            )
        with self._zip.open(entry) as stream:
            return stream.read(entry.file_size)  # bounded, even if the declared size is wrong

    def parse_xml(self, part: str) -> XmlElement:
        parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
        return etree.fromstring(self.read_part(part), parser)

    def parse_optional_xml(self, part: str) -> XmlElement:
        """Like `parse_xml`, but return an empty element if `part` is missing."""
        return self.parse_xml(part) if self.has_part(part) else etree.Element("absent")

    def read_relationships(self, part: str) -> dict[str, PartRelationship]:
        """Return the OOXML relationships of `part` by id. The part "" is the container itself."""
        if part in self._relationships_by_part:
            return self._relationships_by_part[part]
        root = self.parse_optional_xml(
            resolve_part_name(part, f"_rels/{posixpath.basename(part)}.rels")
        )
        relationships = self._relationships_by_part[part] = {}
        for link in root.iter("{*}Relationship"):
            target = link.get("Target", "")
            target = (
                target if link.get("TargetMode") == "External" else resolve_part_name(part, target)
            )
            relationships[link.get("Id", "")] = PartRelationship(
                posixpath.basename(link.get("Type", "")), target
            )
        return relationships

    def find_related_part(self, part: str, kind: str) -> str:
        relationships = self.read_relationships(part).values()
        return next(
            (relationship.target for relationship in relationships if relationship.kind == kind), ""
        )

    def read_core_properties(self) -> DocumentMetadata:
        properties = self.parse_optional_xml("docProps/core.xml")
        return DocumentMetadata(
            "".join(get_element_texts(properties, "title")),
            get_element_texts(properties, "creator"),
        )
