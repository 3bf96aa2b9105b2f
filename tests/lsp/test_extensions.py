from lsp.client import LspClient, create_position
from lsp.courses import LspCourse
from lsp.texts import ESSAY, TIDES

PASSAGE_RANGE = {"start": create_position(2), "end": create_position(2, len(TIDES))}


def test_findings_include_their_sources(shared_course: LspCourse, editor: LspClient):
    essay = editor.open_document(shared_course.get_uri(), ESSAY)
    essay.wait_for_diagnostics(1)
    result = essay.send_request("plagls/findings")
    [finding] = result["findings"]
    assert (result["version"], finding["text"], finding["range"]) == (1, TIDES, PASSAGE_RANGE)
    assert finding["source"] == {
        "name": "tides.txt",
        "place": "line 3",
        "path": "tides.txt",
        "text": TIDES,
        "uri": shared_course.get_uri("references/tides.txt"),
        "range": PASSAGE_RANGE,
    }


def test_a_comparison_has_the_shared_ranges_of_both_documents(
    shared_course: LspCourse, editor: LspClient
):
    essay = editor.open_document(shared_course.get_uri(), TIDES.replace("harbour", "port"))
    essay.wait_for_diagnostics(1)
    result = essay.send_request("plagls/comparison", create_position(0, 5))
    gap_offset = TIDES.index(" harbour")
    assert result["sourceRange"] == PASSAGE_RANGE
    assert [shared_range["start"] for shared_range in result["shared"]] == [
        create_position(0),
        create_position(0, gap_offset + len(" port ")),
    ]
    assert [shared_range["start"] for shared_range in result["sourceShared"]] == [
        create_position(2),
        create_position(2, gap_offset + 9),
    ]
