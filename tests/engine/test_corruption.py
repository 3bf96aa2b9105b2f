"""Corruption that keeps a cache file's size and modification time never changes a result."""

import os
import random
import sys

import numpy as np
import pytest
from engine.passages import BEES, generate_sentences
from engine.processes import run_process
from lsp.courses import create_course

from plagls import Checker
from plagls.config import Settings
from plagls.index import segments
from plagls.index.directory import IndexDirectory
from plagls.index.fingerprints import POSITION_BITS
from plagls.lsp.source_locations import SourceLocator
from plagls.services.indexing import IndexManager

SENTENCES = generate_sentences(1, 1200)
DRAFT = "\n\n".join(SENTENCES[::75])
DATA_FILES = ["*.postings*", "*.offsets*", "texts/*"]
INDEX_FILES = [*DATA_FILES, "*.buckets*"]  # a zeroed bucket only makes a lookup slower


@pytest.fixture(autouse=True)
def _write_references(course, monkeypatch):
    """Texts of several pages, whose raw and masked forms differ, searched through buckets."""
    monkeypatch.setattr(segments, "MIN_BUCKETED_POSTINGS", 1)
    for index in range(4):
        text = " ".join(SENTENCES[index * 300 : (index + 1) * 300])
        course.add_reference(f"{index}.md", f"# Reading *{index}*\n\n{text}")


