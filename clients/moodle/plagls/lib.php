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
 * The callbacks of Moodle's plagiarism API and of the assignment form.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */

use plagiarism_plagls\activity;
use plagiarism_plagls\score_view;

defined('MOODLE_INTERNAL') || die();

global $CFG;
require_once($CFG->dirroot . '/plagiarism/lib.php');

/**
 * Shows the disclosure and the scores.
 */
class plagiarism_plugin_plagls extends plagiarism_plugin {
    #[\Override]
    public function get_links($linkarray): string {
        // Moodle creates an instance for each file.
        static $views = [];
        $cmid = (int) ($linkarray['cmid'] ?? 0);
        if (!array_key_exists($cmid, $views)) {
            $activity = activity::find_by_cmid($cmid);
            $views[$cmid] = $activity?->get('enabled') ? new score_view($activity) : null;
        }
        if (!$views[$cmid]) {
            return '';
        }
        if (isset($linkarray['file'])) {
            return $views[$cmid]->render_for_file($linkarray['file']);
        }
        return $views[$cmid]->render_for_text($linkarray['userid'], $linkarray['content']);
    }

    #[\Override]
    public function print_disclosure($cmid): string {
        global $OUTPUT;
        if (!activity::find_by_cmid($cmid)?->get('enabled')) {
            return '';
        }
        $text = get_config('plagiarism_plagls', 'disclosure') ?: get_string('disclosure_default', 'plagiarism_plagls');
        return $OUTPUT->box(format_text($text, FORMAT_MOODLE), 'alert alert-info plagiarism-plagls-disclosure');
    }
}

/**
 * Return whether the current user may change an assignment's plagls settings.
 *
 * @param string $modulename
 * @param \core\context $context
 * @return bool
 */
function plagiarism_plagls_can_configure(string $modulename, \core\context $context): bool {
    global $CFG;
    return $modulename === 'assign'
        && !empty($CFG->enableplagiarism)
        && get_config('plagiarism_plagls', 'enabled')
        && has_capability('plagiarism/plagls:configure', $context);
}

/**
 * Add the plagls section to the assignment form.
 *
 * @param moodleform_mod $formwrapper
 * @param MoodleQuickForm $mform
 */
function plagiarism_plagls_coursemodule_standard_elements(moodleform_mod $formwrapper, MoodleQuickForm $mform): void {
    if (!plagiarism_plagls_can_configure($formwrapper->get_current()->modulename ?? '', $formwrapper->get_context())) {
        return;
    }
    $cm = $formwrapper->get_coursemodule();
    $activity = $cm ? activity::find_by_cmid($cm->id) : null;
    $config = get_config('plagiarism_plagls');

    $mform->addElement('header', 'plagls_header', get_string('formheader', 'plagiarism_plagls'));
    $mform->addElement('advcheckbox', 'plagls_enabled', get_string('checksubmissions', 'plagiarism_plagls'));
    $mform->addHelpButton('plagls_enabled', 'checksubmissions', 'plagiarism_plagls');
    // The site default does not apply to an existing assignment, whose students saw no disclosure.
    $mform->setDefault('plagls_enabled', $cm ? (int) $activity?->get('enabled') : $config->defaultenabled);

    $label = get_string('studentaccess', 'plagiarism_plagls');
    $mform->addElement('select', 'plagls_studentaccess', $label, activity::get_student_access_options());
    $mform->addHelpButton('plagls_studentaccess', 'studentaccess', 'plagiarism_plagls');
    $mform->setDefault('plagls_studentaccess', $activity?->get('studentaccess') ?? $config->defaultstudentaccess);
    $mform->hideIf('plagls_studentaccess', 'plagls_enabled');
}

/**
 * Save the plagls section of the assignment form.
 *
 * @param stdClass $data The form's data.
 * @return stdClass The same data.
 */
function plagiarism_plagls_coursemodule_edit_post_actions(stdClass $data): stdClass {
    $context = \core\context\module::instance($data->coursemodule);
    if (!isset($data->plagls_enabled) || !plagiarism_plagls_can_configure($data->modulename, $context)) {
        return $data;
    }
    $activity = activity::find_by_cmid($data->coursemodule);
    if (!$activity && $data->plagls_enabled) {
        $activity = activity::create_in_course($data->course, ['cmid' => $data->coursemodule]);
    }
    $activity?->update_fields([
        'enabled' => (int) $data->plagls_enabled,
        'studentaccess' => (int) ($data->plagls_studentaccess ?? $activity->get('studentaccess')),
    ]);
    $activity?->request_sync();
    return $data;
}
