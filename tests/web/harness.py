"""Serves the app on a loopback port, and creates clients for each role."""

import socket
import threading
from contextlib import ExitStack

import httpx
import uvicorn

from plagls.archive.database import Archive
from plagls.archive.models import Assignment, Course
from plagls.archive.people import upsert_person
from plagls.archive.repository import IncomingFile
from plagls.config import Settings
from plagls.services import coursework
from plagls.web.app import create_app
from plagls.web.config import WebConfig
from plagls.web.sessions import ActiveSession, create_session

TOKEN = "owner-token-for-tests"
ISSUER = "https://lms.example"
TIMEOUT_SECONDS = 120


class Site:
    """`owner` is a client with the owner's bearer token."""

    def __init__(self, directory, database_url=None, extensions=(), **config_options):
        self._stack = ExitStack()
        listener = self._stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.config = WebConfig(TOKEN, Settings(root=str(directory)), port=port, **config_options)
        self.archive = Archive(directory / "data", database_url)
        self._stack.callback(self.archive.close)
        self.archive.migrate_schema()
        self.app = create_app(
            self.config, self.archive, run_jobs=False, extra_extensions=extensions
        )
        server = uvicorn.Server(uvicorn.Config(self.app, log_config=None, access_log=False))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        self._stack.callback(thread.join)
        self._stack.callback(setattr, server, "should_exit", True)
        self.owner = self.create_client(headers={"Authorization": f"Bearer {TOKEN}"})

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._stack.close()

    def create_client(self, path="", **options):
        # verify=False skips loading the CA bundle; the URL is plain HTTP.
        client = httpx.Client(
            base_url=self.url + path,
            timeout=TIMEOUT_SECONDS,
            trust_env=False,
            verify=False,
            **options,
        )
        return self._stack.enter_context(client)

    def create_session_client(self, principal, **session_options):
        """Return a client with a session in its path prefix, and that session's CSRF token."""
        with self.archive.begin_write() as session:
            token = create_session(session, self.config, principal, **session_options)
        csrf_token = ActiveSession(token, principal, "").csrf_token
        return self.create_client(f"/s/{token}", headers={"X-CSRF-Token": csrf_token})

    def run_jobs(self):
        self.app.state.runner.run_due_jobs()

    def add_assignment(self, course_name="Tides", **course_fields):
        """Return a new assignment of a new course."""
        with self.archive.begin_write() as session:
            course = Course(name=course_name, **course_fields)
            coursework.create_course(session, None, course)
            return coursework.create_assignment(session, None, course.id, "Essay")

    def add_person(self, name):
        with self.archive.begin_write() as session:
            return upsert_person(session, ISSUER, name, name).id

    def submit_text(self, assignment, name, text, file_name="essay.txt", **options):
        """Submit as an LMS would, and return the person's id."""
        with self.archive.begin_write() as session:
            person = upsert_person(session, ISSUER, name, name)
            coursework.submit_files(
                session,
                self.archive.blobs,
                None,
                session.get_one(Assignment, assignment.id),
                person,
                [IncomingFile(file_name, text.encode())],
                **options,
            )
        return person.id
