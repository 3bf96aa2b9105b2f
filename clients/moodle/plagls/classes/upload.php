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
 * The metadata and files of a submission or an assignment, as one multipart request.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class upload {
    /** @var array<string, \stored_file|string> The contents, by relative path. */
    private array $files = [];

    /**
     * Create an upload with no files.
     *
     * @param array $metadata The JSON fields.
     */
    public function __construct(
        /** @var array The JSON fields. */
        private readonly array $metadata,
    ) {
    }

    /**
     * Add stored files. Their contents are not read until they are sent.
     *
     * @param \stored_file[] $files
     */
    public function add_files(array $files): void {
        foreach ($files as $file) {
            $this->add_content(ltrim($file->get_filepath(), '/') . $file->get_filename(), $file);
        }
    }

    /**
     * Add editor text as an HTML file, unless it is blank.
     *
     * @param string $filename
     * @param string|null $text
     * @param int|null $format A FORMAT_* constant.
     */
    public function add_text(string $filename, ?string $text, ?int $format): void {
        if (!html_is_blank($text ?? '')) {
            $this->add_content($filename, self::format_html($text, $format));
        }
    }

    /**
     * Return editor text as an HTML document.
     *
     * @param string|null $text
     * @param int|null $format A FORMAT_* constant.
     * @return string
     */
    public static function format_html(?string $text, ?int $format): string {
        // Cleaning would drop the styles that hide text, which plagls reports. The server never renders this HTML.
        $options = ['context' => \core\context\system::instance(), 'filter' => false, 'noclean' => true];
        $html = $format == FORMAT_HTML ? $text : format_text(str_replace('@@PLUGINFILE@@', '', $text ?? ''), $format, $options);
        return "<!DOCTYPE html><meta charset=\"utf-8\">\n$html";
    }

    /**
     * Return the SHA-1 hash of a file, without reading a stored one.
     *
     * @param \stored_file|string $content
     * @return string
     */
    public static function hash_content(\stored_file|string $content): string {
        return is_string($content) ? sha1($content) : $content->get_contenthash();
    }

    /**
     * Return whether there are no files.
     *
     * @return bool
     */
    public function is_empty(): bool {
        return !$this->files;
    }

    /**
     * Return a hash that changes whenever the metadata or a file does.
     *
     * @return string
     */
    public function compute_digest(): string {
        $hashes = array_map(self::hash_content(...), $this->files);
        return hash('sha256', json_encode([$this->metadata, $hashes], JSON_THROW_ON_ERROR));
    }

    /**
     * Return Guzzle's multipart option. Paths are in the JSON part, since header encodings differ.
     *
     * @return array
     */
    public function create_parts(): array {
        $metadata = $this->metadata + ['paths' => array_map('strval', array_keys($this->files))];
        $parts = [['name' => 'metadata', 'contents' => json_encode($metadata, JSON_THROW_ON_ERROR)]];
        foreach ($this->files as $file) {
            $contents = is_string($file) ? $file : $file->get_content_file_handle();
            $parts[] = ['name' => 'file', 'filename' => 'file', 'contents' => $contents];
        }
        return $parts;
    }

    /**
     * Add a file, with a prefix if its path is taken.
     *
     * @param string $path
     * @param \stored_file|string $content
     */
    public function add_content(string $path, \stored_file|string $content): void {
        while (isset($this->files[$path])) {
            $path = "_$path";
        }
        $this->files[$path] = $content;
    }
}
