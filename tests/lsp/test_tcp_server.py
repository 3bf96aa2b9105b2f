import json
import socket
import ssl
from contextlib import suppress

import pytest
import trustme
from cache_contents import read_cache_bytes
from lsp.client import (
    PUBLISH_DIAGNOSTICS,
    ClientDocument,
    ErrorResponse,
    LspClient,
    create_position,
    frame_message,
    read_log,
    wait_for_port,
    wait_until,
)
from lsp.courses import LspCourse, create_course
from lsp.texts import BEES, ESSAY, GLACIERS, ORIGINAL, TIDES, generate_text
from parsing.file_builders import build_pdf, draw_pdf_column

from plagls.core.errors import PlaglsError
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, ImportRecord, encode_manifest
from plagls.lsp.addresses import parse_address
from plagls.lsp.listener_config import ListenerConfig

TOKEN = "student-0123456789"
TEACHER_TOKEN = "teacher-0123456789"
TOKEN_VARIABLES = {"PLAGLS_COURSE_TOKEN": TOKEN, "PLAGLS_TEACHER_TOKEN": TEACHER_TOKEN}
SUBMITTED_TEXT = (
    "Every lighthouse keeper trimmed the wick at dusk and wound the clockwork that turned the lens."
)
SECRET_BIBLIOGRAPHY = """@misc{secretkey, author={Secretname, S.}, title={Secret title},
year={1987}, file={secret-essay.txt}}"""
SECRET_OFFSET = 7717
# These limits have no command-line options.
LOW_LIMIT_SERVER = """
import asyncio
from pathlib import Path
from plagls.config import load_settings
from plagls.lsp.listener_config import ListenerConfig
from plagls.lsp.tcp_server import serve_tcp
from plagls.services.error_reporting import configure_logging
from plagls.services.scheduler import Scheduler
config = ListenerConfig(
    "127.0.0.1", 0, "", "", None, None, max_clients=1,
    max_pending_connections=2, handshake_timeout_seconds=1.5, max_write_buffer_bytes=100_000,
)
async def run_server():
    configure_logging()
    await serve_tcp(config, load_settings(Path.cwd()), Scheduler())
asyncio.run(run_server())
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with create_course(tmp_path_factory.mktemp("school")) as server:
        server.write_file("plagls.toml", 'public = ["references/*.txt", "references/open"]')
        padding = "Secret. ".ljust(SECRET_OFFSET, "\n")
        secret = BEES.replace("darkness", "secret darkness")
        server.write_file("references/secret/secret-essay.txt", f"{padding}{secret}")
        server.write_file("references/secret/list.bib", SECRET_BIBLIOGRAPHY)
        server.write_file("references/secret/scan.pdf", b"%PDF-1.4 damaged")
        server.write_file("references/twin/secret-twin.txt", TIDES)
        page = draw_pdf_column(40, 100, GLACIERS.replace(". ", ".\n").split("\n"), size=8)
        server.write_file("references/open/week 1.pdf", build_pdf(page))
        server.write_file("references/open/secret-pupil.txt", SUBMITTED_TEXT)
        entry = ImportRecord("export", "1", (), student="Secret Pupil")
        server.write_file(
            f"references/open/{IMPORT_MANIFEST_NAME}", encode_manifest({"secret-pupil.txt": entry})
        )
        server.daemon = server.start_server("--port", 0, **TOKEN_VARIABLES)
        server.port = wait_for_port(server.daemon)
        wait_until(lambda: "serving" in read_log(server.daemon))
        yield server


def connect_client(server: LspCourse, token=TOKEN, *folder_uris) -> LspClient:
    return server.connect_client(server.port).initialize(*folder_uris, token=token, sourceText=True)


def send_all_requests(essay: ClientDocument, position):
    methods = ("textDocument/definition", "textDocument/diagnostic", "plagls/comparison")
    results = [essay.send_request(method, position) for method in (*methods, "plagls/findings")]
    return [*results, essay.request_hover(position), essay.request_code_actions(position)]


def try_initialize(course: LspCourse, port) -> LspClient | None:
    with suppress(ErrorResponse):
        return course.connect_client(port).initialize()


def read_until_eof(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


def test_each_client_has_its_own_documents_and_suppressions(server: LspCourse):
    first_client = connect_client(server)
    second_client = connect_client(server)
    copied = first_client.open_document("file:///essay.md", ESSAY)
    original = second_client.open_document("file:///essay.md", ORIGINAL)
    assert (len(copied.wait_for_diagnostics()), len(original.wait_for_diagnostics())) == (1, 0)
    assert (
        "moon" in copied.request_hover(create_position(2, 5))
        and original.request_hover(create_position(2, 5)) is None
    )
    ignore_command = next(
        action["command"]
        for action in copied.request_code_actions(create_position(2, 5))
        if "command" in action
    )
    first_client.execute_command(ignore_command["command"], *ignore_command["arguments"])
    copied.wait_for_diagnostics(0)
    assert (
        "moon" not in str(second_client.messages)
        and len(second_client.get_received_params(PUBLISH_DIAGNOSTICS)) == 1
    )
    original.replace_range(create_position(1), create_position(1), f"\n\n{TIDES}")
    original.wait_for_diagnostics(1)
    assert not (server.root / "plagls-ignore.toml").exists()


@pytest.mark.parametrize("passage", [BEES, SUBMITTED_TEXT, f'"{BEES}" (Ames, 2019)'])
def test_no_data_of_a_private_source_reaches_a_client(server: LspCourse, passage):
    client = connect_client(server)
    essay = client.open_document("untitled:1", passage)
    assert "a private source" in essay.wait_for_diagnostics(1)[0]["message"]
    definition, _, comparison, findings, hover, actions = send_all_requests(
        essay, create_position(0, 5)
    )
    assert definition is comparison is None and "A private source" in hover
    assert set(findings["findings"][0]["source"].values()) == {"A private source", None}
    [ignore_command] = [action["command"] for action in actions if "command" in action]
    with pytest.raises(ErrorResponse):
        client.execute_command("plagls.ignoreSource", *ignore_command["arguments"])
    received = json.dumps(client.messages).lower()
    for private_value in ("secret", "1987", str(SECRET_OFFSET), "771", server.root.parent.name):
        assert private_value not in received


def test_a_private_author_cannot_be_confirmed_by_guessing(server: LspCourse):
    client = connect_client(server)

    def get_diagnostics(name):
        essay = client.open_document(
            f"untitled:{name}", f'{name} (1987) says so. {ORIGINAL} "{BEES}"'
        )
        narrative_citation = client.open_document(
            f"untitled:{name}-spoken", f'As {name} says, "{BEES}"'
        )
        return essay.wait_for_diagnostics(1), narrative_citation.wait_for_diagnostics(1)

    assert get_diagnostics("Secretname") == get_diagnostics("Wrongguess")


def test_a_public_source_is_named_relative_to_the_reference_directory(server: LspCourse):
    client = connect_client(server)
    essay = client.open_document("untitled:1", f"{GLACIERS}\n\n{ORIGINAL}\n\n{TIDES}")
    essay.wait_for_diagnostics(2)
    send_all_requests(essay, create_position(4, 5))
    definition, _, comparison, findings, hover, _ = send_all_requests(essay, create_position(0, 5))
    assert definition["uri"] == comparison["uri"] == "plagls-source:/open/week%201.pdf.txt"
    paths = [finding["source"]["path"] for finding in findings["findings"]]
    assert paths == ["open/week 1.pdf", "tides.txt"] and "Snow that survives" in hover
    assert client.send_request("plagls/sourceText", {"uri": definition["uri"]})["text"].startswith(
        "Snow"
    )
    received = json.dumps(client.messages).lower()
    assert "secret" not in received and server.root.parent.name not in received


def test_a_client_cannot_read_files_or_change_settings(server: LspCourse):
    server.write_file("elsewhere/notes.txt", ORIGINAL)
    client = connect_client(server, TOKEN, server.get_uri("elsewhere"))
    section = {"references": [str(server.root / "elsewhere")], "public": ["references"]}
    client.send_notification("workspace/didChangeConfiguration", {"settings": {"plagls": section}})
    client.send_notification(
        "workspace/didChangeWorkspaceFolders", {"event": {"added": [{"uri": "file:///"}]}}
    )
    names = ("secret/secret-essay.txt", "open/secret-pupil.txt", "../plagls.toml", "open/../twin")
    for uri in (
        *(f"plagls-source:/{name}" for name in names),
        server.get_uri("references/tides.txt"),
    ):
        assert client.send_request("plagls/sourceText", {"uri": uri}) is None
    # If the URI were treated as a path, this document would be skipped, confirming that it exists.
    essay = client.open_document(
        server.get_uri("references/secret/secret-essay.txt"), f"{ORIGINAL}\n\n{BEES}"
    )
    [diagnostic] = essay.wait_for_diagnostics()
    assert (
        diagnostic["range"]["start"] == create_position(2)
        and "a private source" in diagnostic["message"]
    )
    assert client.get_received_params("workspace/configuration") == []


def test_documents_are_neither_stored_nor_logged(server: LspCourse):
    client = connect_client(server)
    essay = client.open_document("file:///grandmother.md", ESSAY)
    essay.wait_for_diagnostics(1)
    send_all_requests(essay, create_position(2, 5))
    essay.send_changes({"range": ORIGINAL, "text": ORIGINAL})
    client.wait_for_shown_message("dropped")
    stored = read_cache_bytes(server.cache_directory)
    assert b"grandmother" not in stored
    for private_value in ("grandmother", TOKEN, TEACHER_TOKEN):
        assert private_value not in read_log(server.daemon)
    assert "scan.pdf" in read_log(server.daemon)


@pytest.mark.parametrize("token", [None, "", TOKEN[:-1], [TOKEN], "é\ud800"])
def test_an_invalid_token_is_rejected(server: LspCourse, token):
    client = server.connect_client(server.port)
    with pytest.raises(ErrorResponse) as error:
        client.initialize(token=token)
    assert error.value.code == 4001
    wait_until(lambda: client.is_closed)
    assert len(client.messages) == 1


def test_nothing_is_served_before_authentication(server: LspCourse):
    client = server.connect_client(server.port)
    with pytest.raises(ErrorResponse, match="NotInitialized"):
        client.send_request("plagls/sourceText", {"uri": "plagls-source:/tides.txt"})
    wait_until(lambda: client.is_closed)


def test_only_the_teacher_reindexes(server: LspCourse):
    with pytest.raises(ErrorResponse) as error:
        connect_client(server).execute_command("plagls.reindex")
    assert error.value.code == 4003
    assert (
        "Up to date"
        in connect_client(server, TEACHER_TOKEN).execute_command("plagls.reindex")["summary"]
    )


def test_every_client_is_rechecked_against_a_new_reference(course: LspCourse):
    port = wait_for_port(course.start_server("--port", 0))
    essays = [
        course.connect_client(port).initialize().open_document(course.get_uri(), BEES)
        for _ in range(3)
    ]
    assert [essay.wait_for_diagnostics() for essay in essays] == [[], [], []]
    course.write_file("references/bees.txt", BEES)
    assert [len(essay.wait_for_diagnostics(1)) for essay in essays] == [1, 1, 1]


def test_an_update_error_is_logged_and_redacted_for_clients(course: LspCourse):
    course.cache_directory.write_text("A file stands where the cache should be.")
    daemon = course.start_server("--port", 0)
    status = course.connect_client(wait_for_port(daemon)).initialize().wait_for_status("error")
    assert "log tells your teacher" in status["message"]
    wait_until(lambda: "the index cannot be written" in read_log(daemon))


@pytest.mark.parametrize("method", ["POST", "GET"])
def test_an_http_request_gets_no_response(server: LspCourse, method):
    """Apart from the HTTP request line, the header and body form a valid LSP message."""
    params = {"initializationOptions": {"token": TOKEN}}
    message = frame_message({"id": 1, "method": "initialize", "params": params})
    connection = socket.create_connection(("127.0.0.1", server.port))
    connection.sendall(f"{method} / HTTP/1.1\r\nHost: 127.0.0.1\r\n".encode() + message + message)
    assert read_until_eof(connection) == b""


def test_an_oversized_message_is_rejected_before_it_is_read(server: LspCourse):
    client = connect_client(server)
    client.write_bytes(b"Content-Length: 5000000\r\n\r\n" + bytes(100_000))
    client.wait_for_shown_message("over this course daemon's limit")
    wait_until(lambda: client.is_closed)


def test_the_message_rate_is_limited(server: LspCourse):
    client = connect_client(server)
    client.write_bytes(frame_message({"method": "$/setTrace"}) * 20_000)
    client.wait_for_shown_message("messages a second")
    wait_until(lambda: client.is_closed)


def test_the_total_text_size_and_the_document_count_are_limited(server: LspCourse):
    client = connect_client(server)
    long_document = client.open_document("untitled:long", ESSAY)
    long_document.wait_for_diagnostics(1)
    long_document.replace_range(create_position(0), create_position(0), "x" * 2_000_000)
    assert "2,000,000 characters" in long_document.wait_for_status("unchecked")["message"]
    assert long_document.wait_for_diagnostics() == []
    for index in range(100):
        client.open_document(f"untitled:{index}", "")
    client.wait_for_shown_message("At most 100 documents")


def test_a_busy_client_and_a_stalled_client_do_not_block_others(server: LspCourse):
    connect_client(server).write_bytes(b"Content-Length: 99\r\n\r\n{")
    busy_client = connect_client(server)
    book = generate_text(12_000)
    books = [busy_client.open_document(f"untitled:{index}", book) for index in range(20)]
    wait_until(lambda: busy_client.get_received_params(PUBLISH_DIAGNOSTICS))
    connect_client(server).open_document("untitled:1", ESSAY).wait_for_diagnostics(1)
    assert len(busy_client.get_received_params(PUBLISH_DIAGNOSTICS)) < len(books)
    busy_client.close()


def test_idle_connections_and_non_reading_clients_are_disconnected(course: LspCourse):
    course.write_file("plagls.toml", 'public = ["references"]')
    course.write_file("references/book.txt", generate_text(50_000))
    daemon = course.start_server(prelude=LOW_LIMIT_SERVER)
    port = wait_for_port(daemon)
    oldest, *_, newest = idle_clients = [course.connect_client(port) for _ in range(3)]
    wait_until(lambda: oldest.is_closed)
    assert not newest.is_closed
    wait_until(
        lambda: all(client.is_closed for client in idle_clients) and "serving" in read_log(daemon)
    )

    request = {"method": "plagls/sourceText", "params": {"uri": "plagls-source:/book.txt"}}
    with socket.create_connection(("127.0.0.1", port)) as non_reading_client:
        non_reading_client.sendall(
            frame_message({"id": 0, "method": "initialize", "params": {}})
            + frame_message({"method": "initialized"})
            + b"".join(frame_message({"id": index, **request}) for index in range(1, 200))
        )
        assert b"capabilities" in non_reading_client.recv(1000)
        next_client: LspClient = wait_until(lambda: try_initialize(course, port))
        next_client.open_document("untitled:1", ESSAY).wait_for_diagnostics(1)


def test_the_default_host_is_loopback_and_the_client_count_is_limited(course: LspCourse):
    daemon = course.start_server("--port", 0, "--max-writers", 1)
    port = wait_for_port(daemon)
    assert f"listening on 127.0.0.1:{port}" in read_log(daemon)
    first = course.connect_client(port).initialize()
    with pytest.raises(ErrorResponse, match="teacher's token"):
        first.execute_command("plagls.reindex")
    with pytest.raises(ErrorResponse, match="full") as error:
        course.connect_client(port).initialize()
    assert error.value.code == 4029
    first.close()
    second: LspClient = wait_until(lambda: try_initialize(course, port))
    essay = second.open_document("untitled:1", BEES)
    essay.wait_for_diagnostics(0)
    added_path = course.write_file("references/bees.txt", BEES)
    essay.wait_for_diagnostics(1)
    added_path.unlink()
    essay.replace_range(create_position(0), create_position(0), "So ")
    essay.wait_for_diagnostics(0)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
@pytest.mark.parametrize(("token", "certificate"), [("", None), (TOKEN, None), ("", "chain.pem")])
def test_a_non_loopback_host_needs_a_token_and_tls(host, token, certificate):
    """Only the configuration is created, so nothing is bound even if the guard fails."""
    with pytest.raises(PlaglsError, match="needs a token and TLS"):
        ListenerConfig(host, 0, token, "", certificate, None, 1)


@pytest.mark.parametrize(("token", "teacher_token"), [("short", ""), ("", "short"), (TOKEN, TOKEN)])
def test_weak_tokens_are_rejected(token, teacher_token):
    with pytest.raises(PlaglsError, match=r"has 5 characters; the minimum is 16|must differ"):
        ListenerConfig("127.0.0.1", 0, token, teacher_token, None, None, 1)


def test_only_loopback_is_reached_without_tls():
    loopback_addresses = ("127.0.0.1:1", "localhost:1", "[::1]:1")
    tls_addresses = ("tls://127.0.0.1:1", "course.example:1", "127.0.0.1.example:1", "192.0.2.1:1")
    assert [parse_address(name).uses_tls for name in loopback_addresses + tls_addresses] == [
        False
    ] * 3 + [True] * 4
    for invalid_address in ("course.example", "tcp://course.example:1", "a:b", ":1"):
        with pytest.raises(PlaglsError, match="HOST:PORT"):
            parse_address(invalid_address)


def test_the_proxy_authenticates_over_tls(course: LspCourse):
    certificate_authority = trustme.CA()
    chain_path = course.write_file(
        "chain.pem",
        certificate_authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.bytes(),
    )
    ca_path = course.write_file("authority.pem", certificate_authority.cert_pem.bytes())
    daemon = course.start_server("--port", 0, "--certificate", chain_path, **TOKEN_VARIABLES)
    port = wait_for_port(daemon)

    def start_proxy(**environment) -> LspClient:
        return LspClient.from_process(
            course.start_server("--connect", f"tls://127.0.0.1:{port}", **environment)
        )

    untrusting_editor = start_proxy(PLAGLS_COURSE_TOKEN=TOKEN)
    tokenless_editor = start_proxy(SSL_CERT_FILE=ca_path)
    exiting_editor, remaining_editor = (
        start_proxy(SSL_CERT_FILE=ca_path, PLAGLS_COURSE_TOKEN=TOKEN) for _ in range(2)
    )
    with pytest.raises(ErrorResponse, match="not trusted"):
        untrusting_editor.initialize()
    with pytest.raises(ErrorResponse, match="token is missing or wrong"):
        tokenless_editor.initialize()
    plaintext_connection = socket.create_connection(("127.0.0.1", port))
    plaintext_connection.sendall(frame_message({"id": 1, "method": "initialize", "params": {}}))
    with suppress(ConnectionResetError):
        assert b"jsonrpc" not in read_until_eof(plaintext_connection)
    tokenless_connection = ssl.create_default_context(cafile=ca_path).wrap_socket(
        socket.create_connection(("127.0.0.1", port)), server_hostname="127.0.0.1"
    )
    tokenless_connection.sendall(
        frame_message({"id": 1, "method": "initialize", "params": {"capabilities": {}}})
    )
    assert b"token is missing or wrong" in read_until_eof(tokenless_connection)

    essay = exiting_editor.initialize(course.root.as_uri()).open_document(course.get_uri(), ESSAY)
    essay.wait_for_diagnostics(1)
    assert "A private source" in essay.request_hover(create_position(2, 5))
    exiting_editor.send_request("shutdown")
    exiting_editor.send_notification("exit")
    remaining_editor.initialize().wait_for_status("ready")
    assert exiting_editor.process.wait(10) == 0
    daemon.kill()
    remaining_editor.wait_for_shown_message("closed the connection")
    assert remaining_editor.process.wait(10) == untrusting_editor.process.wait(10) == 2
