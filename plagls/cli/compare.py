"""plagls compare"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from plagls.cli.index import update_references
from plagls.cli.options import add_options, add_scheduler_option, resolve_settings
from plagls.cli.output import create_html_record, get_exit_status, render_report
from plagls.cli.output_file import add_output_option, list_settings_inputs, redirect_output
from plagls.cli.terminal import print_notice, show_progress
from plagls.collusion.results import ClassComparison
from plagls.config import StyleMethod
from plagls.core.errors import PlaglsError
from plagls.core.parallel import connect_cluster
from plagls.reports.anonymization import anonymize_comparison, anonymize_report
from plagls.reports.comparison import render_comparison_json, render_comparison_text
from plagls.reports.paths import format_path
from plagls.services.compare import (
    ClassInput,
    compare_class,
    create_student_report,
    load_class,
    resolve_student,
)
from plagls.services.indexing import IndexManager

if TYPE_CHECKING:
    from plagls.reports.record import ReportRecord


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "submissions",
        type=Path,
        metavar="FOLDER_OR_ZIP",
        help="a folder, or a Moodle, Canvas or Blackboard zip as downloaded",
    )
    parser.add_argument("--format", choices=("text", "json", "html", "csv"), default="text")
    add_output_option(parser)
    parser.add_argument("--anonymise", action="store_true", help="hide students' names")
    parser.add_argument(
        "--student", metavar="NAME", help="report on one student, with nothing of any other's"
    )
    parser.add_argument(
        "--groups", metavar="FILE", type=Path, help="who may work together: one group on each line"
    )
    parser.add_argument(
        "--roster",
        metavar="FILE",
        type=Path,
        help="each student's other names and ids, on one line",
    )
    parser.add_argument(
        "--by-file",
        action="store_true",
        help="take each file, not each subfolder, as one student's",
    )
    add_options(parser, "references", "method", "sensitivity", "meaning")
    parser.add_argument(
        "--style",
        choices=get_args(StyleMethod),
        default="off",
        help="look for style shifts (default: off)",
    )
    add_scheduler_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.format == "csv" and args.student is not None:
        raise PlaglsError("--student does not work with --format csv; use text, json or html")
    settings = resolve_settings(args)
    input_paths = [args.submissions, args.groups, args.roster, *list_settings_inputs(settings)]
    with redirect_output(args.output, input_paths):
        return _compare_submissions(args, IndexManager(settings))


def _compare_submissions(args: argparse.Namespace, manager: IndexManager) -> int:
    class_input = load_class(
        args.submissions, by_file=args.by_file, groups_path=args.groups, roster_path=args.roster
    )
    _print_input_notices(class_input, args.groups)
    author = None if args.student is None else resolve_student(class_input, args.student)
    with connect_cluster(args.scheduler) as cluster:
        update_references(manager, cluster)
        with show_progress("Comparing") as progress:
            comparison = compare_class(manager, class_input, progress=progress, cluster=cluster)
    if author is not None or args.format in ("html", "csv"):
        for path, reason in comparison.skipped:
            print_notice(f"skipped {format_path(path)}: {reason}")
    record = create_html_record(args.format, manager.settings, class_input.submissions)
    if author is not None:
        report = create_student_report(comparison, author)
        common_spans = [comparison.common_spans[result.path] for result in report.results]
        if args.anonymise:
            report = anonymize_report(report)
        print(render_report(report, args.format, common_spans, record))
        return get_exit_status(report.results)
    if args.anonymise:
        comparison = anonymize_comparison(comparison)
    if args.format == "csv":
        _write_csv(comparison)
    else:
        print(_render_comparison(comparison, args.format, record))
    return get_exit_status(comparison.results)


def _print_input_notices(class_input: ClassInput, groups_path: Path | None) -> None:
    for notice in class_input.notices:
        print_notice(notice)
    if class_input.oversized_directory:
        author, file_count = class_input.oversized_directory
        print_notice(
            f"the {file_count} files in {author.label} count as one student's, and are not "
            "compared with each other. If they are several students', add --by-file."
        )
    if names := class_input.unknown_group_members:
        print_notice(f"{groups_path} lists names that have no submission: {'; '.join(names)}")


def _write_csv(comparison: ClassComparison) -> None:
    from plagls.reports.class_csv import render_overview_csv
    from plagls.reports.class_summary import build_class_overview, build_student_works

    overview = build_class_overview(comparison, build_student_works(comparison), None)
    # Excel needs the byte order mark, and a text stream would translate the line ends on Windows.
    sys.stdout.buffer.write(render_overview_csv(overview).encode("utf-8-sig"))


def _render_comparison(
    comparison: ClassComparison, output_format: str, record: ReportRecord | None
) -> str:
    if output_format == "html":
        from plagls.reports.html import render_comparison_html

        return render_comparison_html(comparison, record)
    if output_format == "json":
        return render_comparison_json(comparison)
    return render_comparison_text(comparison)
