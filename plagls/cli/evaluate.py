"""`plagls evaluate`: scores PAN detections against the ground truth."""

import argparse
from pathlib import Path

from plagls.cli.terminal import print_notice
from plagls.core.errors import PlaglsError
from plagls.evaluation.breakdown import evaluate_detections, read_truth
from plagls.evaluation.metrics import SCORE_COLUMNS
from plagls.evaluation.pan import read_annotations
from plagls.evaluation.tables import format_csv, format_table
from plagls.reports.escaping import escape_controls


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("truth", type=Path, metavar="TRUTH", help="PAN XML: a file or directory")
    parser.add_argument(
        "detections", type=Path, metavar="DETECTIONS", help="from `align` or `check --format pan`"
    )
    parser.add_argument("--format", choices=("text", "csv"), default="text")


def run(args: argparse.Namespace) -> int:
    truth = read_truth(args.truth)
    if args.truth.resolve() in args.detections.resolve().parents:
        raise PlaglsError(
            f"{args.detections} is inside {args.truth}, so it would be read as truth. "
            "Move it out of that directory."
        )
    scores, unmatched_truth, unmatched_detections = evaluate_detections(
        truth, read_annotations(args.detections)
    )
    if len(unmatched_truth) == len(truth):
        raise PlaglsError(
            f"nothing in {args.detections} is about a document in {args.truth}. "
            f"Detections for {truth[0].path.name} belong in a file of the same name."
        )
    if unmatched_truth:
        print_notice(
            f"truth files with no detections file, counted as nothing found: "
            f"{len(unmatched_truth)}, such as {unmatched_truth[0]}"
        )
    if unmatched_detections:
        print_notice(
            f"detections files with no truth, not counted: {len(unmatched_detections)}, "
            f"such as {unmatched_detections[0]}"
        )
    rows = [["kind", *SCORE_COLUMNS]]
    rows += ([escape_controls(kind), *score.format_cells()] for kind, score in scores.items())
    print(
        format_csv(rows) if args.format == "csv" else format_table(rows, label_column_count=1),
        end="",
    )
    return 0
