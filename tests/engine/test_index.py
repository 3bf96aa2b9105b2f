import os
import random
import shutil
import stat
import sys
from pathlib import Path

import numpy as np
import pytest
from cache_contents import read_cache_bytes
from engine.passages import BEES, COAST, GLACIERS, TIDES, generate_sentences
from engine.processes import run_process

from plagls import Checker
from plagls.corpus import index_jobs
from plagls.corpus.directory_source import DirectorySource
from plagls.index import directory
from plagls.index.indexer import compute_digest
from plagls.index.segments import Segment
from plagls.parsing.batch import parse_files


def test_indexing_reports_what_changed(course):
    coast = course.add_reference("coast.txt", COAST)
    bees = course.add_reference("bees.txt", BEES)
    assert "2 added (bees.txt, coast.txt)" in course.run_cli("index").stdout
    os.utime(coast)
    assert "nothing changed" in course.run_cli("index").stdout
    coast.rename(coast.with_name("shore.txt"))
    bees.write_text(GLACIERS)
    assert "1 changed (bees.txt), 1 renamed (shore.txt)." in course.run_cli("index").stdout
    assert course.get_source_names(f"{TIDES}\n\n{BEES}\n\n{GLACIERS}") == ["shore.txt", "bees.txt"]
    bees.unlink()
    assert "1 removed (bees.txt)" in course.run_cli("index").stdout


def test_a_passage_is_found_in_a_book_length_reference(course):
    course.add_reference(
        "book.txt", " ".join([*generate_sentences(1, 6000), TIDES, *generate_sentences(2, 6000)])
    )
    course.assert_findings(f"<copied>{TIDES}</copied>")


@pytest.mark.parametrize("seed", range(5))
def test_bucketed_search_equals_binary_search(seed):
    rng = np.random.default_rng(seed)
    fingerprints = rng.integers(0, 2**64 >> seed, 40_000, np.uint64)
    postings = fingerprints.repeat(rng.zipf(1.7, len(fingerprints)).clip(1, 3000))
    segment = Segment.from_postings(postings, np.zeros(0, np.uint32))
    extremes = np.array([0, 2**64 - 1], np.uint64)
    targets = np.concatenate((fingerprints, fingerprints + np.uint64(1), extremes))
    assert len(postings) > 2**17
    assert np.array_equal(
        segment.find_lower_bounds(targets), np.sort(postings).searchsorted(targets)
    )


def test_an_update_parses_only_new_content(course, monkeypatch):
    course.add_reference("coast.txt", COAST)
    course.run_cli("index")
    parsed_names = []

    def record_parsing(files, ocr):
        for name, data in files:
            parsed_names.append(Path(name).name)
            yield from parse_files([(name, data)], ocr)

    monkeypatch.setattr(index_jobs, "parse_files", record_parsing)
    course.add_reference("bees.txt", BEES)
    course.add_reference("duplicate.txt", COAST)
    course.run_cli("index")
    assert parsed_names == ["bees.txt"]
    course.run_cli("index", "--rebuild")
    assert len(parsed_names) == 4


def test_an_update_keeps_what_another_writer_indexed_after_its_scan(course, monkeypatch):
    course.add_reference("coast.txt", COAST)
    list_documents = DirectorySource.list_documents

    def list_before_another_writer(source):
        monkeypatch.setattr(DirectorySource, "list_documents", list_documents)
        listing = list_documents(source)
        course.add_reference("bees.txt", BEES)
        Checker.for_folders("references")
        return listing

    monkeypatch.setattr(DirectorySource, "list_documents", list_before_another_writer)
    assert Checker.for_folders("references").compared().startswith("2 files")


def test_a_change_that_keeps_size_and_mtime_is_detected(course):
    path = course.add_reference("note.txt", BEES.ljust(300))
    assert course.get_source_names(BEES) == ["note.txt"]
    before = path.stat()
    path.write_text(GLACIERS.ljust(300))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (course.get_source_names(BEES), course.get_source_names(GLACIERS)) == ([], ["note.txt"])


def test_a_file_that_changes_while_it_is_read_is_read_again(course, monkeypatch):
    path = course.add_reference("note.txt", BEES)

    def read_before_change(source, document_id):
        data = path.read_bytes()
        path.write_text(GLACIERS)
        return data

    with monkeypatch.context() as patch:
        patch.setattr(DirectorySource, "read_bytes", read_before_change)
        course.run_cli("index")
    assert (course.get_source_names(BEES), course.get_source_names(GLACIERS)) == ([], ["note.txt"])


