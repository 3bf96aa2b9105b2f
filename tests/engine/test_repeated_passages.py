"""An edited passage is found however many references contain it."""

import pytest
from engine.passages import ORIGINAL_AFTER, ORIGINAL_BEFORE, generate_sentences

PASSAGES = [" ".join(generate_sentences(seed, 4)) for seed in range(8)]


def replace_every_fifth_word(passage):
    return " ".join("kettle" if i % 5 == 4 else word for i, word in enumerate(passage.split()))


def add_references(course, numbers):
    for number in numbers:
        filler = generate_sentences(100 + number, len(PASSAGES))
        paragraphs = (f"{a}\n\n{b}" for a, b in zip(filler, PASSAGES, strict=True))
        course.add_reference(f"{number:03}.txt", "\n\n".join(paragraphs))


def check_copies(course, *options):
    for index, passage in enumerate(PASSAGES):
        text = f"{ORIGINAL_BEFORE} {replace_every_fifth_word(passage)} {ORIGINAL_AFTER}"
        course.write_file(f"essays/{index}.txt", text)
    return [document["findings"] for document in course.get_report("essays", *options)["documents"]]


@pytest.mark.parametrize("reference_count", [30, 33, 200])
def test_edited_copies_are_found(course, reference_count):
    add_references(course, range(reference_count))
    assert list(map(bool, check_copies(course))) == [True] * len(PASSAGES)


def test_findings_do_not_depend_on_index_history(course):
    add_references(course, range(20, 60))
    check_copies(course)
    add_references(course, range(20))
    for number in range(25, 35):
        (course.root / f"references/{number:03}.txt").unlink()
    findings = check_copies(course)
    course.run_cli("index", "--rebuild")
    assert all(findings) and check_copies(course) == findings


def test_short_phrase_in_many_references_is_not_reported(course):
    add_references(course, range(40))
    phrase = " ".join(PASSAGES[0].split()[:6])
    assert not course.get_findings(f"{ORIGINAL_BEFORE} {phrase}. {ORIGINAL_AFTER}")
