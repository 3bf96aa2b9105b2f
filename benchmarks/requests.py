"""The latency of each LSP request on a small and a large draft, and memory over 100,000 edits."""

import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from benchmarks.drafts import create_indexed_course, generate_draft, parse_data_directory
from benchmarks.timing import format_latencies
from tests.lsp.client import (
    PUBLISH_DIAGNOSTICS,
    ClientDocument,
    LspClient,
    create_position,
    start_server,
)

REPETITION_COUNT = 40
EDIT_COUNT = 100_000
EDITS_PER_BURST = 100  # sent before waiting for diagnostics
POSITION_METHODS = (
    "textDocument/hover",
    "textDocument/definition",
    "textDocument/diagnostic",
    "plagls/findings",
    "plagls/comparison",
)


def measure_seconds(function: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def create_request_senders(essay: ClientDocument) -> dict[str, Callable[[], object]]:
    senders = {
        method: partial(essay.send_request, method, create_position(0, 10))
        for method in POSITION_METHODS
    }
    return {
        "textDocument/codeAction": partial(essay.request_code_actions, create_position(0, 10)),
        **senders,
    }


def measure_requests(editor: LspClient, root: Path, paragraphs: list[str]) -> None:
    essay = editor.open_document((root / "draft.md").as_uri(), "\n\n".join(paragraphs))
    rng = random.Random(1)
    finding_count = len(essay.wait_for_diagnostics(predicate=bool))
    print(f"{sum(len(p.split()) for p in paragraphs):,} words, {finding_count} findings")

    def insert_word() -> None:
        position = create_position(2 * rng.randrange(1, len(paragraphs)))
        essay.replace_range(position, position, "So ")
        essay.wait_for_diagnostics()

    for name, send in {"edit to diagnostics": insert_word, **create_request_senders(essay)}.items():
        seconds = [measure_seconds(send) for _ in range(REPETITION_COUNT)]
        print(f"  {name:26}{format_latencies(seconds)}")
    essay.close()


def measure_requests_during_check(editor: LspClient, root: Path, paragraphs: list[str]) -> None:
    essay = editor.open_document((root / "book.md").as_uri(), paragraphs[0] + "\n\n")
    essay.wait_for_diagnostics(predicate=bool)
    senders = create_request_senders(essay)
    latencies = {name: list[float]() for name in ("textDocument/hover", "textDocument/codeAction")}
    for name in latencies:
        senders[name]()
    start_index = len(editor.messages)
    essay.replace_range(create_position(2), create_position(2), "\n\n".join(paragraphs[1:]))
    while not editor.get_received_params(PUBLISH_DIAGNOSTICS, start_index):
        for name, seconds in latencies.items():
            time.sleep(0.005)
            seconds.append(measure_seconds(senders[name]))
    print("while a pasted book is checked")
    for name, seconds in latencies.items():
        print(f"  {name:26}{format_latencies(seconds)}")
    essay.close()


def measure_memory(editor: LspClient, root: Path, paragraphs: list[str]) -> None:
    essay = editor.open_document((root / "long.md").as_uri(), "\n\n".join(paragraphs))
    rng = random.Random(1)
    server = psutil.Process(editor.process.pid)
    sizes = []
    for edit_count in range(1, EDIT_COUNT + 1):
        if edit_count % EDITS_PER_BURST == 1:
            line = 2 * rng.randrange(1, len(paragraphs))
        essay.replace_range(
            create_position(line),
            create_position(line, 6),
            "".join(rng.choices("aeilnrst", k=5)) + " ",
        )
        if edit_count % EDITS_PER_BURST == 0:
            essay.wait_for_diagnostics()
            editor.messages.clear()
        if edit_count % (EDIT_COUNT // 5) == 0:
            memory = server.memory_info()  # only Linux reports the mapped index as `shared`
            sizes.append(f"{(memory.rss - getattr(memory, 'shared', 0)) / 2**20:.1f}")
    print(f"private MB after each {EDIT_COUNT // 5:,} edits:", ", ".join(sizes))


def main() -> None:
    data_directory = parse_data_directory(__doc__)
    small_draft = generate_draft(data_directory, 5_000)
    large_draft = generate_draft(data_directory, 200_000)
    with create_indexed_course(data_directory) as root:
        editor = LspClient.from_process(start_server(cwd=root)).initialize(root.as_uri())
        try:
            editor.wait_for_status("ready")
            measure_memory(editor, root, generate_draft(data_directory, 1_000))
            measure_requests(editor, root, small_draft)
            measure_requests(editor, root, large_draft)
            measure_requests_during_check(editor, root, large_draft)
        finally:
            editor.close()


if __name__ == "__main__":
    main()
