import os
from pathlib import Path

from lsp.client import LspClient, create_position, wait_until
from lsp.courses import LspCourse
from lsp.texts import BEES, ESSAY, GLACIERS, ORIGINAL, TIDES
from parsing.file_builders import build_pdf, draw_pdf_column


def get_range_text(text, lsp_range):
    lines = text.split("\n")[lsp_range["start"]["line"] : lsp_range["end"]["line"] + 1]
    lines[-1] = lines[-1][: lsp_range["end"]["character"]]
    return " ".join("\n".join(lines)[lsp_range["start"]["character"] :].split())


def test_definition_opens_the_source_at_the_passage(shared_course: LspCourse, editor: LspClient):
    essay = editor.open_document(shared_course.get_uri(), ESSAY)
    essay.wait_for_diagnostics(1)
    assert essay.send_request("textDocument/definition", create_position(2, 5)) == {
        "uri": shared_course.get_uri("references/tides.txt"),
        "range": {"start": create_position(2), "end": create_position(2, len(TIDES))},
    }
    assert essay.send_request("textDocument/definition", create_position(0, 5)) is None


def test_a_pdf_opens_as_a_private_text_file_that_is_deleted_with_the_reference(course: LspCourse):
    pages = ([f"{part}." for part in text[:-1].split(". ")] for text in (GLACIERS, BEES))
    pdf_path = course.write_file(
        "references/bees.pdf",
        build_pdf(*(draw_pdf_column(40, 100, page, size=8) for page in pages)),
    )
    course.write_file("references/long.txt", "📚 " + "Far off. " * 2000 + ORIGINAL)
    editor = course.start_editor()
    essay = editor.open_document(course.get_uri(), f"{BEES}\n\nAnd so to bed.\n\n{ORIGINAL}")
    essay.wait_for_diagnostics(2)
    assert "page 2" in essay.request_hover(create_position(0, 5))
    assert essay.send_request("textDocument/definition", create_position(4, 5))["range"][
        "start"
    ] == create_position(0, 18_003)

    location = essay.send_request("textDocument/definition", create_position(0, 5))
    path = Path.from_uri(location["uri"])
    text = path.read_text(encoding="utf-8")
    assert path.name == "bees.pdf.txt" and path.is_relative_to(course.cache_directory)
    assert get_range_text(text, location["range"]) == BEES
    assert os.name == "nt" or not (path.stat().st_mode | path.parent.stat().st_mode) & 0o077
    assert (
        "reference"
        in editor.open_document(location["uri"], text).wait_for_status("unchecked")["message"]
    )

    pdf_path.unlink()
    essay.wait_for_diagnostics(1)
    wait_until(lambda: not path.exists())
