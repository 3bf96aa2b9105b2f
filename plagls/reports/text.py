"""Renders a report for a terminal: each finding with both passages, shared words highlighted."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

from plagls.core.findings import Finding, Severity, Source, SourceKind
from plagls.core.formatting import format_count
from plagls.core.lines import LineTable
from plagls.core.spans import get_page_number
from plagls.engine.result import CheckReport, Result
from plagls.parsing.document import INLINE_MASK
from plagls.reports.coverage import format_result_line
from plagls.reports.escaping import escape_controls, sanitize_prose, shorten_text
from plagls.reports.hidden_text import bracket_hidden_text, mask_hidden_text
from plagls.reports.highlighting import split_shared_fragments
from plagls.reports.messages import format_detail, format_locator, format_message, format_scope
from plagls.reports.paths import format_path
from plagls.reports.totals import DocumentTotal, SourceTotal, compute_totals

# ANSI SGR parameters.
_SEVERITY_SGR = {Severity.WARNING: "1;33", Severity.INFORMATION: "1;34", Severity.HINT: "1;32"}
_BOLD_SGR = "1"
_DIM_SGR = "2"
# Placeholders for the highlight's escape sequences, whose length would distort line wrapping.
_HIGHLIGHT_START = "\x01"
_HIGHLIGHT_END = "\x02"
_MAX_PASSAGE_CHARS = 900
_MAX_COMPARED_CHARS = 10 * _MAX_PASSAGE_CHARS
_INDENT_COLUMNS = 10
_MIN_FINDINGS_FOR_TABLE = 10  # in one file; fewer can be surveyed without a table


class TerminalStyle(NamedTuple):
    width: int
    use_color: bool

    def apply_color(self, text: str, sgr_parameters: str) -> str:
        return f"\x1b[{sgr_parameters}m{text}\x1b[0m" if self.use_color else text

    def format_passage(self, label: str, text: str, other_text: str = "") -> str:
        """Wrap `text` after `label`, and highlight the words that it shares with `other_text`."""
        text = sanitize_prose(" ".join(text.split()))
        if len(text) > _MAX_PASSAGE_CHARS:
            omitted_count = len(text[_MAX_PASSAGE_CHARS:].split())
            text = f"{text[:_MAX_PASSAGE_CHARS]} [… and {omitted_count:,} more words]"
        if self.use_color and other_text:
            fragments = split_shared_fragments(text, other_text[:_MAX_COMPARED_CHARS])
            text = "".join(
                f"{_HIGHLIGHT_START}{fragment}{_HIGHLIGHT_END}" if is_shared else fragment
                for fragment, is_shared in fragments
            )
        lines = textwrap.wrap(text, self.width - _INDENT_COLUMNS)
        body = f"\n{' ' * _INDENT_COLUMNS}".join(lines)
        body = body.replace(_HIGHLIGHT_START, "\x1b[1;33m").replace(_HIGHLIGHT_END, "\x1b[0m")
        return self.apply_color(f"  {label}".ljust(_INDENT_COLUMNS), _DIM_SGR) + body


def render_text(report: CheckReport, style: TerminalStyle) -> str:
    lines: list[str] = []
    for total in compute_totals(report):
        for result in total.results:
            lines += _format_findings(result, style)
        lines += _format_total(total, style)
    for path, reason in report.skipped:
        lines.append(escape_controls(f"Skipped {format_path(path)}: {reason}"))
    if report.results:
        lines.append(escape_controls(f"Compared with {format_scope(report.scope)}."))
    else:
        lines.append("Not checked: no file could be read.")
    if any(result.findings for result in report.results):
        lines.append("A finding is evidence to read, not a verdict.")
    return "\n".join(lines)


def _format_findings(result: Result, style: TerminalStyle) -> Iterator[str]:
    path = escape_controls(format_path(result.path))
    document = result.document
    line_table = LineTable(document.text.raw)
    visible_text = mask_hidden_text(document.text, document.text.raw)
    for finding in result.findings:
        if page := get_page_number(document.page_starts, finding.span.start):
            location = f"{path}, {document.page_unit} {page}"
        else:
            line, _ = line_table.get_position(finding.span.start)
            location = f"{path}:{line}"
        if finding.hidden_text:
            text = bracket_hidden_text(document.text, finding.span)
        else:
            text = finding.span.get_text(visible_text).replace(INLINE_MASK, "")
        yield from _format_finding(finding, location, text, style)


def _format_total(total: DocumentTotal, style: TerminalStyle) -> Iterator[str]:
    path = style.apply_color(escape_controls(format_path(total.path)), _BOLD_SGR)
    line = format_result_line(total.words, total.warning_count, total.similarity, total.coverage)
    is_multi_file = len(total.results) > 1
    yield f"{path}: {line}" + (f", in {len(total.results):,} files" if is_multi_file else "")
    yield from (f"  {escape_controls(notice)}" for notice in total.notices)
    finding_count = sum(bool(f.source) for result in total.results for f in result.findings)
    if finding_count >= (1 if is_multi_file else _MIN_FINDINGS_FOR_TABLE):
        yield ""
        yield style.apply_color("  warnings  information  hints    words  source", _DIM_SGR)
        yield from map(_format_source_row, total.compute_source_totals())
        yield ""
    if works := total.unchecked_works:
        count = format_count(len(works), "cited work")
        yield f"  Not among the references, so not checked ({count}):"
        for work in works:
            yield f"    {escape_controls(shorten_text(work, style.width - 4, placeholder='…'))}"


def _format_source_row(total: SourceTotal) -> str:
    source, counts, word_count = total
    name = format_path(source.path) if source.path else "private sources"
    if source.kind is not SourceKind.READING and source.path:
        name += " (own work)" if source.kind is SourceKind.OWN else f" ({source.kind})"
    return (
        f"  {counts[Severity.WARNING]:8,}  {counts[Severity.INFORMATION]:11,}"
        f"  {counts[Severity.HINT]:5,}  {word_count:7,}  {escape_controls(name)}"
    )


def _format_finding(
    finding: Finding, location: str, text: str, style: TerminalStyle
) -> Iterator[str]:
    source = finding.source
    source_text = (source.text or "") if source else ""
    label = f"{finding.severity} [{finding.code}]"
    yield (
        f"{style.apply_color(location, _BOLD_SGR)}: "
        f"{style.apply_color(label, _SEVERITY_SGR[finding.severity])} "
        f"{escape_controls(format_message(finding))}"
    )
    yield style.format_passage("draft", text, source_text)
    if source and source.path:
        if source_text:
            yield style.format_passage("source", source_text, text)
        yield style.format_passage("from", f"{_format_location(source)}, score {finding.score:.2f}")
    if other_sources := finding.other_sources:
        yield style.format_passage("also in", "; ".join(map(_format_location, other_sources)))
    if detail := format_detail(finding):
        yield style.format_passage("note", detail)
    yield ""


def _format_location(source: Source) -> str:
    """A line is written as `path:line`, which terminals and editors turn into a link."""
    suffix = f", {format_locator(source)}" if source.page or source.is_ocr else f":{source.line}"
    return escape_controls(format_path(source.path or "") + suffix)
