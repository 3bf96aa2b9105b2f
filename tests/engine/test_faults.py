"""After any fault, the findings equal those of a fresh index."""

import os
import random
import resource
import signal
import subprocess
import sys
from tempfile import TemporaryDirectory

import pytest
from engine.passages import BEES, generate_sentences
from engine.processes import run_process

from plagls import Checker

PLAGLS_COMMAND = [sys.executable, "-m", "plagls"]
SENTENCES = generate_sentences(1, 400)
DRAFT = "\n\n".join(SENTENCES[::25])

# Forks for each kill point, because starting Python 200 times would take minutes. The child
# indexes, and gets SIGKILL just before the nth time that it opens, renames or deletes a file.
KILL_SCRIPT = """
import os, signal, sys
import filelock, plagls.cli.index
from plagls.cli import main
main(["index"])
for line in sys.stdin:
    if not (child := os.fork()):
        remaining = [int(line)]
        def count_operation(event, arguments):
            if event in ("open", "os.rename", "os.remove", "os.mkdir", "mmap.__new__"):
                remaining[0] -= 1
                if remaining[0] == 0:
                    os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(count_operation)
        os._exit(main(["index"]))
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=sys.stderr, flush=True)
"""


def write_random_references(course, rng, file_count):
    for index in rng.sample(range(16), file_count):
        start = rng.randrange(len(SENTENCES) - 40)
        course.add_reference(f"{index}.txt", " ".join(SENTENCES[start : start + 40]))


def check_draft():
    return Checker.for_folders("references", style="off").check_text(DRAFT).findings


def check_with_empty_cache():
    with TemporaryDirectory() as cache_directory, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLAGLS_CACHE_DIR", cache_directory)
        return check_draft()


def test_kill_9_at_200_points_of_indexing_and_merging(course):
    rng = random.Random(1)
    kill_count = 0
    write_random_references(course, rng, 8)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", KILL_SCRIPT], text=True, **pipes) as supervisor:
        while kill_count < 200:
            write_random_references(course, rng, rng.randint(1, 3))
            print(rng.randint(1, 70), file=supervisor.stdin, flush=True)
            status = int(supervisor.stderr.readline())
            assert status in (0, -signal.SIGKILL)
            if status != 0:
                kill_count += 1
            if rng.random() < 0.3:
                assert check_draft() == check_with_empty_cache() != []
    assert check_draft() == check_with_empty_cache()


@pytest.mark.parametrize("corruption", ["truncate", "alter", "delete"])
def test_any_corrupt_index_file_is_rebuilt(course, corruption):
    rng = random.Random(2)
    write_random_references(course, rng, 3)
    expected = check_draft()
    for index in range(len([path for path in course.cache_directory.rglob("*") if path.is_file()])):
        files = [path for path in sorted(course.cache_directory.rglob("*")) if path.is_file()]
        path = files[index % len(files)]
        data = bytearray(path.read_bytes())
        if corruption == "alter":
            for offset in rng.sample(range(len(data)), len(data) // 20):
                data[offset] ^= 0x55
        path.unlink()
        if corruption != "delete":
            path.write_bytes(data[: len(data) // 2] if corruption == "truncate" else data)
        assert check_draft() == expected != []


def test_a_corrupt_manifest_is_never_used(course):
    rng = random.Random(3)
    write_random_references(course, rng, 2)
    expected = check_draft()
    [manifest] = course.cache_directory.rglob("manifest.msgpack")
    for _ in range(40):
        data = bytearray(manifest.read_bytes())
        offset = rng.randrange(len(data)) // rng.choice((1, 50))
        data[offset : offset + rng.randrange(3)] = rng.randbytes(rng.randint(1, 5))
        manifest.write_bytes(data)
        assert check_draft() == expected


def test_a_full_disk_is_a_clear_error_and_loses_nothing(course):
    write_random_references(course, random.Random(4), 2)
    course.run_cli("index")
    write_random_references(course, random.Random(5), 12)
    result = run_process(
        [*PLAGLS_COMMAND, "index"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (8000, 8000)),
    )
    assert result.returncode == 2
    assert "PLAGLS_CACHE_DIR" in result.stderr
    assert check_draft() == check_with_empty_cache()


def test_a_read_only_cache_is_usable_while_it_is_current(course):
    course.add_reference("bees.txt", BEES)
    course.write_file("essay.txt", BEES)
    course.run_cli("index")
    directories = [path for path in course.cache_directory.rglob("*") if path.is_dir()]
    for directory in directories:
        directory.chmod(0o500)
    command = [*PLAGLS_COMMAND, "check", "essay.txt"]
    if os.geteuid() == 0:  # root ignores permissions unless it drops this capability
        command = ["setpriv", "--bounding-set=-dac_override", *command]
    try:
        assert run_process(command).returncode == 1
        course.add_reference("more.txt", SENTENCES[0])
        result = run_process(command)
        assert result.returncode == 2
        assert "cannot be written" in result.stderr
    finally:
        for directory in directories:
            directory.chmod(0o700)


def test_concurrent_writers_produce_a_consistent_index(course):
    rng = random.Random(6)
    write_random_references(course, rng, 10)
    checkers = [Checker.for_folders("references", style="off") for _ in range(2)]
    processes = [subprocess.Popen([*PLAGLS_COMMAND, "index", "--rebuild"]) for _ in range(3)]
    while any(process.poll() is None for process in processes):
        write_random_references(course, rng, 1)
        rng.choice(checkers).update()
        rng.choice(checkers).check_text(DRAFT)
    assert [process.returncode for process in processes] == [0, 0, 0]
    for checker in checkers:
        checker.update()
        assert checker.check_text(DRAFT).findings == check_with_empty_cache()
