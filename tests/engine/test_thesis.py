"""Documents of several files, through `check`, `compare` and the Python API."""

import json
import random
import textwrap
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from lsp.texts import BEES, GLACIERS, ORIGINAL, TIDES
from parsing.file_builders import build_pdf, draw_pdf_column

from plagls import Checker
from plagls.services import check
from plagls.services.check import load_documents

BIBTEX = "@book{ames, author={Ames, Ann}, title={Tides of the North}, year=2019}"


def create_root(body, preamble=""):
    return f"\\documentclass{{book}}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"


def write_files(course, files):
    for name, contents in files.items():
        course.write_file(f"thesis/{name}", contents)


def get_total(course, path):
    [total] = course.get_report(path)["totals"]
    return total


@pytest.fixture
def thesis(course):
    course.add_reference("tides.txt", TIDES)
    course.add_reference("bees.txt", BEES)
    body = "\\include{chapters/one}\n\\include{chapters/two}\n\\bibliography{works}"
    files = {
        "main.tex": create_root(body, "\\input{setup}\\input{glyphtounicode}"),
        "setup.tex": "\\PassOptionsToPackage{some options}{babel}",
        "chapters/one.tex": f"{ORIGINAL}\n\n{TIDES}",
        "chapters/two.tex": f"{BEES}\n\n\\input{{chapters/part}}",
        "chapters/part.tex": TIDES,
        "works.bib": BIBTEX,
        "main.aux": "\\relax",
    }
    write_files(course, files)
    return course


@pytest.mark.parametrize("paths", [["thesis/main.tex"], ["thesis"], ["thesis/chapters", "thesis"]])
def test_thesis_has_one_total(thesis, paths):
    report = thesis.get_report(*paths)
    [total] = report["totals"]
    assert [Path(path).stem for path in total["files"]] == ["one", "two", "part"]
    assert (Path(total["path"]).name, total["coverage"]) == ("main.tex", "complete")
    assert total["words"] == sum(document["words"] for document in report["documents"])
    sources = [(Path(source["path"]).name, source["warnings"]) for source in total["sources"]]
    assert sources == [("tides.txt", 2), ("bees.txt", 1)]
    assert report["skipped"] == total["notices"] == []


def test_text_report_has_a_total_and_a_table(thesis):
    status, stdout, _ = thesis.run_cli("check", "thesis/main.tex")
    assert status == 1
    assert "part.tex:1: warning" in stdout
    assert stdout.count("warnings on") == 1
    assert "main.tex: 3 warnings on" in stdout
    rows = [line.split() for line in stdout.splitlines() if line.endswith("tides.txt")]
    assert [row[:3] for row in rows] == [["2", "0", "0"]]


def test_unchecked_works_are_listed_once(thesis, monkeypatch):
    check_document = check.check_document

    def add_unchecked_work(*args, **options):
        return replace(check_document(*args, **options), unchecked_works=["Cole (2001)"])

    monkeypatch.setattr(check, "check_document", add_unchecked_work)
    assert get_total(thesis, "thesis/main.tex")["unchecked_works"] == ["Cole (2001)"]
    stdout = thesis.run_cli("check", "thesis/main.tex").stdout
    assert "so not checked (1 cited work):\n    Cole (2001)\n" in stdout


def test_api_returns_the_whole_thesis(thesis):
    result = Checker.for_folders("references").check_file("thesis/main.tex")
    assert [Path(finding.path).stem for finding in result.warnings] == ["one", "two", "part"]
    assert result.words == sum(part.words for part in result.parts)


def test_chapter_uses_the_directory_and_bibliography_of_its_root(thesis):
    check_input = load_documents([Path("thesis/chapters/two.tex")])
    assert [Path(path).stem for path, _ in check_input.documents] == ["two", "part"]
    catalog = check_input.contexts[check_input.documents[0][0]].catalog
    assert [entry.citation_key for entry in catalog.entries] == ["ames"]
    assert catalog.paths == (str(thesis.root / "thesis/works.bib"),)
    assert catalog.is_complete


