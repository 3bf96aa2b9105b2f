"""`plagls sync` against mock Canvas and Moodle servers."""

import logging
import time

import pytest
from courses.builders import format_moodle_path, read_visible_files, write_files, write_zip
from courses.mock_lms import TOKEN
from filelock import FileLock

from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, read_import_metadata
from plagls.lms.submissions import collect_submissions

WEEK_DIRECTORY = "Tides/files/Week 1"


@pytest.fixture
def sleep_durations(monkeypatch):
    """The arguments of each call to `time.sleep`, which returns immediately."""
    durations = []
    monkeypatch.setattr(time, "sleep", durations.append)
    return durations


def list_author_labels(path):
    return sorted({file.author.label for file in collect_submissions(path)[0] if file.author})


def test_sync_fetches_files_pages_and_prompts_with_urls(run_cli, lms, references_directory):
    lms.files = {n: (f"{n}.txt", b"reading %d" % n) for n in range(1, 9)}
    lms.pages = {40: ("Neaps & springs", "<p>Twice a month.</p>")}
    lms.add_submission(1, "Student One", ("essay.txt", b"not requested"))
    assert run_cli("sync", lms.address).status == 0
    files = read_visible_files(references_directory)
    assert b"<p>Twice a month.</p>" in files.pop("Tides/pages/Neaps & springs.html")
    assert b"Explain tides." in files.pop("Tides/prompts/Essay.html")
    assert files == {f"{WEEK_DIRECTORY}/{n}.txt": b"reading %d" % n for n in range(1, 9)}
    metadata = read_import_metadata(references_directory / IMPORT_MANIFEST_NAME)
    assert metadata[references_directory / WEEK_DIRECTORY / "3.txt"].url.endswith(
        ("/files/3", "resource/view.php?id=3")
    )


def test_only_changed_items_are_fetched(run_cli, lms, references_directory):
    lms.files = {1: ("a.txt", b"one"), 2: ("b.txt", b"two"), 3: ("c.txt", b"three")}
    run_cli("sync", lms.address)
    lms.files = {1: ("a.txt", b"one"), 2: ("b.txt", b"revised"), 4: ("d.txt", b"four")}
    lms.requests.clear()
    assert "1 added, 1 updated, 1 removed, 2 unchanged" in run_cli("sync", lms.address).stdout
    assert len(lms.list_downloads()) == 2
    assert read_visible_files(references_directory / WEEK_DIRECTORY) == {
        "a.txt": b"one",
        "b.txt": b"revised",
        "d.txt": b"four",
    }


def test_user_files_are_never_overwritten_or_deleted(run_cli, lms, references_directory):
    write_files(references_directory / WEEK_DIRECTORY, {"a.txt": "mine"})
    lms.files = {1: ("a.txt", b"one"), 2: ("b.txt", b"two"), 3: ("c.txt", b"three")}
    run_cli("sync", lms.address)
    write_files(references_directory / WEEK_DIRECTORY, {"b.txt": "my edit", "c.txt": "my notes"})
    lms.files = {2: ("b.txt", b"revised")}
    result = run_cli("sync", lms.address)
    assert read_visible_files(references_directory / WEEK_DIRECTORY) == {
        "a.txt": b"mine",
        "b.txt": b"my edit",
        "c.txt": b"my notes",
    }
    assert result.stderr.count("you changed") == 2


def test_file_saved_during_sync_is_kept(run_cli, lms, references_directory):
    lms.files = {1: ("a.txt", b"one")}

    def save_user_file(request):
        if request.is_download:
            write_files(references_directory / WEEK_DIRECTORY, {"a.txt": "mine"})

    lms.intercept = save_user_file
    run_cli("sync", lms.address)
    run_cli("sync", lms.address)
    assert read_visible_files(references_directory / WEEK_DIRECTORY) == {
        "a.txt": b"mine",
        "a (2).txt": b"one",
    }


def test_submissions_are_kept_after_removal_from_the_lms(run_cli, lms, references_directory):
    lms.add_submission(1, "Student One", ("essay.txt", b"first"))
    lms.add_submission(2, "Student Two", text="<p>typed</p>")
    run_cli("sync", lms.address, "--assignment", "essay")
    lms.submissions.clear()
    run_cli("sync", lms.address, "--assignment", "31")
    assert len(list_author_labels(references_directory / "Tides/submissions/Essay")) == 2


def test_canvas_api_and_zip_give_the_same_authors(run_cli, canvas, references_directory, tmp_path):
    canvas.add_submission(11, "O'Öne, Student", ("essay.txt", b"first"), group="Team")
    canvas.add_submission(12, "O'Öne, Student", text="second")
    run_cli("sync", f"{canvas.address}/assignments/31")
    names = {"oönestudent_LATE_11_5011_essay.txt": "first", "oönestudent_12_text.html": "second"}
    expected = ["oönestudent [11]", "oönestudent [12]"]
    assert (
        list_author_labels(references_directory)
        == list_author_labels(write_zip(tmp_path / "s.zip", names))
        == expected
    )
    assert [file.group for file in collect_submissions(references_directory)[0] if file.author] == [
        "Team",
        "",
    ]


