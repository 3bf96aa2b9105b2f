"""`plagls align`: runs PAN's text-alignment task on a list of document pairs."""

import argparse
from pathlib import Path

from plagls.cli.options import add_options, resolve_settings
from plagls.cli.terminal import print_notice, show_progress
from plagls.core.errors import PlaglsError
from plagls.evaluation.pan import format_detections_xml, is_truth_file
from plagls.evaluation.text_alignment import align_pairs, parse_paths, read_pairs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, help_text in {
        "PAIRS": "a file with a suspicious document's name and a source's on each line",
        "SRC_DIR": "the directory of sources",
        "SUSP_DIR": "the directory of suspicious documents",
        "OUT_DIR": "where to write one SUSP-SRC.xml for each pair",
    }.items():
        parser.add_argument(name.lower(), type=Path, metavar=name, help=help_text)
    add_options(parser, "method", "sensitivity", "meaning")
    parser.add_argument(
        "--no-pan-conventions",
        dest="use_pan_conventions",
        action="store_false",
        help="write the passages as `check` finds them, without fitting them to PAN's labels",
    )


def run(args: argparse.Namespace) -> int:
    settings = resolve_settings(args)
    pairs = read_pairs(args.pairs, args.src_dir, args.susp_dir)
    for output_path in (args.out_dir / pair.name for pair in pairs):
        if is_truth_file(output_path):
            raise PlaglsError(f"{output_path} is a truth file. Specify another OUT_DIR.")
    args.out_dir.mkdir(parents=True, exist_ok=True)
    documents, skipped = parse_paths(path for pair in pairs for path in pair)
    for path, reason in skipped:
        print_notice(f"skipped {path}: {reason}")
    readable_pairs = []
    for pair in pairs:
        if pair.suspicious in documents and pair.source in documents:
            readable_pairs.append(pair)
        else:  # an earlier run's result would be scored as this one's
            (args.out_dir / pair.name).unlink(missing_ok=True)
    with show_progress("Aligning") as progress:
        for completed, (pair, matches) in enumerate(
            align_pairs(
                settings, readable_pairs, documents, use_pan_conventions=args.use_pan_conventions
            ),
            1,
        ):
            xml = format_detections_xml(pair.suspicious.name, matches)
            output_path = args.out_dir / pair.name
            output_path.unlink(missing_ok=True)  # a link is replaced, never written through
            with output_path.open("xb") as file:
                file.write(xml.encode())
            progress(completed, len(readable_pairs))
    if skipped:
        raise PlaglsError(
            f"{len(pairs) - len(readable_pairs)} of {len(pairs)} pairs were not aligned. "
            "Correct the files named above, and check that SRC_DIR comes before SUSP_DIR."
        )
    return 0
