"""Full citations: the entries of reference lists, and the citations in notes."""

import re
from collections.abc import Iterator

from plagls.attribution.reference_lists import find_reference_lists
from plagls.bibliography.names import CAPITAL_PATTERN, LINK_PATTERN, NAME_PATTERN
from plagls.core.metadata import YEAR_PATTERN
from plagls.core.spans import Span
from plagls.parsing.document import MaskedText

_YEAR = re.compile(YEAR_PATTERN)
_MAX_CITATION_CHARS = 400  # from the first author to the publication data
_MAX_CITATION_FIELD_ENDS = 2  # periods between them: after the title and after its container
_MAX_TITLE_LOWERCASE_WORDS = 30
# The last author, or any other that a comma follows, and the start of the next name or the title.
_AUTHOR = re.compile(
    rf"""(?<!\w)(?:{NAME_PATTERN}\.?\s(?:(?:and|&)\s)?){{0,5}}{NAME_PATTERN}(?:\ et\ al)?
    (?:\.?,?\s\({YEAR_PATTERN}[a-z]?\)[.,:]?|[.,:]{{1,2}})\s++["“‘'«„]?{CAPITAL_PATTERN}""",
    re.X,
)
_PUBLICATION_DATA = re.compile(
    rf"""(?:\([^()]{{2,60}}[:,][^()]{{0,60}}\s{YEAR_PATTERN}\)  # (London: Example Press, 2011)
    |\w:\s{CAPITAL_PATTERN}[\w\s&.-]{{2,40}},\s{YEAR_PATTERN}
    |\d\s?\(\d{{1,4}}\)[:,]\s?\d  # 12(3), 45 and 12 (2011): 45
    # (2011) 12 LQR 45
    |[(\[]{YEAR_PATTERN}[)\]]\s\d{{1,3}}(?:\(\d+\))?\s{CAPITAL_PATTERN}[\w\s&]{{1,60}}?\d
    |{YEAR_PATTERN};\s?\d|\b(?:[Vv]ol|no)\.\s?\d|{LINK_PATTERN}\S++
    |,\s(?:\d\d?\s)?{CAPITAL_PATTERN}[a-z]{{2,8}}\.?\s(?:\d\d?,\s)?{YEAR_PATTERN}(?=[.,]))
    (?:[\d \t,:;()–-]|\b(?:pp?|no|vol)\.|{LINK_PATTERN}\S++)*+""",
    re.X,
)
_FIELD_END = re.compile(r"""[^\W\d]{5}\.["”’']?\s""")
_BLANK_LINE = re.compile(r"\n\s*\n")


def find_full_citations(text: str) -> Iterator[Span]:
    """Yield each span of `text` that consists of authors, a title and publication data."""
    if not _YEAR.search(text):
        return
    previous_end = 0
    for publication_data in _PUBLICATION_DATA.finditer(text):
        title_end = publication_data.start()
        min_start = max(previous_end, title_end - _MAX_CITATION_CHARS)
        for author in _AUTHOR.finditer(text, min_start, title_end):
            if _is_title_and_container(text[author.end() : title_end]):
                previous_end = publication_data.end()
                yield Span(author.start(), previous_end)
                break


def _is_title_and_container(text: str) -> bool:
    return (
        not _BLANK_LINE.search(text)
        and len(_FIELD_END.findall(text)) <= _MAX_CITATION_FIELD_ENDS
        and sum(map(str.islower, text.split())) <= _MAX_TITLE_LOWERCASE_WORDS
    )


def find_listed_references(text: str) -> list[Span]:
    """Return the spans of the reference lists in `text`."""
    return find_reference_lists(MaskedText.from_plain_text(text)) if _YEAR.search(text) else []
