"""The plugin on a real Moodle, against the real web app."""

import time

from courses.builders import generate_essay
from moodle.moodle_site import find_free_port, format_php
from moodle.workflow import SECRET, get_text
from starlette.exceptions import HTTPException

from plagls.archive.models import Assignment, Course, Document, Person, Submission
from plagls.web.moodle import storage

ORIGINAL = generate_essay(1, 2)
OTHER = generate_essay(3, 4)
PROMPT = generate_essay(5)
READING = generate_essay(6, 7)
PENDING = "Waiting for the similarity check"
DELAYED = "Not checked yet: sending failed, and will be retried"
ALL, NONE = "Similarity: 100%", "Similarity: 0%"
NO_ACCESS = "You do not have access to this plagls report"


def get_link(score):
    return score.xpath(".//a/@href")[0]


def submit_copies(workflow):
    workflow.submit_work("ann", files={"essay.txt": ORIGINAL})
    workflow.submit_work("bob", f"<p>{ORIGINAL}</p>")


def test_prompt_and_readings_come_from_the_course(workflow):
    workflow.create_assignment(intro=PROMPT, plagls_studentaccess=2)
    pages = [
        {"name": "Tides", "content": READING},
        {"name": "Best essay", "content": OTHER, "visible": 0},
    ]
    workflow.moodle.evaluate_php(f"""
        foreach ({format_php(pages)} as $page) {{
            get_generator()->create_module('page', $page + ['course' => {workflow.course_id}]);
        }}""")
    workflow.submit_work("ann", files={"parts/ésaï.txt": PROMPT + OTHER, "parts/film.mp4": "video"})
    workflow.submit_work("bob", READING)
    workflow.submit_work("cat", files={"film.mp4": "video"})
    workflow.sync_scores()

    scores = workflow.read_scores()
    assert scores["Ann"].startswith("Similarity: 0% (partly checked) parts/film.mp4: ")
    assert scores["Bob"] == ALL
    assert scores["Cat"].startswith("Not checked film.mp4: ")
    [own_score] = workflow.read_own_scores("bob")
    assert "Tides" in workflow.open_page("bob", get_link(own_score)).text


def test_only_submitted_work_is_on_the_server(workflow):
    workflow.create_assignment(submissiondrafts=1)
    submit_copies(workflow)
    workflow.sync_scores()
    assert workflow.list_server_values(Submission.id) == []

    workflow.moodle.evaluate_php(f"""
        foreach (['ann', 'bob'] as $username) {{
            \\core\\cron::setup_user(find_user($username));
            $notices = [];
            load_assignment({workflow.cmid})->submit_for_grading(new stdClass(), $notices);
        }}""")
    assert workflow.read_scores() == {"Ann": PENDING, "Bob": PENDING}
    workflow.sync_scores()
    assert workflow.read_scores() == {"Ann": ALL, "Bob": ALL}

    workflow.moodle.evaluate_php(
        f"load_assignment({workflow.cmid})->revert_to_draft(find_user('bob')->id);"
    )
    workflow.sync_scores()
    assert workflow.read_scores() == {"Ann": NONE}
    assert workflow.list_server_values(Person.name) == ["Ann Example"]


def test_outage_delays_submissions_and_loses_none(workflow, monkeypatch):
    workflow.create_assignment()
    submit_copies(workflow)
    monkeypatch.setenv("PLAGLS_MOODLE_SECRET", SECRET.upper())
    assert "shared secret differs" in workflow.run_task()
    closed_port = find_free_port()
    workflow.moodle.evaluate_php(f"""
        set_config('curlsecurityallowedport', "{closed_port}\\n{workflow.site.config.port}");
        set_config('serverurl', 'http://127.0.0.1:{closed_port}', 'plagiarism_plagls');""")
    assert "Failed to connect" in workflow.run_task()
    assert workflow.read_scores() == {"Ann": DELAYED, "Bob": DELAYED}
    settings_page = workflow.read_page("admin", "/plagiarism/plagls/settings.php")
    assert "waiting for a retry: 1" in get_text(settings_page)

    monkeypatch.setenv("PLAGLS_MOODLE_SECRET", SECRET)
    workflow.moodle.call_function("set_config", "serverurl", workflow.site.url, "plagiarism_plagls")
    workflow.sync_scores()
    assert workflow.read_scores() == {"Ann": ALL, "Bob": ALL}

    workflow.submit_work("bob", OTHER)
    assert workflow.read_scores()["Bob"] == PENDING
    workflow.sync_scores()
    assert workflow.read_scores() == {"Ann": NONE, "Bob": NONE}
    assert len(workflow.list_server_values(Submission.id)) == 2


