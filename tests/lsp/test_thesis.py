"""An open chapter's bibliography, and `own_work`, in an editor and on a course daemon."""

from lsp.client import read_log, wait_for_port, wait_until
from lsp.texts import TIDES

# Prints the citation keys that each check can see to the server's log.
LOG_CATALOG_KEYS = """
import sys
from plagls.engine.document_analysis import DocumentAnalysis
get_findings = DocumentAnalysis.get_findings
def log_catalog_keys(analysis):
    load_catalog = analysis._context.load_catalog
    entries = load_catalog(analysis.parser.raw).entries if load_catalog else ()
    print("keys", [entry.citation_key for entry in entries], file=sys.stderr, flush=True)
    return get_findings(analysis)
DocumentAnalysis.get_findings = log_catalog_keys
"""
ROOT = r"\documentclass{book}\begin{document}\include{chapters/one}\bibliography{%s}\end{document}"


def test_chapter_is_rechecked_when_its_bibliography_changes(course):
    course.write_file("main.tex", ROOT % "works")
    course.write_file("works.bib", "@book{first, title={A}}")
    course.write_file("chapters/one.tex", "Text.")
    editor = course.start_editor(prelude=LOG_CATALOG_KEYS)
    editor.open_document(course.get_uri("chapters/one.tex"), "Text.", "latex")

    def wait_for_key(key):
        wait_until(lambda: f"keys ['{key}']" in read_log(editor.process))

    wait_for_key("first")
    course.write_file("works.bib", "@book{second, title={A}}")
    wait_for_key("second")
    course.write_file("main.tex", ROOT % "new")
    wait_until(lambda: "keys []" in read_log(editor.process))
    course.write_file("new.bib", "@book{third, title={A}}")
    wait_for_key("third")


def test_own_work_is_information_in_an_editor(course):
    course.write_file("plagls.toml", 'own_work = ["references/tides.txt"]')
    essay = course.start_editor().open_document(course.get_uri(), TIDES)
    [diagnostic] = essay.wait_for_diagnostics(1)
    assert diagnostic["severity"] == 3
    assert "your own work" in diagnostic["message"]


def test_daemon_ignores_own_work_and_bibliographies(course):
    course.write_file("plagls.toml", 'own_work = ["references/tides.txt"]')
    course.write_file("works.bib", "@book{secret, title={A}}")
    daemon = course.start_server("--port", 0, prelude=LOG_CATALOG_KEYS)
    port = wait_for_port(daemon)
    wait_until(lambda: "serving" in read_log(daemon))
    client = course.connect_client(port).initialize(course.root.as_uri())
    essay = client.open_document(course.get_uri("a.tex"), f"{TIDES} \\bibliography{{works}}")
    assert [diagnostic["severity"] for diagnostic in essay.wait_for_diagnostics(1)] == [2]
    assert "keys []" in read_log(daemon)
    assert "secret" not in read_log(daemon)
