"""Stock wording that two independent texts share is no finding."""

from itertools import cycle

import pytest
from stock_wording import examples
from stock_wording.drafts import (
    FORMATS,
    OWN_CLOSING,
    OWN_OPENING,
    SOURCE_CLOSING,
    SOURCE_OPENING,
    Heading,
    Note,
    create_survey_table,
    get_flagged_texts,
)


def parametrize_examples(values):
    """Pair each example with a format. A test's id says whether its example was held out."""
    return pytest.mark.parametrize(
        ("example", "extension"),
        [
            pytest.param(value, extension, id=f"{'heldout' if index % 2 else 'tuning'}-{index}")
            for index, (value, extension) in enumerate(zip(values, cycle(FORMATS)))
        ],
    )


@parametrize_examples(examples.BOILERPLATE)
def test_boilerplate_is_no_finding(course, example, extension):
    draft = [f"{OWN_OPENING} {example} {OWN_CLOSING}"]
    source = [f"{SOURCE_OPENING} {example} {SOURCE_CLOSING}"]
    assert get_flagged_texts(course, extension, draft, source) == []


@parametrize_examples(examples.NAMES)
def test_name_is_no_finding(course, example, extension):
    draft = [f"{OWN_OPENING} She had never heard of {example}, which surprised me. {OWN_CLOSING}"]
    source = [f"{SOURCE_OPENING} Owners lobbied against {example} for years. {SOURCE_CLOSING}"]
    assert get_flagged_texts(course, extension, draft, source) == []


@pytest.mark.parametrize("source_extension", ["txt", "html"])
@parametrize_examples(examples.TITLES)
def test_title_in_sentence_is_no_finding(course, example, extension, source_extension):
    draft = [f"This week we discussed {example} by Ada Ames. {OWN_OPENING}"]
    source = [Heading(example), "Ada Ames", f"{SOURCE_OPENING} {SOURCE_CLOSING}"]
    assert get_flagged_texts(course, extension, draft, source, source_extension) == []


@parametrize_examples(examples.TITLES)
def test_shared_heading_is_no_finding(course, example, extension):
    draft = [OWN_OPENING, Heading(example), OWN_CLOSING]
    source = [SOURCE_OPENING, Heading(example), SOURCE_CLOSING]
    assert get_flagged_texts(course, extension, draft, source) == []


@pytest.mark.parametrize("extension", FORMATS)
def test_adjacent_headings_are_no_finding(course, extension):
    draft = [
        Heading("The TideCast harmonic estuary salinity model"),
        Heading("A sparse assimilation scheme giving hourly brine forecasts"),
        OWN_OPENING,
    ]
    source = [
        "We extend the TideCast harmonic estuary salinity model with a sparse assimilation "
        "scheme, thereby giving hourly brine forecasts to oyster growers."
    ]
    assert get_flagged_texts(course, extension, draft, source) == []


@parametrize_examples(list(zip(examples.CITATIONS, examples.TITLES, strict=True)) * 5)
def test_citation_in_note_is_no_finding(course, example, extension):
    (note, entry), title = example
    draft = [OWN_OPENING, OWN_CLOSING, Note(note.format(title))]
    source = [SOURCE_OPENING, SOURCE_CLOSING, entry.format(title)]
    assert get_flagged_texts(course, extension, draft, source) == []


@parametrize_examples(examples.UNSPACED_PHRASES)
def test_chinese_or_japanese_phrase_is_no_finding(course, example, extension):
    if any("ぁ" <= char <= "ん" for char in example) or "法人" in example:
        draft = f"叔母は車庫の裏で蜂を飼っている。昨日読んだ本には、{example}、とあった。"
        source = f"橋ができるまで船は毎日二往復した。港の掲示によれば{example}そうだ。"
    else:
        draft = f"我的姑姑在车库后面养蜜蜂。她昨天跟我提到{example}，我听得很认真。"
        source = f"大桥通车以前渡轮每天往返两次。码头告示上写着{example}等字样。"
    assert get_flagged_texts(course, extension, [draft], [source]) == []


@pytest.mark.parametrize("row_count", [12, 80])
@parametrize_examples(examples.ANSWER_SCALES)
def test_unrelated_survey_tables_are_no_finding(course, example, extension, row_count):
    draft = [OWN_OPENING, create_survey_table(example, 1, row_count), OWN_CLOSING]
    source = [SOURCE_OPENING, create_survey_table(example, 2, row_count), SOURCE_CLOSING]
    assert get_flagged_texts(course, extension, draft, source, extension) == []


@pytest.mark.parametrize("title", examples.TITLES)
def test_title_that_both_texts_mention_is_no_finding(course, title):
    draft = [f'{OWN_OPENING} Last week I read "{title}" on the bus.']
    source = [f"{SOURCE_OPENING} The article “{title}” gives other figures. {SOURCE_CLOSING}"]
    assert get_flagged_texts(course, "txt", draft, source) == []
