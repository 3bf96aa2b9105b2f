import json
import os
import re
from pathlib import Path

import pytest
from courses.builders import (
    create_moodle_files,
    format_moodle_path,
    generate_essay,
    generate_paragraph,
    write_files,
    write_zip,
)
from lxml import html

FIRST_STUDENT = "Firstone Lastone"
SECOND_STUDENT = "Firsttwo Lasttwo"
PRIOR_STUDENT = "Firstold Lastold"
FIRST_ESSAY = f"{FIRST_STUDENT}, lastone@school.example\n\n{generate_essay(1, 2, 5, 6)}"


@pytest.fixture
def download(run_cli, references_directory, tmp_path):
    """Two students share a paragraph. The first also copies a reading and a prior submission."""
    write_files(references_directory, {"reading.txt": generate_essay(5)})
    prior_files = {
        format_moodle_path(PRIOR_STUDENT, 9, "lastold.txt"): generate_essay(6, 7),
        format_moodle_path(PRIOR_STUDENT, 9, "lastold.pdf"): "damaged",
    }
    run_cli("import", write_zip(tmp_path / "2025.zip", prior_files))
    files = {
        format_moodle_path(FIRST_STUDENT, 1, "lastone.txt"): FIRST_ESSAY,
        format_moodle_path(
            SECOND_STUDENT, 2, "lasttwo.txt"
        ): f"LASTTWO, Firsttwo\n\n{generate_essay(3, 1)}",
        format_moodle_path(SECOND_STUDENT, 2, "lasttwo.png"): "picture",
    }
    return write_zip(tmp_path / "class.zip", files)


@pytest.mark.parametrize(
    "command", ["compare text", "compare json", "compare html", "check html"], ids=str
)
def test_anonymise_hides_every_name(run_cli, download, command):
    name, output_format = command.split()
    arguments = [name, download, "--format", output_format]
    if name == "check":
        arguments.append("--for-teacher")
    assert "Lastone" in run_cli(*arguments).stdout
    output = run_cli(*arguments, "--anonymise").stdout
    assert "Student 1" in output and "reading.txt" in output
    assert not re.search(r"(?i)(first|last)(one|two|old)", output)


def test_anonymise_finds_a_canvas_name_in_the_text(run_cli, tmp_path):
    files = {"lastonewill_11_71_a.txt": f"Will Lastone wrote this. Will it do? {generate_essay(1)}"}
    files["lasttwob_12_72_b.txt"] = generate_essay(1)
    download = write_zip(tmp_path / "class.zip", files)
    page = html.fromstring(run_cli("compare", download, "--format", "html", "--anonymise").stdout)
    assert "████ ███████ wrote this. Will it do?" in page.text_content()


@pytest.mark.parametrize("output_format", ["text", "json", "html"])
def test_student_report_redacts_other_students(run_cli, download, output_format):
    result = run_cli(
        "compare", download, "--student", "lastone, firstone", "--format", output_format
    )
    assert (
        result.status == 1 and "private source" in result.stdout and "reading.txt" in result.stdout
    )
    assert not re.search(r"(?i)(first|last)(two|old)|2025", result.stdout)
    assert (
        generate_paragraph(3)[:20] not in result.stdout
        and generate_paragraph(7)[:20] not in result.stdout
    )


def test_html_for_one_file_redacts_prior_submissions(run_cli, download):
    Path("essay.txt").write_text(generate_essay(5, 8, 6))
    output = run_cli("check", "essay.txt", "--format", "html").stdout
    assert "private source" in output and "reading.txt" in output
    assert not re.search(r"(?i)lastold|2025", output)


