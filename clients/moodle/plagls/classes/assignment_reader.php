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

/**
 * Reads from a Moodle assignment what the server should have.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class assignment_reader {
    /**
     * Create a reader.
     *
     * @param \assign $assignment
     */
    public function __construct(
        /** @var \assign The Moodle assignment. */
        public readonly \assign $assignment,
    ) {
    }

    /**
     * Return each author's last submitted attempt. Drafts are left out.
     *
     * @return \stdClass[] By author key: assign_submission fields, with onlinetext and onlineformat.
     */
    public function load_submissions(): array {
        global $DB;
        $instance = $this->assignment->get_default_instance();
        // A group assignment also has a row for each member, which has no content.
        $authorcondition = $instance->teamsubmission ? 's.userid = 0' : 's.userid <> 0';
        $records = $DB->get_records_sql(
            "SELECT s.id, s.userid, s.groupid, s.timemodified, t.onlinetext, t.onlineformat
               FROM {assign_submission} s
          LEFT JOIN {assignsubmission_onlinetext} t ON t.submission = s.id
              WHERE s.assignment = ? AND s.status = ? AND $authorcondition
           ORDER BY s.attemptnumber, s.id",
            [$instance->id, ASSIGN_SUBMISSION_STATUS_SUBMITTED],
        );
        $submissions = [];
        foreach ($records as $record) {
            $submissions[result::format_author_key($record->userid, $record->groupid)] = $record;
        }
        return $submissions;
    }

    /**
     * Return the files of a submission, sorted by path.
     *
     * @param \stdClass $submission
     * @return \stored_file[]
     */
    public function load_submission_files(\stdClass $submission): array {
        return $this->load_files('assignsubmission_file', 'submission_files', $submission->id);
    }

    /**
     * Return the names of the course and the assignment, with the prompt as files.
     *
     * @param activity $activity
     * @param reading[] $readings The course's readings, which are listed without their contents.
     * @return upload
     */
    public function create_assignment_upload(activity $activity, array $readings): upload {
        $instance = $this->assignment->get_default_instance();
        $course = $this->assignment->get_course();
        $upload = new upload([
            'name' => $this->format_name($instance->name),
            'course_key' => "$course->id-{$activity->get('term')}",
            'course_name' => $this->format_name($course->fullname),
            'course_start' => max(0, (int) $course->startdate),
            'course_end' => max(0, (int) $course->enddate),
            'readings' => array_map(fn($reading) => $reading->create_entry(), array_values($readings)),
        ]);
        $upload->add_files($this->load_files('mod_assign', ASSIGN_INTROATTACHMENT_FILEAREA, 0));
        $upload->add_files($this->load_files('mod_assign', ASSIGN_ACTIVITYATTACHMENT_FILEAREA, 0));
        $upload->add_text('description.html', $instance->intro, $instance->introformat);
        $upload->add_text('instructions.html', $instance->activity, $instance->activityformat);
        return $upload;
    }

    /**
     * Return the author's name, the files and the online text of a submission.
     *
     * @param \stdClass $submission From load_submissions().
     * @return upload
     */
    public function create_submission_upload(\stdClass $submission): upload {
        $upload = new upload([
            'name' => $this->get_author_name($submission),
            'is_anonymous' => $submission->userid && $this->assignment->is_blind_marking(),
            'submitted_at' => (int) $submission->timemodified,
        ]);
        $upload->add_files($this->load_submission_files($submission));
        $upload->add_text('onlinetext.html', $submission->onlinetext, $submission->onlineformat);
        return $upload;
    }

    /**
     * Return the name of the student or group. Under anonymous marking, return the participant number.
     *
     * @param \stdClass $submission
     * @return string
     */
    private function get_author_name(\stdClass $submission): string {
        if (!$submission->userid) {
            $name = $submission->groupid ? groups_get_group_name($submission->groupid) : false;
            return $name === false ? get_string('defaultteam', 'assign') : $this->format_name($name);
        }
        // The task runs as an administrator, for whom assign::fullname() would append the real name.
        if ($this->assignment->is_blind_marking()) {
            return get_string('participant', 'assign') . ' ' . $this->assignment->get_uniqueid_for_user($submission->userid);
        }
        return \core\user::get_fullname(\core\user::get_user($submission->userid, '*', MUST_EXIST));
    }

    /**
     * Return a stored name as plain text.
     *
     * @param string $name
     * @return string
     */
    private function format_name(string $name): string {
        return html_entity_decode(format_string($name, true, ['context' => $this->assignment->get_context()])) ?: $name;
    }

    /**
     * Return the files of a file area, sorted by path.
     *
     * @param string $component
     * @param string $filearea
     * @param int $itemid
     * @return \stored_file[]
     */
    private function load_files(string $component, string $filearea, int $itemid): array {
        $contextid = $this->assignment->get_context()->id;
        return get_file_storage()->get_area_files($contextid, $component, $filearea, $itemid, 'filepath, filename', false);
    }
}
