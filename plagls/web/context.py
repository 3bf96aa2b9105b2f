"""What a route's handler receives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment
from sqlalchemy.orm import Session
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse

from plagls.archive.database import Archive
from plagls.archive.models import Assignment, Course
from plagls.archive.repository import IncomingFile
from plagls.reports.environment import replace_control_characters
from plagls.services.coursework import record_assignment_event
from plagls.services.overflow_pool import OverflowPool
from plagls.services.principals import Principal
from plagls.web.config import WebConfig
from plagls.web.security import POLICY_KEY
from plagls.web.sessions import SESSION_PATH_PREFIX, ActiveSession

type ResultsHook = Callable[[Session, int], None]  # receives an assignment's id

_MAX_FIELD_CHARS = 200


@dataclass(frozen=True, eq=False)
class AppState:
    config: WebConfig
    archive: Archive
    templates: Environment
    results_hooks: Sequence[ResultsHook]
    use_subprocess: bool  # for comparisons, whose memory is then returned to the system
    resources: dict[str, Any] = field(default_factory=dict)  # extensions' own objects, by name
    _check_pool: OverflowPool = field(default_factory=OverflowPool)

    def run_check[Output](self, check: Callable[[], Output]) -> Output:
        """Run a picklable `check` on any core, or with `meaning`, where the model is loaded."""
        return check() if self.config.settings.meaning else self._check_pool.call_function(check)

    def run_results_hooks(self, session: Session, assignment_id: int) -> None:
        for hook in self.results_hooks:
            hook(session, assignment_id)


@dataclass(eq=False)
class RequestContext:
    """One request. When a handler receives it, the route's access rule has been enforced."""

    request: HTTPConnection
    login: ActiveSession | None = None
    authenticated: Principal | None = None  # by `login`, or by a bearer token
    path_course: Course | None = None
    path_assignment: Assignment | None = None
    form: FormData = field(default_factory=FormData)
    body: bytes = b""  # unless the request is a form

    @property
    def state(self) -> AppState:
        state: AppState = self.request.app.state.plagls
        return state

    @property
    def archive(self) -> Archive:
        return self.state.archive

    @property
    def principal(self) -> Principal:
        assert self.authenticated, "the route has Access.UNRESTRICTED"
        return self.authenticated

    @property
    def course(self) -> Course:
        """The course that the path names, directly or by an assignment. It is detached."""
        assert self.path_course, "the path has no course_id or assignment_id"
        return self.path_course

    @property
    def assignment(self) -> Assignment:
        assert self.path_assignment, "the path has no assignment_id"
        return self.path_assignment

    def reload_assignment(self, session: Session) -> None:
        """Read the assignment again, so that it is consistent with the other rows of `session`."""
        self.path_assignment = session.get_one(Assignment, self.assignment.id)

    def record_view(self, action: str, person_ids: Sequence[int] = ()) -> None:
        """Log a view of the path's assignment. Call it before the response is returned."""
        with self.archive.begin_write() as session:
            record_assignment_event(session, self.principal, action, self.assignment, person_ids)

    def build_url(
        self,
        route_name: str,
        *,
        query: dict[str, Any] | None = None,
        session_token: str | None = None,
        **path_params: Any,
    ) -> str:
        """Return a route's path. Use it for every link, since a session may be a path prefix.

        With `session_token`, the path carries that session, and needs no cookie.
        """
        prefix = self.request.scope.get("root_path", "")
        if session_token:
            prefix = SESSION_PATH_PREFIX + session_token
        path = self.request.app.url_path_for(route_name, **path_params)
        return f"{prefix}{path}?{urlencode(query)}" if query else f"{prefix}{path}"

    def redirect_to(self, route_name: str, **arguments: Any) -> RedirectResponse:
        """`arguments` are those of `build_url`."""
        return RedirectResponse(self.build_url(route_name, **arguments), 303)

    def render_page(
        self, template_name: str, status_code: int = 200, **variables: Any
    ) -> HTMLResponse:
        page = self.state.templates.get_template(template_name).render(
            variables,
            context=self,
            build_url=self.build_url,
            stylesheet_url=self.build_url("get_static_file", name="shared.css"),
            script_url=self.build_url("get_static_file", name="shared.js"),
            home_url=self.build_url("show_home"),
            principal=self.authenticated,
            csrf_token=self.login.csrf_token if self.login else "",
        )
        return HTMLResponse(replace_control_characters(page), status_code)

    def set_policy_directive(self, name: str, sources: str) -> None:
        """Replace one directive of this response's Content-Security-Policy."""
        self.request.scope[POLICY_KEY][name] = sources

    def get_field(
        self, name: str, *, is_required: bool = True, max_chars: int = _MAX_FIELD_CHARS
    ) -> str:
        value = self.form.get(name, "")
        text = value.strip() if isinstance(value, str) else ""
        if is_required and not text:
            raise HTTPException(400, f"The field “{name}” is empty. Go back and fill it in.")
        if len(text) > max_chars:
            raise HTTPException(
                400, f"The field “{name}” has {len(text)} characters; the limit is {max_chars}."
            )
        return text

    def get_files(self, name: str) -> list[IncomingFile]:
        """Return the uploaded files in the field `name`, which must have at least one."""
        files = [
            IncomingFile(value.filename.replace("\\", "/").rpartition("/")[2], value.file)
            for value in self.form.getlist(name)
            if isinstance(value, UploadFile) and value.filename
        ]
        if not files:
            raise HTTPException(400, f"The field “{name}” has no file. Choose one.")
        return files
