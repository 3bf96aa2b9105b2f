"""Renders a check as the checked Word document, with a comment on each finding."""

import re

from plagls.core.errors import PlaglsError
from plagls.core.findings import Finding
from plagls.core.spans import Span
from plagls.engine.result import CheckReport, Result
from plagls.parsing.document import AnnotationKind
from plagls.parsing.extractors.docx_anchors import DocxAnchors
from plagls.parsing.file_type import detect_binary_type
from plagls.reports.coverage import Coverage, format_summary, get_coverage
from plagls.reports.docx_comments import Comment, add_comments
from plagls.reports.escaping import sanitize_prose, shorten_text
from plagls.reports.messages import format_detail, format_locator, format_message, format_scope

_MAX_EXCERPT_CHARS = 600  # a comment stands in the margin
_XML_FORBIDDEN = re.compile(r"[\ud800-\udfff\ufffe\uffff]")


def is_word_document(data: bytes) -> bool:
    """Return whether `render_docx` accepts `data`."""
    return detect_binary_type(data, ".docx") == ".docx"


def render_docx(report: CheckReport, data: bytes) -> bytes:
    """Return `data`, the file of `report`'s only result, with comments.

    This shows everything in `report`. For a student, pass it through `redact_report` first.
    """
    (result,) = report.results
    anchors = DocxAnchors(data)
    if anchors.text != result.document.text.raw:
        raise PlaglsError(f"{result.path} changed while it was checked; check it again")
    comments = [Comment(f.span, _describe_finding(f, result)) for f in result.findings]
    # Without this comment, a document that was not fully checked would look clean.
    if (
        get_coverage(result, report.scope) is not Coverage.COMPLETE
        or report.notices
        or report.skipped
    ):
        lines = [
            f"Result: {format_summary(result, report.scope)}.",
            f"Compared with: {format_scope(report.scope)}.",
            *dict.fromkeys([*result.notices, *report.notices]),
            *(f"Skipped {path}: {reason}" for path, reason in report.skipped),
        ]
        first_word = re.search(r"\S+", anchors.text)
        comments.insert(0, Comment(Span(*first_word.span()) if first_word else Span(0, 0), lines))
    comments = [Comment(span, list(map(_sanitize_line, lines))) for span, lines in comments]
    return add_comments(data, anchors, comments)


def _describe_finding(finding: Finding, result: Result) -> list[str]:
    lines = [f"{finding.severity.capitalize()}: {format_message(finding)}", format_detail(finding)]
    source = finding.source
    if source and source.text:
        locator = format_locator(source) if source.page else ""
        lines.append(f"Source{f', {locator}' if locator else ''}: {_format_excerpt(source.text)}")
    if _is_outside_body(finding, result):
        passage = finding.span.get_text(result.document.text.raw)
        lines.append(f"The passage, in a note or a picture: {_format_excerpt(passage)}")
    return [line for line in lines if line]


def _is_outside_body(finding: Finding, result: Result) -> bool:
    """Such a comment cannot stand on its passage, so it repeats it."""
    return any(
        annotation.kind in (AnnotationKind.NOTE, AnnotationKind.OCR)
        and annotation.start <= finding.span.start < annotation.end
        for annotation in result.document.text.annotations
    )


def _format_excerpt(text: str) -> str:
    return f"“{shorten_text(text, _MAX_EXCERPT_CHARS, '…')}”"


def _sanitize_line(line: str) -> str:
    return _XML_FORBIDDEN.sub("\N{REPLACEMENT CHARACTER}", sanitize_prose(line))
