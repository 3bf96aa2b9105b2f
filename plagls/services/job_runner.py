"""Runs the jobs of the durable queue. One process runs the jobs of one archive."""

import logging
import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple

from plagls.archive.database import Archive
from plagls.archive.jobs import complete_job, fail_job, find_due_job
from plagls.archive.models import Job
from plagls.core.errors import describe_error

_POLL_INTERVAL_SECONDS = 0.1
_ERROR_DELAY_SECONDS = 5


class JobType(NamedTuple):
    kind: str
    run: Callable[[Job], None]  # must be idempotent: after a crash, it runs again from its start
    queue: str  # the jobs of one queue run one at a time, on one thread
    max_failures: int


class JobRunner:
    def __init__(self, archive: Archive, job_types: Sequence[JobType]) -> None:
        self._archive = archive
        self._types_by_kind = {job_type.kind: job_type for job_type in job_types}
        self._stopped = threading.Event()

    def start_threads(self) -> None:
        job_types = self._types_by_kind.values()
        for queue in {job_type.queue for job_type in job_types}:
            kinds = [job_type.kind for job_type in job_types if job_type.queue == queue]
            threading.Thread(target=self._poll_queue, args=[kinds], name=queue, daemon=True).start()

    def stop_threads(self) -> None:
        """Start no further job. One that is running is not awaited, as it would resume anyway."""
        self._stopped.set()

    def run_due_jobs(self) -> None:
        """Run jobs on this thread until none is due. Use it instead of `start_threads`."""
        while self._run_next_job(list(self._types_by_kind)):
            pass

    def _poll_queue(self, kinds: list[str]) -> None:
        delay_seconds = 0.0
        while not self._stopped.wait(delay_seconds):
            try:
                delay_seconds = 0 if self._run_next_job(kinds) else _POLL_INTERVAL_SECONDS
            except Exception as error:  # the database is unavailable
                logging.getLogger("plagls").error("Job queue: %s", describe_error(error))
                delay_seconds = _ERROR_DELAY_SECONDS

    def _run_next_job(self, kinds: list[str]) -> bool:
        with self._archive.begin_read() as session:
            job = find_due_job(session, kinds)
        if job is None:
            return False
        job_type = self._types_by_kind[job.kind]
        try:
            job_type.run(job)
        except Exception as error:
            with self._archive.begin_write() as session:
                fail_job(session, job, describe_error(error), job_type.max_failures)
        else:
            with self._archive.begin_write() as session:
                complete_job(session, job)
        return True
