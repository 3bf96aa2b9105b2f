"""The output of the BibTeX and CSL-JSON parsers."""

import re
from typing import NamedTuple

from plagls.core.metadata import YEAR_PATTERN, DocumentMetadata, Publication

REEXPORT_REMEDY = "export it again from your reference manager"


class CatalogEntry(NamedTuple):
    metadata: DocumentMetadata
    file_field: str  # the paths of the entry's attachments, unparsed


class ParsedCatalog(NamedTuple):
    entries: list[CatalogEntry]
    error: str = ""  # why some or all of the file was not parsed, and the remedy


def create_metadata(
    title: str,
    authors: list[str],
    date: str,
    citation_key: str,
    url: str,
    publication: Publication | None = None,
) -> DocumentMetadata:
    """Normalize whitespace, extract the year from `date`, and drop a `url` that is not HTTP(S)."""
    year = re.search(rf"(?<!\d){YEAR_PATTERN}", date)
    return DocumentMetadata(
        " ".join(title.split()),
        tuple(" ".join(author.split()) for author in authors if author.strip(", ")),
        year.group() if year else "",
        citation_key,
        url if url.startswith(("https://", "http://")) else "",
        publication=publication if publication != Publication() else None,
    )


def normalize_page_range(pages: str) -> str:
    return re.sub(r"\s*[-–—]+\s*", "–", pages)
