import re
import shutil

import pytest
from browser.accessibility import assert_accessible
from browser.sample_class import PARTNER_PARAGRAPHS, write_class
from courses.builders import generate_paragraph

pytestmark = pytest.mark.editor

PHONE = {"viewport": {"width": 390, "height": 844}}
GET_PIN_TOPS = "pins => pins.map(pin => pin.getBoundingClientRect().top)"


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(chromium, tmp_path):
    """Opens HTML from a file. A console message, such as a CSP violation, fails the test."""
    page_errors = []
    pages = []

    def record_subresource_request(request):
        if not request.is_navigation_request():
            page_errors.append(request.url)

    def open_html(html, **options):
        path = tmp_path / "report.html"
        path.write_text(html)
        page = chromium.new_page(offline=True, **options)
        pages.append(page)
        page.on("console", lambda message: page_errors.append(message.text))
        page.on("pageerror", page_errors.append)
        page.on("request", record_subresource_request)
        page.goto(path.as_uri())
        return page

    yield open_html
    for page in pages:
        page.close()
    assert not page_errors


@pytest.fixture
def open_report(run_cli, references_directory, tmp_path, open_page):
    download = write_class(tmp_path, references_directory)
    html = run_cli("compare", download, "--format", "html").stdout
    return lambda **options: open_page(html, **options)


def open_pair(page, *names):
    rows = page.locator(".pair-table tbody tr")
    for name in names:
        rows = rows.filter(has_text=name)
    rows.get_by_role("link").click()
    page.locator(".pair:visible .passages .current").wait_for()
    return page.locator(".pair:visible")


def open_student(page, name):
    page.locator(".student-table").get_by_role("link", name=name).click()
    page.locator(".student:visible").wait_for()
    return page.locator(".student:visible")


def get_listed_names(page):
    return page.locator(".student-table tbody th:visible bdi").all_inner_texts()


def test_search_filters_and_sorting(open_report):
    page = open_report()
    page.keyboard.press("/")
    for query, expected in [
        ("ALPHE", ["Élan Alphé"]),
        ("beta lod", ["Łódź Beta"]),
        ("Third Gamma", ["gammathird"]),  # as Canvas writes it
        ("nobody", []),
    ]:
        page.locator(":focus").fill(query)
        assert get_listed_names(page) == expected
    assert page.get_by_text("Nothing matches").is_visible()
    page.locator(":focus").fill("")
    page.get_by_role("radio", name="Not checked").check()
    assert get_listed_names(page) == ["Unread Delta"]
    page.get_by_role("radio", name="In a pair").check()
    page.locator(".student-table").get_by_role("button", name="Student").press("Enter")
    assert get_listed_names(page) == ["Élan Alphé", "gammathird", "Łódź Beta"]


def test_pair_shows_the_chosen_partner_with_level_passages(open_report):
    page = open_report()
    pair = open_pair(page, "Alphé", "Beta")
    for name, seeds in PARTNER_PARAGRAPHS.items():
        text = pair.get_by_role("group", name=f"Text of {name}").inner_text()
        assert all(generate_paragraph(seed) in text for seed in seeds)
    assert generate_paragraph("third") not in pair.inner_text()
    for key, number in [("p", 1), ("n", 2), ("n", 2), ("ArrowLeft", 1)]:
        page.keyboard.press(key)
        assert pair.locator("output").inner_text() == f"Passage {number} of 2"
        first_top, second_top = pair.locator(".pin.current").evaluate_all(GET_PIN_TOPS)
        assert first_top == pytest.approx(second_top, abs=2) and 0 < first_top < 400
    pair.locator(".pane-text").first.evaluate(
        """pane => pane.scrollTop =
            pane.querySelectorAll(".pin")[1].offsetTop - 0.2 * pane.clientHeight + 10"""
    )
    pair.get_by_text("Passage 2 of 2").wait_for()
    first_top, second_top = pair.locator(".pin.current").evaluate_all(GET_PIN_TOPS)
    assert first_top == pytest.approx(second_top, abs=2)
    page.goto(page.url.partition("#")[0] + "#r1")
    for key, pair_id in [("]", "r2"), ("[", "r1")]:
        page.keyboard.press(key)
        page.locator(f"#{pair_id} .passages .current").wait_for()


def test_printed_pair_is_a_case_file(open_report):
    page = open_report()
    pair = open_pair(page, "Alphé", "Beta")
    page.emulate_media(media="print")
    text = pair.inner_text()
    assert text.startswith("Case file") and len(re.findall("SHA-256 [0-9a-f]{64}", text)) == 2
    assert text.count(generate_paragraph("shared")) == 4  # two quotations, and two texts


def test_finding_opens_in_place_and_keeps_the_focus_order(open_report):
    page = open_report()
    student = open_student(page, "Alphé")
    student.locator(".finding-list a", has_text="cited but not quoted").press("Enter")
    finding = student.locator(".finding[open]")
    assert "reading.txt" in finding.inner_text() and finding.locator(":focus").count() == 1
    pin_box = student.locator(".block .pin.current").bounding_box()
    assert finding.bounding_box()["y"] == pytest.approx(pin_box["y"], abs=40)
    page.keyboard.press("Escape")
    assert finding.count() == 0 and student.locator(".pin.current:focus").count() == 1


def test_sources_open_without_scripts_and_marks_need_no_color(open_report):
    page = open_report(java_script_enabled=False, forced_colors="active")
    student = open_student(page, "Alphé")
    student.locator(".block .pin.hint").click()
    assert "reading.txt" in student.locator(".finding[open]").inner_text()
    script = "marks => marks.map(mark => getComputedStyle(mark).textDecorationStyle)"
    assert set(student.locator(".text mark").evaluate_all(script)) == {"solid", "dashed", "dotted"}


@pytest.mark.parametrize(("options", "scheme"), [({}, "light"), (PHONE, "dark")])
def test_views_are_accessible(open_report, options, scheme):
    page = open_report(**options)
    assert_accessible(page, [scheme])
    open_pair(page, "Alphé", "Beta")
    assert_accessible(page, [scheme])
    page.get_by_role("link", name="Class overview").click()
    open_student(page, "Alphé").locator(".finding-list a").first.click()
    assert_accessible(page, [scheme])
