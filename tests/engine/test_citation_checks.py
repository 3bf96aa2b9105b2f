"""A citation must lead to its source, and a quotation must have the source's words."""

import json
import textwrap
from base64 import b64encode
from xml.sax.saxutils import escape

import pytest
from engine.passages import BEES, ORIGINAL_AFTER, ORIGINAL_BEFORE
from parsing.file_builders import (
    build_docx,
    build_docx_run,
    build_pdf,
    draw_pdf_column,
    draw_pdf_line,
)

FIRST = (
    "Fishing villages along the northern shore always kept their boats in narrow creeks, where "
    "the colour of the water told an old pilot more than any printed chart"
)
SECOND = (
    "Each spring the harbour master walked the whole sea wall with a hammer, listening for the "
    "hollow stones that winter frost had loosened"
)
SOURCE_TEXT = f"The coast has many stories. {FIRST}. Nobody wrote them down.\n\n{SECOND}. It held."
CATALOG = """
@book{ames2019, author = {Ames, Ada}, title = {Harbours of the North}, year = 2019}
@book{bell2010, author = {Bell, Bo}, title = {Keeping Bees Indoors}, year = 2010}
@book{ames2001, author = {Ames, Ada}, title = {Mountain Railway Journeys}, year = 2001}
"""
AMES = "Ames, A. (2019). Harbours of the north. Example Press."
BELL = "Bell, B. (2010). Keeping bees indoors. Example Press."
AUTHOR_LIST = f"\n\nReferences\n\n{AMES}\n\n{BELL}\n"
NUMBERED_LIST = f"\n\nReferences\n\n[1] {BELL}\n[2] {AMES}\n"
QUOTATION = f"One account says that “{FIRST}”"


@pytest.fixture
def check_text(course):
    """Return the severity, code and message of each finding."""
    course.add_reference("ames2019.txt", SOURCE_TEXT)
    course.add_reference("bell2010.txt", BEES)
    course.add_reference("ames2001.txt", "The line climbs slowly through three tunnels.")
    course.add_reference("works.bib", CATALOG)

    def get_findings(text, name="essay.txt"):
        findings = course.get_findings(text, name=name)
        return [f"{f['severity']} {f['code']}: {f['message']}" for f in findings]

    return get_findings


