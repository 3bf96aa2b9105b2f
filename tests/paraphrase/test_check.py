"""Paraphrases in `plagls check`, and in a document that is edited."""

import random

import pytest
from engine.passages import generate_sentences
from paraphrase.texts import (
    GERMAN_SAME_TOPIC,
    GERMAN_SOURCE,
    LIGHTHOUSE,
    LIGHTHOUSE_PARAPHRASE,
    LIGHTHOUSE_SAME_TOPIC,
    ORCHARD,
    ORCHARD_PARAPHRASE,
    OWN_AFTER,
    OWN_BEFORE,
    embed_passage,
)

from plagls.config import Settings
from plagls.detection.paraphrase.retrieval import MAX_QUERY_TOKENS
from plagls.engine.document_analysis import DocumentAnalysis, check_document
from plagls.parsing.incremental import IncrementalParser
from plagls.parsing.registry import find_syntax, parse_document
from plagls.services.indexing import IndexManager

TAGGED_PARAPHRASE = f"<reworded>{LIGHTHOUSE_PARAPHRASE}</reworded>"


@pytest.fixture(autouse=True)
def _add_references(course):
    course.add_reference("lighthouse.txt", LIGHTHOUSE)
    course.add_reference("orchard.txt", ORCHARD)


def test_a_paraphrase_is_traced_to_the_sentences_that_it_follows(course):
    course.add_reference("orchard.txt", f"{LIGHTHOUSE_SAME_TOPIC}\n\n{ORCHARD}\n")
    [finding] = course.assert_findings(embed_passage(f"<reworded>{ORCHARD_PARAPHRASE}</reworded>"))
    assert finding["source"]["text"] == ORCHARD
    assert finding["message"] == (
        "Reworded, but closely follows orchard.txt: the citation is missing."
    )


def test_own_sentences_in_the_same_paragraph_are_outside_the_finding(course):
    course.assert_findings(f"{OWN_BEFORE} {TAGGED_PARAPHRASE} {OWN_AFTER}")


def test_a_cited_paraphrase_is_no_warning(course):
    findings = course.get_findings(embed_passage(f"{LIGHTHOUSE_PARAPHRASE[:-1]} (Ames, 2019)."))
    assert [finding["severity"] for finding in findings] == ["hint"]


def test_text_that_shares_only_a_topic_has_no_finding(course):
    course.add_reference("leuchtturm.txt", GERMAN_SOURCE)
    course.assert_findings(embed_passage(LIGHTHOUSE_SAME_TOPIC))
    assert not any("follows" in f["message"] for f in course.get_findings(GERMAN_SAME_TOPIC))


def test_copies_of_a_source_do_not_hide_it(course):
    for number in range(5):
        course.add_reference(f"copy-{number}.txt", f"Edition {number}.\n\n{LIGHTHOUSE}")
    course.assert_findings(embed_passage(TAGGED_PARAPHRASE))


def test_a_paraphrase_beside_a_copy_is_a_separate_finding(course):
    course.assert_findings(embed_passage(f"<copied>{ORCHARD}</copied>\n\n{TAGGED_PARAPHRASE}"))


def test_a_paraphrase_of_a_template_that_a_reference_repeats_has_no_finding(course):
    course.write_file("prompt.txt", LIGHTHOUSE)
    course.write_file("plagls.toml", 'templates = ["prompt.txt"]')
    course.assert_findings(embed_passage(LIGHTHOUSE_PARAPHRASE))


def test_a_paraphrase_across_two_retrieval_batches_is_one_finding(course):
    filler = "and so on. " * ((MAX_QUERY_TOKENS - 120) // 3)
    course.assert_findings(f"{filler}\n\n{embed_passage(TAGGED_PARAPHRASE)}", "--style", "off")


@pytest.mark.parametrize("text", ["the of and", "1962", "keeper " * 200, "語" * 300])
def test_text_without_sentences_is_checked_without_a_failure(course, text):
    course.write_file("essay.txt", text)
    [document] = course.get_report("essay.txt")["documents"]
    assert document["findings"] == []
    assert not any("failed" in notice for notice in document["notices"])


def test_findings_do_not_depend_on_the_order_of_indexing(course):
    essay = embed_passage(f"{LIGHTHOUSE_PARAPHRASE}\n\n{ORCHARD_PARAPHRASE}")
    course.get_findings(essay)
    removed = course.add_reference("removed.txt", f"{ORCHARD} {LIGHTHOUSE}")
    course.get_findings(essay)
    course.add_reference("a-copy.txt", LIGHTHOUSE)
    course.get_findings(essay)
    removed.unlink()
    incremental = course.get_findings(essay)
    course.run_cli("index", "--rebuild")
    assert len(incremental) == 2
    assert course.get_findings(essay) == incremental


def test_an_edited_document_ends_with_the_findings_of_a_fresh_check(course):
    manager = IndexManager(Settings(root=str(course.root), style="off"))
    manager.update()
    analysis = DocumentAnalysis(manager, IncrementalParser(find_syntax("a.txt").parse_block))
    passages = [LIGHTHOUSE_PARAPHRASE, ORCHARD_PARAPHRASE, ORCHARD, *generate_sentences(1, 2)]
    rng = random.Random(1)
    text = ""
    paraphrase_count = 0
    for _ in range(20):
        start = rng.randint(0, len(text))
        inserted = rng.choice(passages) + rng.choice((" ", "\n\n"))
        text = text[:start] + inserted + text[start + rng.choice((0, 9, 500)) :]
        analysis.update_text(text)
        expected = check_document(manager, "", parse_document("a.txt", text.encode())).findings
        assert analysis.run_all_detectors() == expected
        paraphrase_count += sum(finding.is_paraphrase for finding in expected)
    assert paraphrase_count > 0
