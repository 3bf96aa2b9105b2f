"""The paraphrase detector: python -m benchmarks.paraphrase --data DIR [EXPERIMENT...]

"a → b" is the result of the lexical detector alone, and then of both.
"""

import argparse
import io
import json
import math
import os
import random
import tempfile
import time
from collections import defaultdict
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from itertools import batched
from pathlib import Path
from statistics import mean
from unittest.mock import patch

from benchmarks.accuracy import compute_coverage
from benchmarks.timing import format_latencies, print_result
from plagls import cli
from plagls.analysis.segmentation import analyze_text
from plagls.config import Settings
from plagls.core.spans import Span
from plagls.detection.detector import Query
from plagls.detection.paraphrase.passages import THRESHOLDS
from plagls.engine.document_analysis import check_document
from plagls.engine.snapshot import InMemorySnapshotProvider
from plagls.parsing.document import MaskedText, ParsedDocument
from training.corpora import read_text
from training.paraphrase_examples import (
    HELD_OUT_CORPUS,
    SENTENCE_BOUNDARY,
    compute_trigram_overlap,
    create_reader,
    get_ngrams,
    is_expansion,
    read_background,
    read_json_lines,
    select_test_pairs,
)

MAX_HEAVY_OVERLAP, MAX_MEDIUM_OVERLAP = 0.08, 0.25  # of a rewrite's trigrams in its original
MIN_EXCERPT_WORDS = 30
CASES_PER_KIND = 200
CLASS_SIZE = 30


class ParaphraseBenchmark:
    def __init__(self, data, sensitivity):
        self.data = data
        self.settings = Settings(style="off", sensitivity=sensitivity)
        self.pairs = read_json_lines(data / "paraphrases" / "pairs.jsonl")
        self.test_pairs = select_test_pairs(self.pairs)
        self.papers = list(map(read_text, sorted((data / "papers" / "text").iterdir())))
        self.host_paragraphs = [
            line
            for paper in self.papers
            for line in paper.splitlines()[:8]
            if 50 <= len(line.split()) <= 200
        ]
        self.get_large_provider = cache(
            lambda: self.index_texts(
                [*(pair["original"] for pair in self.test_pairs), *read_background(data)]
            )
        )

    def index_texts(self, texts):
        return InMemorySnapshotProvider(self.settings, create_reader(texts))

    def read_essays_by_prompt(self, corpus):
        essays = defaultdict(list)
        seen = set()
        for essay in read_json_lines(self.data / corpus / "essays.jsonl"):
            if seen.isdisjoint(ngrams := get_ngrams(essay["text"], 40)):  # or it is not independent
                seen |= ngrams
                essays[essay["prompt"]].append(essay["text"])
        return list(essays.values())

    def print_recall(self, label, pairs, get_provider):
        """`get_provider` maps a pair's index to a provider, and its original's doc id there."""
        rng = random.Random(1)
        for kind, cases in list_cases(pairs).items():
            hits = []
            for index, passage in cases:
                provider, doc_id = get_provider(index)
                before, after = rng.sample(self.host_paragraphs, 2)
                findings = check_text(provider, f"{before}\n\n{passage}\n\n{after}")
                traced = [f for f in findings if f.source and int(f.source.path) == doc_id]
                span = Span(0, len(passage)).shift_by(len(before) + 2)
                hits.append([compute_coverage(f, span) >= 0.5 for f in split_findings(traced)])
            print_change(f"{label}: {kind}, of {len(hits)}", hits)

    def measure_recall(self):
        pairs = self.test_pairs
        originals = [pair["original"] for pair in pairs]
        self.print_recall(
            "3 references",
            pairs,
            lambda i: (self.index_texts(originals[i - offset] for offset in range(3)), 0),
        )
        provider = self.index_texts(originals)
        self.print_recall(f"{len(pairs):,} references", pairs, lambda i: (provider, i))
        self.print_recall("92 MB more", pairs, lambda i: (self.get_large_provider(), i))

    def measure_held_out_corpus(self):
        pairs = [p for p in self.pairs if p["corpus"] == HELD_OUT_CORPUS and not is_expansion(p)]
        provider = self.index_texts(pair["original"] for pair in pairs)
        self.print_recall(HELD_OUT_CORPUS, pairs, lambda i: (provider, i))

    def measure_honest_text(self):
        def list_alarms(provider, texts):
            findings = (check_text(provider, text) for text in texts)
            return [list(map(bool, split_findings(f))) for f in findings]

        alarms = [
            alarm
            for essays in self.read_essays_by_prompt("learner-essays")
            for alarm in list_alarms(self.index_texts(essays[:3]), essays[3:])
        ]
        print_change(f"essays with a finding, 3 on the prompt, of {len(alarms):,}", alarms)
        alarms = list_alarms(self.get_large_provider(), self.papers)
        print_change(f"papers with a finding, 92 MB, of {len(alarms)}", alarms)

    def measure_classes(self):
        heavy_cases = iter(list_cases(self.test_pairs)["heavy"])
        for corpus in ("learner-essays", "source-essays"):
            found, accused = [], []
            for essays in self.read_essays_by_prompt(corpus):
                if len(texts := list(next(batched(essays, CLASS_SIZE, strict=False)))) < 15:
                    continue
                planted = [frozenset((f"{i}.txt", f"{i + 1}.txt")) for i in (0, 2, 4)]
                for first in (0, 2, 4):
                    index, rewrite = next(heavy_cases)
                    texts[first] += "\n\n" + self.test_pairs[index]["original"]
                    texts[first + 1] += "\n\n" + rewrite
                sensitivity = self.settings.sensitivity
                disabled = THRESHOLDS[sensitivity]._replace(min_gate_logit=math.inf)
                with patch.dict(THRESHOLDS, {sensitivity: disabled}):
                    results = [compare_texts(texts, sensitivity)]
                results.append(compare_texts(texts, sensitivity))
                found += ([pair in pairs for pairs in results] for pair in planted)
                named = [set().union(*pairs.difference(planted)) for pairs in results]
                accused += ([f"{i}.txt" in names for names in named] for i in range(len(texts)))
            print_change(f"{corpus}: planted pairs found, of {len(found)}", found)
            print_change(f"{corpus}: students in another pair, of {len(accused)}", accused)

    def measure_latency(self):
        snapshot = self.get_large_provider().snapshot
        words = " ".join(self.papers[:60]).split()
        rewrites = [passage for _, passage in list_cases(self.test_pairs)["heavy"]]
        for label, source in (("honest", words), ("all rewritten", " ".join(rewrites).split())):
            seconds = []
            for chunk in list(batched(source, 5000, strict=False))[:-1]:
                text = MaskedText.from_plain_text(" ".join(chunk))
                query = Query(text, analyze_text(text.masked), snapshot.index)
                start = time.process_time()
                snapshot.paraphrase_detector.detect(query)
                seconds.append(time.process_time() - start)
            print_result(f"CPU for 5,000 words against 92 MB, {label}", format_latencies(seconds))


