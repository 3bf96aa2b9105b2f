"""A paraphrase is shown sentence by sentence, beside what it follows."""

import re

import lxml.html
from hypothesis import given, settings
from hypothesis import strategies as st
from lsp.client import create_position
from lsp.courses import create_course
from paraphrase.texts import LIGHTHOUSE, LIGHTHOUSE_PARAPHRASE, ORCHARD, embed_passage

from plagls.core.findings import Finding, FindingCode
from plagls.core.spans import Span
from plagls.reports.paraphrase_evidence import build_sentence_evidence

FINDING = Finding(FindingCode.REWORDED, Span(0, 1), 0.5, is_paraphrase=True)


def join_fragments(fragments):
    return "".join(text for text, _ in fragments)


def test_hover_pairs_the_sentence_under_the_pointer_with_its_source(tmp_path):
    with create_course(tmp_path) as course:
        course.write_file("references/lighthouse.txt", LIGHTHOUSE)
        essay = course.start_editor().open_document(
            course.get_uri(), embed_passage(LIGHTHOUSE_PARAPHRASE)
        )
        [diagnostic] = essay.wait_for_diagnostics(1)
        hover = essay.request_hover(create_position(2, LIGHTHOUSE_PARAPHRASE.index("1962")))
    assert diagnostic["code"] == "reworded"
    assert "> **Automation** of the **light** came in **1962**" in hover
    assert "> When the **lamp** was **automated** in **1962**" in hover
    assert "keeper" not in hover and "museum" not in hover


def test_the_html_report_has_each_sentence_next_to_its_source(course):
    course.add_reference("lighthouse.txt", LIGHTHOUSE)
    course.write_file("essay.txt", embed_passage(LIGHTHOUSE_PARAPHRASE))
    page = lxml.html.fromstring(course.run_cli("check", "essay.txt", "--format", "html").stdout)
    text = " ".join(page.text_content().split())
    for draft_end, source_start in [
        ("each wick cutting back.", "The keeper climbed"),
        ("the island for a month.", "Storms often cut"),
        ("their cottage to decay.", "When the lamp was"),
    ]:
        assert re.search(f"{draft_end}.{{0,20}}{source_start}", text)


def test_reordered_merged_and_added_sentences_are_paired():
    draft = (
        "Volunteers mended the roof. Nobody enjoys algebra homework. The keeper polished lenses "
        "and trimmed wicks, while his family had salted fish and flour against storms."
    )
    sources = [
        join_fragments(row.source) for row in build_sentence_evidence(FINDING, draft, LIGHTHOUSE)
    ]
    assert sources == [
        LIGHTHOUSE[LIGHTHOUSE.index("Volunteers") :],
        "",
        LIGHTHOUSE[: LIGHTHOUSE.index("When the lamp")],
    ]


FRAGMENTS = st.lists(
    st.sampled_from([*ORCHARD.split()[:25], ".", "\n\n", '"', "語", "\x00", "It is.", "📚"])
).map(" ".join)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(FRAGMENTS, FRAGMENTS)
def test_rows_keep_all_of_the_draft_and_quote_only_the_source(draft, source):
    rows = build_sentence_evidence(FINDING, draft, source)
    assert "".join(join_fragments(row.draft) for row in rows) == (draft if rows else "")
    assert all(join_fragments(row.source) in source for row in rows)
