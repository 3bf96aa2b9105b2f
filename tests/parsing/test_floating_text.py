"""Text outside the paragraph flow is read, and does not split the sentence that anchors it."""

import io
import zipfile

import pytest
from parsing.document_helpers import get_annotated_texts, get_normalized_prose, parse_content
from parsing.file_builders import (
    build_docx_run,
    build_relationships,
    build_rtf,
    build_xml,
    build_zip,
)

from plagls.core.spans import Span
from plagls.parsing.extractors.docx_anchors import DocxAnchors
from plagls.reports.docx_comments import Comment, add_comments

COLOR_TABLE = r"{\colortbl;\red255\green255\blue255;}"


def build_rtf_text_box(content):
    """As in Word's files, the shape is followed by a copy for older readers."""
    return (
        r"{\shp{\*\shpinst\shpleft10\shptop20{\sp{\sn shapeType}{\sv 202}}"
        rf"{{\shptxt \pard\plain {content}\par}}}}"
        rf"{{\shprslt{{\*\do\dptxbx{{\dptxbxtext \pard {content}\par}}}}}}}}"
    )


def build_smartart_docx(run_properties=""):
    points = "".join(
        f"<pt><t><a:p><a:r><a:t>{first}</a:t></a:r><a:r><a:t>{second}</a:t></a:r></a:p></t></pt>"
        for first, second in [("Spring ti", "des are high."), ("Neap tides ", "are low.")]
    )
    drawing = f'<w:r>{run_properties}<w:drawing><relIds r:dm="r0"/></w:drawing></w:r>'
    body = f"<w:p>{build_docx_run('The ')}{drawing}{build_docx_run('moon pulls.')}</w:p>"
    return build_zip(
        {
            "word/document.xml": build_xml("w:document", f"<w:body>{body}</w:body>"),
            "word/_rels/document.xml.rels": build_relationships(("diagramData", "data.xml")),
            "word/data.xml": build_xml("dataModel", points),
        }
    )


def test_smartart_follows_its_paragraph():
    document = parse_content("a.docx", build_smartart_docx())
    expected = "The moon pulls. ¶ Spring tides are high. ¶ Neap tides are low."
    assert get_normalized_prose(document) == expected


def test_smartart_in_a_hidden_run_is_not_prose():
    document = parse_content("a.docx", build_smartart_docx("<w:rPr><w:vanish/></w:rPr>"))
    assert get_normalized_prose(document) == "The moon pulls."


def test_comment_on_smartart_is_in_the_main_part():
    data = build_smartart_docx()
    anchors = DocxAnchors(data)
    start = anchors.text.index("Neap")
    annotated = add_comments(data, anchors, [Comment(Span(start, start + 4), ["Copied"])])
    with zipfile.ZipFile(io.BytesIO(annotated)) as archive:
        assert b"commentReference" in archive.read("word/document.xml")


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (r"The {}moon.\par Next.", "The moon. ¶ One ¶ two. ¶ Next."),
        (r"The {{\shpgrp{{\*\shpinst{}}}}}moon.", "The moon. ¶ One ¶ two."),
        (r"The {}moon.\v ", "The moon. ¶ One ¶ two."),
        (r"{{\header {}}}The moon.", "The moon."),
        (r"The {{\deleted {}}}moon.", "The moon."),
        (r"The {{\v {}}}moon.", "The moon."),
    ],
)
def test_rtf_text_box_follows_its_paragraph(template, expected):
    source = template.format(build_rtf_text_box(r"One\par two."))
    assert get_normalized_prose(parse_content("a.rtf", build_rtf(source))) == expected


def test_white_text_is_hidden_on_the_page_but_not_in_an_rtf_text_box():
    text_box = build_rtf_text_box(r"\cf1 A banner {\v secret}")
    source = rf"{COLOR_TABLE}The {text_box}moon {{\cf1 padding}} pulls."
    document = parse_content("a.rtf", build_rtf(source))
    assert get_normalized_prose(document) == "The moon pulls. ¶ A banner"
    assert get_annotated_texts(document, "hidden") == ["padding", "secret"]