def test_moodle_api_and_zip_give_the_same_authors(
    run_cli, moodle_site, references_directory, tmp_path
):
    for user_id, name in enumerate(["Student One", "Student One", "Student O'Two"], 1):
        moodle_site.add_submission(user_id, name, ("essay.txt", b"text"))
    run_cli("sync", moodle_site.address, "--assignment", "Essay")
    names = (
        format_moodle_path("Student One", 101),
        format_moodle_path("Student One", 102),
        format_moodle_path("Student OTwo", 103),
    )
    download = write_zip(tmp_path / "s.zip", dict.fromkeys(names, "text"))
    expected = ["Student OTwo", "Student One [#101]", "Student One [#102]"]
    assert list_author_labels(references_directory) == list_author_labels(download) == expected


def test_moodle_groups_and_blind_marking(run_cli, moodle_site, tmp_path):
    moodle_site.assignment |= {"blindmarking": 1}
    moodle_site.add_submission(1, "Participant 101", text="one")
    moodle_site.add_submission(2, "Participant 102", text="two")
    run_cli("sync", moodle_site.address, "--assignment", "Essay", "--into", tmp_path / "blind")
    assert list_author_labels(tmp_path / "blind") == ["Participant [#101]", "Participant [#102]"]
    moodle_site.assignment |= {"teamsubmission": 1}
    moodle_site.submissions.clear()
    moodle_site.participants.clear()
    moodle_site.add_submission(3, "Student Three", text="ours", group="Team A")
    run_cli("sync", moodle_site.address, "--assignment", "Essay", "--into", tmp_path / "teams")
    assert list_author_labels(tmp_path / "teams") == ["Team A"]


def test_throttled_requests_are_retried_with_backoff(run_cli, lms, sleep_durations):
    error_responses = [
        (429, b"", {"Retry-After": 9}),
        (403, b"403 Forbidden (Rate Limit Exceeded)", {}),
        (503, b"", {}),
        (200, b"cut", {"Content-Length": 99}),
    ]
    lms.intercept = lambda request: error_responses.pop(0) if error_responses else None
    assert run_cli("sync", lms.address).status == 0
    assert sleep_durations == [9, 1, 2, 4]


@pytest.mark.parametrize(
    "date_format",
    ["%a, %d %b %Y %H:%M:%S GMT", "%A, %d-%b-%y %H:%M:%S GMT", "%a %b %d %H:%M:%S %Y"],
    ids=["imf-fixdate", "rfc850", "asctime"],
)
def test_retry_after_date_sets_the_delay(run_cli, canvas, sleep_durations, date_format):
    retry_time = int(time.time()) + 100
    date = time.strftime(date_format, time.gmtime(retry_time))
    responses = [(503, b"", {"Retry-After": date})]
    canvas.intercept = lambda request: responses.pop() if responses else None
    assert run_cli("sync", canvas.address).status == 0
    [delay_seconds] = sleep_durations
    assert retry_time - time.time() <= delay_seconds <= 100


@pytest.mark.parametrize("value", ["Sun, 06 Nov 1994 08:49:37 GMT", "soon", "-5"])
def test_past_or_malformed_retry_after_uses_backoff(run_cli, canvas, sleep_durations, value):
    responses = [(429, b"", {"Retry-After": value})] * 2
    canvas.intercept = lambda request: responses.pop() if responses else None
    assert run_cli("sync", canvas.address).status == 0
    assert sleep_durations == [0.5, 1]


@pytest.mark.parametrize("value", ["3600", "Fri, 31 Dec 9999 23:59:59 GMT"])
def test_retry_after_over_the_limit_ends_the_sync(run_cli, canvas, sleep_durations, value):
    canvas.intercept = lambda request: (429, b"", {"Retry-After": value})
    result = run_cli("sync", canvas.address)
    assert result.status == 2 and "HTTP 429" in result.stderr
    assert (len(canvas.requests), sleep_durations) == (1, [])


def test_interrupted_sync_resumes(run_cli, lms, references_directory, sleep_durations):
    lms.files = {n: (f"{n}.txt", b"reading") for n in range(1, 6)}
    lms.intercept = lambda request: (503, b"", {}) if len(lms.list_downloads()) > 3 else None
    result = run_cli("sync", lms.address)
    assert result.status == 2 and "continues where it stopped" in result.stderr
    lms.intercept = lambda request: None
    lms.requests.clear()
    assert run_cli("sync", lms.address).status == 0
    assert (
        len(lms.list_downloads()) == 2
        and len(read_visible_files(references_directory / WEEK_DIRECTORY)) == 5
    )