SUBFILE = "\\documentclass[../main]{subfiles}\n\\begin{document}\n\\input{b}\n\\end{document}"
BOOK = "book:\n  chapters:\n    - part: First\n      chapters: [d/a.qmd]\n"


@pytest.mark.parametrize(
    "files",
    [
        {"main.tex": create_root("\\input d/b.tex")},
        {"main.tex": create_root("\\subfile{d/a}"), "d/a.tex": SUBFILE},
        {"main.tex": create_root("\\import{d/}{a}"), "d/a.tex": "\\input{b}"},
        {"main.tex": create_root("\\import{./}{a}"), "a.tex": "\\subimport{d}{b}"},
        {"main.tex": create_root("\\input{\\dir/b}", "\\newcommand{\\dir}{d}")},
        {"main.tex": create_root("\\input{d/b}\\input{d/../d/b}\\input{main}")},
        {"main.tex": create_root("\\input{d/b}\\IfFileExists{x.tex}{\\input{x}}{}")},
        {"main.tex": create_root("5\\% \\input{d/b} % \\input{x}\n\\verb|\\input{x}|")},
        {"main.tex": create_root("\\iffalse\\input{x}\\fi\\input{d/b}") + "\\input{x}"},
        {"main.tex": create_root("\\ch{b}", "\\newcommand{\\ch}[1]{\\newpage\\input{d/#1}}")},
        {"main.tex": create_root("\\input{d/b}", "\\def\\unused#1{\\input{#1}}")},
        {"main.typ": '// #include "x.typ"\n#include "d/a.typ"', "d/a.typ": '#include "b.typ"'},
        {"main.typ": '#include "d/a.typ"', "d/a.typ": '#{\n  include "/d/b.typ"\n}'},
        {"main.qmd": "{{< include d/b.qmd >}}\n\n```\n{{< include x.qmd >}}\n```"},
        {"_quarto.yml": BOOK, "d/a.qmd": "{{< include b.qmd >}}"},
    ],
)
def test_include_is_followed_once(course, files):
    course.add_reference("tides.txt", TIDES)
    write_files(course, files | {f"d/b.{suffix}": TIDES for suffix in ("tex", "typ", "qmd")})
    total = get_total(course, f"thesis/{next(iter(files))}")
    assert (total["warnings"], total["coverage"], total["notices"]) == (1, "complete", [])


def test_includeonly_is_followed_and_reported(thesis):
    body = "\\include{chapters/one}\\include{chapters/two}"
    write_files(thesis, {"main.tex": create_root(body, "\\includeonly{chapters/one}")})
    total = get_total(thesis, "thesis/main.tex")
    assert total["warnings"] == 1
    assert total["notices"] == ["main.tex:4: “chapters/two” is left out by \\includeonly"]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("absent", "no such file"),
        ("../other", "outside"),
        ("{root}/other", "outside"),
        ("link", "outside"),
        ("\\unknown", "computed"),
    ],
)
def test_unread_include_makes_the_result_partial(course, name, reason):
    course.add_reference("tides.txt", TIDES)
    other = course.write_file("other.tex", TIDES)
    name = name.format(root=course.root.as_posix())
    write_files(course, {"main.tex": create_root(f"{ORIGINAL}\n\\input{{{name}}}")})
    if name == "link":
        (course.root / "thesis/link.tex").symlink_to(other)
    for path in ("thesis/main.tex", "thesis"):
        total = get_total(course, path)
        assert (total["coverage"], total["warnings"]) == ("partial", 0)
        assert reason in total["notices"][0]


def test_invalid_quarto_project_is_an_error(course):
    write_files(course, {"_quarto.yml": "book: ["})
    status, _, stderr = course.run_cli("check", "thesis/_quarto.yml")
    assert status == 2
    assert "invalid YAML" in stderr


