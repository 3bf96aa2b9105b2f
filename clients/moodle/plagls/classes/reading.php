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
 * A file or page of a course, with which submissions are compared.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class reading {
    /**
     * Create a reading.
     *
     * @param string $name
     * @param \stored_file|string $content
     * @param bool $ispublic
     */
    private function __construct(
        /** @var string The file name, whose extension selects the parser. */
        private readonly string $name,
        /** @var \stored_file|string A file, or HTML. */
        private readonly \stored_file|string $content,
        /** @var bool Whether every student can open it, so that a student's report may show it. */
        private readonly bool $ispublic,
    ) {
    }

    /**
     * Return the contents of a course's visible File, Folder and Page resources.
     *
     * Hidden ones are left out: no student can have read them, and they may be students' own work.
     *
     * @param \stdClass $course
     * @return self[] By content hash.
     */
    public static function load_by_key(\stdClass $course): array {
        global $DB;
        $pages = $DB->get_records('page', ['course' => $course->id], '', 'id, content, contentformat');
        $readings = [];
        foreach (get_fast_modinfo($course, -1)->get_cms() as $cm) {
            if (!$cm->visible || $cm->deletioninprogress) {
                continue;
            }
            $section = $cm->get_section_info();
            // A subsection inherits the restrictions of its own module, and of the section around it.
            $parent = $section->get_component_instance()?->get_cm();
            $ispublic = !array_filter([$cm, $section, $parent, $parent?->get_section_info()], self::is_restricted(...));
            $contents = [];
            if ($cm->modname === 'page') {
                $page = $pages[$cm->instance];
                $contents[] = [clean_filename($cm->name) . '.html', upload::format_html($page->content, $page->contentformat)];
            } else if (in_array($cm->modname, ['resource', 'folder'])) {
                $files = get_file_storage()->get_area_files($cm->context->id, "mod_$cm->modname", 'content', 0, 'id', false);
                foreach ($files as $file) {
                    $contents[] = [$file->get_filename(), $file];
                }
            }
            foreach ($contents as [$name, $content]) {
                $key = upload::hash_content($content);
                if ($ispublic || !isset($readings[$key])) {
                    $readings[$key] = new self($name, $content, $ispublic);
                }
            }
        }
        return $readings;
    }

    /**
     * Return whether a module or section has an access restriction.
     *
     * @param \cm_info|\section_info|null $item
     * @return bool
     */
    private static function is_restricted(\cm_info|\section_info|null $item): bool {
        return $item?->availability && json_decode($item->availability)->c;
    }

    /**
     * Return the reading's entry in the list that is sent with an assignment.
     *
     * @return array
     */
    public function create_entry(): array {
        return [
            'key' => upload::hash_content($this->content),
            'name' => $this->name,
            'size' => is_string($this->content) ? strlen($this->content) : (int) $this->content->get_filesize(),
            'is_public' => $this->ispublic,
        ];
    }

    /**
     * Return the reading with its content.
     *
     * @return upload
     */
    public function create_upload(): upload {
        $upload = new upload(['is_public' => $this->ispublic]);
        $upload->add_content($this->name, $this->content);
        return $upload;
    }
}
