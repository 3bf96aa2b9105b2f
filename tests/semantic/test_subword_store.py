"""References are tokenized once and resumably, and the transformer reads none of them."""

import os
import pickle
import shutil
import threading

import pytest

from plagls import Checker
from plagls.cli import main
from plagls.config import Settings
from plagls.core import parallel
from plagls.detection.semantic.encoder import SentenceEncoder
from plagls.engine.document_analysis import DocumentAnalysis
from plagls.index.reader import IndexReader
from plagls.parsing.document import MaskedText, ParsedDocument
from plagls.parsing.incremental import IncrementalParser
from plagls.services.indexing import IndexManager

READINGS = {
    "short.txt": "Owls hunt at night over the fields.",
    "long.txt": "Bees dance to show the way. Ants lay trails of scent for others to follow.",
}
NEW_SENTENCE = "Moths fly towards any lamp."
GERMAN_SENTENCE = "Die Flüsse graben sich mit der Zeit tief in das Land."


@pytest.fixture(autouse=True)
def _write_references(small_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "references").mkdir()
    for name, text in READINGS.items():
        (tmp_path / "references" / name).write_text(text)


@pytest.fixture
def tokenized_sentences(monkeypatch):
    """The sentences that the model's tokenizer has received."""
    return record_calls(monkeypatch, "find_subwords")


def record_calls(monkeypatch, method_name):
    texts = []
    real_method = getattr(SentenceEncoder, method_name)

    def record_text(encoder, text):
        texts.append(text)
        return real_method(encoder, text)

    monkeypatch.setattr(SentenceEncoder, method_name, record_text)
    return texts


def create_checker(*directories, model="model"):
    """Index and tokenize `directories`, as a new process would."""
    return Checker.for_folders(
        *directories or ["references"], meaning=True, meaning_model=model, style="off"
    )


def create_manager(root):
    """Index the references, but do not tokenize them."""
    settings = Settings(root=str(root), meaning=True, meaning_model="model", style="off")
    manager = IndexManager(settings)
    manager.update()
    return manager


def list_subword_files(root):
    return list(root.glob("cache/**/meaning/*"))


def test_references_are_tokenized_once_by_content(tokenized_sentences, tmp_path):
    create_checker()
    assert len(tokenized_sentences) == 3
    (tmp_path / "references/long.txt").rename(tmp_path / "references/renamed.txt")
    (tmp_path / "references/copy.txt").write_text(READINGS["short.txt"])
    create_checker()
    assert len(tokenized_sentences) == 3


def test_adding_removing_or_renaming_a_directory_tokenizes_nothing_again(
    tokenized_sentences, tmp_path
):
    (tmp_path / "extra").mkdir()
    (tmp_path / "extra/moths.txt").write_text(NEW_SENTENCE)
    create_checker("references")
    tokenized_sentences.clear()
    create_checker("references", "extra")
    create_checker("extra")
    (tmp_path / "references").rename(tmp_path / "renamed")
    create_checker("renamed")
    assert tokenized_sentences == [NEW_SENTENCE]


def test_two_models_keep_their_own_subwords(tokenized_sentences, small_model, tmp_path):
    shutil.copytree(small_model, tmp_path / "other")
    for model in ("model", "other", "model"):
        create_checker(model=model)
    assert len(tokenized_sentences) == 6


def test_subwords_are_deleted_with_the_last_index_that_has_their_content(tmp_path):
    shutil.copytree("references", "copy")
    create_checker("copy")
    create_checker("references")
    (tmp_path / "references/long.txt").unlink()
    create_checker("references")
    assert len(list_subword_files(tmp_path)) == 2
    shutil.rmtree("copy")
    Checker.for_folders("references")  # `meaning` is off
    assert len(list_subword_files(tmp_path)) == 1


def test_rebuild_deletes_the_subwords(tmp_path):
    create_checker()
    assert len(list_subword_files(tmp_path)) == 2
    assert main(["index", "--rebuild"]) == 0
    assert list_subword_files(tmp_path) == []


