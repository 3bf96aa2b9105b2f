"""Parses CSL-JSON catalogs."""

import re

import msgspec

from plagls.bibliography.entries import (
    REEXPORT_REMEDY,
    CatalogEntry,
    ParsedCatalog,
    create_metadata,
    normalize_page_range,
)
from plagls.core.metadata import Publication

_RICH_TEXT_TAG = re.compile(r"</?(?:i|b|su[bp]|span)\b[^<>]*>")


class _CslName(msgspec.Struct, rename="kebab"):
    family: str = ""
    given: str = ""
    literal: str = ""
    non_dropping_particle: str = ""


class _CslDate(msgspec.Struct, rename="kebab"):
    date_parts: list[list[int | str | None]] = []
    raw: str = ""
    literal: str = ""


class _CslItem(msgspec.Struct, rename="kebab"):
    id: str | int
    citation_key: str = ""
    title: str = ""
    author: list[_CslName] = []
    editor: list[_CslName] = []
    issued: _CslDate | str = ""
    url: str = msgspec.field(default="", name="URL")
    file: str = ""
    # Exporters differ in the types of these, and none is worth rejecting an item for.
    type: object = ""
    container_title: object = ""
    volume: object = ""
    issue: object = ""
    page: object = ""
    publisher: object = ""
    doi: object = msgspec.field(default="", name="DOI")


def parse_csl(text: str) -> ParsedCatalog:
    """Return the valid items of `text`, and an error that describes the first invalid one."""
    try:
        raw_items = msgspec.json.decode(text, type=list[msgspec.Raw])
    except (ValueError, RecursionError) as error:
        return ParsedCatalog([], f"not a CSL-JSON list of works ({error}); {REEXPORT_REMEDY}")
    entries = []
    first_error = ""
    for item_number, raw_item in enumerate(raw_items, 1):
        try:
            item = msgspec.json.decode(raw_item, type=_CslItem)
        except ValueError as error:
            if not first_error:
                first_error = f"entry {item_number} is not CSL-JSON ({error}); {REEXPORT_REMEDY}"
            continue
        entries.append(_convert_item(item))
    return ParsedCatalog(entries, first_error)


def _convert_item(item: _CslItem) -> CatalogEntry:
    date = item.issued
    if isinstance(date, _CslDate):
        date = f"{date.date_parts[:1]} {date.raw} {date.literal}"
    title = _RICH_TEXT_TAG.sub("", item.title)
    authors = [_format_name(name) for name in item.author or item.editor]
    citation_key = item.citation_key or str(item.id)
    container = _convert_field(item.container_title)
    publication = Publication(
        container,
        bool(container) and item.type not in ("chapter", "paper-conference"),
        _convert_field(item.volume),
        _convert_field(item.issue),
        normalize_page_range(_convert_field(item.page)),
        _convert_field(item.publisher),
        _convert_field(item.doi),
    )
    metadata = create_metadata(title, authors, date, citation_key, item.url, publication)
    return CatalogEntry(metadata, item.file)


def _convert_field(value: object) -> str:
    if isinstance(value, list) and value:
        value = value[0]
    return _RICH_TEXT_TAG.sub("", str(value)) if isinstance(value, str | int) else ""


def _format_name(name: _CslName) -> str:
    if name.literal:
        return f"{name.literal},"  # the comma makes an organization's whole name the family name
    return f"{name.non_dropping_particle} {name.family}, {name.given}"
