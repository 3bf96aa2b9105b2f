"""A busy course daemon checks in several processes, and its clients cannot tell."""

import psutil
import pytest
from engine.passages import BEES, GLACIERS
from lsp.client import create_position, wait_for_port, wait_until
from lsp.courses import create_course

from plagls.core.parallel import get_core_count

pytestmark = pytest.mark.skipif(get_core_count() == 1, reason="one core needs no worker")

LOCAL_CLIENT_COUNT = 16
TEXT = f"{GLACIERS}\n\nMy own remark comes between them.\n\nAs Secret (2019) says, “{BEES}”"


@pytest.fixture
def essays(tmp_path):
    """Yield the course, a document that the daemon checks itself, and one that a worker checks."""
    with create_course(tmp_path) as course:
        course.write_file("plagls.toml", 'public = ["references/glaciers.txt"]')
        course.write_file("references/glaciers.txt", GLACIERS)
        course.write_file("references/secret2019.txt", BEES)
        course.daemon = course.start_server("--port", 0)
        port = wait_for_port(course.daemon)
        documents = []
        for _ in range(LOCAL_CLIENT_COUNT + 1):
            client = course.connect_client(port).initialize()
            client.wait_for_status("ready")
            documents.append(client.open_document("untitled:essay", TEXT))
        yield course, documents[0], documents[-1]


def find_workers(course):
    children = psutil.Process(course.daemon.pid).children(recursive=True)
    return [child for child in children if "spawn_main" in " ".join(child.cmdline())]


def insert_text(essays, text):
    for essay in essays:
        essay.replace_range(create_position(0, 0), create_position(0, 0), text)


def test_a_worker_gives_the_same_diagnostics_after_edits_and_a_reindex(essays):
    course, local, remote = essays
    assert remote.wait_for_diagnostics(2) == local.wait_for_diagnostics(2)
    assert "secret2019" not in str(remote.wait_for_diagnostics(2))
    assert len(find_workers(course)) == 1
    insert_text((local, remote), f"{BEES}\n\nAnother remark.\n\n")
    assert remote.wait_for_diagnostics(3) == local.wait_for_diagnostics(3)
    (course.root / "references/glaciers.txt").write_text("A new edition.")
    assert remote.wait_for_diagnostics(2) == local.wait_for_diagnostics(2)


def test_a_killed_worker_is_replaced_and_none_outlives_the_daemon(essays):
    course, local, remote = essays
    remote.wait_for_diagnostics(2)
    [worker] = find_workers(course)
    worker.kill()
    insert_text((local, remote), "So ")
    assert remote.wait_for_diagnostics(2) == local.wait_for_diagnostics(2)
    [worker] = find_workers(course)
    course.daemon.kill()
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
