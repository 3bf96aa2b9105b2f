"""Measures the time and memory of whole processes, and formats measurements."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median, quantiles
from threading import Thread
from typing import NamedTuple

PLAGLS_EXECUTABLE = Path(sys.executable).with_name("plagls")
_SAMPLE_INTERVAL_SECONDS = 0.1


class ResourceUsage(NamedTuple):
    seconds: float
    peak_megabytes: float  # of private memory, summed over the process tree

    def __str__(self):
        return f"{self.seconds:8.2f} s {self.peak_megabytes:7.0f} MB"


def measure_command(*command, cwd, use_one_core=False):
    """Run `command` with `cwd`/cache as its cache directory. Linux only."""
    last_core = max(os.sched_getaffinity(0))
    start_time = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | {"PLAGLS_CACHE_DIR": str(cwd / "cache")},
        stdout=subprocess.DEVNULL,
        preexec_fn=(lambda: os.sched_setaffinity(0, {last_core})) if use_one_core else None,
    )
    peak_kilobytes = 0
    # `process.wait(timeout)` polls, and some Python builds lack `os.pidfd_open`.
    waiter = Thread(target=process.wait)
    waiter.start()
    while waiter.is_alive():
        peak_kilobytes = max(peak_kilobytes, get_private_kilobytes(process.pid))
        waiter.join(_SAMPLE_INTERVAL_SECONDS)
    seconds = time.perf_counter() - start_time
    assert process.wait() in (0, 1), f"{command} exited with status {process.returncode}"
    return ResourceUsage(seconds, peak_kilobytes / 1024)


def format_latencies(seconds: list[float]) -> str:
    statistics = median(seconds), quantiles(seconds, n=20, method="inclusive")[-1], max(seconds)
    return "median {:6.1f}  p95 {:6.1f}  max {:6.1f} ms".format(*(1000 * s for s in statistics))


def print_result(label, value):
    print(f"{label:58}{value}", flush=True)


def get_private_kilobytes(pid):
    """Return the anonymous resident memory of process `pid` and its descendants."""
    try:
        sizes = re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        child_lists = Path(f"/proc/{pid}/task").glob("*/children")
        child_pids = " ".join(path.read_text() for path in child_lists).split()
    except OSError:  # the process has just exited
        return 0
    return sum(map(int, sizes)) + sum(map(get_private_kilobytes, child_pids))
