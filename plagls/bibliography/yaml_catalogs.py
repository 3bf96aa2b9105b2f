"""Parses YAML catalogs: Typst's Hayagriva format, and Pandoc's CSL-YAML."""

import yaml

from plagls.bibliography.entries import (
    REEXPORT_REMEDY,
    CatalogEntry,
    ParsedCatalog,
    create_metadata,
)


def load_yaml(text: str) -> object:
    """Return lists, dicts and strings only. Raise ValueError if `text` is not YAML."""
    try:
        return yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        location = f" at line {mark.line + 1}" if mark else ""
        raise ValueError(f"invalid YAML{location}; correct it") from None


def parse_yaml_catalog(text: str) -> ParsedCatalog:
    try:
        value = load_yaml(text)
    except ValueError as error:
        return ParsedCatalog([], str(error))
    if isinstance(value, dict) and isinstance(value.get("references"), list):
        value = value["references"]
    if isinstance(value, list):
        value = {_get_string(item, "id"): item for item in value}
    items = value.items() if isinstance(value, dict) else ()
    entries = [_convert_item(key, item) for key, item in items if isinstance(item, dict)]
    return ParsedCatalog(entries, "" if entries else f"contains no entry; {REEXPORT_REMEDY}")


def _convert_item(key: str, item: dict[str, object]) -> CatalogEntry:
    names = item.get("author") or item.get("editor") or []
    authors = list(map(_format_name, names if isinstance(names, list) else [names]))
    date = _get_string(item.get("date") or item.get("issued"), "year", "date-parts", "literal")
    title = _get_string(item.get("title"), "value")
    url = _get_string(item.get("url") or item.get("URL"), "value")
    return CatalogEntry(create_metadata(title, authors, date, key, url), "")


def _format_name(name: object) -> str:
    if isinstance(name, str):
        return name if "," in name else f"{name},"
    particle = _get_string(name, "non-dropping-particle", "prefix")
    family = _get_string(name, "family", "name", "literal")
    return f"{particle} {family}, {_get_string(name, 'given', 'given-name')}"


def _get_string(node: object, *keys: str) -> str:
    """Descend through the first item of each list, and the first of `keys` in each dict."""
    while node and not isinstance(node, str):
        if isinstance(node, dict):
            node = next((node[key] for key in keys if key in node), "")
        else:
            node = node[0] if isinstance(node, list) else ""
    return node if isinstance(node, str) else ""
