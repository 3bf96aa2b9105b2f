"""Repeated, reordered and failing calls lose nothing and duplicate nothing."""

import random
import threading

import httpx
import pytest
from courses.builders import generate_essay
from lti import flows
from lti.canvas import CLAIM, sign_token
from lti.flows import post_form, run_delayed_jobs
from lti.http_server import DISCONNECT, Reply
from sqlalchemy import select
from web.harness import TIMEOUT_SECONDS, TOKEN
from web.server_process import run_server, wait_until

from plagls.archive.models import Job, Submission
from plagls.services import assignment_comparison


def list_values(site, column):
    with site.archive.begin_read() as session:
        return sorted(session.scalars(select(column)))


@pytest.mark.parametrize("seed", range(2))
def test_random_repeats_orders_and_failures_converge(site, canvas, seed):
    rng = random.Random(seed)
    attempts = [
        canvas.create_attempt("Ada", generate_essay(3, 4)),
        canvas.create_attempt("Ada", generate_essay(1, 2), number=2),
        canvas.create_attempt("Ben", {"a.txt": generate_essay(3, 1), "b.txt": generate_essay(5)}),
        canvas.create_attempt("Cy", generate_essay(4, 7)),
    ]
    notices = [canvas.create_notice(attempt) for attempt in attempts * 2] * 2
    rng.shuffle(notices)

    def fail_randomly(request, forward):
        match rng.randrange(12):
            case 0:
                return Reply(rng.choice([429, 500, 503]))
            case 1:
                forward(request)
                return DISCONNECT
            case 2:
                canvas.tokens.clear()
            case 3 if request.path.startswith("/files"):
                return Reply(200, b"corrupted")
        return forward(request)

    canvas.intercept = canvas.file_host.intercept = fail_randomly
    for start in range(0, len(notices), 4):
        canvas.post_notices(*notices[start : start + 4])
        run_delayed_jobs(site)
    canvas.intercept = canvas.file_host.intercept = None
    run_delayed_jobs(site, 3)
    assert [canvas.get_report(a).get("result") for a in attempts] == [None, "50%", "50%", "0%"]
    assert canvas.get_report(attempts[2], 1)["result"] == "0%"
    assert list_values(site, Submission.external_id) == ["ada:1", "ada:2", "ben:1", "cy:1"]
    assert list_values(site, Job.kind) == []
    canvas.requests.clear()
    canvas.post_notices(notices[-1])
    run_delayed_jobs(site)
    assert canvas.requests == []


def test_failing_file_is_reported_blocks_nothing_and_recovers(site, canvas):
    ada = canvas.submit_attempt("Ada", {"a.txt": generate_essay(1), "b.txt": generate_essay(2)})
    ben = canvas.submit_attempt("Ben", generate_essay(2))
    canvas.file_host.replace_replies(ada.assets[1].id, Reply(200, b"another file"))
    run_delayed_jobs(site, 2)
    assert canvas.get_report(ada)["processingProgress"] == "Pending"
    assert canvas.get_report(ben)["result"] == "0%"
    run_delayed_jobs(site, 3)
    assert canvas.get_report(ada)["result"] == "0%"
    assert canvas.get_report(ada, 1)["errorCode"] == "DOWNLOAD_FAILED"
    assert "sha256_checksum" in site.owner.get(canvas.page_url).text
    canvas.file_host.replace_replies(ada.assets[0].id, Reply(404))
    run_delayed_jobs(site)
    assert [canvas.get_report(ada, index)["result"] for index in (0, 1)] == ["0%", "100%"]
    assert list_values(site, Submission.external_id) == ["ada:1", "ben:1"]


def test_report_whose_response_was_lost_is_corrected(site, canvas):
    ada = canvas.submit_attempt("Ada", generate_essay(1, 2))
    run_delayed_jobs(site)

    def drop_response(request, forward):
        reply = forward(request)
        return DISCONNECT if request.path.endswith("/reports") else reply

    canvas.intercept = drop_response
    canvas.submit_attempt("Ben", generate_essay(1, 3))
    site.run_jobs()
    assert canvas.get_report(ada)["result"] == "50%"
    canvas.submit_attempt("Ben", generate_essay(4, 3), number=2)
    canvas.intercept = None
    site.run_jobs()
    assert canvas.get_report(ada)["result"] == "0%"


