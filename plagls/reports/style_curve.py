"""Renders a style curve, its threshold and the flagged passages for a terminal."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from plagls.core.findings import Finding
from plagls.core.spans import get_line_number, get_page_number
from plagls.detection.style_report import StyleCurve
from plagls.parsing.document import ParsedDocument
from plagls.reports.escaping import escape_controls
from plagls.reports.messages import format_detail
from plagls.reports.text import TerminalStyle

_BARS = " ▁▂▃▄▅▆▇█"
_HEIGHT_ROWS = 10
_MARGIN_COLUMNS = 8
_FLAGGED_COLOR = "1;34"  # ANSI SGR parameters
_THRESHOLD_COLOR = "31"


class StyleChart(NamedTuple):
    name: str
    document: ParsedDocument
    curve: StyleCurve
    findings: list[Finding]

    @property
    def char_count(self) -> int:
        return len(self.document.text.raw)

    @property
    def value_range(self) -> tuple[float, float]:
        """The limits of the value axis, which include the threshold and some padding."""
        values = np.append(self.curve.values, [self.curve.threshold])
        padding = float(np.ptp(values)) / 20 or 0.01
        return float(values.min()) - padding, float(values.max()) + padding

    @property
    def summary(self) -> str:
        count = len(self.findings)
        return {0: "No passage stands out.", 1: "1 passage stands out."}.get(
            count, f"{count} passages stand out."
        )

    def format_value(self, value: float) -> str:
        low, high = self.value_range
        return f"{value:.{1 if high - low > 2 else 3}f}"

    def format_location(self, offset: int) -> str:
        if page := get_page_number(self.document.page_starts, offset):
            return f"{self.document.page_unit} {page}"
        return f"line {get_line_number(self.document.text.raw, offset)}"


def _compute_column_values(chart: StyleChart, edges: NDArray[np.float64]) -> Iterator[float | None]:
    """Yield the most anomalous value in each column, or None if no text in it was analyzed."""
    curve = chart.curve
    starts = curve.ends.searchsorted(edges[:-1], "right")
    ends = curve.starts.searchsorted(edges[1:])
    select_extreme = min if curve.is_flagged_below_threshold else max
    for start, end in zip(starts, ends, strict=True):
        yield select_extreme(curve.values[start:end].tolist(), default=None)


def _render_plot(chart: StyleChart, terminal: TerminalStyle) -> Iterator[str]:
    width = terminal.width - _MARGIN_COLUMNS - 2
    low, high = chart.value_range
    edges = np.linspace(0, chart.char_count, width + 1)
    step = (high - low) / _HEIGHT_ROWS
    heights = [
        0 if value is None else (value - low) / step
        for value in _compute_column_values(chart, edges)
    ]
    is_flagged = np.zeros(width, np.bool_)
    for finding in chart.findings:
        is_flagged |= (edges[:-1] < finding.span.end) & (edges[1:] > finding.span.start)
    threshold_row = int((chart.curve.threshold - low) / step)
    labels = {0: low, _HEIGHT_ROWS - 1: high} | {threshold_row: chart.curve.threshold}
    for row in reversed(range(_HEIGHT_ROWS)):
        cells = []
        for height, is_column_flagged in zip(heights, is_flagged, strict=True):
            bar = _BARS[round(min(max(height - row, 0), 1) * (len(_BARS) - 1))]
            if bar == " " and row == threshold_row:
                cells.append(terminal.apply_color("╌", _THRESHOLD_COLOR))
            else:
                cells.append(
                    terminal.apply_color(bar, _FLAGGED_COLOR) if is_column_flagged else bar
                )
        label = chart.format_value(labels[row]) if row in labels else ""
        yield f"{label:>{_MARGIN_COLUMNS}} {'┤' if label else '│'}{''.join(cells)}".rstrip()
    yield f"{'':{_MARGIN_COLUMNS}} └" + "".join(
        terminal.apply_color("^", _FLAGGED_COLOR) if is_column_flagged else "─"
        for is_column_flagged in is_flagged
    )
    start = chart.format_location(0)
    end = chart.format_location(chart.char_count - 1)
    yield f"{'':{_MARGIN_COLUMNS}}  {start}{end:>{width - len(start)}}"


def render_terminal_chart(chart: StyleChart, terminal: TerminalStyle) -> str:
    threshold = chart.format_value(chart.curve.threshold)
    lines = [f"{escape_controls(chart.name)}: {chart.curve.label}, threshold {threshold}", ""]
    lines += [*_render_plot(chart, terminal), ""]
    for finding in chart.findings:
        start = chart.format_location(finding.span.start)
        end = chart.format_location(finding.span.end - 1)
        lines.append(terminal.apply_color(f"From {start} to {end}", _FLAGGED_COLOR))
        lines.append(
            terminal.format_passage("text", finding.span.get_text(chart.document.text.raw))
        )
        lines += [terminal.format_passage("note", format_detail(finding)), ""]
    return "\n".join((*lines, chart.summary))
