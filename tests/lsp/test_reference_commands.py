"""Adding files to the references, and offering the references beside a document."""

import pytest
from lsp.client import ErrorResponse, LspClient
from lsp.courses import LspCourse
from lsp.texts import BEES, GLACIERS


class AcceptingClient(LspClient):
    def handle_request(self, request):
        if request["method"] == "window/showMessageRequest":
            self.send_message({"id": request["id"], "result": request["params"]["actions"][0]})
        else:
            super().handle_request(request)


def test_added_files_are_copied_once_and_overwrite_nothing(course: LspCourse):
    editor = course.start_editor()
    essay = editor.open_document(course.get_uri(), BEES)
    essay.wait_for_status("ready")

    def add_references(*paths):
        params = {"files": [path.as_uri() for path in paths], "scopeUri": essay.uri}
        return editor.send_request("plagls/addReferences", params)["summary"]

    reading = course.write_file("downloads/tides.txt", BEES)
    with pytest.raises(ErrorResponse, match=r"song\.mp3: "):
        add_references(reading, course.write_file("downloads/song.mp3", "ID3"))
    assert len(list((course.root / "references").iterdir())) == 1
    assert "1 added (tides (2).txt)" in add_references(reading)
    essay.wait_for_diagnostics(1)
    assert add_references(reading).startswith("Up to date. Comparing with 2 files")


@pytest.mark.parametrize("has_workspace", [False, True])
def test_nearby_references_are_offered_for_their_own_directory(course: LspCourse, has_workspace):
    course.write_file("plagls.toml", 'sensitivity = "normal"')
    editor = LspClient.from_process(course.start_server())
    editor.initialize(*[course.root.as_uri()] * has_workspace)
    for name, text in (("biology", BEES), ("geology", GLACIERS)):
        directory = course.write_file(f"{name}/references/{name}.txt", text).parent
        essay = editor.open_document(course.get_uri(f"{name}/essay.md"), f"{BEES}\n\n{GLACIERS}")
        status = essay.wait_for_status("ready" if has_workspace else "empty")
        assert (status["nearbyReferences"], status["warnings"]) == (directory.as_uri(), 0)
        editor.send_request("plagls/useReferences", {"uri": directory.as_uri()})
        assert f"{name}.txt" in essay.wait_for_diagnostics(1)[0]["message"]
        assert essay.wait_for_status("ready")["nearbyReferences"] is None


def test_a_standard_client_is_asked_about_nearby_references(course: LspCourse):
    course.write_file("biology/references/bees.txt", BEES)
    editor = AcceptingClient.from_process(course.start_server()).initialize(status=False)
    editor.open_document(course.get_uri("biology/essay.md"), BEES).wait_for_diagnostics(1)
    assert len(editor.get_received_params("window/showMessageRequest")) == 1
