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
 * Event observers.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

defined('MOODLE_INTERNAL') || die();

$observers = [
    ['eventname' => '\core\event\course_module_deleted', 'callback' => '\plagiarism_plagls\observer::erase_deleted'],
    ['eventname' => '\core\event\course_content_deleted', 'callback' => '\plagiarism_plagls\observer::erase_deleted'],
    ['eventname' => '\core\event\course_reset_started', 'callback' => '\plagiarism_plagls\observer::archive_course'],
    ['eventname' => '\core\event\user_deleted', 'callback' => '\plagiarism_plagls\observer::erase_viewer'],
];

$changeevents = [
    '\assignsubmission_file\event\assessable_uploaded',
    '\assignsubmission_onlinetext\event\assessable_uploaded',
    '\core\event\course_module_updated',
    '\mod_assign\event\assessable_submitted',
    '\mod_assign\event\grading_table_viewed',
    '\mod_assign\event\identities_revealed',
    '\mod_assign\event\submission_status_updated',
];
foreach ($changeevents as $eventname) {
    $observers[] = ['eventname' => $eventname, 'callback' => '\plagiarism_plagls\observer::request_sync'];
}
