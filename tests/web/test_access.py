import re
import socket
from pathlib import Path

import pytest
from courses.builders import generate_essay
from web.classroom import Classroom
from web.harness import TOKEN, Site

from plagls.archive.models import Role
from plagls.config import Settings
from plagls.core.errors import PlaglsError
from plagls.services.principals import OWNER, Principal
from plagls.web.app import load_extensions
from plagls.web.config import WebConfig
from plagls.web.routing import WEBSOCKET, Access, Extension

TEACHERS = {"owner", "teacher", "assignment teacher"}
STUDENTS = {"student", "course student", "classmate"}
EXPECTED_ROLES = {
    Access.OWNER: {"owner"},
    Access.TEACHER: TEACHERS,
    Access.TEACHER_OR_SELF: TEACHERS | {"student"},
    Access.MEMBER: TEACHERS | STUDENTS,
    Access.SIGNED_IN: TEACHERS | STUDENTS | {"other teacher", "other student"},
}
# Only these routes may be opened by someone who is not a teacher, apart from the LMS's own.
STUDENT_ROUTES = {"show_student_report", "export_student_report", "download_original"}


def list_protected_routes():
    routes = (route for extension in load_extensions() for route in extension.routes)
    return [r for r in routes if r.access is not Access.UNRESTRICTED and r.method != WEBSOCKET]


def test_every_route_for_every_role(site, classroom):
    ada_id, ben_id = map(classroom.find_person_id, ("Ada Byrne", "Ben Cole"))
    teacher_id = site.add_person("Tam Usher")
    course_id, other_course_id = classroom.course_id, site.add_assignment().course_id
    principals = {
        "teacher": Principal(Role.TEACHER, teacher_id, course_id),
        "assignment teacher": Principal(
            Role.TEACHER, teacher_id, course_id, classroom.assignment_id
        ),
        "other teacher": Principal(Role.TEACHER, teacher_id, other_course_id),
        "student": Principal(Role.STUDENT, ada_id, course_id, classroom.assignment_id),
        "course student": Principal(Role.STUDENT, ada_id, course_id),
        "classmate": Principal(Role.STUDENT, ben_id, course_id, classroom.assignment_id),
        "other student": Principal(Role.STUDENT, ada_id, other_course_id),
    }
    clients = {name: site.create_session_client(p) for name, p in principals.items()}
    clients |= {"owner": site.owner, "anonymous": site.create_client()}
    ids = {"course_id": course_id, "assignment_id": classroom.assignment_id}
    ids |= {"person_id": ada_id, "first_id": ada_id, "second_id": ben_id}
    routes = sorted(
        list_protected_routes(), key=lambda r: (r.name == "submit_logout_form", r.method)
    )
    for route in routes:
        path = re.sub(r"{(\w+)[^}]*}", lambda match: str(ids.get(match[1], 999)), route.path)
        expected = EXPECTED_ROLES[route.access]
        if "{course_id" in route.path:
            expected = expected - {"assignment teacher", "student", "classmate"}
        # Those who are refused come first, since a permitted request may delete the target.
        for name in sorted(clients, key=expected.__contains__):
            status = clients[name].request(route.method, path).status_code
            if name in expected:
                assert status not in (401, 500), (route.name, name)
                assert status != 403 or route.method == "POST", (route.name, name)
            else:
                assert status == (401 if name == "anonymous" else 403), (route.name, name)


def test_review_routes_are_for_teachers():
    modules = [f"plagls.web.{name}" for name in ("assignments", "review", "decisions", "audit_log")]
    routes = [route for route in list_protected_routes() if route.handler.__module__ in modules]
    open_names = {r.name for r in routes if r.access not in (Access.OWNER, Access.TEACHER)}
    assert open_names == STUDENT_ROUTES


def test_scoped_route_without_a_scope_cannot_be_declared():
    with pytest.raises(ValueError, match="needs either course_id or assignment_id"):
        Extension().add_route("GET", "/students/{person_id:int}", Access.TEACHER)


def test_student_sees_only_public_readings_and_own_files(site, classroom):
    student_url = classroom.find_student_url("Ada Byrne")
    person_id = classroom.find_person_id("Ada Byrne")
    student = site.create_session_client(
        Principal(Role.STUDENT, person_id, classroom.course_id, classroom.assignment_id)
    )
    assert "reading.txt" in site.owner.get(f"{student_url}/report").text
    assert "reading.txt" not in student.get(f"{student_url}/report").text
    classroom.post_form(f"{classroom.course_url}/readings/1", {"is_public": "true"})
    assert "reading.txt" in student.get(f"{student_url}/report").text
    statuses = [student.get(f"{student_url}/files/{i}").status_code for i in range(1, 6)]
    assert statuses == [404, 200, 404, 404, 404]


