import pytest
from lsp.client import create_position
from lsp.courses import create_course


@pytest.mark.parametrize("method", ["clusters", "chunks"])
def test_a_pasted_passage_gets_a_diagnostic(tmp_path, generate_sentences, method):
    source = generate_sentences(1, 6)
    pasted = " ".join(f"The {' '.join(sentence[4:-1].split()[::-1])}." for sentence in source)
    with create_course(tmp_path) as course:
        course.write_file("references/reading.txt", " ".join(source))
        course.write_file("plagls.toml", f'method = "{method}"')
        editor = course.start_editor()
        editor.wait_for_status("ready")
        essay = editor.open_document(course.get_uri(), "")
        assert essay.wait_for_diagnostics() == []
        essay.replace_range(create_position(0), create_position(0), pasted)
        [diagnostic] = essay.wait_for_diagnostics(1)
        assert diagnostic["range"] == {
            "start": create_position(0),
            "end": create_position(0, len(pasted) - 1),
        }
        assert "reading" in essay.request_hover(create_position(0, 5))
    assert list(course.cache_directory.glob(f"**/{method}/references/*"))
