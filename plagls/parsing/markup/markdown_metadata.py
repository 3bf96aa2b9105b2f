"""The title, authors and year of a Markdown document."""

import re

from plagls.core.metadata import DocumentMetadata
from plagls.parsing.markup.markdown import FRONT_MATTER, FRONT_MATTER_END


def _get_field(front_matter: str, key_pattern: str) -> str:
    field_match = re.search(
        rf"^(?:{key_pattern})[ \t]*+[:=](.*+(?:\n[ \t-].*+)*+)", front_matter, re.MULTILINE
    )
    return field_match[1].strip().lstrip(">|").strip() if field_match else ""


def parse_metadata(prefix: str) -> DocumentMetadata:
    """Return the metadata in the front matter of `prefix`, or else its only level-1 heading.

    A YAML parser would reject inline R code, Quarto shortcodes and unquoted titles with a colon,
    and the front matter may also be TOML.
    """
    if not re.match(FRONT_MATTER, prefix):
        title = re.match(r"\s*+# ([^\n{<\[]++)(?![\s\S]*?\n# )", prefix)
        return DocumentMetadata(re.sub("[*_`#]", "", title[1]) if title else "")
    front_matter = re.split(FRONT_MATTER_END, prefix[3:], maxsplit=1, flags=re.MULTILINE)[0]
    authors = _get_field(front_matter, "authors?")
    if re.search(r"\w:", authors):
        names = re.findall(r"^[ \t]{0,4}-?[ \t]?name:(.++)", authors, re.MULTILINE)
    elif authors.startswith("["):
        names = re.findall(r"\"[^\"]*+\"|[^\s,\[\]\"][^,\[\]\"]*+", authors)
    else:
        names = [line.strip().removeprefix("- ") for line in authors.split("\n")]
    return DocumentMetadata(
        title=_get_field(front_matter, "title").strip("\"'"),
        authors=tuple(name.strip(" \t\"'") for name in names),
        year=_get_field(front_matter, "year") or _get_field(front_matter, "date"),
    )
