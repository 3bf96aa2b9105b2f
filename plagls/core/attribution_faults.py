"""What can be wrong with a quotation or a citation that is present.

Spans count from the start of the finding, so that an edit before it changes none of them.
The web app stores these types under their names.
"""

from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from plagls.core.spans import Span


class CitationProblem(StrEnum):
    OTHER_WORK = "other-work"
    NO_ENTRY = "no-entry"  # in the draft's reference list, notes or catalog
    EMPTY_NOTE = "empty-note"  # a remark that cites nothing
    PASTED = "pasted"  # the source's own number, copied with its text


class WrongCitation(Struct, frozen=True, tag=True):
    problem: CitationProblem
    span: Span
    cited_text: str  # the draft's entry or note, or else the citation's names, keys or numbers
    names_source: bool = False  # it is right, apart from its missing entry


class WordDifference(NamedTuple):
    span: Span  # empty for an omission
    quoted_text: str
    source_text: str  # empty for an addition


class Misquotation(Struct, frozen=True, tag=True):
    differences: tuple[WordDifference, ...]


class Patchwriting(Struct, frozen=True, tag=True):
    """A cited sentence that keeps the source's structure."""

    kept_fraction: float  # of its words, which the source has in the same order


class MissingQuotation(Struct, frozen=True, tag=True):
    """A quotation that is not in the reference that it cites, which may be an excerpt."""


type AttributionFault = WrongCitation | Misquotation | Patchwriting | MissingQuotation
