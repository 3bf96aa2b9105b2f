"""The text of findings and of a check's scope."""

from pathlib import PurePath

from plagls.core.attribution_faults import MissingQuotation
from plagls.core.findings import Attribution, Finding, FindingCode, Severity, Source, SourceKind
from plagls.core.formatting import format_count
from plagls.engine.result import CheckScope, ClassScope
from plagls.reports.attribution_messages import format_fault_advice, format_fault_status
from plagls.reports.escaping import shorten_line
from plagls.reports.hidden_text import HIDDEN_TEXT_DETAIL, format_hidden_text_message
from plagls.reports.style_messages import STYLE_SHIFT_MESSAGE, format_style_detail

_OBFUSCATION_NOTE = " Letters were swapped for look-alikes, or hold invisible characters."

_MESSAGE_PREFIXES = {
    FindingCode.COPIED: "Same wording as",
    FindingCode.REWORDED: "Close in wording to",
    FindingCode.TRANSLATED: "Reads as a translation of",
    FindingCode.MISQUOTED: "This quotation differs from",
    FindingCode.WRONG_CITATION: "This passage follows",
}
_PARAPHRASE_PREFIX = "Reworded, but closely follows"
# Each pair is the attribution status for the message, and the advice for the detail.
_UNATTRIBUTED_COPY = (
    "the quotation marks and the citation are missing",
    "Quote it and cite its source, or put it in your own words and cite its source.",
)
_UNQUOTED_COPY = (
    "cited, but the quotation marks are missing",
    "A citation credits the idea. Words that are the source's need quotation marks too.",
)
_ATTRIBUTION_TEXTS = {
    Attribution.NONE: (
        "the citation is missing",
        "An idea taken from a source needs a citation, even in other words.",
    ),
    Attribution.CITED: ("cited", ""),
    Attribution.QUOTED: ("quoted, but the citation is missing", "Say whose words these are."),
    Attribution.QUOTED_AND_CITED: ("quoted and cited", ""),
}
_COPIED_ATTRIBUTION_TEXTS = _ATTRIBUTION_TEXTS | {
    Attribution.NONE: _UNATTRIBUTED_COPY,
    Attribution.CITED: _UNQUOTED_COPY,
}


# For another student's work, whether or not it is quoted or cited. No text presumes who copied.
_STUDENT_WORK_TEXTS = {
    SourceKind.CLASSMATE: (
        "a classmate's work",
        "The match does not show who wrote the passage first, or whether both took it from "
        "somewhere else.",
    ),
    SourceKind.EARLIER: (
        "another student's work",
        "Another student's work is not a source to cite. Both may have taken the passage from "
        "somewhere else.",
    ),
    SourceKind.LATER: (
        "later work, which counts against nobody",
        "That work was handed in after this one. It is no part of the similarity.",
    ),
    SourceKind.OWN: (
        "reused from the same student's own work",
        "The course's rules say whether work may be reused. It is no part of the similarity.",
    ),
}
_MISCITED_STUDENT_WORK = (
    "a student's work, but the citation is of something else",
    "That work gives no source for this passage. Check whether the cited work contains it.",
)
# A private source may be a reading or a student's work.
_PRIVATE_SOURCE_ADVICE = (
    "If the passage comes from a published work, credit that work. Otherwise, write your own."
)


def _get_attribution_texts(finding: Finding) -> tuple[str, str]:
    texts = _COPIED_ATTRIBUTION_TEXTS if finding.code is FindingCode.COPIED else _ATTRIBUTION_TEXTS
    status, advice = texts[finding.attribution]
    source = finding.source
    if source is None or source.kind is SourceKind.READING or finding.severity is Severity.HINT:
        return status, advice
    is_credited = finding.attribution is Attribution.QUOTED_AND_CITED or (
        finding.attribution is Attribution.CITED and finding.code is not FindingCode.COPIED
    )
    if is_credited and not source.kind.is_informational:
        return _MISCITED_STUDENT_WORK
    if source.path is None and source.kind is SourceKind.EARLIER:
        return status, _PRIVATE_SOURCE_ADVICE
    if source.kind is SourceKind.OWN and source.path and not source.metadata.is_submission:
        return "reused from your own work", "Say where it first appeared, if your rules require it."
    return _STUDENT_WORK_TEXTS[source.kind]


def format_message(finding: Finding) -> str:
    """Return one line that names the source and says what is missing."""
    if finding.hidden_text:
        return format_hidden_text_message(finding.hidden_text)
    if finding.code is FindingCode.STYLE_SHIFT:
        return STYLE_SHIFT_MESSAGE
    if finding.is_reference_list:
        return "The same entries in a list of references."
    status, _ = _get_attribution_texts(finding)
    prefix = _PARAPHRASE_PREFIX if finding.is_paraphrase else _MESSAGE_PREFIXES[finding.code]
    if fault := finding.attribution_fault:
        # The status is kept only if it names a second thing to fix.
        needs_more = finding.attribution in (Attribution.NONE, Attribution.QUOTED) or (
            finding.code is FindingCode.COPIED and finding.attribution is Attribution.CITED
        )
        fault_status = format_fault_status(fault)
        status = f"{status}; {fault_status}" if needs_more else fault_status
        if isinstance(fault, MissingQuotation):
            prefix = "This quotation was not found in"
    message = f"{prefix} {_describe_source(finding.source)}: {status}."
    return message + _OBFUSCATION_NOTE if finding.is_obfuscated else message


def format_detail(finding: Finding) -> str:
    """Return advice or an explanation for a hover or a report. It may be empty."""
    if finding.hidden_text:
        return HIDDEN_TEXT_DETAIL
    if finding.code is FindingCode.STYLE_SHIFT:
        return format_style_detail(finding.style_evidence) if finding.style_evidence else ""
    if finding.is_reference_list:
        return ""
    _, advice = _get_attribution_texts(finding)
    if finding.attribution_fault:
        return f"{advice} {format_fault_advice(finding.attribution_fault)}".lstrip()
    return advice


def get_source_name(source: Source) -> str:
    """Return the title of `source`, or else its file name."""
    if source.path is None:
        return "A private source"
    return source.metadata.title or PurePath(source.path).name


def format_locator(source: Source) -> str:
    """Return the page of `source`, or else its line, or "" if neither is known."""
    if source.page:
        locator = f"{source.page_unit} {source.page_label}"
    else:
        locator = f"line {source.line}" if source.line else ""
    return f"{locator} (OCR)" if source.is_ocr else locator


def format_references(scope: CheckScope) -> str:
    files = format_count(scope.file_count, "file") if scope.file_count else "no files"
    if scope.directories is None:
        return f"{files} in the references"
    return f"{files} in {' and '.join(scope.directories)}" if scope.directories else files


def format_scope(scope: CheckScope | ClassScope) -> str:
    """Describe what the documents were and were not compared with."""
    if isinstance(scope, CheckScope):
        return f"{format_references(scope)}; not the web"
    return (
        f"{format_count(scope.file_count, 'file')} of "
        f"{format_count(scope.student_count, 'student')}, "
        f"{format_count(scope.earlier_count, 'file')} of earlier work and "
        f"{format_count(scope.reading_count, 'reading')}; not the web"
    )


def _describe_source(source: Source | None) -> str:
    if source is None or source.path is None:
        return "a private source"
    name = shorten_line(get_source_name(source))
    if source.metadata.title:
        name = f"“{name}”"
    if author := source.metadata.submitted_by:
        name += f", handed in by {shorten_line(author.label)}"
    return f"{name}, {format_locator(source)}" if source.page or source.is_ocr else name
