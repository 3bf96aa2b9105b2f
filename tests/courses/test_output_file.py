import json
import zipfile
from pathlib import Path

import pytest
from courses.builders import generate_essay, generate_paragraph
from parsing.file_builders import build_docx, build_docx_run

ESSAY = build_docx(f"<w:p>{build_docx_run(generate_paragraph(1))}</w:p>")


@pytest.fixture(autouse=True)
def _write_course(run_cli, references_directory):
    references_directory.mkdir()
    (references_directory / "reading.txt").write_text(generate_paragraph(1))
    Path("essay.docx").write_bytes(ESSAY)
    Path("class").mkdir()
    Path("class/ada.txt").write_text(generate_essay(2, 3))
    Path("class/ben.txt").write_text(generate_essay(2, 4))


def test_word_copy_is_written_to_the_file(run_cli):
    result = run_cli("check", "essay.docx", "--format", "docx", "--output", "checked.docx")
    assert (result.status, result.stdout) == (1, "")
    with zipfile.ZipFile("checked.docx") as document:
        assert b"Same wording" in document.read("word/comments.xml")


def test_earlier_report_among_the_submissions_is_replaced(run_cli):
    for _ in range(2):
        assert run_cli("compare", "class", "--format", "json", "-o", "class/out.json").status == 1
        assert len(json.loads(Path("class/out.json").read_bytes())["pairs"]) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ("check", "essay.docx", "--format", "docx", "--output", "class/../essay.docx"),
        ("check", "essay.docx", "--output", "references/reading.txt"),
        ("compare", "class", "--output", "class/ada.txt"),
    ],
)
def test_input_is_never_overwritten(run_cli, arguments):
    content = Path(arguments[-1]).read_bytes()
    result = run_cli(*arguments)
    assert result.status == 2
    assert "one of the files to read" in result.stderr
    assert Path(arguments[-1]).read_bytes() == content


def test_failed_command_keeps_the_earlier_file(run_cli):
    Path("out.txt").write_text("earlier")
    assert run_cli("check", "missing.txt", "--output", "out.txt").status == 2
    assert Path("out.txt").read_text() == "earlier"


@pytest.mark.parametrize("path", ["class", "missing/out.txt"])
def test_unusable_path_is_refused(run_cli, path):
    result = run_cli("check", "essay.docx", "--output", path)
    assert (result.status, result.stdout) == (2, "")
    assert "--output" in result.stderr
