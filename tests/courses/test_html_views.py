import csv
import hashlib
import random
from importlib.metadata import version
from pathlib import Path

import pytest
from browser.sample_class import write_class
from courses.builders import (
    create_moodle_files,
    generate_essay,
    generate_paragraph,
    write_files,
    write_zip,
)
from lxml import html
from parsing.file_builders import build_docx, build_docx_run, build_odt

from plagls.config import Settings
from plagls.reports.environment import create_environment, read_script, read_stylesheet
from plagls.reports.html import render_case_file_html
from plagls.reports.pair_view import build_pair_view
from plagls.reports.record import create_record
from plagls.reports.review import Decision, Review
from plagls.reports.student_view import build_student_view
from plagls.reports.view_model import StudentWork
from plagls.services.compare import compare_class, load_class
from plagls.services.indexing import IndexManager

OWN, COPIED = generate_paragraph("own"), generate_paragraph(1)
CELLS = [["", "Before", "After"], ["North", "", "12"], ["South", "7", ""]]


def format_rows(row_format, cell_format, format_text=str):
    return "".join(
        row_format.format("".join(cell_format.format(format_text(cell)) for cell in row))
        for row in CELLS
    )


def build_word_essay():
    heading_style = '<w:style w:styleId="H"><w:name w:val="heading 1"/></w:style>'
    rows = format_rows("<w:tr>{}</w:tr>", "<w:tc><w:p>{}</w:p></w:tc>", build_docx_run)
    return build_docx(
        f'<w:p><w:pPr><w:pStyle w:val="H"/></w:pPr>{build_docx_run("Results")}</w:p>'
        f"<w:p>{build_docx_run(OWN)}</w:p><w:tbl>{rows}</w:tbl><w:p>{build_docx_run(COPIED)}</w:p>",
        styles=heading_style,
    )


ODT_ROWS = format_rows(
    "<table:table-row>{}</table:table-row>",
    "<table:table-cell><text:p>{}</text:p></table:table-cell>",
)
STRUCTURED_ESSAYS = {
    "essay.docx": build_word_essay(),
    "essay.odt": build_odt(
        f"<text:h>Results</text:h><text:p>{OWN}</text:p>"
        f'<table:table xmlns:table="urn:table">{ODT_ROWS}</table:table>'
        f"<text:p>{COPIED}</text:p>"
    ),
    "essay.html": f"<h1>Results</h1><p>{OWN}</p>"
    f"<table>{format_rows('<tr>{}</tr>', '<td>{}</td>')}</table><p>{COPIED}</p>",
    "essay.md": f"# Results\n{OWN}\n\n| | Before | After |\n|-|-|-|\n| North | | 12 |\n"
    f"| South | 7 | |\n\n{COPIED}\n",
}


def get_texts(element, class_name):
    return [found.text_content().strip() for found in element.find_class(class_name)]


@pytest.mark.parametrize("name", STRUCTURED_ESSAYS)
def test_document_keeps_its_structure(run_cli, references_directory, name):
    write_files(references_directory, {"reading.txt": COPIED})
    write_files(Path(), {name: STRUCTURED_ESSAYS[name]})
    page = html.fromstring(run_cli("check", name, "--format", "html").stdout)
    [text] = page.find_class("annotated")
    assert [heading.text_content() for heading in text.iter("h3")] == ["Results"]
    assert [[cell.text_content() for cell in row] for row in text.iter("tr")] == CELLS
    assert get_texts(page, "finding-location") == ["“Results”, paragraph 2"]


@pytest.mark.parametrize(
    "command", ["check class/a.txt", "compare class", "compare class --student a"]
)
def test_report_has_a_record(run_cli, command):
    content = generate_essay(1, 2).encode()
    files = {"class/a.txt": content, "class/b.txt": OWN, "plagls.toml": 'sensitivity = "high"'}
    write_files(Path(), files)
    page = html.fromstring(run_cli(*command.split(), "--format", "html").stdout)
    [record] = get_texts(page, "record")
    for expected in (version("plagls"), "plagls.toml", "sensitivity high", " UTC"):
        assert expected in record
    assert hashlib.sha256(content).hexdigest() in record


def test_student_view_has_the_style_curve(run_cli):
    path = Path(__file__).parents[1] / "stylometry/texts/report.txt"
    page = html.fromstring(run_cli("check", path, "--format", "html").stdout)
    assert page.xpath("//details[@class='style-curve']//polyline") and not page.xpath("//@style")


def test_notices_are_in_words(run_cli):
    write_files(
        Path(),
        {"a/essay.txt": OWN, "a/notes.pdf": "damaged", "references/named.png": "damaged"},
    )
    text = html.fromstring(run_cli("check", "a", "--format", "html").stdout)
    notices = " ".join(get_texts(text, "notice"))
    assert "notes.pdf" in notices and "references are missing" in notices
    assert "named.png" not in notices


