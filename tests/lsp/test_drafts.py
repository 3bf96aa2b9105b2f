"""Binary drafts, notebook cells and exported reports."""

from base64 import b64decode
from io import BytesIO
from zipfile import ZipFile

import pytest
from lsp.client import ErrorResponse, LspClient, create_position, wait_for_port
from lsp.courses import LspCourse
from lsp.texts import BEES, ESSAY, GLACIERS, ORIGINAL, TIDES
from parsing.file_builders import build_docx, build_docx_run, build_pdf, draw_pdf_column

from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, ImportRecord, encode_manifest


def build_essay(*paragraphs):
    return build_docx("".join(f"<w:p>{build_docx_run(text)}</w:p>" for text in paragraphs))


def open_draft(editor: LspClient, path):
    uri = path.as_uri().replace("file:", "plagls-draft:", 1)
    text = editor.send_request("plagls/draftText", {"uri": uri})["text"]
    return editor.open_document(uri, text, "plaintext")


def request_report(document, output_format="html"):
    params = {"textDocument": document.identifier, "format": output_format}
    return b64decode(document.client.send_request("plagls/report", params)["content"])


def test_a_word_draft_is_checked_on_each_save(course: LspCourse):
    editor = course.start_editor()
    essay = open_draft(editor, course.write_file("my essay.docx", build_essay(ORIGINAL, TIDES)))
    [warning] = essay.wait_for_diagnostics(1)
    [finding] = essay.send_request("plagls/findings")["findings"]
    assert (finding["place"], finding["text"]) == ("paragraph 2", TIDES)
    actions = essay.request_code_actions(warning["range"]["start"])
    assert [action["title"].split()[0] for action in actions] == ["Ignore", "Ignore"]
    assert b"tides.txt" in ZipFile(BytesIO(request_report(essay, "docx"))).read("word/comments.xml")

    course.write_file("my essay.docx", b"PK\x03\x04 truncated")
    assert editor.send_request("plagls/draftText", essay.identifier) == {"text": ""}
    assert essay.wait_for_status("error")["message"].startswith("my essay.docx: ")
    with pytest.raises(ErrorResponse):
        request_report(essay)

    course.write_file("my essay.docx", build_essay(ORIGINAL))
    assert editor.send_request("plagls/draftText", essay.identifier)["text"].strip() == ORIGINAL
    assert essay.wait_for_status("ready")["warnings"] == 0


def test_a_pdf_draft_has_page_numbers(shared_course: LspCourse, editor: LspClient):
    pages = (draw_pdf_column(40, 100, text.split(", "), size=6) for text in (ORIGINAL, TIDES))
    essay = open_draft(editor, shared_course.write_file("paper.pdf", build_pdf(*pages)))
    essay.wait_for_diagnostics(1)
    assert essay.send_request("plagls/findings")["findings"][0]["place"] == "page 2"
    with pytest.raises(ErrorResponse, match=r"only to a \.docx"):
        request_report(essay, "docx")


def test_notebook_cells_are_checked_separately(shared_course: LspCourse, editor: LspClient):
    path = shared_course.get_uri("notes.ipynb").removeprefix("file://")
    copied, original = (
        editor.open_document(f"vscode-notebook-cell://{authority}{path}#W{index}s", text)
        for index, (authority, text) in enumerate([("", ESSAY), ("remote-host", ORIGINAL)])
    )
    copied.wait_for_diagnostics(1)
    assert original.wait_for_status("ready")["warnings"] == 0
    assert "moon" in copied.request_hover(create_position(2, 5))


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_report_has_ignored_findings_and_no_private_data(course: LspCourse, is_remote):
    course.write_file("plagls.toml", 'public = ["references/tides.txt"]')
    course.write_file("plagls-ignore.toml", '[[source]]\npath = "references"')
    course.write_file("references/old/secret.txt", f"{BEES} Secret ending.")
    record = ImportRecord("export", "1", (), student="Secret Pupil")
    manifest = encode_manifest({"secret.txt": record})
    course.write_file(f"references/old/{IMPORT_MANIFEST_NAME}", manifest)
    course.write_file("references/restricted.txt", GLACIERS)
    if is_remote:
        editor = course.connect_client(wait_for_port(course.start_server("--port", 0))).initialize()
    else:
        editor = course.start_editor()
    text = f"{ESSAY}\n{ORIGINAL}\n\n{BEES}\n\n{ORIGINAL}\n\n{GLACIERS}"
    html = request_report(editor.open_document("untitled:essay", text)).decode()
    assert "tides.txt" in html and "waggle" in html
    assert "secret" not in html.lower() and str(course.root) not in html
    assert ("restricted.txt" in html) != is_remote


def test_a_report_covers_the_included_files(shared_course: LspCourse, editor: LspClient):
    shared_course.write_file("thesis/one.tex", ESSAY)
    text = "\\documentclass{report}\n\\begin{document}\n\\include{one}\n\\end{document}\n"
    thesis = editor.open_document(shared_course.write_file("thesis/main.tex", text).as_uri(), text)
    report = editor.send_request("plagls/report", {"textDocument": thesis.identifier})
    assert report["summary"].startswith("1 warning")
    html = b64decode(report["content"]).decode()
    assert "estuaries" in html and str(shared_course.root) not in html
