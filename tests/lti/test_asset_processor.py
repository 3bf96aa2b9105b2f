import io
import time
import zipfile

from courses.builders import create_zip_bytes, generate_essay, generate_paragraph
from lti import flows
from lti.canvas import CLAIM, ROSTER_PAGE_SIZE, STUDENT, TEACHER
from lti.flows import post_launch, run_delayed_jobs
from sqlalchemy import select
from web.classroom import Classroom

from plagls.archive.models import Person, Submission
from plagls.services.archive_erasure import erase_people, erase_submissions
from plagls.web.config import MAX_DOCUMENT_BYTES
from plagls.web.lti import downloads


def list_names(site):
    with site.archive.begin_read() as session:
        return session.scalars(select(Person.name).order_by(Person.id)).all()


def test_report_is_posted_and_updated_by_a_classmate_and_a_decision(
    each_database_site, unregistered_canvas
):
    site, canvas = each_database_site, unregistered_canvas
    browser = site.create_client()
    page_url = flows.register_manually(site.owner, canvas)
    flows.attach_processor(browser, canvas)
    assert [item["type"] for item in canvas.content_items] == ["ltiAssetProcessor"]
    canvas.names |= {f"other{i}": "Not a submitter" for i in range(ROSTER_PAGE_SIZE)}
    ada = canvas.submit_attempt("Ada", generate_essay(1, 2))
    cy = canvas.submit_attempt("Cy", generate_essay(4, 7))
    run_delayed_jobs(site)
    expected = {"processingProgress": "Processed", "result": "0%", "priority": 0}
    assert (expected | {"visibleToOwner": False}).items() <= canvas.get_report(ada).items()
    unchanged_report = canvas.get_report(cy)
    ben = canvas.submit_attempt("Ben", generate_essay(3, 1))
    run_delayed_jobs(site)
    assert [canvas.get_report(a)["result"] for a in (ada, ben)] == ["50%", "50%"]
    assert canvas.get_report(ben)["priority"] == 1
    assert canvas.get_report(cy) is unchanged_report
    assert list_names(site) == ["Ada", "Cy", "Ben"]
    page = post_launch(browser, canvas, canvas.create_report_launch("Tam", TEACHER, ben))
    assert "<title>Ben" in page.text
    classroom = Classroom(site.owner, site.run_jobs)
    classroom.submit_decision(f"/assignments/1/students/{page.url.path.split('/')[-1]}", "dismiss")
    site.run_jobs()
    assert expected.items() <= canvas.get_report(ben).items()
    assert "failing" not in site.owner.get(page_url).text


def test_each_file_has_a_report_and_none_is_clean_unless_it_was_read(site, canvas):
    canvas.submit_attempt("Ben", {None: f"<p>{generate_paragraph(1)}</p>"})
    files = {
        "copied.txt": generate_paragraph(1),
        "../../own.md": generate_paragraph(2),
        "work.zip": create_zip_bytes({"a.txt": generate_paragraph(3), "b.pdf": "damaged"}),
        "empty.txt": "",
        "program.bin": bytes(range(256)) * 4,
        "film.txt": "declared as too large",
    }
    ada = canvas.create_attempt("Ada", files)
    notice = canvas.create_notice(ada)
    notice[f"{CLAIM}assetservice"]["assets"][-1]["size"] = MAX_DOCUMENT_BYTES + 1
    canvas.post_notices(notice)
    run_delayed_jobs(site)
    reports = [canvas.get_report(ada, index) for index in range(len(files))]
    assert [(r.get("result") or r["errorCode"], r["priority"]) for r in reports] == [
        ("100%", 1),
        ("0%", 0),
        ("0% (partial)", 1),
        ("ASSET_TOO_SMALL", 1),
        ("UNSUPPORTED_ASSET_TYPE", 1),
        ("ASSET_TOO_LARGE", 1),
    ]
    assert not any(ada.assets[-1].id in request.path for request in canvas.requests)


