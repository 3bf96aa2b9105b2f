"""Mock Canvas and Moodle servers on the loopback address, modelled on their source and docs."""

import json
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

TOKEN = "0123456789abcdef0123456789abcdef"
_POLL_INTERVAL_SECONDS = 0.01


class RecordedRequest(NamedTuple):
    path: str
    fields: dict  # from the query and the form
    authorization: str
    target: str  # the path with the query
    headers: str
    body: str

    @property
    def is_download(self):
        return "/download" in self.path or "pluginfile" in self.path


class MockHttpServer:
    """An HTTP server that records its requests.

    `intercept(request)` may override the response by returning (status, body, headers).
    """

    def __init__(self):
        self.requests = []
        self.intercept = lambda request: None
        site = self

        class RequestHandler(BaseHTTPRequestHandler):
            def do_GET(self):
                form = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
                url = urlsplit(self.path)
                request = RecordedRequest(
                    path=url.path,
                    fields=dict(parse_qsl(f"{url.query}&{form}", keep_blank_values=True)),
                    authorization=self.headers.get("Authorization"),
                    target=self.path,
                    headers=str(self.headers),
                    body=form,
                )
                site.requests.append(request)
                status, body, headers = site.intercept(request) or site.handle_request(request)
                body = body if isinstance(body, bytes) else json.dumps(body).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler)
        self._server.handle_error = lambda *_: None  # a killed client breaks the pipe
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(
            target=self._server.serve_forever, args=(_POLL_INTERVAL_SECONDS,), daemon=True
        ).start()

    def handle_request(self, request):
        return 404, b"", {}

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def list_downloads(self):
        return [request.path for request in self.requests if request.is_download]


def _compute_timestamp(content):
    """Return a modification time that changes with `content`."""
    return int(sha256(content).hexdigest()[:7], 16)


class MockCanvasServer(MockHttpServer):
    PAGE_SIZE = 3  # a site may cap per_page at any size

    def __init__(self):
        super().__init__()
        self.address = f"{self.url}/courses/7"
        self.files = {}  # id: (name, bytes)
        self.pages = {}  # id: (title, HTML)
        self.submissions = []
        self._attachments = {}

    def _serialize_file(self, file_id, name, content):
        return {
            "id": file_id,
            "display_name": name,
            "folder_id": 2,
            "size": len(content),
            "modified_at": str(_compute_timestamp(content)),
            "url": f"{self.url}/files/{file_id}/download?download_frd=1",
        }

    def add_submission(self, user_id, sortable_name, file=None, text=None, group=None):
        """Add a submission. `file` is (name, bytes)."""
        submission = {
            "id": 900 + user_id,
            "user_id": user_id,
            "body": text,
            "user": {"name": sortable_name, "sortable_name": sortable_name},
            "group": {"id": 5 if group else None, "name": group},
            "submission_type": "online_upload" if file else "online_text_entry",
        }
        if file:
            self._attachments[5000 + user_id] = file
            submission["attachments"] = [self._serialize_file(5000 + user_id, *file)]
        self.submissions.append(submission)

    def handle_request(self, request):
        if request.authorization != f"Bearer {TOKEN}":
            return 401, {"errors": [{"message": "Invalid access token."}]}, {}
        if request.is_download:
            return 200, (self.files | self._attachments)[int(request.path.split("/")[2])][1], {}
        pages = {
            page_id: {
                "page_id": page_id,
                "title": title,
                "updated_at": str(_compute_timestamp(body.encode())),
            }
            for page_id, (title, body) in self.pages.items()
        }
        resource = request.path.removeprefix("/api/v1/courses/7")
        if not resource:
            return 200, {"id": 7, "name": "Tides"}, {}
        if resource.startswith("/pages/page_id:"):
            page_id = int(resource.partition(":")[2])
            return 200, pages[page_id] | {"body": self.pages[page_id][1]}, {}
        records = {
            "/folders": [{"id": 2, "full_name": "course files/Week 1"}],
            "/files": [self._serialize_file(key, *file) for key, file in self.files.items()],
            "/pages": list(pages.values()),
            "/assignments": [{"id": 31, "name": "Essay", "description": "<p>Explain tides.</p>"}],
            "/assignments/31/submissions": self.submissions,
        }.get(resource)
        if records is None:
            return 404, {}, {}
        page_number = int(request.fields.get("page", 1))
        end = page_number * self.PAGE_SIZE
        links = [f'<{self.url}{request.path}?page=1>; rel="first"']
        if end < len(records):
            links.append(f'<{self.url}{request.path}?page={page_number + 1}>; rel="next"')
        return 200, records[end - self.PAGE_SIZE : end], {"Link": ",".join(links)}


class MockMoodleServer(MockHttpServer):
    def __init__(self):
        super().__init__()
        self.address = f"{self.url}/moodle/course/view.php?id=7"
        self.files = {}  # id: (name, bytes)
        self.pages = {}  # id: (title, HTML)
        self.participants = []
        self.submissions = []
        self.assignment = {"id": 3, "cmid": 31, "name": "Essay", "intro": "<p>Explain tides.</p>"}
        self._attachments = {}

    def _serialize_file(self, file_id, name, content):
        return {
            "filename": name,
            "filepath": "/",
            "filesize": len(content),
            "timemodified": _compute_timestamp(content),
            "fileurl": f"{self.url}/moodle/webservice/pluginfile.php/{file_id}/file",
        }

    def add_submission(self, user_id, full_name, file=None, text="", group=None):
        """Add a participant and a submission. `file` is (name, bytes)."""
        participant = {"id": user_id, "fullname": full_name}
        files = []
        if file:
            self._attachments[5000 + user_id] = file
            files = [self._serialize_file(5000 + user_id, *file)]
        plugins = [
            {"type": "file", "fileareas": [{"area": "submission_files", "files": files}]},
            {"type": "onlinetext", "editorfields": [{"name": "onlinetext", "text": text}]},
        ]
        submission = {"id": 900 + user_id, "userid": user_id, "timemodified": 1, "plugins": plugins}
        if group:
            participant |= {"groupid": 5, "groupname": group}
            submission |= {"userid": 0, "groupid": 5}
        self.participants.append(participant)
        self.submissions.append(submission)

    def handle_request(self, request):
        if request.fields.get("token" if request.is_download else "wstoken") != TOKEN:
            return 200, {"exception": "moodle_exception", "errorcode": "invalidtoken"}, {}
        if request.is_download:
            return 200, (self.files | self._attachments)[int(request.path.split("/")[4])][1], {}
        assert request.path == "/moodle/webservice/rest/server.php", request.path
        modules = [
            {
                "id": file_id,
                "name": "Week 1",
                "modname": "resource",
                "contents": [{"type": "file", **self._serialize_file(file_id, *file)}],
            }
            for file_id, file in self.files.items()
        ]
        pages = [
            {"coursemodule": page_id, "name": title, "content": body}
            for page_id, (title, body) in self.pages.items()
        ]
        mappings = [{"id": 100 + user["id"], "userid": user["id"]} for user in self.participants]
        course = {"fullname": "Tides", "assignments": [self.assignment]}
        responses = {
            "core_course_get_contents": [{"modules": modules}],
            "mod_page_get_pages_by_courses": {"pages": pages},
            "mod_assign_get_assignments": {"courses": [course]},
            "mod_assign_get_submissions": {"assignments": [{"submissions": self.submissions}]},
            "mod_assign_list_participants": self.participants,
            "mod_assign_get_user_mappings": {"assignments": [{"mappings": mappings}]},
        }
        return 200, responses[request.fields["wsfunction"]], {}
