import os

import pytest
from lsp.client import ErrorResponse, create_position
from lsp.courses import LspCourse
from lsp.texts import ESSAY


@pytest.mark.skipif(os.name != "posix", reason="creating symlinks needs a privilege on Windows")
@pytest.mark.parametrize("kind", ["symlink", "dangling symlink", "hard link"])
def test_ignoring_does_not_write_through_a_link(course: LspCourse, tmp_path, kind):
    outside = tmp_path / "outside.toml"
    link = course.root / "plagls-ignore.toml"
    if kind != "dangling symlink":
        outside.write_text("# outside\n")
    if kind == "hard link":
        link.hardlink_to(outside)
    else:
        link.symlink_to(outside)
    editor = course.start_editor()
    essay = editor.open_document(course.get_uri(), ESSAY)
    essay.wait_for_diagnostics(1)
    commands = [
        action["command"]
        for action in essay.request_code_actions(create_position(2, 5))
        if "command" in action
    ]
    assert len(commands) == 2
    for command in commands:
        with pytest.raises(ErrorResponse, match=r"plagls-ignore\.toml is a .*link"):
            editor.execute_command(command["command"], *command["arguments"])
    if kind == "dangling symlink":
        assert not outside.exists()
    else:
        assert outside.read_text() == "# outside\n"
