"""100 clients of one course daemon, each editing once a second, while it reindexes."""

import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import NamedTuple

import psutil

from benchmarks.drafts import create_indexed_course, generate_draft, parse_data_directory
from benchmarks.timing import format_latencies
from tests.lsp.client import ClientDocument, LspClient, create_position, start_server, wait_for_port

CLIENT_COUNT = 100
WORDS_PER_DRAFT = 1_500
TEACHER_TOKEN = "benchmark-teacher-token"
SECONDS_BEFORE_REINDEX = 5
SECONDS_AFTER_REINDEX = 30  # during which each draft gets a full check, one at a time


class EditSample(NamedTuple):
    scheduled_time: float
    latency_seconds: float  # until its diagnostics arrived


def edit_until_stopped(
    essay: ClientDocument, paragraph_count: int, seed: int, stop: Event
) -> list[EditSample]:
    """Latency counts from an edit's scheduled time, even if a slow earlier edit delayed it."""
    rng = random.Random(seed)
    samples = []
    scheduled_time = time.perf_counter() + seed / CLIENT_COUNT
    while not stop.wait(max(0, scheduled_time - time.perf_counter())):
        position = create_position(2 * rng.randrange(1, paragraph_count))
        essay.replace_range(position, position, "So ")
        essay.wait_for_diagnostics()
        samples.append(EditSample(scheduled_time, time.perf_counter() - scheduled_time))
        scheduled_time += 1
    return samples


def write_new_references(data_directory: Path, output_directory: Path) -> None:
    """Copy the novels with a changed first line, so that each must be parsed."""
    output_directory.mkdir()
    for path in (data_directory / "novels").iterdir():
        (output_directory / path.name).write_bytes(b"Second edition.\n\n" + path.read_bytes())


def get_cpu_seconds(pid: int) -> float:
    process = psutil.Process(pid)
    return sum(sum(member.cpu_times()[:2]) for member in (process, *process.children()))


def main() -> None:
    data_directory = parse_data_directory(__doc__)
    drafts = [generate_draft(data_directory, WORDS_PER_DRAFT, seed) for seed in range(CLIENT_COUNT)]
    with create_indexed_course(data_directory) as root:
        write_new_references(data_directory, root / "new")
        daemon = start_server(
            "--port", 0, cwd=root, PLAGLS_COURSE_TOKEN="", PLAGLS_TEACHER_TOKEN=TEACHER_TOKEN
        )
        try:
            port = wait_for_port(daemon)
            teacher = LspClient.connect(port).initialize(token=TEACHER_TOKEN)
            teacher.wait_for_status("ready")
            essays = [
                LspClient.connect(port)
                .initialize()
                .open_document("untitled:essay", "\n\n".join(paragraphs))
                for paragraphs in drafts
            ]
            for essay in essays:
                essay.wait_for_diagnostics()
            stop = Event()
            with ThreadPoolExecutor(CLIENT_COUNT) as pool:
                futures = [
                    pool.submit(edit_until_stopped, essay, len(drafts[seed]), seed, stop)
                    for seed, essay in enumerate(essays)
                ]
                try:
                    initial_cpu_seconds = get_cpu_seconds(daemon.pid)
                    time.sleep(SECONDS_BEFORE_REINDEX)
                    reindex_start = time.perf_counter()
                    shutil.move(root / "new", root / "references")
                    teacher.execute_command("plagls.reindex")
                    reindex_end = time.perf_counter()
                    time.sleep(SECONDS_AFTER_REINDEX)
                    cpu_seconds = get_cpu_seconds(daemon.pid) - initial_cpu_seconds
                finally:
                    stop.set()
        finally:
            daemon.kill()
            daemon.wait()
    samples = [sample for future in futures for sample in future.result()]
    duration = reindex_end - reindex_start
    print(f"{CLIENT_COUNT} clients of {WORDS_PER_DRAFT:,} words; the reindex took {duration:.1f} s")
    milliseconds = 1000 * cpu_seconds / len(samples)
    print(f"daemon CPU time, without the indexing subprocess: {milliseconds:.1f} ms per edit")
    run_end = reindex_end + SECONDS_AFTER_REINDEX
    phases = {
        "before": (0, reindex_start),
        "during": (reindex_start, reindex_end),
        "after": (reindex_end, run_end),
        "during and after": (reindex_start, run_end),
    }
    for name, (start, end) in phases.items():
        seconds = [s.latency_seconds for s in samples if start <= s.scheduled_time < end]
        print(f"{name:18}{len(seconds):5} edits  {format_latencies(seconds) if seconds else ''}")


if __name__ == "__main__":
    main()
