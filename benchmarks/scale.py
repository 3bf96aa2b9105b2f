"""Large and pathological inputs: python -m benchmarks.scale --data DIR [CASE...]

Needs 5 GB of disk.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

from benchmarks.drafts import generate_draft
from benchmarks.synthetic_text import TextGenerator
from benchmarks.timing import PLAGLS_EXECUTABLE, format_latencies, measure_command, print_result
from tests.lsp import client
from tests.lsp.client import LspClient, create_position, start_server

MEGABYTE = 1_000_000


def start_editor(root) -> LspClient:
    return LspClient.from_process(
        start_server(cwd=root, PLAGLS_CACHE_DIR=root / "cache")
    ).initialize(root.as_uri())


def measure_editing(root, text, positions, insertions=("So ",)):
    editor = start_editor(root)
    rng = random.Random(1)
    seconds = []
    try:
        editor.wait_for_status("ready")
        start_time = time.perf_counter()
        essay = editor.open_document((root / "draft.txt").as_uri(), text, "plaintext")
        finding_count = len(essay.wait_for_diagnostics(predicate=bool))
        print_result(
            f"  open, to {finding_count} findings", f"{time.perf_counter() - start_time:8.2f} s"
        )
        for _ in range(60):
            position = rng.choice(positions)
            start_time = time.perf_counter()
            essay.replace_range(position, position, rng.choice(insertions))
            essay.wait_for_diagnostics()
            seconds.append(time.perf_counter() - start_time)
            time.sleep(0.05)
        print_result("  edit to diagnostics", format_latencies(seconds))
    finally:
        editor.close()


def create_corpus_case(file_count, size_bytes):
    def run_case(root, generator, data_directory):
        generator.write_files(root / "references", file_count, size_bytes)
        print_result("  index", measure_command(PLAGLS_EXECUTABLE, "index", cwd=root))
        source = (root / "references/0/0.txt").read_text("utf-8")
        passages = [
            f" {source[n : n + 250]} "
            for n in random.Random(1).choices(range(len(source) - 250), k=60)
        ]
        paragraphs = [passages[0], *generate_draft(data_directory, 5000)[1:]]
        (root / "draft.txt").write_text("\n\n".join(paragraphs), "utf-8")
        print_result(
            "  check one paper", measure_command(PLAGLS_EXECUTABLE, "check", "draft.txt", cwd=root)
        )
        generator.write_files(root / "references/new", 1, 20_000)
        print_result(
            "  index, one file added", measure_command(PLAGLS_EXECUTABLE, "index", cwd=root)
        )
        positions = [create_position(2 * line) for line in range(1, len(paragraphs))]
        measure_editing(root, "\n\n".join(paragraphs), positions, ["So "] * 120 + passages)

    return run_case


def measure_shared_paragraph(root, generator, data_directory):
    paragraph = generator.generate_text(800)
    generator.write_files(root / "references", 5000, 4000, f"\n\n{paragraph}")
    print_result("  index", measure_command(PLAGLS_EXECUTABLE, "index", cwd=root))
    measure_editing(root, paragraph, [create_position(0, column) for column in range(600)])


def measure_one_line(root, generator, data_directory):
    generator.write_files(root / "references", 100, 100_000)
    text = (root / "references/0/0.txt").read_text("utf-8")[:2000] + generator.generate_text(
        MEGABYTE
    )
    measure_editing(root, text, [create_position(0, column) for column in range(0, len(text), 999)])


def measure_repeated_sentence(root, generator, data_directory):
    text = (  # long enough not to be stock wording
        "The moon drags two bulges of water around the planet, and shallow harbours with narrow "
        "mouths amplify both until anchored trawlers settle into glistening mud. "
    ) * 5000
    generator.write_files(root / "references", 1, 100_000, text)
    print_result("  index", measure_command(PLAGLS_EXECUTABLE, "index", cwd=root))
    measure_editing(root, text, [create_position(0, column) for column in range(0, len(text), 999)])


def measure_added_files(root, generator, data_directory):
    generator.write_files(root / "references", 1, 4000)
    generator.write_files(root / "waiting", 10_000, 4000)
    editor = start_editor(root)
    try:
        editor.wait_for_status("ready")
        essay = editor.open_document("untitled:1", (root / "waiting/9/9999.txt").read_text("utf-8"))
        essay.wait_for_diagnostics(0)
        start_time = time.perf_counter()
        for path in sorted((root / "waiting").rglob("*.txt"), key=lambda path: int(path.stem)):
            path.rename(root / "references" / path.name)
        essay.wait_for_diagnostics(predicate=bool)
        print_result(
            "  from the first file to a diagnostic for the last",
            f"{time.perf_counter() - start_time:8.2f} s",
        )
    finally:
        editor.close()


CASES = {
    "100MB": create_corpus_case(400, MEGABYTE // 4),
    "1GB": create_corpus_case(4000, MEGABYTE // 4),
    "100000-files": create_corpus_case(100_000, 1000),
    "one-file": create_corpus_case(1, 100 * MEGABYTE),
    "shared-paragraph": measure_shared_paragraph,
    "one-line": measure_one_line,
    "repeated-sentence": measure_repeated_sentence,
    "dropped-files": measure_added_files,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--data", type=Path, required=True)
    args = parser.parse_args()
    generator = TextGenerator(args.data)
    client.TIMEOUT_SECONDS = 120
    for name in args.cases or CASES:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as temporary_directory:
            CASES[name](Path(temporary_directory), generator, args.data)


if __name__ == "__main__":
    main()
