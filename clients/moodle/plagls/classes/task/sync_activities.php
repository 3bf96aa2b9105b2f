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

namespace plagiarism_plagls\task;

use plagiarism_plagls\activity;
use plagiarism_plagls\client;
use plagiarism_plagls\erasure_queue;
use plagiarism_plagls\server_exception;
use plagiarism_plagls\synchronizer;

/**
 * Sends submissions and erasures, and fetches scores.
 *
 * It has its own backoff. Moodle's grows to a day, and abandons an ad hoc task after 12 attempts.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class sync_activities extends \core\task\scheduled_task {
    /** @var int The maximum delay before a retry. */
    private const MAX_RETRY_DELAY_SECONDS = 15 * MINSECS;

    /** @var float The polling interval, as a fraction of the time since the last activity. */
    private const POLL_INTERVAL_FRACTION = 0.05;

    /** @var int The time without activity after which an assignment is no longer polled. */
    private const IDLE_TIMEOUT_SECONDS = 30 * DAYSECS;

    #[\Override]
    public function get_name(): string {
        return get_string('task_sync', 'plagiarism_plagls');
    }

    #[\Override]
    public function execute(): void {
        global $CFG;
        try {
            $client = new client();
            // Erasures are sent even if the plugin has been disabled.
            erasure_queue::send_all($client);
            if (empty($CFG->enableplagiarism) || !get_config('plagiarism_plagls', 'enabled')) {
                return;
            }
            foreach (activity::get_records_select('archived = 0 AND timenextsync <= ?', [time()], 'timenextsync') as $activity) {
                $this->sync_activity($client, $activity);
            }
        } catch (server_exception $exception) {
            mtrace($exception->getMessage());
        }
    }

    /**
     * Synchronize one assignment, and schedule its next poll or retry.
     *
     * @param client $client
     * @param activity $activity
     * @throws server_exception If the server is unavailable.
     */
    private function sync_activity(client $client, activity $activity): void {
        // The retry is scheduled first, in case the process is killed.
        $retrytime = time() + min(MINSECS * 2 ** $activity->get('failurecount'), self::MAX_RETRY_DELAY_SECONDS);
        $activity->update_fields(['timenextsync' => $retrytime]);
        try {
            // The record may have been archived or erased since the query.
            if (!$activity->read()->get('archived')) {
                (new synchronizer($client, $activity))->sync_assignment();
            }
        } catch (\Throwable $exception) {
            $message = $exception->getMessage();
            $activity->update_fields(['failurecount' => $activity->get('failurecount') + 1, 'lasterror' => $message]);
            if ($exception instanceof server_exception && $exception->is_outage()) {
                throw $exception;
            }
            mtrace("Course module {$activity->get('cmid')}: $message");
            return;
        }
        $activity->update_fields(['failurecount' => 0, 'lasterror' => null]);
        $this->schedule_poll($activity, $retrytime);
    }

    /**
     * Replace the retry with a poll, unless an event has requested a run in the meantime.
     *
     * @param activity $activity
     * @param int $retrytime The timenextsync that was written before the run.
     */
    private function schedule_poll(activity $activity, int $retrytime): void {
        global $DB;
        $idleseconds = time() - $activity->get('timeactive');
        $polltime = $idleseconds > self::IDLE_TIMEOUT_SECONDS ? null : time() + (int) ($idleseconds * self::POLL_INTERVAL_FRACTION);
        $DB->set_field(activity::TABLE, 'timenextsync', $polltime, ['id' => $activity->get('id'), 'timenextsync' => $retrytime]);
    }
}
