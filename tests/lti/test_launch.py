import time

import jwt
import pytest
from lti.canvas import CLAIM, DEEP_LINKING, STUDENT, TEACHER, VOCABULARY, sign_token
from lti.flows import post_launch, start_login
from lxml import html
from sqlalchemy import func, select, update

from plagls.archive.models import Course, LoginSession, Person
from plagls.web.lti.models import LoginAttempt


def count_rows(site, table):
    with site.archive.begin_read() as session:
        return session.scalar(select(func.count()).select_from(table))


def test_invalid_launches_of_the_certification_list_are_refused(site, browser, canvas):
    valid = canvas.create_launch("Tam", TEACHER)
    secret = jwt.Key.load("k" * 32, "HS256")
    now = int(time.time())

    def replace_claims(changes):
        return lambda c: canvas.sign_claims({k: v for k, v in (c | changes).items() if v != ()})

    cases = {
        "no key id": (lambda c: sign_token(c, 0), "key id"),
        "unknown key": (lambda c: sign_token(c, 0, kid="x"), "not the LMS's"),
        "another key": (
            lambda c: sign_token(c, 1, kid="key-0"),
            "Signature verification failed",
        ),
        "unsigned": (lambda c: jwt.encode(c, None, "none", {"kid": "key-0"}), "not signed"),
        "HMAC": (lambda c: jwt.encode(c, secret, "HS256", {"kid": "key-0"}), "not signed"),
        "two segments": (lambda c: canvas.sign_claims(c).rpartition(".")[0], "segments"),
        "empty": (lambda _: "", "segments"),
        "expired": (replace_claims({"iat": now - 7200, "exp": now - 3600}), "expired"),
        "issued later": (replace_claims({"iat": now + 3600}), "not yet valid"),
        "wrong audience": (replace_claims({"aud": "other"}), "Audience"),
        "second audience": (replace_claims({"aud": [canvas.client_id, "other"]}), "another client"),
        "wrong party": (replace_claims({"azp": "other"}), "another client"),
        "wrong issuer": (replace_claims({"iss": "https://lms.example"}), "issuer"),
        "wrong nonce": (replace_claims({"nonce": "other"}), "nonce"),
        "wrong version": (replace_claims({f"{CLAIM}version": "1.1"}), "version"),
        "unknown type": (replace_claims({f"{CLAIM}message_type": "LtiOther"}), "message_type"),
        "no link id": (replace_claims({f"{CLAIM}resource_link": {}}), "resource_link"),
        "empty subject": (replace_claims({"sub": ""}), "sub"),
    }
    lti_names = ("version", "message_type", "roles", "deployment_id", "resource_link", "context")
    for name in ("iss", "aud", "exp", "iat", "sub", "nonce", *(CLAIM + n for n in lti_names)):
        cases[f"no {name}"] = replace_claims({name: ()}), name
    for name, (sign_claims, expected) in cases.items():
        response = post_launch(browser, canvas, valid, sign_claims)
        assert response.status_code == 400, name
        assert expected in response.json()["error"], name
    assert count_rows(site, LoginSession) == 0
    assert "Tides" in post_launch(browser, canvas, valid).text


def test_launch_works_once_and_only_in_the_browser_that_began_it(site, browser, canvas):
    query, cookie = start_login(browser, canvas)
    token = canvas.sign_claims(canvas.create_launch("Tam", TEACHER) | {"nonce": query["nonce"]})
    fields = {"state": query["state"], "id_token": token}
    other_query, other_cookie = start_login(browser, canvas)
    for headers in ({}, other_cookie, {"Origin": canvas.url}, {"Origin": "null"}):
        assert "checkStorage" in browser.post("/lti/launch", data=fields, headers=headers).text
    assert count_rows(site, LoginSession) == 0
    assert browser.post("/lti/launch", data=fields, headers=cookie).status_code == 303
    assert "already used" in browser.post("/lti/launch", data=fields, headers=cookie).text
    fields["state"] = other_query["state"]
    assert "nonce" in browser.post("/lti/launch", data=fields, headers=other_cookie).text
    with site.archive.begin_write() as session:
        session.execute(update(LoginAttempt).values(expires_at=1))
    assert "expired" in browser.post("/lti/launch", data=fields, headers=other_cookie).text
    assert count_rows(site, LoginSession) == 1


