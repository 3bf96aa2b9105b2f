"""The steps that students, teachers and cron take on a Moodle that is connected to plagls."""

from contextlib import ExitStack

import httpx
import lxml.html
from moodle.moodle_site import BACKTRACE_PATTERN, PASSWORD
from sqlalchemy import select
from web.harness import TIMEOUT_SECONDS

SECRET = "shared-secret-of-the-moodle-tests"
STUDENTS = ("ann", "bob", "cat")
ROLES = {"tess": "editingteacher", "mark": "teacher"} | dict.fromkeys(STUDENTS, "student")
SCORE_XPATH = ".//span[contains(@class, 'plagiarism-plagls-score')]"


def get_text(element):
    return " ".join(element.text_content().split())


class Workflow(ExitStack):
    """`cmid` and `course_id` are those of the assignment that was created last."""

    def __init__(self, moodle, site):
        super().__init__()
        self.moodle = moodle
        self.site = site
        self._clients = {}
        moodle.call_function("reset_plugin", site.url, SECRET)

    def create_assignment(self, roles=ROLES, **settings):
        ids = self.moodle.call_function(
            "create_assignment", roles, {"plagls_enabled": 1} | settings
        )
        self.course_id, self.cmid = ids["course"], ids["cmid"]

    def submit_work(self, username, text="", files=()):
        self.moodle.call_function("save_submission", self.cmid, username, text, files)

    def run_task(self):
        """Run the task as cron would once every delay has passed, and return its output."""
        return self.moodle.call_function("run_task")

    def sync_scores(self):
        self.run_task()
        self.site.run_jobs()
        self.run_task()

    def list_server_values(self, column):
        with self.site.archive.begin_read() as session:
            return sorted(session.scalars(select(column)))

    def get_client(self, username):
        """Return a client that is logged in to Moodle, and follows redirects."""
        if username not in self._clients:
            client = self._clients[username] = self.enter_context(
                httpx.Client(
                    base_url=self.moodle.url,
                    follow_redirects=True,
                    timeout=TIMEOUT_SECONDS,
                    trust_env=False,
                )
            )
            form = lxml.html.fromstring(client.get("/login/index.php").text).forms[0]
            fields = dict(form.fields) | {"username": username, "password": PASSWORD}
            client.post("/login/index.php", data=fields, follow_redirects=False)
        return self._clients[username]

    def open_page(self, username, url):
        return self.get_client(username).get(url)

    def read_page(self, username, url):
        response = self.open_page(username, url)
        assert response.status_code == 200, response.text
        assert not BACKTRACE_PATTERN.search(response.text), response.text
        return lxml.html.fromstring(response.text)

    def read_grading_table(self, username="tess"):
        """Return the score element of each row that has one, by the student's first name."""
        page = self.read_page(username, f"/mod/assign/view.php?id={self.cmid}&action=grading")
        return {
            row.xpath("string(td[2]//a/text()[last()])").split()[0]: scores[0]
            for row in page.xpath("//table[@id='submissions']/tbody/tr")
            if (scores := row.xpath(SCORE_XPATH))
        }

    def read_scores(self, username="tess"):
        return {name: get_text(score) for name, score in self.read_grading_table(username).items()}

    def read_own_scores(self, username):
        """Return at most one element. Moodle repeats it in the collapsed view of a long text."""
        page = self.read_page(username, f"/mod/assign/view.php?id={self.cmid}")
        return page.xpath(SCORE_XPATH)[:1]
