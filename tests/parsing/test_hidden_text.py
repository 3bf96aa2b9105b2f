"""Hidden text is left out of the check and reported, and honest formatting is not."""

import io
import json
import shutil
import subprocess
import sys
import textwrap
import zipfile

import pytest
from parsing.document_helpers import get_annotated_texts, get_normalized_prose, parse_content
from parsing.file_builders import (
    build_docx,
    build_docx_run,
    build_epub,
    build_odt,
    build_pptx,
    build_relationships,
    build_rtf,
    build_xml,
    build_zip,
)
from PIL import Image, ImageDraw

from plagls import Checker

SOURCE = (
    "Salt marshes trap the silt of every flood between their stems, and so the ground beneath them "
    "climbs a few millimetres each year, keeping pace with a sea that would otherwise drown the "
    "grazing land behind the old embankments."
)
PADDING = " ".join(f"filler{letter} words about nothing" for letter in "abcdefghijklmnopqrst")
WHITE_RUN = '<w:color w:val="FFFFFF"/>'
NAVY_SHADING = '<w:shd w:val="clear" w:fill="102040"/>'
RTF_COLORS = r"{\colortbl;\red255\green255\blue255;\red16\green32\blue64;}"
PPTX_WHITE = '<a:solidFill><a:srgbClr val="FFFFFF"/></a:solidFill>'
PPTX_NAVY = '<a:solidFill><a:srgbClr val="102040"/></a:solidFill>'
ODT_STYLES = (
    '<style:style style:name="Base" style:family="text">'
    '<style:text-properties fo:color="#ffffff"/></style:style>'
    '<style:style style:name="White" style:family="text" style:parent-style-name="Base"/>'
    '<style:style style:name="Tiny" style:family="text">'
    '<style:text-properties fo:font-size="5%"/></style:style>'
    '<style:style style:name="None" style:family="text">'
    '<style:text-properties text:display="none"/></style:style>'
    '<style:style style:name="Navy" style:family="paragraph">'
    '<style:paragraph-properties fo:background-color="#102040"/></style:style>'
)


def build_run(text, properties):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def build_style(style_id, properties, parent=""):
    return (
        f'<w:style w:styleId="{style_id}"><w:name w:val="{style_id}"/>'
        f'<w:basedOn w:val="{parent}"/><w:rPr>{properties}</w:rPr></w:style>'
    )


def build_shape(text, run_properties="", shape_properties=""):
    run = f"<a:r><a:rPr>{run_properties}</a:rPr><a:t>{text}</a:t></a:r>"
    return f"<p:sp><p:spPr>{shape_properties}</p:spPr><p:txBody><a:p>{run}</a:p></p:txBody></p:sp>"


def build_slide(shapes, background=""):
    background = background and f"<p:bg><p:bgPr>{background}</p:bgPr></p:bg>"
    return build_pptx(f"<p:cSld>{background}<p:spTree>{shapes}</p:spTree></p:cSld>")


def add_parts(package, new_parts):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        return build_zip({entry: archive.read(entry) for entry in archive.namelist()} | new_parts)


def add_docx_part(docx, kind, name, content):
    """Return `docx` with a part whose relationship id is r0."""
    relationships = build_relationships((kind, name))
    return add_parts(docx, {"word/_rels/document.xml.rels": relationships, f"word/{name}": content})


def build_white_letter_docx():
    words = map(build_docx_run, SOURCE.split())
    return build_docx(f"<w:p>{build_run('x', WHITE_RUN).join(words)}</w:p>")


@pytest.fixture(scope="module")
def references(tmp_path_factory):
    directory = tmp_path_factory.mktemp("course") / "references"
    directory.mkdir()
    (directory / "marshes.txt").write_text(SOURCE)
    return directory


@pytest.fixture(scope="module")
def check_content(references):
    checker = Checker.for_folders(references, style="off")

    def check(name, content):
        path = references.parent / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return checker.check_file(path)

    return check


def get_warning_codes(result):
    return sorted(finding.code for finding in result.warnings)


def run_plagls(directory, *arguments):
    command = [sys.executable, "-m", "plagls", *arguments]
    process = subprocess.run(
        command, cwd=directory, capture_output=True, encoding="utf-8", check=False
    )
    assert process.returncode == 1, process.stderr
    return process.stdout