def test_an_interrupted_update_resumes(tokenized_sentences, tmp_path):
    def interrupt_update(completed, total):
        if completed:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        create_manager(tmp_path).update_subwords(interrupt_update)
    assert tokenized_sentences == [READINGS["short.txt"]]
    reports = []
    create_manager(tmp_path).update_subwords(lambda *amounts: reports.append(amounts))
    assert len(tokenized_sentences) == 3
    assert reports[-1] == (15, 15)


def test_a_later_update_supersedes_a_running_one(tokenized_sentences, tmp_path):
    manager = create_manager(tmp_path)
    document = ParsedDocument(MaskedText.from_plain_text(NEW_SENTENCE))
    later_index = IndexReader.from_documents({"/new": document})
    thread = threading.Thread(target=manager.snapshot.semantic_detector.update, args=(later_index,))

    def start_later_update(completed, total):
        if not thread.ident:
            thread.start()
            thread.join(0.2)

    manager.update_subwords(start_later_update)
    thread.join()
    assert tokenized_sentences == [READINGS["short.txt"], NEW_SENTENCE]


def test_subwords_are_private_and_deleted_with_their_reference(tmp_path):
    create_checker()
    assert len(list_subword_files(tmp_path)) == 2
    if os.name != "nt":
        assert {path.stat().st_mode & 0o077 for path in list_subword_files(tmp_path)} == {0}
    (tmp_path / "references/long.txt").unlink()
    create_checker()
    assert len(list_subword_files(tmp_path)) == 1


def test_corrupt_subwords_and_those_of_a_changed_model_are_recomputed(
    tokenized_sentences, tmp_path
):
    create_checker()
    for path in list_subword_files(tmp_path):
        path.write_bytes(path.read_bytes()[:-9] + bytes(9))
    create_checker()
    assert len(tokenized_sentences) == 6
    os.utime(tmp_path / "model/model.safetensors", (1, 1))
    create_checker()
    assert len(tokenized_sentences) == 9


def test_only_changed_sentences_are_searched_and_only_in_the_deferred_job(
    tokenized_sentences, tmp_path
):
    manager = create_manager(tmp_path)
    manager.update_subwords()
    analysis = DocumentAnalysis(manager, IncrementalParser(None))
    analysis.update_text(GERMAN_SENTENCE)
    analysis.run_all_detectors()
    tokenized_sentences.clear()
    analysis.update_text(f"{GERMAN_SENTENCE} Der Wind ist dazu zu schwach.")
    analysis.get_findings()
    assert tokenized_sentences == []
    analysis.create_deferred_job()()
    assert tokenized_sentences[0] == "Der Wind ist dazu zu schwach."
    assert GERMAN_SENTENCE not in tokenized_sentences


def test_a_worker_process_uses_the_stored_subwords(tokenized_sentences):
    checker = create_checker()
    tokenized_sentences.clear()
    pickle.loads(pickle.dumps(checker)).check_text(GERMAN_SENTENCE)
    assert tokenized_sentences == [GERMAN_SENTENCE]


def test_the_transformer_is_not_run_without_a_candidate(monkeypatch):
    embedded_texts = record_calls(monkeypatch, "embed_text")
    create_checker().check_text("Rivers carve deep valleys into the hills.")
    assert embedded_texts == []


def test_checkers_in_one_process_share_the_model(monkeypatch):
    loaded_directories = record_calls(monkeypatch, "__init__")
    pickle.loads(pickle.dumps(create_checker())).check_text(GERMAN_SENTENCE)
    create_checker()
    assert len(loaded_directories) == 1


def test_workers_that_cannot_be_forked_share_memory_on_request(monkeypatch):
    monkeypatch.setattr(parallel, "_can_fork", lambda: False)
    monkeypatch.setattr(parallel, "get_core_count", lambda: 2)
    shared = []
    list(parallel.map_parallel(list.append, shared, range(32), share_memory=True))
    assert sorted(shared) == list(range(32))
