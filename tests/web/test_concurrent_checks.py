import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from engine.passages import BEES

from plagls.config import Settings
from plagls.core.parallel import get_core_count
from plagls.lms.submission import Submission
from plagls.services.check import check_documents, parse_check_input
from plagls.services.overflow_pool import OverflowPool
from plagls.services.watched_index import WatchedIndexManager


@pytest.mark.skipif(get_core_count() == 1, reason="one core needs no worker")
def test_a_check_beside_another_runs_in_a_worker_with_the_same_report(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAGLS_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "references").mkdir()
    (tmp_path / "references/bees.txt").write_text(BEES)
    (tmp_path / "references/.essay.pdf.icloud").write_text("")
    manager = WatchedIndexManager(Settings(root=str(tmp_path)))
    manager.refresh_index()
    check_input = parse_check_input([Submission("a.txt", None, BEES.encode(), "a.txt")])
    check = partial(check_documents, manager, check_input)
    pool = OverflowPool()
    assert pool.call_function(os.getpid) == os.getpid()
    expected = pool.call_function(check)
    assert expected.results[0].findings and expected.skipped

    barrier = threading.Barrier(2)
    with ThreadPoolExecutor(1) as threads:
        threads.submit(pool.call_function, lambda: (barrier.wait(), barrier.wait()))
        barrier.wait()
        try:
            assert pool.call_function(os.getpid) != os.getpid()
            assert pool.call_function(check) == expected
        finally:
            barrier.wait()
