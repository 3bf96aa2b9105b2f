"""The API of the Moodle plugin, without Moodle. tests/moodle runs the plugin itself."""

import json
import socket
import time
import uuid
from pathlib import Path

import jwt
import pytest
from courses.builders import create_zip_bytes, generate_essay
from sqlalchemy import select

from plagls.archive.models import Course, Document, Person, Submission
from plagls.index.directory import IndexDirectory

SECRET = "shared-secret-of-the-moodle-tests"
ISSUER = "https://moodle.example"
ORIGINAL = generate_essay(1, 2)
OTHER = generate_essay(3, 4)
PENDING = {"status": "pending"}
FULL_SCORE = {"status": "checked", "similarity": 1}
ZERO_SCORE = {"status": "checked", "similarity": 0}


@pytest.fixture(autouse=True)
def _set_secret(monkeypatch):
    monkeypatch.setenv("PLAGLS_MOODLE_SECRET", SECRET)


def sign_claims(secret=SECRET, **claims):
    now = int(time.time())
    claims = {"iss": ISSUER, "iat": now, "exp": now + 60} | claims
    return jwt.encode(claims, jwt.Key.from_secret(secret), "HS256")


class Plugin:
    def __init__(self, site):
        self.site = site
        self.client = site.create_client(follow_redirects=True)

    def send_request(self, method, path, claims=(), **options):
        token = sign_claims(**{"aud": "plagls-api", "request": f"{method} {path}", **dict(claims)})
        headers = {"Authorization": f"Bearer {token}"}
        return self.client.request(method, f"/moodle/api/{path}", headers=headers, **options)

    def send_upload(self, path, files, **metadata):
        parts = [("metadata", (None, json.dumps(metadata | {"paths": list(files)})))]
        parts += [("file", ("file", content)) for content in files.values()]
        return self.send_request("PUT", path, files=parts)

    def put_assignment(self, key="essay", readings=(), prompt_files=()):
        response = self.send_upload(
            f"assignments/{key}",
            dict(prompt_files),
            name="Essay",
            course_key="1",
            course_name="Tides",
            course_start=0,
            course_end=0,
            readings=readings,
        )
        return response.raise_for_status().json()

    def submit_work(self, user_id, content, key="essay", file_name="essay.txt", **fields):
        defaults = {"name": f"Writer {user_id}", "is_anonymous": False, "submitted_at": 1000}
        path = f"assignments/{key}/submissions/user-{user_id}"
        return self.send_upload(path, {file_name: content}, **defaults | fields)

    def get_scores(self, key="essay", **claims):
        return self.send_request("GET", f"assignments/{key}/scores", claims).json()["scores"]

    def create_link(self, **claims):
        defaults = {"aud": "plagls-launch", "jti": str(uuid.uuid4()), "assignment": "essay"}
        defaults |= {"sub": "user-9", "name": "Teacher", "access": "class"}
        return f"/moodle/launch?token={sign_claims(**defaults | claims)}"

    def list_values(self, column):
        with self.site.archive.begin_read() as session:
            return sorted(session.scalars(select(column)))


@pytest.fixture
def plugin(site):
    plugin = Plugin(site)
    plugin.put_assignment()
    return plugin


def test_requests_can_be_repeated_and_erasure_leaves_nothing(each_database_site):
    plugin = Plugin(each_database_site)
    for _ in range(2):
        plugin.put_assignment()
        plugin.submit_work(1, ORIGINAL)
        plugin.submit_work(2, create_zip_bytes({"essay.txt": ORIGINAL}), file_name="work.zip")
    assert plugin.get_scores() == {"user-1": PENDING, "user-2": PENDING}
    plugin.site.run_jobs()
    assert plugin.get_scores() == {"user-1": FULL_SCORE, "user-2": FULL_SCORE}

    for _ in range(2):
        plugin.send_request("DELETE", "assignments/essay/submissions/user-2").raise_for_status()
    plugin.site.run_jobs()
    assert plugin.get_scores() == {"user-1": ZERO_SCORE}
    assert plugin.list_values(Person.name) == ["Writer 1"]

    for _ in range(2):
        plugin.send_request("DELETE", "assignments/essay").raise_for_status()
    plugin.site.run_jobs()
    assert plugin.list_values(Person.id) == plugin.list_values(Course.id) == []
    assert not plugin.site.archive.blobs.list_digests()


