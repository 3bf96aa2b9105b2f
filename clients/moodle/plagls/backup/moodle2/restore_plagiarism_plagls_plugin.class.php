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
 * Restores an assignment's settings.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class restore_plagiarism_plagls_plugin extends restore_plagiarism_plugin {
    /**
     * Return the path of the settings in the backup.
     *
     * @return restore_path_element[]
     */
    protected function define_module_plugin_structure(): array {
        return [new restore_path_element('plagls_settings', $this->get_pathfor('/settings'))];
    }

    /**
     * Create the restored assignment's record.
     *
     * @param array $data The fields in the backup.
     */
    public function process_plagls_settings(array $data): void {
        $fields = ['cmid' => $this->task->get_moduleid(), 'enabled' => $data['enabled'], 'studentaccess' => $data['studentaccess']];
        \plagiarism_plagls\activity::create_in_course($this->task->get_courseid(), $fields);
    }
}
