"""An update reads only what a change can affect, and still equals a rebuild."""

import random
import shutil
import sys

import pytest
from engine.passages import BEES, GLACIERS, TIDES, generate_sentences
from lsp.client import wait_until

from plagls.config import Settings
from plagls.engine.document_analysis import check_document
from plagls.index.doc_id_set import DocIdSet
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, ImportRecord, encode_manifest
from plagls.parsing.registry import parse_document
from plagls.services import watched_index
from plagls.services.indexing import IndexManager
from plagls.services.watched_index import WatchedIndexManager

DIRECTORIES = ["", "a/", "a/b/", "c/"]
FILE_NAMES = [
    "notes.txt",
    "ames2019.txt",
    "first_11_101_essay.txt",
    "first_11_103_appendix.txt",
    "second_12_102_essay.txt",
    "Same Name_1_assignsubmission_file/essay.txt",
    "Same Name_2_assignsubmission_file/essay.txt",
    "Essay_one_attempt_2026-03-01-10-00-00_a.txt",
    "Essay_two_b_attempt_2026-03-01-10-00-00_a.txt",
    "works.bib",
    IMPORT_MANIFEST_NAME,
]


def generate_content(name, rng):
    if name == IMPORT_MANIFEST_NAME:
        record = ImportRecord("export", "1", (), student=f"Student {rng.randrange(3)}")
        return rng.choice(
            [encode_manifest({rng.choice(["notes.txt", "b/notes.txt"]): record}), "{"]
        )
    if name.endswith(".bib"):
        file_field = rng.choice(["notes.txt", "b/notes.txt", ""])
        year = rng.randrange(2000, 2020)
        return f"@book{{ames2019, author={{Ames}}, year={year}, file={{{file_field}}}}}"
    return generate_sentences(rng.randrange(20), 1)[0]


def describe_index(manager):
    documents = manager.snapshot.index.documents
    return [(d.path, d.digest, d.metadata, d.token_count) for d in documents], manager.skipped


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_of_updates_equals_a_rebuild(course, monkeypatch, seed):
    rng = random.Random(seed)
    course.add_reference("start.txt", TIDES)
    settings = Settings(root=str(course.root))
    manager = IndexManager(settings)
    for _ in range(40):
        name = rng.choice(FILE_NAMES)
        relative_path = f"references/{rng.choice(DIRECTORIES)}{name}"
        if (course.root / relative_path).exists() and rng.random() < 0.6:
            (course.root / relative_path).unlink()
        else:
            course.write_file(relative_path, generate_content(name, rng))
        manager.update()
        with monkeypatch.context() as patch:
            patch.setenv("PLAGLS_CACHE_DIR", str(fresh_cache := course.root.parent / "fresh"))
            fresh = IndexManager(settings)
            fresh.update()
        assert describe_index(manager) == describe_index(fresh), relative_path
        shutil.rmtree(fresh_cache, ignore_errors=True)
    [index] = manager.indexes
    assert index.reader.directory.list_digests() == index.reader.manifest.list_digests()


def test_a_watched_index_follows_added_modified_and_deleted_files(course, monkeypatch):
    monkeypatch.setattr(watched_index, "MIN_WATCHED_FILES", 0)
    path = course.add_reference("term/first.txt", TIDES)
    manager = WatchedIndexManager(Settings(root=str(course.root)))

    def is_found(text):
        manager.refresh_index()
        return bool(check_document(manager, "", parse_document("a.txt", text.encode())).findings)

    assert is_found(TIDES) and not is_found(BEES)
    course.add_reference("term/second.txt", BEES)
    assert is_found(BEES)
    path.write_text(GLACIERS)
    wait_until(lambda: is_found(GLACIERS))
    path.unlink()
    assert not is_found(GLACIERS)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_an_open_index_holds_no_file_descriptor(course):
    course.add_reference("tides.txt", TIDES)
    manager = IndexManager(Settings(root=str(course.root)))
    manager.update()
    assert manager.snapshot.index.segments
    targets = [path.resolve() for path in course.root.joinpath("/proc/self/fd").iterdir()]
    assert not [path for path in targets if path.is_relative_to(course.cache_directory)]


@pytest.mark.parametrize("seed", range(20))
def test_doc_id_sets_behave_like_sets(seed):
    rng = random.Random(seed)
    first, second = (set(rng.sample(range(40), rng.randrange(20))) for _ in range(2))
    first_ids, second_ids = DocIdSet.from_ids(first), DocIdSet.from_ids(second)
    assert list(first_ids | second_ids) == sorted(first | second)
    assert list(first_ids & second_ids) == sorted(first & second)
    assert list(first_ids - second_ids) == sorted(first - second)
    assert first_ids.mark_members(range(100)).tolist() == [n in first for n in range(100)]
    assert len(first_ids) == len(first)
