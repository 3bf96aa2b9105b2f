import json

import pytest
from parsing.document_helpers import (
    get_annotated_texts,
    get_citation_labels,
    get_normalized_prose,
    parse_content,
)
from parsing.file_builders import (
    build_docx,
    build_docx_run,
    build_epub,
    build_odt,
    build_pptx,
    build_pptx_shape,
    build_rtf,
)

from plagls.core.metadata import DocumentMetadata

BODY = "The body of the essay, which is longer than any of the other paragraphs here."


def test_docx_includes_tables_text_boxes_and_insertions_but_not_deletions():
    box = f"<w:txbxContent><w:p>{build_docx_run('Boxed.')}</w:p></w:txbxContent>"
    document = parse_content(
        "a.docx",
        build_docx(
            f"<w:p>{build_docx_run('One sen')}<w:del><w:r><w:delText>gone</w:delText></w:r></w:del>"
            f"<w:r><mc:AlternateContent><mc:Choice>{box}</mc:Choice>"
            f"<mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></w:r>"
            "<w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>"
            f"<w:moveFrom>{build_docx_run('moved')}</w:moveFrom><w:ins>{build_docx_run('tence.')}</w:ins></w:p>"
            f"<w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{build_docx_run('Runs ')}</w:p>"
            f"<w:p>{build_docx_run('on.')}</w:p>"
            f"<w:tbl><w:tr><w:tc><w:p>{build_docx_run('A')}</w:p></w:tc><w:tc><w:p>{build_docx_run('B')}</w:p></w:tc>"
            "</w:tr></w:tbl>"
        ),
    )
    assert get_normalized_prose(document) == "One sentence. ¶ Boxed. ¶ Runs on. ¶ A ¶ B"
    assert get_annotated_texts(document, "table") == ["A\n\nB"]
    assert document.is_extracted


def test_docx_reference_manager_field_is_a_citation():
    def build_field_char(kind):
        return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'

    code = "<w:r><w:instrText>ADDIN ZOTERO_ITEM {}</w:instrText></w:r>"
    field = (
        build_field_char("begin")
        + code
        + build_field_char("separate")
        + build_docx_run("(3)")
        + build_field_char("end")
    )
    document = parse_content("a.docx", build_docx(f"<w:p>{build_docx_run('So ')}{field}</w:p>"))
    assert (get_normalized_prose(document), get_annotated_texts(document, "citation")) == (
        "So (3)",
        ["(3)"],
    )


FILES_WITH_NOTES = {
    "docx": build_docx(
        f'<w:p>{build_docx_run(BODY)}<w:r><w:footnoteReference w:id="7"/></w:r></w:p>'
        f'<w:p><w:pPr><w:pStyle w:val="Q"/></w:pPr>{build_docx_run("Styled.")}</w:p>'
        f'<w:p><w:pPr><w:ind w:left="720"/></w:pPr>{build_docx_run("Indented.")}</w:p>'
        f'<w:p><w:pPr><w:ind w:left="720" w:hanging="720"/></w:pPr>'
        f"{build_docx_run('Hanging.')}</w:p>",
        footnotes=f'<w:footnote w:id="7">'
        f"<w:p>{build_docx_run('Example, Tides, 3.')}</w:p></w:footnote>",
        styles='<w:style w:styleId="Q"><w:name w:val="Intense Quote"/></w:style>',
    ),
    "odt": build_odt(
        "<text:tracked-changes><text:p>Gone.</text:p></text:tracked-changes>"
        f"<text:p>{BODY}<text:note><text:note-citation>1</text:note-citation><text:note-body>"
        "<text:p>Example,<text:s/>Tides, 3.</text:p></text:note-body></text:note></text:p>"
        '<text:p text:style-name="Quotations">Sty<text:span>l</text:span>ed.</text:p>'
        '<text:p text:style-name="P1">Indented.</text:p>'
        '<text:p text:style-name="P2">Hanging.</text:p>',
        '<style:style style:name="P1"><style:paragraph-properties fo:margin-left="1.27cm"/>'
        '</style:style><style:style style:name="P2" style:parent-style-name="P1">'
        '<style:paragraph-properties fo:text-indent="-1.27cm"/></style:style>',
    ),
    "rtf": build_rtf(
        r"{\stylesheet{\s0 Normal;}{\s15\i\sbasedon0 Quote;}}"
        rf"\pard {BODY}{{\deleted Gone.}}{{\*\footnote\pard Example, {{\i Tides}}, 3.}}\par"
        r"\pard\s15 Styled.\par\pard\li720 Indented.\par\pard\li720\fi-720 Hanging.\par"
    ),
}


@pytest.mark.parametrize("extension", FILES_WITH_NOTES)
def test_footnotes_and_block_quotations_are_annotated(extension):
    document = parse_content(f"a.{extension}", FILES_WITH_NOTES[extension])
    assert (
        get_normalized_prose(document)
        == f"{BODY}¹ ¶ Styled. ¶ Indented. ¶ Hanging. ¶ ¹ Example, Tides, 3."
    )
    assert get_citation_labels(document) == ["Example, Tides, 3."]
    assert get_annotated_texts(document, "quotation") == ["Styled.", "Indented."]


