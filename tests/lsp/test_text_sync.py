import pytest
from lsp.client import PUBLISH_DIAGNOSTICS, ClientDocument, LspClient, create_position
from lsp.courses import LspCourse
from lsp.texts import ESSAY, ORIGINAL, TIDES, generate_text


def wait_until_cleared(editor: LspClient, essay: ClientDocument):
    return editor.wait_for_notification(
        PUBLISH_DIAGNOSTICS, essay.uri, lambda params: not params["diagnostics"]
    )


def test_closing_clears_the_diagnostics_even_during_a_check(
    shared_course: LspCourse, editor: LspClient
):
    essay = editor.open_document(shared_course.get_uri(), ESSAY)
    essay.wait_for_diagnostics(1)
    essay.replace_range(create_position(3), create_position(3), generate_text(20_000))
    essay.close()
    wait_until_cleared(editor, essay)
    editor.open_document(shared_course.get_uri(), generate_text(40_000)).wait_for_diagnostics()
    assert [p for p in editor.get_received_params(PUBLISH_DIAGNOSTICS) if p["uri"] == essay.uri][
        -1
    ]["diagnostics"] == []


@pytest.mark.parametrize(
    ("method", "key"), [("didDeleteFiles", "uri"), ("didRenameFiles", "oldUri")]
)
def test_a_removed_file_has_no_diagnostics_until_it_is_edited(
    shared_course: LspCourse, editor: LspClient, method, key
):
    essay = editor.open_document(shared_course.get_uri(f"{method}/essay.md"), ESSAY)
    sibling = editor.open_document(shared_course.get_uri(f"{method}.md"), ESSAY)
    essay.wait_for_diagnostics(1)
    editor.send_notification(
        f"workspace/{method}", {"files": [{key: shared_course.get_uri(method)}]}
    )
    assert essay.wait_for_diagnostics(0) == []
    essay.replace_range(create_position(0), create_position(0), "So ")
    assert len(essay.wait_for_diagnostics()) == len(sibling.wait_for_diagnostics()) == 1


@pytest.mark.parametrize(
    ("uri", "language", "reason"),
    [
        ("git:/course/essay.md?%7B%22ref%22%3A%22~%22%7D", "markdown", "Only files"),
        ("http://[", "markdown", "Only files"),
        ("{root}/references/copy.md", "markdown", "in a reference folder"),
        ("{root}/script.py", "python", "not prose"),
        ("{root}/plagls-ignore.toml", "plaintext", "own files"),
    ],
)
def test_excluded_documents_are_not_checked(
    shared_course: LspCourse, editor: LspClient, uri, language, reason
):
    other = editor.open_document(uri.format(root=shared_course.root.as_uri()), ESSAY, language)
    other.replace_range(create_position(0), create_position(0), "So ")
    assert reason in other.wait_for_status("unchecked")["message"]
    assert other.request_hover(create_position(2, 5)) is None
    other.close()
    editor.open_document(shared_course.get_uri(), ORIGINAL).wait_for_diagnostics()
    assert not [
        params
        for params in editor.get_received_params(PUBLISH_DIAGNOSTICS)
        if params["uri"] == other.uri
    ]


@pytest.mark.parametrize(
    ("opened_uri", "requested_uri"),
    [
        ("file:///c%3A/My%20Essays/caf%C3%A9.md", "file:///C:/My Essays/café.md"),
        ("file://server/share/100%25%23.md", "file://server/share/100%25%23%2Emd"),
        ("file://", "file://"),
        ("file:///nul%00.md", "file:///nul%00.md"),
    ],
)
def test_equivalent_uris_match_and_responses_use_the_opened_one(
    editor: LspClient, opened_uri, requested_uri
):
    essay = editor.open_document(opened_uri, ESSAY)
    essay.wait_for_diagnostics(1)
    essay.identifier = {"uri": requested_uri}
    assert "tides" in essay.request_hover(create_position(2, 5))


def test_out_of_range_positions_are_clamped(shared_course: LspCourse, editor: LspClient):
    essay = editor.open_document(shared_course.get_uri(), ORIGINAL)
    essay.replace_range(create_position(99, 5), create_position(2**40, 0), f"\n\n{TIDES}")
    essay.replace_range(create_position(0, 2**31 - 1), create_position(0, 2**31 - 1), "\n")
    essay.replace_range(create_position(0, 3), create_position(-4, -1), "\n")
    assert essay.wait_for_diagnostics()[0]["range"] == {
        "start": create_position(4),
        "end": create_position(4, len(TIDES)),
    }


def test_full_text_changes_and_empty_changes_are_published(
    shared_course: LspCourse, editor: LspClient
):
    essay = editor.open_document(shared_course.get_uri(), ORIGINAL)
    essay.send_changes(
        {"text": TIDES},
        {"range": {"start": create_position(0), "end": create_position(0)}, "text": "\n"},
    )
    assert essay.wait_for_diagnostics()[0]["range"]["start"] == create_position(1)
    essay.send_changes()
    assert len(essay.wait_for_diagnostics()) == 1
