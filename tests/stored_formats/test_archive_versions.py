"""The web app's first database and the first erasure record keep loading."""

import shutil
import sqlite3
from contextlib import closing

from courses.builders import create_moodle_files, generate_essay, write_zip
from stored_formats.test_stored_formats import FIXTURE_DIRECTORY, run_cli
from web.classroom import ESSAYS, create_class_zip
from web.harness import Site


def test_database_keeps_its_results_decisions_and_erasures(tmp_path):
    directory = shutil.copytree(FIXTURE_DIRECTORY / "web-archive", tmp_path / "data")
    with closing(sqlite3.connect(directory / "plagls.sqlite3")) as connection:
        connection.executescript((directory / "database.sql").read_text("utf-8"))
    with Site(tmp_path) as site:
        stored_rows = site.owner.get("/assignments/1/students.csv").text
        assert "Ada Byrne,,complete,264,0.25," in stored_rows
        assert "Ben Cole,,complete,132,0.0," in stored_rows
        page = site.owner.get("/assignments/1/students/2").text
        assert "Agreed in class" in page
        assert "Dutusogi mumerata" in page
        files = {"files": ("class.zip", create_class_zip(ESSAYS))}
        assert site.owner.post("/assignments/1/submissions", files=files).status_code == 303
        site.run_jobs()
        assert site.owner.get("/assignments/1/students.csv").text == stored_rows


def test_erasure_record_version_1_still_refuses_the_erased_student(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    references = shutil.copytree(FIXTURE_DIRECTORY / "erased", tmp_path / "references")
    essays = {"Ada Byrne": generate_essay(1), "Ben Cole": generate_essay(2)}
    run_cli("import", str(write_zip(tmp_path / "autumn.zip", create_moodle_files(**essays))))
    assert [path.read_text() for path in references.rglob("essay.txt")] == [essays["Ben Cole"]]
