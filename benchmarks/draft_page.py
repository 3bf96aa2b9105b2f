"""The draft page: the time from an edit to its diagnostics, while a class types at once."""

import argparse
import asyncio
import json
import random
import time
from pathlib import Path

import psutil
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.drafts import generate_draft
from benchmarks.timing import format_latencies, print_result
from benchmarks.web import run_server
from plagls.archive.database import Archive
from plagls.archive.models import Role
from plagls.archive.people import upsert_person
from plagls.archive.repository import IncomingFile
from plagls.config import Settings
from plagls.services.coursework import add_readings
from plagls.services.principals import Principal
from plagls.web.config import WebConfig
from plagls.web.sessions import create_session

WORDS_PER_DRAFT = 1_500
SYNC_INTERVAL_SECONDS = 1.0  # as SYNC_INTERVAL_MS in clients/web/src/main.ts
CHARS_PER_SYNC = 5  # 60 words a minute
DRAFT_URI = "untitled:draft.txt"


def create_class(
    process: psutil.Process, course_id: int, readings: list[Path], student_count: int
) -> list[str]:
    """Publish `readings`, and return a session token for each student."""
    environment = process.environ()
    config = WebConfig(environment["PLAGLS_WEB_TOKEN"], Settings())
    archive = Archive(Path(environment["PLAGLS_DATA_DIR"]), None)
    files = [IncomingFile(path.name, path.read_bytes()) for path in readings]
    with archive.begin_write() as session:
        add_readings(session, archive.blobs, None, course_id, files, is_public=True)
        people = [upsert_person(session, "benchmark", str(n), "") for n in range(student_count)]
        principals = [Principal(Role.STUDENT, person.id, course_id) for person in people]
        tokens = [create_session(session, config, principal) for principal in principals]
    archive.close()
    return tokens


async def send_message(socket: ClientConnection, method: str, params: dict, **fields) -> None:
    await socket.send(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}))


async def receive_params(socket: ClientConnection, method: str, **expected) -> dict:
    """Return the parameters of the next `method` notification that has the `expected` fields."""
    while True:
        message = json.loads(await socket.recv())
        if message.get("method") == method and expected.items() <= message["params"].items():
            return message["params"]


async def open_draft(url: str, paragraphs: list[str]) -> ClientConnection:
    socket = await connect(url, proxy=None, open_timeout=None, ping_interval=None)
    options = {"capabilities": {}, "initializationOptions": {"status": True}}
    await send_message(socket, "initialize", options, id=0)
    await send_message(socket, "initialized", {})
    item = {"uri": DRAFT_URI, "languageId": "plaintext", "version": 0}
    item["text"] = "\n\n".join(paragraphs) + "\n\n"
    await send_message(socket, "textDocument/didOpen", {"textDocument": item})
    await receive_params(socket, "plagls/status", uri=DRAFT_URI, state="ready")
    return socket


async def type_text(
    socket: ClientConnection, line: int, text: str, edit_count: int, start_time: float
) -> list[tuple[float, int]]:
    """Return each edit's latency, from its scheduled time, and its number of diagnostics."""
    samples = []
    for index in range(edit_count):
        scheduled_time = start_time + index * SYNC_INTERVAL_SECONDS
        await asyncio.sleep(scheduled_time - time.perf_counter())
        offset = index * CHARS_PER_SYNC
        position = {"line": line, "character": offset}
        change = {"range": {"start": position, "end": position}}
        change["text"] = text[offset : offset + CHARS_PER_SYNC]
        document = {"uri": DRAFT_URI, "version": index + 1}
        params = {"textDocument": document, "contentChanges": [change]}
        await send_message(socket, "textDocument/didChange", params)
        result = await receive_params(socket, "textDocument/publishDiagnostics", **document)
        samples.append((time.perf_counter() - scheduled_time, len(result["diagnostics"])))
    return samples


async def measure_typing(
    process: psutil.Process, urls: list[str], drafts: list[list[str]], edit_count: int
) -> None:
    """Each student types the longest paragraph of the previous draft, at a random paragraph."""
    sockets = [await open_draft(url, draft) for url, draft in zip(urls, drafts, strict=True)]
    rng = random.Random(0)
    start_time, start_cpu = time.perf_counter(), sum(process.cpu_times()[:2])
    results = await asyncio.gather(
        *(
            type_text(
                socket,
                "\n\n".join(draft[: rng.randint(1, len(draft))]).count("\n") + 2,
                " ".join(max(drafts[index - 1], key=len).split()),
                edit_count,
                start_time + rng.random() * SYNC_INTERVAL_SECONDS,
            )
            for index, (socket, draft) in enumerate(zip(sockets, drafts, strict=True))
        )
    )
    cpu_seconds = sum(process.cpu_times()[:2]) - start_cpu
    latencies, counts = zip(*(sample for result in results for sample in result), strict=True)
    print_result(f"{len(urls)} students, {len(latencies):,} edits", format_latencies(latencies))
    print_result("server CPU time per edit", f"{1000 * cpu_seconds / len(latencies):.1f} ms")
    print_result("diagnostics per draft", f"{sum(counts) / len(counts):.1f}")
    print_result("server memory", f"{process.memory_info().rss / 2**20:.0f} MB")
    await asyncio.gather(*(socket.close() for socket in sockets))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="has novels/, pan13/, papers/")
    parser.add_argument("--students", type=int, default=100)
    parser.add_argument("--readings", type=int, default=20, help="the number of novels")
    parser.add_argument("--edits", type=int, default=30, help="for each student")
    arguments = parser.parse_args()
    readings = sorted((arguments.data / "novels").iterdir())[: arguments.readings]
    seeds = range(arguments.students)
    drafts = [generate_draft(arguments.data, WORDS_PER_DRAFT, seed) for seed in seeds]
    with run_server(None) as (process, client):
        course_url = client.post("/courses", data={"name": "Course"}).headers["location"]
        tokens = create_class(process, int(course_url.rpartition("/")[2]), readings, len(drafts))
        origin = f"ws://{client.base_url.netloc.decode()}"
        urls = [f"{origin}/s/{token}{course_url}/draft/lsp" for token in tokens]
        asyncio.run(measure_typing(process, urls, drafts, arguments.edits))


if __name__ == "__main__":
    main()
