"""Selection of the Canvas or Moodle client for a course's URL."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from plagls.core.errors import PlaglsError
from plagls.lms.canvas import CanvasClient
from plagls.lms.http_client import LmsHttpClient, parse_course_url
from plagls.lms.items import CourseListing
from plagls.lms.moodle import MoodleClient

_MOODLE_COURSE_PATH = "/course/view.php"
_CANVAS_COURSE_PATH = re.compile(
    r"/courses/(?P<course_id>[0-9~]+)(?:/assignments/(?P<assignment_id>[0-9]+))?(?:/|\Z)"
)


@contextmanager
def open_remote_course(
    address: str, token: str, assignment_selectors: Sequence[str]
) -> Iterator[CourseListing]:
    """List the course whose web page is at `address`. Fetch its items before the context exits.

    The address of a Canvas assignment also selects that assignment.
    """
    url = parse_course_url(address)
    base_url = f"{url.scheme}://{url.netloc.decode()}"
    client_class: type[CanvasClient | MoodleClient]
    if url.path.endswith(_MOODLE_COURSE_PATH) and url.params.get("id", "").isdecimal():
        client_class = MoodleClient
        course_id = url.params["id"]
        base_url += url.path.removesuffix(_MOODLE_COURSE_PATH)
    elif match := _CANVAS_COURSE_PATH.match(url.path):
        client_class = CanvasClient
        course_id = match["course_id"]
        if match["assignment_id"]:
            assignment_selectors = [*assignment_selectors, match["assignment_id"]]
    else:
        # The message omits the query, which may contain a token.
        raise PlaglsError(
            f"{base_url}{url.path} is not a course's address. Copy it from your browser: it ends "
            "in /courses/123 on Canvas, and in /course/view.php?id=123 on Moodle."
        )
    with closing(LmsHttpClient(url, token)) as http_client:
        yield client_class(http_client, base_url, course_id).list_course(assignment_selectors)
