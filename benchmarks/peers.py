"""plagls compared with tantivy and sim_text: python -m benchmarks.peers --data DIR

Needs `uv sync --group training` for tantivy, and Debian's similarity-tester.
"""

import re
import shutil
import tempfile
import time
from pathlib import Path

import tantivy

from benchmarks.corpora import create_large_reference_directory
from benchmarks.drafts import parse_data_directory
from benchmarks.timing import PLAGLS_EXECUTABLE, measure_command, print_result


def list_files(directory):
    return sorted(path for path in directory.rglob("*") if path.is_file())


def iterate_sentences(directory):
    for path in list_files(directory):
        yield from re.findall(r"[^.!?]{20,}[.!?]?", path.read_text("utf-8", "replace"))


def measure_tantivy(references, drafts, index_directory):
    """Index each sentence as a document. The search time covers only top-10 retrieval."""
    index_directory.mkdir()
    schema_builder = tantivy.SchemaBuilder().add_text_field("body", tokenizer_name="en_stem")
    tantivy_index = tantivy.Index(schema_builder.build(), str(index_directory))
    start_time = time.perf_counter()
    writer = tantivy_index.writer(500_000_000)
    for sentence in iterate_sentences(references):
        writer.add_document(tantivy.Document(body=sentence))
    writer.commit()
    writer.wait_merging_threads()
    print_result("tantivy: index", f"{time.perf_counter() - start_time:8.2f} s")
    tantivy_index.reload()
    queries = [" ".join(re.findall("[a-z]{4,}", s.lower())) for s in iterate_sentences(drafts)]
    searcher = tantivy_index.searcher()
    start_time = time.process_time()
    for query in filter(None, queries):
        searcher.search(tantivy_index.parse_query(query, ["body"]), 10, count=False)
    print_result("tantivy: retrieve, CPU", f"{time.process_time() - start_time:8.2f} s")


def main():
    data_directory = parse_data_directory(__doc__)
    drafts = data_directory / "papers/text"
    essays = data_directory / "essays"
    with tempfile.TemporaryDirectory() as temporary_directory:
        root = Path(temporary_directory)
        references = create_large_reference_directory(data_directory, root)
        single_paper = list_files(drafts)[0]
        measure_tantivy(references, drafts, root / "tantivy")
        print_result("plagls index", measure_command(PLAGLS_EXECUTABLE, "index", cwd=root))
        sizes = [sum(p.stat().st_size for p in list_files(f)) for f in (root / "cache", references)]
        print_result("index bytes per byte of text", f"{sizes[0] / sizes[1]:8.2f}")
        # sim_text reports runs of eight words, as new files against old ones.
        for label, query_path in (("400 papers", drafts), ("one paper", single_paper)):
            plagls_usage = measure_command(
                PLAGLS_EXECUTABLE, "check", query_path, "--format=json", cwd=root, use_one_core=True
            )
            print_result(f"plagls check, {label}, one core", plagls_usage)
            sim_text_usage = measure_command(
                "sim_text", "-RST", query_path, "/", references, cwd=root
            )
            print_result(f"sim_text, {label}", sim_text_usage)
        shutil.copy(single_paper, references)
        print_result(
            "plagls index, one file added", measure_command(PLAGLS_EXECUTABLE, "index", cwd=root)
        )
        shutil.rmtree(references)
        print_result(
            "plagls compare",
            measure_command(PLAGLS_EXECUTABLE, "compare", essays, "--format=json", cwd=root),
        )
        print_result("sim_text, runs", measure_command("sim_text", "-RsT", essays, cwd=root))
        print_result(
            "sim_text, each pair's share", measure_command("sim_text", "-RsTp", essays, cwd=root)
        )


if __name__ == "__main__":
    main()
