"""Parses test input, and converts the result to values that a test can compare with literals."""

import re

from plagls.parsing.document import INLINE_MASK
from plagls.parsing.registry import parse_document


def parse_content(name, content):
    return parse_document(name, content if isinstance(content, bytes) else content.encode())


def get_normalized_prose(document):
    """Return the masked text with whitespace collapsed, and " ¶ " between paragraphs."""
    text = document.text.masked.replace(INLINE_MASK, "").replace("\r\n", "\n").replace("\r", "\n")
    paragraphs = (" ".join(part.split()) for part in re.split(r"\n\s*\n|\u2029", text))
    return " ¶ ".join(filter(None, paragraphs))


def get_annotated_texts(document, kind):
    raw, _, annotations = document.text
    return [
        raw[annotation.start : annotation.end].strip()
        for annotation in annotations
        if annotation.kind == kind
    ]


def get_citation_labels(document):
    return [
        annotation.label
        for annotation in document.text.annotations
        if annotation.kind == "citation"
    ]
