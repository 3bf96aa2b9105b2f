"""Builds minimal files of each extracted format, following the format's specification."""

import io
import zipfile
from xml.sax.saxutils import escape

OOXML_URI = "http://schemas.openxmlformats.org"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{uri}"'
    for prefix, uri in {
        "w": f"{OOXML_URI}/wordprocessingml/2006/main",
        "r": f"{OOXML_URI}/officeDocument/2006/relationships",
        "mc": f"{OOXML_URI}/markup-compatibility/2006",
        "m": f"{OOXML_URI}/officeDocument/2006/math",
        "a": f"{OOXML_URI}/drawingml/2006/main",
        "p": f"{OOXML_URI}/presentationml/2006/main",
        "dc": "http://purl.org/dc/elements/1.1/",
        "fo": "urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0",
        **{
            name: f"urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"
            for name in ("office", "text", "style", "draw")
        },
    }.items()
)


def build_zip(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content, zipfile.ZIP_STORED if name == "mimetype" else None)
    return buffer.getvalue()


def build_xml(root, content):
    return f"<{root} {NAMESPACES}>{content}</{root}>"


def build_relationships(*links):
    entries = (
        f'<Relationship Id="r{index}" Type="{OOXML_URI}/{kind}" Target="{target}"/>'
        for index, (kind, target) in enumerate(links)
    )
    return build_xml("Relationships", "".join(entries))


def build_docx_run(text):
    return f"<w:r><w:t>{escape(text)}</w:t></w:r>"


def build_docx(body, footnotes="", styles="", properties=""):
    return build_zip(
        {
            "_rels/.rels": build_relationships(("officeDocument", "word/document.xml")),
            "word/_rels/document.xml.rels": build_relationships(
                ("footnotes", "footnotes.xml"), ("styles", "/word/styles.xml")
            ),
            "word/document.xml": build_xml("w:document", f"<w:body>{body}</w:body>"),
            "word/footnotes.xml": build_xml("w:footnotes", footnotes),
            "word/styles.xml": build_xml("w:styles", styles),
            "docProps/core.xml": build_xml("coreProperties", properties),
        }
    )


def build_pptx_shape(text, placeholder_type="body"):
    return (
        f'<p:sp><p:nvSpPr><p:nvPr><p:ph type="{placeholder_type}"/></p:nvPr></p:nvSpPr>'
        f"<p:txBody><a:p><a:r><a:t>{escape(text)}</a:t></a:r></a:p></p:txBody></p:sp>"
    )


def build_pptx(*slides, last_notes=""):
    # Part names are in reverse order, because only presentation.xml defines the slide order.
    names = [f"slides/slide{len(slides) - index}.xml" for index in range(len(slides))]
    slide_ids = "".join(
        f'<p:sldId id="{256 + index}" r:id="r{index}"/>' for index in range(len(slides))
    )
    return build_zip(
        {
            "_rels/.rels": build_relationships(("officeDocument", "ppt/presentation.xml")),
            "ppt/presentation.xml": build_xml(
                "p:presentation", f"<p:sldIdLst>{slide_ids}</p:sldIdLst>"
            ),
            "ppt/_rels/presentation.xml.rels": build_relationships(
                *(("slide", name) for name in names)
            ),
            "ppt/slides/_rels/slide1.xml.rels": build_relationships(("notesSlide", "../notes.xml")),
            "ppt/notes.xml": build_xml("p:notes", last_notes),
        }
        | {
            f"ppt/{name}": build_xml("p:sld", slide)
            for name, slide in zip(names, slides, strict=True)
        }
    )


def build_odt(body, styles="", manifest=""):
    content = f"{styles}<office:body><office:text>{body}</office:text></office:body>"
    return build_zip(
        {
            "mimetype": "application/vnd.oasis.opendocument.text",
            "content.xml": build_xml("office:document-content", content),
            "META-INF/manifest.xml": build_xml("manifest", manifest),
        }
    )


def build_epub(*chapters, metadata="", encryption_xml=""):
    indices = range(len(chapters))
    items = "".join(
        f'<item id="c{index}" href="part%20{index}.xhtml"/>' for index in reversed(indices)
    )
    spine = "".join(f'<itemref idref="c{index}"/>' for index in indices)
    head = '<?xml version="1.0" encoding="UTF-8"?><html><head><title/></head>'
    return build_zip(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": build_xml("container", '<rootfile full-path="b/book.opf"/>'),
            "META-INF/encryption.xml": build_xml("encryption", encryption_xml),
            "b/book.opf": build_xml("package", metadata + items + spine),
        }
        | {
            f"b/part {index}.xhtml": f"{head}<body>{chapters[index]}</body></html>"
            for index in indices
        }
    )


def build_rtf(body):
    escaped = "".join(letter if letter.isascii() else rf"\u{ord(letter)}?" for letter in body)
    return (r"{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Times;}}" + escaped + "}").encode()


def draw_pdf_line(x, y, text, size=10, is_rotated=False):
    """Return operators that draw `text`. `y` increases downward; a glyph is 0.6 * `size` wide."""
    matrix = f"0 1 -1 0 {y} {x}" if is_rotated else f"1 0 0 1 {x} {800 - y}"
    return f"BT /F {size} Tf {matrix} Tm <{text.encode('cp1252').hex()}> Tj ET\n"


def draw_pdf_column(x, y, texts, **style):
    return [draw_pdf_line(x, y + 12 * row, text, **style) for row, text in enumerate(texts)]


PDF_FULL_PAGE_IMAGE = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"


def build_pdf(*pages, trailer=""):
    """Each of `pages` is a list of content stream fragments."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>",
    ]
    for stream in map("".join, pages):
        objects += [
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800]"
            f" /Resources << /Font << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R >>",
            f"<< /Length {len(stream)} >>\nstream\n{stream}\nendstream",
        ]
    body = "%PDF-1.4\n"
    xref_table = f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for object_number, content in enumerate(objects, 1):
        xref_table += f"{len(body):010} 00000 n \n"
        body += f"{object_number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}"
    return f"{body}{xref_table}{end}\n%%EOF".encode()
