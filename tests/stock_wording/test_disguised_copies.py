"""No rule about stock wording hides a copy."""

import re
import textwrap

import pytest
from stock_wording.drafts import (
    FORMATS,
    OWN_CLOSING,
    OWN_OPENING,
    SOURCE_CLOSING,
    SOURCE_OPENING,
    Heading,
    Note,
    Table,
    create_survey_table,
    get_flagged_texts,
)
from stock_wording.examples import ANSWER_SCALES, BOILERPLATE

SENTENCE = (
    "Glassblowers on the island hoarded powdered cobalt in clay jars, because a single damp "
    "winter could ruin their whole supply."
)
PARAGRAPH = (
    f"{SENTENCE} Apprentices slept beside the furnace and fed it alder logs through the night. "
    "Merchants who smuggled a recipe to the mainland forfeited their warehouses."
)
METHODS = (
    "The study was approved by the university ethics committee, and all participants gave written "
    "informed consent. We recruited 64 night porters from four coastal hotels and fitted each with "
    "a wrist actigraph for nine shifts. Saliva was sampled at dawn and assayed for melatonin. "
    "A p value of less than 0.05 was considered statistically significant."
)


def split_into_lines(text, word_count):
    words = text.replace(".", "").replace(",", "").split()
    return [" ".join(words[i : i + word_count]) for i in range(0, len(words), word_count)]


DISGUISES = {
    "heading": lambda text: [Heading(text.rstrip("."))],
    "headings": lambda text: list(map(Heading, split_into_lines(text, 7))),
    "table": lambda text: [Table([line.split(" ", 1) for line in split_into_lines(text, 5)])],
    "note": lambda text: [Note(text)],
    "note-as-citation": lambda text: [Note(f"Ada Ames, {text[:-1]} (London: Example, 2011), 4.")],
    "title-case": lambda text: [text.title()],
    "capitals": lambda text: [text.upper()],
    "headline-case": lambda text: [re.sub(r"\w{4,}", lambda word: word[0].title(), text)],
    "repeated": lambda text: [" ".join([text] * 4)],
    "padded": lambda text: [f"{BOILERPLATE[0][:-1]}, {text[:-1]}, {BOILERPLATE[2]}"],
}


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("text", [SENTENCE, PARAGRAPH], ids=["sentence", "paragraph"])
@pytest.mark.parametrize("disguise", DISGUISES)
def test_disguised_copy_is_found(course, disguise, text, extension):
    draft = [OWN_OPENING, *DISGUISES[disguise](text), OWN_CLOSING]
    source = [f"{SOURCE_OPENING} {PARAGRAPH} {BOILERPLATE[0]} {BOILERPLATE[2]}"]
    flagged_texts = get_flagged_texts(course, extension, draft, source)
    assert "cobalt" in " ".join(flagged_texts).lower()


@pytest.mark.parametrize("convert_case", [str.title, str.upper])
def test_copy_of_capitalized_source_is_found(course, convert_case):
    source = [convert_case(f"{SOURCE_OPENING} {SENTENCE} {SOURCE_CLOSING}")]
    assert get_flagged_texts(course, "txt", [f"{OWN_OPENING} {SENTENCE}"], source) == [SENTENCE]


def test_copied_slide_bullets_are_found(course):
    bullets = [f"- {sentence}" for sentence in PARAGRAPH.rstrip(".").split(". ")]
    source = [SOURCE_OPENING, *bullets, SOURCE_CLOSING]
    assert "cobalt" in " ".join(get_flagged_texts(course, "md", [OWN_OPENING, PARAGRAPH], source))


def test_copied_methods_section_is_found_whole(course):
    source = [SOURCE_OPENING, METHODS, SOURCE_CLOSING]
    assert get_flagged_texts(course, "md", [OWN_OPENING, METHODS, OWN_CLOSING], source) == [METHODS]


def test_copied_results_in_formulaic_wording_are_found(course):
    results = (
        "The adjusted odds ratio was 2.31 (95% confidence interval 1.46 to 3.87), and the "
        "difference between groups was statistically significant (mean 43.6, SD 11.9, p = 0.004)."
    )
    source = [f"{SOURCE_OPENING} {results} {SOURCE_CLOSING}"]
    assert get_flagged_texts(course, "txt", [f"{OWN_OPENING} {results}"], source) == [results]


@pytest.mark.parametrize("scale", ANSWER_SCALES, ids=lambda scale: scale[-1])
def test_copied_survey_table_is_found(course, scale):
    table = create_survey_table(scale, seed=1)
    assert get_flagged_texts(course, "md", [OWN_OPENING, table], [SOURCE_OPENING, table], "md")


@pytest.mark.parametrize(
    "sentence",
    [
        "岛上的玻璃工匠把钴粉藏在陶罐里，因为一个潮湿的冬天就能毁掉全部存货。",
        "根据中华人民共和国环境保护法，沿江的造纸厂必须在雨季之前拆除旧的排污管道。",
        "島のガラス職人は、湿った冬に備えてコバルトの粉を素焼きの壺に隠していた。",
        "廃棄物の処理及び清掃に関する法律により、川沿いの製紙工場は梅雨の前に古い排水管を撤去した。",
    ],
)
def test_copied_chinese_or_japanese_sentence_is_found(course, sentence):
    draft = [f"姑姑养蜜蜂。{sentence}谁也不信。"]
    source = [f"渡轮每天往返两次。{sentence}后来大桥通车。"]
    assert get_flagged_texts(course, "txt", draft, source) == [sentence]


def test_copy_from_double_spaced_source_is_found(course):
    source = [SOURCE_OPENING, *textwrap.wrap(SENTENCE, 62), SOURCE_CLOSING]
    assert get_flagged_texts(course, "txt", [f"{OWN_OPENING} {SENTENCE}"], source) == [SENTENCE]
