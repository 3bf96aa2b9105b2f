"""Nobody reads a submission or a report that is not theirs. Every session comes from a launch."""

import itertools
import re

from courses.builders import generate_essay
from lti import flows
from lti.canvas import CLAIM, STUDENT, TEACHER, Canvas
from lti.flows import post_launch, run_delayed_jobs

from plagls.web.app import load_extensions

# Ada shares paragraph 1 with everyone, so her work is a source in each of their reports.
PRIVATE_WORD = "zephyrography"
ADA_ESSAY = f"{generate_essay(1)}\n\nOnly {PRIVATE_WORD} explains it."
PRIVATE_STRINGS = (PRIVATE_WORD, "Byrne", "private-name.txt")


def crawl_session(browser, page):
    """Return the text of each page that the session of `page` can open, by its path."""
    assert page.status_code == 200, page.text
    prefix = re.match(r"/s/[^/]+", page.url.path)[0]
    texts = {}
    for route in (route for extension in load_extensions() for route in extension.routes):
        names = re.findall(r"{(\w+):int}", route.path)
        if route.method != "GET" or route.path.count("{") > len(names):
            continue
        # Ada's course, assignment, person and file all have the id 1.
        for ids in itertools.product((1, 2), repeat=len(names)):
            if ids.count(2) <= 1:
                path = route.path.replace(":int", "").format(**dict(zip(names, ids, strict=True)))
                if (response := browser.get(prefix + path)).is_success:
                    texts[path] = response.text
    return texts | {"landing page": page.text}


def list_leaking_paths(texts):
    return [path for path, text in texts.items() if any(s in text for s in PRIVATE_STRINGS)]


def release_reports(browser, canvas):
    kind = "LtiAssetProcessorSettingsRequest"
    page = post_launch(
        browser, canvas, canvas.create_launch("Tam", TEACHER, kind, activity={"id": "essay"})
    )
    assert "can open their own" in flows.submit_page_form(browser, page).text


def test_no_student_and_no_other_teacher_can_read_a_submission(site, browser, canvas):
    ada = canvas.submit_attempt("Ada Byrne", {"private-name.txt": ADA_ESSAY})
    run_delayed_jobs(site)
    ben = canvas.submit_attempt("Ben", generate_essay(1, 2), number=2)
    cy = canvas.submit_attempt("Cy", generate_essay(1, 3), number=2, course="waves")
    # It has the issuer and all the ids of the first platform, as two Canvas sites may.
    with Canvas("other-client", canvas.issuer, key_index=1) as other:
        flows.register_manually(site.owner, other)
        flows.attach_processor(browser, other)
        dee = other.submit_attempt("Dee", generate_essay(1, 4), number=2)
        run_delayed_jobs(site)
        release_reports(browser, canvas)
        run_delayed_jobs(site)
        assert canvas.get_report(ben)["visibleToOwner"]
        assert canvas.get_report(cy)["result"] == other.get_report(dee)["result"] == "50%"
        assert not any(s in str([canvas.reports, other.reports]) for s in PRIVATE_STRINGS)

        def launch_report(platform, *arguments):
            return post_launch(browser, platform, platform.create_report_launch(*arguments))

        for page in (
            launch_report(canvas, "Tam", TEACHER, ada),
            launch_report(canvas, "Ada Byrne", STUDENT, ada),
        ):
            assert "/assignments/1/students/1/files/1" in list_leaking_paths(
                crawl_session(browser, page)
            )
        assert launch_report(canvas, "Ben", STUDENT, ada).status_code == 403
        assert launch_report(canvas, "Uma", TEACHER, ada, "waves").status_code == 404
        assert launch_report(other, "Tam", TEACHER, ada).status_code == 404
        assert launch_report(other, "Ada Byrne", STUDENT, ada).status_code == 404
        forged = canvas.create_report_launch("Tam", TEACHER, ada)
        assert post_launch(browser, canvas, forged, other.sign_claims).status_code == 400
        pages = {
            "classmate": launch_report(canvas, "Ben", STUDENT, ben),
            "classmate's course link": post_launch(
                browser, canvas, canvas.create_launch("Ben", STUDENT)
            ),
            "teacher of another course": launch_report(canvas, "Ben", TEACHER, cy),
            "teacher on another platform": launch_report(other, "Tam", TEACHER, dee),
        }
    for name, page in pages.items():
        assert list_leaking_paths(crawl_session(browser, page)) == [], name


def test_student_cannot_open_their_report_until_it_is_released(site, browser, canvas):
    ada = canvas.submit_attempt("Ada", ADA_ESSAY, custom={"is_anonymous": "true"})
    canvas.submit_attempt("Ben", generate_essay(1, 2))
    run_delayed_jobs(site)
    launch = canvas.create_report_launch("Ada", STUDENT, ada)
    assert post_launch(browser, canvas, launch).status_code == 403
    course_page = post_launch(browser, canvas, canvas.create_launch("Ben", STUDENT))
    assert [path for path in crawl_session(browser, course_page) if "/students/" in path] == []
    release_reports(browser, canvas)
    report_page = post_launch(browser, canvas, launch)
    assert PRIVATE_WORD in report_page.text
    flows.post_form(site.owner, "/assignments/1/lti-settings", {"is_released": "false"})
    assert browser.get(report_page.url).status_code == 401


def test_teacher_who_is_limited_to_a_section_sees_no_other_student(site, browser, canvas):
    ada = canvas.submit_attempt("Ada", generate_essay(1, 2))
    canvas.submit_attempt("Benedict", generate_essay(3, 1))
    run_delayed_jobs(site)
    tool = canvas.registration["https://purl.imsglobal.org/spec/lti-tool-configuration"]
    assert tool["custom_parameters"]["is_section_limited"] == "$Canvas.course.sectionRestricted"
    limited = {f"{CLAIM}custom": {"is_section_limited": True}}
    page = post_launch(browser, canvas, canvas.create_report_launch("Tam", TEACHER, ada) | limited)
    assert page.status_code == 200
    assert "Ada" in page.text
    assert "Benedict" not in page.text
    assert browser.get(page.url.path.partition("/students/")[0]).status_code == 403
    settings = canvas.create_launch(
        "Tam", TEACHER, "LtiAssetProcessorSettingsRequest", activity={"id": "essay"}
    )
    for claims in (canvas.create_launch("Tam", TEACHER), settings):
        assert post_launch(browser, canvas, claims | limited).status_code == 403
    assert post_launch(browser, canvas, canvas.create_launch("Ada", STUDENT) | limited).is_success
    unlimited = {f"{CLAIM}custom": {"is_section_limited": "false"}}
    assert post_launch(browser, canvas, settings | unlimited).is_success