def test_erasure_reaches_the_index_and_other_assignments(plugin):
    plugin.submit_work(1, ORIGINAL)
    plugin.put_assignment("later")
    plugin.submit_work(2, ORIGINAL, "later", submitted_at=9_000_000)
    plugin.site.run_jobs()
    assert plugin.get_scores("later") == {"user-2": FULL_SCORE}
    index = IndexDirectory.for_source(
        str(plugin.site.archive.data_directory / "sources/submissions")
    )
    assert len(index.read_manifest().tables) == len(index.list_digests()) == 1
    erased_ids = [
        key for key in index.read_manifest().tables[0].ids if Path(key).parent.name == "1"
    ]
    assert erased_ids

    plugin.send_request("DELETE", "assignments/essay/submissions/user-1")
    plugin.site.run_jobs()
    assert plugin.get_scores("later") == {"user-2": ZERO_SCORE}
    assert erased_ids[0].encode() not in (index.path / "manifest.msgpack").read_bytes()


@pytest.mark.parametrize(("collection", "status_code"), [("submissions", 200), ("authors", 400)])
def test_withdrawn_work_may_return_and_erased_work_may_not(plugin, collection, status_code):
    plugin.submit_work(1, ORIGINAL)
    plugin.send_request("DELETE", f"assignments/essay/{collection}/user-1")
    assert plugin.list_values(Submission.id) == []
    assert plugin.submit_work(1, ORIGINAL).status_code == status_code


def test_last_upload_is_the_only_attempt_even_if_it_is_older(plugin):
    plugin.submit_work(1, ORIGINAL, submitted_at=2000)
    plugin.submit_work(1, OTHER, file_name="first.txt", submitted_at=1000)
    plugin.site.run_jobs()
    assert plugin.list_values(Document.name) == ["first.txt"]
    assert plugin.list_values(Submission.is_current) == [True]
    assert len(plugin.site.archive.blobs.list_digests()) == 1


def test_unreadable_submission_has_no_score(plugin):
    plugin.submit_work(1, b"%PDF-1.7 truncated", file_name="essay.pdf")
    plugin.site.run_jobs()
    score = plugin.get_scores()["user-1"]
    assert (score["status"], "similarity" in score) == ("unreadable", False)
    assert score["detail"].startswith("essay.pdf: ")


def test_anonymous_student_is_neither_named_nor_accused_of_own_work(plugin):
    plugin.put_assignment("draft")
    plugin.submit_work(1, ORIGINAL, "draft")
    plugin.site.run_jobs()
    plugin.submit_work(1, ORIGINAL, name="Participant 7", is_anonymous=True, submitted_at=9_000_000)
    plugin.site.run_jobs()
    assert plugin.get_scores() == {"user-1": ZERO_SCORE}
    page = plugin.client.get(plugin.create_link(author="user-1")).text
    assert "Participant 7" in page
    assert "Writer 1" not in page


def test_prompts_from_moodle_and_from_a_teacher_coexist(plugin):
    for name in ("old.html", "new.html"):
        plugin.put_assignment(prompt_files={name: name})
        plugin.site.owner.post("/assignments/1/prompt", files={"files": ("form.txt", OTHER)})
    assert plugin.list_values(Document.name) == ["form.txt", "new.html"]


