"""`plagls: off` and `plagls: on` comments."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from plagls.attribution.text_edits import QuickFix, TextEdit, expand_to_paragraphs
from plagls.core.findings import Finding
from plagls.core.spans import Span

_MIN_REMAINDER_CHARS = 30  # a shorter part of a finding outside a suppressed span is dropped
_DIRECTIVE_PREFIX = "plagls:"
_DIRECTIVE = re.compile(r"plagls:[ \t]*(off|on)\b(?:[ \t]*(?:-->|\*/|\]))?")
# A directive must start a comment or a line. In a sentence or in inline code, it has no effect.
_COMMENT_START = re.compile(r"(?:(?<!`)(?:<!--|%|//|/\*|\[)|(?:^|[\r\n])(?:\.\.|#)?)[ \t]*\Z")
_COMMENT_TEMPLATE_BY_SYNTAX = {
    "typst": "/* {} */",
    "html": "<!-- {} -->",
    "markdown": "<!-- {} -->",
}
_PLAIN_TEXT_COMMENT_TEMPLATE = "[{}]"


def find_suppressed_spans(text: str) -> list[Span]:
    """Return the span from each `off` directive to the next `on`, or to the end of `text`."""
    spans = []
    start = None
    offset = -1
    while (offset := text.find(_DIRECTIVE_PREFIX, offset + 1)) >= 0:
        directive = _DIRECTIVE.match(text, offset)
        comment_start = _COMMENT_START.search(text, max(0, offset - 40), offset)
        if not (directive and comment_start):
            continue
        if directive[1] == "off" and start is None:
            start = comment_start.start()
        elif directive[1] == "on" and start is not None:
            spans.append(Span(start, directive.end()))
            start = None
    if start is not None:
        spans.append(Span(start, len(text)))
    return spans


def subtract_suppressed_spans(
    finding: Finding, suppressed_spans: list[Span], text: str
) -> Iterator[Finding]:
    """Yield the parts of `finding` outside `suppressed_spans`, which must be sorted."""
    start, end = finding.span
    index = bisect_right(suppressed_spans, start, key=lambda span: span.end)
    remainders = []
    while index < len(suppressed_spans) and suppressed_spans[index].start < end:
        remainders.append(Span(start, suppressed_spans[index].start))
        start = suppressed_spans[index].end
        index += 1
    if not remainders:
        yield finding
        return
    for remainder in (*remainders, Span(start, end)):
        remainder_text = remainder.get_text(text)
        if (length := len(remainder_text.strip())) >= _MIN_REMAINDER_CHARS:
            content_start = remainder.end - len(remainder_text.lstrip())
            yield replace(finding, span=Span(content_start, content_start + length))


def create_suppression_fix(raw_text: str, syntax_name: str, span: Span) -> QuickFix:
    """Return a fix that puts `span` between directives without changing the rendered document."""
    start, end = span
    newline = "\r\n" if "\r\n" in raw_text else "\n"
    off_directive, on_directive = f"{_DIRECTIVE_PREFIX} off", f"{_DIRECTIVE_PREFIX} on"
    if syntax_name == "rst":  # a comment is a paragraph
        start, end = expand_to_paragraphs(raw_text, span)
        end = start + len(raw_text[start:end].rstrip())
        prefix = f".. {off_directive}{newline * 2}"
        # An empty comment keeps an indented paragraph from becoming part of the directive's.
        if raw_text.startswith((" ", "\t"), start):
            prefix += f"..{newline * 2}"
        suffix = f"{newline * 2}.. {on_directive}"
    elif syntax_name == "latex":  # a comment consumes its line break and the spaces after that
        rest_of_line = raw_text[end : end + 200].partition("\n")[0]
        space = " " if not rest_of_line or rest_of_line[0].isspace() else ""
        prefix = f"% {off_directive}{newline}"
        suffix = f"{space}% {on_directive}"
        if rest_of_line.strip():
            suffix += newline
    else:
        template = _COMMENT_TEMPLATE_BY_SYNTAX.get(syntax_name, _PLAIN_TEXT_COMMENT_TEMPLATE)
        prefix, suffix = template.format(off_directive), template.format(on_directive)
        line_start = raw_text.rfind("\n", 0, start) + 1
        if syntax_name == "markdown" and not any(map(str.isalpha, raw_text[line_start:start])):
            # A line that starts with a comment is raw HTML, and ends the paragraph before it.
            previous_char = raw_text[max(0, line_start - 3) : line_start].removesuffix(newline)[-1:]
            if previous_char.isalnum() or previous_char in (".", ",", ";", ":", ")"):
                start = line_start - len(newline)  # the paragraph is wrapped
            else:
                start = line_start
                prefix += newline
    edits = TextEdit(Span(start, start), prefix), TextEdit(Span(end, end), suffix)
    return QuickFix("Switch plagls off for this passage", edits)
