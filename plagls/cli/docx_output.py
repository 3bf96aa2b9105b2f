"""The output of `check --format docx`, which is binary and is made from the checked file."""

import sys
from collections.abc import Sequence
from pathlib import Path

from plagls.cli.terminal import print_notice
from plagls.core.errors import PlaglsError
from plagls.engine.result import CheckReport


def validate_docx_arguments(paths: Sequence[Path]) -> None:
    if len(paths) != 1 or paths[0].is_dir() or paths[0].suffix.lower() == ".zip":
        raise PlaglsError("--format docx works on one Word file; name only that file")
    if sys.stdout.isatty():
        raise PlaglsError(
            "--format docx writes a Word file; name it, as in `--output checked.docx`"
        )


def write_docx(report: CheckReport, path: Path) -> None:
    """Write the file at `path` to stdout with comments, unless it could not be checked."""
    from plagls.reports.coverage import format_summary
    from plagls.reports.docx import is_word_document, render_docx

    if not report.results:
        return
    data = path.read_bytes()
    if not is_word_document(data):
        raise PlaglsError(
            f"--format docx needs a .docx file, and {path} is not one; use --format html"
        )
    sys.stdout.buffer.write(render_docx(report, data))
    print_notice(f"{path}: {format_summary(report.results[0], report.scope)}")
