"""The title, authors and date of a LaTeX document."""

import re

from plagls.core.metadata import DocumentMetadata
from plagls.parsing.document import INLINE_MASK
from plagls.parsing.incremental import parse_markup
from plagls.parsing.markup.latex import GROUP, GROUP_CONTENT, OPTIONS, parse_block


def _get_command_argument(prefix: str, name: str) -> str:
    field_match = re.search(rf"\\{name}{OPTIONS}\s*+\{{({GROUP_CONTENT})\}}", prefix)
    return (
        re.sub(rf"\\(?:thanks|footnote|inst|orcidID){GROUP}", "", field_match[1])
        if field_match
        else ""
    )


def _strip_markup(source: str) -> str:
    return parse_markup(source, parse_block).masked.replace(INLINE_MASK, "")


def parse_metadata(prefix: str) -> DocumentMetadata:
    prefix = re.sub(r"(?<!\\)%.*+", "", prefix)
    # In an author entry, the text after a line break is an affiliation.
    authors = (
        entry.split("\\\\")[0]
        for entry in re.split(r"\\[aA]nd\b", _get_command_argument(prefix, "author"))
    )
    return DocumentMetadata(
        _strip_markup(_get_command_argument(prefix, "title")),
        tuple(map(_strip_markup, authors)),
        _get_command_argument(prefix, "date"),
    )
