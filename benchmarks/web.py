"""`plagls web`: the time from upload to review, page latency, and memory. Linux only."""

import argparse
import io
import os
import random
import re
import secrets
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil

from benchmarks.timing import format_latencies, print_result
from plagls.parsing.decoding import decode_text

WORDS_PER_SUBMISSION = 2000
COPIED_WORDS = 200
COPYING_FRACTION = 0.1
POLL_INTERVAL_SECONDS = 0.2


def read_texts(directory: Path, count: int) -> list[list[str]]:
    """Return `count` disjoint runs of words, each word with its trailing whitespace."""
    texts = []
    for path in sorted(directory.rglob("*.txt")):
        words = re.findall(r"\S+\s*", decode_text(path.read_bytes()))
        starts = range(0, len(words) - WORDS_PER_SUBMISSION, WORDS_PER_SUBMISSION)
        texts += (words[start : start + WORDS_PER_SUBMISSION] for start in starts[1:25:2])
        if len(texts) >= count:
            return texts[:count]
    sys.exit(f"{directory} has {len(texts)} of the {count} texts that are needed")


def create_class_zip(texts: list[list[str]]) -> bytes:
    rng = random.Random(0)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, words in enumerate(texts, 1):
            if rng.random() < COPYING_FRACTION:
                words = [*words[:-COPIED_WORDS], "\n\n", *rng.choice(texts)[:COPIED_WORDS]]
            name = f"Student {number}_{number}_assignsubmission_file/essay.txt"
            archive.writestr(name, "".join(words))
    return buffer.getvalue()


class MemoryMonitor(threading.Thread):
    """Samples proportional set sizes, which count a page that workers share once."""

    def __init__(self, process: psutil.Process):
        super().__init__(daemon=True)
        self.process = process
        self.server_bytes = 0
        self.tree_bytes = 0

    def run(self):
        while self.process.is_running():
            try:
                processes = self.process, *self.process.children(recursive=True)
                sizes = [process.memory_full_info().pss for process in processes]
            except psutil.Error:  # a worker has just exited
                continue
            self.server_bytes = max(self.server_bytes, sizes[0])
            self.tree_bytes = max(self.tree_bytes, sum(sizes))
            time.sleep(POLL_INTERVAL_SECONDS)


@contextmanager
def run_server(database_url: str | None):
    token = secrets.token_hex(16)
    command = [sys.executable, "-m", "plagls", "web", "--port", "0", "--no-browser"]
    command += ["--database", database_url] if database_url else []
    with tempfile.TemporaryDirectory() as directory:
        environment = os.environ | {
            "PLAGLS_WEB_TOKEN": token,
            "PLAGLS_DATA_DIR": f"{directory}/data",
            "PLAGLS_CACHE_DIR": f"{directory}/cache",
        }
        with psutil.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
            try:
                url = process.stdout.readline().split()[-1]
                headers = {"Authorization": f"Bearer {token}"}
                with httpx.Client(
                    base_url=url, headers=headers, timeout=600, trust_env=False
                ) as client:
                    yield process, client
            finally:
                process.kill()


def measure_class(texts: list[list[str]], request_count: int, database_url: str | None) -> None:
    with run_server(database_url) as (process, client):
        monitor = MemoryMonitor(process)
        monitor.start()
        course_url = client.post("/courses", data={"name": "Course"}).headers["location"]
        url = client.post(f"{course_url}/assignments", data={"name": "Essay"}).headers["location"]
        files = {"files": ("class.zip", create_class_zip(texts))}
        start_time, start_cpu = time.perf_counter(), sum(process.cpu_times()[:4])
        client.post(f"{url}/submissions", files=files)
        while (status := client.get(f"{url}/status").json())["state"] == "running":
            time.sleep(POLL_INTERVAL_SECONDS)
        assert status["state"] == "idle", status
        overview = client.get(url).raise_for_status().text
        seconds, cpu_seconds = time.perf_counter() - start_time, sum(process.cpu_times()[:4])
        print_result(
            f"{len(texts):,} submissions, from upload to overview",
            f"{seconds:.1f} s ({cpu_seconds - start_cpu:.1f} CPU seconds)",
        )
        pair_urls = re.findall(r'href="([^"]*/pairs/[\d/]+)"', overview)
        student_urls = re.findall(r'href="([^"]*/students/\d+)"', overview)
        for name, urls in {
            "overview": [url],
            "pair": pair_urls,
            "case file": [f"{pair_url}/case" for pair_url in pair_urls],
            "student": student_urls,
            "student's own report": [f"{student_url}/report" for student_url in student_urls],
            "CSV": [f"{url}/students.csv"],
            "course": [course_url],
            "audit log": ["/audit"],
        }.items():
            latencies = []
            start_cpu = sum(process.cpu_times()[:2])
            for index in range(request_count):
                start_time = time.perf_counter()
                client.get(urls[index % len(urls)]).raise_for_status()
                latencies.append(time.perf_counter() - start_time)
            cpu_ms = 1000 * (sum(process.cpu_times()[:2]) - start_cpu) / request_count
            print_result(f"  {name}", f"{format_latencies(latencies)} (mean {cpu_ms:.0f} CPU ms)")
        print_result("  peak memory of the server", f"{monitor.server_bytes / 1e6:.0f} MB")
        print_result("  with its comparison workers", f"{monitor.tree_bytes / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=Path, required=True, help="a directory of long .txt files")
    parser.add_argument("--students", type=int, nargs="+", default=[300, 1000])
    parser.add_argument("--requests", type=int, default=50, help="for each kind of page")
    parser.add_argument("--database", help="an empty PostgreSQL database, for one class size")
    args = parser.parse_args()
    for student_count in args.students:
        measure_class(read_texts(args.texts, student_count), args.requests, args.database)


if __name__ == "__main__":
    main()
