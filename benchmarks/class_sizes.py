"""How the time of `plagls compare` grows: python -m benchmarks.class_sizes --data DIR"""

import argparse
import random
import tempfile
from pathlib import Path

from benchmarks.synthetic_text import TextGenerator
from benchmarks.timing import PLAGLS_EXECUTABLE, measure_command, print_result
from training.corpora import read_text

ESSAY_BYTES = 3000
PAPER_CHARS = 9000
RING_SIZE = 30
CHANGED_WORD_FRACTION = 0.01


def measure_class(label, texts):
    with tempfile.TemporaryDirectory() as temporary_directory:
        workspace = Path(temporary_directory)
        (workspace / "class").mkdir()
        (workspace / "plagls.toml").write_text("references = []", "utf-8")
        for index, text in enumerate(texts):
            (workspace / f"class/{index}.txt").write_text(text, "utf-8")
        command = PLAGLS_EXECUTABLE, "compare", "class", "--by-file", "--format", "json"
        print_result(label, measure_command(*command, cwd=workspace, use_one_core=True))


def change_words(text, rng):
    return " ".join(
        rng.choice(("also", "quite", "some")) if rng.random() < CHANGED_WORD_FRACTION else word
        for word in text.split(" ")
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    paths = sorted((data / "papers/text").iterdir())[1::4][:90]
    papers = [read_text(path)[:PAPER_CHARS] for path in paths]
    others = papers[RING_SIZE:]
    rng = random.Random(0)
    measure_class(f"{len(papers)} distinct papers", papers)
    measure_class(f"{RING_SIZE} of them identical", [papers[0]] * RING_SIZE + others)
    ring = [change_words(papers[0], rng) for _ in range(RING_SIZE)]
    measure_class(f"{RING_SIZE} of them with 1% of their words changed", ring + others)
    generator = TextGenerator(data)
    for count in (1000, 10_000):
        texts = (generator.generate_text(ESSAY_BYTES) for _ in range(count))
        measure_class(f"{count:,} generated essays", texts)


if __name__ == "__main__":
    main()
