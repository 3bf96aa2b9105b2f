"""Behaviour that the `clusters` and `chunks` methods share."""

import os
from pathlib import Path

import pytest

from plagls import Checker
from plagls.config import Settings
from plagls.engine.document_analysis import DocumentAnalysis, check_document
from plagls.parsing.incremental import IncrementalParser
from plagls.parsing.registry import parse_document
from plagls.services.indexing import IndexManager

pytestmark = pytest.mark.parametrize("method", ["clusters", "chunks"])


def find_source_names(method, text):
    findings = Checker.for_folders("src", method=method, style="off").check_text(text).findings
    return [Path(finding.source.path).name for finding in findings]


def list_cache_files(method):
    return [path for path in Path("cache").glob(f"**/{method}/**/*") if path.is_file()]


@pytest.mark.parametrize("reference", ["", "It is what it is.", "Tides."])
@pytest.mark.parametrize("query", ["", " \n", "?!", "And so it was.", "Glaciers carve valleys."])
def test_nearly_empty_texts_have_no_findings(method, write_file, reference, query):
    write_file("src/a.txt", reference)
    assert find_source_names(method, query) == []


def test_an_indexed_file_does_not_match_itself(method, write_file, generate_sentences):
    write_file("src/a.txt", " ".join(generate_sentences(1, 30)))
    write_file("src/b.txt", " ".join(generate_sentences(1, 10)))
    checker = Checker.for_folders("src", method=method, style="off")
    [finding] = checker.check_file("src/a.txt").findings
    assert Path(finding.source.path).name == "b.txt"


def test_a_passage_in_many_references_is_one_finding(method, write_file, generate_sentences):
    for index in range(30):
        write_file(f"src/{index:02}.txt", " ".join(generate_sentences(99, 10)))
    assert find_source_names(method, " ".join(generate_sentences(99, 10))) == ["00.txt"]


def test_incremental_analysis_equals_a_batch_check(method, corpus):
    settings = Settings(root=str(Path.cwd()), references=("src",), method=method, style="off")
    manager = IndexManager(settings)
    manager.update()
    analysis = DocumentAnalysis(manager, IncrementalParser(None))
    text = Path("susp/essay0.txt").read_text()
    for version in (text[:900], text[500:], text):
        analysis.update_text(version)
        expected_result = check_document(manager, "", parse_document("essay.txt", version.encode()))
        assert analysis.get_findings() == expected_result.findings
    assert analysis.get_findings()


@pytest.mark.parametrize(
    "corrupt", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-64] + bytes(64)]
)
def test_corrupt_cache_files_are_rebuilt(method, corpus, corrupt):
    text = Path("susp/essay0.txt").read_text()
    assert find_source_names(method, text) == ["source0.txt"]
    expected = {path: path.read_bytes() for path in list_cache_files(method)}
    for path, data in expected.items():
        path.write_bytes(corrupt(data))
    assert find_source_names(method, text) == ["source0.txt"]
    assert {path: path.read_bytes() for path in list_cache_files(method)} == expected != {}


def test_cache_files_are_private_contain_no_text_and_are_deleted_with_their_reference(
    method, corpus
):
    text = Path("src/source0.txt").read_text()
    find_source_names(method, text)
    before = list_cache_files(method)
    for path in before:
        assert os.name == "nt" or path.stat().st_mode & 0o077 == 0
        assert text.split()[1].encode() not in path.read_bytes()
    Path("src/source0.txt").unlink()
    assert find_source_names(method, text) == []
    assert len(list_cache_files(method)) == len(before) - 1
