"""The rules apply alike to `compare` and to an edited document, but not to the baselines."""

from stock_wording.drafts import OWN_CLOSING, OWN_OPENING, SOURCE_CLOSING, SOURCE_OPENING
from stock_wording.examples import BOILERPLATE

from plagls.config import Settings
from plagls.engine.document_analysis import DocumentAnalysis
from plagls.parsing.incremental import IncrementalParser
from plagls.parsing.registry import find_syntax
from plagls.services.indexing import IndexManager

STATEMENTS = f"{BOILERPLATE[0]} {BOILERPLATE[2]}"
SPECIFICS = "Saliva from sixty night porters was sampled at dawn and assayed for melatonin."
SPECIFICS_CONTINUED = "Each porter wore a wrist actigraph in one of four coastal hotels."


def test_compare_pairs_students_only_for_specifics(course):
    def get_exit_status(shared_text):
        course.write_file("class/ames.txt", f"{OWN_OPENING} {shared_text} {OWN_CLOSING}")
        course.write_file("class/bell.txt", f"{SOURCE_OPENING} {shared_text} {SOURCE_CLOSING}")
        return course.run_cli("compare", "class").status

    assert get_exit_status(STATEMENTS) == 0
    assert get_exit_status(f"{STATEMENTS} {SPECIFICS} {SPECIFICS_CONTINUED}") == 1


def test_finding_follows_edits_to_boilerplate(course):
    course.add_reference("porters.txt", f"{SOURCE_OPENING} {STATEMENTS} {SPECIFICS}")
    manager = IndexManager(Settings(root=str(course.root)))
    manager.update()
    draft = f"{OWN_OPENING} {STATEMENTS}"
    analysis = DocumentAnalysis(manager, IncrementalParser(find_syntax("draft.md").parse_block))
    finding_counts = []
    for text in (draft, f"{draft} {SPECIFICS}", draft):
        analysis.update_text(text)
        finding_counts.append(len(analysis.get_findings()))
    assert finding_counts == [0, 1, 0]


def test_baseline_reports_boilerplate(course):
    course.add_reference("porters.txt", " ".join(BOILERPLATE[:4]))
    assert course.get_findings(" ".join(BOILERPLATE[:4]), "--method", "chunks")
