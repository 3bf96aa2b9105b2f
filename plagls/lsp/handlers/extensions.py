"""The `plagls/` requests, for a list of findings by source and a side-by-side view."""

from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from plagls.core.findings import Finding, Source
from plagls.core.spans import Span, map_span
from plagls.engine.suppressions import IgnoreEntry
from plagls.lsp.document import OpenDocument
from plagls.lsp.session import ClientSession
from plagls.lsp.source_locations import SourceLocator
from plagls.lsp.types import (
    JsonObject,
    TextDocumentIdentifier,
    TextDocumentParams,
    TextDocumentPositionParams,
)
from plagls.parsing.document import ParsedDocument
from plagls.reports.highlighting import find_shared_spans
from plagls.reports.messages import format_locator, format_message, get_source_name
from plagls.services.scheduler import WorkKind

if TYPE_CHECKING:
    from plagls.reports.layout import DocumentLayout


async def handle_findings(session: ClientSession, params: TextDocumentParams) -> JsonObject:
    if not (document := session.get_document(params.text_document.uri)):
        return {"version": None, "findings": [], "ignored": []}
    # The document may change while the thread runs.
    check = document.last_check
    line_index = document.line_index
    version = document.version
    changes = list(document.unchecked_changes)
    locator = check.source_locator
    get_layout = cache(partial(_build_draft_layout, document))

    def serialize_finding(finding: Finding, span: Span, locator: SourceLocator) -> JsonObject:
        layout = get_layout()
        return {
            "code": finding.code,
            "severity": finding.severity,
            "attribution": finding.attribution,
            "score": round(finding.score, 3),
            "message": format_message(finding),
            "text": span.get_text(line_index.text),
            "range": line_index.get_range(span),
            "place": layout and layout.format_location(span.start),
            "source": finding.source
            and _serialize_source(finding.source, locator, line_index.encoding),
        }

    def serialize_check() -> JsonObject:
        findings = [
            serialize_finding(finding, span, locator)
            for finding in check.findings
            if locator and (span := map_span(finding.span, changes)).start < span.end
        ]
        ignored = [
            serialize_finding(finding, span, locator) | {"ignoredBy": _get_ignore_kind(entries)}
            for finding, entries in check.suppressed
            if locator and (span := map_span(finding.span, changes)).start < span.end
        ]
        return {"version": version, "findings": findings, "ignored": ignored}

    return await session.cpu_quota.run_in_pool(WorkKind.FILE_IO, serialize_check)


def _get_ignore_kind(entries: Sequence[IgnoreEntry]) -> str:
    if not entries:
        return "comment"
    return "source" if entries[0].path else "passage"


def _build_draft_layout(document: OpenDocument) -> DocumentLayout | None:
    """A binary draft's own editor shows pages or paragraphs, and not the extracted lines."""
    if not isinstance(parsed := document.extraction, ParsedDocument):
        return None
    from plagls.reports.layout import build_layout

    return build_layout(str(document.path), parsed)


async def handle_comparison(
    session: ClientSession, params: TextDocumentPositionParams
) -> JsonObject | None:
    document = session.get_document(params.text_document.uri)
    if not document or not (locator := document.last_check.source_locator):
        return None
    if not (source_and_span := document.find_source_at(params.position)):
        return None
    source, span = source_and_span
    line_index = document.line_index

    def compare_passages() -> JsonObject | None:
        if not (excerpt := locator.open_excerpt(source.path, source.span, line_index.encoding)):
            return None
        query_text = span.get_text(line_index.text)
        source_text = excerpt.span.get_text(excerpt.line_index.text)
        query_spans = find_shared_spans(query_text, source_text)
        source_spans = find_shared_spans(source_text, query_text)
        return {
            "name": get_source_name(source),
            "uri": excerpt.uri,
            "range": line_index.get_range(span),
            "sourceRange": excerpt.range,
            "shared": line_index.get_ranges([s.shift_by(span.start) for s in query_spans]),
            "sourceShared": excerpt.get_ranges(
                [s.shift_by(excerpt.span.start) for s in source_spans]
            ),
        }

    return await session.cpu_quota.run_in_pool(WorkKind.FILE_IO, compare_passages)


async def handle_source_text(
    session: ClientSession, params: TextDocumentIdentifier
) -> JsonObject | None:
    """A private source gives the same result as a missing one, so names cannot be enumerated."""
    for folder in session.folders.values():
        read_text = folder.get_source_locator().read_public_text
        text = await session.cpu_quota.run_in_pool(
            WorkKind.FILE_IO, read_text, params.uri, folder.snapshot_handle.policy
        )
        if text is not None:
            return {"text": text}
    return None


def _serialize_source(source: Source, locator: SourceLocator, encoding: str) -> JsonObject:
    location = locator.get_location(source, encoding)
    return {
        "name": get_source_name(source),
        "place": source.path and format_locator(source),
        "path": source.path and locator.get_relative_path(source.path),
        "text": source.text,
        "uri": location and location.uri,
        "range": location and location.range,
    }
