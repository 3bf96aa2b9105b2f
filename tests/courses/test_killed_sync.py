"""A sync that is killed and run again gives the same result as an uninterrupted one."""

import os
import random
import shutil
import signal
import subprocess
import sys

import pytest
from courses.builders import read_visible_files, write_files

from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, read_import_metadata

KILL_POINT_COUNT = int(os.environ.get("PLAGLS_KILLS", 4))

# Forks a real sync for each line of input, and kills it at that step: just before it connects, or
# opens, renames, creates or deletes a path in the target directory. With step 0, it finishes and
# exits with its step count.
FORK_SERVER_SCRIPT = """
import os, signal, sys
import httpcore, plagls.cli.sync, plagls.lms.remote_course
from plagls.cli import main

EVENTS = {"open", "os.rename", "os.mkdir", "os.remove", "os.rmdir"}
for line in sys.stdin:
    if child_pid := os.fork():
        print(os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1]), flush=True)
        continue
    step_count = 0
    def count_step(event, arguments):
        global step_count
        if event == "socket.connect" or (event in EVENTS and "references" in str(arguments[0])):
            step_count += 1
            if step_count == int(line):
                os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(count_step)
    sys.stdout = sys.stderr
    main(sys.argv[1:])
    os._exit(step_count)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and SIGKILL")
def test_killed_sync_loses_no_data(run_cli, lms, references_directory, tmp_path):
    command = ["sync", lms.address, "--assignment", "Essay"]
    write_files(references_directory, {"Tides/files/Week 1/5.txt": "the user's own"})
    lms.files = {n: (f"{n}.txt", b"old %d" % n) for n in range(1, 5)}
    run_cli(*command)
    before = read_visible_files(shutil.copytree(references_directory, tmp_path / "before"))
    lms.files = {n: (f"{n}.txt", b"new %d" % n) for n in range(2, 7)}
    for user_id in range(1, 4):
        lms.add_submission(user_id, f"Student {user_id}", ("essay.txt", b"essay %d" % user_id))

    with subprocess.Popen(
        [sys.executable, "-c", FORK_SERVER_SCRIPT, *command],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as fork_server:

        def run_sync_until(step):
            shutil.rmtree(references_directory)
            shutil.copytree(tmp_path / "before", references_directory)
            lms.requests.clear()
            print(step, file=fork_server.stdin, flush=True)
            return int(fork_server.stdout.readline())

        steps = range(1, run_sync_until(0) + 1)
        after = read_visible_files(references_directory)
        expected_manifest = (references_directory / IMPORT_MANIFEST_NAME).read_bytes()
        download_count = len(lms.list_downloads())
        for step in random.Random(0).sample(steps, min(KILL_POINT_COUNT, len(steps))):
            assert run_sync_until(step) == -signal.SIGKILL
            metadata = read_import_metadata(references_directory / IMPORT_MANIFEST_NAME)
            for name, content in read_visible_files(references_directory).items():
                assert content in (before.get(name), after.get(name))
                if "submissions" in name:
                    assert metadata[references_directory / name].submitted_by is not None
            assert not run_cli(*command).stderr
            assert read_visible_files(references_directory) == after
            assert (references_directory / IMPORT_MANIFEST_NAME).read_bytes() == expected_manifest
            assert len(lms.list_downloads()) <= download_count + 1
