"""The Python API and the command line tune the process in the same way."""

import os
import subprocess
import sys

import pytest

ENTRY_POINTS = {
    "api": "from plagls import Checker",
    "cli": "from plagls.cli import main; main(['status'])",
}
PRINT_TUNING = "import gc, os; print(gc.get_threshold()[0], os.environ.get('OPENBLAS_NUM_THREADS'))"


def read_tuning(source, directory, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "OPENBLAS_NUM_THREADS"} | variables
    command = [sys.executable, "-c", f"{source}\n{PRINT_TUNING}"]
    output = subprocess.check_output(command, cwd=directory, env=environment, text=True)
    return output.splitlines()[-1]


@pytest.mark.parametrize("source", ENTRY_POINTS.values(), ids=ENTRY_POINTS)
def test_each_entry_point_tunes_the_process(source, tmp_path):
    assert read_tuning(source, tmp_path) == "50000 1"


def test_the_host_programs_own_settings_are_kept(tmp_path):
    source = f"import gc; gc.set_threshold(0); {ENTRY_POINTS['api']}"
    assert read_tuning(source, tmp_path, OPENBLAS_NUM_THREADS="4") == "0 4"
