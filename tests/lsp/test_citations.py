"""Citations are checked as the reference list changes, and a fix adds the entry."""

from lsp.client import create_position
from lsp.courses import LspCourse
from lsp.texts import ORIGINAL, TIDES

CATALOG = "@book{ames, author={Ames, A.}, title={Tides and Time}, year={2019}, file={tides.txt}}"


def start_editor(course: LspCourse):
    course.write_file("references/readings.bib", CATALOG)
    editor = course.start_editor()
    editor.wait_for_status("ready")
    return editor


def wait_for_code(document, code):
    return document.wait_for_diagnostics(1, lambda diagnostics: diagnostics[0]["code"] == code)


def test_editing_an_entry_rechecks_its_citation(course: LspCourse):
    text = f'"{TIDES}" [1]\n\nReferences\n\n[1] B. Bell, Winds. Example Press, 2010.'
    essay = start_editor(course).open_document(course.get_uri("essay.md"), text)
    wait_for_code(essay, "wrong-citation")
    assert "another work" in essay.request_hover(create_position(0, 10))
    essay.replace_range(create_position(4, 4), create_position(4, 18), "A. Ames, Tides")
    [diagnostic] = wait_for_code(essay, "copied")
    assert diagnostic["severity"] == 4


def test_fix_adds_the_work_to_the_drafts_bibliography(course: LspCourse):
    course.write_file("thesis.bib", "@book{bell, author={Bell, B.}, title={Winds}, year=2010}\n")
    text = f'{ORIGINAL}\n\n"{TIDES}" \\citep{{bell}}\n\n\\bibliography{{thesis}}\n'
    course.write_file("essay.tex", text)
    essay = start_editor(course).open_document(course.get_uri("essay.tex"), text, "latex")
    wait_for_code(essay, "wrong-citation")
    fix = essay.request_code_actions(create_position(2, 10))[0]
    assert fix["title"] == r"Replace the citation with \citep{ames}"
    _, catalog_change = fix["edit"]["documentChanges"]
    assert catalog_change["textDocument"]["uri"] == course.get_uri("thesis.bib")
    [edit] = catalog_change["edits"]
    assert edit["range"]["start"] == create_position(1)
    assert edit["newText"].startswith("\n@misc{ames,\n  author = {Ames, A.},")
