"""How much of a document or a student's work was read and compared, for every report format."""

from collections.abc import Iterable
from enum import StrEnum

from plagls.collusion.results import ClassComparison, StudentResult
from plagls.core.formatting import format_count, format_percent
from plagls.engine.result import CheckScope, ClassScope, Result


class Coverage(StrEnum):
    """The values are those of `coverage` in the JSON reports."""

    COMPLETE = "complete"
    PARTIAL = "partial"  # a part of the file was not read, or a detector failed
    NOT_COMPARED = "not-compared"  # there was no other document
    NOT_READ = "not-read"  # the file has no words


def has_sources(scope: CheckScope | ClassScope) -> bool:
    """Return whether a document in `scope` has any other to be compared with."""
    if isinstance(scope, CheckScope):
        return scope.file_count > 0
    return scope.student_count - 1 + scope.earlier_count + scope.reading_count > 0


def get_coverage(result: Result, scope: CheckScope | ClassScope) -> Coverage:
    if not result.words:
        return Coverage.NOT_READ
    if not has_sources(scope):
        return Coverage.NOT_COMPARED
    if result.document.notice or not result.is_complete:
        return Coverage.PARTIAL
    return Coverage.COMPLETE


def get_combined_coverage(results: Iterable[Result], scope: CheckScope | ClassScope) -> Coverage:
    """Return the coverage that all of `results` have, or else PARTIAL."""
    coverages = {get_coverage(result, scope) for result in results}
    return coverages.pop() if len(coverages) == 1 else Coverage.PARTIAL


def get_student_coverage(student: StudentResult, comparison: ClassComparison) -> Coverage:
    """Return PARTIAL if one of the student's files was skipped, or the files' coverages differ."""
    if student.author in comparison.skipped_file_authors.values():
        return Coverage.PARTIAL
    return get_combined_coverage(student.results, comparison.scope)


def format_summary(result: Result, scope: CheckScope | ClassScope) -> str:
    """Return the result line of a document, which has "no warnings" only for compared text."""
    coverage = get_coverage(result, scope)
    return format_result_line(result.words, len(result.warnings), result.similarity, coverage)


def format_result_line(
    word_count: int, warning_count: int, similarity: float, coverage: Coverage
) -> str:
    words = format_count(word_count, "word")
    warnings = format_count(warning_count, "warning")
    if warning_count:
        summary = f"{warnings} on {format_percent(similarity)} of {words}"
    else:
        summary = f"no warnings in {words}"
    match coverage:
        case Coverage.COMPLETE:
            return summary
        case Coverage.PARTIAL:
            return f"checked only in part: {summary}"
        case Coverage.NOT_COMPARED:
            problem = f"nothing was compared with its {words}, as there are no references"
        case Coverage.NOT_READ:
            problem = "no words were read"
    return f"not checked: {problem}" + (f"; {warnings}" if warning_count else "")
