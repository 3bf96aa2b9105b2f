<?php
// This file is part of Moodle - https://moodle.org/
//
// Moodle is free software: you can redistribute it and/or modify
// it under the terms of the GNU General Public License as published by
// the Free Software Foundation, either version 3 of the License, or
// (at your option) any later version.
//
// Moodle is distributed in the hope that it will be useful,
// but WITHOUT ANY WARRANTY; without even the implied warranty of
// MERCHANTABILITY or FITNESS FOR A PARTICULAR PURPOSE.  See the
// GNU General Public License for more details.
//
// You should have received a copy of the GNU General Public License
// along with Moodle.  If not, see <https://www.gnu.org/licenses/>.

/**
 * Checks the user's access, and redirects to a report on the server with a signed link.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use plagiarism_plagls\access_policy;
use plagiarism_plagls\activity;
use plagiarism_plagls\client;
use plagiarism_plagls\result;
use plagiarism_plagls\server_exception;

require(__DIR__ . '/../../config.php');
require_once($CFG->libdir . '/plagiarismlib.php');

$cmid = required_param('cmid', PARAM_INT);
$resultid = optional_param('result', 0, PARAM_INT);

[$course, $cm] = get_course_and_cm_from_cmid($cmid, 'assign');
$PAGE->set_url('/plagiarism/plagls/report.php', ['cmid' => $cmid, 'result' => $resultid]);
require_login($course, false, $cm);

$activity = activity::find_by_cmid($cmid);
if (!$activity?->get('enabled') || !isset(plagiarism_load_available_plugins()['plagls'])) {
    throw new moodle_exception('error_noaccess', 'plagiarism_plagls', $cm->url);
}
$policy = new access_policy($activity, $activity->get_assignment());
$result = result::get_record(['id' => $resultid, 'activityid' => $activity->get('id')]) ?: null;
if (!$policy->can_view_class() && !($result && $policy->can_view_author($result->get('userid'), $result->get('groupid')))) {
    throw new moodle_exception('error_noaccess', 'plagiarism_plagls', $cm->url);
}
if ($policy->can_view_class()) {
    // The teacher's decisions in the report change the scores.
    $activity->request_sync();
}

try {
    $client = new client();
} catch (server_exception $exception) {
    redirect($cm->url, s($exception->getMessage()), null, \core\output\notification::NOTIFY_ERROR);
}
redirect($client->create_launch_url([
    'sub' => result::format_author_key($USER->id, 0),
    'name' => fullname($USER),
    'assignment' => $activity->get('remotekey'),
    'author' => $result?->get_author_key(),
    'access' => $policy->can_view_class() ? 'class' : 'author',
]));
