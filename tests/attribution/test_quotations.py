import pytest

from plagls.attribution.quotations import find_quotations
from plagls.parsing.registry import parse_document

SENTENCE = (
    "Tides rise and fall along every coast, and they do so on a timetable that anyone can learn"
)
PARAGRAPH = f"{SENTENCE}. {SENTENCE}."


def mark_quotations(text, file_name):
    """Return `text` with ⟦ and ⟧ around each detected quotation."""
    masked_text = parse_document(file_name, text.encode("utf-8-sig")).text
    for start, end in reversed(find_quotations(masked_text)):
        text = f"{text[:start]}⟦{text[start:end]}⟧{text[end:]}"
    return text


def assert_quotations(marked_text, file_name="a.txt"):
    for newline in ("\n", "\r\n", "\r"):
        expected = marked_text.replace("\n", newline)
        assert mark_quotations(expected.replace("⟦", "").replace("⟧", ""), file_name) == expected


@pytest.mark.parametrize(
    "marked_text",
    [
        'She says ⟦"tides turn"⟧ and ⟦"winds veer."⟧',
        "She says ⟦“tides turn”⟧, ⟦‘winds veer’⟧ and ⟦'bays fill'⟧.",
        'She says ⟦“tides turn"⟧ and ⟦"winds veer “⟧ too.',
        'She says,⟦"tides turn"⟧(4).',
        'She says ⟦"... [t]ides turn . . ."⟧ here.',
        'She says ⟦"the so-called "neap" tides turn"⟧ here.',
        "She says ⟦‘the sailors’ tides don’t turn’⟧ (4), but the sailors’ boats do.",
        "She calls them ⟦'tides'⟧ and the sailors' boats agree.",
        "Sie sagt ⟦„die Flut kommt“⟧, ⟦‚die Ebbe geht‘⟧ und ⟦»der Wind dreht«⟧.",
        "Elle dit ⟦« la marée monte »⟧ et l’⟦«eau baisse»⟧.",
        "Hon säger ⟦”tidvattnet vänder”⟧ och ona mówi ⟦„przypływ”⟧.",
        "她说⟦“潮水转向”⟧和⟦「风向改变」⟧。",
        "She says ⟦``tides turn''⟧ and ⟦`winds veer'⟧.",
        'She says ⟦"tides\nturn"⟧.',
        f'⟦"{PARAGRAPH}\n\n"{PARAGRAPH}\n\n"{PARAGRAPH}"⟧ So.',
    ],
)
def test_quotation_marks_are_paired(marked_text):
    assert_quotations(marked_text)


@pytest.mark.parametrize(
    "marked_text",
    [
        "It's the sailors' boat, and 'tis from the '90s, as the crews' logs say.",
        'A 5" nail and a 6" nail.',
        'She says "tides turn. Winds veer.',
        'She says "tides turn. Winds ⟦"veer"⟧ too.',
        'tides turn," she says. Winds ⟦"veer"⟧ too.',
        "la marée monte ». Le vent ⟦« tourne »⟧.",
        'She says "tides turn.\n\nA 5" nail holds.',
        "She says 'tides turn.\n\nThe sailors' boats rise.",
    ],
)
def test_apostrophes_inch_marks_and_unclosed_marks_are_ignored(marked_text):
    assert_quotations(marked_text)


def test_html_entities_are_marks_and_apostrophes():
    assert_quotations(
        "<p>So ⟦&lsquo;it isn&rsquo;t so&rsquo;⟧ and ⟦&quot;it is&quot;⟧.</p>", "a.html"
    )


@pytest.mark.parametrize(
    "marked_text",
    [
        f"{SENTENCE}.\n\n    ⟦{SENTENCE}.\n    {SENTENCE}.⟧\n\nSo it goes.",
        f"As she writes:\n\t⟦{PARAGRAPH}⟧\nSo it goes.",
        f"{PARAGRAPH}\n\t⟦{PARAGRAPH} (Ames 4)⟧\n{PARAGRAPH}",
        f"As she writes:\n⟦{PARAGRAPH} (Ames, 2019, p. 4)⟧\nSo it goes.",
        f"As she writes:\n\n⟦{SENTENCE}\n{SENTENCE}. [3]⟧\n\nSo it goes.",
        f"As she writes\n⟦> {SENTENCE}\n> {SENTENCE}⟧\nSo it goes.",
    ],
)
def test_block_quotations_are_detected_in_plain_text(marked_text):
    assert_quotations(marked_text)


@pytest.mark.parametrize(
    "text",
    [
        f"Introduction\n\t{PARAGRAPH}\n\t{PARAGRAPH} (Ames 4)\n",
        f"{SENTENCE}.\n    {SENTENCE}\n{SENTENCE} (Ames 4).\n",
        f"    {SENTENCE}\n    {SENTENCE}.\n\n    {SENTENCE}\n    {SENTENCE}.\n",
        f"There are two reasons:\n  - {SENTENCE} (Ames 4)\n  - {SENTENCE} (Ames 5)\n",
        f"Answer:\n{PARAGRAPH} (Ames 4)\n",
        f"As she writes:\n{PARAGRAPH}\n{PARAGRAPH} (Ames 4)\n",
    ],
)
def test_ordinary_indentation_is_not_block_quotation(text):
    assert_quotations(text)
