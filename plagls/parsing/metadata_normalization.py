"""Normalizes embedded metadata, and removes the placeholder values that applications write."""

import re

from plagls.core.metadata import YEAR_PATTERN, DocumentMetadata
from plagls.parsing.author_names import parse_author_field

_MAX_TITLE_CHARS = 300
_MAX_AUTHORS = 50
_PLACEHOLDER_TITLE = re.compile(
    r"""^(?:microsoft\ (?:word|powerpoint)\b|untitled\b|(?:powerpoint|word)[ -]\w+$)
    |^(?:document|presentation|slide|title|unknown|no\ title|none|default|print|layout|book)\ ?\d*$
    |\.(?:docx?|pdf|rtf|odt|pptx?|tex|dvi|indd|qxd|txt|html?|md|eps|ps)$|^\S*[_\\]\S*$|`r\ |\{\{""",
    re.IGNORECASE | re.VERBOSE,
)
_YEAR = re.compile(rf"(?<!\d){YEAR_PATTERN}")


def normalize_metadata(metadata: DocumentMetadata) -> DocumentMetadata:
    """Return the fields of `metadata` that are usable in a citation. `year` may be a full date."""
    title = " ".join(metadata.title.split())
    is_plausible_title = len(title) <= _MAX_TITLE_CHARS and any(map(str.isalpha, title))
    names = (name for field in metadata.authors for name in parse_author_field(field))
    year = _YEAR.search(metadata.year)
    return DocumentMetadata(
        title=title if is_plausible_title and not _PLACEHOLDER_TITLE.search(title) else "",
        authors=tuple(dict.fromkeys(names))[:_MAX_AUTHORS],
        year=year[0] if year else "",
        url=metadata.url if metadata.url.startswith(("https://", "http://")) else "",
    )
