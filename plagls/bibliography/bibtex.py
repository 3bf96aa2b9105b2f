"""Parses BibTeX catalogs. Its libraries are imported on first use, to keep start-up fast."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from plagls.bibliography.entries import (
    REEXPORT_REMEDY,
    CatalogEntry,
    ParsedCatalog,
    create_metadata,
    normalize_page_range,
)
from plagls.core.metadata import Publication

_MAX_FIELD_CHARS = 2000  # a longer field is truncated before it is decoded


def parse_bibtex(text: str) -> ParsedCatalog:
    """Return the valid entries of `text`, and an error that locates the first invalid one."""
    from bibtexparser.entrypoint import parse_string
    from bibtexparser.middlewares import names

    decode_latex = _get_latex_decoder()
    library = parse_string(text)
    entries = []
    for entry in library.entries:
        fields = defaultdict(str, {field.key.lower(): str(field.value) for field in entry.fields})
        authors = []
        for name in names.split_multiple_persons_names(fields["author"] or fields["editor"]):
            parts = names.parse_single_name_into_parts(name, strict=False)
            family, given = " ".join(parts.von + parts.last), " ".join(parts.first)
            authors.append("others" if name == "others" else decode_latex(f"{family}, {given}"))
        title = decode_latex(fields["title"])
        date = fields["year"] or fields["date"]
        journal = fields["journal"] or fields["journaltitle"]
        publication = Publication(
            decode_latex(journal or fields["booktitle"]),
            bool(journal),
            decode_latex(fields["volume"]),
            decode_latex(fields["number"]),
            normalize_page_range(decode_latex(fields["pages"])),
            decode_latex(fields["publisher"] or fields["institution"] or fields["school"]),
            fields["doi"].replace("\\", ""),
        )
        metadata = create_metadata(title, authors, date, entry.key, fields["url"], publication)
        entries.append(CatalogEntry(metadata, fields["file"] or fields["pdf"]))
    if failed_blocks := library.failed_blocks:
        error = f"the entry at line {(failed_blocks[0].start_line or 0) + 1} was left out"
        if len(failed_blocks) > 1:
            error += f", with {len(failed_blocks) - 1} more"
        error += "; look there for an unclosed brace, or a key or field that is given twice"
        return ParsedCatalog(entries, error)
    if not entries:
        return ParsedCatalog([], f"contains no BibTeX entry; {REEXPORT_REMEDY}")
    return ParsedCatalog(entries)


@cache
def _get_latex_decoder() -> Callable[[str], str]:
    from pylatexenc.latex2text import LatexNodes2Text  # type: ignore[import-untyped]

    # Both libraries log the text that they cannot parse, and logs must not contain document text.
    for logger_name in ("bibtexparser", "pylatexenc"):
        logging.getLogger(logger_name).setLevel(logging.CRITICAL)
    convert_latex = LatexNodes2Text().latex_to_text

    def decode_latex(field: str) -> str:
        field = field[:_MAX_FIELD_CHARS]
        if "\\" in field:  # pylatexenc is slow, and most fields have only braces
            with suppress(Exception):  # a malformed macro raises undocumented exceptions
                return str(convert_latex(re.sub(r"(?<!\\)([%&])", r"\\\1", field)))
        return re.sub("[{}]", "", field).replace("~", " ")

    return decode_latex
