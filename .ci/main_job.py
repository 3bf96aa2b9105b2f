"""Check essay.md in the working directory with an installed plagls, by command line and over LSP.

Usage: python main_job.py PLAGLS_EXECUTABLE EXPECTED_PYTHON_VERSION
"""

import json
import platform
import subprocess
import sys
import threading
from pathlib import Path

TIMEOUT_SECONDS = 60


def run_check(executable, essay):
    """Return the finding codes that `plagls check` reports for `essay`."""
    command = [executable, "check", essay, "--format", "json"]
    process = subprocess.run(command, stdout=subprocess.PIPE, timeout=TIMEOUT_SECONDS)
    assert process.returncode == 1, f"plagls check exited {process.returncode}; expected 1"
    return [finding["code"] for finding in json.loads(process.stdout)["documents"][0]["findings"]]


def send_message(server, **message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()


def read_message(server):
    headers = {}
    while line := server.stdout.readline().strip():
        name, _, value = line.partition(b":")
        headers[name] = value
    if not headers:
        sys.exit(f"plagls serve exited, or sent no expected message within {TIMEOUT_SECONDS} s")
    return json.loads(server.stdout.read(int(headers[b"Content-Length"])))


def open_document(server, essay):
    params = {"rootUri": essay.parent.as_uri(), "capabilities": {}}
    send_message(server, id=1, method="initialize", params=params)
    read_message(server)
    send_message(server, method="initialized", params={})
    document = {
        "uri": essay.as_uri(),
        "languageId": "markdown",
        "version": 1,
        "text": essay.read_text("utf-8"),
    }
    send_message(server, method="textDocument/didOpen", params={"textDocument": document})


def wait_for_diagnostics(server, expected_codes):
    while True:
        diagnostics = read_message(server).get("params", {}).get("diagnostics", [])
        if [diagnostic["code"] for diagnostic in diagnostics] == expected_codes:
            return


def main():
    executable, expected_version = sys.argv[1:]
    version = platform.python_version()
    assert version.startswith(f"{expected_version}."), f"{version=}, {expected_version=}"

    essay = Path("essay.md").resolve()
    codes = run_check(executable, essay)
    assert {"copied", "reworded"} <= set(codes), codes

    server = subprocess.Popen([executable, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    kill_timer = threading.Timer(TIMEOUT_SECONDS, server.kill)
    kill_timer.start()
    try:
        open_document(server, essay)
        wait_for_diagnostics(server, codes)
    finally:
        kill_timer.cancel()
        server.kill()
    print(f"{len(codes)} findings from check and over LSP, on Python {version}")


if __name__ == "__main__":
    main()
