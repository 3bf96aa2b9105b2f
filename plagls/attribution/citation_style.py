"""Infers how a draft cites from the citations that it already has."""

import re
from collections import Counter
from enum import Enum, auto

from plagls.attribution.citation_types import Citation, CitationForm, CitationKind
from plagls.attribution.citations import find_citations
from plagls.attribution.draft_works import DraftWorks
from plagls.attribution.notes import is_remark
from plagls.bibliography.names import DATE_PATTERN
from plagls.parsing.document import AnnotationKind, MaskedText


class CitationStyle(Enum):
    AUTHOR_DATE = auto()  # (Ames, 2019, p. 4)
    AUTHOR_DATE_WITHOUT_COMMA = auto()  # (Ames 2019, 4)
    AUTHOR_PAGE = auto()  # (Ames 4)
    SQUARE_NUMBER = auto()  # [3, p. 4]
    ROUND_NUMBER = auto()  # (3)
    RAISED_NUMBER = auto()
    NOTE = auto()
    KEY = auto()


_DATE = re.compile(rf"(?P<separator>, ?|\(|\w )(?:{DATE_PATTERN})")


def infer_style(text: MaskedText, works: DraftWorks) -> CitationStyle | None:
    """Return the most frequent style, or that of the reference list, or None."""
    notes = [range(a.start + 1, a.end) for a in text.annotations if a.kind is AnnotationKind.NOTE]
    styles = Counter(
        _classify_citation(citation, text, works)
        for citation in find_citations(text)
        if citation.kind is CitationKind.CITATION
        and (citation.is_markup or not any(citation.span.start in note for note in notes))
    )
    del styles[None]
    if styles:
        return styles.most_common(1)[0][0]
    return CitationStyle.SQUARE_NUMBER if works.last_number else None


def _classify_citation(
    citation: Citation, text: MaskedText, works: DraftWorks
) -> CitationStyle | None:
    written = citation.span.get_text(text.masked)
    date = _DATE.search(written)
    match citation.form:
        case CitationForm.KEYS:
            return CitationStyle.KEY
        case CitationForm.NOTE:
            notes = works.texts_by_label.get(citation.note_label) or [citation.label]
            return None if all(map(is_remark, notes)) else CitationStyle.NOTE
        case CitationForm.NUMBERS if works.last_number:
            styles = {"[": CitationStyle.SQUARE_NUMBER, "(": CitationStyle.ROUND_NUMBER}
            return styles.get(citation.label[:1], CitationStyle.RAISED_NUMBER)
        case CitationForm.NUMBERS if citation.label[:1] not in "[(" and works.notes:
            return CitationStyle.NOTE
        case CitationForm.NAMES if not date:
            return CitationStyle.AUTHOR_PAGE
        case CitationForm.NAMES if date and date["separator"] != "(":
            has_comma = date["separator"].startswith(",")
            return (
                CitationStyle.AUTHOR_DATE if has_comma else CitationStyle.AUTHOR_DATE_WITHOUT_COMMA
            )
    return None
