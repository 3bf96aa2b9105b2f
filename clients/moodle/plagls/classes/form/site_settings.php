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

namespace plagiarism_plagls\form;

use plagiarism_plagls\activity;

defined('MOODLE_INTERNAL') || die();

require_once($CFG->libdir . '/formslib.php');

/**
 * The site settings form.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class site_settings extends \moodleform {
    /** @var int The minimum length of the shared secret, which the server also requires. */
    private const MIN_SECRET_CHARS = 32;

    /** @var string[] The settings that are stored as entered. */
    private const PLAIN_SETTINGS = ['enabled', 'serverurl', 'disclosure', 'defaultenabled', 'defaultstudentaccess'];

    #[\Override]
    protected function definition(): void {
        $mform = $this->_form;
        $label = fn($name) => get_string($name, 'plagiarism_plagls');

        $mform->addElement('advcheckbox', 'enabled', $label('enabled'));
        $mform->addElement('text', 'serverurl', $label('serverurl'), ['size' => 50, 'placeholder' => 'https://plagls.example.edu']);
        $mform->setType('serverurl', PARAM_RAW_TRIMMED);
        $mform->addRule('serverurl', null, 'required');
        $placeholder = get_config('plagiarism_plagls', 'secret') ? $label('secret_unchanged') : '';
        $attributes = ['size' => 50, 'placeholder' => $placeholder, 'autocomplete' => 'new-password'];
        $mform->addElement('password', 'secret', $label('secret'), $attributes);
        $mform->setType('secret', PARAM_RAW_TRIMMED);
        $attributes = ['rows' => 4, 'cols' => 60, 'placeholder' => $label('disclosure_default')];
        $mform->addElement('textarea', 'disclosure', $label('disclosure'), $attributes);
        $mform->setType('disclosure', PARAM_RAW_TRIMMED);
        foreach (['serverurl', 'secret', 'disclosure'] as $name) {
            $mform->addHelpButton($name, $name, 'plagiarism_plagls');
        }

        $mform->addElement('header', 'defaults', $label('defaults'));
        $mform->addElement('advcheckbox', 'defaultenabled', $label('checksubmissions'));
        $mform->addElement('select', 'defaultstudentaccess', $label('studentaccess'), activity::get_student_access_options());
        $mform->addHelpButton('defaultstudentaccess', 'studentaccess', 'plagiarism_plagls');
        $this->add_action_buttons(false);
        $this->set_data(array_intersect_key((array) get_config('plagiarism_plagls'), array_flip(self::PLAIN_SETTINGS)));
    }

    #[\Override]
    public function validation($data, $files): array {
        $errors = parent::validation($data, $files);
        $url = parse_url($data['serverurl']) ?: [];
        $schemes = in_array($url['host'] ?? '', ['localhost', '127.0.0.1', '[::1]']) ? ['http', 'https'] : ['https'];
        $hasextraparts = array_diff_key($url, array_flip(['scheme', 'host', 'port', 'path']));
        if (empty($url['host']) || !in_array($url['scheme'] ?? '', $schemes) || $hasextraparts) {
            $errors['serverurl'] = get_string('error_serverurl', 'plagiarism_plagls');
        }
        $keepssecret = $data['secret'] === '' && get_config('plagiarism_plagls', 'secret');
        if (!$keepssecret && strlen($data['secret']) < self::MIN_SECRET_CHARS) {
            $lengths = ['actual' => strlen($data['secret']), 'minimum' => self::MIN_SECRET_CHARS];
            $errors['secret'] = get_string('error_secret', 'plagiarism_plagls', $lengths);
        }
        return $errors;
    }

    /**
     * Store the submitted settings, and retry failed assignments at the next run of the task.
     *
     * @return bool Whether valid settings were submitted.
     */
    public function save_settings(): bool {
        global $CFG, $DB;
        if (!$data = $this->get_data()) {
            return false;
        }
        $data->serverurl = rtrim($data->serverurl, '/');
        foreach (self::PLAIN_SETTINGS as $name) {
            $previous = get_config('plagiarism_plagls', $name);
            if ($previous !== (string) $data->$name) {
                add_to_config_log($name, $previous, $data->$name, 'plagiarism_plagls');
                set_config($name, $data->$name, 'plagiarism_plagls');
            }
        }
        if ($data->secret !== '') {
            set_config('secret', \core\encryption::encrypt($data->secret), 'plagiarism_plagls');
        }
        set_config('wwwroot', $CFG->wwwroot, 'plagiarism_plagls');
        $DB->set_field_select(activity::TABLE, 'timenextsync', 0, 'failurecount > 0');
        return true;
    }
}
