"""Renders a report as JSON, in the format that docs/checking.md describes."""

from collections.abc import Iterable
from typing import Any

import msgspec

from plagls.core.errors import SkippedFile
from plagls.core.findings import Finding, Severity, Source
from plagls.core.spans import get_page_number
from plagls.engine.result import CheckReport, Result
from plagls.reports.coverage import Coverage, get_coverage
from plagls.reports.escaping import escape_json_controls
from plagls.reports.messages import format_detail, format_message, format_scope
from plagls.reports.paths import format_path
from plagls.reports.totals import DocumentTotal, compute_totals


def render_json(report: CheckReport) -> str:
    return encode_json(
        {
            "documents": [
                _serialize_result(r, get_coverage(r, report.scope)) for r in report.results
            ],
            "totals": list(map(_serialize_total, compute_totals(report))),
            "skipped": serialize_skipped(report.skipped),
            "compared": format_scope(report.scope),
            "notices": report.notices,
        }
    )


def encode_json(value: object) -> str:
    """Return `value` as indented JSON that is safe to print to a terminal."""
    return escape_json_controls(msgspec.json.format(msgspec.json.encode(value)).decode())


def serialize_skipped(skipped: Iterable[SkippedFile]) -> list[dict[str, str]]:
    return [{"path": format_path(path), "reason": reason} for path, reason in skipped]


def serialize_finding(finding: Finding, result: Result) -> dict[str, Any]:
    return {
        "code": finding.code,
        "attribution": finding.attribution,
        "severity": finding.severity,
        "score": finding.score,
        "start": finding.span.start,
        "end": finding.span.end,
        "text": finding.span.get_text(result.document.text.raw),
        "message": format_message(finding),
        **_omit_empty_fields(
            page=get_page_number(result.document.page_starts, finding.span.start),
            ocr=any(map(finding.span.get_overlap, result.document.ocr_spans)),
            detail=format_detail(finding),
            hidden=finding.hidden_text and finding.hidden_text._asdict(),
            source=finding.source and _serialize_source(finding.source),
            other_sources=list(map(_serialize_source, finding.other_sources)),
        ),
    }


def _serialize_result(result: Result, coverage: Coverage) -> dict[str, Any]:
    author = result.document.metadata.submitted_by
    return {
        "path": format_path(result.path),
        **_omit_empty_fields(student=author and author.label, root=format_path(result.root_path)),
        "words": result.words,
        "coverage": coverage,
        "similarity": round(result.similarity, 4),
        "findings": [serialize_finding(finding, result) for finding in result.findings],
        "notices": result.notices,
    }


def _serialize_total(total: DocumentTotal) -> dict[str, Any]:
    return {
        "path": format_path(total.path),
        "files": [format_path(result.path) for result in total.results],
        "words": total.words,
        "coverage": total.coverage,
        "similarity": round(total.similarity, 4),
        "warnings": total.warning_count,
        "sources": [
            {
                "path": source.path and format_path(source.path),
                "kind": source.kind,
                **_omit_empty_fields(title=source.metadata.title),
                "warnings": counts[Severity.WARNING],
                "information": counts[Severity.INFORMATION],
                "hints": counts[Severity.HINT],
                "words": word_count,
            }
            for source, counts, word_count in total.compute_source_totals()
        ],
        "unchecked_works": total.unchecked_works,
        "notices": total.notices,
    }


def _serialize_source(source: Source) -> dict[str, Any]:
    return {
        "path": source.path and format_path(source.path),
        "kind": source.kind,
        "start": source.span.start,
        "end": source.span.end,
        "text": source.text,
        **_omit_empty_fields(line=source.line, page=source.page, title=source.metadata.title),
        **_omit_empty_fields(ocr=source.is_ocr),
    }


def _omit_empty_fields(**fields: object) -> dict[str, object]:
    return {key: value for key, value in fields.items() if value}
