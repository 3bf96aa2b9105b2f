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

namespace plagiarism_plagls;

use core\event\base;

/**
 * Event observers. They only write to the database, so a submission never waits for the server.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class observer {
    /**
     * Schedule the event's assignment for the next run of the task.
     *
     * @param base $event An event in a module context.
     */
    public static function request_sync(base $event): void {
        activity::find_by_cmid($event->contextinstanceid)?->request_sync();
    }

    /**
     * Erase the assignments whose course module no longer exists.
     */
    public static function erase_deleted(): void {
        $select = 'NOT EXISTS (SELECT 1 FROM {course_modules} cm WHERE cm.id = cmid)';
        foreach (activity::get_records_select($select) as $activity) {
            $activity->erase_submissions();
            $activity->delete();
        }
    }

    /**
     * Keep the submissions that a course reset deletes as an earlier term on the server.
     *
     * @param base $event The course_reset_started event.
     */
    public static function archive_course(base $event): void {
        if (empty($event->other['reset_options']['reset_assign_submissions'])) {
            return;
        }
        foreach (activity::find_by_course($event->courseid) as $activity) {
            $activity->start_new_term($event->timecreated);
        }
    }

    /**
     * Erase the name that the server stored when a deleted user opened a report.
     *
     * @param base $event The user_deleted event.
     */
    public static function erase_viewer(base $event): void {
        if (get_config('plagiarism_plagls', 'serverurl')) {
            erasure_queue::add_path('viewers/' . result::format_author_key($event->objectid, 0));
        }
    }
}
