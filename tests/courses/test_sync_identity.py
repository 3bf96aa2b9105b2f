"""Students, attempts and prompts across repeated syncs, and in Moodle backups."""

import json

import pytest
from courses.builders import format_moodle_path, generate_essay, read_visible_files, write_zip
from courses.test_import import BACKUP, create_file_element

from plagls.core.metadata import DocumentKind
from plagls.lms.import_manifest import IMPORT_MANIFEST_NAME, read_import_metadata
from plagls.lms.submissions import collect_submissions


@pytest.fixture
def sync(run_cli, references_directory):
    """Return a function that syncs, and returns the scored texts by label, and the skipped."""

    def sync_site(site):
        assert run_cli("sync", site.address, "--assignment", "Essay").status == 0
        files, skipped = collect_submissions(references_directory / "Tides/submissions/Essay")
        return sorted((file.author.label, file.read_bytes()) for file in files), skipped

    return sync_site


def list_templates(directory):
    metadata = read_import_metadata(directory / IMPORT_MANIFEST_NAME)
    return {
        path.name: path.read_bytes()
        for path, fields in metadata.items()
        if fields.kind is DocumentKind.TEMPLATE
    }


def test_moodle_label_changes_fetch_no_second_copy(sync, moodle_site):
    moodle_site.assignment |= {"blindmarking": 1}
    moodle_site.add_submission(1, "Participant 101", ("essay.txt", b"one"))
    moodle_site.add_submission(2, "Participant 102", ("essay.txt", b"two"))
    sync(moodle_site)
    moodle_site.assignment |= {"revealidentities": 1}
    for names, expected in [
        (["Student A", "Student B"], ["Student A", "Student B"]),
        (["Student A", "Student A"], ["Student A [#101]", "Student A [#102]"]),
        (["Student A", "Student C"], ["Student A", "Student C"]),
        (["Student A"], ["Student A", "Student C"]),  # the second is suspended
    ]:
        moodle_site.participants = [{"id": n, "fullname": name} for n, name in enumerate(names, 1)]
        assert sync(moodle_site) == (list(zip(expected, (b"one", b"two"), strict=True)), [])
    assert len(moodle_site.list_downloads()) == 2


@pytest.mark.parametrize("download_name", ["Participant", "Student A"])
def test_download_is_recognized_as_a_synced_assignment(
    run_cli, sync, moodle_site, tmp_path, download_name
):
    """The download's numbers are unknown to the sync, and two of its files are identical."""
    essays = [generate_essay(seed).encode() for seed in (1, 1, 2)]
    for user_id, essay in enumerate(essays, 1):
        moodle_site.add_submission(user_id, "Student A", ("essay.txt", essay))
    sync(moodle_site)
    files = {format_moodle_path(download_name, n): essay for n, essay in enumerate(essays, 1)}
    download = write_zip(tmp_path / "s.zip", files)
    report = json.loads(run_cli("compare", download, "--no-meaning", "--format", "json").stdout)
    assert [student["earlier"] for student in report["students"]] == [0, 0, 0]
    assert len(report["pairs"]) == 1


def test_canvas_reveal_keeps_one_student(sync, canvas):
    canvas.add_submission(11, "A, Student", ("essay.txt", b"one"))
    canvas.submissions[0] |= {"user_id": None, "anonymous_id": "aB3xZ"}
    assert sync(canvas) == ([("anon [#aB3xZ]", b"one")], [])
    canvas.submissions[0] |= {"user_id": 11, "submitted_at": "2026-03-01T10:00:00Z"}
    assert sync(canvas) == ([("astudent [11]", b"one")], [])


def test_superseded_upload_is_kept_but_not_scored(sync, lms, references_directory):
    lms.add_submission(1, "Student A", ("wrong.txt", b"first"))
    sync(lms)
    lms.submissions.clear()
    lms.add_submission(1, "Student A", ("final.txt", b"second"))
    [(_, text)], [skipped] = sync(lms)
    assert text == b"second"
    assert skipped.path.endswith("wrong.txt") and "superseded" in skipped.reason
    assert b"first" in read_visible_files(references_directory).values()


def test_sync_records_the_time(sync, lms, references_directory):
    lms.add_submission(1, "Student A", text="one")
    lms.submissions[0] |= {"submitted_at": "2026-03-01T10:00:00Z", "timemodified": 1772359200}
    sync(lms)
    [file] = collect_submissions(references_directory / "Tides/submissions")[0]
    assert file.submitted_at == 1772359200


def test_moodle_instructions_and_labels_are_templates(run_cli, moodle_site, references_directory):
    moodle_site.files = {1: ("task.txt", b"Attached task.")}
    attachment = moodle_site._serialize_file(1, *moodle_site.files[1])
    moodle_site.assignment |= {"activity": "<p>Why?</p>", "activityattachments": [attachment]}
    label = {"id": 9, "name": "Note", "modname": "label", "description": "<p>Label.</p>"}
    moodle_site.intercept = lambda request: (
        (200, [{"modules": [label]}], {})
        if request.fields.get("wsfunction") == "core_course_get_contents"
        else None
    )
    run_cli("sync", moodle_site.address)
    templates = list_templates(references_directory)
    assert templates["task.txt"] == b"Attached task."
    assert b"Why?" in templates["Essay.html"] and b"Label." in templates["Note.html"]


def test_backup_has_attempts_instructions_and_labels(run_cli, references_directory, tmp_path):
    attempts = "".join(
        f"""<submission id="{number + 20}"><userid>5</userid><attemptnumber>{number}</attemptnumber>
        <timemodified>{number + 100}</timemodified><submission_onlinetext>
        <onlinetext>{text}</onlinetext></submission_onlinetext></submission>"""
        for number, text in enumerate(["First.", "Second.", ""])
    )
    attachment = create_file_element("aa1", "mod_assign", "activityattachment", 13, "task.txt")
    files = BACKUP | {
        "activities/assign_3/assign.xml": f"""<activity moduleid="3" contextid="13"><assign>
            <name>Essay</name><submissions>{attempts}</submissions></assign></activity>""",
        "activities/label_4/label.xml": """<activity moduleid="4" contextid="14">
            <label><name>Note</name><intro>Label.</intro></label></activity>""",
        "files.xml": f"<files>{attachment}</files>",
    }
    run_cli("import", write_zip(tmp_path / "tides.mbz", files))
    assert sorted(list_templates(references_directory)) == ["Note.html", "task.txt"]
    [file], [skipped] = collect_submissions(references_directory / "tides/submissions")
    assert (b"Second." in file.read_bytes(), file.submitted_at) == (True, 101)
    assert "superseded" in skipped.reason