def assert_one_finding(findings, expected_start, expected_text=""):
    (finding,) = findings
    assert finding.startswith(expected_start)
    assert expected_text in finding


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", f"{QUOTATION} (Ames, 2019, p. 4).{AUTHOR_LIST}"),
        ("a.txt", f"{QUOTATION} (Bell, 2010; Ames, 2019).{AUTHOR_LIST}"),
        ("a.txt", f"{QUOTATION} (Harbours 4)."),
        ("a.txt", f"{QUOTATION} (Cole, 1990, as cited in Ames, 2019).{AUTHOR_LIST}"),
        ("a.txt", f"{QUOTATION} [2].{NUMBERED_LIST}"),
        ("a.txt", f"{QUOTATION} [1-2, p. 4].{NUMBERED_LIST}"),
        ("a.txt", f"{QUOTATION} [7]."),  # there is no list yet
        ("a.txt", f"{QUOTATION} (1).{AUTHOR_LIST}"),  # a page
        ("a.txt", f"Boats matter (Ames, 2019). {QUOTATION} (ibid.)."),
        ("a.txt", f"In her book, Ada Ames puts it bluntly. “{FIRST}.”"),
        ("a.txt", f"{QUOTATION}.① So it was.\n\n①Ames, Harbours, 4."),
        ("a.txt", f"{QUOTATION} (Эймс، 2019، ص 4)."),
        ("a.txt", f"{QUOTATION}. Cole v. Harbor Board, 412 F.2d 218, 225 (9th Cir. 1973). So."),
        ("a.txt", f"{QUOTATION}. Id. at 225. So it was."),
        ("a.txt", f"{QUOTATION}. Cole v Harbour Board [2004] UKHL 22 [17]. So it was."),
        ("a.md", f"So.[^a] {QUOTATION}.[^b]\n\n[^a]: Ames, *Harbours*, 3.\n\n[^b]: Ibid., 4."),
        ("a.md", f"{QUOTATION}.[^a]\n\n[^a]: This is how Ames tells it in her book."),
        ("a.md", f"{QUOTATION} (*Harbours of the north*, 2019)."),
        ("a.md", f"{QUOTATION} [@ames2019]."),
        ("a.md", f"{QUOTATION}.^2^{NUMBERED_LIST}"),
        ("a.tex", f"One says <<~{FIRST}~>> \\cite{{unknown}}."),
        ("a.tex", f"So.\\footnote{{“{FIRST}.” Ames, Harbours, 12.}}"),
        ("a.html", f"<p>{QUOTATION}.<sup>3,4</sup></p>"),
        (
            "a.tex",
            f"So.\\footnote{{Bell, Bees, 3.}} {QUOTATION}.\\footnote{{Id.; Ames, Harbours, 4.}}",
        ),
    ],
)
def test_right_or_doubtful_citation_is_a_hint(check_text, name, text):
    assert_one_finding(check_text(text, name), "hint copied")


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.txt", f"{QUOTATION} (Bell, 2010).", "another work"),
        ("a.txt", f"Bell (2010) says that “{FIRST}” (p. 4).{AUTHOR_LIST}", "another work"),
        ("a.txt", f"{QUOTATION} [1].{NUMBERED_LIST}", "Keeping bees"),
        ("a.txt", f"{QUOTATION} [17].{NUMBERED_LIST}", "no entry"),
        ("a.txt", f"{QUOTATION} (Ames, 2019).\n\nReferences\n\n{BELL}", "no entry"),
        ("a.txt", f"Bees matter (Bell, 2010). {QUOTATION} (ibid.).", "another work"),
        ("a.md", f"{QUOTATION} [@bell2010].", "another work"),
        ("a.md", f"{QUOTATION}.[^a]\n\n[^a]: Ames, Mountain Railway Journeys, 3.", "another work"),
        ("a.md", f"So.[^a] {QUOTATION}.[^b]\n\n[^a]: Bell, Bees, 3.\n\n[^b]: Ibid.", "another"),
        ("a.md", f"{QUOTATION}.[^a]\n\n[^a]: By the north I mean Orkney.", "cites nothing"),
        ("a.tex", f"{QUOTATION}.\\footnote{{It was a hard life in 1850.}}", "cites nothing"),
        (
            "a.tex",
            f"{QUOTATION} \\cite{{b}}.\n\n\\begin{{thebibliography}}{{9}}\n\\bibitem{{a}} {AMES}\n"
            f"\\bibitem{{b}} {BELL}\n\\end{{thebibliography}}",
            "another work",
        ),
    ],
)
def test_wrong_citation_is_a_warning(check_text, name, text, reason):
    assert_one_finding(check_text(text, name), "warning wrong-citation", reason)


@pytest.mark.parametrize(
    "title", ["The Colour of the Water in Creeks", "The colour of the water in creeks"]
)
def test_quoted_title_is_no_misquotation(course, check_text, title):
    course.add_reference("works.bib", CATALOG.replace("Harbours of the North", title))
    assert check_text(f"I rely on ``{title}'' \\cite{{ames2019}}.", "a.tex") == []


@pytest.mark.parametrize(
    ("name", "mark", "expected_start"),
    [
        ("a.txt", "⁹", "hint"),
        ("a.txt", "²⁴", "hint"),
        ("a.md", "^9^", "hint"),
        ("a.txt", "²", "warning"),
        ("a.md", "^3^", "warning"),
    ],
)
def test_raised_number_after_a_short_word_is_a_citation_unless_it_may_be_an_exponent(
    check_text, name, mark, expected_start
):
    assert_one_finding(check_text(f"“{FIRST}” is how it is put{mark}.", name), expected_start)


