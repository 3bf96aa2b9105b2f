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
 * Sends a submission again that the server rejected or no longer has.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use plagiarism_plagls\access_policy;
use plagiarism_plagls\activity;
use plagiarism_plagls\result;

require(__DIR__ . '/../../config.php');

$cmid = required_param('cmid', PARAM_INT);
$resultid = required_param('result', PARAM_INT);

[$course, $cm] = get_course_and_cm_from_cmid($cmid, 'assign');
$PAGE->set_url('/plagiarism/plagls/resend.php', ['cmid' => $cmid, 'result' => $resultid]);
require_login($course, false, $cm);
require_sesskey();

$activity = activity::get_record(['cmid' => $cmid, 'archived' => 0], MUST_EXIST);
$result = result::get_record(['id' => $resultid, 'activityid' => $activity->get('id')], MUST_EXIST);
$policy = new access_policy($activity, $activity->get_assignment());
if (!$policy->is_grader() || !$policy->can_view_author($result->get('userid'), $result->get('groupid'))) {
    throw new moodle_exception('error_noaccess', 'plagiarism_plagls', $cm->url);
}

$result->set_many(['digest' => null, 'status' => result::STATUS_PENDING, 'detail' => null]);
$result->save();
$activity->update_fields(['digest' => null]);
$activity->request_sync();
redirect(new \core\url($cm->url, ['action' => 'grading']), get_string('resend_queued', 'plagiarism_plagls'));
