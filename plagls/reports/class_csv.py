"""Renders a class overview as CSV, with one row for each student."""

import csv
import io

from plagls.reports.environment import replace_control_characters
from plagls.reports.overview_view import OverviewView

_HEADER = (
    "student",
    "group",
    "coverage",
    "words",
    "similarity",
    "classmates",
    "earlier",
    "readings",
    "common",
    "closest_classmate",
    "closest_classmate_share",
    "hidden_text",
    "note",
)
_FORMULA_PREFIXES = tuple("=+-@＝＋－＠")


def render_overview_csv(view: OverviewView) -> str:
    """The figures of a student who was not checked are empty, since 0 would read as clean."""
    closest: dict[str, tuple[float, str]] = {}
    for pair in (*view.other_pairs, *(pair for ring in view.rings for pair in ring.pairs)):
        for key, other_key, share in zip(pair.keys, pair.keys[::-1], pair.shares, strict=True):
            if share > closest.get(key, (0, ""))[0]:
                closest[key] = share, view.students[other_key].name
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(_HEADER)
    for key, student in view.students.items():
        shares = (student.similarity, *student.shares)
        closest_share, closest_name = closest.get(key, (0, ""))
        writer.writerow(
            (
                _escape_cell(student.name),
                _escape_cell(student.group),
                student.coverage,
                student.word_count,
                *(round(share, 4) if student.is_checked else "" for share in shares),
                _escape_cell(closest_name),
                round(closest_share, 4) or "",
                "yes" if student.has_hidden_text else "",
                _escape_cell(student.note),
            )
        )
    return output.getvalue()


def _escape_cell(text: str) -> str:
    """A spreadsheet would evaluate a name that starts like a formula."""
    text = replace_control_characters(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_PREFIXES) else text
