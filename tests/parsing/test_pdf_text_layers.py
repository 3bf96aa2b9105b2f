"""Text layers that are distorted, garbled, missing, or different from what the page shows."""

import io
import string
from textwrap import wrap

import pypdfium2 as pdfium
import pytest
from parsing.document_helpers import get_normalized_prose, parse_content
from parsing.file_builders import build_pdf, draw_pdf_column, draw_pdf_line

from plagls.parsing.ocr.installation import find_tesseract
from plagls.parsing.registry import parse_file

COPIED = (
    "The keeper trimmed the lamp at dusk and wrote the weather in a ledger that nobody read. "
    "When fog came over the harbour he rang a bronze bell every minute until morning, and the "
    "fishing boats steered home by its sound. His daughter polished the great lens with vinegar "
    "and later became the first woman to hold the post on that coast."
)
UNRELATED = (
    "Quarry wagons rolled downhill behind our chapel, carrying slate towards distant railway "
    "sidings where children waited. Nobody remembers which engineer designed those inclines, "
    "although several drawings survive inside a museum cupboard. Visitors rarely notice them, "
    "preferring tea rooms, postcards or gentle walks around flooded pits nearby."
)
STAMP = "Scanned by the county record office for teaching purposes only; do not share it online."
COPIED_COLUMN = draw_pdf_column(50, 100, wrap(COPIED, 70))
UNRELATED_COLUMN = draw_pdf_column(50, 100, wrap(UNRELATED, 70))

requires_tesseract = pytest.mark.skipif(not find_tesseract(), reason="Tesseract is not installed")


@pytest.fixture
def without_tesseract(monkeypatch, tmp_path):
    monkeypatch.setenv("PLAGLS_TESSERACT", str(tmp_path / "missing"))


def add_picture(operators, picture_operators=COPIED_COLUMN, bottom=0, top=800):
    """Return a page of `operators`, beneath a picture of a band of another page."""
    source = pdfium.PdfDocument(build_pdf(picture_operators))
    bitmap = source[0].render(scale=2.5, crop=(0, bottom, 0, 800 - top), grayscale=True)
    pdf = pdfium.PdfDocument(build_pdf(operators))
    image = pdfium.PdfImage.new(pdf)
    image.set_bitmap(bitmap)
    image.set_matrix(pdfium.PdfMatrix().scale(600, top - bottom).translate(0, bottom))
    page = pdf[0]
    page.insert_obj(image)
    page.gen_content()
    pdf.save(output := io.BytesIO())
    return output.getvalue()


def build_stamped_scan():
    return add_picture([draw_pdf_line(20, 790, STAMP)], bottom=30)


def build_page_with_picture():
    return add_picture(draw_pdf_column(50, 300, wrap(UNRELATED * 2, 70)), bottom=630, top=720)


def build_scan_with_false_layer(render_mode=3):
    return add_picture([f"{render_mode} Tr ", *UNRELATED_COLUMN])


def build_garbled_page(alphabet):
    """Return a page that shows COPIED, but whose ToUnicode map translates a-z to `alphabet`."""
    pairs = " ".join(
        f"<{ord(letter):02x}> <{ord(target):04x}>"
        for letter, target in zip(string.ascii_lowercase, alphabet, strict=True)
    )
    cmap = f"1 begincodespacerange <00> <ff> endcodespacerange 26 beginbfchar {pairs} endbfchar"
    data = build_pdf(COPIED_COLUMN, [cmap])  # the second content stream is object 7
    data = data.replace(b"/BaseFont", b"/ToUnicode 7 0 R /BaseFont")
    return data.replace(b"[4 0 R 6 0 R] /Count 2", b"[4 0 R] /Count 1")


def shift_alphabet(offset):
    return [chr(ord(letter) + offset) for letter in string.ascii_lowercase]


def get_notice(data):
    result = parse_file("a.pdf", data)
    return getattr(result, "reason", None) or result.notice


@pytest.mark.usefixtures("without_tesseract")
@pytest.mark.parametrize(
    ("build_file", "expected_subject"),
    [
        (build_stamped_scan, "page 1"),
        (build_scan_with_false_layer, "page 1"),
        (build_page_with_picture, "a picture on page 1"),
    ],
)
def test_picture_of_text_is_reported_without_tesseract(build_file, expected_subject):
    assert get_notice(build_file()).startswith(f"{expected_subject} was not read")


@pytest.mark.usefixtures("without_tesseract")
@pytest.mark.parametrize(
    "alphabet",
    [
        *map(shift_alphabet, (-29, -64, 1, 3, 0x7F, 0x3400, 0xE000)),
        "qwertyuiopasdfghjklzxcvbnm",
        string.ascii_lowercase[::-1],
    ],
    ids="".join,
)
def test_garbled_layer_is_reported_without_tesseract(alphabet):
    assert get_notice(build_garbled_page(alphabet)).startswith("page 1 was not read")