@pytest.mark.parametrize("seed", range(4))
def test_findings_do_not_depend_on_indexing_history(course, seed):
    rng = random.Random(seed)
    sentences = generate_sentences(seed, 120)
    root = course.add_reference("first.txt", COAST).parent
    checker = Checker.for_folders(root)
    for _ in range(30):
        name = f"{rng.randrange(12)}.txt"
        existing_paths = sorted(root.iterdir())
        start = rng.randrange(100)
        if (action := rng.random()) < 0.7 or not existing_paths:
            course.add_reference(name, " ".join(sentences[start : start + rng.choice((0, 2, 20))]))
        elif action < 0.85:
            rng.choice(existing_paths).replace(root / name)
        else:
            rng.choice(existing_paths).unlink()
        checker.update()
    draft = "\n\n".join(sentences[::3])
    incremental_findings = checker.check_text(draft).findings
    course.run_cli("index", "--rebuild")
    assert incremental_findings == Checker.for_folders(root).check_text(draft).findings != []


def test_the_cache_is_private_and_retains_nothing_of_a_deleted_reference(course):
    course.add_reference("coast.txt", COAST)
    bees = course.add_reference("bees.txt", BEES)
    assert course.get_source_names(BEES, "--method", "chunks") == ["bees.txt"]
    modes = {
        stat.S_IMODE(path.stat().st_mode)
        for path in (course.cache_directory, *course.cache_directory.rglob("*"))
    }
    assert modes == {0o700, 0o600}
    assert b"waggle" in read_cache_bytes(course.cache_directory)
    digest = compute_digest("bees.txt", bees.read_bytes())
    bees.unlink()
    course.run_cli("index")
    assert b"waggle" not in read_cache_bytes(course.cache_directory)
    assert list(course.cache_directory.rglob(f"{digest}*")) == []
    assert [path.name for path in (course.root / "references").iterdir()] == ["coast.txt"]


def test_a_deleted_directory_is_evicted_and_can_be_indexed_again(course):
    root = course.add_reference("bees.txt", BEES).parent
    course.run_cli("index")
    shutil.rmtree(root)
    assert course.get_source_names(BEES) == []
    assert b"waggle" not in read_cache_bytes(course.cache_directory)
    course.add_reference("bees.txt", BEES)
    assert course.get_source_names(BEES) == ["bees.txt"]


def test_an_index_of_another_version_is_rebuilt_in_place(course, monkeypatch):
    course.add_reference("bees.txt", BEES)
    course.run_cli("index")
    file_count = len(list(course.cache_directory.rglob("*")))
    monkeypatch.setattr(directory, "VERSION", directory.VERSION + 1)
    assert "1 added" in course.run_cli("index").stdout
    assert len(list(course.cache_directory.rglob("*"))) == file_count


def test_special_files_do_not_stop_indexing(course):
    root = course.add_reference("deep/er/bees.TXT", BEES).parents[2]
    (root / "deep/loop").symlink_to(root)
    (root / "dangling.txt").symlink_to("nowhere")
    os.mkfifo(root / "pipe.txt")
    course.add_reference(os.fsdecode(b"caf\xe9.txt"), GLACIERS)
    course.add_reference("empty.txt", "")
    course.add_reference(".hidden/coast.txt", COAST)
    course.write_file("essay.txt", f"{BEES}\n\n{GLACIERS}\n\n{TIDES}")
    report = course.get_report("essay.txt")
    assert len(report["documents"][0]["findings"]) == 2
    skipped = {item["path"] for item in report["skipped"]}
    assert {"references/dangling.txt", "references/pipe.txt"} <= skipped
    assert course.run_cli("check", "essay.txt").status == 1


def test_a_checker_reopens_an_index_that_another_writer_changed(course):
    path = course.add_reference("note.txt", BEES)
    checker = Checker.for_folders("references")
    path.write_text(f"{BEES} {GLACIERS}")
    course.run_cli("index")
    assert checker.check_text(BEES).findings[0].source.text == BEES


def test_the_api_does_not_run_the_main_module_again_for_many_templates(course):
    course.add_reference("bees.txt", BEES)
    for index in range(200):
        course.write_file(f"prompts/{index}.txt", BEES)
    # With a second thread, multiprocessing cannot fork, so it would import the unguarded script.
    script = """
import threading, time
from plagls import Checker
threading.Thread(target=time.sleep, args=(600,), daemon=True).start()
print("started", flush=True)
print(Checker.for_folders("references", templates=["prompts"]).skipped)
"""
    result = run_process([sys.executable, course.write_file("script.py", script)])
    assert result.stdout == "started\n[]\n"