def overwrite_bytes(path, start, data):
    """In place, so that a process that has mapped the file sees the change."""
    status = path.stat()
    with path.open("r+b") as file:
        file.seek(start)
        file.write(data[: status.st_size - start])
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def zero_second_half(course, pattern):
    paths = list(course.cache_directory.rglob(pattern))
    assert paths
    for path in paths:
        size = path.stat().st_size
        overwrite_bytes(path, size // 2, bytes(size))


def corrupt_randomly(path, rng):
    data = path.read_bytes()
    start = rng.randrange(len(data)) // rng.choice((1, 1, 1000))  # a third are in the header
    length = rng.choice((8, 512, len(data) // 2))
    replacements = (
        bytes([data[start] ^ (1 << rng.randrange(8))]),
        bytes(length),
        b"\xff" * length,
        rng.randbytes(length),
        data[rng.randrange(len(data)) :][:length],
    )
    overwrite_bytes(path, start, rng.choice(replacements))


def open_manager(course):
    manager = IndexManager(Settings(root=str(course.root)))
    manager.update()
    return manager


def read_stored_fingerprints(course):
    stored = open_manager(course).snapshot.index.segments
    return np.sort(np.concatenate([segment.postings for segment in stored]) >> POSITION_BITS)


def find_corrupt_files(course):
    directory = IndexDirectory.for_source(str((course.root / "references").resolve()))
    manifest = directory.read_manifest()
    assert manifest.segments
    return directory.find_corrupt_files(manifest)


@pytest.mark.parametrize("pattern", DATA_FILES)
def test_check_rebuilds_a_half_zeroed_file(course, pattern):
    expected = course.get_findings(DRAFT)
    zero_second_half(course, pattern)
    assert course.get_findings(DRAFT) == expected != []
    course.run_cli("index")
    assert find_corrupt_files(course) == set()
    assert "nothing changed" in course.run_cli("index").stdout


@pytest.mark.parametrize("keep_open", [False, True])
@pytest.mark.parametrize("method", ["pairs", "chunks", "clusters"])
def test_random_corruption_of_any_cache_file_changes_no_finding(course, method, keep_open):
    rng = random.Random(f"{method} {keep_open}")
    checker = Checker.for_folders("references", method=method, style="off")
    expected = checker.check_text(DRAFT).findings
    assert expected
    for _ in range(60 if method == "pairs" else 15):
        paths = [p for p in course.cache_directory.rglob("*") if p.is_file() and p.stat().st_size]
        paths.sort(key=lambda path: (path.parent.name, path.suffix, path.name))
        for path in (corrupted := rng.sample(paths, rng.randint(1, 3))):
            corrupt_randomly(path, rng)
        if not keep_open:
            checker = Checker.for_folders("references", method=method, style="off")
        assert checker.check_text(DRAFT).findings == expected, corrupted


@pytest.mark.parametrize("pattern", INDEX_FILES)
def test_full_verification_finds_one_flipped_bit(course, pattern):
    manager = open_manager(course)
    rng = random.Random(pattern)
    for _ in range(5):
        path = min(course.cache_directory.rglob(pattern))
        data = path.read_bytes()
        start = rng.randrange(len(data))
        overwrite_bytes(path, start, bytes([data[start] ^ 1]))
        manager.verify_index()
        assert manager.update().changed
        assert find_corrupt_files(course) == set()


@pytest.mark.parametrize("pattern", DATA_FILES)
def test_an_update_does_not_copy_corrupt_data_into_a_new_segment(course, pattern):
    course.run_cli("index")
    zero_second_half(course, pattern)
    (course.root / "references/0.md").unlink()
    course.add_reference("copy.md", (course.root / "references/3.md").read_bytes())
    course.add_reference("bees.txt", BEES)
    summary = course.run_cli("index").stdout
    assert "2 added (bees.txt, copy.md)" in summary
    assert "1 removed (0.md)" in summary
    actual = course.get_findings(DRAFT)
    actual_fingerprints = read_stored_fingerprints(course)
    course.run_cli("index", "--rebuild")
    assert np.array_equal(actual_fingerprints, read_stored_fingerprints(course))
    assert actual == course.get_findings(DRAFT) != []


@pytest.mark.parametrize("pattern", ["*.postings*", "texts/*"])
@pytest.mark.parametrize("command", ["check", "compare"])
def test_parallel_workers_report_the_same_after_corruption(course, command, pattern):
    for index in range(34):
        course.write_file(f"class/student{index}.txt", " ".join(SENTENCES[index * 35 :][:3]))
    arguments = [sys.executable, "-m", "plagls", command, "class", "--format", "json"]
    expected = run_process(arguments).stdout
    assert "3.md" in expected
    zero_second_half(course, pattern)
    assert run_process(arguments).stdout == expected


@pytest.mark.parametrize("pattern", DATA_FILES)
def test_a_running_server_reports_the_same_after_corruption(course, pattern):
    with create_course(course.root.parent) as workspace:
        editor = workspace.start_editor()
        first = editor.open_document(workspace.get_uri(), DRAFT)
        first.wait_for_status("ready")
        expected = first.wait_for_diagnostics(
            count := len(course.get_findings(DRAFT, name="essay.md"))
        )
        zero_second_half(course, pattern)
        actual = editor.open_document(workspace.get_uri(), DRAFT).wait_for_diagnostics(count)
    for key in ("range", "message"):
        assert [item[key] for item in actual] == [item[key] for item in expected] != []


@pytest.mark.parametrize("pattern", INDEX_FILES)
def test_the_index_command_rebuilds_corrupt_files(course, pattern):
    course.run_cli("index")
    zero_second_half(course, pattern)
    assert "4 changed" in course.run_cli("index").stdout
    assert find_corrupt_files(course) == set()


def test_a_corrupt_extracted_text_is_written_again(course):
    course.add_reference("bees.rtf", rf"{{\rtf1 {BEES}}}")
    checker = Checker.for_folders("references")
    [finding] = checker.check_text(BEES).findings
    snapshot = open_manager(course).snapshot
    sources = SourceLocator(snapshot.index, snapshot.settings, shared=False)
    sources.open_excerpt(finding.source.path, finding.source.span, "utf-16")
    zero_second_half(course, "bees.rtf.txt")
    sources.open_excerpt(finding.source.path, finding.source.span, "utf-16")
    [path] = course.cache_directory.rglob("bees.rtf.txt")
    assert BEES in path.read_text()


def test_a_corrupt_text_of_a_changed_reference_is_not_restored_from_the_new_content(course):
    path = course.add_reference("bees.txt", BEES)
    checker = Checker.for_folders("references")
    zero_second_half(course, "texts/*txt")
    path.write_text(f"A new first sentence. {BEES}")
    [finding] = checker.check_text(BEES).findings
    assert finding.source.span.get_text(path.read_text()) == finding.source.text == BEES