def test_uniform_indent_is_not_a_quotation():
    paragraph = f'<w:p><w:pPr><w:ind w:left="720"/></w:pPr>{build_docx_run(BODY)}</w:p>'
    assert (
        get_annotated_texts(parse_content("a.docx", build_docx(paragraph * 3)), "quotation") == []
    )


def test_rtf_code_page_and_surrogate_pairs_are_decoded():
    data = rb"{\rtf1\ansi\ansicpg1251 \'e4" + "а".encode("cp1251") + rb" \u-10179?\u-8704?}"
    assert get_normalized_prose(parse_content("a.rtf", data)) == "да 😀"


@pytest.mark.parametrize(
    ("title", "author", "expected"),
    [
        (
            "Tides",
            "Example, Ann; Bo Sample",
            DocumentMetadata("Tides", ("Example, Ann", "Bo Sample")),
        ),
        ("Microsoft Word - tides.doc", "Admin", DocumentMetadata()),
        ("PowerPoint Presentation", "Windows User", DocumentMetadata()),
        ("final_draft_2", "aexample", DocumentMetadata()),
    ],
)
def test_placeholder_metadata_and_creation_date_are_discarded(title, author, expected):
    properties = (
        f"<dc:title>{title}</dc:title><dc:creator>{author}</dc:creator><created>2020</created>"
    )
    assert (
        parse_content(
            "a.docx", build_docx(f"<w:p>{build_docx_run('A')}</w:p>", properties=properties)
        ).metadata
        == expected
    )


def test_title_paragraph_overrides_title_property():
    body = f'<w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr>{build_docx_run("Tides")}</w:p>'
    style = '<w:style w:styleId="Title"/>'
    template_title = "<dc:title>Last year</dc:title>"
    assert (
        parse_content(
            "a.docm", build_docx(body, styles=style, properties=template_title)
        ).metadata.title
        == "Tides"
    )
    assert (
        parse_content("a.pptx", build_pptx(build_pptx_shape("Tides", "ctrTitle"))).metadata.title
        == "Tides"
    )


def test_epub_conversion_timestamp_is_not_a_publication_year():
    book = build_epub("A", metadata="<dc:date>2024-05-06T14:31:07Z</dc:date>")
    assert parse_content("a.epub", book).metadata.year == ""


def test_pptx_slides_are_in_presentation_order_with_notes():
    deck = build_pptx(
        build_pptx_shape("One", "title") + build_pptx_shape("1", "sldNum"),
        "",
        build_pptx_shape("Three"),
        last_notes=build_pptx_shape("Said"),
    )
    document = parse_content("a.pptx", deck)
    assert document.text.raw == "One\n\nThree\n\nSaid\n\n"
    assert (document.page_starts, document.page_unit) == ((0, 5, 5), "slide")


def test_epub_chapters_are_in_spine_order():
    properties = (
        "<dc:title>Tides</dc:title><dc:creator>Ann Example</dc:creator><dc:date>2019</dc:date>"
    )
    book = build_epub(
        "<h1>One</h1><p>Café&nbsp;<i>a</i>, b</p>",
        "<blockquote>Two</blockquote>",
        metadata=properties,
    )
    document = parse_content("a.epub", book)
    assert get_normalized_prose(document) == "One ¶ Café a, b ¶ Two"
    assert get_annotated_texts(document, "quotation") == ["Two"]
    assert document.metadata == DocumentMetadata("Tides", ("Ann Example",), "2019")


@pytest.mark.parametrize("extension", ["epub", "html"])
def test_epub_and_html_annotate_notes_and_bibliographies(extension):
    chapter = (
        '<div><p>Claim<a href="#n1">1</a></p></div>'
        '<aside epub:type="footnote" id="n1"><p>Example, Tides, 3.</p></aside>'
        '<section role="doc-bibliography"><p>Example, A. (2019). Tides.</p></section>'
        "<ul><li>Item</li></ul>"
    )
    document = parse_content(
        f"a.{extension}", build_epub(chapter) if extension == "epub" else chapter
    )
    actual = [
        (kind, label, " ".join(document.text.masked[start:end].split()))
        for kind, start, end, label in document.text.annotations
        if kind != "citation"
    ]
    assert actual == [
        ("note", "#n1", "Example, Tides, 3."),
        ("bibliography", "", "Example, A. (2019). Tides."),
        ("list", "", "Item"),
    ]
    assert get_citation_labels(document) == ["#n1"]


def test_notebook_includes_only_markdown_cells():
    sources = [("markdown", ["One *a*\n", "```"]), ("code", ["x = 1"]), ("markdown", "> Two")]
    cells = [{"cell_type": kind, "source": source} for kind, source in sources]
    document = parse_content("a.ipynb", json.dumps({"cells": cells}))
    assert get_normalized_prose(document) == "One a ¶ Two"
    assert get_annotated_texts(document, "quotation") == ["> Two"]
    assert (len(document.page_starts), document.page_unit) == (3, "cell")
