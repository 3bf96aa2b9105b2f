import hashlib
import json
from dataclasses import replace
from importlib.metadata import version

import pytest
from courses.builders import create_zip_bytes, generate_essay, generate_paragraph
from sqlalchemy import select
from web.classroom import ESSAYS, READING, SCORES, Classroom, create_class_zip, get_text

from plagls.archive.columns import Base
from plagls.archive.repository import select_current_submissions
from plagls.cli import main
from plagls.services import assignment_comparison
from plagls.services.principals import OWNER
from plagls.services.stored_work import WorkLoader


def test_review_from_upload_to_case_file(each_database_site):
    classroom = Classroom(each_database_site.owner, each_database_site.run_jobs)
    classroom.upload_reading()
    classroom.upload_class()
    assert classroom.read_scores() == SCORES
    unchecked = classroom.read_rows()["Dee Ellis"]
    assert (unchecked["coverage"], unchecked["similarity"]) == ("not-read", "")
    assert "it is empty" in get_text(classroom.get_page(classroom.url))

    pair_url = classroom.find_pair_url()
    assert classroom.submit_decision(pair_url, "dismiss").startswith(f"{pair_url}#")
    dismissed_scores = {"Ada Byrne": 0.25, "Ben Cole": 0, "Cy Dunn": 0}
    assert classroom.read_scores() == dismissed_scores
    classroom.check_again()
    assert classroom.read_scores() == dismissed_scores

    for path in ("case", "case.html"):
        case_file = get_text(classroom.get_page(f"{pair_url}/{path}"))
        digest = hashlib.sha256(ESSAYS["Ben Cole"].encode()).hexdigest()
        for expected in (digest, version("plagls"), "sensitivity normal", "Agreed in class"):
            assert expected in case_file
        assert generate_paragraph(2) in case_file
        assert generate_paragraph(3) in case_file

    classroom.submit_decision(pair_url, "undo")
    assert classroom.read_scores() == SCORES
    assert "Undone" in get_text(classroom.get_page(f"{classroom.url}/decisions"))
    log = get_text(classroom.get_page(f"{classroom.course_url}/audit"))
    for expected in (
        "Upload submissions",
        "View pair",
        "Dismiss a match",
        "Export CSV",
        "Ben Cole",
    ):
        assert expected in log


def test_scores_equal_those_of_the_command_line(classroom, tmp_path, capsys):
    (tmp_path / "class.zip").write_bytes(create_class_zip(ESSAYS))
    (tmp_path / "reading.txt").write_text(READING)
    references = ["--references", str(tmp_path / "reading.txt")]
    main(["compare", str(tmp_path / "class.zip"), *references, "--format", "json"])
    rows = classroom.read_rows()
    students = json.loads(capsys.readouterr().out)["students"]
    assert len(students) == 3
    for student in students:
        for key in ("words", "similarity", "classmates", "earlier", "readings", "common"):
            assert float(rows[student["name"]][key]) == student[key]


def test_common_text_is_listed(site):
    classroom = Classroom(site.owner, site.run_jobs)
    classroom.upload_class({f"Student {n}": generate_essay(1, 10 + n, 30 + n) for n in range(12)})
    assert set(classroom.read_scores().values()) == {0}
    assert generate_paragraph(1)[:40] in get_text(classroom.get_page(classroom.url))


def test_stored_findings_equal_those_of_the_engine(site, monkeypatch):
    comparisons = []
    store_comparison = assignment_comparison.store_comparison

    def record_comparison(archive, assignment_id, comparison, *arguments):
        comparisons.append(comparison)
        store_comparison(archive, assignment_id, comparison, *arguments)

    def list_findings(results):
        return [
            (replace(f, source=None, other_sources=()), [replace(s, path="") for s in f.sources])
            for result in results
            for f in result.findings
        ]

    monkeypatch.setattr(assignment_comparison, "store_comparison", record_comparison)
    classroom = Classroom(site.owner, site.run_jobs)
    classroom.upload_reading("reading.md", f"# Tides\n\n**Über** it.\r\n\r\n{READING}")
    classroom.upload_reading("notes.exe", b"MZ")
    misquoted = generate_paragraph(6).replace(". ", ". Never ", 1)
    essay = f"{generate_essay(1, 5)}\nAs Ames (2019) puts it, “{misquoted}”"
    classroom.upload_class(ESSAYS | {"Ada Byrne": essay})
    with site.archive.begin_read() as session:
        ada = session.scalars(select_current_submissions(classroom.assignment_id)).first()
        stored = WorkLoader(session, [ada], OWNER.get_audience).load_work(ada).results
    expected = next(s.results for s in comparisons[-1].students if s.author.name == "Ada Byrne")
    assert list_findings(stored) == list_findings(expected)
    assert any(finding.attribution_fault for finding in stored[0].findings)
    report = get_text(classroom.get_page(f"{classroom.find_student_url('Ada Byrne')}/report"))
    assert "Readings that were not read in full" in report


def test_uploaded_prompt_counts_against_nobody(classroom):
    classroom.post_form(f"{classroom.url}/prompt", {"text": generate_paragraph(1)})
    classroom.wait_for_jobs()
    assert classroom.read_scores()["Ben Cole"] == 0
    classroom.post_form(f"{classroom.url}/prompt", {"remove": "true"})
    classroom.wait_for_jobs()
    assert classroom.read_scores() == SCORES


