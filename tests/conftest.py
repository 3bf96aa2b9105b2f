import pytest

from plagls.cli import terminal


@pytest.fixture(autouse=True, scope="session")
def _isolate_cache_directory(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PLAGLS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def _fail_on_crash(monkeypatch):
    """`main` prints an unexpected exception and returns status 2, which a test may expect."""

    def raise_failure(exception):
        raise AssertionError(f"plagls crashed with {exception!r}") from exception

    monkeypatch.setattr(terminal, "print_traceback", raise_failure)
