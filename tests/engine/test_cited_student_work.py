"""A citation excuses a passage of a student's work only if that may be a third party's."""

import json

import pytest
from engine.passages import (
    BEES,
    ESTUARIES,
    GLACIERS,
    MUDFLATS,
    ORIGINAL_AFTER,
    ORIGINAL_BEFORE,
    TIDES,
    generate_sentences,
)
from engine.submissions import add_submission
from parsing.file_builders import build_docx, build_docx_run

PASSAGE = f"{TIDES} {ESTUARIES} {MUDFLATS}"
ESSAY = f"{PASSAGE}\n\n{BEES} {GLACIERS}"
FILLER = " ".join(generate_sentences(1, 20))


def get_severities(course, text):
    return [finding["severity"] for finding in course.get_findings(text)]


@pytest.mark.parametrize(
    "essay", [ESSAY, TIDES, f"{PASSAGE[:-1]} (Ames, 2019).\n\n{BEES} {GLACIERS[:-1]} (Ames, 2019)."]
)
@pytest.mark.parametrize("citation", ["(Invented, 2020, p. 4)", "(Ames, 2019)", "[1]"])
def test_whole_essay_in_quotation_marks_is_a_warning(course, essay, citation):
    add_submission(course, "Bo", essay)
    [finding] = course.get_findings(f"“{essay}” {citation}")
    assert finding["severity"] == "warning"
    assert "the citation is of something else" in finding["message"]


def test_quoted_paragraph_of_an_essay_is_a_warning(course):
    add_submission(course, "Bo", f"{FILLER}\n\n{PASSAGE}")
    assert get_severities(course, f'{ORIGINAL_BEFORE} "{PASSAGE}" (Ames, 2019)') == ["warning"]


def test_citation_of_the_student_is_a_hint(course):
    add_submission(course, "Bell", PASSAGE)
    assert get_severities(course, f'"{PASSAGE}" (Bell, 2023)') == ["hint"]


@pytest.mark.parametrize(
    ("source_text", "suffix"),
    [
        (f'"{PASSAGE}" (Ames, 2019).', ".txt"),
        (f'"{PASSAGE}"', ".txt"),
        (f"{PASSAGE[:-1]} (Ames, 2019).", ".txt"),
        (f"<blockquote>{PASSAGE}</blockquote>", ".html"),
        (f"> {PASSAGE}", ".md"),
    ],
)
def test_text_that_the_essay_attributes_is_fair_to_quote(course, source_text, suffix):
    add_submission(course, "Bo", f"{ORIGINAL_AFTER}\n\n{source_text}", suffix=suffix)
    assert get_severities(course, f'{ORIGINAL_BEFORE} "{PASSAGE}" (Ames, 2019)') == ["hint"]


def test_block_quotation_in_a_word_file_is_fair_to_quote(course):
    body = (
        f"<w:p>{build_docx_run(ORIGINAL_AFTER)}</w:p>"
        f'<w:p><w:pPr><w:pStyle w:val="Quote"/></w:pPr>{build_docx_run(PASSAGE)}</w:p>'
    )
    styles = '<w:style w:styleId="Quote"><w:name w:val="Quote"/></w:style>'
    add_submission(course, "Bo", build_docx(body, styles=styles), suffix=".docx")
    assert get_severities(course, f'{ORIGINAL_BEFORE} "{PASSAGE}" (Ames, 2019)') == ["hint"]


def test_short_quotation_that_another_student_left_uncredited_is_a_hint(course):
    add_submission(course, "Bo", f"{FILLER} {TIDES}")
    assert get_severities(course, f'{ORIGINAL_BEFORE} "{TIDES}" (Ames, 2019)') == ["hint"]


def test_quotation_that_several_students_left_uncredited_is_a_hint(course):
    for seed, student in enumerate(("Bo", "Cy")):
        add_submission(course, student, f"{' '.join(generate_sentences(seed, 20))}\n\n{PASSAGE}")
    assert get_severities(course, f'{ORIGINAL_BEFORE} "{PASSAGE}" (Ames, 2019)') == ["hint"]


def test_compare_warns_of_a_quoted_essay_but_not_of_a_shared_quotation(course):
    quotation = f'"{FILLER[:700]}" (Ames, 2019).'
    add_submission(course, "Bo", ESSAY)
    add_submission(course, "Cy", f"{ORIGINAL_BEFORE} {quotation}")
    course.write_file("class/ada.txt", f"“{ESSAY}” (Invented, 2020)")
    course.write_file("class/dee.txt", f"{ORIGINAL_AFTER} {quotation}")
    severities = {}
    for student in ("ada", "dee"):
        result = course.run_cli("compare", "class", "--student", student, "--format", "json")
        [document] = json.loads(result.stdout)["documents"]
        severities[student] = {finding["severity"] for finding in document["findings"]}
        assert {f["source"]["kind"] for f in document["findings"]} <= {"earlier"}
    assert severities["ada"] == {"warning"}
    assert "warning" not in severities["dee"]
