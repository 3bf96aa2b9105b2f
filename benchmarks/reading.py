"""Parsing throughput and edit latency by format: python -m benchmarks.reading --data DIR"""

import argparse
import random
import time
from collections import defaultdict
from pathlib import Path
from statistics import quantiles

from plagls.core.parallel import get_core_count
from plagls.evaluation.tables import format_table
from plagls.parsing.batch import parse_files
from plagls.parsing.decoding import decode_text
from plagls.parsing.document import ParsedDocument
from plagls.parsing.incremental import IncrementalParser
from plagls.parsing.registry import find_syntax, parse_file

THESIS_WORDS = 200_000
PARAGRAPH_WORDS = 100
EDIT_COUNT = 200
# A paragraph with emphasis, a formula and a citation.
PARAGRAPH_TEMPLATES = {
    "md": "{} *stress* $x^2$ {} [@key, p. 3].\n\n",
    "tex": "{} \\emph{{stress}} $x^2$ {} \\citep[3]{{key}}.\n\n",
    "html": '<p>{} <em>stress</em> x&sup2; {} <a href="#key">1</a>.</p>\n',
    "rst": "{} *stress* :math:`x^2` {} [key]_.\n\n",
    "typ": "{} _stress_ $x^2$ {} @key[p. 3].\n\n",
}


def build_theses(data_directory: Path) -> dict[str, str]:
    novels = sorted((data_directory / "novels").rglob("*.txt"))[:5]
    words = [word for path in novels for word in decode_text(path.read_bytes()).split()]
    words = [word for word in words if word.strip(".,").isalpha()]
    half_words = PARAGRAPH_WORDS // 2
    halves = [
        " ".join(words[start : start + half_words]) for start in range(0, THESIS_WORDS, half_words)
    ]
    return {
        extension: "".join(map(template.format, halves[::2], halves[1::2], strict=False))
        for extension, template in PARAGRAPH_TEMPLATES.items()
    }


def measure_throughput(label: str, files: list[tuple[str, Path | bytes]]) -> list[str]:
    parse_file(*files[0])  # imports the parser before timing starts
    start_time = time.process_time()
    documents = [parse_file(*file) for file in files]
    seconds = time.process_time() - start_time
    char_count = sum(
        len(document.text.raw) for document in documents if isinstance(document, ParsedDocument)
    )
    page_count = sum(
        len(document.page_starts) for document in documents if isinstance(document, ParsedDocument)
    )
    pages_per_second = f"{page_count / seconds:.0f}" if page_count else ""
    return [label, str(len(files)), f"{char_count / seconds / 1e6:.2f}", pages_per_second]


def measure_edit_p95_ms(extension: str, text: str) -> float:
    parser = IncrementalParser(find_syntax(f"a.{extension}").parse_block)
    rng = random.Random(1)
    durations_ms = []
    parser.update_text(text)
    for _ in range(EDIT_COUNT):
        offset = text.index(" the ", rng.randrange(len(text) - 5000))
        text = f"{text[:offset]}s{text[offset:]}"
        start_time = time.perf_counter()
        parser.update_text(text)
        durations_ms.append(1000 * (time.perf_counter() - start_time))
    return quantiles(durations_ms, n=20)[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data_directory = parser.parse_args().data
    files_by_format = defaultdict(list)
    for directory in ("novels", "pan13/src", "essays"):
        paths = sorted((data_directory / directory).rglob("*.txt"))[:1000]
        files_by_format[f"text ({directory})"] = [(path.name, path) for path in paths]
    for path in sorted(
        [*(data_directory / "formats").glob("*.*"), *(data_directory / "papers").rglob("*.pdf")]
    ):
        if not find_syntax(path.name):
            files_by_format[path.suffix[1:]].append((path.name, path))
    theses = build_theses(data_directory)
    files_by_format |= {
        extension: [(f"a.{extension}", text.encode())] for extension, text in theses.items()
    }
    rows = [measure_throughput(label, files) for label, files in files_by_format.items()]
    print(format_table([["format", "files", "million characters a CPU second", "pages"], *rows], 1))

    rows = [
        [extension, f"{measure_edit_p95_ms(extension, text):.2f}"]
        for extension, text in theses.items()
    ]
    print(
        format_table([["markup", f"ms to mask an edit in {THESIS_WORDS:,} words, p95"], *rows], 1)
    )

    start_time = time.perf_counter()
    page_count = sum(
        len(document.page_starts)
        for document in parse_files(files_by_format["pdf"])
        if isinstance(document, ParsedDocument)
    )
    pages_per_second = page_count / (time.perf_counter() - start_time)
    print(f"PDF on {get_core_count()} cores: {pages_per_second:.0f} pages/s")


if __name__ == "__main__":
    main()
