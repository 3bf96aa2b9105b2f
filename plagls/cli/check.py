"""plagls check"""

import argparse
from pathlib import Path

from plagls.cli import EXIT_FAILURE
from plagls.cli.docx_output import validate_docx_arguments, write_docx
from plagls.cli.index import update_references
from plagls.cli.options import add_options, add_scheduler_option, resolve_settings
from plagls.cli.output import create_html_record, get_exit_status, render_report
from plagls.cli.output_file import add_output_option, list_settings_inputs, redirect_output
from plagls.cli.terminal import print_notice, show_progress
from plagls.core.errors import PlaglsError, SkippedFile
from plagls.core.parallel import connect_cluster
from plagls.core.roster import EMPTY_ROSTER
from plagls.engine.result import CheckReport
from plagls.lms.roster_file import read_roster
from plagls.services.check import CheckInput, check_documents, load_documents
from plagls.services.indexing import IndexManager

_SHAREABLE_FORMATS = ("html", "docx")  # may be passed on to a student


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="file, folder or zip")
    parser.add_argument(
        "--format", choices=("text", "json", "html", "sarif", "docx", "pan"), default="text"
    )
    add_output_option(parser)
    add_options(parser)
    parser.add_argument("--anonymise", action="store_true", help="hide names in an HTML report")
    parser.add_argument(
        "--for-teacher",
        action="store_true",
        help="in an HTML or Word report, name and quote sources that are other students' work",
    )
    parser.add_argument(
        "--honour-ignores",
        action="store_true",
        help="leave out what the writer chose to ignore; never use this on students' work",
    )
    parser.add_argument(
        "--roster", type=Path, metavar="FILE", help="CSV of each student's names and ids"
    )
    add_scheduler_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.anonymise and args.format != "html":
        raise PlaglsError("--anonymise works only with --format html")
    if args.for_teacher and args.format not in _SHAREABLE_FORMATS:
        raise PlaglsError("--for-teacher works only with --format html or docx")
    settings = resolve_settings(args)
    with redirect_output(args.output, [*args.paths, args.roster, *list_settings_inputs(settings)]):
        if args.format == "docx":
            validate_docx_arguments(args.paths)
        return _check_files(args, IndexManager(settings))


def _check_files(args: argparse.Namespace, manager: IndexManager) -> int:
    roster = read_roster(args.roster) if args.roster else EMPTY_ROSTER
    with show_progress("Reading") as progress:
        check_input = load_documents(args.paths, progress)
    with connect_cluster(args.scheduler) as cluster:
        update_references(manager, cluster)
        with show_progress("Checking") as progress:
            report = check_documents(
                manager,
                check_input,
                roster=roster,
                apply_suppressions=args.honour_ignores,
                progress=progress,
                cluster=cluster,
            )
    if args.format == "docx":
        write_docx(_apply_privacy_options(report, check_input, args), args.paths[0])
    else:
        record = create_html_record(args.format, manager.settings, check_input.files)
        print(
            render_report(
                _apply_privacy_options(report, check_input, args), args.format, record=record
            )
        )
    if args.format in (*_SHAREABLE_FORMATS, "pan"):
        for path, reason in report.skipped:
            print_notice(f"skipped {path}: {reason}")
    empty_files = [
        SkippedFile(result.path, "no words were read; name the file that has the text")
        for result in report.results
        if not result.words and not result.warnings
    ]
    skipped_arguments = [
        file for file in (*check_input.skipped, *empty_files) if Path(file.path) in args.paths
    ]
    if skipped_arguments:
        for path, reason in skipped_arguments:
            print_notice(f"error: {path} was not checked: {reason}")
        return EXIT_FAILURE
    if len(empty_files) == len(report.results):
        print_notice("error: nothing was checked, as no file there could be read")
        return EXIT_FAILURE
    return get_exit_status(report.results)


def _apply_privacy_options(
    report: CheckReport, check_input: CheckInput, args: argparse.Namespace
) -> CheckReport:
    if args.format in _SHAREABLE_FORMATS and not args.for_teacher:
        from plagls.services.source_access import redact_report

        report = redact_report(report, {file.path for file in check_input.skipped})
    if args.anonymise:
        from plagls.reports.anonymization import anonymize_report

        report = anonymize_report(report)
    return report
