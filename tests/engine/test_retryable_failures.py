"""A failure that may not recur is tried again by the next run. A rejection stays cached."""

import builtins
import errno
import io
import os
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from engine.passages import BEES

from plagls import Checker
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, ImportRecord, encode_manifest
from plagls.parsing import limits

BEES_RTF = rf"{{\rtf1 {BEES}}}"
PARSER_FAULTS = {
    "could not be started": (sys, "executable", "/nonexistent/python"),
    "crashed": (sys, "executable", "/bin/false"),
    "not read within": (limits, "PARSE_TIMEOUT_SECONDS", 1e-6),
}


@contextmanager
def inject_parser_fault(reason):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(*PARSER_FAULTS[reason])
        yield


@contextmanager
def inject_io_error(file_name):
    real_open = io.open

    def open_file(file, *arguments, **options):
        if str(file).endswith(file_name):
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        return real_open(file, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(builtins, "open", open_file)
        patch.setattr(io, "open", open_file)
        yield


@pytest.mark.parametrize("reason", PARSER_FAULTS)
def test_a_parser_failure_is_retried(course, reason):
    course.add_reference("bees.rtf", BEES_RTF)
    with inject_parser_fault(reason):
        assert reason in course.run_cli("index").stdout
    assert reason in course.run_cli("status").stdout
    assert course.get_source_names(BEES) == ["bees.rtf"]
    assert "skipped" not in course.run_cli("status").stdout


def test_an_io_error_is_retried(course):
    course.add_reference("bees.txt", BEES)
    with inject_io_error("bees.txt"):
        assert "1 skipped (bees.txt)" in course.run_cli("index").stdout
    assert course.get_source_names(BEES) == ["bees.txt"]


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("list.bib", "@misc{key, title={Dances}, file={bees.txt}}"),
        (
            IMPORT_MANIFEST_NAME,
            encode_manifest({"bees.txt": ImportRecord("export", "1", (), title="Dances")}),
        ),
    ],
    ids=["catalog", "import manifest"],
)
def test_an_io_error_in_a_metadata_file_is_retried(course, file_name, content):
    course.add_reference("bees.txt", BEES)
    course.add_reference(file_name, content)
    with inject_io_error(file_name):
        assert f"1 skipped ({file_name})" in course.run_cli("index").stdout
    [finding] = course.get_findings(BEES)
    assert finding["source"].get("title") == "Dances"


def test_a_parser_failure_in_a_template_is_retried(course):
    course.add_reference("bees.txt", BEES)
    course.write_file("prompt.rtf", BEES_RTF)
    with inject_parser_fault("crashed"):
        checker = Checker.for_folders("references", templates=["prompt.rtf"])
    assert [Path(path).name for path, _ in checker.skipped] == ["prompt.rtf"]
    checker.update()
    assert checker.skipped == []
    assert checker.check_text(BEES).findings == []


def test_a_rejected_file_is_not_parsed_again(course):
    course.add_reference("scan.pdf", b"%PDF-1.4 damaged")
    skipped_line = course.run_cli("index").stdout.splitlines()[0]
    assert "damaged" in skipped_line
    with inject_parser_fault("crashed"):
        output = course.run_cli("index").stdout
    assert skipped_line in output
    assert "nothing changed" in output


def test_a_pending_retry_does_not_need_a_writable_cache(course):
    course.add_reference("bees.txt", BEES)
    course.add_reference("copy.rtf", BEES_RTF)
    with inject_parser_fault("crashed"):
        course.run_cli("index")
    [index_path] = course.cache_directory.glob("indexes/*")
    (index_path / "lock").unlink(missing_ok=True)
    (index_path / "lock").mkdir()  # unlike a mode, this also stops root from writing
    assert course.get_source_names(BEES) == ["bees.txt"]


def test_a_file_that_keeps_timing_out_stops_delaying_updates(course):
    course.add_reference("bees.rtf", BEES_RTF)
    with inject_parser_fault("not read within"):
        for _ in range(3):
            assert "1 skipped (bees.rtf)" in course.run_cli("index").stdout
    output = course.run_cli("index").stdout
    assert "nothing changed" in output
    assert "not read within" in output and "plagls index --rebuild" in output
    assert "1 added (bees.rtf)" in course.run_cli("index", "--rebuild").stdout
