import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import delete, select, text

from plagls.archive.columns import Base
from plagls.archive.database import Archive
from plagls.archive.models import Course, Document, Job, Person, Submission
from plagls.archive.repository import delete_unreferenced_blobs
from plagls.core.errors import PlaglsError


def list_rows(site, query):
    with site.archive.begin_read() as session:
        return [tuple(row) for row in session.execute(query)]


def test_migrations_match_the_models(each_database_site):
    archive = each_database_site.archive
    archive.migrate_schema()  # a second run changes nothing
    with archive.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_attempts_may_repeat_and_arrive_in_any_order(each_database_site):
    site = each_database_site
    assignment = site.add_assignment()
    for content, time in [("second", 200), ("first", 100), ("second", 200), ("first", 100)]:
        site.submit_text(assignment, "Ada Byrne", content, submitted_at=time)
    query = select(Submission.submitted_at, Submission.is_current).order_by(Submission.id)
    assert list_rows(site, query) == [(200, True), (100, False)]
    assert list_rows(site, select(Job.kind, Job.key)) == [("compare", str(assignment.id))]


def test_deleting_a_person_deletes_their_rows_and_unshared_blobs(each_database_site):
    site = each_database_site
    assignment = site.add_assignment()
    site.submit_text(assignment, "Ada Byrne", "shared")
    site.submit_text(assignment, "Ben Cole", "shared")
    person_id = site.submit_text(assignment, "Ben Cole", "own")
    with site.archive.begin_write() as session:
        session.execute(delete(Person).filter_by(id=person_id))
    delete_unreferenced_blobs(site.archive)
    [(sha256,)] = list_rows(site, select(Document.sha256))
    assert site.archive.blobs.list_digests() == {sha256}
    assert site.add_person("Cy Dunn") > person_id


def test_name_with_nul_and_surrogate_is_stored(each_database_site):
    each_database_site.add_assignment("a\0b\udce9")
    assert list_rows(each_database_site, select(Course.name)) == [("a\ufffdb?",)]


def test_database_of_a_later_release_is_refused(site):
    with site.archive.begin_write() as session:
        session.execute(text("INSERT INTO alembic_version VALUES ('9999')"))
    with pytest.raises(PlaglsError, match="a later release wrote"):
        site.archive.migrate_schema()


def test_new_database_does_not_adopt_the_files_of_another(site, tmp_path):
    site.submit_text(site.add_assignment(), "Ada Byrne", "text")
    other = Archive(site.archive.data_directory, f"sqlite:///{tmp_path / 'other.db'}")
    with pytest.raises(PlaglsError, match="belong to another database"):
        other.migrate_schema()
    other.close()


@pytest.mark.parametrize("url", ["mysql://host/name", "nonsense", "sqlite://"])
def test_unsupported_database_url_is_refused(tmp_path, url):
    with pytest.raises(PlaglsError, match="--database must be"):
        Archive(tmp_path, url)
