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
 * Decides what the current user may see of an assignment's scores and reports.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class access_policy {
    /**
     * Create the policy of one assignment.
     *
     * @param activity $activity
     * @param \assign $assignment
     */
    public function __construct(
        /** @var activity The assignment's record. */
        private readonly activity $activity,
        /** @var \assign The Moodle assignment. */
        private readonly \assign $assignment,
    ) {
    }

    /**
     * Return whether the user may see every student's name and text.
     *
     * @return bool
     */
    public function can_view_class(): bool {
        return $this->is_grader() && (
            groups_get_activity_groupmode($this->assignment->get_course_module()) != SEPARATEGROUPS
            || has_capability('moodle/site:accessallgroups', $this->assignment->get_context())
        );
    }

    /**
     * Return whether the user may see one author's score, and the report that omits other students.
     *
     * @param int $userid The author's user id, or 0 for a group submission.
     * @param int $groupid The group of a group submission.
     * @return bool
     */
    public function can_view_author(int $userid, int $groupid): bool {
        global $USER;
        if ($this->can_view_class()) {
            return true;
        }
        if ($this->is_grader()) {
            $allowedgroups = groups_get_activity_allowed_groups($this->assignment->get_course_module());
            $authorgroups = $userid ? groups_get_all_groups($this->assignment->get_course()->id, $userid) : [$groupid => true];
            return (bool) array_intersect_key($allowedgroups, $authorgroups);
        }
        if (!is_enrolled($this->assignment->get_context(), $USER, 'mod/assign:submit', true)) {
            return false;
        }
        $isauthor = $userid ? $userid == $USER->id : $this->is_own_group($groupid);
        return $isauthor && match ($this->activity->get('studentaccess')) {
            activity::STUDENTS_NEVER => false,
            activity::STUDENTS_AFTER_CUTOFF => $this->is_past_cutoff(),
            activity::STUDENTS_ALWAYS => true,
        };
    }

    /**
     * Return whether the user may see both the assignment's submissions and plagls reports.
     *
     * @return bool
     */
    public function is_grader(): bool {
        $context = $this->assignment->get_context();
        return has_capability('plagiarism/plagls:viewreports', $context)
            && has_any_capability(['mod/assign:viewgrades', 'mod/assign:grade'], $context);
    }

    /**
     * Return whether the user submits with a group.
     *
     * @param int $groupid The group id, or 0 for Moodle's default group.
     * @return bool
     */
    private function is_own_group(int $groupid): bool {
        global $USER;
        $group = $this->assignment->get_submission_group($USER->id);
        return $group ? $group->id == $groupid : !$groupid && !$this->assignment->get_instance()->preventsubmissionnotingroup;
    }

    /**
     * Return whether the user's cut-off date, or else due date, has passed, with overrides and extensions.
     *
     * @return bool
     */
    private function is_past_cutoff(): bool {
        global $USER;
        $this->assignment->update_effective_access($USER->id);
        $instance = $this->assignment->get_instance($USER->id);
        $deadline = $instance->cutoffdate ?: $instance->duedate;
        $flags = $this->assignment->get_user_flags($USER->id, false);
        return $deadline && time() > max($deadline, $flags ? $flags->extensionduedate : 0);
    }
}
