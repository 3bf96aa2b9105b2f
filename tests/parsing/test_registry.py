"""`parse_file` distinguishes failures that may not recur from permanent ones."""

from plagls.core.errors import RetryableSkippedFile, SkippedFile
from plagls.parsing.registry import parse_file


def test_io_error_is_retryable(tmp_path):
    result = parse_file("missing.txt", tmp_path / "missing.txt")
    assert type(result) is RetryableSkippedFile
    assert "check that it is there" in result.reason


def test_malformed_file_is_not_retryable():
    result = parse_file("truncated.ipynb", b'{"cells": [')
    assert type(result) is SkippedFile
    assert result.reason.startswith("damaged")
