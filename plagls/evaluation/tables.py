"""Formats rows of scores as a text table or as CSV. The first row is the header."""

import csv
import io
from collections.abc import Sequence

from plagls.reports.escaping import sanitize_prose

TableRows = Sequence[Sequence[str]]


def format_table(rows: TableRows, label_column_count: int) -> str:
    """Align the first `label_column_count` columns left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.ljust(width) if column < label_column_count else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
    return sanitize_prose("\n".join(lines)) + "\n"


def format_csv(rows: TableRows) -> str:
    buffer = io.StringIO()
    # A spreadsheet would evaluate a cell that starts like a formula.
    escaped_rows = (
        [f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) else cell for cell in row]
        for row in rows
    )
    csv.writer(buffer, lineterminator="\n").writerows(escaped_rows)
    return buffer.getvalue()
