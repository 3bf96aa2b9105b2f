"""Paraphrases between the students of a class."""

import json

from courses.builders import create_moodle_files, generate_essay, write_files
from paraphrase.texts import LIGHTHOUSE, LIGHTHOUSE_PARAPHRASE, LIGHTHOUSE_SAME_TOPIC

from plagls.collusion import evidence


def find_pairs(course, *passages):
    """Compare students S0, S1, …, who each have one of `passages` amid their own text."""
    texts = {
        f"S{number}": f"{generate_essay(number)}\n{passage}\n\n{generate_essay(100 + number)}"
        for number, passage in enumerate(passages)
    }
    directory = write_files(course.root / "class", create_moodle_files(**texts))
    report = json.loads(course.run_cli("compare", directory, "--format", "json").stdout)
    return [sorted(pair["students"]) for pair in report["pairs"]]


def test_a_student_who_paraphrases_a_classmate_is_paired_with_them(course):
    pairs = find_pairs(course, LIGHTHOUSE, LIGHTHOUSE_PARAPHRASE, LIGHTHOUSE_SAME_TOPIC, "")
    assert pairs == [["S0", "S1"]]


def test_two_paraphrases_of_a_reading_are_no_pair(course):
    course.add_reference(
        "reading.txt",
        "Every evening the keeper went up the spiral staircase, trimming wicks and cleaning the "
        "lenses. His family kept flour and salted fish in a cellar, as storms could isolate the "
        "island for weeks. They left for the mainland after automation of the lamp in 1962, and "
        "their cottage decayed. Volunteers later mended its roof, and run a museum of the reef's "
        "shipwrecks.",
    )
    assert find_pairs(course, LIGHTHOUSE, LIGHTHOUSE_PARAPHRASE, "", "") == []


def test_a_paraphrase_of_text_that_most_of_the_class_pastes_is_no_pair(course):
    assert find_pairs(course, LIGHTHOUSE_PARAPHRASE, *[LIGHTHOUSE] * 7) == []


def test_a_paraphrase_of_a_question_that_three_students_paste_is_no_pair(course):
    pasted = [f"{LIGHTHOUSE} What was lost?"] * 3
    assert find_pairs(course, LIGHTHOUSE_PARAPHRASE, *pasted, *[""] * 6) == []


def test_two_students_who_cite_the_work_that_they_paraphrase_are_no_pair(course):
    cited = [f"{text[:-1]} (Ames, 2019)." for text in (LIGHTHOUSE, LIGHTHOUSE_PARAPHRASE)]
    assert find_pairs(course, *cited, "", "") == []


def test_a_paraphrase_is_no_pair_in_a_class_that_draws_on_an_unknown_text(course, monkeypatch):
    monkeypatch.setattr(evidence, "_MIN_UNKNOWN_SOURCE_FACTOR", 1)
    assert find_pairs(course, LIGHTHOUSE, LIGHTHOUSE_PARAPHRASE, "", "") == []
