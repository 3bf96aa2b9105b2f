"""A finding covers only borrowed text, and its source only the sentences that it follows."""

from pathlib import Path

import pytest
from engine.passages import COAST, ESTUARIES, MUDFLATS, TIDES, generate_sentences

REWORDED_TIDES = (
    "Two bulges of water are dragged around the planet by the moon, so each harbour meets them "
    "daily."
)
REWORDED_ESTUARIES = (
    "The incoming flood is funnelled by narrow estuaries and climbs rivers as a wave that surfers "
    "can ride inland."
)


@pytest.mark.parametrize(
    "original",
    [
        "I disagree.",
        "That seems right.",
        "The moon is my favourite.",
        "Nobody in our class had expected that at all.",
    ],
)
@pytest.mark.parametrize("second_copy", [ESTUARIES, MUDFLATS], ids=["adjacent", "one-skipped"])
def test_an_original_sentence_separates_two_copies(course, original, second_copy):
    course.add_reference("coast.txt", COAST)
    findings = course.assert_findings(
        f"<copied>{TIDES}</copied> {original} <copied>{second_copy}</copied>"
    )
    assert [finding["source"]["text"] for finding in findings] == [TIDES, second_copy]


def test_an_original_sentence_separates_two_reworded_sentences(course):
    course.add_reference("coast.txt", COAST)
    findings = course.assert_findings(
        f"<reworded>{REWORDED_TIDES}</reworded> My aunt refuses to believe any of this. "
        f"<reworded>{REWORDED_ESTUARIES}</reworded> She prefers her garden."
    )
    assert [finding["source"]["text"] for finding in findings] == [TIDES, ESTUARIES]


def test_each_sentence_of_an_extractive_summary_has_its_own_source(course):
    sentences = generate_sentences(3, 40)
    course.add_reference("book.txt", " ".join(sentences))
    extracts = sentences[2::8]
    findings = course.get_findings(" ".join(extracts))
    assert [finding["text"] for finding in findings] == extracts
    assert [finding["source"]["text"] for finding in findings] == extracts


def test_the_source_of_a_reworded_summary_is_not_the_whole_file(course):
    filler = generate_sentences(3, 30)
    course.add_reference(
        "book.txt", " ".join([*filler[:10], TIDES, *filler[10:20], ESTUARIES, *filler[20:]])
    )
    findings = course.get_findings(f"{REWORDED_TIDES} {REWORDED_ESTUARIES}")
    assert findings
    assert {finding["source"]["text"] for finding in findings} <= {TIDES, ESTUARIES}


def test_a_reworded_part_of_a_long_match_has_its_own_source(course):
    filler = generate_sentences(3, 12)
    before, after = " ".join(filler[:6]), " ".join(filler[6:])
    course.add_reference("book.txt", f"{before} {ESTUARIES} {after}")
    findings = course.get_findings(
        f'"{before}" (Example, 2019).\n\n{REWORDED_ESTUARIES}\n\n"{after}" (Example, 2019).'
    )
    [warning] = [finding for finding in findings if finding["severity"] == "warning"]
    assert (warning["text"], warning["source"]["text"]) == (REWORDED_ESTUARIES, ESTUARIES)


def test_an_original_paragraph_between_a_shared_question_and_a_copy_is_not_flagged(course):
    class_directory = Path(__file__).parents[2] / "fixtures/accuracy/class"
    course.add_reference("source.txt", (class_directory / "student-a.txt").read_bytes())
    findings = course.get_findings((class_directory / "student-f.txt").read_bytes())
    flagged_text = " ".join(finding["text"] for finding in findings)
    assert "Shop owners fear losing customers" in flagged_text
    assert "nine empty units" not in flagged_text
    assert "closing it to traffic" not in flagged_text
