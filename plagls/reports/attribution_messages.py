"""The text of findings about a citation or a quotation that is present, but wrong."""

from plagls.core.attribution_faults import (
    AttributionFault,
    CitationProblem,
    Misquotation,
    MissingQuotation,
    Patchwriting,
    WordDifference,
    WrongCitation,
)
from plagls.core.formatting import format_percent
from plagls.reports.escaping import shorten_line

_MAX_DIFFERENCES_IN_MESSAGE = 2
_CITATION_STATUSES = {
    CitationProblem.OTHER_WORK: "the citation leads to another work",
    CitationProblem.NO_ENTRY: "the citation has no entry in the references that the document lists",
    CitationProblem.EMPTY_NOTE: "its note cites nothing",
    CitationProblem.PASTED: "the number is the source's own citation",
}
_CITATION_ADVICE = {
    CitationProblem.OTHER_WORK: "Cite the work that the passage is from. If the cited work has it "
    "too, add that work to the references.",
    CitationProblem.NO_ENTRY: "Add the entry, or correct the citation.",
    CitationProblem.EMPTY_NOTE: "Name the source in the note, or add a citation.",
    CitationProblem.PASTED: "A number that was pasted with the text does not credit the source.",
}


def _format_difference(difference: WordDifference) -> str:
    quoted, source = shorten_line(difference.quoted_text), shorten_line(difference.source_text)
    if quoted and source:
        return f"“{quoted}” for “{source}”"
    return f"“{quoted}” added" if quoted else f"“{source}” left out"


def format_fault_status(fault: AttributionFault) -> str:
    """Return a clause that completes a message."""
    match fault:
        case WrongCitation(problem, _, cited_text):
            suffix = f" (“{shorten_line(cited_text)}”)" if cited_text else ""
            return _CITATION_STATUSES[problem] + suffix
        case Misquotation(differences):
            listed = list(map(_format_difference, differences[:_MAX_DIFFERENCES_IN_MESSAGE]))
            if omitted_count := len(differences) - len(listed):
                listed.append(f"and {omitted_count} more")
            return ", ".join(listed)
        case Patchwriting():
            return "cited, but the sentence is the source's with a few words changed"
        case MissingQuotation():
            return "it may be in a part of the work that this file lacks"


def format_fault_advice(fault: AttributionFault) -> str:
    match fault:
        case WrongCitation():
            return _CITATION_ADVICE[fault.problem]
        case Misquotation(differences):
            advice = "Give the source's words, or mark each change with brackets or an ellipsis."
            if len(differences) > _MAX_DIFFERENCES_IN_MESSAGE:
                return (
                    f"The quotation has {', '.join(map(_format_difference, differences))}. {advice}"
                )
            return advice
        case Patchwriting(kept_fraction):
            return (
                f"{format_percent(kept_fraction)} of its words are the source's, in the same "
                "order. Quote the source, or build a sentence of your own."
            )
        case MissingQuotation():
            return "Check the wording and the citation against the whole work."
