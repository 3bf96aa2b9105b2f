"""A file or student that was not checked is never reported as clean."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest
from courses.builders import write_files, write_zip
from engine.passages import BEES, COAST, GLACIERS, ORIGINAL_BEFORE
from parsing.file_builders import build_docx_run, build_relationships, build_xml, build_zip


@pytest.fixture
def working_directory(run_cli, references_directory):
    return references_directory.parent


@pytest.mark.parametrize("output_format", ["text", "html", "sarif"])
def test_check_without_references_is_not_clean(run_cli, working_directory, output_format):
    write_files(working_directory, {"essay.txt": BEES})
    stdout = run_cli("check", "essay.txt", "--format", output_format).stdout
    assert "nothing was compared" in stdout
    assert "no warnings" not in stdout and "Nothing was found" not in stdout


@pytest.mark.parametrize("content", ["", "% only a comment\n"])
def test_named_file_without_words_exits_2(run_cli, working_directory, content):
    files = {"main.tex": content, "essay.txt": BEES, "references/coast.txt": COAST}
    write_files(working_directory, files)
    result = run_cli("check", "main.tex", "essay.txt")
    assert result.status == 2
    assert "main.tex: not checked: no words were read" in result.stdout
    report = json.loads(run_cli("check", "main.tex", "essay.txt", "--format", "json").stdout)
    assert [document["coverage"] for document in report["documents"]] == ["not-read", "complete"]


@pytest.mark.parametrize("is_zip", [False, True])
@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("essay.xyz", GLACIERS, "xyz"),
        ("essay.txt", "", "is empty"),
        ("...and so on.txt", GLACIERS, "starts with a dot"),
        (".essay.docx.icloud", "bplist00", "Download Now"),
    ],
)
def test_student_without_a_readable_file_is_not_checked(
    run_cli, working_directory, name, content, reason, is_zip
):
    files = {"Ann/a.txt": COAST, "Ann/._a.txt": "x", "Bob/b.txt": BEES, f"Cleo/{name}": content}
    path = working_directory / ("class.zip" if is_zip else "class")
    (write_zip if is_zip else write_files)(path, files)
    assert "Cleo: not checked" in run_cli("compare", path).stdout
    report = json.loads(run_cli("compare", path, "--format", "json").stdout)
    assert [student["coverage"] for student in report["students"]] == ["complete"] * 2
    [student] = report["not_checked"]
    assert student["name"] == "Cleo" and reason in student["skipped"][0]["reason"]
    page = run_cli("compare", path, "--format", "html", "--anonymise").stdout
    assert "<td>not checked: " in page and "Cleo" not in page
    for output_format in ("text", "html"):
        result = run_cli("compare", path, "--student", "Cleo", "--format", output_format)
        assert result.status == 2
        assert "Not checked" in result.stdout and reason in result.stdout
    assert "Cleo" not in run_cli("compare", path, "--student", "Ann").stdout


def test_one_file_is_a_reference(run_cli, working_directory):
    files = {"coast.txt": COAST, "bees.txt": BEES, "essay.txt": f"{COAST} {ORIGINAL_BEFORE} {BEES}"}
    write_files(working_directory, files)
    result = run_cli("check", "essay.txt", "--references", "coast.txt")
    assert result.status == 1 and "1 warning" in result.stdout
    assert "1 file in coast.txt;" in result.stdout
    write_files(working_directory, {"plagls.toml": 'references = ["coast.txt", "bees.txt"]'})
    assert "2 warnings" in run_cli("check", "essay.txt").stdout
    write_files(working_directory, {"bees.txt": GLACIERS})
    assert "1 warning" in run_cli("check", "essay.txt").stdout
    assert (
        "cost.pdf does not exist" in run_cli("check", "essay.txt", "--references=cost.pdf").stderr
    )


def test_icloud_placeholder_in_references_is_listed(run_cli, working_directory):
    files = {"references/.a.pdf.icloud": "bplist00", "references/b.txt": COAST, "essay.txt": BEES}
    write_files(working_directory, files)
    assert ".a.pdf.icloud: an iCloud placeholder" in run_cli("check", "essay.txt").stdout


def test_canvas_discussion_is_read(run_cli, canvas, references_directory):
    canvas.add_submission(1, "One, Student")
    canvas.add_submission(2, "Two, Student")
    entries = [{"message": f"<p>{BEES}</p>"}, {"message": f"<p>{GLACIERS}</p>"}]
    canvas.submissions[0] |= {"submission_type": "discussion_topic", "discussion_entries": entries}
    canvas.submissions[1] |= {"submission_type": "media_recording"}
    result = run_cli("sync", canvas.address, "--assignment", "Essay")
    [path] = references_directory.rglob("discussion.html")
    assert BEES in path.read_text() and GLACIERS in path.read_text()
    assert "media_recording" in result.stdout + result.stderr


def test_reopened_moodle_attempt_is_listed(run_cli, moodle_site):
    moodle_site.add_submission(1, "Student One")
    moodle_site.submissions[0] |= {"status": "reopened", "attemptnumber": 1}
    result = run_cli("sync", moodle_site.address, "--assignment", "Essay")
    assert "import a course backup" in result.stdout + result.stderr


def test_blackboard_native_export_is_listed(run_cli, tmp_path):
    manifest = (
        '<manifest><resources><resource type="resource/x-bb-document"/></resources></manifest>'
    )
    write_zip(tmp_path / "export.zip", {"imsmanifest.xml": manifest, "res00001.dat": "<CONTENT/>"})
    result = run_cli("import", tmp_path / "export.zip")
    assert "Common Cartridge" in result.stdout + result.stderr


def test_partly_read_document_says_so(run_cli, working_directory):
    write_files(working_directory, {"references/coast.txt": COAST})
    path = Path(__file__).parents[1] / "parsing/data/harbour.doc"  # pictures in a .doc are not read
    assert "harbour.doc: checked only in part: no warnings" in run_cli("check", path).stdout
    page = run_cli("check", path, "--format", "html").stdout
    assert "Checked only in part" in page and "Nothing was found" not in page


def get_unchecked_reasons(run_cli, path):
    report = json.loads(run_cli("compare", path, "--format", "json").stdout)
    return {student["name"]: str(student) for student in report["not_checked"]}


@pytest.mark.parametrize("directory", ["Cleo", "Cleo_7_assignsubmission_file"])
def test_student_with_a_corrupt_zip_member_is_not_checked(run_cli, working_directory, directory):
    path = working_directory / "class.zip"
    suffix = directory.removeprefix("Cleo")
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"Ann{suffix.replace('7', '5')}/a.txt", COAST)
        archive.writestr(f"Bob{suffix.replace('7', '6')}/b.txt", BEES)
        archive.writestr(f"{directory}/c.txt", GLACIERS)
    path.write_bytes(path.read_bytes().replace(GLACIERS[:20].encode(), bytes(20)))
    ((name, reason),) = get_unchecked_reasons(run_cli, path).items()
    assert name.startswith("Cleo")
    assert "damaged" in reason


@pytest.mark.parametrize("is_zip", [False, True])
def test_student_with_an_empty_directory_is_not_checked(run_cli, working_directory, is_zip):
    root = working_directory / "class"
    files = {"Ann/a.txt": COAST, "Bob/b.txt": BEES, "Dan/.DS_Store": "x", "Eve/.old/e.txt": BEES}
    write_files(root / "Essay 1", files)
    for name in ("Essay 1/Cleo", "Essay 1/Ann/figures", "unused"):
        (root / name).mkdir()
    path = shutil.make_archive(root, "zip", root) if is_zip else root
    assert list(get_unchecked_reasons(run_cli, path)) == ["Cleo", "Dan", "Eve"]
    report = json.loads(run_cli("compare", path, "--format", "json").stdout)
    assert [student["coverage"] for student in report["students"]] == ["complete"] * 2


def test_picture_that_cannot_be_decoded_is_reported(run_cli, working_directory):
    body = f'<w:p>{build_docx_run(BEES)}<w:r><w:pict><w:imagedata r:id="r0"/></w:pict></w:r></w:p>'
    parts = {
        "word/document.xml": build_xml("w:document", f"<w:body>{body}</w:body>"),
        "word/_rels/document.xml.rels": build_relationships(("image", "image1.emf")),
        "word/image1.emf": b"\x01\0\0\0" + bytes(100),
    }
    write_files(working_directory, {"references/coast.txt": COAST})
    (working_directory / "essay.docx").write_bytes(build_zip(parts))
    stdout = " ".join(run_cli("check", "essay.docx").stdout.split())
    assert "checked only in part" in stdout
    assert "a picture was not read" in stdout


def test_hidden_text_of_a_template_is_not_the_students(run_cli, working_directory):
    hidden = f'<p style="color: white">{GLACIERS} {BEES}</p>'
    files = {
        "references/coast.txt": COAST,
        "prompt.html": f"<p>Describe your summer.</p>{hidden}",
        "essay.html": f"{hidden}<p>{ORIGINAL_BEFORE}</p>",
    }
    write_files(working_directory, files)
    assert run_cli("check", "essay.html").status == 1
    write_files(working_directory, {"plagls.toml": 'templates = ["prompt.html"]'})
    assert run_cli("check", "essay.html").status == 0