def test_student_option_accepts_part_of_a_name(run_cli):
    texts = {"José García Márquez": generate_essay(1), "Ann Lee": OWN, "Annabel Lee": COPIED + OWN}
    download = write_zip(Path("class.zip"), create_moodle_files(**texts))
    for query in ("JOSE GARCIA MARQUEZ", "garcia", "Marquez, Jose"):
        assert "José" in run_cli("compare", download, "--student", query).stdout
    for query, expected in [
        ("lee", "could be Ann Lee or Annabel Lee"),
        ("Marqez", "Did you mean José García Márquez?"),
        ("annab", "Did you mean Annabel Lee"),
    ]:
        result = run_cli("compare", download, "--student", query)
        assert (result.status, result.stdout) == (2, "") and expected in result.stderr


def test_pairs_do_not_repeat_unshared_text(run_cli):
    texts = {f"S{index}": generate_essay(f"own{index}", 1, 2, f"end{index}") for index in range(3)}
    texts |= {f"H{index}": generate_essay(f"honest{index}") for index in range(4)}
    download = write_zip(Path("class.zip"), create_moodle_files(**texts))
    output = run_cli("compare", download, "--format", "html").stdout
    assert output.count('class="pair"') == 3 and output.count(generate_paragraph("own0")) == 1


def test_decisions_are_shown_and_can_be_undone(references_directory, tmp_path):
    manager = IndexManager(Settings(root=str(references_directory.parent)))
    download = write_class(tmp_path, references_directory)
    comparison = compare_class(manager, load_class(download))
    pair = max(comparison.pairs, key=lambda pair: len(pair.matches))
    works = {s.author: StudentWork(s.author.name, s.results) for s in comparison.students}
    first, second = map(works.get, pair.authors)
    texts = {result.path: result.document.text.raw for result in comparison.results}
    decision = Decision("7", "dismiss", "<b>Agreed</b>", "Teacher", 0x70000000)
    review = Review(
        lambda path, finding: (
            decision if generate_paragraph("paired") in finding.span.get_text(texts[path]) else None
        ),
        [decision],
        "/decide",
        {"csrf": "token"},
        lambda path, finding: f"{path}:{finding.span.start}",
    )
    view = build_pair_view(first, second, pair.shares, review=review)
    student_view = build_student_view(first, comparison.scope, review=review)
    for macro, argument in (("render_pair", view), ("render_student", student_view)):
        source = (
            f'{{% from "views.html" import {macro} %}}{{% call {macro}(view) %}}X{{% endcall %}}'
        )
        page = html.fromstring(create_environment().from_string(source).render(view=argument))
        assert all(form.fields["csrf"] == "token" for form in page.forms)
        assert {"dismiss", "prompt", "undo"} <= set(page.xpath("//button/@value"))
        assert generate_paragraph("paired") in get_texts(page, "dismissed")
    record = create_record(manager.settings)
    case_file = html.fromstring(render_case_file_html(view._replace(record=record)))
    assert "Dismissed: <b>Agreed</b>" in case_file.text_content() and not case_file.forms
    assert len(case_file.xpath("//blockquote")) == 4


@pytest.mark.parametrize("suffix", ["md", "html", "tex", "txt"])
def test_every_finding_is_in_place_in_arbitrary_markup(run_cli, references_directory, suffix):
    generator = random.Random(suffix)
    parts = [
        "\n",
        "\n\n",
        "# ",
        "|a|b|\n|-|-|\n|",
        "<td>",
        "<table>",
        "<h1>",
        r"\section{",
        "\f",
        "é",
    ]
    seeds = range(8)
    write_files(references_directory, {f"{seed}.txt": generate_essay(seed) for seed in seeds})
    text = "".join(
        f"{''.join(generator.choices(parts, k=4))} {generate_paragraph(seed)}\n\n" for seed in seeds
    )
    Path(f"essay.{suffix}").write_text(text, "utf-8")
    page = html.fromstring(run_cli("check", f"essay.{suffix}", "--format", "html").stdout)
    ids = sorted(page.xpath("//div[@class='finding-body']/@id"))
    assert ids and ids == sorted(
        link[1:] for link in page.xpath("//a[contains(@class,'pin')]/@href")
    )
    assert len(ids) == len(page.find_class("finding-title"))


def test_inlined_assets_are_ascii():
    assert read_script().isascii() and read_stylesheet().isascii()


def test_csv_has_a_row_for_each_student(run_cli, references_directory, tmp_path):
    download = write_class(tmp_path, references_directory)
    output = run_cli("compare", download, "--format", "csv").stdout
    rows = {
        row["student"]: row for row in csv.DictReader(output.removeprefix("\ufeff").splitlines())
    }
    assert len(rows) == 5 and rows["Łódź Beta"]["closest_classmate"] == "Élan Alphé"
    assert (rows["Honest"]["similarity"], rows["Unread Delta"]["similarity"]) == ("0.0", "")
    result = run_cli("compare", download, "--format", "csv", "--student", "Honest")
    assert (result.status, result.stdout) == (2, "")
