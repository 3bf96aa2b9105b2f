"""What a citation is, and the characters that all forms of citation share."""

from enum import Enum, auto
from typing import NamedTuple

from plagls.core.spans import Span
from plagls.parsing.document import INLINE_MASK

CLOSING_MARKS = "\"'”’“‘»«›」』"
SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
CIRCLED_NUMBERS = "①-⑳㉑-㉟"  # for a character class
PREVIOUS_WORK_PATTERN = r"(?i:ibid|idem\b|id\.|loc\. ?cit|ebd\b|там же|同上)"
# Removes masks, and converts other scripts' commas and digits.
_PLAIN_FORMS = str.maketrans(
    f"،、٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹{SUPERSCRIPTS}", ",," + "0123456789" * 3, INLINE_MASK
) | {ord("，"): ", "}


class CitationKind(Enum):
    """What else a candidate needs to count as a citation."""

    CITATION = auto()  # nothing
    NAME = auto()  # "(Ames)": it must follow a quotation, or name the source
    SPEAKER = auto()  # "Ames writes": it must name the source's author, or a year must follow
    YEAR = auto()  # "(2019)": there must be a speaker


class CitationForm(Enum):
    """How a citation leads to its work."""

    NAMES = auto()  # through `names`
    KEYS = auto()  # `label` has keys of a BibTeX or CSL-JSON file
    NUMBERS = auto()  # `label` is the citation as written: "[3, 5]" or "¹²"
    NOTE = auto()  # `label` has the note's text, if that is known without `note_label`
    FIELD = auto()  # `label` has a line for each work
    PREVIOUS = auto()  # "ibid."
    LOCATOR = auto()  # "(p. 4)", of a work that another citation names
    OTHER = auto()  # such as a link or a legal citation


class Citation(NamedTuple):
    span: Span
    parenthetical: Span  # the part that interrupts its sentence; it may be empty
    names: str = ""  # of the authors, as written
    label: str = ""  # citation keys, a URL, or a footnote's text
    is_narrative: bool = False  # it is part of the sentence's grammar: "Ames (2019) found"
    kind: CitationKind = CitationKind.CITATION
    form: CitationForm = CitationForm.OTHER
    note_label: str = ""  # the number or the key of its note

    @property
    def is_markup(self) -> bool:
        """True for a key, a link or a field, which is masked or is part of its sentence."""
        return self.parenthetical.start == self.parenthetical.end and not self.names


def normalize_citation_text(text: str) -> str:
    return " ".join(text.translate(_PLAIN_FORMS).split())
