"""Time and memory with `meaning` on: python -m benchmarks.meaning --data DIR [--step N]

The references are every Nth of 92 MB of English text. The drafts are news articles.
"""

import argparse
import resource
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.meaning_trials import index_texts, read_articles, read_distractors
from plagls.analysis.segmentation import analyze_text
from plagls.config import Settings
from plagls.detection.detector import Query
from plagls.detection.semantic.detector import SemanticDetector
from plagls.index.reader import IndexReader
from plagls.parsing.document import MaskedText

_DRAFT_ARTICLES = 14  # about 5,000 words


@contextmanager
def print_cost(label: str) -> Iterator[None]:
    start = time.process_time()
    yield
    seconds = time.process_time() - start
    resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    megabytes = resident_pages * resource.getpagesize() / 1e6
    print(f"{label:50}{seconds:8.2f} CPU s{megabytes:8.0f} MB resident", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--step", type=int, default=1)
    args = parser.parse_args()
    detector = SemanticDetector(Settings())
    with print_cost("loading or converting the model"):
        detector.update(IndexReader.from_documents({}))
    references = read_distractors(args.data, args.step)
    size = f"{sum(map(len, references)) / 1e6:.0f} MB"
    with print_cost(f"indexing {size} in memory, without `meaning`"):
        index = index_texts(references)
    with print_cost(f"tokenizing {size}"):
        detector.update(index)
    for language in ("eng", "fra"):
        text = "\n".join(read_articles(args.data, language, 0)[:_DRAFT_ARTICLES])
        rest = text.partition("\n")[2]
        for label, version in {"opening": rest, "adding a sentence to": text}.items():
            query = Query(MaskedText.from_plain_text(version), analyze_text(version), index)
            with print_cost(f"{label} {len(query.tokens):,} words ({language})"):
                detector.detect(query)


if __name__ == "__main__":
    main()