WORDS = SOURCE.split()
SPLIT_COPIES = {
    "white.docx": build_white_letter_docx(),
    "tiny-spaces.docx": build_docx(
        "<w:p>"
        + build_run(" ", '<w:sz w:val="2"/>').join(
            build_docx_run(SOURCE[index : index + 4]) for index in range(0, len(SOURCE), 4)
        )
        + "</w:p>"
    ),
    "white.odt": build_odt(
        "<text:p>" + '<text:span text:style-name="White">x</text:span>'.join(WORDS) + "</text:p>",
        ODT_STYLES,
    ),
    "white.rtf": build_rtf(RTF_COLORS + r"\cf1 x\cf0 ".join(WORDS)),
    "white.html": "<p>" + "<i>x</i>".join(WORDS) + "</p>\n\n<style>p > i {color: #fefefe}</style>",
    "removed.html": "<p>" + SOURCE.replace("e", "e<b hidden>, zq </b>") + "</p>",
    "white.epub": build_epub("<p>" + '<i style="color:white">x</i>'.join(WORDS) + "</p>"),
}


@pytest.mark.parametrize("name", SPLIT_COPIES)
def test_hidden_characters_do_not_hide_a_copy_and_are_one_warning(check_content, name):
    result = check_content(name, SPLIT_COPIES[name])
    assert get_warning_codes(result) == ["copied", "hidden-text"]
    assert (result.words, result.similarity) == (len(WORDS), 1)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "quotes.docx",
            build_docx(
                f"<w:p>{build_run('“', WHITE_RUN)}{build_docx_run(SOURCE)}"
                f"{build_run('” (Ames, 2019)', WHITE_RUN)}</w:p>"
            ),
        ),
        (
            "quotes.html",
            f'<p><font color=white>"</font>{SOURCE}<font color=white>"</font>'
            '<a style="color:#fff" href="https://example.org">Ames</a></p>',
        ),
    ],
    ids=["docx", "html"],
)
def test_white_quotation_marks_and_citation_are_no_attribution(check_content, name, content):
    findings = {finding.code: finding for finding in check_content(name, content).warnings}
    assert findings["copied"].attribution == "none"
    assert findings["hidden-text"].source is None
    assert "Ames" in findings["hidden-text"].message


def test_white_padding_does_not_change_the_similarity(check_content):
    own_text = "My own paragraph wanders off to consider bicycles, their gears and their bells."
    body = f"<w:p>{build_docx_run(SOURCE)}</w:p><w:p>{build_docx_run(own_text)}</w:p>"
    padding = f"<w:p>{build_run(PADDING, WHITE_RUN)}</w:p>"
    expected = check_content("plain.docx", build_docx(body))
    result = check_content("padded.docx", build_docx(padding + body + padding))
    assert get_warning_codes(result) == ["copied", "hidden-text"]
    assert (result.words, result.similarity) == (expected.words, expected.similarity)


def test_padding_in_a_footnote_is_reported(check_content):
    body = f'<w:p>{build_docx_run("Mine.")}<w:r><w:footnoteReference w:id="1"/></w:r></w:p>'
    note = f'<w:footnote w:id="1"><w:p>{build_run(PADDING, WHITE_RUN)}</w:p></w:footnote>'
    result = check_content("note.docx", build_docx(body, note))
    assert get_warning_codes(result) == ["hidden-text"]
    assert result.similarity == 0


@pytest.mark.parametrize(
    "html",
    [
        "<p>My own words.<span hidden>check this</span></p>",
        f'<p>My own words.<span class="sr-only" style="position:absolute;left:-9999px">{PADDING}',
    ],
    ids=["stray", "screen-reader"],
)
def test_hidden_text_without_an_effect_is_no_warning(check_content, html):
    result = check_content("honest.html", html)
    assert (result.findings, result.words) == ([], 3)


def build_docx_probe(run="", paragraph="", styles="", prefix="", suffix=""):
    probe = f"<w:p><w:pPr>{paragraph}</w:pPr>{build_run('probe', run)}</w:p>"
    return "a.docx", build_docx(prefix + probe + suffix, styles=styles)


def build_odt_probe(text_style, paragraph_style=""):
    span = f'<text:span text:style-name="{text_style}">probe</text:span>'
    return "a.odt", build_odt(
        f'<text:p text:style-name="{paragraph_style}">{span}</text:p>', ODT_STYLES
    )