def test_each_cross_reference_in_a_note_is_resolved(check_text):
    notes = f"[^1]: {BELL}\n\n[^2]: {AMES}\n\n[^3]: Bell (n 1); the second book (n 2)."
    findings = check_text(f"So.[^1] And so.[^2] {QUOTATION}.[^3]\n\n{notes}", "a.md")
    assert_one_finding(findings, "hint copied")


def test_each_paragraph_is_judged_by_its_own_citation(check_text):
    findings = check_text(f"“{FIRST}” [@ames2019].\n\n“{SECOND}” [@bell2010].", "a.md")
    assert [finding.partition(":")[0] for finding in findings] == [
        "hint copied",
        "warning wrong-citation",
    ]


@pytest.mark.parametrize(
    "source_text",
    [f"As Cole (1990) found: {FIRST}.", f"{FIRST} [4].\n\n{BEES * 5}\n\n[4] Cole, C. Creeks."],
)
def test_work_that_the_source_cites_there_is_accepted(course, check_text, source_text):
    course.add_reference("ames2019.txt", source_text)
    assert_one_finding(check_text(f"{QUOTATION} (Cole, 1990)."), "hint")


def test_publisher_that_shares_a_word_with_a_corporate_author_is_no_match(course, check_text):
    course.add_reference("works.bib", CATALOG.replace("Ames, Ada", "{Example Institute}"))
    entry = "Cole, C. (2010). Deep wells. Example Press."
    findings = check_text(f"{QUOTATION} (Cole, 2010).\n\nReferences\n\n{entry}")
    assert_one_finding(findings, "warning wrong-citation")


def test_author_property_that_the_file_does_not_confirm_proves_nothing(course):
    course.add_reference("week-3.md", f"---\nauthor: Ada Ames\n---\n\n{SOURCE_TEXT}")
    (finding,) = course.get_findings(f"{QUOTATION} (Bell, 2010).")
    assert finding["severity"] == "hint"


@pytest.mark.parametrize(("source_number", "number"), [(" [17].", " [17]."), (".²⁵", ".25")])
def test_pasted_number_is_not_a_citation(course, source_number, number):
    course.add_reference("coast.txt", f"{FIRST}{source_number} Nobody wrote it down.")
    (copied,) = course.get_findings(f"{ORIGINAL_BEFORE} {FIRST}{number} {ORIGINAL_AFTER}")
    (quoted,) = course.get_findings(f"{QUOTATION}{number}")
    assert (copied["attribution"], quoted["attribution"]) == ("none", "quoted")


def build_field(instruction, result):
    characters = [
        f'<w:r><w:fldChar w:fldCharType="{t}"/></w:r>' for t in ("begin", "separate", "end")
    ]
    code = f"<w:r><w:instrText>{escape(instruction)}</w:instrText></w:r>"
    return f"{characters[0]}{code}{characters[1]}{build_docx_run(result)}{characters[2]}"


@pytest.mark.parametrize("manager", ["Zotero", "Mendeley Cite", "EndNote"])
@pytest.mark.parametrize(("family", "expected"), [("Ames", "hint"), ("Bell", "warning wrong")])
def test_field_is_resolved_through_its_embedded_data(check_text, manager, family, expected):
    data = json.dumps({"citationItems": [{"itemData": {"author": [{"family": family}]}}]})
    tag = f"MENDELEY_CITATION_v3_{b64encode(data.encode()).decode()}"
    field = {
        "Zotero": build_field(f"ADDIN ZOTERO_ITEM CSL_CITATION {data}", "[1]"),
        "EndNote": build_field(f"ADDIN EN.CITE <Cite><Author>{family}</Author></Cite>", "[1]"),
        "Mendeley Cite": f'<w:sdt><w:sdtPr><w:tag w:val="{tag}"/></w:sdtPr>'
        f"<w:sdtContent>{build_docx_run('[1]')}</w:sdtContent></w:sdt>",
    }[manager]
    document = build_docx(f"<w:p>{build_docx_run(QUOTATION)}{field}</w:p>")
    assert_one_finding(check_text(document, "a.docx"), expected)


