"""Renders a report as one self-contained HTML page, which makes no network request."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from hashlib import sha256

from plagls.collusion.results import ClassComparison
from plagls.core.authors import Author
from plagls.core.spans import Span
from plagls.engine.result import CheckReport, ClassScope
from plagls.reports.class_summary import build_class_overview, build_student_works
from plagls.reports.environment import (
    create_environment,
    read_script,
    read_stylesheet,
    replace_control_characters,
)
from plagls.reports.messages import format_scope
from plagls.reports.pair_view import PairView, build_pair_view
from plagls.reports.paths import format_path
from plagls.reports.record import ReportRecord, get_file_name, list_file_records
from plagls.reports.student_view import StudentView, build_student_view
from plagls.reports.totals import compute_totals
from plagls.reports.view_model import StudentWork

_get_environment = cache(create_environment)


def render_html(
    report: CheckReport,
    common_spans: Sequence[Sequence[Span]] = (),
    record: ReportRecord | None = None,
) -> str:
    """Show everything in `report`. For a student, pass it through `redact_report` first.

    `common_spans` is empty, or has the class's common text for each of `report.results`.
    """
    results = report.results
    spans_by_path = {r.path: spans for r, spans in zip(results, common_spans, strict=False)}
    totals = compute_totals(report)
    if len(totals) <= 1 or isinstance(report.scope, ClassScope):
        name = get_file_name(totals[0].path) if len(totals) == 1 else "Similarity report"
        view = build_student_view(
            StudentWork(name, results, common_spans=spans_by_path),
            report.scope,
            record=record,
            notices=report.notices,
            skipped=report.skipped,
        )
        return _render_page("check.html", view=view)
    views = [
        build_student_view(
            StudentWork(format_path(total.path), total.results),
            report.scope,
            record=record,
            element_id=f"s{number}",
        )
        if total.notices or total.unchecked_works or any(r.findings for r in total.results)
        else None
        for number, total in enumerate(totals, 1)
    ]
    return _render_page(
        "documents.html",
        report=report,
        scope=format_scope(report.scope),
        rows=list(zip(totals, views, strict=True)),
        record=record,
        files=list_file_records("", results, record),
    )


def render_case_file_html(view: PairView) -> str:
    return _render_page("case_file.html", view=view)


def render_comparison_html(comparison: ClassComparison, record: ReportRecord | None = None) -> str:
    works = build_student_works(comparison)
    return _render_page(
        "class.html",
        overview=build_class_overview(comparison, works, record),
        students=_generate_student_views(comparison, works, record),
        pairs=_generate_pair_views(comparison, works, record),
    )


def _generate_student_views(
    comparison: ClassComparison, works: Mapping[Author, StudentWork], record: ReportRecord | None
) -> Iterator[StudentView]:
    pair_urls: dict[Author, dict[Author, str]] = defaultdict(dict)
    for number, pair in enumerate(comparison.pairs, 1):
        first, second = pair.authors
        pair_urls[first][second] = pair_urls[second][first] = f"#r{number}"
    work_by_path = {result.path: work for work in works.values() for result in work.results}
    for author, work in works.items():
        if work.url:
            yield build_student_view(
                work,
                comparison.scope,
                pair_urls=pair_urls[author],
                record=record,
                skipped=[
                    file
                    for file in comparison.skipped
                    if comparison.skipped_file_authors.get(file.path) == author
                ],
                is_for_teacher=True,
                element_id=work.url.removeprefix("#"),
                work_by_path=work_by_path,
            )


def _generate_pair_views(
    comparison: ClassComparison, works: Mapping[Author, StudentWork], record: ReportRecord | None
) -> Iterator[PairView]:
    for number, pair in enumerate(comparison.pairs, 1):
        yield build_pair_view(
            works[pair.authors[0]],
            works[pair.authors[1]],
            pair.shares,
            record=record,
            previous_url=f"#r{number - 1}" if number > 1 else "",
            next_url=f"#r{number + 1}" if number < len(comparison.pairs) else "",
            element_id=f"r{number}",
        )


def _format_hash_source(content: str) -> str:
    """Return the Content-Security-Policy source expression that allows inline `content`."""
    return f"'sha256-{b64encode(sha256(content.encode()).digest()).decode()}'"


def _render_page(template_name: str, **context: object) -> str:
    style, script = read_stylesheet(), read_script()
    policy = (
        f"default-src 'none'; style-src {_format_hash_source(style)}; "
        f"script-src {_format_hash_source(script)}; img-src data:; base-uri 'none'; "
        "form-action 'none'"
    )
    template = _get_environment().get_template(f"static/{template_name}")
    page = template.render(context, style=style, script=script, content_security_policy=policy)
    # The page goes to stdout, which may be a terminal. ASCII output stays valid when a shell
    # redirects it in another encoding.
    return replace_control_characters(page).encode("ascii", errors="xmlcharrefreplace").decode()
