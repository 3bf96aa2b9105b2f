"""PDFium's text lacks some line breaks, which the glyphs' positions restore."""

import typst

from plagls.parsing.extractors.pdf.extractor import extract_document

ENTRY = (
    "A. Ames, “Harbours of the north and the people who built them,” in _Review of Studies_, "
    "vol. 12, London: Example Press, 2024, pp. 100--140."
)


def test_entries_of_a_tightly_set_list_are_separate_paragraphs():
    entries = "".join(f"#block[\\[{number}\\] {ENTRY}]\n" for number in (1, 2, 3))
    source = f"#set par(spacing: 0em)\n{entries}"
    text = extract_document(typst.compile(source.encode(), ignore_system_fonts=True)).text.raw
    assert [paragraph[:3] for paragraph in text.split("\n\n") if paragraph] == ["[1]", "[2]", "[3]"]
    assert text.count("100–140") == 3
