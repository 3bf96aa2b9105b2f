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
 * Backs up an assignment's settings. Results are left out: restored submissions are checked again.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class backup_plagiarism_plagls_plugin extends backup_plagiarism_plugin {
    /**
     * Attach the settings to the course module.
     *
     * @return backup_plugin_element
     */
    protected function define_module_plugin_structure(): backup_plugin_element {
        $settings = new backup_nested_element('settings', null, ['enabled', 'studentaccess']);
        $settings->set_source_table(
            'plagiarism_plagls_activity',
            ['cmid' => backup::VAR_MODID, 'archived' => backup_helper::is_sqlparam(0)],
        );
        $wrapper = new backup_nested_element($this->get_recommended_name());
        $plugin = $this->get_plugin_element();
        $plugin->add_child($wrapper);
        $wrapper->add_child($settings);
        return $plugin;
    }
}
