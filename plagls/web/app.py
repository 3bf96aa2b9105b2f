"""The application factory."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cache, partial
from importlib import import_module

from jinja2 import Environment
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware

from plagls.archive.database import Archive
from plagls.reports.environment import create_environment
from plagls.services.job_runner import JobRunner, JobType
from plagls.web.config import MAX_DOCUMENT_BYTES, MAX_UPLOAD_BYTES, WebConfig
from plagls.web.context import AppState
from plagls.web.errors import ErrorMiddleware, render_error
from plagls.web.routing import Extension, create_route
from plagls.web.security import SecurityMiddleware

# Each has a module attribute `extension`.
_EXTENSION_MODULES = (
    "plagls.web.site",
    "plagls.web.api",
    "plagls.web.moodle.routes",
    "plagls.web.lti.app",
    "plagls.web.courses",
    "plagls.web.assignments",
    "plagls.web.review",
    "plagls.web.decisions",
    "plagls.web.audit_log",
    "plagls.web.erasure",
    "plagls.web.draft_upload",
    "plagls.web.draft_page",
    "plagls.web.comparison_job",
)


def load_extensions() -> list[Extension]:
    return [import_module(name).extension for name in _EXTENSION_MODULES]


@cache
def _load_templates() -> Environment:
    templates = create_environment("plagls.web", "plagls.web.lti")
    templates.globals |= {
        "max_document_bytes": MAX_DOCUMENT_BYTES,
        "max_upload_bytes": MAX_UPLOAD_BYTES,
    }
    return templates


def create_app(
    config: WebConfig,
    archive: Archive,
    *,
    run_jobs: bool = True,
    extra_extensions: Sequence[Extension] = (),
) -> Starlette:
    """Without `run_jobs`, jobs run only in `app.state.runner.run_due_jobs()`, in this process."""
    extensions = [*load_extensions(), *extra_extensions]
    hooks = [hook for extension in extensions for hook in extension.results_hooks]
    state = AppState(config, archive, _load_templates(), hooks, use_subprocess=run_jobs)
    job_types = [
        JobType(job.kind, partial(job.handler, state), job.queue, job.max_failures)
        for extension in extensions
        for job in extension.jobs
    ]
    runner = JobRunner(archive, job_types)

    @asynccontextmanager
    async def manage_runner(_: Starlette) -> AsyncIterator[None]:
        if run_jobs:
            runner.start_threads()
        yield
        runner.stop_threads()

    app = Starlette(
        routes=[create_route(spec) for extension in extensions for spec in extension.routes],
        middleware=[Middleware(SecurityMiddleware, config), Middleware(ErrorMiddleware)],
        exception_handlers={HTTPException: render_error},
        lifespan=manage_runner,
    )
    app.router.redirect_slashes = False  # its redirect would use the scheme behind a proxy
    app.state.plagls = state
    app.state.runner = runner
    return app
