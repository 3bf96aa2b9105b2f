"""Parsing of the text receipt that Blackboard adds to each attempt in a download."""

import re
from typing import NamedTuple

from plagls.core.authors import Author
from plagls.parsing.decoding import decode_text

# The labels are localized, so the patterns match only the layout.
_NAME_LINE = re.compile(r"[^:\n]{1,30}: ?(?P<name>[^\n]{1,200}) \((?P<user>[^()\n]{1,100})\) *\n")
_SECTION_HEADING = re.compile(r"\n\n[^\n:<>]{1,40}: *\n")
_PLACEHOLDER = re.compile(r"[^<\n]{0,120}")  # "There is no student submission text data..."


class BlackboardReceipt(NamedTuple):
    author: Author | None
    online_text: str  # the answer that the student typed, as HTML; empty if there is none


def parse_receipt(content: bytes) -> BlackboardReceipt | None:
    """Return None if `content` is not a receipt, as for an essay with a timestamp in its name."""
    text = decode_text(content).replace("\r\n", "\n")
    headings = list(_SECTION_HEADING.finditer(text))
    if not headings:
        return None
    author = None
    if match := _NAME_LINE.match(text):
        author = Author.from_account(match["name"], match["user"], "Blackboard")
    if len(headings) < 2:
        return BlackboardReceipt(author, "")
    # The sections are the online text, the comments and the file list.
    comments_heading = headings[max(1, len(headings) - 2)]
    online_text = text[headings[0].end() : comments_heading.start()].strip()
    return BlackboardReceipt(author, "" if _PLACEHOLDER.fullmatch(online_text) else online_text)
