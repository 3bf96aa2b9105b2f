"""Runs axe-core on a Playwright page. `npm ci` in clients/web installs it."""

from pathlib import Path

AXE_PATH = Path(__file__).parents[2] / "clients/web/node_modules/axe-core/axe.min.js"
_RUN_AXE = """async () => (await axe.run({preload: false, resultTypes: ["violations"]})).violations
    .flatMap(({id, nodes}) => nodes.map((node) => `${id}: ${node.target}: ${node.failureSummary}`))
"""


def assert_accessible(page, color_schemes=("light", "dark")):
    """Assert that the visible page has no violation, and no horizontal scroll bar."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_PATH.read_text("utf-8"))  # unlike a script element, this passes the CSP
    for color_scheme in color_schemes:
        page.emulate_media(color_scheme=color_scheme)
        violations = page.evaluate(_RUN_AXE)
        assert not violations, f"{page.url} ({color_scheme}):\n" + "\n".join(violations)
    page.emulate_media(color_scheme="light")
    overflow_pixels = page.evaluate("document.documentElement.scrollWidth - innerWidth")
    assert overflow_pixels <= 0, f"{page.url} is {overflow_pixels} px wider than the window"
