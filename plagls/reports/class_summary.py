"""Reduces a class comparison to the rows of its overview, with a static report's links."""

from collections.abc import Mapping

from plagls.collusion.results import ClassComparison
from plagls.core.authors import Author
from plagls.reports.class_headline import format_headline
from plagls.reports.comparison import format_incomplete_checks, get_display_names
from plagls.reports.coverage import Coverage, get_student_coverage
from plagls.reports.hidden_text import format_hidden_text_lines
from plagls.reports.messages import format_scope
from plagls.reports.overview_view import (
    CommonRow,
    OverviewView,
    PairRow,
    StudentRow,
    build_overview,
)
from plagls.reports.pair_view import count_passages
from plagls.reports.paths import format_path
from plagls.reports.record import ReportRecord, list_file_records
from plagls.reports.view_model import StudentWork


def build_student_works(comparison: ClassComparison) -> dict[Author, StudentWork]:
    """A student has a view, and so a URL, only with a finding or a pair."""
    names = get_display_names(comparison)
    paired_authors = {author for pair in comparison.pairs for author in pair.authors}
    works = {}
    for number, student in enumerate(comparison.students, 1):
        has_view = student.author in paired_authors or any(r.findings for r in student.results)
        works[student.author] = StudentWork(
            names[student.author],
            student.results,
            f"#s{number}" if has_view else "",
            comparison.common_spans,
        )
    return works


def build_class_overview(
    comparison: ClassComparison, works: Mapping[Author, StudentWork], record: ReportRecord | None
) -> OverviewView:
    names = get_display_names(comparison)
    keys = {author: str(index) for index, author in enumerate(names)}
    students = [
        StudentRow(
            keys[student.author],
            names[student.author],
            works[student.author].url,
            student.word_count,
            student.similarity,
            student.shares,
            get_student_coverage(student, comparison),
            group=student.group,
            has_hidden_text=any(f.hidden_text for r in student.results for f in r.findings),
        )
        for student in comparison.students
    ]
    for author, files in comparison.find_unchecked_students().items():
        note = "; ".join(dict.fromkeys(file.reason for file in files))
        students.append(
            StudentRow(keys[author], names[author], "", coverage=Coverage.NOT_READ, note=note)
        )
    pairs = [
        PairRow(
            (keys[pair.authors[0]], keys[pair.authors[1]]),
            f"#r{number}",
            pair.shares,
            count_passages(works[pair.authors[0]], works[pair.authors[1]]),
            pair.is_identical,
        )
        for number, pair in enumerate(comparison.pairs, 1)
    ]
    return build_overview(
        "Class comparison",
        students,
        pairs,
        subtitle=f"Compared {format_scope(comparison.scope)}.",
        headline=format_headline(comparison),
        common=[
            CommonRow(text, [keys[author] for author in authors], is_ambiguous)
            for text, authors, is_ambiguous in comparison.common_passages
        ],
        notices=[
            *comparison.notices,
            *(f"Checked in part: {line}" for line in format_incomplete_checks(comparison)),
            *(
                f"Read in part: {format_path(result.path)}: {result.document.notice}"
                for result in comparison.results
                if result.document.notice
            ),
            *format_hidden_text_lines(comparison.results),
        ],
        skipped=comparison.skipped,
        record=record,
        files=[f for w in works.values() for f in list_file_records(w.name, w.results, record)],
    )
