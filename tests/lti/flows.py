"""What an owner's and a user's browser do, over HTTP."""

import re

import httpx
from lti.canvas import REGISTRATION_TOKEN, SCOPES
from lxml import html
from sqlalchemy import update

from plagls.archive.models import Job


def post_form(client, url, fields=None):
    response = client.post(url, data=fields)
    assert response.status_code == 303, response.text
    return response.headers["location"]


def invite_platform(owner, origins):
    """Return the paths of the owner's page and of the registration link."""
    page_url = post_form(owner, "/lti/invitations", {"name": "Canvas", "origins": origins})
    return page_url, re.search(r"/lti/register/[\w-]+", owner.get(page_url).text)[0]


def get_registration_query(canvas):
    url = f"{canvas.url}/openid-configuration"
    return {"openid_configuration": url, "registration_token": REGISTRATION_TOKEN}


def register_dynamically(owner, canvas):
    page_url, link = invite_platform(owner, canvas.url)
    response = owner.get(link, params=get_registration_query(canvas))
    assert response.status_code == 200, response.text
    return page_url


def create_platform_form(canvas):
    return {
        "name": "Canvas",
        "origins": canvas.url,
        "issuer": canvas.issuer,
        "client_id": canvas.client_id,
        "authorization_url": f"{canvas.url}/authorize",
        "token_url": f"{canvas.url}/login/oauth2/token",
        "key_set_url": f"{canvas.url}/jwks",
    }


def register_manually(owner, canvas):
    configuration = owner.get("/lti/canvas.json").json()
    assert configuration["scopes"] == SCOPES
    canvas.registration = {
        "jwks_uri": configuration["public_jwk_url"],
        "redirect_uris": [configuration["target_link_uri"]],
        "scope": " ".join(configuration["scopes"]),
    }
    return post_form(owner, "/lti/platforms", create_platform_form(canvas))


def start_login(client, canvas):
    """Return the authentication request's parameters, and the cookie's header."""
    fields = {"iss": canvas.issuer, "client_id": canvas.client_id, "login_hint": "hint"}
    response = client.post("/lti/login", data=fields)
    assert response.status_code == 302, response.text
    return httpx.URL(response.headers["location"]).params, get_cookie_header(response)


def get_cookie_header(response):
    """A browser sends a Secure cookie to a loopback address, but httpx does not."""
    return {"Cookie": response.headers["set-cookie"].partition(";")[0]}


def post_launch(client, canvas, claims, sign_claims=None):
    """Return the response to the launch, after its redirect."""
    query, cookie = start_login(client, canvas)
    token = (sign_claims or canvas.sign_claims)(claims | {"nonce": query["nonce"]})
    fields = {"state": query["state"], "id_token": token}
    return client.post("/lti/launch", data=fields, headers=cookie, follow_redirects=True)


def submit_page_form(client, response, index=0):
    form = html.fromstring(response.text).forms[index]
    return client.post(form.action, data=dict(form.form_values()), follow_redirects=True)


def attach_processor(client, canvas, course="tides"):
    response = post_launch(client, canvas, canvas.create_deep_link_launch(course=course))
    assert response.status_code == 200, response.text
    assert submit_page_form(client, response).status_code == 200


def run_delayed_jobs(site, round_count=1):
    """In each round, make every queued job due, and run the jobs."""
    for _ in range(round_count):
        with site.archive.begin_write() as session:
            session.execute(update(Job).where(Job.run_after > 0).values(run_after=Job.id))
        site.run_jobs()
