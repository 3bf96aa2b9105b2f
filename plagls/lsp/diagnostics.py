"""Converts findings to LSP diagnostics."""

from collections.abc import Hashable, Sequence
from dataclasses import fields
from operator import attrgetter

from plagls.core.findings import Finding, Severity
from plagls.core.generational_cache import GenerationalCache
from plagls.lsp.line_index import LineIndex
from plagls.lsp.source_locations import SourceLocator
from plagls.lsp.types import Diagnostic, DiagnosticRelatedInformation
from plagls.reports.messages import format_message, get_source_name

_DIAGNOSTIC_SEVERITIES = {Severity.WARNING: 2, Severity.INFORMATION: 3, Severity.HINT: 4}

# An edit changes the span of every later finding, and nothing else about it.
_get_message_key = attrgetter(*(field.name for field in fields(Finding) if field.name != "span"))


class DiagnosticConverter:
    """Use one for each document: it reuses the messages of the previous version's findings."""

    def __init__(self) -> None:
        self._messages = GenerationalCache[Hashable, str]()

    def convert_findings(
        self,
        findings: Sequence[Finding],
        line_index: LineIndex,
        locator: SourceLocator | None = None,
    ) -> list[Diagnostic]:
        """With a `locator`, each finding's other sources become related information."""
        self._messages.advance_generation()
        ranges = line_index.get_ranges([finding.span for finding in findings])
        return [
            Diagnostic(
                lsp_range,
                _DIAGNOSTIC_SEVERITIES[finding.severity],
                finding.code,
                "plagls",
                self._messages.get_or_compute(_get_message_key(finding), format_message, finding),
                _link_other_sources(finding, locator, line_index.encoding)
                if locator and finding.other_sources
                else (),
            )
            for finding, lsp_range in zip(findings, ranges, strict=True)
        ]


def _link_other_sources(
    finding: Finding, locator: SourceLocator, encoding: str
) -> tuple[DiagnosticRelatedInformation, ...]:
    return tuple(
        DiagnosticRelatedInformation(location, f"Also in {get_source_name(source)}")
        for source in finding.other_sources
        if (location := locator.get_location(source, encoding))
    )
