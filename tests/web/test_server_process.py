import ssl

import httpx
import pytest
import trustme
from web.classroom import Classroom
from web.harness import TIMEOUT_SECONDS, TOKEN
from web.server_process import run_server, wait_until

from plagls.cli import main


def create_client(url, **options):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    return httpx.Client(
        base_url=url, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=False, **options
    )


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_accepted_upload_survives_kill(tmp_path, request, database):
    arguments = []
    if database == "postgresql":
        arguments = ["--database", request.getfixturevalue("postgresql_server").create_database()]
    with (
        run_server(tmp_path, *arguments, PLAGLS_WEB_TOKEN=TOKEN) as (process, url),
        create_client(url) as client,
    ):
        assert TOKEN not in url
        classroom = Classroom(client, lambda: None)
        classroom.upload_class()
        if database == "sqlite":  # the other is killed as soon as the upload is accepted
            wait_until(lambda: "Waiting" not in client.get(f"{classroom.url}/status").text)
        process.kill()
    with (
        run_server(tmp_path, *arguments, PLAGLS_WEB_TOKEN=TOKEN) as (_, url),
        create_client(url) as classroom.client,
    ):
        wait_until(lambda: "idle" in classroom.client.get(f"{classroom.url}/status").text)
        assert classroom.read_scores() == {"Ada Byrne": 0.25, "Ben Cole": 0.5, "Cy Dunn": 0}


def test_printed_link_signs_in_over_tls_and_a_second_server_is_refused(
    tmp_path, monkeypatch, capsys
):
    authority = trustme.CA()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "pem")
    context = ssl.create_default_context()
    authority.configure_trust(context)
    with (
        run_server(tmp_path, "--certificate", "pem") as (_, url),
        httpx.Client(verify=context, trust_env=False, timeout=TIMEOUT_SECONDS) as browser,
    ):
        assert url.startswith("https://127.0.0.1:")
        assert "Create course" in browser.get(url, follow_redirects=True).text
        monkeypatch.setenv("PLAGLS_DATA_DIR", str(tmp_path / "data"))
        assert main(["web", "--port", "0", "--no-browser"]) == 2
        assert "another `plagls web` is using" in capsys.readouterr().err
