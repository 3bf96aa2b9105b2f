"""The durable job queue. A job is committed with the change that needs it."""

import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from plagls.archive.models import Job

_FIRST_RETRY_DELAY_SECONDS = 2
_MAX_RETRY_DELAY_SECONDS = 3600


def enqueue_job(
    session: Session,
    kind: str,
    key: object,
    payload: dict[str, Any] | None = None,
    *,
    delay_seconds: float = 0,
) -> None:
    """Request one run that starts after this transaction commits.

    Requests with the same `kind` and `key` coalesce: the last `payload` and the earliest start
    time apply. A request during a run causes one more run. A request revives a failed job.
    """
    run_after = time.time() + delay_seconds
    job = find_job(session, kind, key)
    if job is None:
        job = Job(kind=kind, key=str(key), request_count=0, progress={})
        session.add(job)
    job.payload = payload or {}
    job.request_count += 1
    job.run_after = min(job.run_after or run_after, run_after)
    job.failure_count = 0
    job.error = ""


def find_job(session: Session, kind: str, key: object) -> Job | None:
    return session.scalar(select(Job).filter_by(kind=kind, key=str(key)))


def find_due_job(session: Session, kinds: Collection[str]) -> Job | None:
    """Return the job that has been due longest. It stays in the queue, so a crash loses nothing."""
    query = select(Job).where(Job.kind.in_(kinds), Job.run_after <= time.time())
    return session.scalar(query.order_by(Job.run_after, Job.id).limit(1))


def complete_job(session: Session, started: Job) -> None:
    """Delete the job, unless it was requested again since `started` was read."""
    if job := session.get(Job, started.id):
        if job.request_count == started.request_count:
            session.delete(job)
        else:
            job.run_after = time.time()  # behind the other jobs that are due
            job.progress = {}


def fail_job(session: Session, started: Job, error: str, max_failures: int) -> None:
    """Schedule a retry with exponential backoff, or none after `max_failures`."""
    if not (job := session.get(Job, started.id)):
        return
    job.progress = {}
    if job.request_count != started.request_count:
        job.run_after = time.time()
        return
    delay_seconds = min(_FIRST_RETRY_DELAY_SECONDS << job.failure_count, _MAX_RETRY_DELAY_SECONDS)
    job.failure_count += 1
    job.error = error
    job.run_after = time.time() + delay_seconds if job.failure_count < max_failures else None
