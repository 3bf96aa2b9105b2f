"""HTML. The Markdown lexer also uses `TAG_RULES`, for embedded tags and entities."""

import re
from html import unescape

from plagls.core.metadata import DocumentMetadata
from plagls.parsing.document import AnnotationKind
from plagls.parsing.markup.html_elements import (
    CONTAINER_TAGS,
    INLINE_TAGS,
    KINDS_BY_TAG,
    NON_PROSE_TAGS,
    WORD_SEPARATOR_TAGS,
    classify_container,
)
from plagls.parsing.markup.html_visibility import VisibleHtmlParser
from plagls.parsing.markup.lexer import (
    UNLIMITED,
    BlockScanner,
    Lexer,
    LexerRule,
    LexerScope,
    mask_separator,
    mask_until,
)

_MAX_INLINE_BLANK_LINES = 3  # for an unclosed inline element or heading

_ATTRIBUTES = r"""(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>=]++|=)*+"""
_ATTRIBUTE = re.compile(r"""(?<![\w:-])([\w:-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""")
_META = re.compile(rf"<meta\s({_ATTRIBUTES})>", re.IGNORECASE)
_TITLE = re.compile(r"<title[^<>]*+>([^<]*+)", re.IGNORECASE)


def _parse_attributes(text: str) -> dict[str, str]:
    return {name.lower(): unescape("".join(value)) for name, *value in _ATTRIBUTE.findall(text)}


def _handle_tag(scanner: BlockScanner, match: re.Match[str]) -> None:
    name = match["name"].lower()
    if name in INLINE_TAGS or ":" in name:
        scanner.mask_inline(*match.span())
    elif name in WORD_SEPARATOR_TAGS or name in ("math", "rt"):
        scanner.mask_separator(*match.span())
    else:
        scanner.mask_paragraph_break(*match.span())
    if match["closing"]:
        scanner.close_scope(name, match.end())
    elif not match["attributes"].endswith("/"):
        _open_element(scanner, name, match)


def _open_element(scanner: BlockScanner, name: str, match: re.Match[str]) -> None:
    kind = KINDS_BY_TAG.get(name)
    start = match.start()
    is_inline = name in INLINE_TAGS or name in WORD_SEPARATOR_TAGS
    max_blank_lines = (
        _MAX_INLINE_BLANK_LINES
        if is_inline or kind is AnnotationKind.HEADING or name in ("title", "rt")
        else UNLIMITED
    )
    if name in NON_PROSE_TAGS:
        scanner.open_scope(
            LexerScope(
                rf"(?i:</{name}\s*+>)", kind, is_masked=True, max_blank_lines=max_blank_lines
            ),
            start,
        )
    elif name == "a":
        scanner.close_scope(name, start)
        if target := _parse_attributes(match["attributes"]).get("href"):
            scanner.open_scope(LexerScope(name, AnnotationKind.CITATION, target), start)
    elif name in CONTAINER_TAGS:
        kind, label = classify_container(name, _parse_attributes(match["attributes"]))
        # A container without a kind is tracked only to pair the end tags of one that has a kind.
        if kind or scanner.has_open_scope(name):
            scanner.open_scope(
                LexerScope(name, kind, label, max_blank_lines=max_blank_lines), start
            )
    elif kind:
        scanner.open_scope(LexerScope(name, kind, max_blank_lines=max_blank_lines), start)
        if kind is AnnotationKind.QUOTATION and (
            source := _parse_attributes(match["attributes"]).get("cite")
        ):
            scanner.add_annotation(AnnotationKind.CITATION, *match.span(), source)


def _handle_entity(scanner: BlockScanner, match: re.Match[str]) -> None:
    if (replacement := unescape(match[0])) != match[0]:
        scanner.substitute_text(*match.span(), replacement)


TAG_RULES = (
    LexerRule("<", r"<!--", mask_until("-->")),
    LexerRule(
        "<",
        rf"<(?P<closing>/?)(?P<name>[A-Za-z][\w:-]*+)(?=[\s/>])(?P<attributes>{_ATTRIBUTES})>",
        _handle_tag,
    ),
    LexerRule("&", r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z]\w{1,31});", _handle_entity),
)

_parse_markup_block = Lexer(
    (
        *TAG_RULES,
        LexerRule("<", r"<[!?][^<>]*+>", mask_separator),
        # A tag with a blank line among its attributes.
        LexerRule(
            "<",
            r"<[A-Za-z][\w:-]*+\s[^<>]*+\Z",
            mask_until(">", max_blank_lines=_MAX_INLINE_BLANK_LINES),
        ),
        LexerRule("&", r"&[a-z]{2,6}\b", _handle_entity),
    )
)
parse_block = VisibleHtmlParser(_parse_markup_block)


def parse_metadata(prefix: str) -> DocumentMetadata:
    values: dict[str, list[str]] = {}
    for meta in map(_parse_attributes, _META.findall(prefix)):
        name = meta.get("name") or meta.get("property", "")
        values.setdefault(name.lower(), []).append(meta.get("content", ""))
    values["title"] = [unescape(title) for title in _TITLE.findall(prefix)]

    def get_first_values(*keys: str) -> list[str]:
        """Return the values of the first of `keys` that has any."""
        return next(filter(None, map(values.get, keys)), [""])

    return DocumentMetadata(
        title=get_first_values("citation_title", "dc.title", "og:title", "title")[0],
        authors=tuple(get_first_values("citation_author", "dc.creator", "author")),
        year=get_first_values(
            "citation_publication_date", "citation_date", "article:published_time"
        )[0],
        url=get_first_values("citation_public_url", "og:url")[0],
    )
