"""Formats citations and entries in a document's markup, using only the metadata that is known."""

import re
import unicodedata
from collections.abc import Container
from itertools import chain, count
from pathlib import PurePath
from urllib.parse import quote

from plagls.bibliography.names import get_family_name, split_normalized_words
from plagls.core.findings import Source
from plagls.core.metadata import YEAR_PATTERN, Publication

_MAX_TITLE_WORDS = 6
_MAX_FIELD_CHARS = 45  # of a name or a title
_DOI = re.compile(r"10\.\d+/\S+")
_UNSAFE_IN_VERBATIM_FIELD = re.compile(r"[{}\\\s]")
_SAFE_KEY = re.compile(r"\w+(?:[:.-]\w+)*", re.ASCII)
_DELIMITER = re.compile(r"""[()\[\]（）［］;；"“”„«»「」]|''|``""")  # of a citation or a quotation
_LATEX_SYMBOLS = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_ESCAPE_TABLE_BY_SYNTAX = {
    "markdown": str.maketrans({char: f"\\{char}" for char in "\\`*_<>#@&$~^|{}"}),
    "latex": str.maketrans({char: f"\\{char}" for char in "&%$#_{}"} | _LATEX_SYMBOLS | {"`": "'"}),
    "html": str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"}),
    "rst": str.maketrans({char: f"\\{char}" for char in "\\`*_|"}),
    "typst": str.maketrans({char: f"\\{char}" for char in "\\`*_<>#@$~/"}),
}
_MAX_ENTRY_FIELD_CHARS = 300
_MAX_ENTRY_AUTHORS = 20
_ITALICS_BY_SYNTAX = {
    "markdown": "*{}*",
    "rst": "*{}*",
    "latex": r"\emph{{{}}}",
    "html": "<i>{}</i>",
    "typst": "_{}_",
}


def escape_markup(text: str, syntax_name: str) -> str:
    return text.translate(_ESCAPE_TABLE_BY_SYNTAX.get(syntax_name, {}))


def is_safe_key(citation_key: str) -> bool:
    return bool(_SAFE_KEY.fullmatch(citation_key))


