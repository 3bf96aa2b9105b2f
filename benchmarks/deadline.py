"""A deadline: the test platform sends `plagls web` a class's notices within a minute. POSIX only.

It runs once undisturbed, and once with a kill -9 of the server and its workers.
"""

import argparse
import csv
import io
import os
import random
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil

from benchmarks.timing import format_latencies, print_result
from benchmarks.web import COPIED_WORDS, COPYING_FRACTION, read_texts

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from lti import flows
from lti.canvas import Attempt, Canvas

ACKNOWLEDGEMENT_TARGET_SECONDS = 1
REPORT_TARGET_SECONDS = 180
REPORT_TIMEOUT_SECONDS = 900
POLL_INTERVAL_SECONDS = 0.5
MAX_CONCURRENT_NOTICES = 64
ROUNDING_PERCENT = 1


class Server:
    """`plagls web` in its own process group. After `restart_process` it has the same port."""

    def __init__(self, directory: str, database_url: str | None):
        self.token = secrets.token_hex(16)
        self._directory = directory
        self._options = ["--database", database_url] if database_url else []
        self._start_process(0)

    def _start_process(self, port: int) -> None:
        self.process = psutil.Popen(
            [
                sys.executable,
                "-m",
                "plagls",
                "web",
                "--no-browser",
                f"--port={port}",
                *self._options,
            ],
            env=os.environ
            | {
                "PLAGLS_WEB_TOKEN": self.token,
                "PLAGLS_DATA_DIR": f"{self._directory}/data",
                "PLAGLS_CACHE_DIR": f"{self._directory}/cache",
            },
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self.url = httpx.URL(self.process.stdout.readline().split()[-1])

    def kill_processes(self) -> None:
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()

    def restart_process(self) -> None:
        self.kill_processes()
        self._start_process(self.url.port)
        httpx.get(self.url.join("/healthz"), timeout=60, trust_env=False).raise_for_status()


def create_attempts(canvas: Canvas, texts: list[list[str]]) -> list[Attempt]:
    rng = random.Random(0)
    attempts = []
    for index, words in enumerate(texts):
        if rng.random() < COPYING_FRACTION:
            words = [*words[:-COPIED_WORDS], "\n\n", *rng.choice(texts)[:COPIED_WORDS]]
        attempts.append(canvas.create_attempt(f"Student{index}", "".join(words)))
    return attempts


def send_notices(canvas: Canvas, attempts: list[Attempt], seconds: float) -> dict[str, tuple]:
    """Send at random times within `seconds`. Return each send time and latency, by asset id."""
    rng = random.Random(len(attempts))
    offsets = sorted(rng.uniform(0, seconds) for _ in attempts)
    tokens = [canvas.sign_claims(canvas.create_notice(attempt)) for attempt in attempts]
    start_time = time.monotonic()

    def send_notice(token: str, due_time: float) -> tuple[float, float]:
        canvas.post_tokens(token).raise_for_status()
        return due_time, time.monotonic() - due_time

    futures = {}
    with ThreadPoolExecutor(MAX_CONCURRENT_NOTICES) as pool:
        for attempt, token, offset in zip(attempts, tokens, offsets, strict=True):
            time.sleep(max(0, start_time + offset - time.monotonic()))
            futures[attempt.assets[0].id] = pool.submit(send_notice, token, start_time + offset)
    return {asset_id: future.result() for asset_id, future in futures.items()}


def read_percentages(owner: httpx.Client) -> list[float]:
    """Return each stored student's similarity. It is infinite if they have none."""
    text = owner.get("/assignments/1/students.csv").content.decode("utf-8-sig")
    return [100 * float(row["similarity"] or "inf") for row in csv.DictReader(io.StringIO(text))]


def count_outstanding(canvas: Canvas, owner: httpx.Client, attempts: list[Attempt]) -> int:
    """Count the reports that are missing or, once there is none, that differ from the app's."""
    results = [canvas.get_report(attempt).get("result") for attempt in attempts]
    if None in results:
        return results.count(None)
    reported = sorted(float(result.strip("<%")) for result in results)
    pairs = zip(reported, sorted(read_percentages(owner)), strict=True)
    return sum(abs(first - second) > ROUNDING_PERCENT for first, second in pairs)


def measure_deadline(texts: list[list[str]], args: argparse.Namespace, *, is_killed: bool) -> bool:
    """Return whether every target was met."""
    with ExitStack() as stack:
        canvas = stack.enter_context(Canvas())
        server = Server(stack.enter_context(tempfile.TemporaryDirectory()), args.database)
        stack.callback(server.kill_processes)
        headers = {"Authorization": f"Bearer {server.token}"}
        owner = httpx.Client(base_url=server.url, headers=headers, timeout=60, trust_env=False)
        stack.enter_context(owner)
        flows.register_manually(owner, canvas)
        flows.attach_processor(owner, canvas)

        def delay_response(request, forward):
            time.sleep(args.latency)
            return forward(request)

        canvas.intercept = canvas.file_host.intercept = delay_response
        attempts = create_attempts(canvas, texts)
        half = len(attempts) // 2
        timings = send_notices(canvas, attempts[:half], args.seconds / 2)
        if is_killed:  # Canvas never retries, so notices that are sent meanwhile would be lost
            server.restart_process()
        timings |= send_notices(canvas, attempts[half:], args.seconds / 2)
        deadline = time.monotonic() + REPORT_TIMEOUT_SECONDS
        while count_outstanding(canvas, owner, attempts) and time.monotonic() < deadline:
            time.sleep(POLL_INTERVAL_SECONDS)
        total_seconds = time.monotonic() - min(sent_at for sent_at, _ in timings.values())
        cpu_seconds = sum(server.process.cpu_times()[:4])
        outstanding_count = count_outstanding(canvas, owner, attempts)
        stored_count = len(read_percentages(owner))
    report_delays = {}
    for posted_at, report in canvas.report_log:
        if "result" in report:
            report_delays.setdefault(report["assetId"], posted_at - timings[report["assetId"]][0])
    latencies = [latency for _, latency in timings.values()]
    print(f"{len(attempts)} notices in {args.seconds:g} s" + (", with a kill -9" * is_killed))
    print_result("acknowledgement", format_latencies(latencies))
    late_indexes = [i for i, s in enumerate(latencies) if s > ACKNOWLEDGEMENT_TARGET_SECONDS]
    print_result("indexes of late acknowledgements", str(late_indexes))
    print_result("slowest first report", f"{max(report_delays.values(), default=0):.0f} s")
    print_result("first notice to last report", f"{total_seconds:.0f} s")
    print_result("missing or outdated reports", str(outstanding_count))
    print_result("students stored", str(stored_count))
    print_result("server CPU since its last start", f"{cpu_seconds:.0f} s")
    return (
        max(latencies) <= ACKNOWLEDGEMENT_TARGET_SECONDS
        and total_seconds <= REPORT_TARGET_SECONDS
        and (outstanding_count, stored_count) == (0, len(attempts))
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=Path, required=True, help="a directory of long .txt files")
    parser.add_argument("--students", type=int, default=500)
    parser.add_argument("--seconds", type=float, default=60, help="over which the notices arrive")
    parser.add_argument("--latency", type=float, default=0.1, help="of the LMS, in seconds")
    parser.add_argument("--run", choices=["undisturbed", "killed"], help="default: both")
    parser.add_argument("--database", metavar="URL", help="an empty one; needs --run")
    args = parser.parse_args()
    if args.database and not args.run:
        parser.error("--database needs --run, since each run needs an empty database")
    texts = read_texts(args.texts, args.students)
    runs = [args.run] if args.run else ["undisturbed", "killed"]
    results = [measure_deadline(texts, args, is_killed=run == "killed") for run in runs]
    sys.exit(0 if all(results) else "A target was missed.")


if __name__ == "__main__":
    main()
