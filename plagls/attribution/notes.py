"""Reads what a footnote or an endnote cites."""

import re
from collections.abc import Iterable, Iterator

from plagls.attribution.citation_types import PREVIOUS_WORK_PATTERN, CitationKind
from plagls.attribution.citations import find_citations
from plagls.attribution.reference_lists import has_publication_data
from plagls.parsing.document import MaskedText

_MAX_EXPANDED_CHARS = 4000  # notes that each refer to two earlier ones grow exponentially
_MIN_REMARK_LOWERCASE_WORDS = 3
_MIN_REMARK_LOWERCASE_FRACTION = 0.4
_PREVIOUS_WORK = re.compile(rf"(?:(?i:see|cf\.?|but see|see also),?\s+)?{PREVIOUS_WORK_PATTERN}")
_CROSS_REFERENCE = re.compile(
    r"(?:\(n\.? ?|\b(?:supra|above|see),? (?:foot)?n(?:ote|\.)? ?)(\d+)", re.I
)
# A locator, "Name, Title", a quoted title, or a name after a word that introduces a source.
_SOURCE_CUE = re.compile(
    r"""\b(?:pp?|ch|para|vol|S|fol)\.\ ?\d|[^\W\d]["”’]?[,:]\ \d+(?:[-–]\d+)?\.?\s*(?:;|\Z)
    |\b(?:[Ss]ee|[Cc]f\.?|[Vv]gl\.|[Vv]oir|[Ss]ources?:?|(?:quoted|cited|discussed)\ (?:in|by)
        |[Aa]ccording\ to|[Ff]ollow(?:s|ing)|(?:[Tt]aken|[Aa]dapted|[Dd]rawn)\ from)
        \ (?:also\ |e\.g\.,?\ |the\ )?[^\W\d_a-z]
    |\A(?:[^\W\d_a-z][\w.'’-]*+\ ?|and\ |et\ al\.){1,6}[,:]\ (?!I\b)[^\W\d_a-z]
    |[Ii]nterview|[Ll]ecture|[Pp]ersonal\ communication|["“‘《][^\W_a-z]|\bv\.?\ [A-Z]""",
    re.X,
)


def refers_to_previous_work(text: str) -> bool:
    return bool(_PREVIOUS_WORK.match(text.lstrip("([ ")))


def is_short_form(text: str) -> bool:
    """Return whether `text` refers to an earlier note, as "ibid." and "Ames (n 3)" do."""
    return refers_to_previous_work(text) or bool(_CROSS_REFERENCE.search(text))


def expand_references(notes: Iterable[tuple[str, str, bool]]) -> Iterator[tuple[str, str, bool]]:
    """Yield each ListEntry, with the text of the note that its "ibid." or "n 3" means.

    A note is left as it is if no earlier one cites anything.
    """
    works_by_label: dict[str, str] = {}
    previous_work = ""
    for label, text, is_repeat in notes:
        if refers_to_previous_work(text):
            earlier_works = previous_work
        elif labels := _CROSS_REFERENCE.findall(text):
            earlier_works = "; ".join(works_by_label[n] for n in labels if n in works_by_label)
        else:
            if text and not is_remark(text):
                works_by_label[label] = previous_work = text
            yield label, text, is_repeat
            continue
        new_works = (clause for clause in text.split("; ") if not is_short_form(clause))
        works = "; ".join(filter(None, (*new_works, earlier_works)))[:_MAX_EXPANDED_CHARS]
        if works and not is_remark(works):
            works_by_label[label] = previous_work = works
        yield label, f"{earlier_works} {text}".lstrip(), True


def is_remark(text: str) -> bool:
    """Return whether `text` is a sentence in which nothing looks like a citation."""
    words = text.split()
    lowercase_count = sum(map(str.islower, words))
    if lowercase_count < max(
        _MIN_REMARK_LOWERCASE_WORDS, _MIN_REMARK_LOWERCASE_FRACTION * len(words)
    ):
        return False
    if is_short_form(text) or has_publication_data(text) or _SOURCE_CUE.search(text):
        return False
    citations = find_citations(MaskedText.from_plain_text(text))
    return all(citation.kind is CitationKind.YEAR for citation in citations)