@pytest.mark.usefixtures("without_tesseract")
@pytest.mark.parametrize(
    "line",
    [
        "Mae'r cwm yn llawn dwr ac mae'r gwynt yn chwythu dros y mynydd bob dydd",
        "Strc prst skrz krk, rekl vlk a zmizel v hustem lese za starym mlynem",
        "Selbstverständlich schrumpft Herbstschnee, sobald Glückspilze sprechen",
        "for (int i = 0; i < n; ++i) { buf[i] = ptr->next ^ (mask & ~flags); }",
        "dx/dt = a*x - b*x*y + f(t), dy/dt = -c*y + d*x*y, x(0) = 1, y(0) = 2",
        "12.5% (0.31) 14.2% (0.28) -3.7* [1.2, 4.9] n=1,204 p<0.05 $310 +/-6",
        "ATG GCC TTG CGT CCG GGT TTC TGC GTC CTG GGC TCT CGC TGG CCT GTG TTT",
    ],
)
def test_unusual_text_is_not_garbled(line):
    assert get_notice(build_pdf(draw_pdf_column(50, 100, [line] * 8))) == ""


@pytest.mark.usefixtures("without_tesseract")
def test_unread_scan_is_skipped_although_it_has_a_stamp():
    assert "OCR needs Tesseract" in parse_file("a.pdf", build_stamped_scan()).reason


@pytest.mark.usefixtures("without_tesseract")
@pytest.mark.parametrize("render_mode", [0, 3])
def test_matching_ocr_layer_needs_no_ocr(render_mode):
    document = parse_content("a.pdf", add_picture([f"{render_mode} Tr ", *COPIED_COLUMN]))
    assert (get_normalized_prose(document), document.notice) == (COPIED, "")


@requires_tesseract
@pytest.mark.parametrize(
    ("build_file", "expected_hidden"),
    [
        (build_stamped_scan, False),
        (build_page_with_picture, False),
        (lambda: build_garbled_page(shift_alphabet(-29)), False),
        (build_scan_with_false_layer, True),
    ],
)
def test_ocr_reads_what_the_page_shows(build_file, expected_hidden):
    document = parse_content("a.pdf", build_file())
    recognized = " ".join(document.text.masked[start:end] for start, end in document.ocr_spans)
    assert "he rang a bronze bell every minute until morning" in recognized
    assert any(kind == "hidden" for kind, *_ in document.text.annotations) == expected_hidden


@pytest.mark.parametrize("tracking", [1, 2.5, 5])
def test_letter_spacing_does_not_split_words(tracking):
    lines = wrap(COPIED, 45)
    operators = [
        f"BT /F 10 Tf 50 {700 - 12 * row} Td "
        f"[{f' {-100 * tracking} '.join(f'({char})' for char in line)}] TJ ET\n"
        for row, line in enumerate(lines)
    ]
    assert parse_content("a.pdf", build_pdf(operators)).text.raw.split() == COPIED.split()


@pytest.mark.parametrize("substitutes", ["OZe", "@©Y", "5#$"])
def test_mismapped_ligatures_are_repaired(substitutes):
    expected = (
        "The station often sent a written question to the national office after meeting, and "
        "a little time later its active section got a better letter. On Monday we drafted it."
    )
    text = expected
    for ligature, substitute in zip(("ti", "tt", "ft"), substitutes, strict=True):
        text = text.replace(ligature, substitute)
    document = parse_content("a.pdf", build_pdf(draw_pdf_column(50, 100, wrap(text, 70))))
    assert get_normalized_prose(document) == expected


@pytest.mark.usefixtures("without_tesseract")
@pytest.mark.parametrize("caption", ["Passage 2", UNRELATED * 2], ids=["label", "prose"])
def test_narrow_picture_of_small_print_is_reported(caption):
    source = pdfium.PdfDocument(build_pdf(draw_pdf_column(20, 20, wrap(COPIED * 12, 90))))
    pdf = pdfium.PdfDocument(build_pdf(draw_pdf_column(50, 40, wrap(caption, 70))))
    image = pdfium.PdfImage.new(pdf)
    image.set_bitmap(source[0].render(scale=2, grayscale=True))
    image.set_matrix(pdfium.PdfMatrix().scale(180, 400).translate(200, 100))
    page = pdf[0]
    page.insert_obj(image)
    page.gen_content()
    pdf.save(output := io.BytesIO())
    assert "page 1 was not read" in get_notice(output.getvalue())
