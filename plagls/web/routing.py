"""Declares routes, each with its access rule, and enforces the rules."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from plagls.archive.columns import MAX_ROW_ID
from plagls.archive.models import Assignment, Course, Job, Role
from plagls.lsp.listener_config import is_valid_token
from plagls.services.principals import OWNER
from plagls.web.config import MAX_FORM_BYTES, MAX_UPLOAD_FILES
from plagls.web.context import AppState, RequestContext, ResultsHook
from plagls.web.security import PATH_TOKEN_KEY
from plagls.web.sessions import find_session, get_cookie_name

WEBSOCKET = "WEBSOCKET"  # in place of an HTTP method
_FORM_TYPES = ("multipart/form-data", "application/x-www-form-urlencoded")

type Handler = Callable[[RequestContext], Response | Awaitable[Response | None]]
type JobHandler = Callable[[AppState, Job], None]


class Access(Enum):
    """Who may call a route. The last three apply to its path's `course_id` or `assignment_id`."""

    UNRESTRICTED = auto()  # it is public or authenticates itself: no session, Origin or CSRF check
    SIGNED_IN = auto()
    OWNER = auto()
    TEACHER = auto()  # the owner, or a teacher of the course
    TEACHER_OR_SELF = auto()  # those, or the student `person_id` in a session of that assignment
    MEMBER = auto()  # those, or any student of the course


_SCOPED_RULES = (Access.TEACHER, Access.TEACHER_OR_SELF, Access.MEMBER)


class RouteSpec(NamedTuple):
    method: str
    path: str
    access: Access
    handler: Handler
    max_body_bytes: int
    authorize: Callable[[RequestContext], None] | None  # runs before the body is read; may raise

    @property
    def name(self) -> str:
        """The argument of `RequestContext.build_url`."""
        return self.handler.__name__


class JobSpec(NamedTuple):
    kind: str
    handler: JobHandler
    queue: str
    max_failures: int


@dataclass
class Extension:
    """The routes, jobs and hooks of one module. `plagls.web.app` lists the modules."""

    routes: list[RouteSpec] = field(default_factory=list)
    jobs: list[JobSpec] = field(default_factory=list)
    results_hooks: list[ResultsHook] = field(default_factory=list)

    def add_route[H: Handler](
        self,
        method: str,
        path: str,
        access: Access,
        *,
        max_body_bytes: int = MAX_FORM_BYTES,
        authorize: Callable[[RequestContext], None] | None = None,
    ) -> Callable[[H], H]:
        """A plain handler runs on a thread. For WEBSOCKET, it must be a coroutine function."""
        if access in _SCOPED_RULES and ("{course_id:int}" in path) == (
            "{assignment_id:int}" in path
        ):
            raise ValueError(f"{path} needs either course_id or assignment_id for {access}")

        def register_handler(handler: H) -> H:
            self.routes.append(RouteSpec(method, path, access, handler, max_body_bytes, authorize))
            return handler

        return register_handler

    def add_job(
        self, kind: str, *, queue: str, max_failures: int
    ) -> Callable[[JobHandler], JobHandler]:
        """Handle the jobs of `enqueue_job(session, kind, ...)`. See `JobType`."""

        def register_handler(handler: JobHandler) -> JobHandler:
            self.jobs.append(JobSpec(kind, handler, queue, max_failures))
            return handler

        return register_handler

    def add_results_hook(self, hook: ResultsHook) -> ResultsHook:
        """Call `hook` in a write transaction, at least once after each comparison or decision."""
        self.results_hooks.append(hook)
        return hook


