"""Accuracy with 92 MB of references, and with distractors that make them 1 GB.

python -m benchmarks.large_index --data DIR [--workspace DIR]
"""

import argparse
import os
import random
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

from benchmarks.accuracy import compute_coverage
from benchmarks.corpora import create_large_reference_directory
from benchmarks.paraphrase import ParaphraseBenchmark, check_text, list_cases
from benchmarks.synthetic_text import TextGenerator
from benchmarks.timing import print_result
from plagls.config import Settings
from plagls.core.spans import Span
from plagls.evaluation.pan import read_annotations
from plagls.services.indexing import IndexManager
from training.corpora import read_text

DISTRACTOR_COUNT = 60_500
DISTRACTOR_BYTES = 15_000
WITHHELD_COUNT = 400  # originals that are not references, so that their rewrites have no source


def measure_paraphrases(manager, benchmark):
    rng = random.Random(1)

    def check_passage(passage):
        before, after = rng.sample(benchmark.host_paragraphs, 2)
        findings = check_text(manager, f"{before}\n\n{passage}\n\n{after}")
        return findings, Span(0, len(passage)).shift_by(len(before) + 2)

    for kind, cases in list_cases(benchmark.test_pairs[:-WITHHELD_COUNT]).items():
        hits = []
        for index, passage in cases:
            findings, span = check_passage(passage)
            traced = [f for f in findings if Path(f.source.path).name == f"original-{index}.txt"]
            hits.append(compute_coverage(traced, span) >= 0.5)
        yield f"{kind} rewrites traced, of {len(hits)}", mean(hits)
    rewrites = (pair["rewrite"] for pair in benchmark.test_pairs[-WITHHELD_COUNT:])
    alarms = [compute_coverage(*check_passage(rewrite)) > 0 for rewrite in rewrites]
    yield f"rewrites with no source that are flagged, of {len(alarms)}", mean(alarms)


def measure_planted_passages(manager, benchmark):
    cases_by_document = defaultdict(list)
    for item in read_annotations(benchmark.data / "pan13"):
        cases_by_document[item.document] += item.cases
    hits = []
    for name, cases in sorted(cases_by_document.items())[::8]:
        findings = check_text(manager, read_text(benchmark.data / f"pan13/susp/{name}.txt"))
        hits += (compute_coverage(findings, case.span) >= 0.5 for case in cases)
    yield f"PAN's passages at least half flagged, of {len(hits)}", mean(hits)


def measure_honest_papers(manager, benchmark):
    alarms = [bool(check_text(manager, paper)) for paper in benchmark.papers]
    yield f"honest papers with a finding, of {len(alarms)}", mean(alarms)


def write_references(workspace, benchmark):
    references = create_large_reference_directory(benchmark.data, workspace)
    for index, pair in enumerate(benchmark.test_pairs[:-WITHHELD_COUNT]):
        (references / f"original-{index}.txt").write_text(pair["original"], "utf-8")
    generator = TextGenerator(benchmark.data)
    generator.write_files(workspace / "distractors", DISTRACTOR_COUNT, DISTRACTOR_BYTES)


def open_references(workspace, *names):
    manager = IndexManager(Settings(root=str(workspace), references=names, style="off"))
    manager.update()
    return manager


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--workspace", type=Path, help="keeps the references for another run")
    args = parser.parse_args()
    benchmark = ParaphraseBenchmark(args.data, "normal")
    with tempfile.TemporaryDirectory() as temporary_directory:
        workspace = args.workspace or Path(temporary_directory)
        os.environ["PLAGLS_CACHE_DIR"] = str(workspace / "cache")
        if not (workspace / "references").exists():
            write_references(workspace, benchmark)
        small = open_references(workspace, "references")
        large = open_references(workspace, "references", "distractors")
        for measure in (measure_paraphrases, measure_planted_passages, measure_honest_papers):
            for (label, before), (_, after) in zip(
                measure(small, benchmark), measure(large, benchmark), strict=True
            ):
                print_result(label, f"{before:.1%} → {after:.1%}")


if __name__ == "__main__":
    main()