@pytest.mark.parametrize(
    "arguments",
    [
        "a/essay.txt a/cover.txt",
        "a/essay.txt a/cover.txt --anonymise",
        "a",
        "nested",
        "a.zip",
        "lms.zip",
    ],
)
def test_html_redacts_prior_submissions_for_any_number_of_files(run_cli, download, arguments):
    files = {"essay.txt": generate_essay(5, 8, 6), "cover.txt": generate_essay(9)}
    write_files(Path("a"), files)
    write_files(Path("nested"), {f"{name[0]}/{name}": text for name, text in files.items()})
    write_zip(Path("a.zip"), files)
    write_zip(Path("lms.zip"), create_moodle_files(Ann=files["essay.txt"], Bob=files["cover.txt"]))
    output = run_cli("check", *arguments.split(), "--format", "html").stdout
    assert "private source" in output and "reading.txt" in output
    assert not re.search(r"(?i)lastold|2025", output)
    assert len(html.fromstring(output).xpath("//blockquote")) == 1  # only the reading


@pytest.mark.parametrize("command", ["check essay.txt", "compare class --student essay"])
@pytest.mark.parametrize("depth", [-1, 1, 2], ids=["parent", "child", "grandchild"])
def test_html_redacts_prior_submissions_under_any_reference_root(
    run_cli, download, references_directory, command, depth
):
    [prior_submission] = references_directory.rglob("lastold.txt")
    parts = prior_submission.parent.relative_to(references_directory).parts
    root = references_directory.joinpath(*parts[:depth])
    if depth < 0:
        root = Path("archive")
        root.mkdir()
        references_directory.rename(root / "references")
    write_files(
        Path(), {"essay.txt": generate_essay(8, 6), "class/essay.txt": generate_essay(8, 6)}
    )
    output = run_cli(*command.split(), "--references", root, "--format", "html").stdout
    assert "private source" in output and "lastold" not in output.lower()


def test_corrupt_manifest_above_the_reference_root_redacts_sources(
    run_cli, download, references_directory
):
    [prior_submission] = references_directory.rglob("lastold.txt")
    (references_directory / ".plagls-sources.json").write_text("{")
    Path("essay.txt").write_text(generate_essay(8, 6))
    output = run_cli(
        "check", "essay.txt", "--references", prior_submission.parent, "--format", "html"
    ).stdout
    assert "private source" in output and "lastold.txt" not in output


def test_html_redacts_a_student_directory_of_an_unpacked_download(run_cli):
    prior_submission = Path("2025", format_moodle_path(PRIOR_STUDENT, 9, "lastold.txt"))
    write_files(Path(), {prior_submission: generate_essay(6, 7), "essay.txt": generate_essay(8, 6)})
    output = run_cli(
        "check", "essay.txt", "--references", prior_submission.parent, "--format", "html"
    ).stdout
    assert "private source" in output and "lastold.txt" not in output
    assert PRIOR_STUDENT not in output


def test_for_teacher_names_prior_submissions_for_one_file(run_cli, download):
    Path("essay.txt").write_text(generate_essay(8, 6))
    output = run_cli("check", "essay.txt", "--format", "html", "--for-teacher").stdout
    assert PRIOR_STUDENT in output and "private source" not in output


def test_for_teacher_requires_html(run_cli, download):
    result = run_cli("check", download, "--for-teacher")
    assert (result.status, result.stdout) == (2, "") and "--format html" in result.stderr


def test_corrupt_import_manifest_exposes_no_student(run_cli, download, references_directory):
    (references_directory / ".plagls-sources.json").write_text("{")
    Path("essay.txt").write_text(generate_essay(8, 6))
    output = run_cli("check", "essay.txt", "--format", "html").stdout
    assert "private source" in output and "lastold" not in output.lower()
    result = run_cli("compare", download)
    assert result.status == 2 and "import or sync again" in result.stderr


