"""`plagls sweep`: evaluates a grid of settings on a labelled corpus."""

import argparse
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from plagls.cli.options import add_options, resolve_settings
from plagls.cli.terminal import print_notice, show_progress
from plagls.core.errors import PlaglsError
from plagls.evaluation.breakdown import OVERALL_KIND, read_truth, score_kinds
from plagls.evaluation.experiments import (
    Experiment,
    create_alignment_experiment,
    create_check_experiment,
)
from plagls.evaluation.grid import parse_grid
from plagls.evaluation.metrics import SCORE_COLUMNS
from plagls.evaluation.tables import format_csv, format_table
from plagls.evaluation.text_alignment import read_pairs
from plagls.reports.escaping import escape_controls


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("grid", nargs="+", metavar="KEY=VALUES", help="as in chunks.size=250,500; + joins a list")
    add("--truth", type=Path, required=True, metavar="DIR", help="PAN XML")
    add("--suspicious", type=Path, required=True, metavar="DIR", help="the documents to check")
    add("--sources", type=Path, metavar="DIR", help="search this directory (default: use style)")
    add("--pairs", type=Path, metavar="FILE", help="align these pairs, instead of searching")
    add("--sample", type=int, metavar="N", help="use only N pairs or documents, drawn at random")
    add("--seed", type=int, default=0, metavar="N", help="of the sample (default: 0)")
    add("--by-kind", action="store_true", help="add a row for each kind of obfuscation")
    add("--csv", type=Path, metavar="FILE", help="also write the rows here, as they come")
    add_options(parser, "method", "style", "sensitivity")


def _create_experiment(args: argparse.Namespace) -> Experiment:
    if args.sample is not None and args.sample < 1:
        raise PlaglsError(f"--sample is {args.sample}; the minimum is 1. Omit it to use all items.")
    if args.pairs and not args.sources:
        raise PlaglsError("--pairs needs --sources. Specify the directory of the sources.")
    truth = read_truth(args.truth)
    if args.pairs:
        pairs = read_pairs(args.pairs, args.sources, args.suspicious)
        return create_alignment_experiment(truth, pairs, args.sample, args.seed)
    return create_check_experiment(
        truth, args.suspicious, args.sources, args.sample, args.seed, cache(print_notice)
    )


def run(args: argparse.Namespace) -> int:
    points = parse_grid(args.grid, resolve_settings(args))
    experiment = _create_experiment(args)
    experiment.validate_grid_keys(points)
    label_columns = [*points[0].values, *(["kind"] if args.by_kind else [])]
    rows = [[*label_columns, *SCORE_COLUMNS]]
    with ExitStack() as stack:
        csv_file = None
        if args.csv:
            csv_file = stack.enter_context(args.csv.open("w", encoding="utf-8", buffering=1))
        progress = stack.enter_context(show_progress("Sweeping"))
        written_row_count = 0
        for point_index, (values, settings) in enumerate(points):
            detections = []
            for completed, cases in enumerate(
                experiment.detect(settings), point_index * experiment.item_count + 1
            ):
                detections += cases
                progress(completed, len(points) * experiment.item_count)
            for kind, score in score_kinds(experiment.truth, detections).items():
                if args.by_kind:
                    rows.append([*values.values(), kind, *score.format_cells()])
                elif kind == OVERALL_KIND:
                    rows.append([*values.values(), *score.format_cells()])
            if csv_file:
                csv_file.write(format_csv(rows[written_row_count:]))
                written_row_count = len(rows)
    escaped_rows = [list(map(escape_controls, row)) for row in rows]
    print(format_table(escaped_rows, len(label_columns)), end="")
    return 0
