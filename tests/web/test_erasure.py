"""Erasure, retention, backup and restore."""

import os
import subprocess
from datetime import date, timedelta
from pathlib import Path

import pytest
from cache_contents import read_cache_bytes
from courses.builders import generate_essay, generate_paragraph
from sqlalchemy import select
from web.classroom import SCORES, Classroom, get_text
from web.harness import Site

from plagls.archive.columns import Base
from plagls.archive.erased_work import ErasedWorkError
from plagls.archive.models import Job, Submission
from plagls.cli import main

ADA_TRACES = [b"Byrne", generate_paragraph(2)[:40].encode()]


def fill_classroom(site, **course_fields):
    classroom = Classroom(site.owner, site.run_jobs, **course_fields)
    classroom.upload_reading()
    classroom.upload_class()
    return classroom


def read_stored_bytes(site):
    with site.archive.engine.connect() as connection:
        rows = [connection.execute(select(table)).all() for table in Base.metadata.sorted_tables]
    directories = (site.archive.data_directory, Path(os.environ["PLAGLS_CACHE_DIR"]))
    return repr(rows).encode() + b"".join(map(read_cache_bytes, directories))


@pytest.fixture(autouse=True)
def _use_own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAGLS_CACHE_DIR", str(tmp_path / "cache"))


def test_erased_student_leaves_no_trace_and_is_not_imported_again(each_database_site):
    site = each_database_site
    classroom = fill_classroom(site, term_end="2020-01-01")
    later = Classroom(site.owner, site.run_jobs, term_end="2999-01-01")
    later.upload_class({"Fay Gould": generate_essay(8, 9)})
    later.submit_decision(later.find_student_url("Fay Gould"), "dismiss", reason="Ada Byrne agreed")
    assert all(trace in read_stored_bytes(site) for trace in ADA_TRACES)
    person_ids = classroom.get_page("/erasure?name=byrne").xpath("//input[@name='person']/@value")
    classroom.post_form("/erasure/students", {"person": person_ids, "confirmation": "on"})
    site.run_jobs()
    assert not any(trace in read_stored_bytes(site) for trace in ADA_TRACES)
    assert classroom.read_scores() == {"Ben Cole": 0, "Cy Dunn": 0}
    classroom.upload_class()
    assert "Ada Byrne" not in classroom.read_rows()
    assert "erased before" in get_text(classroom.get_page(classroom.url))
    assert not any(trace in read_stored_bytes(site) for trace in ADA_TRACES)
    assert b"erase-student" in read_stored_bytes(site)


def test_erased_student_can_submit_new_work_only(site):
    assignment = site.add_assignment()
    person_id = site.submit_text(assignment, "Ada Byrne", "Old work.", submitted_at=100)
    site.owner.post("/erasure/students", data={"person": person_id, "confirmation": "on"})
    with pytest.raises(ErasedWorkError):
        site.submit_text(assignment, "Ada Byrne", "Old work.", submitted_at=100)
    assert site.submit_text(assignment, "Ada Byrne", "New work.", submitted_at=2**40) > person_id


def test_erased_term_leaves_no_trace_and_is_not_imported_again(site, classroom):
    fields = {"course": classroom.course_id}
    assert site.owner.post("/erasure/term", data=fields).status_code == 400
    classroom.post_form("/erasure/term", fields | {"confirmation": "on"})
    site.run_jobs()
    assert not site.archive.blobs.list_digests()
    assert not any(trace in read_stored_bytes(site) for trace in ADA_TRACES)
    assert fill_classroom(site).read_scores() == {}


def test_work_is_erased_when_its_retention_ends(site):
    term_end = str(date.today() - timedelta(days=30))
    classroom = fill_classroom(site, term_end=term_end, retention_days="30")
    assert classroom.read_scores().keys() == SCORES.keys()
    fields = {"name": "Tides", "term_end": term_end, "retention_days": "29"}
    classroom.post_form(classroom.course_url, fields)
    site.run_jobs()
    with site.archive.begin_read() as session:
        assert not session.scalars(select(Submission)).all()
        assert session.scalars(select(Job.kind)).all() == ["apply-retention"]  # tomorrow's
    assert not any(trace in read_stored_bytes(site) for trace in ADA_TRACES)


@pytest.mark.parametrize("database", ["sqlite", "postgresql"])
def test_backup_of_a_running_app_is_restored(request, tmp_path, monkeypatch, database):
    url = restored_url = None
    if database == "postgresql":
        server = request.getfixturevalue("postgresql_server")
        url, restored_url = server.create_database(), server.create_database()
        monkeypatch.setenv("PATH", str(server.program_directory), prepend=os.pathsep)
    backup_directory = tmp_path / "restored" / "data"
    with Site(tmp_path, url) as site:
        classroom = fill_classroom(site)
        classroom.submit_decision(classroom.find_pair_url(), "dismiss")
        expected_rows = classroom.read_rows()
        monkeypatch.setenv("PLAGLS_DATA_DIR", str(site.archive.data_directory))
        assert main(["backup", str(backup_directory), *(["--database", url] if url else [])]) == 0
    if restored_url:
        dump_path = backup_directory / "plagls.dump"
        subprocess.run(["pg_restore", "--dbname", restored_url, dump_path], check=True)
    with Site(backup_directory.parent, restored_url) as site:
        classroom.client, classroom.wait_for_jobs = site.owner, site.run_jobs
        assert classroom.read_rows() == expected_rows
        classroom.check_again()
        assert classroom.read_scores()["Ben Cole"] == 0  # the decision still applies
