import pytest
from web.classroom import Classroom
from web.harness import Site
from web.postgresql import run_postgresql


@pytest.fixture(scope="session")
def postgresql_server():
    with run_postgresql() as server:
        yield server


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The app on SQLite, with its own cache. Its jobs run in this process, in `site.run_jobs()`."""
    monkeypatch.setenv("PLAGLS_CACHE_DIR", str(tmp_path / "cache"))
    with Site(tmp_path) as site:
        yield site


@pytest.fixture(params=["sqlite", "postgresql"])
def each_database_site(request, tmp_path):
    database_url = None
    if request.param == "postgresql":
        database_url = request.getfixturevalue("postgresql_server").create_database()
    with Site(tmp_path, database_url) as site:
        yield site


@pytest.fixture
def classroom(site):
    """An assignment with `web.classroom.ESSAYS` and a reading, after its comparison."""
    classroom = Classroom(site.owner, site.run_jobs)
    classroom.upload_reading()
    classroom.upload_class()
    return classroom
