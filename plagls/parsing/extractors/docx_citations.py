"""Reads the works that a citation field of a Word document refers to, from its embedded data."""

import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from html import unescape
from json import JSONDecoder

from lxml import etree

from plagls.parsing.extractors.zip_container import ZipContainer, get_element_texts

MENDELEY_TAG_PREFIX = "MENDELEY_CITATION_v3_"  # of a content control; Base64 JSON follows

_WORD_SOURCE_TAG = re.compile(r"(?:^\s*CITATION|\\m)\s+(\S+)")
_ENDNOTE_CITE = re.compile(r"<Cite\b.*?</Cite>", re.DOTALL)
_ENDNOTE_FIELD = re.compile(r"<(?:Author|author|Year|title)>(?:<style[^<>]*+>)?([^<>]++)")
_MAX_WORK_CHARS = 1000


def _describe_csl_items(text: str) -> Iterator[str]:
    """Zotero and Mendeley embed a CSL citation. Malformed data describes no further work."""
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        citation, _ = JSONDecoder().raw_decode(text, text.index("{"))
        for item in citation["citationItems"]:
            data = item.get("itemData", {})
            people = [*data.get("author", ()), *data.get("editor", ())]
            names = ", ".join(
                person.get("family") or person.get("literal", "") for person in people
            )
            (year, *_), *_ = data.get("issued", {}).get("date-parts") or [[""]]
            yield _format_work(names, str(year), data.get("title", ""))


def _format_work(names: str, year: str, title: str) -> str:
    return ". ".join(filter(None, (names, year, title)))


class CitationFields:
    def __init__(self, container: ZipContainer, main_part: str) -> None:
        self._container = container
        self._main_part = main_part

    def describe_works(self, instruction: str) -> str:
        """Return one line for each work of a field, or "" if any of them is unknown.

        `instruction` is the field's code, or the tag of a content control.
        """
        if instruction.startswith(MENDELEY_TAG_PREFIX):
            works = []
            with suppress(ValueError):
                data = b64decode(instruction.removeprefix(MENDELEY_TAG_PREFIX))
                works = list(_describe_csl_items(data.decode()))
        elif "CSL_CITATION" in instruction or "ZOTERO_ITEM" in instruction:
            works = list(_describe_csl_items(instruction))
        elif "EN.CITE" in instruction:
            cites = _ENDNOTE_CITE.findall(instruction)
            works = [unescape(". ".join(_ENDNOTE_FIELD.findall(cite))) for cite in cites]
        else:
            tags = _WORD_SOURCE_TAG.findall(instruction)
            works = [self._works_by_tag.get(tag, "") for tag in tags]
        lines = [" ".join(work[:_MAX_WORK_CHARS].split()) for work in works]
        return "\n".join(lines) if all(lines) else ""

    @cached_property
    def _works_by_tag(self) -> dict[str, str]:
        """Word keeps its own sources in a custom XML part (ECMA-376 part 1, 22.6)."""
        works = {}
        for kind, part in self._container.read_relationships(self._main_part).values():
            with suppress(etree.XMLSyntaxError):
                root = self._container.parse_optional_xml(part if kind == "customXml" else "")
                for source in root.iter("{*}Source"):
                    names = get_element_texts(source, "Last") + get_element_texts(
                        source, "Corporate"
                    )
                    works[source.findtext("{*}Tag", "")] = _format_work(
                        ", ".join(names),
                        source.findtext("{*}Year", ""),
                        source.findtext("{*}Title", ""),
                    )
        return works
