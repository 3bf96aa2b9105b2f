"""Neutralizes the characters in untrusted text that could rewrite what a terminal shows."""

import re
import textwrap
import unicodedata
from collections.abc import Callable
from functools import cache

_MAX_LINE_CHARS = 60
# C0 and C1 controls, line and paragraph separators, and Unicode's Bidi_Control characters.
_CONTROLS = [
    *map(chr, (*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A))),
    *"\u061c\u200e\u200f",
]
# Line breaks, and the direction marks that ordinary right-to-left text contains.
_ALLOWED_IN_PROSE = "\n\u2028\u2029\u061c\u200e\u200f"


def escape_controls(text: str) -> str:
    """Return `text` as one line, with a backslash escape for each control character."""
    return _replace_controls(text, lambda control: control.encode("unicode_escape").decode())


def escape_json_controls(document: str) -> str:
    """Escape the control characters that JSON allows in strings. Decoded values are unchanged."""
    return _replace_controls(document, lambda control: f"\\u{ord(control):04x}", allowed="\n")


def escape_xml_controls(document: str) -> str:
    """Replace control characters other than line feeds with character references."""
    return _replace_controls(document, lambda control: f"&#{ord(control)};", allowed="\n")


def sanitize_prose(text: str) -> str:
    """Replace control characters with U+FFFD. Line breaks remain, so this is not for names."""
    return _replace_controls(text, lambda _: "\N{REPLACEMENT CHARACTER}", _ALLOWED_IN_PROSE)


def shorten_line(text: str) -> str:
    """Return `text` on one line of at most _MAX_LINE_CHARS, without control characters."""
    line = " ".join(text[: 4 * _MAX_LINE_CHARS].split())
    line = "".join(character for character in line if unicodedata.category(character)[0] != "C")
    return line if len(line) <= _MAX_LINE_CHARS else line[: _MAX_LINE_CHARS - 1].rstrip() + "…"


def shorten_text(text: str, max_chars: int, placeholder: str = " …") -> str:
    """Like `textwrap.shorten`, but a long first word is cut, as in a script without spaces."""
    shortened = textwrap.shorten(text, max_chars, placeholder=placeholder)
    if shortened != placeholder.strip():
        return shortened
    return " ".join(text.split())[: max_chars - len(placeholder)] + placeholder


def _replace_controls(text: str, get_replacement: Callable[[str], str], allowed: str = "") -> str:
    return _compile_control_pattern(allowed).sub(lambda match: get_replacement(match[0]), text)


@cache
def _compile_control_pattern(allowed: str) -> re.Pattern[str]:
    controls = (char for char in _CONTROLS if char not in allowed)
    return re.compile(f"[{''.join(controls)}]")
