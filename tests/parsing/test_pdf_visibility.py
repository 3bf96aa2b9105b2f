import io
from textwrap import wrap

import pypdfium2 as pdfium
import pytest
from parsing.document_helpers import get_normalized_prose, parse_content
from parsing.file_builders import build_pdf, draw_pdf_column, draw_pdf_line

BODY = "The keeper trimmed the lamp at dusk and wrote the weather in a ledger."
PADDING = "Quarry wagons rolled downhill behind the chapel every single morning."
BODY_LINE = draw_pdf_line(50, 100, BODY)
PADDING_LINE = draw_pdf_line(50, 200, PADDING)
BOX = "40 590 500 30 re"  # around PADDING_LINE
PICTURE = "q 500 0 0 30 40 590 cm BI /W 1 /H 1 /BPC 8 /CS /G ID {} EI Q\n"


def get_hidden_runs(document):
    return [
        (document.text.raw[start:end], label)
        for kind, start, end, label in document.text.annotations
        if kind == "hidden"
    ]


def get_visible_text(document):
    return " ".join(document.text.masked.replace("\N{WORD JOINER}", "").split())


@pytest.mark.parametrize(
    ("operators", "expected_reason"),
    [
        (f"1 g {PADDING_LINE}", "color"),
        (f"0.98 0.97 1 rg {PADDING_LINE}", "color"),
        (f"0 0 0 0 k {PADDING_LINE}", "color"),
        (f"0 0 0.5 rg {BOX} f {PADDING_LINE}", "color"),
        (f"{PICTURE.format('x')} 0.47 g {PADDING_LINE}", "color"),
        (f"1 G 1 Tr {PADDING_LINE}", "color"),
        (f"3 Tr {PADDING_LINE}", "formatting"),
        (draw_pdf_line(50, 200, PADDING, 1), "tiny"),
        (draw_pdf_line(700, 200, PADDING), "off-page"),
        (f"0 0 20 20 re W n {PADDING_LINE}", "off-page"),
        (f"{PADDING_LINE} 1 g {BOX} f", "covered"),
        (f"{PADDING_LINE} {PICTURE.format('x')}", "covered"),
    ],
)
def test_invisible_line_is_masked_and_annotated(operators, expected_reason):
    document = parse_content("a.pdf", build_pdf([BODY_LINE, operators]))
    assert get_hidden_runs(document) == [(PADDING, expected_reason)]
    assert get_visible_text(document) == BODY


@pytest.mark.parametrize(
    "operators",
    [
        f"0 0 0.3 rg {BOX} f 1 g {PADDING_LINE}",
        f"{PICTURE.format('!')} 1 g {PADDING_LINE}",
        f"0.75 g {PADDING_LINE}",
        f"{PADDING_LINE} {BOX} S",
        f"1 g 0 G 2 Tr {PADDING_LINE}",
        f"{BOX} W n {PADDING_LINE}",
        draw_pdf_line(50, 200, PADDING, 4),
    ],
    ids=["dark cell", "dark picture", "gray", "frame", "outlined", "within clip", "small print"],
)
@pytest.mark.parametrize("rotation", [0, 90])
def test_visible_line_is_not_hidden(operators, rotation):
    data = build_pdf([BODY_LINE, operators]).replace(
        b"/MediaBox [0 0 600 800]", f"/MediaBox [10 20 600 800] /Rotate {rotation}".encode()
    )
    document = parse_content("a.pdf", data)
    assert get_hidden_runs(document) == []
    assert sorted(get_visible_text(document).split()) == sorted(f"{BODY} {PADDING}".split())


def draw_runs(runs):
    """Draw each (text, style operators) of `runs` on one line."""
    shown = " ".join(f"{style} ({text}) Tj 0 g /F 10 Tf" for text, style in runs)
    return f"BT /F 10 Tf 50 700 Td {shown} ET\n"


def test_white_letters_between_words_are_spaces():
    runs = [run for word in BODY.split() for run in ((word, ""), ("x", "1 g"))]
    document = parse_content("a.pdf", build_pdf([draw_runs(runs)]))
    assert get_visible_text(document) == BODY
    assert document.text.raw.startswith("Thexkeeperxtrimmed")


def test_tiny_letters_do_not_split_a_word():
    runs = [("The kee", ""), ("z", "/F 1 Tf"), ("per trimmed the lamp", "")]
    document = parse_content("a.pdf", build_pdf([draw_runs(runs)]))
    assert get_visible_text(document) == "The keeper trimmed the lamp"
    assert get_hidden_runs(document) == [("z", "tiny")]


def test_white_quotation_marks_and_citation_keep_their_positions():
    runs = [('"', "1 g"), (BODY, ""), ('" Ames 2019', "1 g")]
    document = parse_content("a.pdf", build_pdf([draw_runs(runs)]))
    assert document.text.raw.strip() == f'"{BODY}" Ames 2019'
    assert get_visible_text(document) == BODY


def test_hidden_line_does_not_split_a_paragraph():
    first, second = wrap(BODY, 40)
    operators = [
        draw_pdf_line(50, 100, first),
        f"q 1 g {draw_pdf_line(50, 300, PADDING)} Q ",
        draw_pdf_line(50, 112, second),
    ]
    assert get_normalized_prose(parse_content("a.pdf", build_pdf(operators))).startswith(BODY)


def test_header_that_falls_off_one_page_is_not_hidden_text():
    pages = [
        [draw_pdf_line(50, y, "Lighthouse studies"), *draw_pdf_column(50, 100, [text] * 5)]
        for y, text in ((40, BODY), (40, PADDING), (-40, BODY.upper()))
    ]
    assert get_hidden_runs(parse_content("a.pdf", build_pdf(*pages))) == []


@pytest.mark.parametrize(
    ("catalog_entry", "resource_entry", "operator", "expected_reason"),
    [
        ("", "/ExtGState << /G << /ca 0 >> >>", "/G gs", "color"),
        (
            "/OCProperties << /OCGs [9 0 R] /D << /OFF [9 0 R] >> >>",
            "/Properties << /L 9 0 R >>",
            "/OC /L BDC",
            "formatting",
        ),
    ],
    ids=["transparent", "optional content"],
)
def test_text_hidden_through_a_resource(catalog_entry, resource_entry, operator, expected_reason):
    data = build_pdf([BODY_LINE, f"{operator} {PADDING_LINE}"])
    data = data.replace(b"/Type /Catalog", f"/Type /Catalog {catalog_entry}".encode())
    data = data.replace(b"/Resources <<", f"/Resources << {resource_entry}".encode())
    if catalog_entry:
        data = data.replace(b"xref\n0", b"9 0 obj << /Type /OCG /Name (a) >> endobj\nxref\n0")
    assert get_hidden_runs(parse_content("a.pdf", data)) == [(PADDING, expected_reason)]


@pytest.mark.parametrize(
    ("color_operator", "expected_runs"), [("1 g ", [(PADDING, "color")]), ("0 g ", [])]
)
def test_text_of_an_imported_page_is_checked(color_operator, expected_runs):
    source = pdfium.PdfDocument(build_pdf([BODY_LINE, color_operator, PADDING_LINE]))
    pdf = pdfium.PdfDocument.new()
    page = pdf.new_page(600, 800)
    form = source.page_as_xobject(0, pdf).as_pageobject()
    form.transform(pdfium.PdfMatrix().scale(0.9, 0.9).translate(30, 40))
    page.insert_obj(form)
    page.gen_content()
    pdf.save(output := io.BytesIO())
    assert get_hidden_runs(parse_content("a.pdf", output.getvalue())) == expected_runs
