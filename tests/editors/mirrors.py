"""A local HTTP server that mocks the package index and uv's Python downloads."""

import hashlib
import json
import platform
import sys
import tarfile
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path, PurePath

from editors.processes import REPOSITORY_ROOT

PINNED_VERSION = (REPOSITORY_ROOT / ".python-version").read_text().strip()
NEXT_VERSION = f"3.{int(PINNED_VERSION.split('.')[1]) + 1}"


class MirrorHandler(SimpleHTTPRequestHandler):
    def __init__(self, request, client_address, server):
        super().__init__(request, client_address, server, directory=server.directory)

    def send_head(self):
        self.server.requested_paths.append(self.path)
        for prefix, status in self.server.error_statuses.items():
            if self.path.startswith(prefix):
                return self.send_error(status)
        return super().send_head()

    def log_message(self, *args):
        pass


class Mirror(ThreadingHTTPServer):
    def __init__(self, directory):
        super().__init__(("127.0.0.1", 0), MirrorHandler)
        self.directory = directory
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requested_paths = []
        self.error_statuses = {}  # by path prefix

    def publish_python(self, archive):
        """Serve `archive` as uv's only Python download. Return the variables that select it."""
        (self.directory / "python.tar.gz").symlink_to(archive)
        architecture = platform.machine()
        download = {
            "name": "cpython",
            "arch": {"family": architecture, "variant": None},
            "os": "linux",
            "libc": "gnu",
            **dict(zip(("major", "minor", "patch"), sys.version_info, strict=False)),
            "prerelease": "",
            "variant": None,
            "url": f"{self.url}/python.tar.gz",
            "sha256": compute_sha256(archive),
        }
        key = f"cpython-{platform.python_version()}-linux-{architecture}-gnu"
        downloads_path = self.directory / "downloads.json"
        downloads_path.write_text(json.dumps({key: download}))
        return {"UV_PYTHON_DOWNLOADS_JSON_URL": str(downloads_path), "UV_HTTP_RETRIES": "0"}


@contextmanager
def run_mirror(directory):
    with Mirror(directory) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        try:
            yield mirror
        finally:
            mirror.shutdown()


def compute_sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def archive_running_python(archive_path):
    """Archive this interpreter in the layout of uv's downloads."""
    prefix = Path(sys.base_prefix)
    paths = [prefix / f"bin/python{PINNED_VERSION}", prefix / f"lib/python{PINNED_VERSION}"]
    paths += prefix.glob("lib/*.so*")

    def filter_member(member):
        path = PurePath(member.name)
        return None if path.name == "test" or path.parent.name == "site-packages" else member

    with tarfile.open(archive_path, "w:gz", compresslevel=0) as archive:
        for path in paths:
            archive.add(path, f"python/{path.relative_to(prefix)}", filter=filter_member)
    return archive_path