def test_failing_upload_does_not_hold_up_the_others(workflow, monkeypatch):
    store_submission = storage.store_submission
    status_by_name = {"Ann Example": 500, "Bob Example": 413}

    def store_or_fail(*arguments):
        if status := status_by_name.pop(arguments[-2].name, None):
            raise HTTPException(status, "<b>Too large</b>")
        return store_submission(*arguments)

    monkeypatch.setattr(storage, "store_submission", store_or_fail)
    workflow.create_assignment()
    submit_copies(workflow)
    workflow.submit_work("cat", OTHER)
    workflow.run_task()
    assert workflow.list_server_values(Person.name) == ["Cat Example"]
    workflow.sync_scores()
    rejected = "Not checked <b>Too large</b> Send again"
    assert workflow.read_scores() == {"Ann": NONE, "Bob": rejected, "Cat": NONE}


def test_plugin_passes_the_validator_of_uploaded_zips(moodle, plugin_zip):
    problems = moodle.evaluate_php(f"""
        $directory = make_request_directory();
        $files = core_plugin_manager::instance()->unzip_plugin_file('{plugin_zip}', $directory);
        $validator = \\core\\update\\validator::instance($directory, $files);
        $validator->assert_plugin_type('plagiarism');
        $validator->assert_moodle_version($CFG->version);
        $validator->execute();
        return array_filter($validator->get_messages(), fn($m) => $m->level === 'error') ?: [];""")
    assert problems == []


def test_copy_of_the_site_sends_nothing(workflow):
    workflow.create_assignment()
    submit_copies(workflow)
    workflow.moodle.call_function(
        "set_config", "wwwroot", "https://moodle.example", "plagiarism_plagls"
    )
    assert "was configured on https://moodle.example" in workflow.run_task()
    assert workflow.list_server_values(Assignment.id) == []


def test_students_open_only_their_own_report_when_allowed(workflow):
    workflow.create_assignment(roles={"olga": "editingteacher"})
    workflow.create_assignment(plagls_studentaccess=1, duedate=int(time.time()) + 3600)
    submit_copies(workflow)
    workflow.sync_scores()
    links = {name: get_link(score) for name, score in workflow.read_grading_table().items()}
    assert workflow.read_own_scores("bob") == []
    assert NO_ACCESS in workflow.open_page("bob", links["Bob"]).text

    workflow.moodle.evaluate_php(f"""
        $assignment = load_assignment({workflow.cmid});
        $DB->set_field('assign', 'duedate', 1, ['id' => $assignment->get_instance()->id]);
        $assignment->save_user_extension(find_user('ann')->id, time() + 7200);""")
    assert workflow.read_own_scores("ann") == []
    [score] = workflow.read_own_scores("bob")
    report = workflow.open_page("bob", get_link(score))
    assert (report.status_code, report.url.port) == (200, workflow.site.config.port)
    assert "Ann" not in report.text
    for link in (links["Ann"], links["Ann"].partition("&")[0]):
        assert NO_ACCESS in workflow.open_page("bob", link).text
    assert workflow.open_page("olga", links["Ann"]).url.path == "/enrol/index.php"


def test_marker_of_a_separate_group_sees_no_other_student(workflow):
    workflow.create_assignment(groupmode=1)
    workflow.moodle.call_function("create_group", workflow.course_id, "Red", ["mark", "bob"])
    submit_copies(workflow)
    workflow.sync_scores()
    report = workflow.open_page("mark", get_link(workflow.read_grading_table("mark")["Bob"]))
    assert (report.status_code, report.url.port) == (200, workflow.site.config.port)
    assert "Ann" not in report.text
    other_link = get_link(workflow.read_grading_table()["Ann"])
    assert NO_ACCESS in workflow.open_page("mark", other_link).text


