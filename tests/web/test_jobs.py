import pytest
from courses.builders import generate_essay
from sqlalchemy import delete, select, update
from web.classroom import ESSAYS, Classroom
from web.harness import Site

from plagls.archive.jobs import enqueue_job
from plagls.archive.models import Job, Person, StudentScore, Submission
from plagls.core.errors import PlaglsError
from plagls.services import assignment_comparison, result_storage, upload_import
from plagls.web.routing import Extension


def make_jobs_due(site):
    with site.archive.begin_write() as session:
        session.execute(update(Job).where(Job.run_after.is_not(None)).values(run_after=1))


def test_submissions_coalesce_and_the_hook_runs_after_each_change(tmp_path):
    extension = Extension()
    score_counts = []

    @extension.add_results_hook
    def count_scores(session, assignment_id):
        query = select(StudentScore).filter_by(assignment_id=assignment_id)
        score_counts.append(len(session.scalars(query).all()))

    with Site(tmp_path, extensions=[extension]) as site:
        assignment = site.add_assignment()
        for name, text in ESSAYS.items():
            site.submit_text(assignment, name, text)
        site.run_jobs()
        site.submit_text(assignment, "Cy Dunn", ESSAYS["Cy Dunn"])  # a repeated notice
        site.run_jobs()
    assert score_counts == [4]


def test_request_during_a_run_causes_one_more_run(tmp_path):
    extension = Extension()
    payloads = []

    @extension.add_job("sample", queue="sample", max_failures=1)
    def record_payload(state, job):
        payloads.append(job.payload)
        if len(payloads) == 1:
            for number in (2, 3):
                with state.archive.begin_write() as session:
                    enqueue_job(session, "sample", "key", {"number": number})

    with Site(tmp_path, extensions=[extension]) as site:
        with site.archive.begin_write() as session:
            enqueue_job(session, "sample", "key", {"number": 1})
        site.run_jobs()
    assert payloads == [{"number": 1}, {"number": 3}]


def test_failing_comparison_is_retried_and_then_shown(site, monkeypatch):
    def raise_error(*_):
        raise PlaglsError("The disk is full.")

    classroom = Classroom(site.owner, site.run_jobs)
    with monkeypatch.context() as patch:
        patch.setattr(assignment_comparison, "store_comparison", raise_error)
        classroom.upload_class()
        for _ in range(2):
            assert site.owner.get(f"{classroom.url}/status").json()["state"] == "running"
            make_jobs_due(site)
            site.run_jobs()
    assert "The disk is full." in site.owner.get(classroom.url).text
    classroom.check_again()
    assert classroom.read_scores()["Ben Cole"] == 0.5


@pytest.mark.parametrize(
    ("module", "function_name"),
    [
        (upload_import, "_list_notices"),  # the students are stored, and the upload is pending
        (upload_import.repository, "_delete_unreferenced"),
        (result_storage, "reapply_decisions"),  # inside the transaction of the results
    ],
)
def test_interrupted_job_resumes_without_duplicates(site, monkeypatch, module, function_name):
    def interrupt_job(*_):
        raise SystemExit

    classroom = Classroom(site.owner, site.run_jobs)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(module, function_name, interrupt_job)
        classroom.upload_class()
    site.run_jobs()
    assert classroom.read_scores() == {"Ada Byrne": 0.25, "Ben Cole": 0.5, "Cy Dunn": 0}
    with site.archive.begin_read() as session:
        assert set(session.scalars(select(Submission.attempt))) == {1}
    assert len(site.archive.blobs.list_digests()) == len(ESSAYS)


def test_student_deleted_during_a_comparison_gets_no_rows(site, monkeypatch):
    store_comparison = assignment_comparison.store_comparison

    def delete_and_store(*arguments):
        with site.archive.begin_write() as session:
            session.execute(delete(Person).filter_by(name="Ben Cole"))
        store_comparison(*arguments)

    monkeypatch.setattr(assignment_comparison, "store_comparison", delete_and_store)
    classroom = Classroom(site.owner, site.run_jobs)
    classroom.upload_class(ESSAYS | {"Eve Ford": generate_essay(9)})
    assert site.owner.get(f"{classroom.url}/status").json()["state"] == "idle"
    assert set(classroom.read_rows()) == {*ESSAYS, "Eve Ford"} - {"Ben Cole"}
