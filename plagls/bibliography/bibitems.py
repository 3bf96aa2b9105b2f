"""Parses the entries of LaTeX's `thebibliography` environment."""

import re

from plagls.bibliography.entries import create_metadata
from plagls.core.metadata import DocumentMetadata
from plagls.parsing.document import INLINE_MASK
from plagls.parsing.incremental import parse_markup

_MAX_ENTRY_CHARS = 2000
_COMMENT = re.compile(r"(?<!\\)%.*+")
BIBITEM = re.compile(r"\\bibitem\s*+(?:\[[^\]]{0,500}+\]\s*+)?\{([^{}]{1,200}+)\}")


def parse_bibitems(text: str) -> list[DocumentMetadata]:
    """An entry has no fields, so its whole text is the title, and it has no authors."""
    from plagls.parsing.markup.latex import parse_block

    _, *keys_and_bodies = BIBITEM.split(_COMMENT.sub("", text))
    entries = []
    for key, body in zip(keys_and_bodies[::2], keys_and_bodies[1::2], strict=True):
        markup = body[:_MAX_ENTRY_CHARS].partition("\\end{thebibliography}")[0]
        prose = parse_markup(" ".join(markup.split()), parse_block).masked.replace(INLINE_MASK, "")
        entries.append(create_metadata(prose, [], prose, key.strip(), ""))
    return entries
