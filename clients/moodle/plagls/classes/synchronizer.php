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
 * Makes the server's copy of one assignment equal to Moodle's, and fetches the scores.
 *
 * It compares digests and does not replay events, so a lost event or an interrupted run loses nothing.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class synchronizer {
    /** @var \Throwable|null The last failure that affected only one upload. */
    private ?\Throwable $failure = null;

    /**
     * Create a synchronizer.
     *
     * @param client $client
     * @param activity $activity
     */
    public function __construct(
        /** @var client The API client. */
        private readonly client $client,
        /** @var activity The assignment's record. */
        private readonly activity $activity,
    ) {
    }

    /**
     * Send the changes, and store the scores.
     *
     * @throws \Throwable The last failure, after the other submissions have been sent.
     */
    public function sync_assignment(): void {
        $reader = new assignment_reader($this->activity->get_assignment());
        $submissions = $reader->load_submissions();
        $results = result::load_by_author($this->activity);
        foreach (array_diff_key($results, $submissions) as $result) {
            $result->erase_submission();
        }
        // A queued deletion must not overtake a new submission of the same author.
        erasure_queue::send_all($this->client);
        if (!$this->activity->get('enabled')) {
            return;
        }

        $this->send_assignment($reader);
        foreach ($submissions as $authorkey => $submission) {
            try {
                $this->send_submission($submission, $reader->create_submission_upload($submission), $results[$authorkey] ?? null);
            } catch (\Throwable $exception) {
                $this->defer_failure($exception);
            }
        }
        erasure_queue::send_all($this->client);
        $this->fetch_scores();
        if ($this->failure) {
            throw $this->failure;
        }
    }

    /**
     * Send the names, the prompt and the readings that the server lacks, if any of them changed.
     *
     * @param assignment_reader $reader
     */
    private function send_assignment(assignment_reader $reader): void {
        $readings = reading::load_by_key($reader->assignment->get_course());
        $upload = $reader->create_assignment_upload($this->activity, $readings);
        $digest = $upload->compute_digest();
        if ($digest === $this->activity->get('digest')) {
            return;
        }
        $path = $this->activity->get_remote_path();
        foreach ($this->client->send_upload($path, $upload)->missing_readings as $key) {
            try {
                $this->client->send_upload("$path/readings/$key", $readings[$key]->create_upload());
            } catch (\Throwable $exception) {
                $this->defer_failure($exception);
            }
        }
        $this->activity->update_fields(['digest' => $this->failure ? null : $digest]);
    }

    /**
     * Keep a failure for the end of the run, so that one file does not hold up the others.
     *
     * @param \Throwable $exception It is thrown at once if the server is unavailable.
     */
    private function defer_failure(\Throwable $exception): void {
        if ($exception instanceof server_exception && $exception->is_outage()) {
            throw $exception;
        }
        $this->failure = $exception;
    }

    /**
     * Send a submission, if it changed.
     *
     * @param \stdClass $submission
     * @param upload $upload Its contents.
     * @param result|null $result The author's previous result.
     */
    private function send_submission(\stdClass $submission, upload $upload, ?result $result): void {
        if ($upload->is_empty()) {
            $result?->erase_submission();
            return;
        }
        $digest = $upload->compute_digest();
        // A change of name must not bring back what the server has erased.
        $iserased = $result?->get('status') === result::STATUS_MISSING
            && $result->get('timesubmitted') == $submission->timemodified;
        if ($iserased || $digest === $result?->get('digest')) {
            return;
        }
        // The record is written first, so that an erasure covers an upload whose response was lost.
        $result ??= new result(0, (object) [
            'activityid' => $this->activity->get('id'),
            'userid' => $submission->userid,
            'groupid' => $submission->groupid,
        ]);
        $result->set_many([
            'digest' => null,
            'timesubmitted' => $submission->timemodified,
            'status' => result::STATUS_PENDING,
            'similarity' => null,
            'detail' => null,
        ]);
        $result->save();
        $path = $this->activity->get_remote_path() . '/submissions/' . $result->get_author_key();
        try {
            $this->client->send_upload($path, $upload);
        } catch (server_exception $exception) {
            if ($exception->getCode() === 404) {
                // The server lacks the assignment. The retry sends it first.
                $this->activity->update_fields(['digest' => null]);
            }
            if (!$exception->is_rejection()) {
                throw $exception;
            }
            erasure_queue::add_path($path);
            $result->set_many(['status' => result::STATUS_REJECTED, 'detail' => $exception->getMessage()]);
        }
        $result->set('digest', $digest);
        $result->save();
    }

    /**
     * Store the server's status and score for each submission that it accepted.
     */
    private function fetch_scores(): void {
        $scores = $this->client->send_request('GET', $this->activity->get_remote_path() . '/scores')->scores;
        foreach (result::load_by_author($this->activity) as $authorkey => $result) {
            if ($result->get('digest') === null || $result->get('status') === result::STATUS_REJECTED) {
                continue;
            }
            $score = $scores->$authorkey ?? (object) ['status' => result::STATUS_MISSING];
            $fields = ['status' => $score->status, 'similarity' => $score->similarity ?? null, 'detail' => $score->detail ?? null];
            if (array_filter($fields, fn($value, $name) => $value !== $result->get($name), ARRAY_FILTER_USE_BOTH)) {
                $result->set_many($fields);
                $result->save();
            }
        }
    }
}
