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

namespace plagiarism_plagls\privacy;

use core_privacy\local\metadata\collection;
use core_privacy\local\request\approved_contextlist;
use core_privacy\local\request\approved_userlist;
use core_privacy\local\request\contextlist;
use core_privacy\local\request\transform;
use core_privacy\local\request\userlist;
use core_privacy\local\request\writer;
use plagiarism_plagls\activity;
use plagiarism_plagls\result;

/**
 * Exports and erases a user's results, in Moodle and on the server.
 *
 * It reports its own contexts, because mod_assign has none for the results from before a course reset.
 *
 * @package    plagiarism_plagls
 * @copyright  2027 The plagls contributors
 * @license    https://www.gnu.org/copyleft/gpl.html GNU GPL v3 or later
 */
class provider implements
    \core_plagiarism\privacy\plagiarism_provider,
    \core_plagiarism\privacy\plagiarism_user_provider,
    \core_privacy\local\metadata\provider,
    \core_privacy\local\request\core_userlist_provider,
    \core_privacy\local\request\plugin\provider
{
    #[\Override]
    public static function get_metadata(collection $collection): collection {
        $describe = fn($names) => array_combine($names, array_map(fn($name) => "privacy:metadata:$name", $names));
        $resultfields = $describe(['userid', 'timesubmitted', 'status', 'similarity', 'detail']);
        $serverfields = $describe(['userid', 'fullname', 'timesubmitted', 'content', 'views']);
        return $collection
            ->add_database_table(result::TABLE, $resultfields, 'privacy:metadata:result')
            ->add_external_location_link('server', $serverfields, 'privacy:metadata:server');
    }

    #[\Override]
    public static function get_contexts_for_userid(int $userid): contextlist {
        return (new contextlist())->add_from_sql(
            'SELECT ctx.id
               FROM {plagiarism_plagls_result} r
               JOIN {plagiarism_plagls_activity} a ON a.id = r.activityid
               JOIN {context} ctx ON ctx.instanceid = a.cmid AND ctx.contextlevel = :contextlevel
              WHERE r.userid = :userid',
            ['contextlevel' => CONTEXT_MODULE, 'userid' => $userid],
        );
    }

    #[\Override]
    public static function get_users_in_context(userlist $userlist): void {
        $userids = array_map(fn($result) => $result->get('userid'), self::find_results($userlist->get_context()));
        if ($userids = array_filter($userids)) {
            $userlist->add_users(array_unique($userids));
        }
    }

    #[\Override]
    public static function export_user_data(approved_contextlist $contextlist): void {
        foreach ($contextlist->get_contexts() as $context) {
            $results = array_map(fn($result) => [
                'timesubmitted' => transform::datetime($result->get('timesubmitted')),
                'status' => $result->get('status'),
                'similarity' => $result->get('similarity'),
                'detail' => $result->get('detail'),
            ], self::find_results($context, [$contextlist->get_user()->id]));
            if ($results) {
                $subcontext = [get_string('pluginname', 'plagiarism_plagls')];
                writer::with_context($context)->export_data($subcontext, (object) ['results' => array_values($results)]);
            }
        }
    }

    #[\Override]
    public static function delete_data_for_all_users_in_context(\context $context): void {
        self::delete_plagiarism_for_context($context);
    }

    #[\Override]
    public static function delete_data_for_user(approved_contextlist $contextlist): void {
        foreach ($contextlist->get_contexts() as $context) {
            self::delete_plagiarism_for_user($contextlist->get_user()->id, $context);
        }
    }

    #[\Override]
    public static function delete_data_for_users(approved_userlist $userlist): void {
        self::delete_plagiarism_for_users($userlist->get_userids(), $userlist->get_context());
    }

    #[\Override]
    public static function export_plagiarism_user_data(int $userid, \context $context, array $subcontext, array $linkarray): void {
        // A score covers a whole submission, so export_user_data() exports it once, and not for each file.
    }

    #[\Override]
    public static function delete_plagiarism_for_context(\context $context): void {
        if ($context->contextlevel == CONTEXT_MODULE) {
            foreach (activity::get_records(['cmid' => $context->instanceid]) as $activity) {
                $activity->erase_submissions();
            }
        }
    }

    #[\Override]
    public static function delete_plagiarism_for_user(int $userid, \context $context): void {
        self::delete_plagiarism_for_users([$userid], $context);
    }

    #[\Override]
    public static function delete_plagiarism_for_users(array $userids, \context $context): void {
        // User id 0 would select the group submissions, which Moodle keeps.
        foreach (self::find_results($context, array_filter($userids)) as $result) {
            $result->erase_submission(ispermanent: true);
        }
    }

    /**
     * Return the results of all terms in a context.
     *
     * @param \context $context
     * @param int[]|null $userids The authors, or null for all.
     * @return result[]
     */
    private static function find_results(\context $context, ?array $userids = null): array {
        if ($context->contextlevel != CONTEXT_MODULE) {
            return [];
        }
        $select = 'activityid IN (SELECT id FROM {plagiarism_plagls_activity} WHERE cmid = ?)';
        $results = result::get_records_select($select, [$context->instanceid], 'id');
        return array_filter($results, fn($result) => $userids === null || in_array($result->get('userid'), $userids));
    }
}
