from lsp.client import LspClient, create_position
from lsp.courses import LspCourse
from lsp.texts import TIDES


def test_editing_a_style_element_updates_earlier_text(shared_course: LspCourse, editor: LspClient):
    paragraph = "<i>x</i>".join(TIDES.split())
    html = f"<p>{paragraph}</p>\n\n<hr>\n\n<hr>\n\n<style>\ni {{ color: white }}\n</style>\n"
    essay = editor.open_document(shared_course.get_uri("page.html"), html)
    assert [d["code"] for d in essay.wait_for_diagnostics(2)] == ["copied", "hidden-text"]
    assert "Hidden text splits or joins words" in essay.request_hover(create_position(0, 30))
    essay.replace_range(create_position(7), create_position(7, 1), "b")
    assert essay.wait_for_diagnostics(0) == []
