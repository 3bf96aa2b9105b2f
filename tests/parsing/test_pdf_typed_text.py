import pytest
from parsing.document_helpers import parse_content
from parsing.file_builders import build_pdf, draw_pdf_line

ANSWER = "The moon drags two bulges of water around the planet as it turns. " * 3


def parse_worksheet(annotation):
    """PDFium rebuilds the cross-reference table, which the insertion makes invalid."""
    data = build_pdf([draw_pdf_line(50, 50, "Explain the tides in the box below.")])
    entry = f"/Annots [<< /Type /Annot /Rect [50 400 500 700] {annotation} >>] /MediaBox"
    return parse_content("a.pdf", data.replace(b"/MediaBox", entry.encode()))


@pytest.mark.parametrize("entries", ["/Widget /FT /Tx /T (a) /V", "/FreeText /Contents"])
def test_typed_answer_gives_a_notice(entries):
    assert "was not read" in parse_worksheet(f"/Subtype {entries} ({ANSWER})").notice


@pytest.mark.parametrize(
    "entries", ["/Widget /FT /Tx /T (a) /V (8 January)", f"/Text /Contents ({ANSWER})"]
)
def test_short_field_or_comment_gives_no_notice(entries):
    assert parse_worksheet(f"/Subtype {entries}").notice == ""
