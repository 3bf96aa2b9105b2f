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
 * Deletions that the server has not confirmed. They outlive the records that they refer to.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class erasure_queue {
    /** @var string The table name. */
    public const TABLE = 'plagiarism_plagls_erasure';

    /**
     * Queue the deletion of an API resource.
     *
     * @param string $path
     */
    public static function add_path(string $path): void {
        global $DB;
        $DB->insert_record(self::TABLE, ['path' => $path]);
    }

    /**
     * Send the queued deletions in order. A failure throws, and leaves the rest in the queue.
     *
     * @param client $client
     */
    public static function send_all(client $client): void {
        global $DB;
        foreach ($DB->get_records(self::TABLE, sort: 'id') as $erasure) {
            $client->send_request('DELETE', $erasure->path);
            $DB->delete_records(self::TABLE, ['id' => $erasure->id]);
        }
    }
}