def test_forbidden_resource_is_reported_and_not_pruned(run_cli, canvas, references_directory):
    canvas.files = {1: ("a.txt", b"one")}
    run_cli("sync", canvas.address)
    canvas.intercept = lambda request: (403, {}, {}) if request.path.endswith("/files") else None
    assert "skipped Tides/files" in run_cli("sync", canvas.address).stderr
    assert read_visible_files(references_directory / WEEK_DIRECTORY) == {"a.txt": b"one"}


@pytest.mark.parametrize("page", [b"<html>Log in</html>", {"errorcode": "accessexception"}])
def test_error_page_is_not_saved_as_a_reading(run_cli, lms, references_directory, page):
    lms.files = {1: ("a.txt", b"one"), 2: ("film.mp4", b"large")}
    lms.intercept = lambda request: (200, page, {}) if request.is_download else None
    result = run_cli("sync", lms.address)
    assert "may download files" in result.stderr and "recording" in result.stderr
    assert len(lms.list_downloads()) == 1 and not (references_directory / WEEK_DIRECTORY).exists()


@pytest.mark.parametrize("status", [302, 307])
def test_cross_origin_download_omits_the_token(
    run_cli, lms, other_site, references_directory, status, caplog
):
    caplog.set_level(logging.DEBUG)
    lms.files = {1: ("a.txt", b"one")}
    lms.pages = {2: ("Echo", f"<a href='file?token={TOKEN}'>link</a>")}
    other_site.intercept = lambda request: (200, b"one", {})
    redirect = status, b"", {"Location": f"{other_site.url}/blob"}
    lms.intercept = lambda request: redirect if request.is_download else None
    result = run_cli("sync", lms.address)
    assert read_visible_files(references_directory / WEEK_DIRECTORY) == {"a.txt": b"one"}
    file_contents = [
        path.read_text("utf-8") for path in references_directory.rglob("*") if path.is_file()
    ]
    assert TOKEN not in repr((other_site.requests, file_contents, result, caplog.text))
    assert [request.target for request in lms.requests if TOKEN in request.target] == []


def test_cross_origin_url_containing_the_token_is_not_followed(run_cli, lms, other_site):
    lms.files = {1: ("a.txt", b"one")}
    redirect = 302, b"", {"Location": f"{other_site.url}/blob?token={TOKEN}"}
    lms.intercept = lambda request: redirect if request.is_download else None
    assert "another site" in run_cli("sync", lms.address).stderr
    assert not other_site.requests


def test_cross_origin_api_request_is_an_error(run_cli, canvas, moodle_site, other_site):
    listing = 200, [], {"Link": f'<{other_site.url}/page2>; rel="next"'}
    canvas.intercept = lambda request: listing if request.path.endswith("/files") else None
    moodle_site.intercept = lambda request: (307, b"", {"Location": other_site.url})
    for site in (canvas, moodle_site):
        result = run_cli("sync", site.address)
        assert result.status == 2 and "another site" in result.stderr
    assert not other_site.requests


def test_remote_names_stay_inside_the_target_directory(
    run_cli, lms, references_directory, tmp_path
):
    names = [
        "../../../../up.txt",
        f"{tmp_path}/abs.txt",
        "..\\..\\w.txt",
        IMPORT_MANIFEST_NAME,
        "NUL.txt",
    ]
    names += ["same.txt", "SAME.txt", "é" * 400 + ".txt"]
    lms.files = {n: (name, b"%d" % n) for n, name in enumerate(names)}
    assert run_cli("sync", lms.address).status == 0
    assert len(
        {name.casefold() for name in read_visible_files(references_directory / WEEK_DIRECTORY)}
    ) == len(names)
    assert len(read_visible_files(tmp_path)) == len(names) + 1  # and the prompt


def test_nothing_is_written_through_a_link(run_cli, lms, references_directory, tmp_path):
    (tmp_path / "outside").mkdir()
    references_directory.mkdir()
    (references_directory / "Tides").symlink_to(tmp_path / "outside")
    assert "link that leaves the target directory" in run_cli("sync", lms.address).stderr
    assert not read_visible_files(tmp_path / "outside")


def test_usage_errors_name_their_cause(run_cli, lms, references_directory, monkeypatch):
    assert "Essay (31)" in run_cli("sync", lms.address, "--assignment", "Quiz").stderr
    assert "not a course's address" in run_cli("sync", lms.url).stderr
    assert "https://" in run_cli("sync", lms.address.removeprefix("http://")).stderr
    references_directory.mkdir()
    with FileLock(references_directory / ".plagls-lock"):
        assert "another import or sync" in run_cli("sync", lms.address).stderr
    for token in ("", "wrong-token-0123456789"):
        monkeypatch.setenv("PLAGLS_TOKEN", token)
        result = run_cli("sync", lms.address)
        assert (
            result.status == 2
            and "PLAGLS_TOKEN" in result.stderr
            and "wrong-token" not in result.stderr
        )