def test_raised_run_in_word_is_a_citation(check_text):
    raised = '<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>3,4</w:t></w:r>'
    document = build_docx(f"<w:p>{build_docx_run(QUOTATION)}{raised}</w:p>")
    assert_one_finding(check_text(document, "a.docx"), "hint")


def test_block_quotation_of_two_paragraphs_is_cited_once(check_text):
    indent = '<w:pPr><w:ind w:left="720" w:hanging="11"/></w:pPr>'
    body = f"<w:p>{build_docx_run(ORIGINAL_BEFORE)}</w:p>" + "".join(
        f"<w:p>{indent}{build_docx_run(text)}</w:p>"
        for text in (f"{FIRST}.", f"{SECOND}. (Ames, 2019)")
    )
    findings = check_text(build_docx(body), "a.docx")
    assert {finding.partition(" ")[0] for finding in findings} == {"hint"}


@pytest.mark.parametrize(
    ("original", "changed", "expected"),
    [
        ("more than", "less than", "“less” for “more”"),
        ("always kept", "kept", "“always” left out"),
        ("told an", "never told an", "“never” added"),
        ("printed chart", "printed map", "“map” for “chart”"),
    ],
)
def test_misquotation_shows_the_difference(check_text, original, changed, expected):
    findings = check_text(f"{QUOTATION.replace(original, changed)} (Ames, 2019).")
    assert_one_finding(findings, "warning misquoted", expected)


@pytest.mark.parametrize(
    ("original", "changed"),
    [
        ("colour", "color"),
        ("always kept", "… kept"),
        ("always kept", ". . . kept"),
        ("an old pilot", "[him]"),
        ("Fishing", "[f]ishing"),
        ("creeks,", "creeks [sic],"),
        ("northern", "northren"),
        ("any printed", "any print-ed"),
    ],
)
def test_marked_change_or_spelling_is_no_misquotation(check_text, original, changed):
    findings = check_text(f"{QUOTATION.replace(original, changed)} (Ames, 2019).")
    assert {finding.partition(" ")[0] for finding in findings} == {"hint"}


def test_omitting_the_sources_own_citation_is_no_misquotation(course, check_text):
    course.add_reference("ames2019.txt", FIRST.replace("creeks,", "creeks (Cole & Dee, 1990),"))
    assert_one_finding(check_text(f"{QUOTATION} (Ames, 2019)."), "hint")


def test_cited_sentence_with_a_few_synonyms_is_a_warning(check_text):
    patchwritten = FIRST.replace("kept", "moored").replace("told", "showed")
    patchwritten = patchwritten.replace("northern", "north").replace("where", "as")
    findings = check_text(f"{patchwritten.replace('more than', 'better than')} (Ames, 2019).")
    assert_one_finding(findings, "warning reworded", "a few words changed")


def test_quotation_that_its_work_lacks_is_information(check_text):
    findings = check_text("She says “no pilot ever trusted a chart in fog” (Ames, 2019, p. 9).")
    assert_one_finding(findings, "information misquoted", "not found in “Harbours of the North”")
    assert not check_text("She says “no pilot ever trusted a chart in fog” (Cole, 1990).")
    assert not check_text("She says “the coast has many stories. … Nobody wrote” (Ames, 2019).")


def test_short_misquotation_is_found_in_the_cited_work(check_text):
    findings = check_text("It “told an old pilot less than any” (Ames, 2019).")
    assert_one_finding(findings, "warning misquoted", "“less” for “more”")


