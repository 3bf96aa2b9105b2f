"""`plagls check` reports the same findings for one essay in every format and encoding."""

import json
import unicodedata
from textwrap import wrap

from parsing.file_builders import (
    build_docx,
    build_docx_run,
    build_epub,
    build_odt,
    build_pdf,
    build_pptx,
    build_pptx_shape,
    build_rtf,
    draw_pdf_column,
)

from plagls.cli import main

COPIED_TEXT = (
    "Each café on the quay raises its tables onto trestles before the équinoxe, because the "
    "highest water of the year covers the cobbles for nearly an hour."
)
QUOTED_TEXT = (
    "The moon drags two bulges of water around the planet, and the land turns beneath them, so "
    "most coasts see the sea rise twice in a day."
)
ESSAY_PARAGRAPHS = [
    "I grew up inland, and never gave any of this a thought until last summer.",
    COPIED_TEXT,
    "That surprised me, so I went to the library and looked for an explanation.",
    f"“{QUOTED_TEXT}” (Example, 2019)",
]


def format_paragraphs(template):
    return "".join(template.format(paragraph) for paragraph in ESSAY_PARAGRAPHS)


def build_essay_files():
    text = format_paragraphs("{}\n\n")
    wrapped = "\n\n".join("\n".join(wrap(paragraph, 70)) for paragraph in ESSAY_PARAGRAPHS)
    markups = {
        "a.md": "---\ntitle: Quay\n---\n" + text.replace("trestles", "*trestles*"),
        "a.qmd": "```{r}\nx\n```\n" + wrapped,
        "a.tex": text.replace("é", "\\'e").replace("“", "``").replace("”", "''"),
        "a.html": format_paragraphs("<p>{}</p>\n").replace("é", "&eacute;"),
        "a.rst": wrapped.replace("trestles", "**trestles**"),
        "a.typ": "#set page(margin: 1in)\n" + text.replace("trestles", "#emph[trestles]"),
        "a.ipynb": json.dumps({"cells": [{"cell_type": "markdown", "source": text}]}),
    }
    return {name: source.encode() for name, source in markups.items()} | {
        "plain.txt": text.encode(),
        "UPPER.TXT": wrapped.encode("utf-8-sig"),
        "wide.txt": wrapped.replace("\n", "\r\n").encode("utf-16"),
        "legacy.txt": wrapped.replace("\n", "\r").encode("cp1252"),
        "decomposed.md": unicodedata.normalize("NFD", text).encode(),
        "a.docx": build_docx(
            "".join(f"<w:p>{build_docx_run(paragraph)}</w:p>" for paragraph in ESSAY_PARAGRAPHS)
        ),
        "a.odt": build_odt(format_paragraphs("<text:p>{}</text:p>")),
        "a.rtf": build_rtf(format_paragraphs("{}\\par ")),
        "a.epub": build_epub(format_paragraphs("<p>{}</p>")),
        "a.pptx": build_pptx(*map(build_pptx_shape, ESSAY_PARAGRAPHS)),
        "a.pdf": build_pdf(draw_pdf_column(50, 100, wrapped.split("\n"))),
    }


def test_essay_has_the_same_findings_in_every_format(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PLAGLS_CACHE_DIR", str(tmp_path / "cache"))
    for directory in ("references", "essays"):
        (tmp_path / directory).mkdir()
    reference_pdf = build_pdf(
        draw_pdf_column(50, 100, ["Harbour towns"]), draw_pdf_column(50, 100, wrap(COPIED_TEXT, 70))
    )
    (tmp_path / "references" / "quay.pdf").write_bytes(reference_pdf)
    (tmp_path / "references" / "tides.pptx").write_bytes(build_pptx(build_pptx_shape(QUOTED_TEXT)))
    files = build_essay_files()
    for name, data in (files | {"~$a.docx": b"lock", "old.doc": b"old"}).items():
        (tmp_path / "essays" / name).write_bytes(data)

    assert main(["check", "essays", "--format", "json", "--style", "off"]) == 1

    report = json.loads(capsys.readouterr().out)
    assert [skipped["path"][-7:] for skipped in report["skipped"]] == ["old.doc"]
    assert len(report["documents"]) == len(files)
    for document in report["documents"]:
        actual = [
            (
                finding["code"],
                finding["attribution"],
                finding["source"]["page"],
                finding["source"]["text"],
            )
            for finding in document["findings"]
        ]
        expected = [
            ("copied", "none", 2, COPIED_TEXT),
            ("copied", "quoted-and-cited", 1, QUOTED_TEXT),
        ]
        assert actual == expected, document["path"]
