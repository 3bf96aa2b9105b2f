"""Drives the teacher's pages over HTTP, as a browser without scripts would."""

import csv
import io

from courses.builders import create_moodle_files, create_zip_bytes, generate_essay
from lxml import html

# Ada and Ben share paragraph 1, Ada has paragraph 5 of the reading, and Dee's file is empty.
ESSAYS = {
    "Ada Byrne": generate_essay(1, 2, 5, 8),
    "Ben Cole": generate_essay(3, 1),
    "Cy Dunn": generate_essay(4, 7),
    "Dee Ellis": "",
}
READING = generate_essay(5, 6)
SCORES = {"Ada Byrne": 0.5, "Ben Cole": 0.5, "Cy Dunn": 0}


def create_class_zip(essays):
    return create_zip_bytes(create_moodle_files(**essays))


def get_text(element):
    return " ".join(element.text_content().split())


class Classroom:
    """One assignment in a new course. `wait_for_jobs` returns when the queue is empty."""

    def __init__(self, client, wait_for_jobs, name="Tides", **course_fields):
        self.client = client
        self.wait_for_jobs = wait_for_jobs
        self.course_url = self.post_form("/courses", {"name": name, **course_fields})
        self.url = self.post_form(f"{self.course_url}/assignments", {"name": "Essay"})
        self.course_id = int(self.course_url.rpartition("/")[2])
        self.assignment_id = int(self.url.rpartition("/")[2])

    def post_form(self, url, fields=None, files=None):
        """Return the URL that the server redirects to."""
        response = self.client.post(url, data=fields, files=files)
        assert response.status_code == 303, response.text
        return response.headers["location"]

    def get_page(self, url):
        response = self.client.get(url)
        assert response.status_code == 200, response.text
        return html.fromstring(response.text)

    def upload_reading(self, name="reading.txt", content=READING):
        self.post_form(f"{self.course_url}/readings", files={"files": (name, content)})

    def upload_class(self, essays=ESSAYS):
        files = {"files": ("class.zip", create_class_zip(essays))}
        self.post_form(f"{self.url}/submissions", files=files)
        self.wait_for_jobs()

    def check_again(self):
        self.post_form(f"{self.url}/check")
        self.wait_for_jobs()

    def read_rows(self):
        text = self.client.get(f"{self.url}/students.csv").content.decode("utf-8-sig")
        return {row["student"]: row for row in csv.DictReader(io.StringIO(text))}

    def read_scores(self):
        rows = self.read_rows().items()
        return {name: float(row["similarity"]) for name, row in rows if row["similarity"]}

    def find_student_url(self, name):
        links = self.get_page(self.url).xpath("//a[contains(@href, '/students/')]")
        return next(link.get("href") for link in links if name in get_text(link))

    def find_person_id(self, name):
        return int(self.find_student_url(name).rpartition("/")[2])

    def find_pair_url(self):
        return self.get_page(self.url).xpath("//a[contains(@href, '/pairs/')]/@href")[0]

    def submit_decision(self, page_url, action, index=0, reason="Agreed in class"):
        """Submit the page's form number `index` of those that offer `action`."""
        forms = self.get_page(page_url).xpath(f"//form[.//*[@name='action'][@value='{action}']]")
        fields = {"action": action, "reason": reason}
        for field in forms[index].xpath(".//input[@type='hidden'][@name!='action']"):
            fields.setdefault(field.name, []).append(field.value)
        return self.post_form(forms[index].action, fields)