def test_random_include_graph_counts_each_file_once(course):
    course.add_reference("tides.txt", TIDES)
    generator = random.Random(1)
    for _ in range(15):
        for index in range(6):
            targets = generator.sample(range(6), generator.randrange(3))
            includes = "".join(f"\\input{{f{target}}}" for target in targets)
            write_files(course, {f"f{index}.tex": f"Three short words. {includes}"})
        assert sum(total["words"] for total in course.get_report("thesis")["totals"]) == 18


@pytest.mark.parametrize(
    "files",
    [
        {"a.tex": create_root("Text.", "\\addbibresource[label=x]{w.bib}"), "w.bib": BIBTEX},
        {
            "a.tex": "Text.",
            "main.tex": create_root("\\input{a}\\bibitem{ames} A. Ames, \\emph{Tides}, 2019."),
        },
        {"a.qmd": "---\nbibliography:\n  - w.bib\n---\nText.", "w.bib": BIBTEX},
        {
            "a.qmd": "Text.",
            "_quarto.yml": "bibliography: w.yaml",
            "w.yaml": "references:\n- id: ames\n  issued: {date-parts: [[2019]]}",
        },
        {
            "a.typ": "Text.",
            "main.typ": '#include "a.typ"\n#bibliography(("w.yml",), style: "apa")',
            "w.yml": "ames:\n  author: Ames, Ann\n  date: 2019-03",
        },
    ],
)
def test_catalog_is_found(course, files):
    write_files(course, files)
    [context] = load_documents([Path("thesis", next(iter(files)))]).contexts.values()
    assert [(e.citation_key, e.year) for e in context.catalog.entries] == [("ames", "2019")]


@pytest.mark.parametrize("is_zip", [False, True])
def test_compare_keeps_includes_within_a_submission(course, is_zip):
    files = {
        "ann/main.tex": create_root("\\input{one}\\bibliography{works}"),
        "ann/one.tex": TIDES,
        "ann/works.bib": BIBTEX,
        "bo/main.tex": create_root(f"{GLACIERS}\\input{{../ann/one}}"),
    }
    write_files(course, files)
    with zipfile.ZipFile("thesis.zip", "w") as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    path = "thesis.zip" if is_zip else "thesis"
    status, stdout, _ = course.run_cli("compare", path, "--format", "json")
    assert (status, json.loads(stdout)["skipped"]) == (0, [])
    assert "outside the project" in stdout


def test_draft_that_is_named_as_a_bibliography_is_still_checked(course):
    course.add_reference("tides.txt", TIDES)
    write_files(course, {"a.md": "---\nbibliography: b.txt\n---\nText.", "b.txt": TIDES})
    assert [total["warnings"] for total in course.get_report("thesis")["totals"]] == [0, 1]


def test_own_work_is_information(course):
    course.write_file("plagls.toml", 'own_work = ["papers", "references/bees.txt"]')
    course.write_file("papers/tides.txt", TIDES)
    course.add_reference("bees.txt", BEES)
    course.add_reference("bees.txt.glaciers.txt", GLACIERS)
    findings = course.get_findings(f"{TIDES}\n\n{BEES}\n\n{GLACIERS}")
    assert [(f["source"]["kind"], f["severity"]) for f in findings] == [
        ("own", "information"),
        ("own", "information"),
        ("reading", "warning"),
    ]


def test_own_work_excuses_no_student(course):
    course.write_file("plagls.toml", 'own_work = ["references"]')
    course.add_reference("tides.txt", TIDES)
    course.write_file("class/ann/plagls.toml", 'own_work = ["../../references"]')
    course.write_file("class/ann/essay.txt", TIDES)
    course.write_file("class/bo/essay.txt", BEES)
    status, stdout, _ = course.run_cli("compare", "class", "--format", "json")
    assert status == 1
    assert '"kind": "own"' not in stdout


