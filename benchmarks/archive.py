"""An archive of students' papers, built on a Dask cluster and served by `plagls web`.

    python -m benchmarks.archive --data DIR [--papers 250000] [--workspace DIR]

The default size needs 16 GB of disk. Linux only.
"""

import argparse
import os
import random
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import psutil

from benchmarks.synthetic_text import TextGenerator
from benchmarks.timing import (
    PLAGLS_EXECUTABLE,
    format_latencies,
    get_private_kilobytes,
    measure_command,
    print_result,
)
from plagls.core.authors import Author
from plagls.core.parallel import get_core_count
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, encode_manifest
from plagls.lms.import_records import ImportRecord, SubmissionRecord
from training.corpora import read_text

PAPER_BYTES = 15_000
CLASS_SIZE = 100
PAPERS_PER_STUDENT = 10
COPIED_CHARS = 400
FIRST_SUBMISSION_TIME = 1_400_000_000
SCHEDULER_ADDRESS = "tcp://127.0.0.1:8796"
WEB_PORT = 8797
TOKEN = "benchmark-token-0123456789"


def write_archive(references, generator, paper_count):
    """Write each assignment as `plagls import --into` does: a directory with its manifest."""
    rng = random.Random(0)
    for assignment in range(paper_count // CLASS_SIZE):
        directory = references / f"term-{assignment // 100}/assignment-{assignment}"
        directory.mkdir(parents=True)
        records = {}
        for student in rng.sample(
            range(max(paper_count // PAPERS_PER_STUDENT, CLASS_SIZE)), CLASS_SIZE
        ):
            name = f"student-{student}.txt"
            (directory / name).write_text(generator.generate_text(PAPER_BYTES), "utf-8")
            author = Author.from_account(f"Student {student}", str(student), "Canvas")
            submitted_at = FIRST_SUBMISSION_TIME + assignment * 100_000 + student
            submission = SubmissionRecord.from_author(author, f"a{assignment}", submitted_at)
            records[name] = ImportRecord("export", name, ()).with_submission(submission)
        (directory / IMPORT_MANIFEST_NAME).write_bytes(encode_manifest(records))


@contextmanager
def start_process(workspace, *command):
    environment = os.environ | {
        "PLAGLS_CACHE_DIR": str(workspace / "cache"),
        "PLAGLS_DATA_DIR": str(workspace / "data"),
        "PLAGLS_WEB_TOKEN": TOKEN,
    }
    with (workspace / "output.log").open("a") as log:
        process = psutil.Popen(command, cwd=workspace, env=environment, stdout=log, stderr=log)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in (*process.children(recursive=True), process):
                member.kill()
        process.wait()


def build_on_cluster(workspace, paper_count):
    """Kill one worker when half of the papers are stored. No other replaces it."""
    dask = (sys.executable, "-m", "dask")
    worker_command = (*dask, "worker", SCHEDULER_ADDRESS, "--host", "127.0.0.1", "--nthreads", "1")
    with ExitStack() as stack:
        port = SCHEDULER_ADDRESS.rpartition(":")[2]
        scheduler_options = (
            "--host",
            "127.0.0.1",
            "--port",
            port,
            "--dashboard-address",
            "127.0.0.1:0",
        )
        stack.enter_context(start_process(workspace, *dask, "scheduler", *scheduler_options))
        workers = [
            stack.enter_context(start_process(workspace, *worker_command, "--no-nanny"))
            for _ in range(get_core_count() + 1)
        ]
        time.sleep(15)
        start_time = time.perf_counter()
        command = PLAGLS_EXECUTABLE, "index", "--scheduler", SCHEDULER_ADDRESS
        indexer = stack.enter_context(start_process(workspace, *command))
        while (stored_count := count_stored_texts(workspace)) < paper_count / 2:
            assert indexer.poll() is None, f"see {workspace}/output.log"
            time.sleep(1)
        workers[0].kill()
        assert indexer.wait() == 0, f"see {workspace}/output.log"
    label = f"Build on {len(workers)} workers, one killed at {stored_count:,} papers"
    print_result(label, f"{time.perf_counter() - start_time:8.2f} s")
    byte_count = sum(path.stat().st_size for path in (workspace / "cache").rglob("*"))
    print_result("Index size", f"{byte_count / 1e9:8.2f} GB")


def count_stored_texts(workspace):
    return sum(len(os.listdir(path)) for path in workspace.glob("cache/indexes/*/texts"))  # noqa: PTH208


def measure_opening(workspace):
    statement = (
        "from plagls.config import Settings; from plagls.services.indexing import IndexManager; "
        "manager = IndexManager(Settings()); {}; manager.snapshot"
    )
    for label, action in (("", "pass"), (", and list every file", "manager.update()")):
        usage = measure_command(sys.executable, "-c", statement.format(action), cwd=workspace)
        print_result(f"Start a process and open the index{label}", usage)


def measure_server(workspace, generator, papers):
    rng = random.Random(1)
    references = workspace / "references"
    sources = rng.sample(sorted(references.glob("term-*/*/*.txt")), len(papers))
    command = PLAGLS_EXECUTABLE, "web", "--no-browser", "--port", str(WEB_PORT)
    headers = {"Authorization": f"Bearer {TOKEN}"}
    client = httpx.Client(base_url=f"http://127.0.0.1:{WEB_PORT}", headers=headers, timeout=600)

    def check_copy(paper, source):
        """Return the seconds that it took to find a passage of `source` after `paper`."""
        text = f"{paper}\n\n{source.read_text('utf-8')[1000 : 1000 + COPIED_CHARS]}"
        start_time = time.perf_counter()
        response = client.post("/api/v1/check", files={"file": ("paper.txt", text.encode())})
        seconds = time.perf_counter() - start_time
        [document] = response.raise_for_status().json()["documents"]
        paths = [finding["source"]["path"] for finding in document["findings"] if finding["source"]]
        assert any(source.match(path) for path in paths), f"{source} is not in {paths}"
        return seconds

    start_time = time.perf_counter()
    with client, start_process(workspace, *command) as server:
        while server.poll() is None:
            with suppress(httpx.TransportError):
                client.get("/healthz")
                break
            time.sleep(0.02)
        print_result("plagls web, until it serves", f"{time.perf_counter() - start_time:8.2f} s")
        first_seconds, *seconds = map(check_copy, papers, sources, strict=True)
        print_result("The first check", f"{first_seconds:8.2f} s")
        print_result(f"The next {len(seconds)} papers", format_latencies(seconds))
        seconds = []
        for index, source in enumerate(sources[:10]):
            path = source.with_name(f"added-{index}.txt")
            path.write_text(generator.generate_text(PAPER_BYTES), "utf-8")
            seconds.append(check_copy("", path))
            time.sleep(2)
        print_result("Add a paper, and find a passage of it", format_latencies(seconds))
        print_result("Server's memory", f"{get_private_kilobytes(server.pid) / 1024:8.0f} MB")
    for path in references.glob("term-*/*/added-*.txt"):
        path.unlink()


def measure_commands(workspace, papers):
    directory = workspace / "class"
    shutil.rmtree(directory, ignore_errors=True)
    directory.mkdir()
    for student, paper in enumerate(papers):
        (directory / f"student_{student + 1}_{student + 1000}_paper.txt").write_text(paper, "utf-8")
    for label, arguments in (
        ("plagls index, which verifies every file", ["index"]),
        ("plagls check, one paper", ["check", min(directory.iterdir())]),
        (f"plagls compare, {len(papers)} papers", ["compare", directory]),
    ):
        print_result(label, measure_command(PLAGLS_EXECUTABLE, *arguments, cwd=workspace))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--papers", type=int, default=250_000)
    parser.add_argument("--workspace", type=Path, help="keeps the archive for another run")
    args = parser.parse_args()
    papers = list(map(read_text, sorted((args.data / "papers/text").iterdir())[::10]))
    with tempfile.TemporaryDirectory() as temporary_directory:
        workspace = (args.workspace or Path(temporary_directory)).resolve()
        if not (workspace / "references").exists():
            write_archive(workspace / "references", TextGenerator(args.data), args.papers)
        if not (workspace / "cache").exists():
            build_on_cluster(workspace, args.papers)
        measure_opening(workspace)
        measure_server(workspace, TextGenerator(args.data, seed=1), papers)
        measure_commands(workspace, papers)


if __name__ == "__main__":
    main()
