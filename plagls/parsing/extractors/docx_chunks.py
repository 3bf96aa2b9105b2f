"""Writes the content that a Word document imports with `altChunk` (ECMA-376 part 1, 17.17.2.1)."""

import email
import email.policy
import re

from plagls.parsing.decoding import decode_text
from plagls.parsing.extractors import rtf
from plagls.parsing.extractors.html_tree import write_html
from plagls.parsing.extractors.text_builder import TextBuilder

_MIME_HEADER = re.compile(r"^(?:MIME-Version|Content-Type):", re.IGNORECASE | re.MULTILINE)
_TAG = re.compile(r"<(?:html|body|p|div|span|table|h[1-6]|ul|ol)\b", re.IGNORECASE)
_MAX_HEADER_CHARS = 1000


def write_chunk(builder: TextBuilder, part: str, data: bytes) -> None:
    """Write `data`, which is RTF, HTML, a web archive or plain text. `part` is its name."""
    if data.lstrip().startswith(rb"{\rtf"):
        rtf.write_document(builder, data)
        return
    text = decode_text(data)
    if _MIME_HEADER.search(text[:_MAX_HEADER_CHARS].partition("<")[0]):
        message = email.message_from_bytes(data, policy=email.policy.default)
        body = message.get_body(("html", "plain"))
        if body is not None and isinstance(payload := body.get_payload(decode=True), bytes):
            charset = body.get_content_charset()
            text = payload.decode(charset, "replace") if charset else decode_text(payload)
    if part.lower().endswith(("htm", "html")) or _TAG.search(text):
        write_html(builder, text, lambda _: "")
        return
    for line in text.splitlines():
        with builder.open_paragraph():
            builder.write_text(line)
