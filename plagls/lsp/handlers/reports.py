"""`plagls/report`: the report of `plagls check`, for an open document."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from plagls.core.findings import Finding, Source
from plagls.engine.result import CheckReport, Result
from plagls.lsp.jsonrpc import ErrorCode, ResponseError
from plagls.lsp.session import ClientSession
from plagls.lsp.types import JsonObject, TextDocumentParams
from plagls.lsp.uris import get_scheme_and_name
from plagls.lsp.workspace_folder import FolderContext
from plagls.parsing.document import ParsedDocument
from plagls.parsing.incremental import parse_markup
from plagls.parsing.registry import Syntax, get_rejection_reason
from plagls.services.scheduler import WorkKind
from plagls.services.source_access import redact_report


class ReportParams(TextDocumentParams, frozen=True):
    format: Literal["html", "docx"] = "html"


class _RedactedCheck(NamedTuple):
    report: CheckReport
    digests: Mapping[str, str]  # of the checked files


async def handle_report(session: ClientSession, params: ReportParams) -> JsonObject:
    """As in `plagls check`, ignored findings are included, and students' work is redacted."""
    document = session.get_document(params.text_document.uri)
    if not document:
        raise _create_error("The document is not open.")
    await session.configuration_loaded.wait()
    if not (folder := document.folder):
        raise _create_error("The settings could not be applied.")
    await folder.index_service.wait_until_indexed()
    folder.snapshot_handle.refresh_snapshot()
    if not (syntax := document.syntax) or document.skip_reason:
        raise _create_error(document.skip_reason)
    name, path, text = get_scheme_and_name(document.uri)[1], document.path, document.line_index.text

    def create_report() -> JsonObject:
        from plagls.reports.coverage import format_result_line
        from plagls.reports.totals import compute_totals

        # The editor's language id can make a document prose whose extension is unknown.
        if path and not get_rejection_reason(path.name, 0):
            check = _check_saved_file(path, folder)
        else:
            check = _check_text(name, text, syntax, folder)
        if params.format == "html":
            content = _render_html(check, folder)
        else:
            content = _render_docx(check.report, path)
        summary = "; ".join(
            format_result_line(total.words, total.warning_count, total.similarity, total.coverage)
            for total in compute_totals(check.report)
        )
        return {"content": b64encode(content).decode(), "summary": summary}

    return await session.cpu_quota.run_in_pool(WorkKind.DEFERRED, create_report)


def _check_saved_file(path: Path, folder: FolderContext) -> _RedactedCheck:
    """The report also covers the files that `path` includes."""
    from plagls.reports.record import compute_digests
    from plagls.services.check import check_documents, load_documents

    check_input = load_documents([path])
    if not check_input.documents:
        raise _create_error(f"{path.name}: {check_input.skipped[0].reason}.")
    report = check_documents(folder.index_service.manager, check_input)
    report = redact_report(report, {file.path for file in check_input.skipped})
    return _RedactedCheck(report, compute_digests(check_input.files))


def _check_text(name: str, text: str, syntax: Syntax, folder: FolderContext) -> _RedactedCheck:
    """Unlike a file's check, this applies the access policy for a remote client."""
    service, handle = folder.index_service, folder.snapshot_handle
    parsed = ParsedDocument(parse_markup(text, syntax.parse_block))
    analysis = handle.create_local_analysis(syntax, None, parsed=parsed)
    findings = list(map(handle.policy.redact_finding, analysis.run_all_detectors()))
    result = Result(
        name,
        parsed,
        analysis.tokens.count_words(),
        analysis.compute_similarity(findings),
        findings,
        [*analysis.notices, *map(service.failure_reporter.describe_failure, analysis.failures)],
        is_complete=not analysis.failures,
    )
    manager = service.manager
    report = CheckReport([result], (), manager.scope)
    if not service.is_shared:  # these name the server's files
        report = replace(report, skipped=manager.skipped, notices=manager.notices)
    return _RedactedCheck(redact_report(report), {})


def _remove_directories(finding: Finding, folder: FolderContext) -> Finding:
    """A report is passed on, so its paths start at the reference directory."""
    locator = folder.get_source_locator()

    def shorten_path(source: Source) -> Source:
        return replace(source, path=source.path and locator.get_relative_path(source.path))

    return replace(
        finding,
        source=finding.source and shorten_path(finding.source),
        other_sources=tuple(map(shorten_path, finding.other_sources)),
    )


def _render_html(check: _RedactedCheck, folder: FolderContext) -> bytes:
    from plagls.reports.html import render_html
    from plagls.reports.record import create_record

    results = [
        replace(result, findings=[_remove_directories(f, folder) for f in result.findings])
        for result in check.report.results
    ]
    record = create_record(folder.index_service.manager.settings, check.digests)
    html = render_html(replace(check.report, results=results), record=record)
    return html.encode(errors="replace")


def _render_docx(report: CheckReport, path: Path | None) -> bytes:
    from plagls.reports.docx import is_word_document, render_docx

    data = path.read_bytes() if path else b""
    if not is_word_document(data):
        raise _create_error("Comments can be added only to a .docx file. Export an HTML report.")
    return render_docx(report, data)


def _create_error(message: str) -> ResponseError:
    return ResponseError(ErrorCode.REQUEST_FAILED, message)
