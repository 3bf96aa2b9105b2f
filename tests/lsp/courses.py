"""A temporary course directory, and the servers that a test starts in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from lsp.client import CAPABILITIES, LspClient, read_log, start_server
from lsp.texts import TIDES

_document_ids = count()


class LspCourse:
    def __init__(self, directory):
        self.root = directory.resolve() / "course"
        self.cache_directory = directory.resolve() / "cache"
        self.processes = []
        self.clients = []
        self.expects_stack_trace = False  # True if a stack trace in a log is expected
        self.write_file("references/tides.txt", f"Tides\n\n{TIDES}\n")

    def write_file(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def get_uri(self, name=None):
        """Return the URI of `name`, or else a new Markdown file's."""
        return (self.root / (name or f"essay-{next(_document_ids)}.md")).as_uri()

    def start_server(self, *arguments, **environment):
        environment = {
            "PLAGLS_COURSE_TOKEN": "",
            "PLAGLS_TEACHER_TOKEN": "",
            "XDG_STATE_HOME": self.cache_directory.with_name("state"),
            **environment,
        }
        process = start_server(
            *arguments, cwd=self.root, PLAGLS_CACHE_DIR=self.cache_directory, **environment
        )
        self.processes.append(process)
        return process

    def start_editor(self, capabilities=CAPABILITIES, prelude="", **options) -> LspClient:
        """Start a stdio server, and return an initialized client of it."""
        client = LspClient.from_process(self.start_server(prelude=prelude))
        return client.initialize(self.root.as_uri(), capabilities=capabilities, **options)

    def connect_client(self, port) -> LspClient:
        client = LspClient.connect(port)
        self.clients.append(client)
        return client


@contextmanager
def create_course(directory) -> Iterator[LspCourse]:
    """On exit, stop the servers, and fail if one logged a stack trace."""
    course = LspCourse(directory)
    yield course
    for client in course.clients:
        client.close()
    for process in course.processes:
        process.kill()
        process.wait()
    for process in course.processes:
        log = read_log(process)
        assert course.expects_stack_trace or not ("raised at" in log or "Traceback (most" in log), (
            log
        )