def test_html_shows_the_whole_text_with_valid_links(run_cli, download):
    page = html.fromstring(run_cli("compare", download, "--format", "html").stdout)
    ids = page.xpath("//@id")
    assert len(ids) == len(set(ids))
    assert {link[1:] for link in page.xpath("//a/@href")} <= set(ids) and not page.xpath("//@src")
    text = page.get_element_by_id("s1-d1")
    for element in text.find_class("margin"):
        element.drop_tree()
    assert [pin.text for pin in text.find_class("pin")] == ["1", "2", "3"]
    for pin in text.find_class("pin"):
        pin.drop_tree()
    assert "\n\n".join(block.text_content() for block in text) == FIRST_ESSAY.strip()
    assert [mark.text_content() for mark in text.iter("mark")] == [
        generate_paragraph(1),
        generate_paragraph(5),
        generate_paragraph(6),
    ]


def test_html_escapes_markup_in_submissions(run_cli, tmp_path):
    markup = "</div><script>alert(1)</script><img src=x> {{ 7*7 }} &amp;"
    files = {
        '<i x=">.txt': f"{generate_paragraph(1)} {markup} {generate_paragraph(2)}",
        "b.txt": generate_essay(1, 2),
    }
    download = write_zip(tmp_path / "class.zip", files)
    page = html.fromstring(run_cli("compare", download, "--format", "html").stdout)
    assert len(page.xpath("//script")) == 1 and not page.xpath("//img | //i")
    assert markup in page.text_content() and '<i x=">' in page.text_content()


def test_online_text_submission_is_shown_without_tags(run_cli, tmp_path):
    files = {
        format_moodle_path(
            "A", 1, "onlinetext.html"
        ): f"<p dir='ltr'>{generate_paragraph(1)}</p><p>{generate_paragraph(2)}</p>"
    }
    download = write_zip(
        tmp_path / "class.zip", create_moodle_files(Z="Mine.", B=generate_essay(1, 2)) | files
    )
    page = html.fromstring(run_cli("compare", download, "--format", "html").stdout)
    assert generate_paragraph(2) in page.text_content() and "<p" not in page.text_content()


def test_student_html_report_counts_unreadable_files(run_cli, download):
    output = run_cli("compare", download, "--student", FIRST_STUDENT, "--format", "html").stdout
    assert "could not be read, and so were not compared: 2." in output


def test_text_report_never_shows_a_warning_on_zero_percent(run_cli, references_directory):
    write_files(references_directory, {"reading.txt": generate_essay(1)})
    Path("essay.txt").write_text(generate_essay(*range(1, 250)))
    assert "1 warning on <1% of" in run_cli("check", "essay.txt", "--style", "off").stdout


@pytest.fixture
def sarif_log(run_cli, references_directory):
    write_files(references_directory, {"week [1].txt": generate_essay(4, 5), "scan.pdf": "damaged"})
    write_files(
        Path(), {"my essay.txt": f"{generate_paragraph(1)}\r\n\r\n😀 {generate_paragraph(5)}\r\n"}
    )
    return json.loads(run_cli("check", "my essay.txt", "--format", "sarif").stdout)


def test_sarif_has_the_location_of_each_finding(sarif_log):
    [run] = sarif_log["runs"]
    [result] = run["results"]
    assert (result["ruleId"], result["level"]) == ("copied", "warning")
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20essay.txt"},
        "region": {
            "startLine": 3,
            "startColumn": 3,
            "endLine": 3,
            "endColumn": 3 + len(generate_paragraph(5)),
        }
        | {"snippet": {"text": generate_paragraph(5)}},
    }
    source = result["relatedLocations"][0]["physicalLocation"]
    assert source["artifactLocation"]["uri"] == "references/week%20%5B1%5D.txt"
    assert r"week \[1\].txt" in result["message"]["text"]
    assert "references/scan.pdf" in json.dumps(run["invocations"])


@pytest.mark.skipif("SARIF_SCHEMA" not in os.environ, reason="SARIF_SCHEMA names no schema file")
def test_sarif_validates(sarif_log):
    from jsonschema import FormatChecker, validate

    schema = json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes())
    validate(sarif_log, schema, format_checker=FormatChecker())
