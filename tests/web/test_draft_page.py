"""The draft page's route and WebSocket."""

import logging

import pytest
from cache_contents import read_cache_bytes
from courses.builders import generate_essay, generate_paragraph
from lxml import html
from sqlalchemy import delete, select
from web.draft_client import DraftClient, connect_socket
from web.harness import TIMEOUT_SECONDS
from websockets.exceptions import ConnectionClosed, InvalidStatus

from plagls.archive.models import AuditEvent, LoginSession, Role
from plagls.archive.repository import IncomingFile
from plagls.core.filesystem import get_cache_directory
from plagls.services.coursework import add_readings
from plagls.services.principals import Principal
from plagls.web import draft_page, lsp_courses


def create_page_url(site, course_id, name="Ada Byrne", session_course_id=None):
    principal = Principal(Role.STUDENT, site.add_person(name), session_course_id or course_id)
    client = site.create_session_client(principal)
    return str(client.base_url.join(f"courses/{course_id}/draft"))


@pytest.fixture
def course_id(site):
    return site.add_assignment().course_id


def test_draft_is_compared_only_with_the_current_public_readings(
    site, classroom, monkeypatch, caplog
):
    monkeypatch.setattr(lsp_courses, "POLL_INTERVAL_SECONDS", 0.05)
    caplog.set_level(logging.DEBUG, "plagls")
    reading_url = f"{classroom.course_url}/readings/1"
    # Paragraph 5 is in the reading, 3 is a classmate's, and 2 is Ada's own earlier work.
    text = generate_essay(20, 5, 21, 3, 22, 2)
    with connect_socket(create_page_url(site, classroom.course_id)) as socket:
        client = DraftClient(socket, text)
        client.wait_for_state("empty")
        assert client.diagnostics == []

        classroom.post_form(reading_url, {"is_public": "true"})
        client.wait_for_state("ready")
        (diagnostic,) = client.diagnostics
        position = diagnostic["range"]["start"]
        assert text.splitlines()[position["line"]] in generate_paragraph(5)
        params = {"textDocument": client.document, "position": position}
        hover = client.send_request("textDocument/hover", params)["result"]["contents"]["value"]
        assert hover.startswith("reading.txt")

        with site.archive.begin_read() as session:
            actions = session.scalars(select(AuditEvent.action)).all()
        assert not [action for action in actions if "draft" in action]
        original_text = generate_paragraph(20)[:40]
        for directory in (site.archive.data_directory, get_cache_directory()):
            assert original_text.encode() not in read_cache_bytes(directory)
        assert original_text not in caplog.text

        classroom.post_form(reading_url, {"is_public": "false"})
        client.wait_for_state("empty")
        assert client.diagnostics == []
        response = client.send_request("plagls/sourceText", {"uri": "plagls-source:/reading.txt"})
        assert generate_paragraph(6)[:40] not in str(response)


def test_unreadable_public_reading_is_reported(site, course_id):
    with site.archive.begin_write() as session:
        files = [IncomingFile("broken.docx", b"PK\x03\x04broken")]
        add_readings(session, site.archive.blobs, None, course_id, files, is_public=True)
    with connect_socket(create_page_url(site, course_id)) as socket:
        client = DraftClient(socket, generate_paragraph(20))
        client.wait_for_state("empty")
        assert any("could not be read" in notice for notice in client.status["notices"])


def test_client_cannot_read_a_file_or_reindex(site, course_id, tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text(generate_paragraph(30))
    with connect_socket(create_page_url(site, course_id)) as socket:
        client = DraftClient(socket, "", path.as_uri())
        response = client.send_request("plagls/sourceText", {"uri": path.as_uri()})
        assert generate_paragraph(30)[:40] not in str(response)
        response = client.send_request("workspace/executeCommand", {"command": "plagls.reindex"})
        assert response["error"]["code"] == 4003


def test_oversized_message_closes_the_socket_with_the_limit(site, course_id):
    with connect_socket(create_page_url(site, course_id)) as socket:
        DraftClient(socket, "word " * 1_000_000)
        assert any("over this course daemon's limit" in message for message in socket)


def test_socket_refuses_other_courses_and_origins(site, course_id):
    other_course_id = site.add_assignment().course_id
    attempts = [
        (f"{site.url}/courses/{course_id}/draft", None),
        (create_page_url(site, course_id, session_course_id=other_course_id), None),
        (create_page_url(site, course_id), "https://other.example"),
    ]
    for url, origin in attempts:
        with pytest.raises(InvalidStatus, match="403"), connect_socket(url, origin=origin):
            pass


def test_connections_are_limited_per_person_and_end_with_the_session(site, course_id, monkeypatch):
    monkeypatch.setattr(draft_page, "MAX_CONNECTIONS_PER_PERSON", 1)
    monkeypatch.setattr(draft_page, "LOGIN_POLL_INTERVAL_SECONDS", 0.05)
    url = create_page_url(site, course_id)
    with connect_socket(url) as socket:
        client = DraftClient(socket, "")
        with connect_socket(url) as second, pytest.raises(ConnectionClosed, match="Close one"):
            second.recv(TIMEOUT_SECONDS)
        with site.archive.begin_write() as session:
            session.execute(delete(LoginSession))
        with pytest.raises(ConnectionClosed, match="1008"):
            client.wait_for_state("ready")


def test_storage_key_is_per_course_and_person(site, course_id):
    def get_storage_key(*arguments):
        page = html.fromstring(site.create_client().get(create_page_url(site, *arguments)).text)
        return page.get_element_by_id("editor").get("data-storage-key")

    key = get_storage_key(course_id)
    assert key == get_storage_key(course_id)
    assert key != get_storage_key(course_id, "Ben Cole")
    assert key != get_storage_key(site.add_assignment().course_id)
