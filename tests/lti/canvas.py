"""A platform that follows Canvas's source for registration, launches and the Asset Processor.

See instructure/canvas-lms: `Lti::IMS::AssetProcessorController`, `Lti::AssetReport`,
`Lti::AssetProcessorNotifier`, `Lti::Messages::ReportReviewRequest` and `SecurityController`.
"""

import base64
import hashlib
import json
import mimetypes
import re
import secrets
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from html import escape
from typing import NamedTuple
from urllib.parse import parse_qsl

import httpx
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm
from lti.http_server import HttpServer, Reply

CLAIM = "https://purl.imsglobal.org/spec/lti/claim/"
DEEP_LINKING = "https://purl.imsglobal.org/spec/lti-dl/claim/"
SCOPE = "https://purl.imsglobal.org/spec/lti/scope/"
ROSTER_SCOPE = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
SCOPES = [ROSTER_SCOPE, f"{SCOPE}noticehandlers", f"{SCOPE}asset.readonly", f"{SCOPE}report"]
VOCABULARY = "http://purl.imsglobal.org/vocab/lis/v2/"
TEACHER = [f"{VOCABULARY}membership#Instructor"]
STUDENT = [f"{VOCABULARY}membership#Learner"]
REGISTRATION_TOKEN = "registration-token"
ROSTER_PAGE_SIZE = 50


@cache
def get_private_key(index):
    return rsa.generate_private_key(65537, 2048)


def sign_token(claims, key_index, **headers):
    return jwt.encode(claims, jwt.Key.load(get_private_key(key_index), "RS256"), headers=headers)


def format_timestamp(unix_time):
    return datetime.fromtimestamp(int(unix_time), UTC).isoformat().replace("+00:00", "Z")


class Asset(NamedTuple):
    id: str
    filename: str | None  # None for a typed answer
    content: bytes
    modified_at: float


@dataclass
class Attempt:
    user: str
    number: int
    assets: list[Asset]
    course: str = "tides"
    activity: str = "essay"
    custom: dict = field(default_factory=dict)


