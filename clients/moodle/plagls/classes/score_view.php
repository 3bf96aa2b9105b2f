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

use core\url;

/**
 * Renders an assignment's scores beside its submissions, from Moodle's database alone.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class score_view {
    /** @var assignment_reader The assignment's contents. */
    private readonly assignment_reader $reader;

    /** @var access_policy What the current user may see. */
    private readonly access_policy $policy;

    /** @var \stdClass[] The last submitted attempts, by submission id. */
    private readonly array $submissions;

    /** @var result[] By author key. */
    private readonly array $results;

    /**
     * Load the assignment's submissions and results, once for a whole grading table.
     *
     * @param activity $activity
     */
    public function __construct(
        /** @var activity The assignment's record. */
        private readonly activity $activity,
    ) {
        $assignment = $activity->get_assignment();
        $this->reader = new assignment_reader($assignment);
        $this->policy = new access_policy($activity, $assignment);
        $this->submissions = array_column($this->reader->load_submissions(), null, 'id');
        $this->results = result::load_by_author($activity);
    }

    /**
     * Return the score's HTML for the first file of a submission that has no online text.
     *
     * @param \stored_file $file
     * @return string
     */
    public function render_for_file(\stored_file $file): string {
        $submission = $this->submissions[$file->get_itemid()] ?? null;
        if ($file->get_component() !== 'assignsubmission_file' || !$submission || !html_is_blank($submission->onlinetext ?? '')) {
            return '';
        }
        $isfirst = array_key_first($this->reader->load_submission_files($submission)) === $file->get_pathnamehash();
        return $isfirst ? $this->render_candidates([$submission]) : '';
    }

    /**
     * Return the score's HTML for an online text. Moodle passes neither the group nor the attempt.
     *
     * @param int $userid The author's user id, or 0 for a group submission.
     * @param string $text
     * @return string
     */
    public function render_for_text(int $userid, string $text): string {
        $ismatch = fn($submission) => $submission->userid == $userid && trim($submission->onlinetext ?? '') === $text;
        return html_is_blank($text) ? '' : $this->render_candidates(array_filter($this->submissions, $ismatch));
    }

    /**
     * Return the HTML for the one candidate that the user may see.
     *
     * @param \stdClass[] $candidates Several if groups submitted the same online text.
     * @return string
     */
    private function render_candidates(array $candidates): string {
        global $OUTPUT;
        $candidates = array_filter($candidates, fn($other) => $this->policy->can_view_author($other->userid, $other->groupid));
        if (!$candidates) {
            return '';
        }
        $data = count($candidates) === 1 ? $this->describe_submission(reset($candidates)) : [
            'label' => get_string('status_identical', 'plagiarism_plagls', count($candidates)),
            'reporturl' => $this->policy->can_view_class() ? $this->create_url('report', []) : null,
        ];
        return $OUTPUT->render_from_template('plagiarism_plagls/score', $data);
    }

    /**
     * Return the template context of a submission.
     *
     * @param \stdClass $submission
     * @return array
     */
    private function describe_submission(\stdClass $submission): array {
        $result = $this->results[result::format_author_key($submission->userid, $submission->groupid)] ?? null;
        $iscurrent = $result?->get('timesubmitted') == $submission->timemodified;
        $status = $iscurrent ? $result->get('status') : result::STATUS_PENDING;
        if ($status === result::STATUS_PENDING) {
            $identifier = $this->activity->get('failurecount') ? 'status_delayed' : 'status_pending';
            return ['label' => get_string($identifier, 'plagiarism_plagls')];
        }
        $params = ['result' => $result->get('id')];
        if ($status === result::STATUS_CHECKED) {
            $identifier = $result->get('detail') ? 'status_partlychecked' : 'status_checked';
            return [
                'label' => get_string($identifier, 'plagiarism_plagls', self::format_similarity($result->get('similarity'))),
                'detail' => $result->get('detail'),
                'reporturl' => $this->create_url('report', $params),
            ];
        }
        $canresend = $status !== result::STATUS_UNREADABLE && $this->policy->is_grader();
        return [
            'label' => get_string('status_notchecked', 'plagiarism_plagls'),
            'detail' => $result->get('detail') ?? get_string('status_missing', 'plagiarism_plagls'),
            'resendurl' => $canresend ? $this->create_url('resend', $params + ['sesskey' => sesskey()]) : null,
        ];
    }

    /**
     * Return the URL of one of the plugin's pages.
     *
     * @param string $script The file name, without its extension.
     * @param array $params
     * @return string
     */
    private function create_url(string $script, array $params): string {
        return (new url("/plagiarism/plagls/$script.php", ['cmid' => $this->activity->get('cmid')] + $params))->out(false);
    }

    /**
     * Return a fraction as a percentage, as the server's reports do: only 0 is shown as 0%.
     *
     * @param float $similarity
     * @return string
     */
    public static function format_similarity(float $similarity): string {
        if ($similarity > 0 && $similarity <= 0.005) {
            return get_string('underonepercent', 'plagiarism_plagls');
        }
        return get_string('percents', 'moodle', round(100 * $similarity, mode: PHP_ROUND_HALF_EVEN));
    }
}