def test_group_submission_is_one_author(workflow):
    workflow.create_assignment(teamsubmission=1, plagls_studentaccess=2)
    workflow.moodle.call_function("create_group", workflow.course_id, "Red", ["ann", "bob"])
    workflow.moodle.call_function("create_group", workflow.course_id, "Blue", ["cat"])
    workflow.submit_work("ann", ORIGINAL)
    workflow.submit_work("cat", OTHER)
    workflow.sync_scores()
    assert workflow.list_server_values(Person.name) == ["Blue", "Red"]
    assert workflow.read_scores() == {"Ann": NONE, "Bob": NONE, "Cat": NONE}

    workflow.submit_work("cat", ORIGINAL)
    workflow.sync_scores()
    assert set(workflow.read_scores().values()) == {"2 groups submitted this text"}
    assert [get_text(score) for score in workflow.read_own_scores("bob")] == [ALL]


def test_anonymous_marking_sends_no_name_until_identities_are_revealed(workflow):
    workflow.create_assignment(blindmarking=1)
    submit_copies(workflow)
    workflow.sync_scores()
    names = workflow.list_server_values(Person.name)
    assert [name.split()[0] for name in names] == ["Participant", "Participant"]
    submission_ids = workflow.list_server_values(Submission.id)

    workflow.moodle.evaluate_php(f"load_assignment({workflow.cmid})->reveal_identities();")
    workflow.sync_scores()
    assert workflow.list_server_values(Person.name) == ["Ann Example", "Bob Example"]
    assert workflow.list_server_values(Submission.id) == submission_ids
    assert workflow.read_scores() == {"Ann": ALL, "Bob": ALL}


def test_erased_submission_returns_only_on_request(workflow):
    workflow.create_assignment(roles={"tess": "editingteacher", "eve": "student"})
    workflow.submit_work("eve", ORIGINAL)
    workflow.sync_scores()
    with workflow.site.archive.begin_write() as session:
        session.query(Course).delete()
    workflow.sync_scores()
    workflow.moodle.evaluate_php(
        "$DB->set_field('user', 'lastname', 'New', ['username' => 'eve']);"
    )
    workflow.sync_scores()
    score = workflow.read_grading_table()["Eve"]
    assert get_text(score).startswith("Not checked The plagls server no longer has")

    workflow.open_page("tess", get_link(score))
    workflow.sync_scores()
    assert workflow.read_scores() == {"Eve": NONE}


def test_privacy_api_covers_the_term_before_a_course_reset(workflow):
    workflow.create_assignment()
    workflow.submit_work("ann", ORIGINAL)
    workflow.sync_scores()
    reset_options = {"id": workflow.course_id, "reset_assign_submissions": 1}
    workflow.moodle.evaluate_php(f"reset_course_userdata((object) {format_php(reset_options)});")
    workflow.submit_work("bob", ORIGINAL)
    workflow.sync_scores()
    assert workflow.read_scores() == {"Bob": ALL}

    [exported] = workflow.moodle.call_function("export_results", "ann")
    assert (exported["status"], exported["similarity"]) == ("checked", 0)
    workflow.moodle.call_function("erase_user_data", "ann")
    assert workflow.moodle.evaluate_php("return count(approve_contexts('ann'));") == 0
    workflow.sync_scores()
    assert workflow.list_server_values(Person.name) == ["Bob Example"]
    assert workflow.read_scores() == {"Bob": NONE}


def test_duplicate_keeps_the_settings_and_deletion_erases_the_server_copy(workflow):
    workflow.create_assignment(plagls_studentaccess=2)
    original_cmid = workflow.cmid
    workflow.submit_work("ann", files={"essay.txt": ORIGINAL})
    workflow.cmid = workflow.moodle.evaluate_php(f"""
        [$course, $cm] = get_course_and_cm_from_cmid({original_cmid});
        return duplicate_module($course, $cm)->id;""")
    workflow.submit_work("ann", files={"again.txt": OTHER})
    workflow.sync_scores()
    assert [get_text(score) for score in workflow.read_own_scores("ann")] == [NONE]

    workflow.moodle.call_function("course_delete_module", original_cmid)
    workflow.run_task()
    assert workflow.list_server_values(Document.name) == ["again.txt", "description.html"]
    workflow.moodle.call_function("delete_course", workflow.course_id, False)
    workflow.run_task()
    assert workflow.list_server_values(Course.id) == workflow.list_server_values(Person.id) == []
    workflow.site.run_jobs()
    assert not workflow.site.archive.blobs.list_digests()
