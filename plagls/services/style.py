"""Computes the style curve of one file."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from plagls.analysis.segmentation import analyze_text
from plagls.config import Settings
from plagls.core.errors import PlaglsError, SkippedFile
from plagls.core.findings import Finding
from plagls.detection.style_report import StyleCurve, StyleReport
from plagls.detection.stylometry.detector import StyleSession
from plagls.detection.stylometry.segmentation import MIN_AUTHORED_TOKENS
from plagls.parsing.batch import parse_files
from plagls.parsing.document import ParsedDocument

_TOO_SHORT_MESSAGE = (
    f"too little prose to judge its style; that takes {MIN_AUTHORED_TOKENS} words of English "
    "sentences, not counting quotations, headings, lists and tables"
)


class FileStyleAnalysis(NamedTuple):
    document: ParsedDocument
    curve: StyleCurve
    findings: list[Finding]


def analyze_document_style(document: ParsedDocument, settings: Settings) -> StyleReport:
    """Run the style rule. The report has no curve if the style cannot be judged."""
    return StyleSession(settings).analyze_style(document.text, analyze_text(document.text.masked))


def analyze_file_style(
    path: Path, settings: Settings, display_name: str, on_notice: Callable[[str], None]
) -> FileStyleAnalysis:
    """Parse `path` and run the style rule. Errors and notices call the file `display_name`.

    Raises PlaglsError if style is off, or the file is unreadable, too short or not English.
    """
    if settings.style == "off":
        raise PlaglsError("style is off, so there is no curve; add --style segments")
    (document,) = parse_files([(str(path), path)])
    if isinstance(document, SkippedFile):
        raise PlaglsError(f"{display_name}: {document.reason}")
    if document.notice:
        on_notice(f"{display_name}: {document.notice}")
    report = analyze_document_style(document, settings)
    if report.curve is None:
        raise PlaglsError(f"{display_name}: {report.notice or _TOO_SHORT_MESSAGE}")
    return FileStyleAnalysis(document, report.curve, report.findings)