def test_teacher_cannot_read_a_source_in_another_course(site, classroom):
    later = Classroom(site.owner, site.run_jobs, name="Waves")
    later.upload_class({"Eve Ford": generate_essay(4, 9)})
    student_url = later.find_student_url("Eve Ford")
    principal = Principal(Role.TEACHER, site.add_person("Tam Usher"), later.course_id)
    teacher = site.create_session_client(principal)
    assert "Cy Dunn" in site.owner.get(student_url).text
    assert later.read_scores() == {"Eve Ford": 0.5}
    later.submit_decision(student_url, "exclude")
    for url in (student_url, f"{later.url}/decisions", classroom.url):
        page = teacher.get(url, headers={"Accept": "text/html"}).text
        assert "Dunn" not in page
        assert "Tides" not in page


def test_session_in_a_path_is_in_every_link_but_no_export(site, classroom):
    principal = Principal(Role.TEACHER, site.add_person("Tam Usher"), classroom.course_id)
    teacher = site.create_session_client(principal, frame_ancestors=["https://LMS.example/x"])
    prefix = teacher.base_url.path
    pair_url, student_url = classroom.find_pair_url(), classroom.find_student_url("Ada Byrne")
    for url in (
        classroom.course_url,
        classroom.url,
        f"{classroom.url}/files",
        pair_url,
        student_url,
    ):
        response = teacher.get(url)
        assert "frame-ancestors https://lms.example" in response.headers["content-security-policy"]
        links = re.findall(r'(?:href|src|action)="(/[^"]*)', response.text)
        assert links
        assert [link for link in links if not link.startswith(prefix)] == []
    for url in (f"{pair_url}/case.html", f"{student_url}/report.html"):
        assert prefix not in teacher.get(url).text


def test_login_cookie_needs_the_token_and_posts_need_csrf_token_and_origin(site):
    browser = site.create_client(follow_redirects=True)
    assert browser.get("/").status_code == 401
    assert browser.get("/", headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert browser.get("/login?token=wrong").status_code == 401
    home = browser.get(f"/login?token={TOKEN}")
    assert "HttpOnly" in home.history[0].headers["set-cookie"]
    policy = home.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
    fields = {"name": "Tides"}
    assert browser.post("/courses", data=fields).status_code == 403
    fields["csrf_token"] = re.search(r'name="csrf_token" value="(\w+)"', home.text)[1]
    for origin, status in [("https://other.example", 403), ("null", 403), (site.url, 200)]:
        assert (
            browser.post("/courses", data=fields, headers={"Origin": origin}).status_code == status
        )
    assert browser.post("/logout", data=fields).status_code == 401
    assert site.create_session_client(OWNER, lifetime_seconds=0).get("/").status_code == 401


def test_only_the_declared_host_is_served(tmp_path):
    with Site(tmp_path, public_url="https://plagls.example", is_behind_proxy=True) as site:
        for host, status in [("plagls.example", 200), ("other.example", 400), ("localhost", 200)]:
            assert site.owner.get("/", headers={"Host": host}).status_code == status
        assert site.create_client().get("/healthz", headers={"Host": "other"}).status_code == 200
        assert "Secure" in site.owner.get(f"/login?token={TOKEN}").headers["set-cookie"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"host": "0.0.0.0"}, "needs TLS"),
        ({"host": "0.0.0.0", "certificate_path": Path("x.pem")}, "Give --public-url"),
        ({"is_behind_proxy": True}, "Give --public-url"),
        ({"is_behind_proxy": True, "public_url": "http://plagls.example"}, "must start with https"),
        ({"public_url": "https://plagls.example/path"}, "is not https://HOST"),
        ({"token": "short"}, "the minimum is 16"),
    ],
)
def test_unsafe_configuration_is_refused(options, expected):
    with pytest.raises(PlaglsError, match=expected):
        WebConfig(**{"token": TOKEN, "settings": Settings()} | options)


def test_oversized_upload_is_refused_before_its_body(site):
    request = (
        f"POST /api/v1/check HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\n"
        "Content-Type: multipart/form-data; boundary=x\r\nContent-Length: 100000001\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", site.config.port), timeout=60) as connection:
        connection.sendall(request.encode())
        assert connection.recv(4096).startswith(b"HTTP/1.1 413")
    chunks = iter([b"name=" + b"x" * 600_000, b"x" * 600_000])
    headers = {"Content-Type": "application/x-www-form-urlencoded"}
    assert site.owner.post("/courses", content=chunks, headers=headers).status_code == 413


def test_crash_reveals_no_text(tmp_path, caplog):
    extension = Extension()
    private_text = "private text"

    @extension.add_route("GET", "/crash", Access.OWNER)
    def raise_error(context):
        raise ValueError(private_text)

    with Site(tmp_path, extensions=[extension]) as site:
        response = site.owner.get("/crash", headers={"Accept": "text/html"})
        assert site.owner.get(f"/courses/{10**30}").status_code == 404
    assert response.status_code == 500
    assert "ValueError" in response.text
    assert private_text not in response.text + caplog.text