def test_only_roles_in_the_course_give_access(browser, canvas):
    institution = [f"{VOCABULARY}institution/person#{n}" for n in ("Instructor", "Administrator")]
    for roles, expected in [
        (TEACHER, "teacher"),
        (["Instructor"], "teacher"),
        ([f"{VOCABULARY}membership/Instructor#TeachingAssistant"], "teacher"),
        (STUDENT, "student"),
        ([*STUDENT, *institution, f"{VOCABULARY}system/person#SysAdmin"], "student"),
        ([f"{VOCABULARY}membership/Learner#Instructor"], "student"),
        (institution, 403),
        ([f"{VOCABULARY}membership#Mentor"], 403),
        ([], 403),
    ]:
        response = post_launch(browser, canvas, canvas.create_launch("Tam", roles))
        role = "teacher" if response.url.path.endswith("/courses/1") else "student"
        assert (role if response.is_success else response.status_code) == expected, roles
    launch = canvas.create_deep_link_launch("Ada", STUDENT)
    assert post_launch(browser, canvas, launch).status_code == 403


def test_identity_is_the_issuer_and_subject(site, browser, canvas):
    launch = canvas.create_launch("Ada", STUDENT)
    for changes in ({}, {"name": "Ada <b>Cole</b>"}, {"sub": "namesake"}):
        response = post_launch(browser, canvas, launch | changes)
    assert f"frame-ancestors {canvas.url}" in response.headers["content-security-policy"]
    with site.archive.begin_read() as session:
        people = session.execute(select(Person.issuer, Person.subject, Person.name)).all()
    assert people == [(canvas.url, "ada", "Ada <b>Cole</b>"), (canvas.url, "namesake", "Ada")]


def test_course_gets_the_end_of_its_term(site, browser, canvas):
    custom = {"term_end": "2027-06-30 00:00:00 -0700", "course_end": "$CourseSection.timeFrame.end"}
    post_launch(
        browser, canvas, canvas.create_launch("Tam", TEACHER, course="waves", custom=custom)
    )
    with site.archive.begin_read() as session:
        assert list(map(str, session.scalars(select(Course.term_end)))) == ["None", "2027-06-30"]


def test_platform_may_rotate_its_key(browser, canvas):
    canvas.key_index = 1
    assert post_launch(browser, canvas, canvas.create_launch("Tam", TEACHER)).status_code == 200


def test_deep_link_returns_data_and_only_to_an_approved_address(browser, canvas):
    launch = canvas.create_deep_link_launch()
    settings = launch[f"{DEEP_LINKING}deep_linking_settings"]
    settings |= {"accept_types": ["ltiResourceLink"], "data": "opaque"}
    form = html.fromstring(post_launch(browser, canvas, launch).text).forms[0]
    claims = canvas.decode_tool_token(form.fields["JWT"], canvas.issuer)
    assert claims[f"{DEEP_LINKING}data"] == "opaque"
    assert [item["type"] for item in claims[f"{DEEP_LINKING}content_items"]] == ["ltiResourceLink"]
    settings["deep_link_return_url"] = canvas.file_host.url
    assert "not an approved address" in post_launch(browser, canvas, launch).text


def test_processor_is_not_attached_without_a_notice_handler(browser, canvas):
    launch = canvas.create_deep_link_launch()
    del launch[f"{CLAIM}platformnotificationservice"]
    assert "Platform Notification Service" in post_launch(browser, canvas, launch).text


@pytest.mark.parametrize(
    "query", ["", "iss=https://lms.example&login_hint=1", "iss=%00&login_hint=1"]
)
def test_login_from_an_unknown_platform_is_refused_in_a_frame(browser, query):
    response = browser.get(f"/lti/login?{query}", headers={"Accept": "text/html"})
    assert response.status_code == 400
    assert "frame-ancestors *" in response.headers["content-security-policy"]
