import pytest
from lsp.courses import LspCourse, create_course


@pytest.fixture
def course(tmp_path):
    with create_course(tmp_path) as course:
        yield course


@pytest.fixture(scope="session")
def shared_course(tmp_path_factory):
    """For tests that do not change the references or the settings."""
    with create_course(tmp_path_factory.mktemp("shared")) as course:
        yield course


@pytest.fixture(scope="session")
def editor(shared_course: LspCourse):
    editor = shared_course.start_editor()
    editor.wait_for_status("ready")
    return editor