VANISH_STYLES = build_style("A", "<w:vanish/>") + build_style("B", "", "A")
THEME = build_xml(
    "a:theme",
    '<a:themeElements><a:clrScheme><a:lt1><a:sysClr val="window" lastClr="FFFFFF"/></a:lt1>'
    "</a:clrScheme></a:themeElements>",
)
HIDDEN_PROBES = {
    "docx-inherited-style": build_docx_probe('<w:rStyle w:val="B"/>', styles=VANISH_STYLES),
    "docx-highlight": build_docx_probe('<w:highlight w:val="black"/>'),
    "docx-shading": build_docx_probe('<w:color w:val="102040"/>', NAVY_SHADING),
    "docx-narrow": build_docx_probe('<w:w w:val="1"/>'),
    "docx-off-page": build_docx_probe(paragraph='<w:ind w:left="-40000"/>'),
    "docx-theme": (
        "a.docx",
        add_docx_part(
            build_docx_probe('<w:color w:val="000000" w:themeColor="background1"/>')[1],
            "theme",
            "theme.xml",
            THEME,
        ),
    ),
    "odt-tiny": build_odt_probe("Tiny"),
    "odt-display": build_odt_probe("None"),
    "rtf-toggle": ("a.rtf", build_rtf(r"\v probe\v0  shown")),
    "rtf-plain": ("a.rtf", build_rtf(r"\fs2 probe\plain  shown")),
    "pptx-white": ("a.pptx", build_slide(build_shape("probe", PPTX_WHITE))),
    "pptx-no-fill": ("a.pptx", build_slide(build_shape("probe", "<a:noFill/>"))),
    "html-specificity": (
        "a.html",
        "<style>#a{font-size:0} .b{font-size:1em}</style><p id=a class=b>probe",
    ),
    "html-variable": ("a.html", "<style>:root{--c:white} p{color:var(--c)}</style><p>probe"),
    "html-blocks": ("a.html", '<div style="opacity:0">\n\n<p>probe</p>\n\n</div><p>shown'),
    "html-optional-end-tag": ("a.html", "<p hidden>probe<p>shown"),
}
VISIBLE_PROBES = {
    "docx-toggled-twice": build_docx_probe(
        '<w:rStyle w:val="B"/>', '<w:pStyle w:val="A"/>', VANISH_STYLES
    ),
    "docx-direct-override": build_docx_probe(
        '<w:rStyle w:val="A"/><w:vanish w:val="0"/>', styles=VANISH_STYLES
    ),
    "docx-dark-cell": build_docx_probe(
        WHITE_RUN,
        prefix=f"<w:tbl><w:tr><w:tc><w:tcPr>{NAVY_SHADING}</w:tcPr>",
        suffix="</w:tc></w:tr></w:tbl>",
    ),
    "docx-automatic-color": build_docx_probe(paragraph='<w:shd w:val="clear" w:fill="000000"/>'),
    "docx-cover-picture": build_docx_probe(
        WHITE_RUN, prefix='<w:p><w:r><a:anchor behindDoc="1"/></w:r></w:p>'
    ),
    "docx-yellow": build_docx_probe('<w:color w:val="FFFF00"/>'),
    "odt-dark-paragraph": build_odt_probe("White", "Navy"),
    "rtf-dark-cell": (
        "a.rtf",
        build_rtf(RTF_COLORS + r"\trowd\cellx9\clcbpat2\cellx99\intbl a\cell\cf1 probe\cell\row"),
    ),
    "pptx-dark-slide": ("a.pptx", build_slide(build_shape("probe", PPTX_WHITE), PPTX_NAVY)),
    "pptx-dark-shape": ("a.pptx", build_slide(build_shape("probe", PPTX_WHITE, PPTX_NAVY))),
    "pptx-picture": ("a.pptx", build_slide("<p:pic/>" + build_shape("probe", PPTX_WHITE))),
    "html-dark-page": ("a.html", "<style>body{background:#123;color:#fff}</style><body><p>probe"),
    "html-picture": ("a.html", '<p style="background:url(a.png);color:#fff">probe'),
    "html-external": ("a.html", '<link rel=stylesheet href=a.css><p style="color:#fff">probe'),
    "html-tab": (
        "a.html",
        "<style>.tab{display:none}.tab.on{display:block}</style><div class=tab>probe",
    ),
    "html-print": ("a.html", "<style>@media print{p{display:none}}</style><p>probe"),
    "html-comment": ("a.html", "<!-- <div hidden>\n\n<style>p{display:none}</style> --><p>probe"),
}


@pytest.mark.parametrize("case", HIDDEN_PROBES)
def test_invisible_formatting_is_masked(case):
    document = parse_content(*HIDDEN_PROBES[case])
    assert get_annotated_texts(document, "hidden") == ["probe"]
    assert get_normalized_prose(document) == ("shown" if "shown" in document.text.raw else "")


