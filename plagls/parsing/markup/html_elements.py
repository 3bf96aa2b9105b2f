"""The meaning of HTML elements, shared by the HTML lexer and the EPUB extractor."""

import re
from collections.abc import Mapping

from plagls.parsing.document import AnnotationKind
from plagls.parsing.markup.lexer import split_names

INLINE_TAGS = split_names("""
    a abbr acronym b bdi bdo big cite data del dfn em font i ins mark nobr q s small span strike
    strong time u var wbr
""")
WORD_SEPARATOR_TAGS = split_names("""
    br code img input kbd label ruby samp sub sup tt
""")
NON_PROSE_TAGS = split_names("""
    code del math nav pre rt script select style svg template title
""")
KINDS_BY_TAG = {
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), AnnotationKind.HEADING),
    **dict.fromkeys(("ul", "ol", "dl"), AnnotationKind.LIST),
    "blockquote": AnnotationKind.QUOTATION,
    "q": AnnotationKind.QUOTATION,
    "cite": AnnotationKind.CITATION,
    "table": AnnotationKind.TABLE,
    "math": AnnotationKind.FORMULA,
}
CONTAINER_TAGS = frozenset(["aside", "div", "ol", "section", "ul"])
_CONTAINER_KINDS = (
    (re.compile(r"\b(?:bibliography|references|csl-bib-body)\b"), AnnotationKind.BIBLIOGRAPHY),
    (re.compile(r"\b(?:foot|end)notes?\b"), AnnotationKind.NOTE),
)
_SEMANTIC_ATTRIBUTES = ("class", "id", "role", "epub:type")


def classify_container(
    tag: str, attributes: Mapping[str, str]
) -> tuple[AnnotationKind | None, str]:
    """Return the annotation kind and label of an element whose `tag` is in `CONTAINER_TAGS`.

    The label of a note is the URL fragment that links to it.
    """
    semantics = " ".join(attributes.get(name, "") for name in _SEMANTIC_ATTRIBUTES)
    for pattern, kind in _CONTAINER_KINDS:
        if pattern.search(semantics):
            return kind, f"#{attributes.get('id', '')}" if kind is AnnotationKind.NOTE else ""
    return KINDS_BY_TAG.get(tag), ""
