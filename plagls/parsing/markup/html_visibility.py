"""Masks the text of an HTML page that a browser does not show, before the lexer reads it."""

import re
from collections.abc import Hashable
from html import unescape
from typing import NamedTuple

from plagls.parsing.document import INLINE_MASK, Annotation, AnnotationKind, MaskedText
from plagls.parsing.incremental import INITIAL_STATE, BlockParser
from plagls.parsing.markup.css import parse_stylesheet
from plagls.parsing.markup.html_elements import INLINE_TAGS, WORD_SEPARATOR_TAGS
from plagls.parsing.markup.html_styles import ElementStyle, PageStyles
from plagls.parsing.markup.lexer import split_names

_MAX_ELEMENT_DEPTH = 256  # a deeper element inherits the style of its ancestor
_PAGE_ELEMENT = re.compile(r"<(?:!--|(style|script|link)\b([^<>]*+)>)", re.IGNORECASE)
_STYLE_HINT = re.compile(r"style|hidden|color|background|text=", re.IGNORECASE)
_MARKUP = re.compile(
    r"""<(?:!--|[!?][^<>]*+>|(?P<closing>/?)(?P<name>[A-Za-z][\w:-]*+)(?=[\s/>])
    (?P<attributes>(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>=]++|=)*+)>)""",
    re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_VOID_TAGS = split_names("area base br col embed hr img input link meta param source track wbr")
_RAW_TEXT_TAGS = ("script", "style", "textarea", "title")
_PARAGRAPH_ENDING_TAGS = split_names("""
    address article aside blockquote dd details div dl dt fieldset figure footer form h1 h2 h3 h4
    h5 h6 header hr li main nav ol p pre section table td th tr ul
""")
# The open elements that a start tag closes, whose end tags are optional.
_CLOSED_TAGS = {
    **dict.fromkeys(("dt", "dd"), ("dt", "dd")),
    **dict.fromkeys(("td", "th"), ("td", "th")),
    **dict.fromkeys(("thead", "tbody", "tfoot"), ("td", "th", "tr", "thead", "tbody")),
    "tr": ("td", "th", "tr"),
    "li": ("li",),
    "body": ("head",),
}


def _find_end(text: str, end_pattern: str, start: int) -> re.Match[str] | None:
    return re.compile(end_pattern, re.IGNORECASE).search(text, start)


def read_page_styles(html: str) -> PageStyles:
    sources = []
    has_external_stylesheet = has_script = False
    offset = 0
    while match := _PAGE_ELEMENT.search(html, offset):
        name, attributes = (match[1] or "").lower(), (match[2] or "").lower()
        offset = match.end()
        if name == "link":
            has_external_stylesheet |= "stylesheet" in attributes
        elif not attributes.endswith("/"):
            if not (end := _find_end(html, f"</{name}" if name else "-->", offset)):
                break
            has_script |= name == "script"
            if name == "style" and not re.search(r"""media=["']?print""", attributes):
                sources.append(html[offset : end.start()])
            offset = end.end()
    source = "\n".join(sources)
    has_external_stylesheet |= "@import" in source
    return PageStyles(parse_stylesheet(source), has_external_stylesheet, has_script)


class _ParserState(NamedTuple):
    page: PageStyles
    elements: tuple[ElementStyle, ...]  # the root, and the open elements
    end_pattern: str = ""  # of the comment or raw text element that is open
    lexer_state: Hashable = INITIAL_STATE


class _BlockMasker:
    def __init__(self, block: str, state: _ParserState) -> None:
        self._block = block
        self._page = state.page
        self.elements = list(state.elements)
        self.end_pattern = state.end_pattern
        self.annotations: list[Annotation] = []
        self.hidden_tag_starts: set[int] = set()
        self._parts: list[str] = []
        self._copied_length = 0

    def mask_hidden_text(self) -> str:
        block = self._block
        offset = 0
        while True:
            if self.end_pattern:
                if not (end := _find_end(block, self.end_pattern, offset)):
                    break
                offset, self.end_pattern = end.end(), ""
            match = _MARKUP.search(block, offset)
            self._handle_text(offset, match.start() if match else len(block.rstrip()))
            if not match:
                break
            offset = match.end()
            if match["name"]:
                self._handle_tag(match)
            elif match[0] == "<!--":
                self.end_pattern = "-->"
        return "".join((*self._parts, block[self._copied_length :]))

    def _mask_range(self, start: int, end: int, mask: str) -> None:
        self._parts += (self._block[self._copied_length : start], mask * (end - start))
        self._copied_length = end

    def _handle_text(self, start: int, end: int) -> None:
        style = self.elements[-1]
        if start >= end or not style.is_prose or not (reason := style.hidden_reason):
            return
        is_blank = unescape(self._block[start:end]).isspace()
        if style.is_removed or not is_blank:
            self._mask_range(start, end, " " if style.leaves_gap else INLINE_MASK)
        if not is_blank:
            self.annotations.append(Annotation(AnnotationKind.HIDDEN, start, end, reason))

    def _handle_tag(self, match: re.Match[str]) -> None:
        tag = match["name"].lower()
        if match["closing"]:
            style = self._close_element(tag)
        elif tag in _RAW_TEXT_TAGS:
            self.end_pattern = "" if match["attributes"].endswith("/") else f"</{tag}[^<>]*+>"
            return
        else:
            style = self._open_element(tag, match["attributes"])
            if style.hidden_reason:
                self.hidden_tag_starts.add(match.start())
        if style and style.is_removed and style.is_prose:
            self._mask_range(*match.span(), INLINE_MASK)

    def _close_element(self, tag: str) -> ElementStyle | None:
        for depth in range(len(self.elements) - 1, 0, -1):
            if (style := self.elements[depth]).tag == tag:
                del self.elements[depth:]
                return style
        return None

    def _open_element(self, tag: str, attribute_text: str) -> ElementStyle:
        closed_tags = _CLOSED_TAGS.get(tag, ()) + (("p",) if tag in _PARAGRAPH_ENDING_TAGS else ())
        for depth in range(len(self.elements) - 1, 0, -1) if closed_tags else ():
            open_tag = self.elements[depth].tag
            if open_tag in closed_tags:
                del self.elements[depth:]
            elif open_tag not in INLINE_TAGS and open_tag not in WORD_SEPARATOR_TAGS:
                break
        attributes = {
            name.lower(): unescape("".join(value))
            for name, *value in reversed(_ATTRIBUTE.findall(attribute_text))
        }
        style = self._page.open_element(self.elements, tag, attributes)
        is_empty = tag in _VOID_TAGS or attribute_text.endswith("/")
        if not is_empty and len(self.elements) < _MAX_ELEMENT_DEPTH:
            self.elements.append(style)
        return style


class VisibleHtmlParser:
    """A `BlockParser` that hides from `parse_block` what CSS hides from a reader."""

    def __init__(self, parse_block: BlockParser) -> None:
        self._parse_block = parse_block

    def get_initial_state(self, text: str) -> Hashable:
        page = read_page_styles(text)
        if page.stylesheet.has_rules or _STYLE_HINT.search(text):
            return _ParserState(page, (page.create_root(),))
        return INITIAL_STATE

    def __call__(self, block: str, state: Hashable) -> tuple[MaskedText, Hashable]:
        if not isinstance(state, _ParserState):  # the page has no formatting
            return self._parse_block(block, state)
        masker = _BlockMasker(block, state)
        text, lexer_state = self._parse_block(masker.mask_hidden_text(), state.lexer_state)
        annotations = [
            annotation
            for annotation in text.annotations
            if annotation.start not in masker.hidden_tag_starts
            or not _is_attribution_hidden(annotation, text)
        ]
        annotations = sorted(annotations + masker.annotations, key=lambda a: (a.start, -a.end))
        next_state = _ParserState(
            state.page, tuple(masker.elements), masker.end_pattern, lexer_state
        )
        return MaskedText(block, text.masked, tuple(annotations)), next_state


def _is_attribution_hidden(annotation: Annotation, text: MaskedText) -> bool:
    """`annotation` is that of a hidden element. The marks of a `q` have the element's colour."""
    kind, start, end, _ = annotation
    if kind is AnnotationKind.QUOTATION:
        return text.raw[start : start + 2].lower() == "<q"
    visible_text = text.masked[start:end].replace(INLINE_MASK, "")
    return kind is AnnotationKind.CITATION and not visible_text.strip()
