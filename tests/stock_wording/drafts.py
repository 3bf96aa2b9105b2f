"""Builds a draft in each format from paragraphs, headings, notes and tables."""

import random
from typing import NamedTuple

from parsing.file_builders import build_docx, build_docx_run

FORMATS = ["txt", "md", "html", "tex", "docx"]
OWN_OPENING = "My aunt keeps bees behind her garage, and I helped her with them all summer."
OWN_CLOSING = "Nobody at home believed how heavy a full frame of honey could be."
SOURCE_OPENING = "Ferries crossed the sound twice daily until the bridge opened in the autumn."
SOURCE_CLOSING = "Most deckhands found jobs ashore, although several emigrated within a decade."


class Heading(NamedTuple):
    text: str


class Note(NamedTuple):
    text: str


class Table(NamedTuple):
    rows: list[list[str]]


def create_survey_table(scale, seed, row_count=25, column_count=6):
    generator = random.Random(seed)
    weights = range(len(scale) + 1, 1, -1)
    header = ["Respondent", *(f"Q{column + 1}" for column in range(column_count))]
    rows = [
        [f"P{row + 1}", *generator.choices(scale, weights, k=column_count)]
        for row in range(row_count)
    ]
    return Table([header, *rows])


def render_document(extension, *blocks):
    if extension == "docx":
        return _render_docx(blocks)
    text = "\n\n".join(_render_block(extension, block) for block in blocks) + "\n"
    return rf"\begin{{document}}{chr(10)}{text}\end{{document}}" if extension == "tex" else text


def _render_block(extension, block):
    match block, extension:
        case Heading(text), _:
            forms = {"md": "## {}", "html": "<h2>{}</h2>", "tex": r"\section{{{}}}"}
            return forms.get(extension, "{}").format(text)
        case Note(text), _:
            forms = {
                "md": "So I was told.[^1]\n\n[^1]: {}",
                "html": '<aside class="footnote"><p>{}</p></aside>',
                "tex": r"So I was told.\footnote{{{}}}",
            }
            return forms.get(extension, "[1] {}").format(text)
        case Table(rows), "md":
            lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
            return "\n".join(f"| {' | '.join(line)} |" for line in lines)
        case Table(rows), "html":
            cells = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>\n" for row in rows)
            return f"<table>{cells}</table>"
        case Table(rows), "tex":
            lines = " \\\\\n".join(" & ".join(row) for row in rows)
            return f"\\begin{{tabular}}{{{'l' * len(rows[0])}}}\n{lines}\n\\end{{tabular}}"
        case Table(rows), _:
            return "\n".join("\t".join(row) for row in rows)
    return f"<p>{block.replace('<', '&lt;')}</p>" if extension == "html" else block


def _render_docx(blocks):
    def render_paragraph(text, properties=""):

        return f"<w:p>{properties}{build_docx_run(text)}</w:p>"

    body = footnotes = ""
    for block in blocks:
        match block:
            case Heading(text):
                body += render_paragraph(text, '<w:pPr><w:pStyle w:val="Heading1"/></w:pPr>')
            case Note(text):
                reference = '<w:r><w:footnoteReference w:id="1"/></w:r>'
                body += f"<w:p>{build_docx_run('So I was told.')}{reference}</w:p>"
                footnotes = f'<w:footnote w:id="1">{render_paragraph(text)}</w:footnote>'
            case Table(rows):
                cells = ("</w:tc><w:tc>".join(map(render_paragraph, row)) for row in rows)
                table_rows = "".join(f"<w:tr><w:tc>{row}</w:tc></w:tr>" for row in cells)
                body += f"<w:tbl>{table_rows}</w:tbl>"
            case _:
                body += render_paragraph(block)
    styles = '<w:style w:styleId="Heading1"><w:name w:val="heading 1"/></w:style>'
    return build_docx(body, footnotes, styles)


def get_flagged_texts(course, extension, draft_blocks, source_blocks, source_extension="txt"):
    """Check a draft against one reference, and return the text of each warning."""
    reference = render_document(source_extension, *source_blocks)
    course.add_reference(f"reading.{source_extension}", reference)
    draft = render_document(extension, *draft_blocks)
    findings = course.get_findings(draft, name=f"draft.{extension}")
    return [finding["text"] for finding in findings if finding["severity"] == "warning"]
