"""Writes an HTML page, such as a chapter of an EPUB book, to a `TextBuilder`."""

import re
from collections.abc import Callable

from lxml import etree

from plagls.parsing.document import AnnotationKind
from plagls.parsing.extractors.text_builder import TextBuilder
from plagls.parsing.extractors.zip_container import XmlElement, get_local_name
from plagls.parsing.markup.css import parse_stylesheet
from plagls.parsing.markup.html_elements import (
    CONTAINER_TAGS,
    INLINE_TAGS,
    KINDS_BY_TAG,
    NON_PROSE_TAGS,
    WORD_SEPARATOR_TAGS,
    classify_container,
)
from plagls.parsing.markup.html_styles import ElementStyle, PageStyles

_EMPTY_ELEMENT = re.compile(r"<(?!br\b)([\w:]++)([^<>]*+)(?<=/)>")


class _HtmlWriter:
    def __init__(self, builder: TextBuilder, page: PageStyles) -> None:
        self._builder = builder
        self._page = page
        self._styles = [page.create_root()]

    def _write_text(self, text: str | None, style: ElementStyle) -> None:
        if not text:
            return
        if reason := style.hidden_reason:
            self._builder.write_hidden_text(text, reason, leaves_gap=style.leaves_gap)
        else:
            self._builder.write_text(text)

    def write_children(self, parent: XmlElement) -> None:
        attributes = dict(parent.items())
        style = self._page.open_element(self._styles, get_local_name(parent), attributes)
        # A reading system shows a hidden note when its link is chosen.
        if "note" in attributes.get("epub:type", ""):
            style = self._styles[-1]
        self._styles.append(style)
        self._write_text(parent.text, style)
        for element in parent:
            self._write_element(element)
            self._write_text(element.tail, style)
        self._styles.pop()

    def _write_element(self, element: XmlElement) -> None:
        builder = self._builder
        tag = get_local_name(element)
        if not tag or tag in NON_PROSE_TAGS or "pagebreak" in element.get("epub:type", ""):
            pass
        elif tag == "br":
            builder.end_line()
        elif tag in INLINE_TAGS:
            link = element.get("href", "")
            with builder.annotate_range(
                AnnotationKind.CITATION if link else KINDS_BY_TAG.get(tag), link
            ):
                self.write_children(element)
        elif tag in WORD_SEPARATOR_TAGS:
            builder.write_text(" ")
            self.write_children(element)
        elif tag in CONTAINER_TAGS:
            kind, label = classify_container(tag, dict(element.items()))
            with builder.open_paragraph(), builder.annotate_range(kind, label):
                self.write_children(element)
        else:
            with builder.open_paragraph(KINDS_BY_TAG.get(tag)):
                self.write_children(element)


def write_html(builder: TextBuilder, html: str, read_stylesheet: Callable[[str], str]) -> None:
    """`read_stylesheet` returns the CSS at a URL that `html` links to, or "".

    `html` is parsed as HTML even if it is XHTML, which may have HTML entities or be malformed.
    """
    data = _EMPTY_ELEMENT.sub(r"<\1\2></\1>", html).encode()
    root = etree.fromstring(data, etree.HTMLParser(encoding="utf-8", huge_tree=True))
    if root is None:
        return
    source = "\n".join(
        element.text or read_stylesheet(element.get("href", ""))
        for element in root.iter("style", "link")
        if element.tag == "style" or element.get("rel", "").lower() == "stylesheet"
    )
    page = PageStyles(
        parse_stylesheet(source), "@import" in source, root.find(".//script") is not None
    )
    with builder.open_paragraph():
        _HtmlWriter(builder, page).write_children(root)
