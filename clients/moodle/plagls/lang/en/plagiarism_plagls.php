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
 * English strings.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

$string['checksubmissions'] = 'Check submissions with plagls';
$string['checksubmissions_help'] = 'Submitted files and online text are compared with each other, with earlier work, and with the course\'s visible files and pages. Drafts are not sent. The description, instructions and additional files count against nobody.

Work that was submitted before you enabled this is sent too, although its authors saw no disclosure.';
$string['connected'] = 'Connected to plagls {$a}.';
$string['defaults'] = 'Defaults for new assignments';
$string['disclosure'] = 'Disclosure';
$string['disclosure_default'] = 'Your submission will be stored on your institution\'s plagls server, and compared with course readings and with the work of other students, now and in later terms. Your teachers see the matching passages. A match is evidence for them to read, not a verdict.';
$string['disclosure_help'] = 'Shown to students above the submission form. If it is empty, the default text is shown.';
$string['enabled'] = 'Enable plagls';
$string['error_noaccess'] = 'You do not have access to this plagls report.';
$string['error_notconfigured'] = 'The plagls server URL and shared secret are not set.';
$string['error_plagiarismdisabled'] = 'Select "Enable plagiarism plugins" before you configure plagls.';
$string['error_response'] = 'The server responded with HTTP status {$a}, and not with the JSON of the plagls API. Check the server URL, and the upload limit of any proxy.';
$string['error_secret'] = 'The secret has {$a->actual} characters; the minimum is {$a->minimum}.';
$string['error_serverurl'] = 'Enter an https URL with no query or user name. Only localhost may use http.';
$string['error_sitemoved'] = 'plagls was configured on {$a}, so this site sends nothing. If the site has moved, save the plagls settings again. If this is a copy, give it another plagls server.';
$string['error_unreachable'] = 'The request to the plagls server failed: {$a} (Moodle\'s "HTTP security" settings must allow the server\'s host and port.)';
$string['formheader'] = 'Similarity check (plagls)';
$string['openreport'] = 'Open the plagls report in a new tab';
$string['plagls'] = 'plagls';
$string['plagls:configure'] = 'Change the plagls settings of an assignment';
$string['plagls:viewreports'] = 'View students\' plagls scores and reports';
$string['pluginname'] = 'plagls';
$string['privacy:metadata:content'] = 'The submitted files and online text.';
$string['privacy:metadata:detail'] = 'The files that were not checked, and the reason.';
$string['privacy:metadata:fullname'] = 'The author\'s name, or the participant number during anonymous marking.';
$string['privacy:metadata:result'] = 'The status and score of each submission that was sent to plagls.';
$string['privacy:metadata:server'] = 'The institution\'s plagls server stores and compares submissions.';
$string['privacy:metadata:similarity'] = 'The fraction of the words that match another text without attribution.';
$string['privacy:metadata:status'] = 'Whether the submission has been checked.';
$string['privacy:metadata:timesubmitted'] = 'The time of submission.';
$string['privacy:metadata:userid'] = 'The ID of the author.';
$string['privacy:metadata:views'] = 'The ID and name of each user who opens a report, for the audit log.';
$string['queue_erasures'] = 'Erasures that the server has not confirmed yet: {$a}.';
$string['queue_failures'] = 'Assignments that are waiting for a retry: {$a->count}. The last error of course module {$a->cmid} was: {$a->error}';
$string['resend'] = 'Send again';
$string['resend_queued'] = 'The submission will be sent to plagls again.';
$string['secret'] = 'Shared secret';
$string['secret_help'] = 'The value of PLAGLS_MOODLE_SECRET on the server. It is stored encrypted.';
$string['secret_unchanged'] = 'Leave empty to keep the current secret';
$string['serverurl'] = 'Server URL';
$string['serverurl_help'] = 'The URL of "plagls web". Both Moodle and users\' browsers connect to it.';
$string['status_checked'] = 'Similarity: {$a}';
$string['status_delayed'] = 'Not checked yet: sending failed, and will be retried';
$string['status_identical'] = '{$a} groups submitted this text';
$string['status_missing'] = 'The plagls server no longer has this submission.';
$string['status_notchecked'] = 'Not checked';
$string['status_partlychecked'] = 'Similarity: {$a} (partly checked)';
$string['status_pending'] = 'Waiting for the similarity check';
$string['studentaccess'] = 'Show students their own report';
$string['studentaccess_aftercutoff'] = 'After the cut-off date';
$string['studentaccess_always'] = 'As soon as it is ready';
$string['studentaccess_help'] = 'A student\'s report has no name or text of another student. The due date applies if there is no cut-off date.

A student who sees the report and can still resubmit can use it to disguise a copy.';
$string['studentaccess_never'] = 'Never';
$string['task_sync'] = 'Send submissions to plagls and fetch scores';
$string['underonepercent'] = 'under 1%';
