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

use core\uuid;

/**
 * The settings and synchronization state of one assignment in one term.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class activity extends \core\persistent {
    /** @var string The table name. */
    public const TABLE = 'plagiarism_plagls_activity';

    /** @var int Students see neither their score nor their report. */
    public const STUDENTS_NEVER = 0;

    /** @var int Students see their own report once they can no longer submit. */
    public const STUDENTS_AFTER_CUTOFF = 1;

    /** @var int Students see their own report as soon as it exists. */
    public const STUDENTS_ALWAYS = 2;

    #[\Override]
    protected static function define_properties(): array {
        $nullable = ['null' => NULL_ALLOWED, 'default' => null];
        return [
            'cmid' => ['type' => PARAM_INT],
            'remotekey' => ['type' => PARAM_ALPHANUMEXT, 'default' => fn() => uuid::generate()],
            'term' => ['type' => PARAM_INT, 'default' => 0],
            'enabled' => ['type' => PARAM_BOOL, 'default' => false],
            'studentaccess' => [
                'type' => PARAM_INT,
                'default' => self::STUDENTS_NEVER,
                'choices' => [self::STUDENTS_NEVER, self::STUDENTS_AFTER_CUTOFF, self::STUDENTS_ALWAYS],
            ],
            'archived' => ['type' => PARAM_BOOL, 'default' => false],
            'digest' => ['type' => PARAM_ALPHANUM] + $nullable,
            'timeactive' => ['type' => PARAM_INT, 'default' => 0],
            'timenextsync' => ['type' => PARAM_INT] + $nullable,
            'failurecount' => ['type' => PARAM_INT, 'default' => 0],
            'lasterror' => ['type' => PARAM_RAW] + $nullable,
        ];
    }

    /**
     * Return the current term's record of a course module, or null if it never used plagls.
     *
     * @param int $cmid The course module id.
     * @return self|null
     */
    public static function find_by_cmid(int $cmid): ?self {
        return self::get_record(['cmid' => $cmid, 'archived' => 0]) ?: null;
    }

    /**
     * Return the current term's records of a course.
     *
     * @param int $courseid
     * @return self[]
     */
    public static function find_by_course(int $courseid): array {
        return self::get_records_select('archived = 0 AND cmid IN (SELECT id FROM {course_modules} WHERE course = ?)', [$courseid]);
    }

    /**
     * Create the record of a course module, in its course's current term.
     *
     * @param int $courseid
     * @param array $fields Values by field name, including cmid.
     * @return self
     */
    public static function create_in_course(int $courseid, array $fields): self {
        $term = max([0, ...array_map(fn($other) => $other->get('term'), self::find_by_course($courseid))]);
        return (new self(0, (object) ($fields + ['term' => $term])))->create();
    }

    /**
     * Return the labels of the studentaccess values.
     *
     * @return string[] By STUDENTS_* constant.
     */
    public static function get_student_access_options(): array {
        return [
            self::STUDENTS_NEVER => get_string('studentaccess_never', 'plagiarism_plagls'),
            self::STUDENTS_AFTER_CUTOFF => get_string('studentaccess_aftercutoff', 'plagiarism_plagls'),
            self::STUDENTS_ALWAYS => get_string('studentaccess_always', 'plagiarism_plagls'),
        ];
    }

    /**
     * Return the Moodle assignment.
     *
     * @return \assign
     */
    public function get_assignment(): \assign {
        global $CFG;
        require_once($CFG->dirroot . '/mod/assign/locallib.php');
        [$course, $cm] = get_course_and_cm_from_cmid($this->get('cmid'), 'assign');
        return new \assign($cm->context, $cm, $course);
    }

    /**
     * Return the API path of the assignment.
     *
     * @return string
     */
    public function get_remote_path(): string {
        return 'assignments/' . $this->get('remotekey');
    }

    /**
     * Write only the given fields, because web requests and the task update one row concurrently.
     *
     * @param array $fields Values by field name.
     */
    public function update_fields(array $fields): void {
        global $DB;
        $DB->update_record(self::TABLE, ['id' => $this->get('id')] + $fields);
        $this->set_many($fields);
    }

    /**
     * Schedule the assignment for the next run of the task.
     */
    public function request_sync(): void {
        $this->update_fields(['timeactive' => time(), 'timenextsync' => 0]);
    }

    /**
     * Delete all results, and queue the erasure of the assignment on the server.
     */
    public function erase_submissions(): void {
        global $DB;
        erasure_queue::add_path($this->get_remote_path());
        $DB->delete_records(result::TABLE, ['activityid' => $this->get('id')]);
        $this->update_fields(['remotekey' => uuid::generate(), 'digest' => null, 'timenextsync' => null]);
    }

    /**
     * Archive this record, and create one with the same settings and a new remotekey.
     *
     * @param int $term The time of the course reset.
     */
    public function start_new_term(int $term): void {
        $this->update_fields(['archived' => 1, 'timenextsync' => null, 'failurecount' => 0, 'lasterror' => null]);
        $fields = array_intersect_key((array) $this->to_record(), array_flip(['cmid', 'enabled', 'studentaccess']));
        (new self(0, (object) ($fields + ['term' => $term])))->create();
    }
}
