"""A deferred detector that fails must not stop lexical detection, or reveal the server's paths."""

import json
from importlib.util import find_spec

import pytest
from lsp.client import LspClient, create_position, read_log, wait_for_port
from lsp.courses import LspCourse
from lsp.texts import ESSAY, TIDES

FAILING_STYLE_DETECTOR = """
from pathlib import Path
from plagls.detection import registry
create_style_detector = registry.create_style_detector
class FailingDetector:
    def __init__(self, settings):
        self._detector = create_style_detector(settings)
    def __getattr__(self, name):
        return getattr(self._detector, name)
    def create_session(self):
        with open("attempts", "a") as file:
            file.write("x")
        Path("missing-style-model").resolve().read_bytes()
registry.create_style_detector = FailingDetector
"""
# The meaning extra is not installed, so no model can be loaded.
MISSING_RUNTIME = 'sys.modules["onnxruntime"] = None'
NEEDS_MEANING_EXTRA = pytest.mark.skipif(not find_spec("onnxruntime"), reason="needs the extra")


def wait_for_notice(client: LspClient, uri):
    return client.wait_for_notification("plagls/status", uri, lambda status: status["notices"])[
        "notices"
    ][0]


@pytest.mark.parametrize(
    ("model", "prelude", "expected_notice"),
    [
        ("./absent-model", "", "absent-model"),
        ("./incomplete-model", "", "model.safetensors"),
        ("", MISSING_RUNTIME, "`meaning` extra"),
        pytest.param("", "", "Could not download", marks=NEEDS_MEANING_EXTRA),
    ],
    ids=["absent directory", "incomplete directory", "absent runtime", "absent download"],
)
def test_word_matches_survive_a_missing_meaning_model(
    course: LspCourse, model, prelude, expected_notice
):
    course.write_file("incomplete-model/config.json", "{}")
    course.write_file("plagls.toml", f'meaning = true\nmeaning_model = "{model}"')
    process = course.start_server(
        prelude=prelude, HF_HUB_OFFLINE=1, HF_HUB_CACHE=course.cache_directory / "hub"
    )
    editor = LspClient.from_process(process).initialize(course.root.as_uri())
    essay = editor.open_document(course.get_uri(), ESSAY)
    [diagnostic] = essay.wait_for_diagnostics(1)
    assert diagnostic["code"] == "copied"
    assert diagnostic["range"] == {
        "start": create_position(2),
        "end": create_position(2, len(TIDES)),
    }
    editor.wait_for_shown_message(expected_notice)
    essay.replace_range(create_position(0), create_position(0), "\n")
    assert essay.wait_for_diagnostics(1)[0]["range"]["start"] == create_position(3)


def test_a_local_client_receives_the_reason(course: LspCourse):
    editor = course.start_editor(prelude=FAILING_STYLE_DETECTOR)
    essay = editor.open_document(course.get_uri(), ESSAY)
    notice = wait_for_notice(editor, essay.uri)
    assert notice.startswith("The style check failed.")
    assert str(course.root / "missing-style-model") in notice
    assert len(essay.wait_for_diagnostics()) == 1


def test_a_remote_client_receives_no_path_and_the_reason_is_logged_once(course: LspCourse):
    daemon = course.start_server("--port", 0, prelude=FAILING_STYLE_DETECTOR)
    port = wait_for_port(daemon)
    clients = [course.connect_client(port).initialize(), course.connect_client(port).initialize()]
    for client in clients:
        essay = client.open_document("untitled:1", ESSAY)
        notice = wait_for_notice(client, essay.uri)
        assert notice.startswith("The style check failed.")
        assert "log tells your teacher" in notice
        essay.replace_range(create_position(0), create_position(0), "So ")
        essay.wait_for_diagnostics(1)  # the first check may precede the index
        received = json.dumps(client.messages)
        assert "missing-style-model" not in received
        assert course.root.parent.name not in received
    assert len((course.root / "attempts").read_text()) >= 2
    assert read_log(daemon).count("missing-style-model") == 1