def test_source_has_the_printed_page_number(course):
    pages = [
        draw_pdf_column(72, 700, [text[:80], text[80:160]])
        + draw_pdf_column(300, 40, [str(number)])
        for number, text in ((211, BEES), (212, f"{SECOND}."))
    ]
    course.add_reference("coast.pdf", build_pdf(*pages))
    (finding,) = course.get_findings(f"{SECOND}.")
    assert "page 212" in finding["message"]
    assert finding["source"]["page"] == 2


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.md",
            f"So.[^1] And so.[^2] {QUOTATION}.[^3]\n\n"
            f"[^1]: {BELL}\n\n[^2]: {AMES}; Bell (n 1).\n\n[^3]: {short_form}",
        )
        for short_form in ("Ames (n 2) 4.", "See note 2.")
    ]
    + [
        ("a.tex", f"{QUOTATION}.\\footnote{{{other_work}; Ames, \\emph{{supra}} note 3.}}")
        for other_work in (BELL, "Ada Ames, Mountain Railway Journeys (2001)")
    ]
    + [("a.md", f"{QUOTATION}.[^1]\n\n[^1]: Bell, Keeping Bees Indoors, 3; Ames, 4.")],
)
def test_short_form_beside_another_work_is_a_hint(check_text, name, text):
    assert_one_finding(check_text(text, name), "hint copied")


def draw_paragraph(left, top, text, width):
    return draw_pdf_column(left, top, textwrap.wrap(text, width))


@pytest.mark.parametrize("layout", ["block", "marks", "lead-in"])
def test_footnotes_at_a_page_break_do_not_split_a_quotation(check_text, layout):
    lead_in = f"{ORIGINAL_BEFORE} It was put as follows [2]:"
    first_page, second_page = {
        "block": (
            draw_paragraph(72, 100, f"{ORIGINAL_BEFORE} It was put as follows:", 90)
            + draw_paragraph(108, 140, f"{FIRST}.", 70),
            draw_paragraph(108, 100, f"{SECOND}. (Ames, 2019)", 70),
        ),
        "marks": (
            draw_paragraph(72, 100, f'One account says, "{FIRST}.', 70),
            draw_paragraph(72, 100, f'"{SECOND}" (Ames, 2019).', 70),
        ),
        "lead-in": (
            draw_paragraph(72, 100, lead_in, 90),
            draw_paragraph(108, 100, f"{FIRST}.", 70),
        ),
    }[layout]
    note = draw_pdf_column(72, 700, ["* I use the term loosely here."], size=7)
    findings = check_text(build_pdf(first_page + note, second_page), "a.pdf")
    assert {finding.partition(" ")[0] for finding in findings} == {"hint"}


@pytest.mark.parametrize(
    ("name", "citation", "ending", "expected_start"),
    [
        ("a.txt", " (Ames, 2019)", AUTHOR_LIST, "hint"),
        ("a.txt", " [2]", NUMBERED_LIST, "hint"),
        ("a.md", " [@ames2019]", "", "hint"),
        ("a.md", "[^1]", f"\n\n[^1]: {AMES}", "hint"),
        ("a.txt", " [1]", NUMBERED_LIST, "warning"),
        ("a.txt", " [2]", "", "warning"),
    ],
)
def test_citation_of_the_source_covers_its_paragraph_in_every_style(
    check_text, name, citation, ending, expected_start
):
    text = f"{QUOTATION}. That is surprising. More study of it is needed{citation}.{ending}"
    assert_one_finding(check_text(text, name), f"{expected_start} copied")


def test_bracketed_number_is_not_resolved_through_a_footnote(check_text):
    text = f"So.[^1] And so.\n\n{QUOTATION} [1, p. 4].\n\n[^1]: I use the term loosely here."
    assert_one_finding(check_text(text, "a.md"), "hint copied")


def test_end_of_a_citation_on_the_last_line_is_not_a_page_number(check_text):
    lines = [*textwrap.wrap(f"{QUOTATION} (Ames 2019,", 70), "117)."]
    assert_one_finding(check_text(build_pdf(draw_pdf_column(72, 100, lines)), "a.pdf"), "hint")


def test_heading_at_the_top_of_a_page_starts_the_reference_list(check_text):
    first_page = draw_paragraph(72, 100, f"{QUOTATION} [7].", 66)
    second_page = draw_pdf_line(72, 100, "References"), *draw_paragraph(72, 130, f"[1] {BELL}", 66)
    findings = check_text(build_pdf(first_page, second_page), "a.pdf")
    assert_one_finding(findings, "warning wrong-citation")