@pytest.mark.parametrize("case", VISIBLE_PROBES)
def test_visible_formatting_is_prose(case):
    document = parse_content(*VISIBLE_PROBES[case])
    assert get_annotated_texts(document, "hidden") == []
    assert "probe" in get_normalized_prose(document)


CHUNKS = {
    "chunk.html": f"<html><body><p>{SOURCE}</p></body></html>",
    "chunk.mht": "MIME-Version: 1.0\nContent-Type: text/html; charset=utf-8\n"
    f"Content-Transfer-Encoding: quoted-printable\n\n<p>{SOURCE.replace('e', '=65')}</p>",
    "chunk.rtf": build_rtf(SOURCE),
    "chunk.txt": SOURCE,
    "chunk.docx": build_docx(f"<w:p>{build_docx_run(SOURCE)}</w:p>"),
}


@pytest.mark.parametrize("name", CHUNKS)
def test_alt_chunk_is_checked(check_content, name):
    content = add_docx_part(build_docx('<w:altChunk r:id="r0"/>'), "aFChunk", name, CHUNKS[name])
    result = check_content("chunk.docx", content)
    assert (get_warning_codes(result), result.words) == (["copied"], len(WORDS))


@pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")
@pytest.mark.parametrize("name", ["picture.docx", "picture.odt", "picture.pptx"])
def test_large_picture_is_read(check_content, name):
    image = Image.new("L", (900, 220), 255)
    ImageDraw.Draw(image).text((20, 20), textwrap.fill(SOURCE, 60), font_size=26, spacing=12)
    image.save(buffer := io.BytesIO(), "PNG")
    relationships = build_relationships(("image", "/a.png"))
    packages = {
        "picture.docx": build_docx('<w:p><w:r><a:blip r:embed="r0"/></w:r></w:p>'),
        "picture.odt": build_odt('<draw:frame width="6in"><draw:image href="a.png"/></draw:frame>'),
        "picture.pptx": build_slide(
            '<p:pic><p:blipFill><a:blip r:embed="r0"/></p:blipFill></p:pic>'
        ),
    }
    parts = {"a.png": buffer.getvalue()}
    if name == "picture.docx":
        parts["word/_rels/document.xml.rels"] = relationships
    elif name == "picture.pptx":
        parts["ppt/slides/_rels/slide1.xml.rels"] = relationships
    assert get_warning_codes(check_content(name, add_parts(packages[name], parts))) == ["copied"]


def test_missing_alt_chunk_gives_a_notice(check_content):
    content = build_docx(f'<w:p>{build_docx_run("Mine.")}</w:p><w:altChunk r:id="r9"/>')
    assert "imported content was not read" in check_content("a.docx", content).notices[0]


def test_bibliography_markup_does_not_excuse_prose(check_content):
    html = f'<section id="cultural-references"><p>{SOURCE}</p></section>'
    paragraph = (
        f'<w:p><w:pPr><w:pStyle w:val="Bibliography"/></w:pPr>{build_docx_run(SOURCE)}</w:p>'
    )
    docx = build_docx(paragraph, styles=build_style("Bibliography", ""))
    assert get_warning_codes(check_content("a.html", html)) == ["copied"]
    assert get_warning_codes(check_content("a.docx", docx)) == ["copied"]


@pytest.mark.parametrize(
    ("report_format", "expected"),
    [
        ("text", "Salt⟦x⟧marshes"),
        ("html", "Salt<b>x</b>marshes"),
        ("sarif", '"ruleId": "hidden-text"'),
    ],
)
def test_report_shows_the_hidden_text(references, report_format, expected):
    (references.parent / "report.docx").write_bytes(build_white_letter_docx())
    arguments = "report.docx", "--references", "references", "--format", report_format
    assert expected in run_plagls(references.parent, "check", *arguments)


def test_compare_reports_hidden_text_that_the_class_does_not_share(tmp_path):
    instructions = f"<p hidden>{PADDING}</p>"
    (tmp_path / "ann.html").write_text(f"{instructions}<p>{SOURCE}</p>")
    (tmp_path / "bob.html").write_text(instructions + SPLIT_COPIES["white.html"])
    (tmp_path / "cho.html").write_text(f"{instructions}<p>Bicycles have gears and bells.</p>")
    report = json.loads(run_plagls(tmp_path, "compare", ".", "--format", "json"))
    codes = {
        student["name"]: sorted(finding["code"] for finding in student["documents"][0]["findings"])
        for student in report["students"]
    }
    assert codes == {"ann": ["copied"], "bob": ["copied", "hidden-text"], "cho": []}
