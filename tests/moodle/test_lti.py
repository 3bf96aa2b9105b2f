"""Dynamic registration, a deep link, launches and the roster service, on a real Moodle."""

import httpx
from courses.builders import generate_essay
from lti.flows import invite_platform, post_form
from moodle.test_browser import log_in  # noqa: F401
from sqlalchemy import select

from plagls.web.lti.models import CourseRoster, Platform
from plagls.web.lti.platform_client import PlatformClient
from plagls.web.lti.roster import fetch_names


def test_registration_deep_link_launches_and_roster(workflow, log_in):  # noqa: F811
    moodle, site = workflow.moodle, workflow.site
    workflow.create_assignment()
    workflow.submit_work("ann", generate_essay(1))
    workflow.sync_scores()

    page_url, link = invite_platform(site.owner, moodle.url)
    home = workflow.read_page("admin", "/user/preferences.php")
    sesskey = httpx.URL(home.xpath("//a[contains(@href, 'logout.php')]/@href")[0]).params["sesskey"]
    query = httpx.QueryParams(url=site.url + link, sesskey=sesskey)
    page = log_in("admin", f"/mod/lti/startltiadvregistration.php?{query}")
    page.get_by_role("heading", name="Registered").wait_for()
    post_form(site.owner, f"{page_url}/approve")
    ids = moodle.evaluate_php(f"""
        global $CFG, $DB;
        require_once("$CFG->dirroot/mod/lti/locallib.php");
        $type = $DB->get_record('lti_types', ['name' => 'plagls'], '*', MUST_EXIST);
        lti_set_state_for_type($type->id, LTI_TOOL_STATE_CONFIGURED);
        require_once("$CFG->libdir/testing/generator/lib.php");
        $activity = (new testing_data_generator())->create_module('lti', [
            'course' => {workflow.course_id}, 'typeid' => $type->id, 'resourcekey' => '',
        ]);
        return [$type->id, $activity->cmid];
    """)
    type_id, cmid = ids

    page = log_in("tess", "/user/preferences.php")
    with page.expect_response(lambda response: "contentitem_return" in response.url) as returned:
        page.goto(f"/mod/lti/contentitem.php?id={type_id}&course={workflow.course_id}")
    assert returned.value.ok
    assert "Check your draft" in returned.value.text()

    page.goto(f"/mod/lti/view.php?id={cmid}")
    frame = page.frame_locator("#contentframe")
    # The plugin's assignment is in the course that the launch opens.
    frame.get_by_role("region", name="Assignments").get_by_role("link").click()
    frame.get_by_role("link", name="Ann Example").first.wait_for()

    page = log_in("ann", f"/mod/lti/view.php?id={cmid}")
    page.frame_locator("#contentframe").get_by_role("heading", name="draft").first.wait_for()

    with site.archive.begin_read() as session:
        client = PlatformClient(site.app.state.plagls, session.scalar(select(Platform)))
        roster_url = session.scalar(select(CourseRoster.url))
    first_names = {name.split()[0] for name in fetch_names(client, roster_url).values()}
    assert {"Ann", "Bob", "Tess"} <= first_names
