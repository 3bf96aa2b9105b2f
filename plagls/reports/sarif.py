"""Renders a report as SARIF 2.1.0, for code-scanning tools."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import version
from os import fsencode
from pathlib import Path
from typing import Any
from urllib.parse import quote

from plagls.core.findings import Finding, FindingCode, Severity, Source
from plagls.core.lines import LineTable
from plagls.core.spans import get_page_number
from plagls.engine.result import CheckReport, Result
from plagls.reports.coverage import Coverage, format_summary, get_coverage
from plagls.reports.messages import format_locator, format_message, format_scope

_SCHEMA_URL = "https://json.schemastore.org/sarif-2.1.0.json"
_RULE_DESCRIPTIONS = {
    FindingCode.COPIED: "A passage has the wording of a reference.",
    FindingCode.REWORDED: "A passage follows a reference closely, in other words.",
    FindingCode.TRANSLATED: "A passage follows a reference in another language.",
    FindingCode.MISQUOTED: "A quotation differs from its source.",
    FindingCode.WRONG_CITATION: "A citation does not lead to the source of its passage.",
    FindingCode.STYLE_SHIFT: "A passage is written unlike the rest of its document.",
    FindingCode.HIDDEN_TEXT: "Text that a reader cannot see alters or pads the document.",
}
_LINK_SYNTAX = re.compile(r"[\\\[\]]")  # in a SARIF message, brackets form an embedded link


def render_sarif(report: CheckReport) -> str:
    rules = [
        {"id": code, "shortDescription": {"text": text}}
        for code, text in _RULE_DESCRIPTIONS.items()
    ]
    invocation = {
        "executionSuccessful": any(result.words for result in report.results)
        and all(result.is_complete for result in report.results),
        "toolExecutionNotifications": list(_build_notifications(report)),
    }
    run = {
        "tool": {"driver": {"name": "plagls", "version": version("plagls"), "rules": rules}},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": [entry for result in report.results for entry in _build_results(result)],
        "properties": {"compared": format_scope(report.scope)},
    }
    return json.dumps({"$schema": _SCHEMA_URL, "version": "2.1.0", "runs": [run]}, indent=2)


def _build_notifications(report: CheckReport) -> Iterator[dict[str, Any]]:
    for notice in report.notices:
        yield {"level": "note", "message": _build_message(notice)}
    for path, reason in report.skipped:
        yield _build_file_notification("warning", path, reason)
    for result in report.results:
        if get_coverage(result, report.scope) is not Coverage.COMPLETE:
            summary = format_summary(result, report.scope)
            yield _build_file_notification("warning", result.path, summary)
        for notice in result.notices:
            yield _build_file_notification("note", result.path, notice)


def _build_file_notification(level: str, path: str, text: str) -> dict[str, Any]:
    return {"level": level, "message": _build_message(text), "locations": [_build_location(path)]}


def _build_message(text: str) -> dict[str, str]:
    return {"text": _LINK_SYNTAX.sub(r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}


def _build_location(path: str, region: dict[str, Any] | None = None) -> dict[str, Any]:
    """The URI is relative to the working directory if possible, as code scanning expects."""
    absolute_path = Path(path).absolute()
    if absolute_path.is_relative_to(Path.cwd()):
        uri = quote(fsencode(absolute_path.relative_to(Path.cwd()).as_posix()))
    else:
        uri = absolute_path.as_uri()
    location = {"artifactLocation": {"uri": uri}}
    if region:
        location["region"] = region
    return {"physicalLocation": location}


def _build_results(result: Result) -> list[dict[str, Any]]:
    line_table = LineTable(result.document.text.raw)
    return [_build_result(finding, result, line_table) for finding in result.findings]


def _build_result(finding: Finding, result: Result, line_table: LineTable) -> dict[str, Any]:
    document = result.document
    text = finding.span.get_text(document.text.raw)
    region: dict[str, Any] = {}
    properties = {"attribution": finding.attribution, "score": finding.score}
    if document.is_extracted:  # line numbers in extracted text do not refer to the file
        properties["text"] = text
        if page := get_page_number(document.page_starts, finding.span.start):
            properties["page"] = page
    else:
        region["startLine"], region["startColumn"] = line_table.get_position(finding.span.start)
        region["endLine"], region["endColumn"] = line_table.get_position(finding.span.end)
        region["snippet"] = {"text": text}
    return {
        "ruleId": finding.code,
        "level": "warning" if finding.severity is Severity.WARNING else "note",
        "message": _build_message(format_message(finding)),
        "locations": [_build_location(result.path, region)],
        "relatedLocations": [
            _build_related_location(location_id, source, source.path)
            for location_id, source in enumerate(finding.sources)
            if source.path
        ],
        "properties": properties,
    }


def _build_related_location(location_id: int, source: Source, path: str) -> dict[str, Any]:
    region = {"startLine": source.line} if source.line and not source.page else None
    text = f"The source, {format_locator(source)}" if source.page else "The source"
    return {"id": location_id, **_build_location(path, region), "message": _build_message(text)}
