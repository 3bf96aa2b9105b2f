import queue
import shutil
from contextlib import contextmanager

from engine.passages import BEES
from watchdog.observers import Observer

from plagls.corpus.watcher import DirectoryWatcher
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME

TIMEOUT_SECONDS = 4  # less than the default polling interval


@contextmanager
def watch_directory(directory, **intervals):
    """Yield a queue that receives True for each notification."""
    notifications = queue.Queue()
    watcher = DirectoryWatcher([directory], lambda: notifications.put(True), **intervals)
    watcher.start()
    try:
        yield notifications
    finally:
        watcher.stop()


def test_a_directory_is_watched_after_it_is_deleted_and_created_again(course):
    with watch_directory(directory := course.root / "references") as notifications:
        for _ in range(2):
            directory.mkdir()
            assert notifications.get(timeout=TIMEOUT_SECONDS)
            course.add_reference("deep/bees.txt", BEES)
            assert notifications.get(timeout=TIMEOUT_SECONDS)
            shutil.rmtree(directory)
            assert notifications.get(timeout=TIMEOUT_SECONDS)


def test_an_ancestor_import_manifest_is_watched(course):
    manifest_path = course.write_file(IMPORT_MANIFEST_NAME, "{}")
    with watch_directory(course.write_file("2025/essays/bees.txt", BEES).parent) as notifications:
        manifest_path.write_text("{")
        assert notifications.get(timeout=TIMEOUT_SECONDS)


def test_the_watcher_polls_if_the_system_refuses_a_watch(course, monkeypatch):
    def refuse_watch(*arguments, **options):
        raise OSError(28, "inotify watch limit reached")

    monkeypatch.setattr(Observer, "schedule", refuse_watch)
    with watch_directory(course.root / "references", poll_seconds=0.05) as notifications:
        assert notifications.get(timeout=TIMEOUT_SECONDS)


def test_the_watcher_rescans_if_events_are_lost(course, monkeypatch):
    monkeypatch.setattr(Observer, "schedule", lambda *arguments, **options: None)
    with watch_directory(course.root / "references", rescan_seconds=0.05) as notifications:
        assert notifications.get(timeout=TIMEOUT_SECONDS)