def test_limits_apply_to_undeclared_and_unpacked_sizes(site, canvas, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_DOCUMENT_BYTES", 50_000)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for index in range(10):
            archive.writestr(f"{index}.txt", "word " * 2000)
    files = {
        "long.txt": "word " * 20_000,
        "long.zip": buffer.getvalue(),
        "many.zip": create_zip_bytes({f"{i}.txt": "word" for i in range(201)}),
    }
    ada = canvas.create_attempt("Ada", files)
    notice = canvas.create_notice(ada) | {f"{CLAIM}custom": []}
    for asset in notice[f"{CLAIM}assetservice"]["assets"]:
        del asset["size"]
    canvas.post_notices(notice)
    run_delayed_jobs(site)
    assert [canvas.get_report(ada, index)["errorCode"] for index in (0, 1)] == [
        "ASSET_TOO_LARGE"
    ] * 2
    assert "over 200 files" in canvas.get_report(ada, 2)["comment"]


def test_last_attempt_is_current_even_if_it_reuses_an_older_file(site, canvas):
    first = canvas.create_attempt("Ada", generate_essay(1), modified_at=time.time() - 5000)
    second = canvas.create_attempt("Ada", generate_essay(2), number=2)
    third = canvas.create_attempt("Ada", {}, number=3)
    third.assets = first.assets
    for attempt in (third, first, second):
        canvas.post_notices(canvas.create_notice(attempt))
    run_delayed_jobs(site)
    with site.archive.begin_read() as session:
        current = session.scalars(select(Submission.external_id).filter_by(is_current=True)).all()
    assert current == ["ada:3"]
    assert canvas.get_report(third)["processingProgress"] == "Processed"
    assert canvas.get_report(second)["processingProgress"] == "NotProcessed"


def test_two_members_attempts_at_a_groups_work_do_not_match(site, canvas):
    ada = canvas.submit_attempt("Ada", generate_essay(1, 2), custom={"group_id": 481})
    ben = canvas.submit_attempt("Ben", generate_essay(1, 3), number=2, custom={"group_id": 481})
    cy = canvas.submit_attempt("Cy", generate_essay(4, 5), custom={"group_id": None})
    canvas.submit_attempt("Dee", generate_essay(4, 6), custom={"group_id": None})
    run_delayed_jobs(site)
    assert [canvas.get_report(attempt)["result"] for attempt in (ada, ben, cy)] == [
        "0%",
        "0%",
        "50%",
    ]


def test_second_processor_gets_a_report_on_the_same_attempt(site, canvas):
    ada = canvas.submit_attempt("Ada", generate_essay(1))
    run_delayed_jobs(site)
    canvas.reports.clear()
    canvas.post_notices(canvas.create_notice(ada, processor_id=2))
    run_delayed_jobs(site)
    assert canvas.get_report(ada)["result"] == "0%"
    assert canvas.requests[-1].path.endswith("/2/reports")
    with site.archive.begin_read() as session:
        assert session.scalars(select(Submission.attempt)).all() == [1]


def test_description_is_the_prompt_and_anonymous_grading_hides_names(site, browser, canvas):
    custom = {"is_anonymous": True, "prompt": f"<p>{generate_paragraph(1)}</p>"}
    ada = canvas.submit_attempt("Ada Byrne", generate_essay(1, 2), custom=custom)
    canvas.submit_attempt("Ben Cole", generate_essay(1, 3), custom=custom)
    post_launch(browser, canvas, canvas.create_launch("Ada Byrne", STUDENT))
    run_delayed_jobs(site)
    assert canvas.get_report(ada)["result"] == "0%"
    page = post_launch(browser, canvas, canvas.create_report_launch("Tam", TEACHER, ada))
    assert "<title>Student 1" in page.text
    overview = browser.get(page.url.join("../../1"))
    assert overview.status_code == 200
    assert "Byrne" not in page.text + overview.text


def test_announced_attempt_survives_the_expiry_of_earlier_work(site, canvas):
    canvas.submit_attempt("Ada", generate_essay(1))
    run_delayed_jobs(site)
    attempt = canvas.submit_attempt("Ada", generate_essay(2), number=2)
    with site.archive.begin_write() as session:
        assert erase_submissions(session, Submission.id > 0) == 1
    run_delayed_jobs(site)
    assert canvas.get_report(attempt)["result"] == "0%"


def test_erased_work_is_not_stored_again_by_a_repeated_notice(site, canvas):
    ada = canvas.submit_attempt("Ada", generate_essay(1))
    canvas.submit_attempt("Ada", "text", activity="exam", custom={"is_anonymous": True})
    run_delayed_jobs(site)
    with site.archive.begin_write() as session:
        erase_people(session, None, [session.get(Person, 1)])
    canvas.post_notices(canvas.create_notice(ada))
    run_delayed_jobs(site, 2)
    assert list_names(site) == []
