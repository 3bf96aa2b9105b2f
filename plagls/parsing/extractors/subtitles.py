"""Extracts the cue text of WebVTT and SubRip files, joining a sentence that spans several cues."""

import re
from html import unescape

from plagls.core.errors import PlaglsError
from plagls.core.metadata import DocumentMetadata
from plagls.parsing import rejections
from plagls.parsing.decoding import decode_text
from plagls.parsing.document import ParsedDocument
from plagls.parsing.extractors.text_builder import TextBuilder
from plagls.parsing.file_type import is_binary_content

_TIMING_LINE = re.compile(r"\s*+\d[\d:.,]++\s*+-->\s*+\d")
_METADATA_BLOCK = re.compile(r"\ufeff?WEBVTT\b|NOTE(?:\s|$)|(?:STYLE|REGION)\s*+$")
_CUE_TAG = re.compile(
    r"</?(?:[biucv]|lang|ruby|rt|font)(?:[ .][^<>]*+)?>|<\d[\d:.]++>|\{\\[^{}]*+\}", re.IGNORECASE
)
_MIN_PARAGRAPH_CHARS = 600


def _get_text_lines(block: str) -> list[str]:
    """Return the lines of `block` without its timings, cue identifiers and metadata."""
    lines = block.strip().split("\n")
    timing_indexes = {index for index, line in enumerate(lines) if _TIMING_LINE.match(line)}
    if _METADATA_BLOCK.match(lines[0]) and not timing_indexes:
        return []
    return [
        line
        for index, line in enumerate(lines)
        if index not in timing_indexes
        and not (index + 1 in timing_indexes and (index == 0 or line.strip().isdecimal()))
    ]


def extract_document(data: bytes) -> ParsedDocument:
    text = decode_text(data)
    if is_binary_content(text):
        raise PlaglsError(rejections.NOT_TEXT)
    builder = TextBuilder()
    previous_line = ""
    paragraph_start = 0
    for block in re.split(r"\n[ \t]*+\n", re.sub(r"\r\n?", "\n", text)):
        for raw_line in _get_text_lines(block):
            line = unescape(_CUE_TAG.sub("", raw_line)).strip()
            if line and line != previous_line:  # roll-up captions repeat the previous line
                builder.write_text(f" {line}")
                previous_line = line
        is_sentence_end = previous_line.endswith((".", "!", "?", "。"))
        if is_sentence_end and builder.length - paragraph_start >= _MIN_PARAGRAPH_CHARS:
            builder.end_paragraph()
            paragraph_start = builder.length
    return builder.build_document(DocumentMetadata())