def list_cases(pairs):
    """Return, by kind, passages with the index of their pair. No pair gives two."""
    cases = {"heavy": [], "two sentences": []}
    for index, pair in enumerate(pairs):
        text = " ".join(pair["rewrite"].split())
        overlap = compute_trigram_overlap(text, pair["original"])
        sentences = SENTENCE_BOUNDARY.split(text)
        excerpt = " ".join(sentences[1:3]) if len(sentences) > 3 else ""
        if overlap < MAX_HEAVY_OVERLAP and len(cases["heavy"]) < CASES_PER_KIND:
            cases["heavy"].append((index, text))
        elif overlap < MAX_MEDIUM_OVERLAP and len(excerpt.split()) >= MIN_EXCERPT_WORDS:
            cases["two sentences"].append((index, excerpt))
    return {kind: passages[:CASES_PER_KIND] for kind, passages in cases.items()}


def check_text(provider, text):
    return check_document(provider, "", ParsedDocument(MaskedText.from_plain_text(text))).findings


def split_findings(findings):
    """Return the lexical detector's findings, and all of them."""
    return [finding for finding in findings if not finding.is_paraphrase], findings


def compare_texts(texts, sensitivity):
    """Return the file names of each pair that `plagls compare` reports."""
    with tempfile.TemporaryDirectory() as directory, redirect_stdout(io.StringIO()) as output:
        for index, text in enumerate(texts):
            Path(directory, f"{index}.txt").write_bytes(text.encode())
        options = ["--by-file", "--format", "json", "--sensitivity", sensitivity]
        with redirect_stderr(io.StringIO()):  # a notice that there are no references
            cli.main(["compare", directory, *options])
    pairs = json.loads(output.getvalue())["pairs"]
    return {frozenset(f"{Path(name).stem}.txt" for name in pair["students"]) for pair in pairs}


def print_change(label, rows):
    before, after = (mean(column) for column in zip(*rows, strict=True))
    print_result(label, f"{before:.1%} → {after:.1%}")


EXPERIMENTS = ("recall", "held_out_corpus", "honest_text", "classes", "latency")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", choices=EXPERIMENTS)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--sensitivity", choices=THRESHOLDS, default="normal")
    args = parser.parse_args()
    benchmark = ParaphraseBenchmark(args.data, args.sensitivity)
    with tempfile.TemporaryDirectory() as cache_directory:
        os.environ["PLAGLS_CACHE_DIR"] = cache_directory
        for name in args.experiments or EXPERIMENTS:
            getattr(benchmark, f"measure_{name}")()


if __name__ == "__main__":
    main()
