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
 * A submission that the server may have, and its score. There is one for each author of an activity.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class result extends \core\persistent {
    /** @var string The table name. */
    public const TABLE = 'plagiarism_plagls_result';

    /** @var string The submission has not been sent or compared yet. */
    public const STATUS_PENDING = 'pending';

    /** @var string The submission has a score. A detail names the parts that were not read. */
    public const STATUS_CHECKED = 'checked';

    /** @var string The server accepted the submission, and could read none of it. */
    public const STATUS_UNREADABLE = 'unreadable';

    /** @var string The server rejected the upload, for example because of its size. */
    public const STATUS_REJECTED = 'rejected';

    /** @var string The server no longer has the submission, for example after its retention period. */
    public const STATUS_MISSING = 'missing';

    #[\Override]
    protected static function define_properties(): array {
        $nullable = ['null' => NULL_ALLOWED, 'default' => null];
        return [
            'activityid' => ['type' => PARAM_INT],
            'userid' => ['type' => PARAM_INT],
            'groupid' => ['type' => PARAM_INT],
            'digest' => ['type' => PARAM_ALPHANUM] + $nullable,
            'timesubmitted' => ['type' => PARAM_INT, 'default' => 0],
            'status' => ['type' => PARAM_ALPHA, 'default' => self::STATUS_PENDING],
            'similarity' => ['type' => PARAM_FLOAT] + $nullable,
            'detail' => ['type' => PARAM_RAW] + $nullable,
        ];
    }

    /**
     * Return the identifier of a submission's author in the API.
     *
     * @param int $userid The user id, or 0 for a group submission.
     * @param int $groupid The group id, or 0 for Moodle's default group.
     * @return string
     */
    public static function format_author_key(int $userid, int $groupid): string {
        return $userid ? "user-$userid" : "group-$groupid";
    }

    /**
     * Return the results of an activity.
     *
     * @param activity $activity
     * @return self[] By author key.
     */
    public static function load_by_author(activity $activity): array {
        $results = [];
        foreach (self::get_records(['activityid' => $activity->get('id')]) as $result) {
            $results[$result->get_author_key()] = $result;
        }
        return $results;
    }

    /**
     * Return the identifier of the author in the API.
     *
     * @return string
     */
    public function get_author_key(): string {
        return self::format_author_key($this->get('userid'), $this->get('groupid'));
    }

    /**
     * Delete the result, and queue the erasure of the submission on the server.
     *
     * @param bool $ispermanent For a privacy request: the server then refuses the same work.
     */
    public function erase_submission(bool $ispermanent = false): void {
        $activity = new activity($this->get('activityid'));
        $collection = $ispermanent ? 'authors' : 'submissions';
        erasure_queue::add_path("{$activity->get_remote_path()}/$collection/{$this->get_author_key()}");
        $this->delete();
        // The classmates' scores change.
        $activity->request_sync();
    }
}
