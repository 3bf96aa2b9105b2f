"""Templates and students' work among the references, in an editor and on a course daemon."""

import json

import pytest
from engine.submissions import add_prompt, add_submission
from lsp.client import create_position, read_log, wait_for_port, wait_until
from lsp.courses import LspCourse, create_course
from lsp.texts import BEES, GLACIERS, ORIGINAL, TIDES, generate_text

PROMPT = "Describe how a lighthouse keeper trimmed the wick and wound the clockwork of the lens."


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with create_course(tmp_path_factory.mktemp("kinds")) as course:
        course.write_file("plagls.toml", 'public = ["references/tides.txt"]')
        course.write_file("references/private.txt", GLACIERS)
        add_prompt(course, PROMPT)
        add_submission(course, "Secretname", BEES)
        for index in range(20):
            essay = f'{PROMPT}\n\n{generate_text(50, index)}"{TIDES}" (Ames, 2019)'
            add_submission(course, f"Student{index}", essay)
        daemon = course.start_server("--port", 0)
        port = wait_for_port(daemon)
        wait_until(lambda: "serving" in read_log(daemon))
        yield course.connect_client(port).initialize()


def test_daemon_names_the_reading_and_skips_the_prompt(client):
    essay = client.open_document("untitled:reading", f"{PROMPT}\n\n{TIDES}")
    [diagnostic] = essay.wait_for_diagnostics()
    assert "tides.txt" in diagnostic["message"]
    actions = essay.request_code_actions(create_position(2, 5))
    assert actions[0]["title"].startswith("Quote and cite")
    assert "Student" not in json.dumps(client.messages)


def test_daemon_does_not_excuse_a_quoted_essay_whoever_is_cited(client):
    invented, guessed = (
        client.open_document(f"untitled:{name}", f'"{BEES}" ({name}, 2020)').wait_for_diagnostics()
        for name in ("Inventname", "Secretname")
    )
    assert [diagnostic["severity"] for diagnostic in invented] == [2]
    assert guessed == invented


def test_daemon_excuses_a_quoted_private_reading(client):
    essay = client.open_document("untitled:private", f'"{GLACIERS}" (Ames, 2020)')
    assert [diagnostic["severity"] for diagnostic in essay.wait_for_diagnostics()] == [4]


def test_uncited_private_reading_and_essay_have_the_same_texts(client):
    texts = set()
    for index, passage in enumerate((BEES, GLACIERS)):
        essay = client.open_document(f"untitled:uncited{index}", passage)
        [diagnostic] = essay.wait_for_diagnostics()
        texts.add((diagnostic["message"], essay.request_hover(create_position(0, 5))))
    assert len(texts) == 1


def test_new_template_clears_a_style_finding(course: LspCourse):
    editor = course.start_editor(plagls={"style": "outliers"})
    outlier_paragraph = "It is, as it was, so: we do; he, she or I may go, but why? " * 12
    normal_text = f"{BEES} {GLACIERS} {ORIGINAL}\n\n" * 15
    essay = editor.open_document(
        course.get_uri(), f"{normal_text}{outlier_paragraph}\n\n{normal_text}"
    )

    def flags_outlier(diagnostics):
        return any(
            d["range"]["start"]["line"] <= 30 <= d["range"]["end"]["line"] for d in diagnostics
        )

    assert flags_outlier(essay.wait_for_diagnostics(predicate=bool))
    start_index = len(editor.messages)
    add_prompt(course, outlier_paragraph)
    editor.wait_for_message(
        lambda message: (
            message.get("method") == "textDocument/publishDiagnostics"
            and not flags_outlier(message["params"]["diagnostics"])
        ),
        start_index,
    )