def test_readings_follow_the_list(plugin):
    entries = [
        {"key": key, "name": name, "size": size, "is_public": True}
        for key, name, size in [("a", "a.txt", 9), ("b", "b.mp4", 9), ("c", "c.pdf", 10**10)]
    ]
    assert plugin.put_assignment(readings=entries) == {"missing_readings": ["a"]}
    plugin.send_upload("assignments/essay/readings/a", {"a.txt": OTHER}, is_public=True)
    assert plugin.put_assignment(readings=entries) == {"missing_readings": []}
    assert plugin.list_values(Document.name) == ["a.txt", "c.pdf"]

    plugin.put_assignment(readings=[entries[0] | {"is_public": False}])
    assert plugin.list_values(Document.is_public) == [False]


@pytest.mark.parametrize(
    ("claims", "message"),
    [
        ({"secret": SECRET.upper()}, "shared secret differs"),
        ({"exp": 1000}, "has expired"),
        ({"aud": "plagls-launch"}, "no valid token"),
        ({"request": "GET assignments/essay"}, "another request"),
    ],
)
def test_invalid_token_is_refused(plugin, claims, message):
    response = plugin.send_request("DELETE", "assignments/essay", claims)
    assert response.status_code == 403
    assert message in response.json()["error"]
    assert plugin.list_values(Course.name) == ["Tides"]


@pytest.mark.parametrize("secret", ["", "short"])
def test_api_is_disabled_without_a_long_secret(plugin, monkeypatch, secret):
    monkeypatch.setenv("PLAGLS_MOODLE_SECRET", secret)
    response = plugin.send_request("GET", "status")
    assert response.status_code == 503
    assert "PLAGLS_MOODLE_SECRET" in response.json()["error"]


def test_upload_without_a_token_is_refused_before_its_body(site):
    with socket.create_connection(("127.0.0.1", site.config.port), timeout=30) as connection:
        connection.sendall(
            b"PUT /moodle/api/assignments/essay HTTP/1.1\r\n"
            b"Host: 127.0.0.1\r\nContent-Length: 100000000\r\n\r\n"
        )
        assert connection.recv(12) == b"HTTP/1.1 403"


def test_invalid_upload_is_refused(plugin):
    assert plugin.submit_work(1, ORIGINAL, "unknown").status_code == 404
    assert plugin.submit_work("x", ORIGINAL).status_code == 422
    assert "$.name" in plugin.submit_work(1, ORIGINAL, name="a\0").json()["error"]
    assert plugin.list_values(Submission.id) == []


def test_another_site_has_its_own_keys(plugin):
    plugin.submit_work(1, ORIGINAL)
    assert plugin.get_scores(iss="https://other.example") == {}
    assert plugin.client.get(plugin.create_link(iss="https://other.example")).status_code == 404


def test_link_works_once_and_opens_only_its_scope(plugin):
    plugin.put_assignment("other")
    plugin.submit_work(1, ORIGINAL)
    plugin.submit_work(2, ORIGINAL)
    plugin.site.run_jobs()
    link = plugin.create_link(author="user-1")
    teacher_page = plugin.client.get(link)
    assert "Writer 2" in teacher_page.text
    assert plugin.client.get(link).status_code == 403

    student_page = plugin.client.get(plugin.create_link(access="author", author="user-1"))
    assert student_page.status_code == 200
    assert "Writer 2" not in student_page.text
    other_page = plugin.client.get(plugin.create_link(assignment="other"))
    assert other_page.status_code == 200
    teacher_path = teacher_page.url.path.split("/", 3)[3]
    for page in (student_page, other_page):
        session_token = page.url.path.split("/")[2]
        assert plugin.client.get(f"/s/{session_token}/{teacher_path}").status_code == 403
    assert plugin.client.get(plugin.create_link(access="author")).status_code == 404

    plugin.send_request("DELETE", "viewers/user-9")
    assert plugin.list_values(Person.name) == ["Writer 1", "Writer 2"]
    assert plugin.client.get(teacher_page.url).status_code == 401
