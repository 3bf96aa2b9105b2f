import os
import subprocess
import sys
import time

import psutil
from lsp.client import create_position, frame_message, wait_until
from lsp.courses import LspCourse
from lsp.texts import ESSAY, TIDES

NO_NETWORK = """
import os
def exit_on_network_event(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.getaddrinfo", "socket.sendto"):
        os._exit(9)
import asyncio, socket
pair = socket.socketpair()  # the event loop's own, which Windows makes over loopback
socket.socketpair = lambda: pair
sys.addaudithook(exit_on_network_event)
"""
ENDLESS_UPDATE = """
import time
from plagls.services.indexing import IndexManager
IndexManager.update = lambda *arguments, **options: time.sleep(600)
"""
BLOCK_COUNTER = """
import gc
from plagls.lsp.dispatch import REQUEST_HANDLERS
def count_blocks(session, params):
    gc.collect()
    return sys.getallocatedblocks()
REQUEST_HANDLERS["blocks"] = count_blocks
"""
# An editor that starts the server on a pipe that another process also keeps open.
PARENT_PROGRAM = """
import subprocess, sys, time
print(subprocess.Popen([sys.executable, "-m", "plagls", "serve"]).pid, file=sys.stderr, flush=True)
time.sleep(600)
"""


def test_the_server_opens_no_connection_and_does_not_poll_when_idle(course: LspCourse):
    editor = course.start_editor(prelude=NO_NETWORK)
    essay = editor.open_document(course.get_uri(), ESSAY)
    essay.wait_for_diagnostics(1)
    essay.request_hover(create_position(2, 5))
    essay.request_code_actions(create_position(2, 5))
    server = psutil.Process(editor.process.pid)

    def count_context_switches():
        if sys.platform != "linux":
            return server.num_ctx_switches()
        return [psutil.Process(thread.id).num_ctx_switches() for thread in server.threads()]

    def is_idle():
        before = count_context_switches()
        time.sleep(1.5)
        return count_context_switches() == before

    wait_until(is_idle)
    assert editor.process.poll() is None


def test_edits_leak_no_memory(course: LspCourse):
    editor = course.start_editor(prelude=BLOCK_COUNTER)
    essay = editor.open_document(course.get_uri(), ESSAY)

    def count_blocks_after_edits(edit_count):
        for index in range(edit_count):
            essay.replace_range(create_position(0), create_position(0, 7), f"W{index % 100:05} ")
            if index % 10 == 0:
                essay.wait_for_diagnostics(1)
                essay.request_hover(create_position(2, 5))
                editor.open_document(f"untitled:{index % 100}", TIDES).close()
        essay.wait_for_diagnostics(1)
        return editor.send_request("blocks")

    warm_block_count = count_blocks_after_edits(500)
    assert count_blocks_after_edits(2000) - warm_block_count < 1000


def test_the_server_exits_at_eof_even_while_indexing(course: LspCourse):
    editor = course.start_editor(prelude=ENDLESS_UPDATE)
    editor.wait_for_status("indexing")
    editor.process.stdin.close()
    assert editor.process.wait(10) == 1


def test_the_server_exits_with_its_parent_even_if_the_pipe_stays_open(course: LspCourse):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = {**os.environ, "PLAGLS_CACHE_DIR": str(course.cache_directory)}
    with subprocess.Popen(
        [sys.executable, "-c", PARENT_PROGRAM], env=environment, **pipes
    ) as parent:
        try:
            server = psutil.Process(int(parent.stderr.readline()))
            parent.stdin.write(
                frame_message(
                    {"id": 1, "method": "initialize", "params": {"processId": parent.pid}}
                )
            )
            parent.stdin.flush()
            parent.stdout.readline()
        finally:
            parent.kill()
            parent.wait()
        wait_until(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)
