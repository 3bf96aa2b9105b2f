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
 * The site settings page, with the connection status and the queue.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use core\output\notification;
use plagiarism_plagls\activity;
use plagiarism_plagls\client;
use plagiarism_plagls\erasure_queue;
use plagiarism_plagls\form\site_settings;
use plagiarism_plagls\server_exception;

require(__DIR__ . '/../../config.php');
require_once($CFG->libdir . '/adminlib.php');

require_admin();
if (empty($CFG->enableplagiarism)) {
    $featuresurl = new \core\url('/admin/settings.php', ['section' => 'optionalsubsystems'], 'admin-enableplagiarism');
    redirect($featuresurl, get_string('error_plagiarismdisabled', 'plagiarism_plagls'));
}
admin_externalpage_setup('plagiarismplagls');

$form = new site_settings();
if ($form->save_settings()) {
    redirect($PAGE->url, get_string('changessaved'), null, notification::NOTIFY_SUCCESS);
}

echo $OUTPUT->header();
echo $OUTPUT->heading(get_string('pluginname', 'plagiarism_plagls'));
try {
    $status = (new client())->send_request('GET', 'status', ['timeout' => 10]);
    $message = get_string('connected', 'plagiarism_plagls', s($status->version));
    echo $OUTPUT->notification($message, notification::NOTIFY_SUCCESS, false);
} catch (server_exception $exception) {
    echo $OUTPUT->notification(s($exception->getMessage()), notification::NOTIFY_WARNING, false);
}
if ($erasurecount = $DB->count_records(erasure_queue::TABLE)) {
    echo $OUTPUT->notification(get_string('queue_erasures', 'plagiarism_plagls', $erasurecount), notification::NOTIFY_INFO, false);
}
if ($failed = activity::get_records_select('failurecount > 0', null, 'failurecount DESC')) {
    $details = ['count' => count($failed), 'cmid' => reset($failed)->get('cmid'), 'error' => s(reset($failed)->get('lasterror'))];
    echo $OUTPUT->notification(get_string('queue_failures', 'plagiarism_plagls', $details), notification::NOTIFY_WARNING, false);
}
$form->display();
echo $OUTPUT->footer();
