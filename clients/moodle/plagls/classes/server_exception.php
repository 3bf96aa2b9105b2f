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
 * A failed request to the server. The message is plain text, and safe to show to an administrator.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class server_exception extends \RuntimeException {
    /**
     * Return whether the server rejected the request's content, so that a retry would fail too.
     *
     * @return bool
     */
    public function is_rejection(): bool {
        return in_array($this->getCode(), [400, 413, 422]);
    }

    /**
     * Return whether requests for other resources would fail as well.
     *
     * @return bool
     */
    public function is_outage(): bool {
        return in_array($this->getCode(), [0, 401, 403, 429, 502, 503, 504]);
    }
}
