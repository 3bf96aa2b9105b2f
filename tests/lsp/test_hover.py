import re

import pyromark
from lsp.client import LspClient, create_position
from lsp.courses import LspCourse
from lsp.texts import BEES, ESSAY, TIDES, generate_text


def test_hover_names_the_source_and_highlights_the_shared_words(
    shared_course: LspCourse, editor: LspClient
):
    essay = editor.open_document(
        shared_course.get_uri(), ESSAY.replace("every harbour", "each port")
    )
    essay.wait_for_diagnostics(1)
    html = pyromark.html(essay.request_hover(create_position(2, 10)))
    assert re.search(r"<strong>tides.txt</strong>, line 3 · score [01]\.\d\d", html)
    assert "<strong>The moon drags two bulges of water around the planet, and</strong>" in html
    assert " every harbour <strong>meets" in html
    assert "cite its source" in html
    assert essay.request_hover(create_position(0, 10)) is None


def test_hover_follows_edits_that_are_not_checked_yet(shared_course: LspCourse, editor: LspClient):
    essay = editor.open_document(shared_course.get_uri(), ESSAY)
    essay.wait_for_diagnostics(1)
    essay.replace_range(create_position(0), create_position(0), generate_text(50_000))
    hover = essay.send_request("textDocument/hover", create_position(2002, 10))
    assert hover["range"] == {
        "start": create_position(2002),
        "end": create_position(2002, len(TIDES)),
    }
    essay.close()


def test_source_markup_is_escaped_and_a_long_passage_is_truncated_around_the_pointer(
    course: LspCourse,
):
    markup = "![x](http://x.test/a) <b>[y](command:z)</b> `q` $(bug) www.x.test &amp; \x1b\u202e"
    text_with_markup = BEES.replace("darkness", f"{markup} darkness")
    course.write_file("references/*[a](b)_.txt", text_with_markup)
    book = generate_text(3000)
    course.write_file("references/book.txt", book)
    editor = course.start_editor()
    essay = editor.open_document(course.get_uri("a.txt"), text_with_markup)
    essay.wait_for_diagnostics(predicate=bool)
    html = pyromark.html(
        essay.request_hover(create_position(0, 5)), options=pyromark.Options.ENABLE_GFM
    )
    assert set(re.findall(r"<(\w+)", html)) == {"p", "strong", "blockquote"}
    assert "*[a](b)_.txt" in html and "command:z" in html
    assert not re.search(r"[\x1b\u202e]|\*\*", html)

    essay = editor.open_document(course.get_uri(), book)
    essay.wait_for_diagnostics(1)
    hover = essay.request_hover(create_position(60, 100))
    assert book.split("\n")[60].split()[15].rstrip(".") in hover
    assert len(hover) < 1500 and hover.count("…") == 2
