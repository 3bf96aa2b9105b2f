<?php
// Usage: php evaluate.php CONFIG_PHP CODE. Runs CODE as the administrator, and prints its result as JSON.

define('CLI_SCRIPT', true);
require($argv[1]);
// By default mtrace() writes to STDOUT, which bypasses the buffer in run_task().
$CFG->mtrace_wrapper = 'print_trace';
require_once($CFG->libdir . '/testing/generator/lib.php');
require_once($CFG->libdir . '/plagiarismlib.php');
require_once($CFG->dirroot . '/course/lib.php');
require_once($CFG->dirroot . '/mod/assign/locallib.php');

const PASSWORD = 'Test-password-1';

function print_trace(string $text, string $eol): void {
    echo $text, $eol;
}

function get_generator(): testing_data_generator {
    static $generator;
    return $generator ??= new testing_data_generator();
}

/** Remove the plugin's data, and connect it to the plagls server of one test. */
function reset_plugin(string $serverurl, string $secret): void {
    global $CFG, $DB;
    foreach (['activity', 'result', 'erasure'] as $table) {
        $DB->delete_records("plagiarism_plagls_$table");
    }
    $DB->set_field('tool_usertours_tours', 'enabled', 0);
    \core\plugininfo\message::enable_plugin('email', 0);
    set_config('enableplagiarism', 1);
    // By default Moodle makes no request to loopback, or to a port other than 80 and 443.
    set_config('curlsecurityblockedhosts', '');
    set_config('curlsecurityallowedport', parse_url($serverurl, PHP_URL_PORT));
    $settings = [
        'enabled' => 1,
        'serverurl' => $serverurl,
        'secret' => \core\encryption::encrypt($secret),
        'wwwroot' => $CFG->wwwroot,
        'defaultenabled' => 0,
        'defaultstudentaccess' => 0,
    ];
    foreach ($settings as $name => $value) {
        set_config($name, $value, 'plagiarism_plagls');
    }
}

function run_task(): string {
    global $DB;
    $DB->set_field_select('plagiarism_plagls_activity', 'timenextsync', 0, 'timenextsync IS NOT NULL');
    ob_start();
    \core\task\manager::get_scheduled_task(\plagiarism_plagls\task\sync_activities::class)->execute();
    return ob_get_flush();
}

function find_user(string $username): stdClass {
    return get_complete_user_data('username', $username) ?: get_generator()->create_user([
        'username' => $username,
        'password' => PASSWORD,
        'email' => "$username@example.com",
        'firstname' => ucfirst($username),
        'lastname' => 'Example',
    ]);
}

function load_assignment(int $cmid): assign {
    [$course, $cm] = get_course_and_cm_from_cmid($cmid, 'assign');
    return new assign($cm->context, $cm, $course);
}

/** Create a course with an assignment, and return their ids. */
function create_assignment(array $rolesbyusername, array $settings): array {
    $generator = get_generator();
    $course = $generator->create_course(['fullname' => 'Coasts & Tides', 'shortname' => uniqid()]);
    foreach ($rolesbyusername as $username => $role) {
        $generator->enrol_user(find_user($username)->id, $course->id, $role);
    }
    $assignment = $generator->create_module('assign', $settings + [
        'course' => $course->id,
        'name' => 'Essay 1',
        'submissiondrafts' => 0,
        'assignsubmission_onlinetext_enabled' => 1,
        'assignsubmission_file_enabled' => 1,
        'assignsubmission_file_maxfiles' => 5,
        'assignsubmission_file_maxsizebytes' => 0,
    ]);
    return ['course' => (int) $course->id, 'cmid' => (int) $assignment->cmid];
}

function create_group(int $courseid, string $name, array $usernames): void {
    $group = get_generator()->create_group(['courseid' => $courseid, 'name' => $name]);
    foreach ($usernames as $username) {
        groups_add_member($group, find_user($username)->id);
    }
}

/** Save a submission through the method that the submission form calls. */
function save_submission(int $cmid, string $username, string $text, array $contentsbypath): void {
    global $USER;
    \core\cron::setup_user(find_user($username));
    $itemid = file_get_unused_draft_itemid();
    foreach ($contentsbypath as $path => $content) {
        get_file_storage()->create_file_from_string([
            'contextid' => context_user::instance($USER->id)->id,
            'component' => 'user',
            'filearea' => 'draft',
            'itemid' => $itemid,
            'filepath' => str_contains($path, '/') ? '/' . dirname($path) . '/' : '/',
            'filename' => basename($path),
        ], $content);
    }
    $data = (object) [
        'files_filemanager' => $itemid,
        'onlinetext_editor' => ['text' => $text, 'format' => FORMAT_HTML, 'itemid' => file_get_unused_draft_itemid()],
    ];
    $notices = [];
    load_assignment($cmid)->save_submission($data, $notices) || throw new Exception(implode(' ', $notices));
    \core\cron::setup_user();
}

function approve_contexts(string $username): \core_privacy\local\request\approved_contextlist {
    $user = find_user($username);
    (new \core_privacy\manager())->component_is_compliant('plagiarism_plagls') || throw new Exception('not compliant');
    $contextids = \plagiarism_plagls\privacy\provider::get_contexts_for_userid($user->id)->get_contextids();
    return new \core_privacy\local\request\approved_contextlist($user, 'plagiarism_plagls', $contextids);
}

/** Return the results in the zip of a subject access request. */
function export_results(string $username): array {
    \plagiarism_plagls\privacy\provider::export_user_data(approve_contexts($username));
    $zip = new ZipArchive();
    $zip->open(\core_privacy\local\request\writer::with_context(context_system::instance())->finalise_content());
    $results = [];
    for ($index = 0; $index < $zip->numFiles; $index++) {
        if (str_ends_with($zip->getNameIndex($index), 'plagls/data.json')) {
            array_push($results, ...json_decode($zip->getFromIndex($index))->results);
        }
    }
    return $results;
}

function erase_user_data(string $username): void {
    \plagiarism_plagls\privacy\provider::delete_data_for_user(approve_contexts($username));
}

\core\cron::setup_user();
echo "\n", json_encode(eval($argv[2]), JSON_THROW_ON_ERROR);
