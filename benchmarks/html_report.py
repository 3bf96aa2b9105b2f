"""Measures the size of a class's HTML report, and the CPU time to render it and a large overview.

Usage: python benchmarks/html_report.py SUBMISSIONS
"""

import sys
import time
from pathlib import Path

from plagls.config import Settings
from plagls.reports.environment import create_environment
from plagls.reports.html import render_comparison_html
from plagls.reports.overview_view import PairRow, StudentRow, build_overview
from plagls.services.compare import compare_class, load_class
from plagls.services.indexing import IndexManager

_OVERVIEW_STUDENT_COUNT = 1000
_OVERVIEW_PAIR_COUNT = 200


def measure_overview() -> None:
    students = [
        StudentRow(str(index), f"Student {index}", f"/students/{index}", 2000, 0.1)
        for index in range(_OVERVIEW_STUDENT_COUNT)
    ]
    pairs = [
        PairRow((str(2 * index), str(2 * index + 1)), f"/pairs/{index}", (0.1, 0.1), 2)
        for index in range(_OVERVIEW_PAIR_COUNT)
    ]
    template = create_environment().from_string(
        '{% from "views.html" import render_overview %}{{ render_overview(view) }}'
    )
    template.render(view=build_overview("Warm-up", [], []))
    start = time.process_time()
    template.render(view=build_overview("Class", students, pairs))
    milliseconds = 1000 * (time.process_time() - start)
    print(f"overview of {len(students)} students and {len(pairs)} pairs: {milliseconds:.0f} CPU ms")


def measure_report(submissions: Path) -> None:
    manager = IndexManager(Settings(references=(), style="off"))
    comparison = compare_class(manager, load_class(submissions))
    start = time.process_time()
    page = render_comparison_html(comparison)
    print(
        f"report of {len(comparison.students)} students and {len(comparison.pairs)} pairs: "
        f"{len(page) / 1e6:.2f} MB in {time.process_time() - start:.2f} CPU s"
    )


if __name__ == "__main__":
    measure_overview()
    measure_report(Path(sys.argv[1]))
