"""The output and exit status of `check` and `compare`.

Each renderer is imported on first use, to keep startup fast.
"""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from plagls.cli import EXIT_FAILURE
from plagls.core.spans import Span
from plagls.engine.result import CheckReport, Result
from plagls.reports.escaping import escape_xml_controls

if TYPE_CHECKING:
    from plagls.config import Settings
    from plagls.lms.submission import Submission
    from plagls.reports.record import ReportRecord
    from plagls.reports.text import TerminalStyle

_MIN_TEXT_COLUMNS = 40
_MAX_TEXT_COLUMNS = 100


def render_report(
    report: CheckReport,
    output_format: str,
    common_spans: Sequence[Sequence[Span]] = (),
    record: ReportRecord | None = None,
) -> str:
    if output_format == "json":
        from plagls.reports.json import render_json

        return render_json(report)
    if output_format == "html":
        from plagls.reports.html import render_html

        return render_html(report, common_spans, record)
    if output_format == "sarif":
        from plagls.reports.sarif import render_sarif

        return render_sarif(report)
    if output_format == "pan":
        return _render_pan(report)
    from plagls.reports.text import render_text

    return render_text(report, detect_terminal_style())


def detect_terminal_style() -> TerminalStyle:
    from plagls.reports.text import TerminalStyle

    columns = shutil.get_terminal_size((_MAX_TEXT_COLUMNS, 0)).columns
    width = min(max(columns, _MIN_TEXT_COLUMNS), _MAX_TEXT_COLUMNS)
    return TerminalStyle(width, sys.stdout.isatty() and "NO_COLOR" not in os.environ)


def create_html_record(
    output_format: str, settings: Settings, files: Sequence[Submission]
) -> ReportRecord | None:
    """Return None for the other formats, which need no hashes of `files`."""
    if output_format != "html":
        return None
    from plagls.reports.record import compute_digests, create_record

    return create_record(settings, compute_digests(files))


def get_exit_status(results: Sequence[Result]) -> int:
    """Return 2 if no word was read or a detector failed, 1 for a warning, and otherwise 0."""
    has_content = any(result.words or result.warnings for result in results)
    if not has_content or not all(result.is_complete for result in results):
        return EXIT_FAILURE
    return 1 if any(result.warnings for result in results) else 0


def _render_pan(report: CheckReport) -> str:
    from plagls.evaluation.pan import format_detections_xml

    elements = [format_detections_xml(Path(r.path).name, r.findings) for r in report.results]
    if len(elements) != 1:
        elements = ["<documents>", *elements, "</documents>"]
    return escape_xml_controls("\n".join(elements))
