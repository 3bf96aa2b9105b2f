"""A writer checks a file of their own, which the server does not keep."""

import io
import zipfile
from base64 import b64decode

from cache_contents import read_cache_bytes
from courses.builders import generate_paragraph
from lxml import html
from parsing.file_builders import build_docx, build_docx_run
from web.classroom import READING, get_text

from plagls.archive.models import Role
from plagls.services.principals import Principal


def build_draft(*seeds):
    paragraphs = (f"<w:p>{build_docx_run(generate_paragraph(seed))}</w:p>" for seed in seeds)
    return "essay.docx", build_docx("".join(paragraphs))


def test_word_file_is_returned_with_comments(site):
    files = {"draft": build_draft(20, 5), "sources": ("reading.txt", READING)}
    page = html.fromstring(site.owner.post("/check", files=files).text)
    assert "reading.txt" in get_text(page)
    (link,) = page.xpath("//a[@download='essay-checked.docx']/@href")
    with zipfile.ZipFile(io.BytesIO(b64decode(link.partition(",")[2]))) as document:
        assert b"Same wording as reading.txt" in document.read("word/comments.xml")


def test_unreadable_draft_gets_its_reason(site):
    response = site.owner.post("/check", files={"draft": ("essay.docx", b"PK\x03\x04broken")})
    assert response.status_code == 400
    assert "essay.docx was not checked" in response.text


def test_student_is_compared_only_with_public_readings(site, classroom):
    principal = Principal(Role.STUDENT, site.add_person("Fay Gould"), classroom.course_id)
    client = site.create_session_client(principal)

    def check_draft():
        """Paragraph 5 is the reading's, and paragraph 3 a classmate's."""
        files = {"draft": build_draft(20, 5, 21, 3)}
        response = client.post(f"{classroom.course_url}/check", files=files)
        return get_text(html.fromstring(response.text))

    assert "nothing was compared" in check_draft()
    (form,) = classroom.get_page(classroom.course_url).xpath("//form[.//*[@name='is_public']]")
    classroom.post_form(form.action, {"is_public": "true"})
    text = check_draft()
    assert generate_paragraph(5)[:40] in text
    assert "private source" not in text
    assert "reading.txt" in text
    assert generate_paragraph(20)[:40].encode() not in read_cache_bytes(site.archive.data_directory)


def test_sources_with_the_same_name_are_both_compared(site):
    sources = [("sources", ("notes.txt", generate_paragraph(seed))) for seed in (30, 31)]
    response = site.owner.post("/check", files=[("draft", build_draft(30, 20, 31)), *sources])
    text = get_text(html.fromstring(response.text))
    assert "Same wording as notes.txt" in text
    assert "Same wording as notes (2).txt" in text
