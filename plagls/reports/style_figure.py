"""The style curve of a document, for its view in an HTML report."""

from plagls.analysis.segmentation import analyze_text
from plagls.config import Settings
from plagls.core.findings import FindingCode
from plagls.detection.stylometry.detector import StyleSession
from plagls.engine.result import Result
from plagls.reports.layout import DocumentLayout
from plagls.reports.style_curve import StyleChart
from plagls.reports.style_curve_svg import render_svg_plot


def render_style_figure(result: Result, layout: DocumentLayout, settings: Settings) -> str:
    """Return an SVG element, or "" if style is off or the text was not analyzed."""
    if settings.style == "off":
        return ""
    text = result.document.text
    curve = StyleSession(settings).analyze_style(text, analyze_text(text.masked)).curve
    if curve is None:
        return ""
    shifts = [finding for finding in result.findings if finding.code is FindingCode.STYLE_SHIFT]
    return render_svg_plot(StyleChart("", result.document, curve, shifts), layout.format_location)
