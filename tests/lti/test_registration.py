import jwt
from lti import flows
from lti.canvas import SCOPES, TEACHER, Canvas
from lti.flows import post_form, post_launch
from lti.http_server import Reply
from lxml import html
from sqlalchemy import select, update

from plagls.archive.models import Course
from plagls.web.lti.models import Platform


def test_dynamic_registration_needs_an_invitation_and_then_approval(
    site, browser, unregistered_canvas
):
    canvas = unregistered_canvas
    query = flows.get_registration_query(canvas)
    assert browser.get("/lti/register/guess", params=query).status_code == 403
    assert canvas.requests == []
    page_url, link = flows.invite_platform(site.owner, canvas.url)
    assert site.owner.post(f"{page_url}/approve").status_code == 409
    assert "Registered" in browser.get(link, params=query).text
    assert browser.get(link, params=query).status_code == 403
    assert canvas.registration["scope"].split() == SCOPES
    assert "ActivityAssetProcessor" in str(canvas.registration)
    login = {"iss": canvas.issuer, "login_hint": "1"}
    assert "has not approved" in browser.get("/lti/login", params=login).text
    site.run_jobs()
    assert [request.path for request in canvas.requests] == [
        "/openid-configuration",
        "/registrations",
    ]
    post_form(site.owner, f"{page_url}/approve")
    assert browser.get("/lti/login", params=login).status_code == 302


def test_invitation_is_for_its_own_addresses_and_expires(site, browser, unregistered_canvas):
    canvas, other = unregistered_canvas, unregistered_canvas.file_host
    _, link = flows.invite_platform(site.owner, canvas.url)
    assert browser.get(link, params=flows.get_registration_query(other)).status_code == 400
    query = flows.get_registration_query(canvas)
    valid = browser.get(query["openid_configuration"]).json()
    for reply in (
        valid | {"issuer": other.url},
        valid | {"registration_endpoint": other.url},
        valid | {"authorization_endpoint": "javascript:alert(1)"},
        Reply(302, headers={"Location": other.url}),
        Reply(200, b"<html>"),
    ):
        canvas.replace_replies("/openid-configuration", reply)
        assert browser.get(link, params=query).status_code == 400, reply
    assert other.requests == []
    assert canvas.registration is None
    with site.archive.begin_write() as session:
        session.execute(update(Platform).values(created_at=1))
    assert browser.get(link, params=query).status_code == 403


def test_manual_registration_validates_its_fields_and_may_list_deployments(
    site, browser, unregistered_canvas
):
    canvas = unregistered_canvas
    form = flows.create_platform_form(canvas)
    for name, value in [
        ("origins", "lms.example"),
        ("token_url", "http://lms.example/token"),
        ("key_set_url", "https://user:password@lms.example/"),
        ("client_id", ""),
    ]:
        assert name in site.owner.post("/lti/platforms", data=form | {name: value}).json()["error"]
    page_url = flows.register_manually(site.owner, canvas)
    assert "already registered" in site.owner.post("/lti/platforms", data=form).text
    for deployment_ids, expected in [("2:other", 400), ("2:other 1:abc", 200)]:
        post_form(site.owner, page_url, form | {"deployment_ids": deployment_ids})
        response = post_launch(browser, canvas, canvas.create_launch("Tam", TEACHER))
        assert response.status_code == expected


def test_suspension_ends_sessions_and_a_new_registration_keeps_the_courses(site, browser, canvas):
    course_page = post_launch(browser, canvas, canvas.create_launch("Tam", TEACHER))
    canvas.submit_attempt("Ada", "text")
    assert site.owner.post(f"{canvas.page_url}/delete").status_code == 409
    post_form(site.owner, f"{canvas.page_url}/suspend")
    canvas.requests.clear()
    flows.run_delayed_jobs(site)
    assert canvas.requests == []
    assert browser.get(course_page.url).status_code == 401
    notice = canvas.create_notice(canvas.create_attempt("Ben", "text"))
    assert canvas.post_tokens(canvas.sign_claims(notice)).status_code == 400
    post_form(site.owner, f"{canvas.page_url}/delete")
    canvas.client_id = "new"
    flows.register_manually(site.owner, canvas)
    assert "Essay" in post_launch(browser, canvas, canvas.create_launch("Tam", TEACHER)).text


def test_rotation_signs_with_a_key_that_was_already_published(site, browser, canvas):
    def list_key_ids():
        keys = browser.get("/lti/jwks").json()["keys"]
        assert all(key.keys() == {"kid", "alg", "use", "kty", "n", "e"} for key in keys)
        return [key["kid"] for key in keys]

    old_id, next_id = list_key_ids()
    post_form(site.owner, "/lti/keys")
    response = post_launch(browser, canvas, canvas.create_deep_link_launch())
    token = html.fromstring(response.text).forms[0].fields["JWT"]
    assert jwt.get_unverified_header(token)["kid"] == next_id
    assert canvas.decode_tool_token(token, canvas.issuer)
    assert old_id not in list_key_ids()
    assert next_id in site.owner.get("/lti/platforms").text


def test_moodle_launch_opens_the_last_term_of_the_plugins_course(site, browser):
    with Canvas() as moodle:
        form = flows.create_platform_form(moodle)
        form["authorization_url"] = f"{moodle.issuer}/mod/lti/auth.php"
        post_form(site.owner, "/lti/platforms", form)
        for key in ("2-0", "2-1799000000", "20-1799000001"):
            site.add_assignment(key, external_key=f"moodle:{moodle.issuer}:{key}")
        page = post_launch(browser, moodle, moodle.create_launch("Tam", TEACHER, course="2"))
        assert "2-1799000000" in page.text
        post_launch(browser, moodle, moodle.create_launch("Tam", TEACHER, course="3"))
    with site.archive.begin_read() as session:
        assert f"moodle:{moodle.issuer}:3-0" in session.scalars(select(Course.external_key)).all()
