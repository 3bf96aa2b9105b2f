"""Template text is removed before detection."""

import random

import pytest
from engine.passages import BEES, ESTUARIES, GLACIERS, MUDFLATS, ORIGINAL_AFTER, TIDES
from engine.submissions import add_prompt, add_submission

from plagls.config import load_settings
from plagls.engine.document_analysis import DocumentAnalysis, check_document
from plagls.engine.source_kinds import DocumentContext
from plagls.parsing.incremental import IncrementalParser
from plagls.parsing.registry import parse_document
from plagls.services.indexing import IndexManager

PROMPT = (
    "Some schools offer distance learning as an option for students to attend classes from home "
    "by way of video conferencing. Would students benefit from attending classes from home?"
)
ANSWER_PAIRS = [
    (
        "I think students would benefit a lot. They can sleep more and they do not need the bus.",
        "I think students would not benefit at all. They can get lazy and they do not see a "
        "teacher.",
    ),
    (
        "I think that students would benefit from attending classes from home. Students at home "
        "can attend classes when they are sick, and schools should offer this option.",
        "I believe students would not benefit from taking classes from home. At home students get "
        "distracted, so schools should not offer the option.",
    ),
]


def test_imported_prompt_is_a_template_and_never_a_source(course):
    add_prompt(course, PROMPT)
    course.assert_findings(f"{PROMPT}\n\n{ORIGINAL_AFTER}")


@pytest.mark.parametrize(("first_answer", "second_answer"), ANSWER_PAIRS)
def test_prompt_does_not_extend_a_match_over_the_answer(course, first_answer, second_answer):
    course.write_file("plagls.toml", 'templates = ["prompt.txt"]')
    course.write_file("prompt.txt", PROMPT)
    add_submission(course, "Bo", f"{PROMPT} {first_answer}")
    course.assert_findings(f"{PROMPT} {second_answer}")


def test_short_question_of_common_words_is_excluded(course):
    question = "Do you think that it is good to work at home?"
    add_prompt(course, question)
    add_submission(course, "Bo", f"{question} {BEES}")
    course.assert_findings(f"{question} <copied>{BEES}</copied>")


@pytest.mark.parametrize("source_prompt", [PROMPT, ""])
@pytest.mark.parametrize("separator", [" ", "\n\n"])
def test_copy_around_a_prompt_is_found(course, source_prompt, separator):
    add_prompt(course, PROMPT)
    add_submission(course, "Bo", separator.join((GLACIERS, source_prompt, TIDES, ESTUARIES)))
    parts = GLACIERS, PROMPT, f"{TIDES} {ESTUARIES}"
    findings = course.get_findings(separator.join(parts))
    assert [f["text"].rstrip(".") for f in findings] == [part.rstrip(".") for part in parts[::2]]
    assert {finding["code"] for finding in findings} == {"copied"}


@pytest.mark.parametrize("method", ["pairs", "chunks", "clusters"])
def test_document_that_is_all_template_has_no_findings(course, method):
    add_prompt(course, MUDFLATS)
    course.add_reference("coast.txt", MUDFLATS)
    course.assert_findings(MUDFLATS, "--method", method)


def test_edits_end_with_the_findings_of_a_fresh_check(course):
    add_prompt(course, PROMPT)
    course.add_reference("coast.txt", f"{TIDES} {ESTUARIES}")
    add_submission(course, "Bo", f'{PROMPT} {BEES} "{TIDES} {ESTUARIES}" (Ames, 2019)', day=5)
    add_submission(course, "Ada", f"{BEES} {GLACIERS}", "summer", 0)
    add_submission(course, "Cy", f"{GLACIERS} {MUDFLATS}", "winter", 200)
    text = f"{PROMPT} {BEES} {TIDES} {ESTUARIES}\n\n{GLACIERS} {MUDFLATS}"
    path = add_submission(course, "Ada", text, "spring", 100)
    manager = IndexManager(load_settings(course.root))
    manager.update()
    analysis = DocumentAnalysis(manager, IncrementalParser(None), DocumentContext(path))
    rng = random.Random(0)
    kinds = set()
    for _ in range(40):
        analysis.update_text(text)
        expected = check_document(manager, str(path), parse_document("a.txt", text.encode()))
        assert analysis.run_all_detectors() == expected.findings
        kinds.update(finding.source.kind for finding in expected.findings)
        start = rng.randrange(len(text))
        inserted = rng.choice(["", '"', " (Ames, 2019) ", "\n\n", PROMPT, TIDES, BEES])
        text = text[:start] + inserted + text[start + rng.randrange(60) :]
    assert kinds >= {"reading", "own", "later"}