class Canvas(HttpServer):
    """Files are on a second origin, `file_host`. A user's id is their name in lower case."""

    def __init__(self, client_id="10000000000068", issuer=None, key_index=0):
        super().__init__()
        self.file_host = HttpServer()
        self.file_host.add_route("GET", r"/files/(\w+)", self._send_file)
        self.client_id = client_id
        self.issuer = issuer or self.url
        self.key_index = key_index
        get_private_key(key_index)  # now, since two threads could each generate their own
        self.token_audience = self.url.partition("//")[2]
        self.registration = self.handler_url = None
        self.names = {}
        self.assets = {}
        self.tokens = {}
        self.reports = {}  # the last for each asset's id
        self.report_log = []  # with the monotonic time of each
        self.launches = {}  # claims, by `lti_message_hint`
        self.content_items = None
        self._lock = threading.Lock()
        self._client = httpx.Client(trust_env=False, verify=False, timeout=120)
        processor = r"/api/lti/asset_processors/\d+"
        for method, path, handler in [
            ("GET", "/openid-configuration", self._send_configuration),
            ("POST", "/registrations", self._register_tool),
            ("GET", "/jwks", self._send_key_set),
            ("GET", "/authorize", self._authorize_launch),
            ("POST", "/login/oauth2/token", self._issue_token),
            ("PUT", "/api/lti/notice-handlers/1", self._set_handler),
            ("GET", r"/api/lti/courses/\w+/names_and_roles", self._send_roster),
            ("GET", rf"{processor}/assets/(\w+)", self._send_asset),
            ("POST", f"{processor}/reports", self._store_report),
            ("POST", "/deep_linking_response", self._receive_content_items),
        ]:
            self.add_route(method, path, handler)

    def close(self):
        self._client.close()
        self.file_host.close()
        super().close()

    def sign_claims(self, claims):
        return sign_token(claims, self.key_index, kid=f"key-{self.key_index}")

    def _create_claims(self, user, course, **lti_claims):
        now = int(time.time())
        lti_claims |= {"version": "1.3.0", "deployment_id": "1:abc"}
        lti_claims["context"] = {"id": course, "title": course.title(), "label": None}
        claims = {"iss": self.issuer, "aud": self.client_id, "azp": self.client_id}
        claims |= {"iat": now, "exp": now + 3600, "nonce": secrets.token_hex(), "sub": user.lower()}
        return claims | {CLAIM + name: value for name, value in lti_claims.items()}

    def create_launch(self, user, roles, kind="LtiResourceLinkRequest", course="tides", **claims):
        claims = self._create_claims(user, course, message_type=kind, roles=roles, **claims)
        return claims | {
            "name": user,
            f"{CLAIM}resource_link": {"id": course, "title": None},
            f"{CLAIM}platformnotificationservice": {
                "platform_notification_service_url": f"{self.url}/api/lti/notice-handlers/1"
            },
            "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice": {
                "context_memberships_url": f"{self.url}/api/lti/courses/{course}/names_and_roles"
            },
        }

    def create_deep_link_launch(self, user="Tam", roles=TEACHER, course="tides"):
        claims = self.create_launch(user, roles, "LtiDeepLinkingRequest", course)
        claims[f"{DEEP_LINKING}deep_linking_settings"] = {
            "deep_link_return_url": f"{self.url}/deep_linking_response?data=x",
            "accept_types": ["ltiAssetProcessor"],
        }
        return claims

    def create_report_launch(self, user, roles, attempt, course=None):
        return self.create_launch(
            user,
            roles,
            "LtiReportReviewRequest",
            course or attempt.course,
            activity={"id": attempt.activity, "title": attempt.activity.title()},
            submission={"id": f"{attempt.user.lower()}:{attempt.number}"},
            asset={"id": attempt.assets[0].id},
            assetreport_type="originality",
            for_user={"user_id": user.lower()},  # the viewer
        )

    def create_attempt(self, user, files, number=1, modified_at=None, **options):
        """`files` is one text, or contents by file name."""
        files = {"essay.txt": files} if isinstance(files, str) else files
        assets = [
            Asset(
                secrets.token_hex(8),
                name,
                content.encode() if isinstance(content, str) else content,
                modified_at or time.time() - 1000 + number,
            )
            for name, content in files.items()
        ]
        self.assets |= {asset.id: asset for asset in assets}
        self.names[user.lower()] = user
        return Attempt(user, number, assets, **options)

    def create_notice(self, attempt, processor_id=1):
        url = f"{self.url}/api/lti/asset_processors/{processor_id}"
        assets = [
            {
                "asset_id": asset.id,
                "url": f"{url}/assets/{asset.id}",
                "sha256_checksum": base64.b64encode(
                    hashlib.sha256(asset.content).digest()
                ).decode(),
                "timestamp": format_timestamp(asset.modified_at),
                "size": len(asset.content),
                "content_type": mimetypes.guess_type(asset.filename or "a.html")[0],
            }
            | ({"filename": asset.filename} if asset.filename else {})
            for asset in attempt.assets
        ]
        return self._create_claims(
            attempt.user,
            attempt.course,
            notice={
                "id": secrets.token_hex(8),
                "type": "LtiAssetProcessorSubmissionNotice",
                "timestamp": format_timestamp(time.time()),
            },
            custom=attempt.custom,
            for_user={"user_id": attempt.user.lower()},
            activity={"id": attempt.activity, "title": attempt.activity.title()},
            submission={"id": f"{attempt.user.lower()}:{attempt.number}"},
            assetservice={"assets": assets},
            assetreport={"report_url": f"{url}/reports"},
        )

    def post_tokens(self, *tokens):
        """Like Canvas, it does not retry."""
        body = {"notices": [{"jwt": token} for token in tokens]}
        return self._client.post(self.handler_url, json=body)

    def post_notices(self, *notices):
        response = self.post_tokens(*map(self.sign_claims, notices))
        assert response.status_code == 204, response.text

    def submit_attempt(self, *arguments, **options):
        attempt = self.create_attempt(*arguments, **options)
        self.post_notices(self.create_notice(attempt))
        return attempt

    def get_report(self, attempt, index=0):
        return self.reports.get(attempt.assets[index].id, {})

    def _send_configuration(self, _):
        return {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.url}/authorize",
            "registration_endpoint": f"{self.url}/registrations",
            "jwks_uri": f"{self.url}/jwks",
            "token_endpoint": f"{self.url}/login/oauth2/token",
            "scopes_supported": ["openid", *SCOPES],
            "authorization_server": self.token_audience,
            "https://purl.imsglobal.org/spec/lti-platform-configuration": {
                "product_family_code": "canvas"
            },
        }

    def _register_tool(self, request):
        assert request.token == REGISTRATION_TOKEN
        self.registration = json.loads(request.body)
        assert {"implicit", "client_credentials"} <= {*self.registration["grant_types"]}
        assert self.registration["token_endpoint_auth_method"] == "private_key_jwt"
        tool = self.registration["https://purl.imsglobal.org/spec/lti-tool-configuration"]
        assert {"domain", "target_link_uri", "messages", "claims"} <= tool.keys()
        return {"client_id": self.client_id}

    def _send_key_set(self, _):
        key = RSAAlgorithm.to_jwk(get_private_key(self.key_index).public_key(), as_dict=True)
        return {"keys": [key | {"kid": f"key-{self.key_index}"}]}

    def _authorize_launch(self, request):
        query = request.query
        assert query["redirect_uri"] in self.registration["redirect_uris"]
        token = self.sign_claims(
            self.launches[query["lti_message_hint"]] | {"nonce": query["nonce"]}
        )
        return render_post(query["redirect_uri"], {"state": query["state"], "id_token": token})

    def decode_tool_token(self, token, audience):
        key_set = jwt.PyJWKSet.from_json(self._client.get(self.registration["jwks_uri"]).text)
        key = key_set[jwt.get_unverified_header(token)["kid"]]
        options = {"require": ["iat", "exp"]}
        return jwt.decode(token, key, ["RS256"], options, audience=audience, issuer=self.client_id)

    def _issue_token(self, request):
        form = dict(parse_qsl(request.body.decode()))
        assert form["grant_type"] == "client_credentials"
        try:
            audiences = [f"{self.url}/login/oauth2/token", self.token_audience]
            claims = self.decode_tool_token(form["client_assertion"], audiences)
        except httpx.TransportError:  # the tool has been killed
            return Reply(400)
        assert claims["sub"] == self.client_id
        assert claims["jti"]
        if not set(form["scope"].split()) <= set(self.registration["scope"].split()):
            return Reply(400)
        token = secrets.token_hex()
        self.tokens[token] = form["scope"].split()
        return {"access_token": token, "token_type": "Bearer", "expires_in": 3600}

    def _lacks_scope(self, request, scope):
        return scope not in self.tokens.get(request.token, ())

    def _set_handler(self, request):
        if self._lacks_scope(request, f"{SCOPE}noticehandlers"):
            return Reply(401)
        handler = json.loads(request.body)
        assert handler["notice_type"] == "LtiAssetProcessorSubmissionNotice"
        assert handler.get("max_batch_size", 10) >= 10
        self.handler_url = handler["handler"]
        return handler

    def _send_roster(self, request):
        if self._lacks_scope(request, ROSTER_SCOPE):
            return Reply(401)
        start = int(request.query.get("start", 0))
        end = start + ROSTER_PAGE_SIZE
        members = [{"user_id": key, "name": name} for key, name in list(self.names.items())]
        link = {"Link": f'<{self.url}{request.path}?start={end}>; rel="next"'}
        return Reply(200, {"members": members[start:end]}, link if end < len(members) else {})

    def _send_asset(self, request, asset_id):
        if self._lacks_scope(request, f"{SCOPE}asset.readonly"):
            return Reply(401)
        if self.assets[asset_id].filename:
            return Reply(302, headers={"Location": f"{self.file_host.url}/files/{asset_id}"})
        return Reply(200, self.assets[asset_id].content)

    def _send_file(self, request, asset_id):
        assert "Authorization" not in request.headers
        return Reply(200, self.assets[asset_id].content)

    def _store_report(self, request):
        if self._lacks_scope(request, f"{SCOPE}report"):
            return Reply(401)
        report = json.loads(request.body)
        assert report["assetId"] in self.assets
        assert report["type"]
        assert report["priority"] in range(6)
        assert report["processingProgress"] in ("Processed", "Pending", "Failed", "NotProcessed")
        assert report["visibleToOwner"] in (True, False)
        assert len(report.get("result", "")) <= 16  # SpeedGrader truncates a longer one
        assert re.fullmatch("#[0-9a-fA-F]{6}", report.get("indicationColor", "#000000"))
        assert "" not in report.values()
        with self._lock:
            last = self.reports.get(report["assetId"], report)
            times = [datetime.fromisoformat(r["timestamp"]) for r in (last, report)]
            if times[0] > times[1]:
                return Reply(409)
            self.reports[report["assetId"]] = report
            self.report_log.append((time.monotonic(), report))
        return Reply(201, report)

    def _receive_content_items(self, request):
        claims = self.decode_tool_token(dict(parse_qsl(request.body.decode()))["JWT"], self.issuer)
        assert claims[f"{CLAIM}message_type"] == "LtiDeepLinkingResponse"
        assert claims[f"{CLAIM}deployment_id"] == "1:abc"
        self.content_items = claims[f"{DEEP_LINKING}content_items"]
        return Reply(200, b"<h1>Attached</h1>", {"Content-Type": "text/html"})


def render_post(url, fields):
    """Return a page that posts `fields` to `url` when it loads."""
    inputs = "".join(f'<input name="{n}" value="{escape(v)}">' for n, v in fields.items())
    page = f'<form method=post action="{url}">{inputs}</form><script>document.forms[0].submit()'
    return Reply(200, f"{page}</script>".encode(), {"Content-Type": "text/html"})
