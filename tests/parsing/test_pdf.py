from itertools import chain
from textwrap import wrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from parsing.document_helpers import (
    get_annotated_texts,
    get_citation_labels,
    get_normalized_prose,
    parse_content,
)
from parsing.file_builders import PDF_FULL_PAGE_IMAGE, build_pdf, draw_pdf_column, draw_pdf_line

TEXT = (
    "the moon drags two bulges of water around the planet while the land turns beneath them so "
    "that most coasts see the sea rise and fall twice in a day although the shape of each basin "
    "can delay the wave or double its height and a few places see only one tide or almost none "
    "at all because their waters slosh against the beat of the sky and cancel what arrives"
)
NARROW_LINES = wrap(TEXT, 32)
WIDE_LINES = wrap(TEXT, 60)
LEFT_COLUMN = draw_pdf_column(50, 100, NARROW_LINES[:6])
RIGHT_COLUMN = draw_pdf_column(270, 100, NARROW_LINES[6:])


@pytest.mark.parametrize(
    "operators",
    [
        LEFT_COLUMN + RIGHT_COLUMN,
        RIGHT_COLUMN + LEFT_COLUMN,
        list(chain(*zip(LEFT_COLUMN, RIGHT_COLUMN, strict=True))),
    ],
    ids=["in order", "right first", "row by row"],
)
def test_reading_order_is_independent_of_drawing_order(operators):
    title = draw_pdf_line(50, 60, "A Title Across Both Columns", 16)
    document = parse_content("a.pdf", build_pdf([title, *operators]))
    assert get_normalized_prose(document) == f"A Title Across Both Columns ¶ {TEXT}"
    assert get_annotated_texts(document, "heading") == ["A Title Across Both Columns"]


def test_rotated_page_is_extracted():
    operators = draw_pdf_column(50, 100, WIDE_LINES, is_rotated=True) + draw_pdf_column(
        50, 250, ["Next."], is_rotated=True
    )
    assert get_normalized_prose(parse_content("a.pdf", build_pdf(operators))) == f"{TEXT} ¶ Next."


def test_headers_and_page_numbers_do_not_split_a_paragraph():
    pages = [
        [
            draw_pdf_line(50, 40, f"Tides, part {page_index}"),
            *draw_pdf_column(50, 100, NARROW_LINES[4 * page_index : 4 * page_index + 4]),
            draw_pdf_line(300, 760, f"- {page_index} -"),
        ]
        for page_index in range(3)
    ]
    document = parse_content("a.pdf", build_pdf(*pages))
    assert get_normalized_prose(document) == TEXT
    assert document.text.raw[document.page_starts[2] :].startswith(NARROW_LINES[8])


def test_footnote_is_a_citation_and_follows_its_paragraph():
    first_page = draw_pdf_column(50, 100, WIDE_LINES[:3])
    first_page.insert(1, draw_pdf_line(50 + 6 * len(WIDE_LINES[0]), 96, "4", 6))
    stamp = draw_pdf_line(300, 20, "Downloaded from a library", is_rotated=True)
    note = draw_pdf_line(50, 700, "4 Example, Tides, 3.", 8)
    document = parse_content(
        "a.pdf", build_pdf([*first_page, note, stamp], draw_pdf_column(50, 100, WIDE_LINES[3:]))
    )
    body = TEXT.replace(WIDE_LINES[0], f"{WIDE_LINES[0]}⁴")
    assert (
        get_normalized_prose(document)
        == f"{body} ¶ ⁴ Example, Tides, 3. ¶ Downloaded from a library"
    )
    assert get_citation_labels(document) == ["Example, Tides, 3."]


def test_dehyphenation_preserves_compound_words():
    lines = [
        "a well-known planet and its plan-",
        "et like moon have a very well-",
        "known gravita-",
        "tional pull",
    ]
    expected = (
        "a well-known planet and its planet like moon have a very well-known gravitational pull"
    )
    assert (
        get_normalized_prose(parse_content("a.pdf", build_pdf(draw_pdf_column(50, 100, lines))))
        == expected
    )


def test_accent_drawn_over_a_letter_is_combined_with_it():
    operators = [draw_pdf_line(50, 100, "caf´"), draw_pdf_line(68, 100, "e, it´s")]
    assert get_normalized_prose(parse_content("a.pdf", build_pdf(operators))) == "café, it´s"


def test_unmapped_ligature_is_inferred_from_context():
    operators = [draw_pdf_line(50, 100, "\x1frst we de\x1fne a \x1fsh")]
    assert (
        get_normalized_prose(parse_content("a.pdf", build_pdf(operators)))
        == "first we define a fish"
    )


def test_an_indented_block_after_a_colon_is_a_quotation():
    introduction = draw_pdf_column(50, 100, [*WIDE_LINES[:3], "as one book has it:"])
    document = parse_content(
        "a.pdf", build_pdf(introduction + draw_pdf_column(86, 160, wrap(TEXT.capitalize(), 48)))
    )
    assert get_annotated_texts(document, "quotation") == [TEXT.capitalize()]


def test_notice_lists_scanned_pages(monkeypatch, tmp_path):
    monkeypatch.setenv("PLAGLS_TESSERACT", str(tmp_path / "missing"))
    document = parse_content(
        "a.pdf",
        build_pdf(
            [PDF_FULL_PAGE_IMAGE], LEFT_COLUMN, [], [PDF_FULL_PAGE_IMAGE], [PDF_FULL_PAGE_IMAGE]
        ),
    )
    assert document.notice.startswith("pages 1, 4-5 were not read: OCR needs Tesseract")


TEXT_FRAGMENTS = st.sampled_from(
    [*NARROW_LINES[:3], "1", "2 Note", "* Star", "broken-", "Ends:", "´", " ", "• A"]
)
TEXT_OPERATORS = st.builds(
    draw_pdf_line,
    st.sampled_from([50, 56, 86, 230, 270, 480]),
    st.integers(0, 40).map(lambda row: 100 + 4 * row),
    TEXT_FRAGMENTS,
    st.sampled_from([0, 6, 10, 10, 16]),
    st.sampled_from([False] * 6 + [True]),
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.lists(st.lists(TEXT_OPERATORS, max_size=30), max_size=4))
def test_arbitrary_layout_is_parsed_without_error(pages):
    document = parse_content("a.pdf", build_pdf(*pages, draw_pdf_column(50, 100, WIDE_LINES)))
    assert TEXT in document.text.raw
    assert len(document.page_starts) == len(pages) + 1
