"""`plagls compare` on 1,358 school essays, against a brute-force search for long shared runs."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import combinations
from pathlib import Path

from plagls.parsing.decoding import decode_text

MIN_SHARED_WORDS = 50


def find_pairs_by_brute_force(essay_directory: Path) -> set[frozenset[str]]:
    """Return the pairs that share MIN_SHARED_WORDS, without using the product's search."""
    names_by_ngram = defaultdict(set)
    for path in essay_directory.iterdir():
        words = re.findall(r"\w+", decode_text(path.read_bytes()).lower())
        for start in range(len(words) - MIN_SHARED_WORDS + 1):
            names_by_ngram[hash(tuple(words[start : start + MIN_SHARED_WORDS]))].add(path.stem)
    return {frozenset(pair) for names in names_by_ngram.values() for pair in combinations(names, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="contains essays/")
    essay_directory = parser.parse_args().data.resolve() / "essays"
    with tempfile.TemporaryDirectory() as temporary_directory:
        command = [
            sys.executable,
            "-m",
            "plagls",
            "compare",
            str(essay_directory),
            "--format",
            "json",
        ]
        environment = os.environ | {"PLAGLS_CACHE_DIR": temporary_directory}
        start_time = time.perf_counter()
        times_before = os.times()
        process = subprocess.run(
            command, capture_output=True, cwd=temporary_directory, env=environment
        )
        elapsed_seconds = time.perf_counter() - start_time
        times_after = os.times()
    if process.returncode not in (0, 1):
        sys.exit(process.stderr.decode())
    report = json.loads(process.stdout)
    found = {frozenset(pair["students"]) for pair in report["pairs"]}
    expected = find_pairs_by_brute_force(essay_directory)
    cpu_seconds = (times_after.children_user - times_before.children_user) + (
        times_after.children_system - times_before.children_system
    )
    essay_count = len(report["students"])
    print(f"{essay_count:,} essays in {elapsed_seconds:.1f} s ({cpu_seconds:.1f} CPU seconds)")
    print(
        f"pairs that share {MIN_SHARED_WORDS} words: "
        f"found {len(found & expected)} of {len(expected)}"
    )
    print(f"pairs with shorter or reworded passages: {len(found - expected)}")
    for pair in sorted(map(sorted, expected - found)):
        print("missed:", *pair)


if __name__ == "__main__":
    main()