def test_earlier_term_is_a_source_even_if_uploaded_later(site):
    new = Classroom(site.owner, site.run_jobs, term="New", term_end="2999-01-01")
    new.upload_class({"Ada Byrne": generate_essay(1, 2), "Ben Cole": generate_essay(3, 4)})
    old = Classroom(site.owner, site.run_jobs, term="Old", term_end="2020-06-30")
    old.upload_class({"Olu Price": generate_essay(1, 7), "Ben Cole": generate_essay(3, 8)})
    assert new.read_scores() == {"Ada Byrne": 0.5, "Ben Cole": 0}  # Ben repeats his own work
    assert new.read_rows()["Ada Byrne"]["earlier"] == "0.5"
    assert old.read_scores() == {"Olu Price": 0, "Ben Cole": 0}
    assert "Olu Price" in get_text(new.get_page(new.find_student_url("Ada Byrne")))


def test_anonymous_class_in_two_assignments_is_not_its_own_source(site):
    essays = {f"Participant {n}": generate_essay(n, 10 + n) for n in range(1, 4)}
    for _ in range(2):
        classroom = Classroom(site.owner, site.run_jobs)
        classroom.upload_class(essays)
    assert classroom.read_scores() == dict.fromkeys(essays, 0)


@pytest.mark.parametrize("path", ["report", "report.html"])
def test_own_report_has_nothing_of_a_classmate_or_the_teacher(classroom, path):
    classroom.submit_decision(classroom.find_student_url("Ada Byrne"), "dismiss", index=1)
    report = classroom.client.get(f"{classroom.find_student_url('Ada Byrne')}/{path}").text
    assert generate_paragraph(2) in report
    assert "another student" in report.lower()
    for private in ("Ben", "Cole", "Agreed in class", "reading.txt", generate_paragraph(3)[:30]):
        assert private not in report


def test_style_curve_is_drawn_only_for_a_long_text(site):
    classroom = Classroom(site.owner, site.run_jobs)
    classroom.upload_class({"Ada Byrne": generate_essay(*range(30)), "Ben Cole": "A short note."})
    for name, figure_count in [("Ada Byrne", 1), ("Ben Cole", 0)]:
        page = classroom.get_page(f"{classroom.find_student_url(name)}/style")
        assert len(page.xpath("//main//svg")) == figure_count


def test_results_store_no_name_and_no_text(classroom, site):
    with site.archive.begin_read() as session:
        tables = [table for name, table in Base.metadata.tables.items() if name != "people"]
        stored = "".join(str(session.execute(select(table)).all()) for table in tables)
    assert "copied" in stored
    assert "Byrne" not in stored
    assert generate_paragraph(1)[:20] not in stored
    assert len(site.archive.blobs.list_digests()) == len(ESSAYS) + 1  # the zip is deleted


def test_names_stay_text_in_pages_and_spreadsheets(site):
    classroom = Classroom(site.owner, site.run_jobs, name="<i>course")
    names = ["=1+1", "<i>x"]
    files = [("files", (f"{name}.txt", generate_essay(1, n))) for n, name in enumerate(names, 2)]
    classroom.post_form(f"{classroom.url}/submissions", files=files)
    site.run_jobs()
    assert set(classroom.read_rows()) == {"'=1+1", "<i>x"}
    for url in ("/", "/audit", classroom.course_url, classroom.url, classroom.find_pair_url()):
        assert "<i>" not in site.owner.get(url).text


def test_bad_uploads_are_explained(site):
    classroom = Classroom(site.owner, site.run_jobs)
    upload_url = f"{classroom.url}/submissions"
    response = site.owner.post(upload_url, files={"files": ("class.zip", b"PK cut short")})
    assert "not a whole zip" in response.json()["error"]
    assert "has no file" in site.owner.post(upload_url).json()["error"]
    classroom.post_form(upload_url, files={"files": ("class.zip", create_zip_bytes({}))})
    site.run_jobs()
    assert "contains no submission" in get_text(classroom.get_page(classroom.url))
    classroom.upload_reading("notes.exe", b"MZ")
    classroom.upload_class({"Dee Ellis": ""})
    assert classroom.read_rows()["Dee Ellis"]["coverage"] == "not-read"
    assert "Not read" in get_text(classroom.get_page(classroom.course_url))


def test_check_endpoint_replies_as_the_command_does(site, tmp_path, monkeypatch, capsys):
    (tmp_path / "references").mkdir()
    (tmp_path / "references" / "reading.txt").write_text(READING)
    (tmp_path / "essay.md").write_text(ESSAYS["Ada Byrne"])
    monkeypatch.chdir(tmp_path)
    assert main(["check", "essay.md", "--format", "json"]) == 1
    response = site.owner.post("/api/v1/check", files={"file": ("essay.md", ESSAYS["Ada Byrne"])})
    assert response.json() == json.loads(capsys.readouterr().out)
    response = site.owner.post("/api/v1/check", files={"file": ("essay.docx", b"")})
    assert response.status_code == 422
    assert response.json()["error"].startswith("essay.docx was not checked")
    assert not site.archive.blobs.list_digests()
