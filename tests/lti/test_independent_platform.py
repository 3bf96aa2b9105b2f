"""The platform is lti1p3platform, which shares no code or reading of the specification with us."""

from types import SimpleNamespace
from urllib.parse import parse_qsl

import httpx
import pytest
from cryptography.hazmat.primitives import serialization
from lti.canvas import ROSTER_SCOPE, STUDENT, TEACHER, get_private_key
from lti.flows import get_cookie_header, post_form
from lti.http_server import HttpServer
from lti1p3platform.ltiplatform import LTI1P3PlatformConfAbstract
from lti1p3platform.message_launch import LTIAdvantageMessageLaunchAbstract
from lti1p3platform.oidc_login import OIDCLoginAbstract
from lti1p3platform.registration import Registration
from lxml import html
from sqlalchemy import select

from plagls.web.lti.models import Platform
from plagls.web.lti.platform_client import PlatformClient
from plagls.web.lti.roster import fetch_names

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:lti1p3platform")


class Configuration(LTI1P3PlatformConfAbstract):
    def init_platform_config(self, issuer, tool_url):
        key, pem = get_private_key(1), serialization.Encoding.PEM
        private_pem = key.private_bytes(
            pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        public_pem = key.public_key().public_bytes(
            pem, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        self._registration = (
            Registration()
            .set_iss(issuer)
            .set_client_id("client")
            .set_deployment_id("deployment")
            .set_oidc_login_url(f"{tool_url}/lti/login")
            .set_launch_url(f"{tool_url}/lti/launch")
            .set_deeplink_launch_url(f"{tool_url}/lti/launch")
            .set_platform_private_key(private_pem.decode())
            .set_platform_public_key(public_pem.decode())
        )

    def get_registration_by_params(self, **_):
        return self._registration


class Login(OIDCLoginAbstract):
    def set_lti_message_hint(self, hint):
        self._lti_message_hint = hint

    def get_redirect(self, url):
        return url


class Launch(LTIAdvantageMessageLaunchAbstract):
    def render_launch_form(self, launch_data, **_):
        return launch_data


@pytest.fixture
def platform(site):
    with HttpServer() as server:
        configuration = server.configuration = Configuration(issuer=server.url, tool_url=site.url)
        configuration.get_registration().set_tool_key_set(site.owner.get("/lti/jwks").json())
        server.add_route("GET", "/jwks", lambda _: configuration.get_jwks())
        server.add_route(
            "POST",
            "/token",
            lambda request: configuration.get_access_token(dict(parse_qsl(request.body.decode()))),
        )
        form = {"name": "Library", "origins": server.url, "issuer": server.url}
        form |= {"client_id": "client", "deployment_ids": "deployment"}
        form |= {"authorization_url": f"{server.url}/auth", "token_url": f"{server.url}/token"}
        post_form(site.owner, "/lti/platforms", form | {"key_set_url": f"{server.url}/jwks"})
        yield server


def post_launch(browser, platform, roles, return_url=None):
    login = Login(None, platform.configuration)
    login.set_lti_message_hint("link-1")
    redirect = browser.get(login.initiate_login("user-1"))
    query = dict(httpx.URL(redirect.headers["location"]).params)
    assert (query["login_hint"], query["lti_message_hint"]) == ("user-1", "link-1")
    launch = Launch(SimpleNamespace(get_data=query), platform.configuration)
    launch.set_user_data("user-1", roles, "Tam Usher")
    launch.set_resource_link_claim("link-1")
    launch.set_launch_context_claim("course-1", context_title="Tides")
    if return_url:
        launch.set_dl(return_url, accept_types={"ltiResourceLink"})
    fields = launch.lti_launch()
    url, cookie = fields.pop("launch_url"), get_cookie_header(redirect)
    return browser.post(url, data=fields, headers=cookie, follow_redirects=True)


def test_resource_link_and_deep_link(site, browser, platform):
    assert "Create assignment" in post_launch(browser, platform, TEACHER).text
    student_page = post_launch(browser, platform, STUDENT)
    assert student_page.status_code == 200
    assert "Check your draft" in student_page.text
    page = post_launch(browser, platform, TEACHER, f"{platform.url}/return")
    fields = dict(html.fromstring(page.text).forms[0].fields)
    (item,) = platform.configuration.validate_deeplinking_resp(fields)
    assert (item["type"], item["url"]) == ("ltiResourceLink", f"{site.url}/lti/launch")


def test_access_token_for_the_roster(site, platform):
    def send_roster(request):
        assert platform.configuration.validate_token(request.token, [ROSTER_SCOPE])
        return {"members": [{"user_id": 7, "given_name": "Ada", "family_name": "Byrne"}]}

    platform.add_route("GET", "/members", send_roster)
    with site.archive.begin_read() as session:
        client = PlatformClient(site.app.state.plagls, session.scalar(select(Platform)))
    assert fetch_names(client, f"{platform.url}/members") == {"7": "Ada Byrne"}