@pytest.mark.parametrize("options", ["[pages=-]", "[scale=0.9, pages={1-last}]", "[pages={1-}]"])
def test_whole_included_pdf_is_checked(course, options):
    course.add_reference("tides.txt", TIDES)
    root = create_root(f"{ORIGINAL}\n\n\\includepdf{options}{{papers/one}}")
    paper = build_pdf(draw_pdf_column(72, 100, textwrap.wrap(TIDES, 70)))
    write_files(course, {"main.tex": root, "papers/one.pdf": paper})
    for path in ("thesis/main.tex", "thesis"):
        total = get_total(course, path)
        assert [Path(file).name for file in total["files"]] == ["main.tex", "one.pdf"]
        assert (total["warnings"], total["coverage"]) == (1, "complete")


@pytest.mark.parametrize("options", ["", "[pages=1-3]", "[pages={2-}]"])
def test_some_pages_of_a_pdf_are_reported_as_not_checked(course, options):
    course.add_reference("tides.txt", TIDES)
    write_files(course, {"main.tex": create_root(f"{ORIGINAL}\\includepdf{options}{{one.pdf}}")})
    total = get_total(course, "thesis/main.tex")
    assert total["coverage"] == "partial"
    assert "“one.pdf” was not checked: only some of its pages" in total["notices"][0]


LIST_ENTRIES = ("Bell, B. (2010). Keeping bees. Example Press.", "Ames, A. (2019). Tides. Press.")


@pytest.mark.parametrize(("number", "expected_codes"), [(1, ["wrong-citation"]), (2, []), (9, [])])
@pytest.mark.parametrize(
    ("root", "extension", "directive", "heading"),
    [
        ("main.qmd", "qmd", "{{{{< include {} >}}}}", "# References"),
        ("main.typ", "typ", '#include "{}"', "= References"),
    ],
)
def test_typed_reference_list_is_shared_with_other_chapters(
    course, root, extension, directive, heading, number, expected_codes
):
    course.add_reference("ames.txt", TIDES)
    course.add_reference("works.bib", BIBTEX)
    chapters = {
        f"one.{extension}": f"{ORIGINAL} “{TIDES}” [{number}].",
        f"list.{extension}": f"{heading}\n\n1. {LIST_ENTRIES[0]}\n2. {LIST_ENTRIES[1]}\n",
    }
    write_files(course, {root: "\n\n".join(map(directive.format, chapters)), **chapters})
    for name in (root, f"one.{extension}"):
        documents = course.get_report(f"thesis/{name}")["documents"]
        findings = [finding for document in documents for finding in document["findings"]]
        assert [f["code"] for f in findings if f["severity"] == "warning"] == expected_codes


def test_reference_list_at_the_end_of_a_chapter_is_not_shared(course):
    course.add_reference("ames.txt", TIDES)
    course.add_reference("works.bib", BIBTEX)
    files = {
        "main.qmd": "{{< include one.qmd >}}\n\n{{< include two.qmd >}}",
        "one.qmd": f"“{TIDES}” [1].",
        "two.qmd": f"{GLACIERS} [1]\n\n# References\n\n1. {LIST_ENTRIES[0]}\n",
    }
    write_files(course, files)
    assert get_total(course, "thesis/main.qmd")["warnings"] == 0


def test_compare_lists_the_unchecked_works_of_each_student(course):
    course.add_reference("ames.txt", TIDES)
    course.add_reference("works.bib", BIBTEX)
    entries = "\n\n".join((*LIST_ENTRIES, "Quill, Z. (2020). My first essay. Example Press."))
    course.write_file("class/Zora Quill/essay.txt", f"{ORIGINAL}\n\nReferences\n\n{entries}")
    course.write_file("class/Bo/essay.txt", GLACIERS)
    students = json.loads(course.run_cli("compare", "class", "--format", "json").stdout)["students"]
    works_by_name = {student["name"]: student["unchecked_works"] for student in students}
    assert works_by_name["Bo"] == []
    assert [work[:5] for work in works_by_name["Zora Quill"]] == ["Bell,", "Quill"]
    anonymous_report = course.run_cli("compare", "class", "--format", "json", "--anonymise").stdout
    assert "Keeping bees" in anonymous_report
    assert "Quill" not in anonymous_report
