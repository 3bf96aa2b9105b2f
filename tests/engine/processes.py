"""Runs a command so that a crash fails the test, whatever exit status the test expects."""

import subprocess


def assert_no_traceback(stderr):
    assert "Traceback (most recent call last)" not in stderr, stderr


def run_process(command, **options):
    """Call `subprocess.run` with the output captured as text, and fail on a traceback."""
    result = subprocess.run(
        command, capture_output=True, encoding="utf-8", errors="replace", check=False, **options
    )
    assert_no_traceback(result.stderr)
    return result