def create_route(spec: RouteSpec) -> BaseRoute:
    async def handle_websocket(websocket: WebSocket) -> None:
        context = RequestContext(websocket)
        try:
            await run_in_threadpool(_enforce_access, context, spec)
        except HTTPException:
            await websocket.close()
        else:
            await _call_handler(spec.handler, context)

    async def handle_request(request: Request) -> Response:
        context = request.state.context = RequestContext(request)
        await run_in_threadpool(_enforce_access, context, spec)  # before the body is read
        try:
            if request.headers.get("content-type", "").lower().startswith(_FORM_TYPES):
                context.form = await request.form(max_files=MAX_UPLOAD_FILES)
            else:
                context.body = await request.body()
            if context.login and spec.method != "GET":
                presented = request.headers.get("x-csrf-token") or context.form.get("csrf_token")
                if not is_valid_token(presented, context.login.csrf_token):
                    raise HTTPException(403, "The form is out of date. Reload it and try again.")
            response: Response = await _call_handler(spec.handler, context)
            return response
        finally:
            await request.close()

    if spec.method == WEBSOCKET:
        return WebSocketRoute(spec.path, handle_websocket, name=spec.name)
    return Route(
        spec.path,
        handle_request,
        methods=[spec.method],
        name=spec.name,
        max_body_size=spec.max_body_bytes,
    )


async def _call_handler(handler: Handler, context: RequestContext) -> Any:
    if inspect.iscoroutinefunction(handler):
        return await handler(context)
    return await run_in_threadpool(handler, context)


def _enforce_access(context: RequestContext, spec: RouteSpec) -> None:
    request = context.request
    if any(isinstance(value, int) and value > MAX_ROW_ID for value in request.path_params.values()):
        raise HTTPException(404)
    if spec.authorize:
        spec.authorize(context)
    if spec.access is Access.UNRESTRICTED:
        return
    authenticate_request(context)
    if context.authenticated is None:
        raise HTTPException(401, headers={"WWW-Authenticate": "Bearer"})
    # Another site cannot read the reply to a GET, and may redirect to one, as an LMS does.
    origin = request.headers.get("origin") if spec.method != "GET" else None
    if origin and not context.state.config.is_allowed_origin(origin, request.headers["host"]):
        raise HTTPException(403, "The request came from another site.")
    _load_path_records(context)
    if not _is_permitted(context, spec.access):
        raise HTTPException(403)


def authenticate_request(context: RequestContext) -> None:
    """Set `context.authenticated` from a session in the path, a bearer token or a cookie."""
    request, config = context.request, context.state.config
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    token = request.scope.get(PATH_TOKEN_KEY)
    if token is None and scheme.lower() == "bearer":
        if is_valid_token(credentials.strip(), config.token):
            context.authenticated = OWNER
        return
    if token is None:
        token = request.cookies.get(get_cookie_name(config))
    if token:
        with context.archive.begin_read() as session:
            context.login = find_session(session, config, token)
    if context.login:
        context.authenticated = context.login.principal
        if context.login.frame_ancestors:
            context.set_policy_directive("frame-ancestors", context.login.frame_ancestors)


def _load_path_records(context: RequestContext) -> None:
    parameters = context.request.path_params
    if "assignment_id" not in parameters and "course_id" not in parameters:
        return
    with context.archive.begin_read() as session:
        if "course_id" in parameters:
            context.path_course = session.get(Course, parameters["course_id"])
        elif assignment := session.get(Assignment, parameters["assignment_id"]):
            context.path_assignment = assignment
            context.path_course = assignment.course
    if context.path_course is None:
        # Only the owner may learn which ids exist.
        raise HTTPException(404 if context.principal.role is Role.OWNER else 403)


def _is_permitted(context: RequestContext, access: Access) -> bool:
    principal = context.principal
    if access is Access.SIGNED_IN or principal.role is Role.OWNER:
        return True
    if access is Access.OWNER:
        return False
    parameters = context.request.path_params
    scope = context.course.id, parameters.get("assignment_id")
    if access is Access.MEMBER:
        return principal.is_member(*scope)
    if access is Access.TEACHER_OR_SELF and principal.role is Role.STUDENT:
        # The LMS decides whether reports are released, so a course-wide session opens none.
        own_scope = principal.course_id, principal.assignment_id
        return parameters["person_id"] == principal.person_id and own_scope == scope
    return principal.is_teacher(*scope)
