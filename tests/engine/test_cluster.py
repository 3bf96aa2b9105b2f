"""A real Dask scheduler and workers, on loopback."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from engine.passages import generate_sentences

pytest.importorskip("distributed")

# Loaded by each worker. While the kill marker exists, the first to open a stored text is killed.
PRELOAD_SCRIPT = """
import os, signal, sys
def kill_if_marked(event, arguments):
    if event == "open" and "/texts/" in str(arguments[0]):
        try:
            os.unlink({kill_marker!r})
        except FileNotFoundError:
            return
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill_if_marked)
"""
PADDING = " " * 600_000  # for each of 12 references: enough bytes for one job on each worker


@pytest.fixture
def cluster(course):
    """Yields the scheduler's address and the path of the kill marker."""
    from distributed import Client

    dask = Path(sys.executable).with_name("dask")
    directory = course.root.parent
    kill_marker = directory / "kill-marker"
    (directory / "preload.py").write_text(PRELOAD_SCRIPT.format(kill_marker=str(kill_marker)))
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    options += ["--scheduler-file", directory / "scheduler.json"]
    worker_options = ["--no-nanny", "--nthreads", "1", "--preload", directory / "preload.py"]
    commands = [[dask, "scheduler", *options, "--port", "0"]]
    commands += [[dask, "worker", *options, *worker_options] for _ in range(3)]
    # Workers have another working directory and cache, as on another machine.
    env = os.environ | {"PLAGLS_CACHE_DIR": str(directory / "worker-cache")}
    processes = [
        subprocess.Popen(command, stderr=subprocess.DEVNULL, cwd=directory, env=env)
        for command in commands
    ]
    try:
        deadline = time.monotonic() + 90
        while not (directory / "scheduler.json").exists() and time.monotonic() < deadline:
            time.sleep(0.1)
        with Client(scheduler_file=str(directory / "scheduler.json"), timeout=30) as client:
            client.wait_for_workers(3, timeout=90)
        yield json.loads((directory / "scheduler.json").read_text())["address"], kill_marker
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_local_findings_even_when_workers_are_killed(course, cluster):
    address, kill_marker = cluster
    for index in range(12):
        course.add_reference(f"{index}.txt", " ".join(generate_sentences(index, 40)) + PADDING)
        shared = generate_sentences(100 + index // 2, 6)
        essay = [*generate_sentences(50 + index, 5), *generate_sentences(index, 4), *shared]
        course.write_file(f"class/{index}.txt", " ".join(essay))
    kill_marker.touch()
    assert "12 added" in course.run_cli("index", "--scheduler", address).stdout
    assert not kill_marker.exists()
    kill_marker.touch()
    remote = course.get_report("class", "--scheduler", address)
    assert not kill_marker.exists()
    comparison = course.run_cli(
        "compare", "class", "--format", "json", "--scheduler", address
    ).stdout
    assert [document["path"] for document in remote["documents"] if not document["findings"]] == []
    assert len(json.loads(comparison)["pairs"]) == 6
    assert remote == course.get_report("class")
    course.run_cli("index", "--rebuild")
    assert remote == course.get_report("class")
    assert comparison == course.run_cli("compare", "class", "--format", "json").stdout
