"""The command line gives the same results on Windows Python as on Linux."""

import html
import re

import pytest
from parsing.file_builders import build_rtf, build_zip
from windows.harness import parse_report
from windows.samples import BEES, BREAD, GLACIERS, TIDES, make_docx, make_pdf

pytestmark = pytest.mark.windows


def get_source_paths(document):
    return {finding["source"]["path"] for finding in document["findings"] if "source" in finding}


def test_check_reads_text_word_and_pdf_as_on_linux(course):
    course.write_file("references/marées 潮.docx", make_docx(TIDES))
    course.write_file("references/пчёлы.pdf", make_pdf(BEES))
    course.write_file("references/Gletscher.txt", GLACIERS.encode("utf-16"))
    course.write_file("drafts/Zoë 作文.txt", f"A title\r\n\r\n{TIDES}\r\n".encode("cp1252"))
    course.write_file("drafts/Łukasz.docx", make_docx(BEES))
    course.write_file("drafts/Ωμέγα.pdf", make_pdf(GLACIERS))
    arguments = "check", "essay.md", "drafts", "--format", "json"

    report = parse_report(course.run_on_windows(*arguments, expected_status=1))

    assert report == parse_report(course.run_on_linux(*arguments, expected_status=1))
    sources = {document["path"]: get_source_paths(document) for document in report["documents"]}
    assert len(sources.pop("essay.md")) == 3
    assert sources == {
        "drafts/Zoë 作文.txt": {"references/marées 潮.docx"},
        "drafts/Łukasz.docx": {"references/пчёлы.pdf"},
        "drafts/Ωμέγα.pdf": {"references/Gletscher.txt"},
    }


def list_comparable_words(output):
    """Line wrapping depends on the terminal size, and a report has the time of its creation."""
    return re.sub(r"\d{4}-\d\d-\d\d|\d\d:\d\d(:\d\d)?", "", output).replace("\\", "/").split()


@pytest.mark.parametrize("output_format", ["text", "html"])
def test_redirected_output_keeps_non_ascii_text(course, output_format):
    course.write_file("references/tides.txt", TIDES)
    course.write_file("作文.txt", TIDES)
    arguments = "check", "作文.txt", "--format", output_format

    output = course.run_on_windows(*arguments, expected_status=1)

    assert "作文.txt" in html.unescape(output) and "café" in html.unescape(output)
    expected = course.run_on_linux(*arguments, expected_status=1)
    assert list_comparable_words(output) == list_comparable_words(expected)


def test_compare_finds_the_same_pair_as_on_linux(course):
    # 32 submissions are the minimum for a process pool, which Windows starts with spawn.
    submissions = {f"Student {n}/essay.txt": f"My essay is number {n}." for n in range(30)}
    submissions["Zoë Łoś/essay.docx"] = make_docx(TIDES, BEES)
    submissions["李明/作文.pdf"] = make_pdf(TIDES)
    course.write_file("class.zip", build_zip(submissions))
    arguments = "compare", "class.zip", "--format", "json"

    report = parse_report(course.run_on_windows(*arguments, expected_status=1))

    assert [sorted(pair["students"]) for pair in report["pairs"]] == [["Zoë Łoś", "李明"]]
    assert report == parse_report(course.run_on_linux(*arguments, expected_status=1))


def test_import_stores_names_that_windows_forbids(course):
    passages = {'why? "tides".txt': TIDES, "aux.txt": BEES, "10:30 冰川.txt": GLACIERS}
    files = {f"Zoë Łoś_1_assignsubmission_file/{name}": text for name, text in passages.items()}
    files["Bo Li_2_assignsubmission_file/bread.docx"] = make_docx(BREAD)
    course.write_file("export.zip", build_zip(files))
    course.write_file("draft.txt", "\n\n".join([TIDES, BEES, GLACIERS, BREAD]))

    assert "4 added" in course.run_on_windows("import", "export.zip")
    assert "4 unchanged" in course.run_on_windows("import", "export.zip")

    output = course.run_on_windows("check", "draft.txt", "--format", "json", expected_status=1)
    [document] = parse_report(output)["documents"]
    assert [finding["code"] for finding in document["findings"]] == ["copied"] * 4


def test_parser_process_has_the_null_device_as_its_standard_input_handle(course):
    """A DLL's C runtime queries this handle on load, and blocks if a read is pending on it."""
    course.write_file("stubs/striprtf/__init__.py", "")
    course.write_file(
        "stubs/striprtf/striprtf.py",
        "import _winapi\n"
        "handle = _winapi.GetStdHandle(_winapi.STD_INPUT_HANDLE)\n"
        "with open('file_type', 'w') as file: file.write(str(_winapi.GetFileType(handle)))\n",
    )
    course.write_file("references/tides.rtf", build_rtf(TIDES))
    course.extra_environment["PYTHONPATH"] = course.get_windows_path(course.root / "stubs")

    course.run_on_windows("index")

    file_type_char = "2"  # FILE_TYPE_PIPE is 3
    assert (course.root / "file_type").read_text() == file_type_char
