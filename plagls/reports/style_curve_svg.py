"""Renders a style curve as a self-contained SVG image."""

import textwrap
from collections.abc import Callable, Iterator
from html import escape

from plagls.reports.escaping import escape_controls
from plagls.reports.messages import format_detail
from plagls.reports.style_curve import StyleChart

_WIDTH = 900
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 876, 72, 292  # the plot area, in pixels
_LINE_HEIGHT = 18
_MAX_LINE_CHARS = 118
_TICK_INTERVAL_COUNT = 4
_FOREGROUND_COLOR = "#24292f"
_FLAGGED_COLOR = "#d7e6fb"
_THRESHOLD_COLOR = "#b3261e"


def _render_text(x: float, y: float, text: str, anchor: str = "start", attributes: str = "") -> str:
    position = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f"<text {position} {attributes}>{escape(escape_controls(text))}</text>"


def _render_plot(chart: StyleChart, format_location: Callable[[int], str]) -> Iterator[str]:
    curve = chart.curve
    low, high = chart.value_range

    def scale_x(offset: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * offset / chart.char_count, 1)

    def scale_y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (value - low) / (high - low), 1)

    for number, finding in enumerate(chart.findings, 1):
        left, right = scale_x(finding.span.start), scale_x(finding.span.end)
        yield (
            f'<rect class="flagged" x="{left}" y="{_TOP}" width="{max(right - left, 1):.1f}" '
            f'height="{_BOTTOM - _TOP}" fill="{_FLAGGED_COLOR}"/>'
        )
        yield _render_text((left + right) / 2, _TOP - 5, str(number), "middle")
    yield f'<path d="M{_LEFT} {_TOP}V{_BOTTOM}H{_RIGHT}" fill="none" stroke="#8c959f"/>'
    for tick in range(_TICK_INTERVAL_COUNT + 1):
        value = low + (high - low) * tick / _TICK_INTERVAL_COUNT
        offset = (chart.char_count - 1) * tick // _TICK_INTERVAL_COUNT
        yield _render_text(_LEFT - 8, scale_y(value) + 4, chart.format_value(value), "end")
        anchor = {0: "start", _TICK_INTERVAL_COUNT: "end"}.get(tick, "middle")
        yield _render_text(scale_x(offset), _BOTTOM + _LINE_HEIGHT, format_location(offset), anchor)
    steps = zip(curve.starts.tolist(), curve.ends.tolist(), curve.values.tolist(), strict=True)
    points = " ".join(
        f"{scale_x(start)},{scale_y(value)} {scale_x(end)},{scale_y(value)}"
        for start, end, value in steps
    )
    stroke = f'stroke="{_FOREGROUND_COLOR}" stroke-width="1.5"'
    yield f'<polyline points="{points}" fill="none" {stroke}/>'
    threshold_y = scale_y(curve.threshold)
    yield (
        f'<path class="threshold" d="M{_LEFT} {threshold_y}H{_RIGHT}" '
        f'stroke="{_THRESHOLD_COLOR}" stroke-dasharray="6 4"/>'
    )
    label = f"threshold {chart.format_value(curve.threshold)}"
    yield _render_text(_RIGHT, threshold_y - 5, label, "end", f'fill="{_THRESHOLD_COLOR}"')


def render_svg_plot(chart: StyleChart, format_location: Callable[[int], str]) -> str:
    """Return only the plot, for a page whose stylesheet sets its size and colors."""
    top = _TOP - _LINE_HEIGHT
    label = escape(f"{chart.curve.label}. {chart.summary}")
    return (
        f'<svg viewBox="0 {top} {_WIDTH} {_BOTTOM + 2 * _LINE_HEIGHT - top}" role="img" '
        f'aria-label="{label}">{"".join(_render_plot(chart, format_location))}</svg>'
    )


def render_svg_chart(chart: StyleChart) -> str:
    notes = [chart.summary]
    for number, finding in enumerate(chart.findings, 1):
        note = (
            f"{number}. From {chart.format_location(finding.span.start)}: {format_detail(finding)}"
        )
        notes += ["", *textwrap.wrap(note, _MAX_LINE_CHARS)]
    top = _BOTTOM + 3 * _LINE_HEIGHT
    height = top + _LINE_HEIGHT * len(notes)
    return "\n".join(
        (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
            f'viewBox="0 0 {_WIDTH} {height}" role="img" '
            f'font-family="sans-serif" font-size="13" fill="{_FOREGROUND_COLOR}">',
            f"<title>{escape(escape_controls(chart.name))}: {escape(chart.curve.label)}</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            _render_text(_LEFT, 26, chart.name, attributes='font-size="16" font-weight="bold"'),
            _render_text(_LEFT, 46, chart.curve.label),
            *_render_plot(chart, chart.format_location),
            *(
                _render_text(_LEFT, top + _LINE_HEIGHT * row, note)
                for row, note in enumerate(notes)
                if note
            ),
            "</svg>",
        )
    )