def test_failed_comparison_is_reported(site, canvas, monkeypatch):
    monkeypatch.setattr(assignment_comparison, "_run_stages", None)
    ada = canvas.submit_attempt("Ada", generate_essay(1))
    run_delayed_jobs(site, 4)
    assert canvas.get_report(ada)["processingProgress"] == "Failed"


def test_notice_with_a_new_key_survives_an_outage_and_a_forged_one_is_dropped(site, canvas):
    run_delayed_jobs(site)
    forged = canvas.create_notice(canvas.create_attempt("Eve", "text"))
    valid = canvas.create_notice(canvas.create_attempt("Ben", "text"))
    tokens = [sign_token(forged, 2, kid=f"key-{i}") for i in (0, 1)]
    launch = canvas.sign_claims(canvas.create_launch("Eve", []))
    expired = canvas.sign_claims(forged | {"exp": 1})
    for token in (tokens[0], launch, expired, "text"):
        assert canvas.post_tokens(token, canvas.sign_claims(valid)).status_code == 400
    canvas.key_index = 1
    canvas.replace_replies("/jwks", Reply(503))
    canvas.submit_attempt("Ada", "text")
    assert canvas.post_tokens(tokens[1]).status_code == 204
    run_delayed_jobs(site)
    assert list_values(site, Submission.external_id) == ["ben:1"]
    canvas.intercept = None
    run_delayed_jobs(site, 2)
    assert list_values(site, Submission.external_id) == ["ada:1", "ben:1"]
    assert list_values(site, Job.kind) == []


def test_requests_go_only_to_approved_addresses_until_the_owner_adds_one(site, canvas):
    other = canvas.file_host
    ada = canvas.create_attempt("Ada", generate_essay(1))
    notice = canvas.create_notice(ada)
    notice[f"{CLAIM}assetservice"]["assets"][0]["url"] = f"{other.url}/asset"
    notice[f"{CLAIM}assetreport"]["report_url"] = f"{other.url}/reports"
    canvas.post_notices(notice)
    link = {"Link": f'<{other.url}/roster>; rel="next"'}
    canvas.replace_replies("names_and_roles", Reply(200, {"members": []}, link))
    run_delayed_jobs(site, 2)
    assert other.requests == []
    assert site.owner.get(canvas.page_url).text.count("is not an approved address") == 3
    other.replace_replies("/asset", Reply(200, ada.assets[0].content))
    form = flows.create_platform_form(canvas) | {"origins": f"{canvas.url} {other.url}"}
    post_form(site.owner, canvas.page_url, form)
    site.run_jobs()
    assert list_values(site, Submission.external_id) == ["ada:1"]


def test_redirects_do_not_leak_the_token(site, canvas):
    other = canvas.file_host
    canvas.submit_attempt("Ada", generate_essay(1))

    def redirect_with_token(request, forward):
        if "/api/" in request.path:
            return Reply(307, headers={"Location": f"{other.url}/x?token={request.token}"})
        return forward(request)

    canvas.intercept = redirect_with_token
    run_delayed_jobs(site, 2)
    assert other.requests == []
    canvas.intercept = None
    other.replace_replies("/files", Reply(302, headers={"Location": f"{canvas.url}/returned"}))
    run_delayed_jobs(site)
    assert {request.token for request in canvas.requests if request.path == "/returned"} == {""}


def test_acknowledged_notices_survive_kill_9(tmp_path, unregistered_canvas):
    canvas = unregistered_canvas
    is_killed = threading.Event()
    canvas.file_host.intercept = lambda r, forward: is_killed.wait(TIMEOUT_SECONDS) and forward(r)
    with (
        run_server(tmp_path, PLAGLS_WEB_TOKEN=TOKEN) as (process, url),
        httpx.Client(base_url=url, timeout=TIMEOUT_SECONDS, trust_env=False, verify=False) as owner,
    ):
        owner.headers["Authorization"] = f"Bearer {TOKEN}"
        flows.register_manually(owner, canvas)
        flows.attach_processor(owner, canvas)
        ada = canvas.submit_attempt("Ada", generate_essay(1, 2))
        wait_until(lambda: canvas.file_host.requests)
        ben = canvas.submit_attempt("Ben", generate_essay(3, 1))
        process.kill()
        process.wait()
    is_killed.set()
    with run_server(tmp_path, PLAGLS_WEB_TOKEN=TOKEN) as (_, url):
        canvas.registration["jwks_uri"] = f"{url}lti/jwks"
        wait_until(lambda: [canvas.get_report(a).get("result") for a in (ada, ben)] == ["50%"] * 2)