class WorkFormatter:
    """Formats one reference in the markup `syntax_name`. `title_marks` enclose a short title."""

    def __init__(self, source: Source, syntax_name: str, title_marks: tuple[str, str]) -> None:
        self._metadata = metadata = source.metadata
        self._publication = metadata.publication or Publication()
        self._syntax_name = syntax_name
        self._title_marks = title_marks
        file_name = PurePath(source.path or "").name
        self._title = metadata.title if _sanitize_field(metadata.title) else file_name
        family_names = [_sanitize_field(get_family_name(author)) for author in metadata.authors]
        has_author = bool(family_names) and any(map(str.isalpha, family_names[0]))
        self._family_names = family_names if has_author else []
        self.year = metadata.year if re.fullmatch(YEAR_PATTERN, metadata.year) else "n.d."

    def format_label(self) -> str:
        """Return the authors for an in-text citation, or else a short title or the file name."""
        names = [escape_markup(name, self._syntax_name) for name in self._family_names]
        if len(names) > 2 or names[-1:] == ["others"]:
            return f"{names[0]} et al."
        if names:
            return " and ".join(filter(None, names))
        short_title = " ".join(_sanitize_field(self._title).split()[:_MAX_TITLE_WORDS])
        opening, closing = self._title_marks
        return f"{opening}{escape_markup(short_title, self._syntax_name)}{closing}"

    def format_entry(self, is_year_first: bool) -> str:
        """Return an entry for a reference list, with the year after the authors or at the end."""
        authors, title = self._format_authors(), self._format_title()
        doi = _DOI.search(self._publication.doi)
        url = self._format_field(f"https://doi.org/{quote(doi[0])}" if doi else self._metadata.url)
        details = self._format_container(), self._format_field(self._publication.publisher)
        if is_year_first:
            fields = [f"{authors or title} ({self.year})", title if authors else "", *details]
        else:
            fields = [authors, title, *details, self.year]
        sentences = (field if field.endswith(".") else f"{field}." for field in fields if field)
        return " ".join((*sentences, url)).rstrip()

    def format_note(self, pages: str) -> str:
        parts = filter(
            None, (self._format_authors(), f"{self._format_title()} ({self.year})", pages)
        )
        return f"{', '.join(parts)}."

    def create_key(self, used_keys: Container[str]) -> str:
        """Return a citation key whose case-folded form is not among `used_keys`."""
        words = split_normalized_words(" ".join((*self._family_names[:1], self._title)))
        stem = next((word for word in words if word.isascii()), "source")
        stem += self.year if self.year.isdecimal() else ""
        if is_safe_key(self._metadata.citation_key):
            stem = self._metadata.citation_key
        keys = chain([stem], (f"{stem}-{number}" for number in count(2)))
        return next(key for key in keys if key.casefold() not in used_keys)

    def format_bibtex(self, key: str) -> str:
        def format_value(value: str) -> str:
            return escape_markup(_sanitize_field(value, _MAX_ENTRY_FIELD_CHARS), "latex")

        names = (
            f"{{{format_value(author)}}}" if author.endswith(",") else format_value(author)
            for author in (self._metadata.authors if self._family_names else ())
        )
        publication = self._publication
        container_field = "journal" if publication.is_in_journal else "booktitle"
        fields = {
            "author": " and ".join(filter(None, names)),
            "title": f"{{{format_value(self._title)}}}",
            "year": self.year if self.year.isdecimal() else "",
            container_field: format_value(publication.container),
            "volume": format_value(publication.volume),
            "number": format_value(publication.issue),
            "pages": format_value(publication.pages).replace("–", "--"),
            "publisher": format_value(publication.publisher),
            "doi": _UNSAFE_IN_VERBATIM_FIELD.sub("", publication.doi),
            "url": _UNSAFE_IN_VERBATIM_FIELD.sub("", self._metadata.url),
        }
        lines = (f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        return f"@{_get_entry_type(publication)}{{{key},\n{''.join(lines)}}}\n"

    def _format_field(self, text: str) -> str:
        return escape_markup(_sanitize_field(text, _MAX_ENTRY_FIELD_CHARS), self._syntax_name)

    def _format_title(self) -> str:
        if self._publication.container:
            return self._format_field(self._title)
        return self._format_italics(self._title)

    def _format_italics(self, text: str) -> str:
        return _ITALICS_BY_SYNTAX.get(self._syntax_name, "{}").format(self._format_field(text))

    def _format_container(self) -> str:
        """Return a text such as "Journal, 12(3), 100–140" or "In Book, 100–140", or ""."""
        container, is_in_journal, volume, issue, pages, *_ = self._publication
        if not _sanitize_field(container):
            return ""
        volume, issue, pages = map(self._format_field, (volume, issue, pages))
        title = ("" if is_in_journal else "In ") + self._format_italics(container)
        return ", ".join(filter(None, (title, f"{volume}({issue})" if issue else volume, pages)))

    def _format_authors(self) -> str:
        """Each is "Family, G.", whatever the style."""
        names = []
        for author in self._metadata.authors[:_MAX_ENTRY_AUTHORS] if self._family_names else ():
            family = get_family_name(author)
            given_names = re.findall(r"[^\W\d_]+", author.replace(family, " "))
            initials = " ".join(f"{name[0]}." for name in given_names)
            name = self._format_field(f"{family}, {initials}")
            names.append("et al." if author == "others" else name)
        return ", ".join(filter(None, names))


def _get_entry_type(publication: Publication) -> str:
    if publication.container:
        return "article" if publication.is_in_journal else "incollection"
    return "book" if publication.publisher else "misc"


def _sanitize_field(text: str, max_chars: int = _MAX_FIELD_CHARS) -> str:
    """Return `text` on one line of at most `max_chars`, without delimiters or controls."""
    text = _DELIMITER.sub(" ", text[: 10 * max_chars])
    printable = "".join(" " if unicodedata.category(char)[0] == "C" else char for char in text)
    truncated = ""
    for word in printable.split():
        if truncated and len(truncated) + len(word) > max_chars:
            break
        truncated += f" {word}"
    return truncated[: max_chars + 1].strip(" ,:'‘’`")
